"""From a design to a model's predictions, with a count of those that need a warning."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from riata._model.fitted import TableModel
from riata._model.limits import USUAL_DEVIATIONS, Limited, Limiter
from riata._runtime.arrays import Floats, Mask, Matrix
from riata._tables.messages import Note, counted, listed, quoted

# A prediction of zero may come out below it by this share of the target's size.
ROUNDING = 1e-9
# A trend that goes on by this factor is more often a mistyped year than a forecast.
FAR_TREND = 100


class Formula:
    """Predicts one table, a design at a time. `terms` are the columns of those designs."""

    def __init__(self, model: TableModel, terms: Sequence[str]) -> None:
        by_term, self._model = model.coefficients, model
        self._coefs = np.array([by_term[term] for term in terms])
        self._limiter = None
        if model.limits:
            intercepts = np.array([model.solution.intercept])
            self._limiter = Limiter(model.limits, terms, self._coefs[None], intercepts)
        self._rows: Counter[str] = Counter()
        self._wild_rows = np.zeros(len(model.limits.usual) if model.limits else 0, dtype=np.intp)

    def predict(self, X: Matrix) -> Floats:
        target = self._model.target
        if self._limiter:
            return self._under_limits(self._limiter.apply(X))
        linear: Floats = X @ self._coefs + self._model.solution.intercept
        free = target.link.inverse(linear)
        if not self._model.is_capped:
            self._count("negative", free < -ROUNDING * target.high)
            return free
        held = free.clip(target.low, target.high)
        self._count("capped", held != free)
        return held

    def _under_limits(self, limited: Limited) -> Floats:
        linear, link = limited.linear[0], self._model.target.link
        self._wild_rows += limited.wild[limited.for_wild_value[0]].sum(axis=0)
        self._count("wild", limited.for_wild_value)
        self._count("leeway", limited.for_leeway)
        self._count("far-trend", np.abs(limited.carried) > math.log(FAR_TREND))
        self._count("runaway", linear != linear.clip(*link.linear_range))
        return link.inverse(linear)

    def _count(self, kind: str, rows: Mask) -> None:
        self._rows[kind] += int(np.count_nonzero(rows))

    def notes(self) -> list[Note]:
        """Return what to say of the predictions so far."""
        target = self._model.target
        return [
            Note(kind, target.name, self._message(kind, counted(rows, "row")))
            for kind, rows in self._rows.items()
            if rows and (kind != "negative" or target.low >= 0)
        ]

    def _message(self, kind: str, rows: str) -> str:
        target, limits = self._model.target, self._model.limits
        if kind == "negative":
            remedy = ", or fit with --transform log" if target.low else ""
            return (
                f"The prediction is negative in {rows}, though {quoted(target.name)} never was in "
                f"training. Take those as 0{remedy}."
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
