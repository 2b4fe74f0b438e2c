"""Which design suits which data."""

import numpy as np
from scipy import sparse

from riata._design.base import Design, RowDesign
from riata._design.centred_moments import MOST_COLUMNS, CentredMoments
from riata._design.dense import DenseDesign
from riata._design.gram import MomentDesign, SparseGramDesign
from riata._design.rows import Rows
from riata._design.sparse import SparseDesign
from riata._runtime.arrays import Matrix
from riata._runtime.threads import serial_blas

# Up to this many columns, all of Z'Z costs no more than the few passes over X that avoid it.
FEW_COLUMNS = 256
# Beyond this many, a dense Z'Z is dearer to work with than a sparse X is.
FEW_SPARSE_COLUMNS = 2_000


def design_of(source: Rows | CentredMoments, fit_intercept: bool = True) -> Design:
    """Return the design that is cheapest to begin with. A solver may condense it later."""
    if isinstance(source, CentredMoments):
        return MomentDesign(source, fit_intercept)
    source.refuse_if_empty()
    if source.X.shape[1] <= FEW_COLUMNS:
        return MomentDesign(CentredMoments.of_rows(source), fit_intercept, source)
    design = row_design(source, fit_intercept)
    if isinstance(design, SparseDesign) and _has_sparse_gram(design.X):
        return SparseGramDesign(design)
    return design


def row_design(
    rows: Rows, fit_intercept: bool = True, moments: CentredMoments | None = None
) -> RowDesign:
    with serial_blas():  # BLAS threads, once woken, would spin beside Riata's own.
        if sparse.issparse(rows.X):
            return SparseDesign(rows, fit_intercept)
        return DenseDesign(rows, fit_intercept, moments)


def suits_moments(rows: Rows | None) -> bool:
    """Tell whether the moments are a smaller statement of the problem than the rows, if any."""
    if rows is None:
        return True
    p = rows.X.shape[1]
    limit = FEW_SPARSE_COLUMNS if sparse.issparse(rows.X) else MOST_COLUMNS
    return bool(p <= max(FEW_COLUMNS, min(rows.n_rows, limit)))


def as_rows(design: Design) -> RowDesign:
    """Return the same problem as a design of rows. They must be known."""
    if isinstance(design, RowDesign):
        return design
    rows = design.rows
    assert rows is not None
    moments = design.moments if isinstance(design, MomentDesign) else None
    return design.remembered("rows", lambda: row_design(rows, design.fit_intercept, moments))


def as_moments(design: Design) -> MomentDesign:
    """Return the same problem as a dense Z'Z, which is formed once for all targets."""
    if isinstance(design, MomentDesign):
        return design
    rows = design.rows
    assert rows is not None
    return design.remembered(
        "moments", lambda: MomentDesign(CentredMoments.of_rows(rows), design.fit_intercept, rows)
    )


def _has_sparse_gram(X: Matrix) -> bool:
    """Tell whether X'X surely has fewer non-zeros than X.

    A column with more entries than X has columns is counted as a full row and column of X'X. Of
    the others, each pair that meets in a row of X is counted as one entry.
    """
    n, p = X.shape
    if n <= p:
        return False
    counts = np.diff(X.indptr)
    long = counts > p
    short_entries = np.bincount(X.indices[np.repeat(~long, counts)], minlength=n)
    return bool(p * (1 + 2 * int(long.sum())) + short_entries @ (short_entries - 1) <= X.nnz)
