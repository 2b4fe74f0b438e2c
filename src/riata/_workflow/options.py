"""The choices of a table fit, checked against one another before any row is read."""

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from riata._runtime.errors import OptionError
from riata._tables.flexible_terms import Side

LOSSES = ("squared", "logistic", "multinomial", "poisson", "gamma", "tweedie", "huber", "cox")
PENALTIES = ("lasso", "elastic-net", "ridge")
RULES = ("min", "1se")
TRANSFORMS = ("auto", "none", "log")
# The solvers are named again here so that `riata --help` need not import them.
EXACT_SOLVERS = ("auto", "active-set", "cd", "normal")
DESCENT_SOLVERS = ("gd", "subgradient", "minibatch", "sgd")
SOLVERS = (*EXACT_SOLVERS, *DESCENT_SOLVERS)

DEFAULT_FOLDS = 10
# Merging the training sets takes time in proportion to the square of this.
MOST_FOLDS = 1_000
USUAL_L1_RATIOS = {"lasso": 1.0, "elastic-net": 0.5, "ridge": 0.0}


def _require(holds: bool, message: str) -> None:
    if not holds:
        raise OptionError(message)


def _require_among(flag: str, value: object, choices: tuple[str, ...]) -> None:
    _require(value in choices, f"{flag} must be one of {', '.join(choices)}, not {value!r}.")


# The losses that each flag belongs to. Given alone, a flag implies the first of them.
LOSSES_OF_FLAGS = {
    "event": ("cox",),
    "start": ("cox",),
    "strata": ("cox",),
    "power": ("tweedie",),
    "exposure": ("poisson", "gamma", "tweedie"),
    "positive_class": ("logistic", "cox"),
}


def implied_loss(loss: str | None, **flags: object) -> str | None:
    """Return the loss that the flags ask for, or None if they leave it to the target."""
    if loss is not None:
        _require_among("--loss", loss, LOSSES)
    reason = f"--loss {loss}"
    for name, losses in LOSSES_OF_FLAGS.items():
        if flags[name] is None:
            continue
        flag = "--" + name.replace("_", "-")
        if loss is None:
            loss, reason = losses[0], flag
        _require(
            loss in losses,
            f"{flag} belongs to --loss {' or '.join(losses)}, and cannot go with {reason}.",
        )
    _require(
        loss != "cox" or flags["event"] is not None,
        f"{reason} needs --event, the column that says whether each row ended in the event.",
    )
    return loss


@dataclass(frozen=True)
class FitOptions:
    """What to fit and how to choose. None leaves a choice to cross-validation or a default."""

    penalty: str | None = None
    alpha: float | None = None
    l1_ratio: float | None = None
    solver: Any = "auto"
    learning_rate: float | str | None = None
    epochs: int | None = None
    batch_size: int | None = None
    standardize: bool = True
    rule: str = "min"
    folds: int | str | None = None
    transform: str = "auto"
    seed: int = 0
    relax: bool = False
    adaptive: bool = False
    whole_columns: bool = False
    flexible: bool = False
    power: float | None = None
    # Columns, as the table spells them.
    force: tuple[str, ...] = ()
    increasing: tuple[str, ...] = ()
    decreasing: tuple[str, ...] = ()
    curve: tuple[str, ...] = ()
    interact: tuple[tuple[Side, Side], ...] = ()

    def __post_init__(self) -> None:
        _require_among("--rule", self.rule, RULES)
        _require_among("--transform", self.transform, TRANSFORMS)
        _require(
            isinstance(self.seed, Integral) and self.seed >= 0,
            "--seed must be a whole number from 0 up.",
        )
        _require(
            self.folds in (None, "loo") or self.folds in range(2, MOST_FOLDS + 1),
            f'--folds must be a count from 2 to {MOST_FOLDS:,}, or "loo", not {self.folds!r}.',
        )
        _require(
            self.power is None or (isinstance(self.power, Real) and 1 <= self.power <= 2),
            "--power must be a number from 1, which is Poisson's loss, to 2, which is the Gamma.",
        )
        _require(
            not (self.flexible and self.folds == "loo"),
            "--flexible chooses its terms again in each fold, so it needs a number of --folds.",
        )
        self._check_penalty()
        if self.whole_columns:
            self._check_whole_columns()
        self._check_solver()

    def check_for(self, loss: str | None, has_offset: bool) -> None:
        """Refuse what this loss cannot do. If it is None, the target has yet to decide."""
        is_signed = bool(self.increasing or self.decreasing)
        _require(
            self.solver != "normal" or not is_signed,
            "--solver normal cannot hold an effect to one direction. Leave out --solver.",
        )
        if loss in (None, "squared"):
            _require(
                not (has_offset and self.transform == "log"),
                "--offset cannot go with --transform log. For a model of the log of the mean, use "
                "--loss gamma or poisson.",
            )
            return
        for flag, is_given in (
            ("--transform log", self.transform == "log"),
            ("--relax", self.relax),
            ("--adaptive", self.adaptive),
            ("--solver normal", self.solver == "normal"),
        ):
            _require(not is_given, f"{flag} is for squared loss only, and the loss here is {loss}.")
        _require(
            loss != "cox" or self.folds != "loo",
            "--folds loo cannot score Cox's loss, which compares rows. Give a number of folds.",
        )
        _require(
            loss != "multinomial" or not (has_offset or is_signed),
            "--offset, --increasing and --decreasing need one linear value, but a multinomial "
            "model has one for each class.",
        )

    def _check_penalty(self) -> None:
        if self.penalty is not None:
            _require_among("--penalty", self.penalty, PENALTIES)
        if self.alpha is not None:
            _require(
                isinstance(self.alpha, Real) and 0 <= self.alpha < math.inf,
                "--alpha must be a finite number from 0 up.",
            )
        if self.l1_ratio is not None:
            _require(
                isinstance(self.l1_ratio, Real) and 0 <= self.l1_ratio <= 1,
                "--l1-ratio must be a number between 0 and 1.",
            )
            _require(
                self.penalty in (None, "elastic-net")
                or self.l1_ratio == USUAL_L1_RATIOS[str(self.penalty)],
                f"--l1-ratio belongs to --penalty elastic-net, not {self.penalty}.",
            )
        if self.relax or self.adaptive:
            flag = "--relax" if self.relax else "--adaptive"
            _require(list(self.penalties) == ["lasso"], f"{flag} belongs to --penalty lasso.")
            _require(self.alpha is None, f"{flag} chooses its own alpha: leave out --alpha.")
            _require(self.solver == "auto", f"{flag} needs the exact path: leave out --solver.")
            _require(self.folds != "loo", f"{flag} needs a number of --folds, not loo.")

    def _check_whole_columns(self) -> None:
        _require(
            not (self.increasing or self.decreasing),
            f"--{'increasing' if self.increasing else 'decreasing'} cannot go with "
            "--whole-columns: a direction bounds one term, and a column's terms are then penalised "
            "as one. Leave out either flag.",
        )
        _require(
            self.solver == "auto",
            "--whole-columns has a solver of its own, for groups of terms. Leave out --solver.",
        )
        _require(
            all(self.penalties.values()),
            "--whole-columns chooses among columns, but ridge (an --l1-ratio of 0) keeps them all. "
            "Use --penalty lasso or elastic-net, or leave out --whole-columns.",
        )

    def _check_solver(self) -> None:
        named = isinstance(self.solver, str)
        if named:
            _require_among("--solver", self.solver, SOLVERS)
        _require(
            self.solver != "normal" or not any(self.penalties.values()),
            "--solver normal fits only --penalty ridge. For an L1 penalty use one of "
            + ", ".join(solver for solver in SOLVERS if solver != "normal")
            + ".",
        )
        _require(
            (named and self.descends) or (self.learning_rate is None and self.epochs is None),
            f"--learning-rate and --epochs need a --solver among {', '.join(DESCENT_SOLVERS)}.",
        )
        _require(
            self.solver == "minibatch" or self.batch_size is None,
            "--batch-size needs --solver minibatch.",
        )
        try:
            self.configured_solver()
        except ValueError as error:
            raise OptionError(str(error)) from error

    @property
    def descends(self) -> bool:
        """Whether the solver steps through the rows themselves, and so needs them in memory."""
        return self.solver not in EXACT_SOLVERS

    def configured_solver(self) -> Any:
        """Return the name of an exact solver, or a descent solver with its settings."""
        if not isinstance(self.solver, str) or not self.descends:
            return self.solver
        from riata._solvers.descent.options import BY_NAME

        names = ("learning_rate", "epochs", "batch_size")
        given = {name: getattr(self, name) for name in names if getattr(self, name) is not None}
        return BY_NAME[self.solver](**given)

    @property
    def penalties(self) -> dict[str, float]:
        """The l1_ratio of each penalty to try, simplest first."""
        if self.penalty is not None:
            name = self.penalty
        elif self.l1_ratio is not None:
            name = "elastic-net"
        elif self.alpha is not None or self.relax or self.adaptive or self.whole_columns:
            name = "lasso"
        elif self.solver == "normal":
            name = "ridge"
        else:
            return USUAL_L1_RATIOS
        return {name: USUAL_L1_RATIOS[name] if self.l1_ratio is None else float(self.l1_ratio)}
