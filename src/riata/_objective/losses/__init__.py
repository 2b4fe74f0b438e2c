"""The losses other than squared error, one to a file. A new one is a `Loss`, named here."""

from riata._objective.losses.base import Curvature, Loss, Observed, Start, Sums
from riata._objective.losses.cox import Cox
from riata._objective.losses.huber import Huber
from riata._objective.losses.logistic import Logistic
from riata._objective.losses.multinomial import Multinomial
from riata._objective.losses.tweedie import GAMMA, POISSON, Tweedie

__all__ = [
    "Cox",
    "Curvature",
    "Huber",
    "Logistic",
    "Loss",
    "Multinomial",
    "Observed",
    "Start",
    "Sums",
    "Tweedie",
    "loss_named",
    "public_loss",
]

# Squared loss has a route of its own, and so no object.
BY_NAME: dict[str, Loss | None] = {
    "squared": None,
    "logistic": Logistic(),
    "multinomial": Multinomial(),
    "poisson": Tweedie(POISSON),
    "gamma": Tweedie(GAMMA),
    "huber": Huber(),
    "cox": Cox(),
}


def loss_named(loss: str | Loss) -> Loss | None:
    """Return the loss that a caller asked for, or None for squared loss."""
    if isinstance(loss, Loss):
        return loss
    if isinstance(loss, str) and loss in BY_NAME:
        return BY_NAME[loss]
    raise ValueError(
        f"loss must be one of {', '.join(BY_NAME)}, or an object from riata.losses such as "
        f"Tweedie(1.5); not {loss!r}."
    )


def public_loss(loss: Loss | None) -> str | Loss:
    """Return the name of a loss that has no settings, or else the loss itself."""
    if loss is None:
        return "squared"
    if loss._has_classes and not loss._joins_outputs:
        return loss._name
    return next((name for name in ("poisson", "gamma") if BY_NAME[name] == loss), loss)
