"""How closely columns follow the target in the sample: enough to explain it, or to give it away."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from riata._runtime.arrays import CACHE_BLOCK_VALUES, Floats, slices
from riata._runtime.decompositions import least_squares

from ..messages import Note, listed, quoted

# Honest predictors seldom track a target this closely; its rank or bounds do.
LEAK_CORRELATION = 0.995
# One wild row in both columns gives a linear correlation near 1, but not a rank one above this.
_LEAST_RANK_CORRELATION = 0.9
# A share of the target's variance that only rounding leaves unexplained.
_EXACT = 1e-6
# Enough rows to measure a correlation this near 1, and to fit the widest formula.
LEAK_ROWS = 1_000
_FEWEST_LEAK_ROWS = 12
_MOST_COLUMNS_IN_A_FORMULA = 200
# A formula's columns have a value in this share of the rows, and this weight once standardised.
_NEARLY_COMPLETE, _LEAST_WEIGHT = 0.9, 0.01
# Levels fall into runs by chance if they have fewer rows than this each, or one has this share.
_ROWS_PER_RUN, _DOMINANT_SHARE = 5, 0.9
# Chance gives a slope this many standard errors from zero about once in a thousand small tables.
_CLEAR_SLOPE = 4


def leakage_notes(
    y: Floats, numbers: Mapping[str, Floats], levels: Mapping[str, NDArray[Any]], used: set[str]
) -> list[Note]:
    """Note columns that all but give the target away, alone or in a formula."""
    if len(y) < _FEWEST_LEAK_ROWS or np.ptp(y) == 0:
        return []
    found = _tracking_columns(y, numbers)
    for name, cells in levels.items():
        if _levels_split_target(y, cells):
            found[name] = "has levels that are ranges of the target"
    notes = [leak_note(name, how, used) for name, how in found.items()]
    rest = {name: values for name, values in numbers.items() if name in used and name not in found}
    formula, names = "sum", _exact_terms(y, rest)
    if not names and y.min() > 0:
        logs = {name: np.log(values) for name, values in rest.items() if not np.any(values <= 0)}
        formula, names = "product", _exact_terms(np.log(y), logs)
    if names:
        message = f"The target is an exact weighted {formula} of {listed(names, most=8)}."
        notes.append(Note("leakage", None, f"{message} {_advice(names, used)}"))
    return notes


def leak_note(name: str, how: str, used: set[str]) -> Note:
    return Note("leakage", name, f"{quoted(name)} {how}. {_advice([name], used)}")


def _advice(names: list[str], used: set[str]) -> str:
    if used.isdisjoint(names):
        return "It is already left out, as --exclude would do."
    which = "it" if len(names) == 1 else "one of them"
    return f"If {which} is not known before the target is, name it in --exclude."


def _tracking_columns(y: Floats, numbers: Mapping[str, Floats]) -> dict[str, str]:
    """Return the columns whose values or ranks follow the target's almost exactly."""
    found, y_ranks = {}, _ranks(y)
    for name in _may_track(y_ranks, numbers):
        values = numbers[name]
        present = np.isfinite(values)
        if present.sum() < _FEWEST_LEAK_ROWS:
            continue
        x, target = values[present], y[present]
        ranked = _correlation(_ranks(x), y_ranks if present.all() else _ranks(target))
        linear = _correlation(x, target)
        strongest = max(linear, ranked, key=abs) if abs(ranked) > _LEAST_RANK_CORRELATION else 0.0
        if abs(strongest) >= LEAK_CORRELATION:
            kind = "correlation" if strongest == linear else "rank correlation"
            found[name] = f"all but gives the target away ({kind} {strongest:.5g})"
    return found


def _may_track(y_ranks: Floats, numbers: Mapping[str, Floats]) -> Iterator[str]:
    """Rule out, many at a time, the columns with no gap whose ranks stray from the target's."""
    names, centred = list(numbers), y_ranks - y_ranks.mean()
    for part in slices(len(names), CACHE_BLOCK_VALUES // len(centred)):
        values = np.array([numbers[name] for name in names[part]])
        ranks = _ranks(values) - y_ranks.mean()
        least = _LEAST_RANK_CORRELATION * np.linalg.norm(ranks, axis=1) * np.linalg.norm(centred)
        yield from compress(
            names[part], (abs(ranks @ centred) > least) | ~np.isfinite(values).all(axis=1)
        )


def explains(x: Floats, y: Floats, others: Sequence[Floats]) -> bool:
    """Say whether y clearly moves with x, either alone or once the `others` are allowed for."""
    complete = [values for values in others if np.isfinite(values).all()]
    few = len(complete) <= min(len(y) / 4, _MOST_COLUMNS_IN_A_FORMULA)
    return _has_slope(x, y, []) or (few and _has_slope(x, y, complete))


def _has_slope(x: Floats, y: Floats, others: Sequence[Floats]) -> bool:
    """Test x's slope by t^2 = freedom r^2 / (1 - r^2), where r is its partial correlation."""
    pair = np.column_stack([x - x.mean(), y - y.mean()])
    given = np.column_stack([np.ones(len(y)), *(values - values.mean() for values in others)])
    left = pair - given @ least_squares(given, pair)
    if np.any(left.var(axis=0) <= _EXACT * pair.var(axis=0)):
        return False
    r, freedom = _correlation(*left.T), len(y) - given.shape[1] - 1
    return bool(freedom * r**2 > _CLEAR_SLOPE**2 * (1 - r**2))


def _ranks(values: Floats) -> Floats:
    """Rank along the last axis. Equal values share the mean of their ranks."""
    order, places = np.argsort(values), np.arange(values.shape[-1])
    rising = np.take_along_axis(values, order, axis=-1)
    is_first = np.ones(values.shape, dtype=bool)
    is_first[..., 1:] = rising[..., 1:] != rising[..., :-1]
    firsts = np.maximum.accumulate(places * is_first, axis=-1)
    lasts = np.where(np.roll(is_first, -1, axis=-1), places, places[-1])
    lasts = np.flip(np.minimum.accumulate(np.flip(lasts, -1), axis=-1), -1)
    ranks = np.empty(values.shape)
    np.put_along_axis(ranks, order, (firsts + lasts) / 2, axis=-1)
    return ranks


def _correlation(x: Floats, y: Floats) -> float:
    x, y = x - x.mean(), y - y.mean()
    scale = np.linalg.norm(x) * np.linalg.norm(y)
    return float(x @ y / scale) if scale else 0.0


def _levels_split_target(y: Floats, cells: NDArray[Any]) -> bool:
    """Say whether, in the order of the target, each of three or more levels is one unbroken run."""
    present = cells >= 0
    in_order = cells[present][np.argsort(y[present], kind="stable")]
    runs = 1 + np.count_nonzero(np.diff(in_order))
    if not 3 <= runs <= len(in_order) / _ROWS_PER_RUN:
        return False
    counts = np.bincount(in_order)
    return bool(runs == np.count_nonzero(counts) and counts.max() < _DOMINANT_SHARE * len(in_order))


def _exact_terms(y: Floats, numbers: Mapping[str, Floats]) -> list[str]:
    """Return the columns of which the target is a linear function up to rounding, if any."""
    names = [name for name, x in numbers.items() if np.isfinite(x).mean() > _NEARLY_COMPLETE]
    if not 0 < len(names) <= _MOST_COLUMNS_IN_A_FORMULA:
        return []
    table = np.column_stack([*(numbers[name] for name in names), y])
    table = table[np.isfinite(table).all(axis=1)]
    if len(table) < 2 * len(names) + _FEWEST_LEAK_ROWS:
        return []
    table -= table.mean(axis=0)
    scales = np.linalg.norm(table, axis=0)
    if not scales[-1]:
        return []
    table /= np.where(scales > 0, scales, 1.0)
    products = table.T @ table
    weights = least_squares(products[:-1, :-1], products[:-1, -1], 1e-12)
    if np.sum((table[:, -1] - table[:, :-1] @ weights) ** 2) > _EXACT:
        return []
    return [
        name for name, weight in zip(names, weights, strict=True) if abs(weight) > _LEAST_WEIGHT
    ]
