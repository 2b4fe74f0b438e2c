"""Columns that all but give the classes away."""

import math
from collections.abc import Mapping

import numpy as np

from .sample import Cells, Classes, Tally, least_surprise, surprise_of

# A column gives the classes away if it leaves this share of the errors of guessing the commonest.
_LEAK_ERRORS = 0.02
# A column that is filled in for one class alone is a leak if it covers this share of the class.
_LEAK_COVERAGE = 0.5
# Up to this many levels for each class are too few to learn the rows by heart.
_FEW_LEVELS = 4


def leaks(classes: Classes, columns: Mapping[str, Cells]) -> dict[str, str]:
    """Return the columns that all but give the classes away, each with how it does."""
    if np.count_nonzero(classes.sizes) < 2:
        return {}
    surprise, found = least_surprise(len(columns)), {}
    for name, cells in columns.items():
        if how := _telling_gaps(classes, cells, surprise) or _fixing(classes, cells, surprise):
            found[name] = how
    return found


def _telling_gaps(classes: Classes, cells: Cells, surprise: float) -> str | None:
    """Describe a column that is filled in for one class alone, as a cause of death is."""
    filled = ~cells.blank
    if filled.all() or len(kinds := np.unique(classes.places[filled])) != 1:
        return None
    rows, size, total = classes.rows(filled), classes.sizes[kinds[0]], classes.sizes.sum()
    if rows < _LEAK_COVERAGE * size or surprise_of(rows, size, total) < surprise:
        return None
    when = "exactly when" if rows == size else "only when"
    return f"has a value {when} {classes.phrases[kinds[0]]}, and so gives the outcome away"


def _fixing(classes: Classes, cells: Cells, surprise: float) -> str | None:
    """Describe a column whose levels, or ranges of values, each hold nearly one class alone."""
    sizes = classes.sizes[classes.sizes > 0]
    total, count = sizes.sum(), len(sizes)
    tally = Tally.of(classes, cells)
    allowed = _LEAK_ERRORS * (total - sizes.max()) - (total - tally.in_majority.sum())
    # Shuffled classes have this many arrangements, of which few would suit the column as well.
    arrangements = math.lgamma(total + 1) - sum(math.lgamma(size + 1) for size in sizes)

    def is_leak(parts: int, doubtful_rows: float) -> bool:
        return doubtful_rows <= allowed and arrangements - parts * math.log(count) > surprise

    # A level that one row has says nothing of any other row.
    levels = len(tally.rows)
    lone = tally.rows == 1 if levels <= _FEW_LEVELS * count else tally.distinct_rows == 1
    if is_leak(levels, tally.rows[lone].sum()):
        return "all but gives the outcome away: nearly every value goes with one outcome alone"
    # Each row that is out of place breaks a range in two, and is a range itself.
    ranges = 1 + int(np.count_nonzero(np.diff(tally.majority)))
    strays = max(ranges - count, 0) / 2 * classes.copies.mean()
    if cells.values is not None and is_leak(ranges, strays):
        return "all but gives the outcome away: each outcome has its own range of values"
    return None
