"""Whether folds are made of rows or of moments, within the one memory budget.

Moments take folds x columns^2 whatever the number of rows, and make each training set all but free.
"""

from riata._design import Rows, suits_moments
from riata._runtime.memory import FLOAT_BYTES, MOMENT_COPIES, memory_limit, moment_bytes

# Merging costs parts^2 columns^2 in all, so with more parts than this the rows are cheaper.
MOST_PARTS = 64
# Up to here moments are quick to solve, whatever the number of rows.
MOST_TERMS_ALWAYS_BY_MOMENTS = 500
# Moments square the condition number. Least squares can win those digits back from the rows.
MOST_BYTES_TO_POLISH = 250e6


def worth_taking_moments(rows: Rows, n_parts: int) -> bool:
    """Decide for rows that are in memory already. Moments no larger than X are always allowed."""
    n, p = rows.X.shape
    allowed = max(memory_limit(), MOMENT_COPIES * FLOAT_BYTES * n * p)
    return suits_moments(rows) and n_parts <= MOST_PARTS and moment_bytes(p, n_parts) <= allowed


def worth_holding_rows(row_bytes: int, n_columns: int, n_parts: int, unpenalised: bool) -> bool:
    """Decide for rows that are still to be read, and would take `row_bytes` if they were kept."""
    moments, limit = moment_bytes(n_columns, n_parts), memory_limit()
    if row_bytes > limit:
        return False
    is_wide = n_columns > MOST_TERMS_ALWAYS_BY_MOMENTS or moments > limit
    return (is_wide and row_bytes <= moments) or (unpenalised and row_bytes <= MOST_BYTES_TO_POLISH)
