"""What a table's fit would take in memory, and the refusal if that is too much."""

from riata._runtime.errors import OptionError
from riata._runtime.memory import FLOAT_BYTES, memory_limit, moment_bytes, over_the_limit
from riata._tables.learn.learned_table import LearnedTable
from riata._tables.messages import DataError, quoted
from riata._workflow.options import FitOptions
from riata._workflow.passes import Table

# The rows, their batches while they are joined, and one training fold.
ROW_COPIES = 3
# A stored entry of a sparse matrix is a value and an index.
SPARSE_ENTRY_BYTES = 12


def row_bytes(learned: LearnedTable) -> int:
    """Return the peak memory of holding the coded rows."""
    coding = learned.coding
    per_row = FLOAT_BYTES * len(coding.terms)
    if coding.sparse_in_training:
        # A date has a trend and a month. Any other column has one non-zero term, as a rule.
        straight = sum(2 if c.kind == "date" else 1 for c in coding.used)
        per_row = SPARSE_ENTRY_BYTES * (straight + coding.stored_flexible_terms)
    return ROW_COPIES * learned.rows_used * (per_row + 2 * FLOAT_BYTES)


def factor_bytes(learned: LearnedTable) -> int:
    """Return the same for the factors of a flexible design: 3 entries a column, and 4 a pair."""
    entries = 3 * len(learned.coding.used) + 4 * len(learned.coding.pairs)
    return ROW_COPIES * learned.rows_used * SPARSE_ENTRY_BYTES * entries


def refuse_rows_past_the_limit(table: Table, purpose: str, advice: str) -> None:
    """Refuse work that needs the rows in one process, when they cannot be there."""
    executor, learned = table.executor, table.learned
    if not executor.shares_memory:
        raise OptionError(
            f"{purpose} needs the rows in one process, not on {executor.name}. {advice}."
        )
    if row_bytes(learned) > memory_limit():
        subject = f"{purpose} holds all {learned.rows_used:,} rows, which need"
        raise DataError(over_the_limit(subject, row_bytes(learned), advice))


def needs_the_rows(table: Table, options: FitOptions) -> bool:
    """Say whether the options need all the rows at once, having refused if they cannot be held."""
    if options.descends:
        refuse_rows_past_the_limit(table, "A descent solver", "Leave out --solver")
    elif options.folds == "loo":
        refuse_rows_past_the_limit(table, "--folds loo", "Give a number of folds")
    return options.descends or options.folds == "loo"


def refuse_moments_past_the_limit(table: Table, n_parts: int) -> None:
    """Refuse moments that would not fit, when the rows are not to be held in their place."""
    coding = table.learned.coding
    n_terms = len(coding.terms)
    needed = moment_bytes(n_terms, n_parts)
    if needed <= memory_limit():
        return
    widest = max(coding.used, key=lambda column: len(column.terms))
    advice = "Use fewer --folds or fewer --features"
    if 2 * len(widest.terms) > n_terms:
        advice = f"--exclude {quoted(widest.name)} ({len(widest.terms):,} terms), use fewer --folds"
    if row_bytes(table.learned) <= memory_limit():  # Only the executor stood in their way.
        advice += f", fit without {table.executor.name} so that the rows can be held instead"
    subject = f"The moments of {n_terms:,} terms in {n_parts:,} folds need"
    raise DataError(over_the_limit(subject, needed, advice))
