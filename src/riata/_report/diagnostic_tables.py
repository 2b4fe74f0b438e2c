"""The confusion table, the tenths of risk and the groups of risk, small enough for a terminal."""

import math
from bisect import bisect_right
from collections.abc import Sequence

from riata._model.assessment import Diagnostics, Numbers, RiskGroup, Tenths
from riata._model.fitted import TableModel
from riata._report import outcome_words
from riata._report.terminal import Line, fits, table, wrapped
from riata._report.wording import share, shortened
from riata._response.families import Kind
from riata._runtime.numerals import number

CORNER = "Actual \\ predicted"
MOST_CLASSES = 8
WIDEST_CLASS, NARROWEST_CLASS = 24, 6
# Every tenth is shown if there is room, or else every third, or else the first and the last.
STRIDES = (1, 3, 9)


def diagnostic_lines(
    model: TableModel, diagnostics: Diagnostics | None, classes: Sequence[str], width: int
) -> list[Line]:
    """Return the table that suits the model's loss, or nothing if there is none that fits."""
    if diagnostics is None:
        return []
    forms = []
    if 0 < len(diagnostics.confusion) <= MOST_CLASSES:
        widths = range(WIDEST_CLASS, NARROWEST_CLASS - 1, -1)
        forms = [_confusion(diagnostics.confusion, classes, most) for most in widths]
    elif diagnostics.tenths and model.target.family.kind is Kind.AMOUNT:
        forms = [_tenths(model, diagnostics.tenths, stride) for stride in STRIDES]
    elif diagnostics.risk_groups:
        groups = diagnostics.risk_groups
        forms = [table(risk_rows(groups, indent="  "))]
        if said := within_strata(model, groups):
            forms[0] += wrapped(said, width)
    return next((form for form in forms if form and fits(form, width)), [])


def recall(confusion: Sequence[Numbers], k: int) -> str:
    """Return the share of class k that was predicted as such."""
    return _share_of(confusion[k][k], sum(confusion[k]))


def precision(confusion: Sequence[Numbers], k: int) -> str:
    """Return the share of the predictions of class k that were right."""
    return _share_of(confusion[k][k], sum(row[k] for row in confusion))


def _share_of(part: float, whole: float) -> str:
    return share(part / whole) if whole else "n/a"


def _confusion(confusion: Sequence[Numbers], classes: Sequence[str], most: int) -> list[Line]:
    """The columns' names are cut to `most` cells, and the rows' are fuller."""
    names = [shortened(name, max(most, len(CORNER) - 2)) for name in classes]
    if len(set(names)) < len(names):
        return []
    rows = [
        (f"  {name}", *map(number, confusion[k]), recall(confusion, k))
        for k, name in enumerate(names)
    ]
    return table([(CORNER, *(shortened(name, most) for name in classes), "Recall"), *rows])


def tenths_title(model: TableModel, tenths: Tenths) -> str:
    """Return "Tenth of risk", or the like. Ties or too few rows make fewer groups than ten."""
    part = "Tenth" if len(tenths.weights) == 10 else "Group"
    is_risk = model.target.loss in ("poisson", "tweedie")
    return f"{part} of {'risk' if is_risk else 'prediction'}"


def _tenths(model: TableModel, tenths: Tenths, stride: int) -> list[Line]:
    last = len(tenths.weights) - 1
    shown = [*range(0, last, stride), last]
    what = "rate" if outcome_words.exposure(model) else "mean"
    return table(
        [
            (tenths_title(model, tenths), *(str(k + 1) for k in shown)),
            (f"  Expected {what}", *(number(tenths.expected[k]) for k in shown)),
            (f"  Actual {what}", *(number(tenths.actual[k]) for k in shown)),
        ]
    )


def risk_names(groups: Sequence[RiskGroup]) -> list[str]:
    """Return a name for each group, from "1 (lowest)" to "4 (highest)"."""
    if len(groups) == 1:
        return ["All rows"]
    ends = {0: " (lowest)", len(groups) - 1: " (highest)"}
    return [f"{k + 1}{ends.get(k, '')}" for k in range(len(groups))]


def within_strata(model: TableModel, groups: Sequence[RiskGroup]) -> str:
    """Return how the groups of a stratified model were formed, and else nothing."""
    if model.strata is None or len(groups) == 1:
        return ""
    return "Rows are ranked within their stratum. One whose rows all tie is left out."


def risk_rows(groups: Sequence[RiskGroup], indent: str = "") -> list[tuple[str, ...]]:
    """Return a heading, and each group's size and survival at a time to which all were followed."""
    time = _rounded_down(min(group.times[-1] for group in groups))
    rows = [
        (indent + name, f"{group.rows:,}", f"{group.events:,}", _survival(group, time))
        for name, group in zip(risk_names(groups), groups, strict=True)
    ]
    return [("Risk group", "Rows", "Events", f"Survival at {number(time)}"), *rows]


def _rounded_down(time: float) -> float:
    """Keep one figure, and stay short of the very end, where few rows are left at risk."""
    if time <= 0:
        return time
    unit = 10.0 ** math.floor(math.log10(0.8 * time))
    return unit * math.floor(0.8 * time / unit)


def _survival(group: RiskGroup, time: float) -> str:
    steps = bisect_right(group.times, time)
    return share(group.survival[steps - 1]) if steps else "n/a"
