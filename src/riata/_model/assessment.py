"""What rows that a model has not seen say of it, as plain data for its file and its reports."""

from dataclasses import asdict, dataclass
from typing import Any

from riata._tables.messages import Note

Numbers = tuple[float, ...]
# By the key of each metric. One that the rows leave undefined, as one class does AUC, is absent.
Scores = dict[str, float]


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
class Tenths:
    """Up to ten groups of about equal weight, from the lowest predicted risk to the highest.

    For each there is its weight, and the mean of its predictions and of its outcomes. With an
    exposure, the weight is exposure and the means are rates.
    """

    weights: Numbers
    expected: Numbers
    actual: Numbers


@dataclass(frozen=True)
class ClassCurves:
    """One class against the others, as the threshold on its probability falls.

    The three curves share their points. `share` is the class's share of the rows, and `tenths` is
    its calibration.
    """

    label: str
    share: float
    auc: float
    false_positive_rate: Numbers
    recall: Numbers
    precision: Numbers
    tenths: Tenths


@dataclass(frozen=True)
class RiskGroup:
    """The Kaplan-Meier curve of some rows of like predicted risk: a step at each of the `times`."""

    rows: int
    events: int
    times: Numbers
    survival: Numbers


@dataclass(frozen=True)
class Diagnostics:
    """What the plots of a model of classes, amounts or survival show."""

    confusion: tuple[Numbers, ...] = ()  # The weight of each actual class, by predicted class.
    classes: tuple[ClassCurves, ...] = ()  # Of the modelled class, or of the largest of many.
    tenths: Tenths | None = None  # For counts and amounts.
    risk_groups: tuple[RiskGroup, ...] = ()  # From the lowest risk to the highest.


@dataclass(frozen=True)
class Fifth:
    """The intervals of about a fifth of the rows, whose mean prediction is `predicted`."""

    rows: int
    predicted: float
    covered: float
    size: float


@dataclass(frozen=True)
class Coverage:
    """The share of rows whose target was in its interval, or in its set of labels, at a `level`.

    `size` is the mean width of an interval, or the mean number of labels in a set. `fifths` run
    from the lowest predictions to the highest. Classes have none, nor do few rows.
    """

    level: float
    covered: float
    size: float
    fifths: tuple[Fifth, ...] = ()


@dataclass(frozen=True)
class Drift:
    """How a column differs from training by more than chance. `changes` says so in words.

    `distance` is the largest change, in standard deviations. `effect` is what the column now adds
    to the mean linear value: of many classes, to that of the one that it moves most, `label`.
    """

    column: str
    changes: tuple[str, ...]
    distance: float
    effect: float
    label: str | None = None


@dataclass(frozen=True)
class Latest:
    """The scores of repeating the target's latest value in the time `column`, and the model's own.

    Both are on the same `rows`: those that have an earlier time.
    """

    column: str
    rows: int
    scores: Scores
    model: Scores


@dataclass(frozen=True)
class Evaluation:
    """A model's scores on new labelled rows, beside its `baseline`'s and its own in training, `cv`.

    `weight` names the column of row weights, if they were used. `drift` begins with the column
    that moves the predictions most. `classes` orders the confusion table in `diagnostics`.
    """

    source: str
    rows_used: int
    rows_dropped: int
    scores: Scores
    baseline: Scores
    notes: tuple[Note, ...] = ()
    diagnostics: Diagnostics | None = None
    cv: Scores | None = None
    weight: str | None = None
    classes: tuple[str, ...] = ()
    coverage: Coverage | None = None
    drift: tuple[Drift, ...] = ()
    latest: Latest | None = None

    def overview(self) -> dict[str, Any]:
        """Return the object that `riata evaluate --json` prints. An undefined score is None."""
        keys = dict.fromkeys([*(self.cv or ()), *self.scores, *self.baseline])
        confusion = self.diagnostics.confusion if self.diagnostics else ()
        return {
            **{key: self.scores.get(key) for key in keys},
            "cv": self.cv and dict(self.cv),
            "baseline": {key: self.baseline.get(key) for key in keys},
            "rows_used": self.rows_used,
            "rows_dropped": self.rows_dropped,
            "weight": self.weight,
            "classes": list(self.classes) or None,
            "confusion": [list(row) for row in confusion] or None,
            "coverage": self.coverage and _as_json(self.coverage),
            "latest": self.latest and _as_json(self.latest),
            "drift": [_as_json(drift) for drift in self.drift],
            "notes": [asdict(note) for note in self.notes],
        }


def _as_json(part: Coverage | Latest | Drift) -> dict[str, Any]:
    return {key: list(v) if isinstance(v, tuple) else v for key, v in asdict(part).items()}
