"""A fitted table model as plain data: all that prediction, the reports and SQL export need."""

import math
from dataclasses import asdict, dataclass, replace
from itertools import compress
from typing import Any

from riata._model.assessment import Diagnostics, Evaluation, HeldOut, Numbers, Scores
from riata._model.calibration import Calibration
from riata._response.families import Family, family_of
from riata._response.links import LINKS, Link
from riata._selection.curve import Curve
from riata._tables.codings import CategoricalCoding, Outcome, TableCoding
from riata._tables.messages import Note


@dataclass(frozen=True)
class Target:
    """What is predicted. `low` and `high` are its range in training, in its own units.

    The prediction is the inverse of its `link` at intercept + terms . coefficients + offsets, under
    the model's `Limits` if it has them. `transform` names the link of squared loss, and is "none"
    for any other. Of two `classes` the second is modelled.

    `baseline` is the best prediction without any column, on the link's scale and before offsets,
    with a value for each of the model's `outputs`. For squared loss it is the mean, untransformed.
    """

    name: str
    transform: str
    low: float
    high: float
    loss: str = "squared"
    classes: tuple[str, ...] = ()
    power: float | None = None  # Of the loss "tweedie".
    delta: float | None = None  # Of the loss "huber".
    baseline: Numbers = ()

    @property
    def family(self) -> Family:
        return family_of(self.loss, self.power)

    @property
    def link(self) -> Link:
        return LINKS[self.transform] if self.loss == "squared" else self.family.link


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

    The terms of a curved trend cancel one another, so `trend_span` states that least and greatest.
    """

    usual: dict[str, Numbers]
    utmost: dict[str, Numbers]
    trends: dict[str, Numbers]
    target: Numbers
    leeway: float
    trend_span: Numbers = ()

    @property
    def linear_leeway(self) -> float:
        return math.log(self.leeway)


@dataclass(frozen=True)
class Linear:
    """One linear value: intercept + terms . coefficients."""

    intercept: float
    coefficients: Numbers


@dataclass(frozen=True)
class Solution:
    """The fit on every row. There is one coefficient for each term, in the terms' own units.

    `penalty` is "lasso", "elastic-net" or "ridge". `relaxation` is None unless the fit is relaxed;
    then it is the lasso's share in the blend with the least-squares refit. With `whole_columns`
    the penalty is on the length of each column's coefficients, across any classes.

    A multinomial fit has a linear value for each class, `by_class`, and no coefficients of its own.
    Cox's intercept is no parameter: it gives the average training row a relative hazard of 1.
    The columns in `forced` have no penalty, and those in the next two an effect of a given sign.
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
    by_class: tuple[Linear, ...] = ()
    forced: tuple[str, ...] = ()
    increasing: tuple[str, ...] = ()
    decreasing: tuple[str, ...] = ()
    whole_columns: bool = False

    @property
    def method(self) -> str:
        """The penalty's name in full, such as "lasso" or "relaxed group lasso"."""
        kinds = {
            "relaxed": self.relaxation is not None,
            "adaptive": self.adaptive,
            "group": self.whole_columns,
        }
        return " ".join([*compress(kinds, kinds.values()), self.penalty])


@dataclass(frozen=True)
class Hazard:
    """The cumulative hazard of a row whose relative hazard is 1, from each rising time on.

    It is 0 before the first. No training row of its stratum was followed beyond `last`.
    """

    times: Numbers
    cumulative: Numbers
    last: float


@dataclass(frozen=True)
class Contender:
    """One penalty and transform that cross-validation tried, at its own chosen alpha.

    `terms` is "curves" or "pairs" for the later stages of `--flexible`.
    """

    penalty: str
    l1_ratio: float
    transform: str
    alpha: float
    scores: Scores
    terms: str = ""


@dataclass(frozen=True)
class Validation:
    """How the model did on held-out rows, beside the baseline that uses no column.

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
    diagnostics: Diagnostics | None = None


@dataclass(frozen=True)
class CoefficientPath:
    """The paths of the leading terms, largest first, as effects of one standard deviation.

    With whole columns each is a column's instead: the standard deviation of what it adds.
    `nonzero` counts terms either way.
    """

    alphas: Numbers
    effects: dict[str, Numbers]
    nonzero: tuple[int, ...]


@dataclass(frozen=True)
class Stability:
    """How often the lasso kept each original column over `samples` halves of the rows.

    Each group of `stand_ins` names columns so correlated that one can take another's place.
    """

    samples: int
    frequency: dict[str, float]
    stand_ins: tuple[tuple[str, ...], ...]


@dataclass(frozen=True)
class GridShares:
    """The share of the rows around the fullest `points` of a pair's grid, counted row by row."""

    points: tuple[int, ...]
    shares: Numbers


@dataclass(frozen=True)
class Spreads:
    """Where the training rows lie, for pictures.

    `quantiles` are evenly spaced from the least value to the greatest, of the first term of each
    kept number and date.
    """

    quantiles: dict[str, Numbers]
    pairs: dict[str, GridShares]


@dataclass(frozen=True)
class TableModel:
    """A fitted model and its explanation.

    `source` names the training data and `weight` its column of row weights. `importance` gives the
    share of each used column and pair (they sum to 1, or are all 0), largest first: the standard
    deviation of what it adds to the prediction. `scales` is each term's standard deviation.
    The parts that may be None are so when there was nothing to compute them from: no held-out
    rows, or an alpha that was given. Only a log model has `limits`.

    `outcome` says how to read the target, the exposure and the like; a file of Riata 0.1.0 lacks
    it. A Cox model has `hazards`: one for each of the outcome's strata, or else one in all.
    A model with flexible terms has each term's mean in `means`, and `spreads`.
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
    curve: Curve | None = None  # Of the squared error on the link's scale, or of the deviance.
    path: CoefficientPath | None = None
    held_out: HeldOut | None = None
    outcome: Outcome | None = None
    hazards: tuple[Hazard, ...] = ()
    test: Evaluation | None = None  # On the rows of `--test`.
    means: Numbers = ()
    spreads: Spreads | None = None

    @property
    def outputs(self) -> tuple[Linear, ...]:
        """The linear values: one for each class of a multinomial model, and else just one."""
        solution = self.solution
        return solution.by_class or (Linear(solution.intercept, solution.coefficients),)

    def with_output(self, output: Linear) -> "TableModel":
        """Return the model as if this were its one linear value, to explain or export that."""
        own = replace(self.solution, by_class=(), **vars(output))
        return replace(self, solution=own)

    @property
    def strata(self) -> CategoricalCoding | None:
        return self.outcome.strata if self.outcome else None

    @property
    def kept_effects(self) -> tuple[str, ...]:
        """The columns, and then the pairs, that have a coefficient other than 0."""
        outputs = self.outputs
        return tuple(
            name
            for name, terms in self.coding.slices.items()
            if any(any(output.coefficients[terms]) for output in outputs)
        )

    @property
    def kept_columns(self) -> tuple[str, ...]:
        """The columns that a prediction needs: those with an effect of their own, or in a pair."""
        kept = set(self.kept_effects)
        kept |= {name for pair in self.coding.pairs for name in pair.columns}
        return tuple(name for name in self.coding.by_name if name in kept)

    @property
    def coefficients(self) -> dict[str, float]:
        """The coefficient of each term, by name, if there is one linear value."""
        return dict(zip(self.coding.terms, self.solution.coefficients, strict=True))

    @property
    def is_capped(self) -> bool:
        """Whether predictions are held to the target's range, as in format 1, with no limits."""
        return self.target.link.needs_limits and self.limits is None

    def overview(self) -> dict[str, Any]:
        """Return the object that `riata fit --json` prints."""
        validation, target, solution = self.validation, self.target, asdict(self.solution)
        if solution.pop("by_class"):
            by_class = dict(zip(target.classes, map(self.with_output, self.outputs), strict=True))
            solution["intercept"] = {k: each.solution.intercept for k, each in by_class.items()}
            solution["coefficients"] = {k: each.coefficients for k, each in by_class.items()}
        else:
            solution["coefficients"] = self.coefficients
        for key in ("forced", "increasing", "decreasing"):
            solution[key] = list(solution[key])
        settings = {"power": target.power, "delta": target.delta}
        return {
            "target": target.name,
            "loss": target.loss,
            **{key: value for key, value in settings.items() if value is not None},
            "classes": list(target.classes) or None,
            "transform": target.transform,
            "rows_used": self.rows_used,
            "rows_dropped": self.rows_dropped,
            "method": self.solution.method,
            **solution,
            "columns": self.coding.kinds,
            "kept_columns": list(self.kept_columns),
            "curves": [column.name for column in self.coding.used if column.is_curved],
            "pairs": [pair.name for pair in self.coding.pairs],
            "importance": self.importance,
            "cv": dict(validation.scores) if validation else None,
            "baseline": dict(validation.baseline) if validation else None,
            **({"test": self.test.overview()} if self.test else {}),
            "notes": [asdict(note) for note in self.notes],
        }
