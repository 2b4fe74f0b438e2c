"""From a design to a model's predictions, with a count of those that need a warning."""

import math
from collections import Counter
from collections.abc import Sequence
from copy import copy
from typing import NamedTuple

import numpy as np

from riata._model.fitted import TableModel
from riata._model.limits import USUAL_DEVIATIONS, Limited, Limiter
from riata._response.families import Kind
from riata._response.links import RATIO
from riata._runtime.arrays import Floats, Mask, Matrix
from riata._tables.encode.column_sums import training_means
from riata._tables.messages import Note, counted, listed, quoted

# A prediction of zero may come out below it by this share of the target's size.
ROUNDING = 1e-9
# A trend that goes on by this factor is more often a mistyped year than a forecast.
FAR_TREND = 100
# A mean is less extreme than the values that it averages, so one that is beyond them all by this
# factor comes of a wrong cell. So does a relative hazard that is this far from 1.
FAR_MEAN, FAR_HAZARD = 10, 1_000_000


class Values(NamedTuple):
    """Predictions, and the linear values of which they are the link's inverse.

    `linear` is what is left after any limit or cap, and has the offsets in it. It is rows x classes
    for a multinomial model, as `means` is for any model of classes.
    """

    linear: Floats
    means: Floats


class Formula:
    """Predicts one table, a design at a time. `terms` are the columns of those designs."""

    def __init__(self, model: TableModel, terms: Sequence[str]) -> None:
        self._model = model
        coefs, intercepts = coefficient_arrays(model, terms)
        self._limiter = Limiter(model.limits, terms, coefs, intercepts) if model.limits else None
        self._coefs = coefs.T if model.solution.by_class else coefs[0]
        self._intercepts = intercepts
        self._rows: Counter[str] = Counter()
        self._wild_rows = np.zeros(len(model.limits.usual) if model.limits else 0, dtype=np.intp)

    def afresh(self) -> "Formula":
        """Return the same formula, for another table."""
        fresh = copy(self)
        fresh._rows, fresh._wild_rows = Counter(), np.zeros(len(self._wild_rows), dtype=np.intp)
        return fresh

    def predict(self, X: Matrix, offsets: Floats | None = None) -> Values:
        """An offset of NaN gives no prediction, and one of -inf, from no exposure, gives 0."""
        if self._limiter:
            return self._inverted(self._under_limits(self._limiter.apply(X)))
        with np.errstate(over="ignore", invalid="ignore"):
            linear: Floats = X @ self._coefs + self._intercepts
        if self._model.is_capped:
            return self._capped(linear)
        if self._model.target.family.kind is not Kind.NUMBER:
            linear = self._finite(linear)
        values = self._inverted(linear if offsets is None else linear + offsets)
        if offsets is not None and self._model.target.link is RATIO:
            unexposed = np.isneginf(offsets)
            values.linear[unexposed], values.means[unexposed] = -np.inf, 0.0
        self._count_implausible(values, offsets)
        return values

    def _under_limits(self, limited: Limited) -> Floats:
        self._wild_rows += limited.wild[limited.for_wild_value[0]].sum(axis=0)
        self._count("wild", limited.for_wild_value)
        self._count("leeway", limited.for_leeway)
        self._count("far-trend", np.abs(limited.carried) > math.log(FAR_TREND))
        return np.asarray(limited.linear[0])

    def _capped(self, linear: Floats) -> Values:
        target = self._model.target
        free = target.link.inverse(linear)
        held = free.clip(target.low, target.high)
        self._count("capped", held != free)
        return Values(np.where(held == free, linear, target.link.apply(held)), held)

    def _finite(self, linear: Floats) -> Floats:
        """Return NaN for each row in which a cell is so large that the sum has overflowed."""
        overflowed = np.asarray(~np.isfinite(linear).all(axis=tuple(range(1, linear.ndim))))
        self._count("overflow", overflowed)
        linear[overflowed] = np.nan
        return linear

    def _inverted(self, linear: Floats) -> Values:
        link = self._model.target.link
        held = linear.clip(*link.linear_range)
        self._count("runaway", np.isfinite(linear) & (held != linear))
        with np.errstate(over="ignore"):  # In the difference of two classes' values.
            return Values(held, link.inverse(held))

    def _count_implausible(self, values: Values, offsets: Floats | None) -> None:
        target, means = self._model.target, values.means
        kind = target.family.kind
        if kind is Kind.NUMBER and target.low >= 0:
            self._count("negative", means < -ROUNDING * target.high)
        elif kind is Kind.AMOUNT:
            outcome = self._model.outcome
            if outcome and outcome.exposure and offsets is not None:
                # An exposure longer than any in training explains a large mean, and is warned of.
                means = means * np.exp(-np.maximum(offsets - math.log(outcome.exposure.high), 0))
            is_far_below = (means > 0) & (means < target.low / FAR_MEAN)
            self._count("far-mean", is_far_below | (means > FAR_MEAN * target.high))
        elif kind is Kind.SURVIVAL:
            self._count("far-hazard", np.abs(values.linear) > math.log(FAR_HAZARD))

    def _count(self, kind: str, rows: Mask) -> None:
        self._rows[kind] += int(np.count_nonzero(rows))

    def notes(self) -> list[Note]:
        """Return what to say of the predictions so far."""
        target = self._model.target
        return [
            Note(kind, target.name, self._message(kind, counted(rows, "row")))
            for kind, rows in self._rows.items()
            if rows
        ]

    def _message(self, kind: str, rows: str) -> str:
        target, limits = self._model.target, self._model.limits
        if kind == "negative":
            remedy = (
                ", or fit with --transform log" if target.low and target.loss == "squared" else ""
            )
            return (
                f"The prediction is negative in {rows}, though {quoted(target.name)} never was in "
                f"training. Take those as 0{remedy}."
            )
        if kind == "overflow":
            return f"There is no prediction in {rows}, where a value is too large to compute with."
        if kind == "far-mean":
            return (
                f"The prediction is more than {FAR_MEAN} times beyond the training range of "
                f"{quoted(target.name)}, {target.low:.10g} to {target.high:.10g}, in {rows}. Check "
                "them for a wrong value or unit."
            )
        if kind == "far-hazard":
            return (
                f"The hazard is more than {FAR_HAZARD:,} times above or below the average in "
                f"{rows}. Check them for a wrong value or unit."
            )
        if kind == "runaway" and limits is None:
            low, high = map(math.exp, target.link.linear_range)
            return (
                f"The prediction was capped in {rows}, where it would be above {high:.3g} or below "
                f"{low:.3g}."
            )
        if limits is None:
            return (
                f"The prediction was capped in {rows}, at the training range of "
                f"{quoted(target.name)}, {target.low:.10g} to {target.high:.10g}. This model was "
                "saved with that cap. Fit it again for a trend to carry on."
            )
        if kind == "runaway":
            return f"The prediction was capped in {rows}, where the trend runs beyond any number."
        if kind == "far-trend":
            return (
                f"The trend changes the prediction more than {FAR_TREND} times over in {rows}, "
                "beyond the time of the training rows. Check the dates."
            )
        if kind == "leeway" and limits.leeway == 1:
            return (
                f"The prediction was capped in {rows}, at the training range of "
                f"{quoted(target.name)}, which piles up at {target.high:.10g}."
            )
        if kind == "leeway":
            return (
                f"The prediction was limited in {rows}, whose values together would take it more "
                f"than {limits.leeway:g} times beyond the training range of {quoted(target.name)}. "
                "Check them for a wrong or missing value. A column that counts time carries its "
                "trend on if it is fitted as --time."
            )
        names = list(limits.usual)
        worst_first = np.argsort(-self._wild_rows, kind="stable")
        wild = listed(names[j] for j in worst_first if self._wild_rows[j])
        return (
            f"The prediction was limited in {rows}, for a value more than {USUAL_DEVIATIONS} "
            f"standard deviations from its training mean in {wild}. If such a column counts time, "
            "fit with it as --time, and its trend will carry on."
        )


def coefficient_arrays(model: TableModel, terms: Sequence[str]) -> tuple[Floats, Floats]:
    """Return the coefficients of some terms, as outputs x terms, and each output's intercept."""
    place = model.coding.places
    coefs = np.array([output.coefficients for output in model.outputs], dtype=np.float64)
    intercepts = np.array([output.intercept for output in model.outputs], dtype=np.float64)
    return np.ascontiguousarray(coefs[:, [place[term] for term in terms]]), intercepts


def term_means(model: TableModel) -> Floats:
    """Return the mean of each term in training."""
    if model.coding.is_flexible:
        return np.array(model.means)
    return training_means(model.coding.used, model.rows_used)
