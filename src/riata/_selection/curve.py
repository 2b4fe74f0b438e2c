"""Held-out loss along a path, and the rules that choose a point on it."""

from dataclasses import dataclass

import numpy as np

from riata._runtime.arrays import Floats

RULES = ("min", "1se")
# Losses this close are tied and the larger alpha wins, so that rounding never makes the choice.
TIE = 1e-10


def least_index(losses: Floats) -> int:
    """Return the place of the first loss that is tied with the least."""
    losses = np.where(np.isnan(losses), np.inf, losses)
    return int((losses <= losses.min() + TIE * abs(losses.min())).argmax())


@dataclass(frozen=True)
class Curve:
    """The mean held-out loss at each of the falling alphas, as plain data for a model file too.

    `alpha_min` is the best alpha, and `alpha_1se` the largest within one standard error of it.
    """

    alphas: tuple[float, ...]
    mean: tuple[float, ...]
    standard_error: tuple[float, ...]
    alpha_min: float
    alpha_1se: float

    @classmethod
    def of(
        cls, alphas: Floats, mean: Floats, standard_error: Floats, best: int | None = None
    ) -> "Curve":
        """Apply the rules. The `best` alpha is the one of least loss, unless it is given."""
        best = least_index(mean) if best is None else best
        simplest = int((mean <= mean[best] + standard_error[best]).argmax())
        values = tuple(alphas.tolist())
        spread = tuple(standard_error.tolist())
        return cls(values, tuple(mean.tolist()), spread, values[best], values[simplest])

    @classmethod
    def of_folds(cls, alphas: Floats, losses: Floats) -> "Curve":
        """Sum up losses that are alphas x folds, and NaN in a fold that could not be scored."""
        scored = losses[:, ~np.isnan(losses).all(axis=0)]
        count, standard_error = scored.shape[1], np.zeros(len(alphas))
        if count > 1:
            standard_error = scored.std(axis=1, ddof=1) / np.sqrt(count)
        return cls.of(alphas, scored.mean(axis=1), standard_error)

    def index(self, rule: str = "min") -> int:
        """Return the place of the alpha that one of the `RULES` picks."""
        return self.alphas.index({"min": self.alpha_min, "1se": self.alpha_1se}[rule])
