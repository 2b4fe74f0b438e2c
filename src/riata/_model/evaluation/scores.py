"""Which scores some rows define, and whether chance explains that they fall short."""

import math
from dataclasses import dataclass

import numpy as np

from riata._model.assessment import Coverage, Scores
from riata._model.fitted import TableModel, Target
from riata._response.metrics import Metric, squared_error
from riata._runtime.arrays import Floats
from riata._tables.messages import Note, counted, percent

# Several scores are tested at once, and the folds' own luck is only estimated.
STANDARD_ERRORS = 3.0
# With many rows, a loss that grew by less than this share is real but of no interest.
SMALLEST_GROWTH = 0.05
# Nor is a shortfall in coverage below this.
SMALLEST_SHORTFALL = 0.02
# A reader wants a reason for a score that is this much worse. One row with this share of it is one.
STRIKING_GROWTH, OUTLYING_SHARE = 0.2, 0.2
# Fewer rows than this do not even show their own spread.
FEWEST_ROWS = 30


def defined(target: Target, scores: Scores, varies: bool) -> Scores:
    """Return the scores that mean something. No share is explained of a target that is constant."""
    idle = () if varies else [each.key for each in target.family.metrics if each.is_relative]
    return {key: value for key, value in scores.items() if key not in idle and math.isfinite(value)}


@dataclass(frozen=True)
class LossSums:
    """For each metric that is a mean loss, the sums of w, w l, w^2, w^2 l and w^2 l^2."""

    sums: dict[str, Floats]
    worst: dict[str, float]  # The largest w l.

    @classmethod
    def of(cls, target: Target, actual: Floats, means: Floats, weights: Floats) -> "LossSums":
        sums, worst, squares = {}, {}, weights**2
        for metric in target.family.metrics:
            if metric.row_loss and not metric.is_relative:
                loss = metric.row_loss(actual, means)
                of_squares = squares.sum(), squares @ loss, squares @ loss**2
                sums[metric.key] = np.array([weights.sum(), weights @ loss, *of_squares])
                worst[metric.key] = float(np.max(weights * loss))
        return cls(sums, worst)

    def __add__(self, other: "LossSums") -> "LossSums":
        return LossSums(
            {key: own + other.sums[key] for key, own in self.sums.items()},
            {key: max(own, other.worst[key]) for key, own in self.worst.items()},
        )

    def mean_and_error(self, metric: Metric) -> tuple[float, float]:
        """Return the mean loss m, and its standard error: the root of sum w^2 (l - m)^2, over W."""
        weight, total, squares, first, second = self.sums[metric.key]
        mean = total / weight
        return mean, np.sqrt(np.maximum(second - 2 * mean * first + mean**2 * squares, 0)) / weight


def worse_notes(
    model: TableModel, scores: Scores, losses: LossSums, rows: int, cases: int
) -> list[Note]:
    """Say if a score is clearly worse than cross-validation's.

    `cases` counts the events, or the rows of the rarer class, on which a ranking's luck depends.
    """
    if model.validation is None or rows < FEWEST_ROWS:
        return []
    # Cross-validation has luck of its own, if less of it with more rows.
    margin = STANDARD_ERRORS * math.sqrt(1 + rows / model.rows_used)
    shortfalls = []
    for metric in model.target.family.metrics:
        now, promised = scores.get(metric.key), model.validation.scores.get(metric.key)
        if now is None or promised is None or metric.is_relative:
            continue
        if metric.row_loss:
            mean, error = losses.mean_and_error(metric)
            kindest = float(metric.value(np.asarray(_least(mean, margin * error)), None))
        else:  # The share of pairs in order varies at most as that of `cases` coin tosses does.
            spread = max(now * (1 - now), promised * (1 - promised))
            kindest = 1 - _least(1 - now, margin * math.sqrt(spread / cases))
        if kindest < promised if metric.greater_is_better else kindest > promised:
            shortfalls.append(f"{metric.label} {metric.text(now)} against {metric.text(promised)}")
    if not shortfalls:
        return _outlier_notes(model.target, scores, model.validation.scores, losses)
    message = (
        "The model does worse on these rows than in cross-validation, by more than chance: "
        f"{'; '.join(shortfalls)}. Look for columns that have changed, or fit again on rows like"
        " these."
    )
    return [Note("worse", None, message)]


def _outlier_notes(target: Target, scores: Scores, cv: Scores, losses: LossSums) -> list[Note]:
    """Explain a score that looks much worse, but rests on so few rows that it may be luck."""
    metric = target.family.deciding
    if metric.key not in losses.sums or metric.key not in scores:
        return []
    now, promised = scores[metric.key], cv[metric.key]
    worst, total = losses.worst[metric.key], losses.sums[metric.key][1]
    if now <= (1 + STRIKING_GROWTH) * promised or worst < OUTLYING_SHARE * total:
        return []
    what = "squared error" if metric.row_loss is squared_error else "loss"
    message = (
        f"{metric.label} is {metric.text(now)}, against {metric.text(promised)} in"
        f" cross-validation. That may be chance: one row has {percent(worst, total)} of the {what}."
    )
    return [Note("outlier", None, message)]


def _least(loss: float, luck: float) -> float:
    """Return the least loss from which this one does not differ enough to mention."""
    return max(min(loss - luck, loss / (1 + SMALLEST_GROWTH)), 0.0)


def baseline_notes(target: Target, scores: Scores, baseline: Scores, rows: int) -> list[Note]:
    """Say if the model's columns were of no help on these rows."""
    metric = target.family.deciding
    own, plain = scores.get(metric.key), baseline.get(metric.key)
    if own is None or plain is None or rows < FEWEST_ROWS:
        return []
    is_better = own > plain if metric.greater_is_better else own < plain
    if is_better and not math.isclose(own, plain):
        return []
    message = (
        "On these rows the model is no better than its baseline, which uses no column: "
        f"{metric.label} {metric.text(own)} against {metric.text(plain)}."
    )
    return [Note("baseline", None, message)]


def coverage_notes(model: TableModel, coverage: Coverage, rows: int) -> list[Note]:
    """Say if the intervals hold the target clearly less often than their level."""
    level = coverage.level
    error = math.sqrt(level * (1 - level) * (1 / rows + 1 / model.rows_used))
    shortfall = level - coverage.covered
    if rows < FEWEST_ROWS or shortfall < max(STANDARD_ERRORS * error, SMALLEST_SHORTFALL):
        return []
    what = "sets of labels" if model.target.classes else "intervals"
    message = (
        f"The {100 * level:g}% {what} hold the target in only {coverage.covered:.1%} of these rows."
        " Do not rely on --interval for rows like them."
    )
    return [Note("coverage", None, message)]


def doubt_notes(target: Target, scores: Scores, rows: int, cases: int, varies: bool) -> list[Note]:
    """Say why a score is undefined, and if the rows are too few to judge by."""
    notes = []
    if undefined := [each.label for each in target.family.metrics if each.key not in scores]:
        if target.loss == "cox":
            cause = "no event has a row to be compared with" if cases else "no row has an event"
        elif varies:
            cause = "some values are too large to compute with"
        else:
            cause = f"every row has the same {'class' if target.classes else 'target'}"
        message = f"{' and '.join(undefined)} cannot be computed, since {cause}."
        notes.append(Note("undefined", target.name, message))
    few = None
    if rows < FEWEST_ROWS:
        few = counted(rows, "row")
    elif target.loss in ("cox", "logistic") and 0 < cases < FEWEST_ROWS:
        few = counted(cases, "event" if target.loss == "cox" else "row")
        few += "" if target.loss == "cox" else " of the rarer class"
    if few and scores:
        notes.append(Note("few-rows", None, f"With only {few}, these scores owe much to luck."))
    return notes
