"""The results of the array API as tables of text."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from riata._report.wording import aligned, shortened
from riata._runtime.arrays import Floats, Indices, Mask

MOST_COLUMNS = 20
NAME_WIDTH = 32


def path_table(
    alphas: Floats, counts: Indices, shares: Floats | None, converged: Mask, classes: Any
) -> str:
    """Return a line for each alpha. Arrays with a second axis give a table for each problem."""
    shares = np.full(counts.shape, np.nan) if shares is None else shares
    if counts.ndim == 1:
        return _table_of_alphas(alphas, counts, shares, converged)
    titles = [f"Target {target}" for target in range(counts.shape[1])]
    if classes is not None:
        titles = [f"{shortened(str(label), NAME_WIDTH)} against the rest" for label in classes]
    return "\n\n".join(
        f"{title}\n{_table_of_alphas(alphas, *own)}"
        for title, *own in zip(titles, counts.T, shares.T, converged.T, strict=True)
    )


def _table_of_alphas(alphas: Floats, counts: Indices, shares: Floats, converged: Mask) -> str:
    rows = [("", "Non-zeros", "% deviance", "Alpha", "")]
    for place, alpha in enumerate(alphas):
        percent = "-" if np.isnan(shares[place]) else f"{100 * shares[place]:z.2f}"
        remark = "" if converged[place] else "not converged"
        rows.append((str(place), f"{counts[place]:,}", percent, f"{alpha:.4g}", remark))
    return "\n".join(aligned(rows))


def column_table(
    names: Sequence[Any] | None, ranked: Indices, figures: dict[str, Any], count: int = 0
) -> str:
    """Return the figures of the columns of X that are `ranked` first: `count` of them at least."""
    shown = ranked[: max(count, MOST_COLUMNS)]
    rows = [("", *figures)]
    for column in shown:
        name = f"x{column}" if names is None else shortened(str(names[column]), NAME_WIDTH)
        rows.append((name, *(_cell(values[column]) for values in figures.values())))
    lines = aligned(rows)
    if len(shown) < len(ranked):
        lines.append(f"... and {len(ranked) - len(shown):,} more columns.")
    return "\n".join(lines)


def _cell(value: Any) -> str:
    return value if isinstance(value, str) else f"{value:z.4g}"
