"""Each column's part in each row's linear value.

With m the training mean of the terms, b + x.w = (b + m.w) + sum over columns of (x - m).w on the
column's own terms. The first part is the base, and each of the others is a column's effect.
A pair counts as one more column.
"""

import numpy as np

from riata._model.fitted import TableModel
from riata._model.formula import coefficient_arrays, term_means
from riata._model.limits import dense_columns
from riata._model.predictor import Predicted
from riata._runtime.arrays import Floats, Indices, Matrix
from riata._tables.codings import TableCoding

# Effects that miss the linear value by no more than this were not limited, only rounded.
ROUNDING = 1e-10
# An effect that has overflowed counts as this, of which many can still be added up.
LARGEST_EFFECT = 1e300


class Explainer:
    """Explains the predictions from designs of the given `coding`."""

    def __init__(self, model: TableModel, coding: TableCoding) -> None:
        self._model, self._columns = model, list(coding.slices)
        coefs, intercepts = coefficient_arrays(model, coding.terms)
        sizes = [terms.stop - terms.start for terms in coding.slices.values()]
        self._owners = np.repeat(np.arange(len(sizes)), sizes)
        means = term_means(model)[[model.coding.places[term] for term in coding.terms]]
        self._centres = self._by_column(coefs * means)
        self._bases = intercepts + self._centres.sum(axis=1)

        # Under limits a number never counts as beyond its utmost range, so those are kept apart.
        utmost = model.limits.utmost if model.limits else {}
        self._numbers = np.array([coding.places[term] for term in utmost], dtype=np.intp)
        self._utmost = np.array(list(utmost.values())).reshape(-1, 2).T
        self._slopes = coefs[0, self._numbers]
        self._coefs = coefs
        self._coefs[:, self._numbers] = 0.0

    def explain(self, batch: Predicted, offset_names: dict[str, str]) -> dict[str, Floats]:
        """Return `base` and each `effect:COLUMN`. `offset_names` has the column of each role."""
        linear, outputs = batch.linear, np.zeros(len(batch.linear), dtype=np.intp)
        if linear.ndim > 1:
            outputs = batch.means.argmax(axis=1)
            linear = linear[np.arange(len(linear)), outputs]
        base = self._bases[outputs]
        with np.errstate(over="ignore", invalid="ignore"):
            parts = self._parts(batch.X, outputs) - self._centres[outputs]
            effects = np.column_stack([parts, *batch.shifts.values()])
            if np.isfinite(self._model.target.link.linear_range).any():
                _share_limits(base, effects, linear)
        base[np.isnan(linear)] = effects[np.isnan(linear)] = np.nan

        columns = {"base": base}
        owners = [*self._columns, *(offset_names[role] for role in batch.shifts)]
        for name, effect in zip(map(effect_name, owners), effects.T, strict=True):
            # An exposure may be a feature too.
            columns[name] = columns[name] + effect if name in columns else effect
        return columns

    def _parts(self, X: Matrix, outputs: Indices) -> Floats:
        """Return rows x columns of what each column's terms add to the row's own output."""
        rows, width = X.shape[0], len(self._columns)
        if isinstance(X, np.ndarray):
            parts = self._by_column(X * (self._coefs[outputs] if outputs.any() else self._coefs[0]))
        else:
            row = np.repeat(np.arange(rows), np.diff(X.indptr))
            products = X.data * self._coefs[outputs[row], X.indices]
            cell = row * width + self._owners[X.indices]
            parts = np.bincount(cell, products, rows * width).reshape(rows, width).astype(float)
        held = dense_columns(X, self._numbers).clip(*self._utmost)
        parts[:, self._owners[self._numbers]] += held * self._slopes
        return parts

    def _by_column(self, by_term: Floats) -> Floats:
        first_terms = np.searchsorted(self._owners, np.arange(len(self._columns)))
        return np.add.reduceat(by_term, first_terms, axis=1)


def effect_name(column: str) -> str:
    return f"effect:{column}"


def _share_limits(base: Floats, effects: Floats, linear: Floats) -> None:
    """Where a limit acted, scale down the effects that pushed against it until the sum is right."""
    excess = base + effects.sum(axis=1) - linear
    rows = np.flatnonzero(np.isfinite(linear) & ~(np.abs(excess) <= ROUNDING))
    own = effects[rows].clip(-LARGEST_EFFECT, LARGEST_EFFECT)
    room = linear[rows] - base[rows]
    pushed = np.sign(own) == np.sign(own.sum(axis=1) - room)[:, None]
    push = own.sum(axis=1, where=pushed)
    # The excess is not subtracted, since all of the answer's digits could be lost in a huge effect.
    left = room - own.sum(axis=1, where=~pushed)
    shares = np.divide(own, push[:, None], out=np.zeros_like(own), where=pushed)
    effects[rows] = np.where(pushed, shares * left[:, None], own)
    base[rows] += np.where(pushed.any(axis=1), 0.0, left)
