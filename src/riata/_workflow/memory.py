"""How much memory a fit will need, worked out from the columns before any of it is taken."""

import os

from riata._runtime.errors import OptionError
from riata._tables.learn.learned_table import LearnedTable
from riata._tables.messages import DataError, quoted

LIMIT_VARIABLE = "RIATA_MEMORY_GB"
DEFAULT_LIMIT_GB = 8.0
GIGABYTE = 1e9
FLOAT_BYTES = 8

# Up to here moments are quick to solve, whatever the number of rows.
MOST_TERMS_ALWAYS_BY_MOMENTS = 500
# Moments square the condition number. Least squares can win those digits back from the rows.
MOST_BYTES_TO_POLISH = 250e6
# The running total, the next batch, and their sum are alive at once.
MOMENT_COPIES = 3
# The rows, their batches while they are joined, and one training fold.
ROW_COPIES = 3
# A stored entry of a sparse matrix is a value and an index.
SPARSE_ENTRY_BYTES = 12


def moment_bytes(n_terms: int, n_parts: int) -> int:
    """Return the peak memory of the moments of [X, y, log y] for every fold."""
    return MOMENT_COPIES * n_parts * (n_terms + 2) ** 2 * FLOAT_BYTES


def row_bytes(learned: LearnedTable) -> int:
    """Return the peak memory of holding the coded rows."""
    coding = learned.coding
    per_row = FLOAT_BYTES * len(coding.terms)
    if coding.sparse:
        # A date has a trend and a month. Any other column has one non-zero term, as a rule.
        per_row = SPARSE_ENTRY_BYTES * sum(2 if c.kind == "date" else 1 for c in coding.used)
    return ROW_COPIES * learned.rows_used * (per_row + 2 * FLOAT_BYTES)


def memory_limit() -> float:
    """Return the most bytes that a fit may plan to use."""
    text = os.environ.get(LIMIT_VARIABLE, "")
    try:
        return float(text or DEFAULT_LIMIT_GB) * GIGABYTE
    except ValueError:
        raise OptionError(f"{LIMIT_VARIABLE} must be a number, not {text!r}.") from None


def prefers_rows(learned: LearnedTable, n_parts: int, on_dask: bool, unpenalised: bool) -> bool:
    """Return whether to hold the rows in place of their moments. Refuse if neither fits."""
    n_terms = len(learned.coding.terms)
    moments, rows, limit = moment_bytes(n_terms, n_parts), row_bytes(learned), memory_limit()
    wide = n_terms > MOST_TERMS_ALWAYS_BY_MOMENTS or moments > limit
    if wide and not on_dask and rows <= min(moments, limit):
        return True
    if unpenalised and not on_dask and rows <= min(MOST_BYTES_TO_POLISH, limit):
        return True
    if moments <= limit:
        return False
    widest = max(learned.coding.used, key=lambda coding: len(coding.terms))
    advice = "Use fewer --folds or fewer --features"
    if 2 * len(widest.terms) > n_terms:
        advice = f"--exclude {quoted(widest.name)} ({len(widest.terms):,} terms), use fewer --folds"
    if on_dask and rows <= limit:
        advice += ", fit without Dask so that the rows can be held instead"
    raise _refusal(f"The moments of {n_terms:,} terms in {n_parts:,} folds need", moments, advice)


def check_rows_fit(learned: LearnedTable, purpose: str, advice: str, on_dask: bool) -> None:
    """Refuse work that needs the rows in one process, when they cannot be there."""
    if on_dask:
        raise OptionError(f"{purpose} needs the rows in one process, not on Dask. {advice}.")
    if row_bytes(learned) > memory_limit():
        subject = f"{purpose} holds all {learned.rows_used:,} rows, which need"
        raise _refusal(subject, row_bytes(learned), advice)


def _refusal(subject: str, needed: int, advice: str) -> DataError:
    return DataError(
        f"{subject} about {needed / GIGABYTE:,.3g} GB of memory, above the limit of "
        f"{memory_limit() / GIGABYTE:g} GB. {advice}, or raise the limit with {LIMIT_VARIABLE}."
    )
