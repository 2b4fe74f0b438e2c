"""Whether a loss falls for ever along the unpenalised columns, by a linear programme."""

from typing import NamedTuple

import numpy as np
from scipy import optimize, sparse

# Columns that are this close to dependent have directions that X'X cannot resolve well, and below
# the second they are dependent but for rounding.
CLEAR, VISIBLE = 1e-4, 1e-14


class Separation(NamedTuple):
    is_certain: bool
    is_possible: bool  # If the differences between near-copies may be used too.
    has_near_copies: bool


def separation_of(problem, alpha):
    is_free = alpha * (problem.l1 + problem.l2 + problem.norms) == 0
    rises, falls = is_free & np.isinf(problem.upper), is_free & np.isinf(problem.lower)
    Z = problem.Z.astype(float)
    Z /= np.maximum(np.linalg.norm(Z, axis=0), 1)
    one_way = np.hstack([Z[:, rises & ~falls], -Z[:, falls & ~rises]])
    axes, sizes, _ = np.linalg.svd(Z[:, rises & falls], full_matrices=False)
    is_certain = is_possible = falls_for_ever(problem.formula, axes[:, sizes > CLEAR], one_way)
    if not is_certain and ((sizes > VISIBLE) & (sizes <= CLEAR)).any():
        is_possible = falls_for_ever(problem.formula, axes[:, sizes > VISIBLE], one_way)
    sizes = np.linalg.svd(Z[:, is_free & (problem.lower < problem.upper)], compute_uv=False)
    return Separation(is_certain, is_possible, ((sizes > VISIBLE) & (sizes <= CLEAR)).any())


def falls_for_ever(formula, either_way, one_way):
    """Maximise the sum of the margins, none negative, up to their number. It is that or 0."""
    margins, fixed = formula.recession()
    count, columns = margins.shape[0], np.hstack([either_way, one_way])
    if not (count and columns.size):
        return False
    changes = sparse.block_diag([columns] * formula.n_outputs, format="csr")
    margins, fixed = margins @ changes, fixed @ changes
    total = np.asarray(margins.sum(axis=0)).ravel()
    limits = [(None, None)] * either_way.shape[1] + [(0, None)] * one_way.shape[1]
    for method in ("highs-ds", "highs-ipm"):
        result = optimize.linprog(
            -total,
            A_ub=sparse.vstack([-margins, sparse.csr_array(total[None])]),
            b_ub=np.append(np.zeros(count), count),
            A_eq=fixed,
            b_eq=np.zeros(fixed.shape[0]),
            bounds=limits * formula.n_outputs,
            method=method,
        )
        if result.success:
            return bool(-result.fun > count / 2)
    raise RuntimeError(f"The linear programme failed: {result.message}")
