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
class Evaluation:
    """A model's scores on new labelled rows."""

    source: str
    rows_used: int
    rows_dropped: int
    scores: Scores
    baseline: Scores
    notes: tuple[Note, ...] = ()
    diagnostics: Diagnostics | None = None

    def overview(self) -> dict[str, Any]:
        """Return the object that `riata evaluate --json` prints."""
        return {**self.scores, "notes": [asdict(note) for note in self.notes]}
