"""The memory budget: the most that a fit may plan to use, checked before any of it is taken."""

import os

from riata._runtime.errors import OptionError

LIMIT_VARIABLE = "RIATA_MEMORY_GB"
DEFAULT_LIMIT_GB = 8.0
GIGABYTE = 1e9
FLOAT_BYTES = 8
# The running total, the next batch, and their sum are alive at once.
MOMENT_COPIES = 3


def memory_limit() -> float:
    """Return the budget in bytes."""
    text = os.environ.get(LIMIT_VARIABLE, "")
    try:
        return float(text or DEFAULT_LIMIT_GB) * GIGABYTE
    except ValueError:
        raise OptionError(f"{LIMIT_VARIABLE} must be a number, not {text!r}.") from None


def moment_bytes(n_columns: int, n_parts: int) -> int:
    """Return the peak memory of the moments of [X, y, log y] for every part of the rows."""
    return MOMENT_COPIES * n_parts * (n_columns + 2) ** 2 * FLOAT_BYTES


def over_the_limit(subject: str, needed: int, advice: str) -> str:
    """Return the message that refuses some work. `subject` ends in its verb."""
    return (
        f"{subject} about {needed / GIGABYTE:,.3g} GB of memory, above the limit of "
        f"{memory_limit() / GIGABYTE:g} GB. {advice}, or raise the limit with {LIMIT_VARIABLE}."
    )
