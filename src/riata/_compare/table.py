"""Several solvers' coefficients side by side, as text."""

from collections.abc import Iterator, Sequence

import numpy as np
from rich.cells import cell_len

from riata._report.wording import GUTTER, aligned, shortened
from riata._runtime.arrays import Floats

MOST_TERMS = 20
NAME_WIDTH = 20
LINE_WIDTH = 100


def coefficient_tables(
    names: Sequence[str], fits: dict[str, tuple[float, Floats]]
) -> Iterator[str]:
    """Yield each solver's (intercept, coefficients) as a column, in as many tables as are needed.

    The terms shown are those that are largest in the first fit.
    """
    _, first = next(iter(fits.values()))
    shown = np.sort(np.argsort(-np.abs(first), kind="stable")[:MOST_TERMS])
    labels = ["", "(intercept)", *(shortened(names[j], NAME_WIDTH) for j in shown)]
    columns = [labels]
    for solver, (intercept, coefs) in fits.items():
        column = [solver, *(f"{value:.6g}" for value in (intercept, *coefs[shown]))]
        width = sum(max(map(cell_len, each)) + len(GUTTER) for each in [*columns, column])
        if len(columns) > 1 and width > LINE_WIDTH:
            yield _table(columns)
            columns = [labels]
        columns.append(column)
    yield _table(columns)
    if len(shown) < len(names):
        yield f"These are the {len(shown)} largest of {len(names):,} coefficients; JSON has all."


def _table(columns: list[list[str]]) -> str:
    return "\n".join(aligned(list(zip(*columns, strict=True))))
