"""A fitted table model as plain data: all that prediction, the reports and SQL export need."""

import math
from dataclasses import asdict, dataclass
from typing import Any

from riata._response.links import LINKS, Link
from riata._selection.curve import Curve
from riata._tables.codings import TableCoding
from riata._tables.messages import Note

Numbers = tuple[float, ...]
# Errors on held-out rows in the target's own units, by the key of each metric.
Scores = dict[str, float]


@dataclass(frozen=True)
class Target:
    """What is predicted. `low` and `high` are its range in training, in its own units.

    `transform` names the link. The prediction is its inverse at intercept + terms . coefficients,
    under the model's `Limits` if it has them.
    """

    name: str
    transform: str
    low: float
    high: float

    @property
    def link(self) -> Link:
        return LINKS[self.transform]


@dataclass(frozen=True)
class Limits:
    """How far a log model trusts a wild value. Each range is a (low, high) from training.

    A number's value is wild outside its `usual` range, and never counts as beyond its `utmost` one.
    `trends` has the range of each term that is a trend in time, which is never limited. Write r for
    z less those trends, with numbers held to their utmost range, and t for the same with numbers
    held to their usual range. Let (L, H) be the log of `target`, less the greatest and the least
    that the trends added in training. Then

        z = trends + hold(hold(r, min(t, L), max(t, H)), L - log(leeway), H + log(leeway)).

    So wild values may move a prediction within the target's range, but not further out of it.
    Usual values may together take it out, by the factor `leeway` at most.
    """

    usual: dict[str, Numbers]
    utmost: dict[str, Numbers]
    trends: dict[str, Numbers]
    target: Numbers
    leeway: float

    @property
    def linear_leeway(self) -> float:
        return math.log(self.leeway)


@dataclass(frozen=True)
class Solution:
    """The fit on every row. There is one coefficient for each term, in the terms' own units.

    `penalty` is "lasso", "elastic-net" or "ridge". `relaxation` is None unless the fit is relaxed;
    then it is the lasso's share in the blend with the least-squares refit.
    """

    penalty: str
    alpha: float
    l1_ratio: float
    standardize: bool
    solver: str
    converged: bool
    gap: float
    intercept: float
    coefficients: Numbers
    adaptive: bool = False
    relaxation: float | None = None


@dataclass(frozen=True)
class Contender:
    """One penalty and transform that cross-validation tried, at its own chosen alpha."""

    penalty: str
    l1_ratio: float
    transform: str
    alpha: float
    scores: Scores


@dataclass(frozen=True)
class Validation:
    """How the model did on held-out rows, beside the baseline of predicting the mean.

    `scheme` is "shuffled", "grouped", "forward" or "leave-one-out". `column` names the group
    or time column of the middle two. `contenders` includes the chosen model.
    """

    scheme: str
    column: str | None
    folds: int
    seed: int
    rule: str
    scores: Scores
    baseline: Scores
    contenders: tuple[Contender, ...]


@dataclass(frozen=True)
class CoefficientPath:
    """The paths of the leading terms, largest first, as effects of one standard deviation."""

    alphas: Numbers
    effects: dict[str, Numbers]
    nonzero: tuple[int, ...]


@dataclass(frozen=True)
class HeldOut:
    """Points for plots of held-out predictions, in the target's own units.

    Point i stands for `counts[i]` rows of a bounded sample. After a fit each point is one row.
    In a model file, which holds no rows, each is the centre of a cell of a coarse grid.
    """

    predicted: Numbers
    actual: Numbers
    counts: tuple[int, ...]


@dataclass(frozen=True)
class Calibration:
    """What to add to a prediction, on the fitted scale, for an interval at each rising level."""

    levels: Numbers
    below: Numbers
    above: Numbers


@dataclass(frozen=True)
class Stability:
    """How often the lasso kept each original column over `samples` halves of the rows.

    Each group of `stand_ins` names columns so correlated that one can take another's place.
    """

    samples: int
    frequency: dict[str, float]
    stand_ins: tuple[tuple[str, ...], ...]


@dataclass(frozen=True)
class TableModel:
    """A fitted model and its explanation.

    `source` names the training data and `weight` its column of row weights. `importance` gives
    each used column's share (they sum to 1, or are all 0), largest first: the standard deviation
    of what the column adds to the prediction. `scales` is each term's standard deviation.
    The parts that may be None are so when there was nothing to compute them from: no held-out
    rows, or an alpha that was given. Only a log model has `limits`.
    """

    source: str
    target: Target
    weight: str | None
    rows_used: int
    rows_dropped: int
    coding: TableCoding
    solution: Solution
    scales: Numbers
    importance: dict[str, float]
    notes: tuple[Note, ...]
    limits: Limits | None = None
    validation: Validation | None = None
    calibration: Calibration | None = None
    stability: Stability | None = None
    curve: Curve | None = None  # Of the squared error on the link's scale.
    path: CoefficientPath | None = None
    held_out: HeldOut | None = None

    @property
    def coefficients(self) -> dict[str, float]:
        """The coefficient of each term, by name."""
        return dict(zip(self.coding.terms, self.solution.coefficients, strict=True))

    @property
    def is_capped(self) -> bool:
        """Whether predictions are held to the target's range, as in format 1, with no limits."""
        return self.target.link.needs_limits and self.limits is None

    def overview(self) -> dict[str, Any]:
        """Return the object that `riata fit --json` prints."""
        validation = self.validation
        return {
            "target": self.target.name,
            "transform": self.target.transform,
            "rows_used": self.rows_used,
            "rows_dropped": self.rows_dropped,
            **asdict(self.solution),
            "coefficients": self.coefficients,
            "columns": self.coding.kinds,
            "importance": self.importance,
            "cv": dict(validation.scores) if validation else None,
            "baseline": dict(validation.baseline) if validation else None,
            "notes": [asdict(note) for note in self.notes],
        }
