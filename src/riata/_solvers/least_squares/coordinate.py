"""Coordinate descent, with Anderson acceleration.

Each step minimises the objective over one coefficient, which is a soft threshold. An epoch costs
only a pass over the working set, so this wins when thousands of columns are active and not strongly
correlated. The caller gives it a budget, because otherwise it crawls.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from riata._objective import Terms, projected_gap
from riata._objective.penalties.separable import best_value
from riata._runtime.arrays import Floats, Indices, Matrix
from riata._runtime.compiled import kernel
from riata._runtime.threads import stop_if_cancelled
from riata._solvers.mixing import shortest_mix
from riata._solvers.working_set import WorkingSet

# Epochs between extrapolations, and so between checks of the gap.
WINDOW = 6
# A gap with unpenalised columns to project out is dear, so it waits for this factor more epochs.
PROJECTED_SPACING = 1.5
# Objectives this close cannot be told apart.
OBJECTIVE_ROUNDING = 1e-15


@kernel
def _epochs(
    values: Floats,
    indices: NDArray[Any] | None,
    starts: NDArray[Any],
    own_places: Indices | None,
    offsets: Floats,
    terms: Terms,
    alpha: float,
    visited: Indices,
    state: Floats,
    betas: Floats,
) -> None:
    """Fill each row of `betas` with one epoch from the row before, keeping `state` in step.

    Vector j is values[starts[j]:starts[j + 1]], at `indices` if it is sparse. If the vectors are
    rows of Z'Z, gradient j is state[own_places[j]]; if not, the state is the residual. Either way
    the state leaves out the centring, which adds offsets[j] * shift to the gradient.
    """
    shift = 0.0
    for epoch in range(1, len(betas)):
        beta = betas[epoch]
        for j in range(len(beta)):
            beta[j] = betas[epoch - 1, j]
        for j in visited:
            vector = values[starts[j] : starts[j + 1]]
            if indices is not None:
                rows = indices[starts[j] : starts[j + 1]]
            pull = beta[j] + offsets[j] * shift
            if own_places is not None:
                pull += state[own_places[j]]
            else:
                for i in range(len(vector)):
                    pull += vector[i] * (state[i] if indices is None else state[np.uintp(rows[i])])
            l1, l2 = alpha * terms.l1[j], alpha * terms.l2[j]
            new = best_value(pull, l1, 1 + l2, terms.lower[j], terms.upper[j])
            change = new - beta[j]
            if change != 0:
                beta[j] = new
                shift += offsets[j] * change
                for i in range(len(vector)):
                    if indices is None:
                        state[i] -= change * vector[i]
                    else:
                        state[np.uintp(rows[i])] -= change * vector[i]


def coordinate_descent(
    working: WorkingSet, alpha: float, wanted_gap: float, most_epochs: int
) -> tuple[float, int]:
    """Improve `working.beta` until the gap is met or the epochs are spent; return both."""
    columns, terms = working.columns, working.terms
    if columns.is_sparse:
        vectors = (columns.values.data, columns.values.indices, columns.values.indptr)
    else:
        vectors = (columns.values.ravel(), None, np.arange(working.size + 1) * len(columns.base))
    layout = (*vectors, working.index if columns.of_gram else None, columns.offsets)

    def assess(beta: Floats) -> tuple[Floats, Floats, float]:
        state = working.state(beta)
        gradient = columns.gradients(state)
        return state, gradient, working.squared_error(beta, gradient)

    beta, epochs = working.beta, 0
    next_check, spacing = 0.0, 1.0 if (alpha * (terms.l1 + terms.l2)).all() else PROJECTED_SPACING
    state, gradient, squared_error = assess(beta)
    while True:
        stop_if_cancelled()
        if epochs >= min(next_check, most_epochs):
            gap = projected_gap(terms, alpha, beta, gradient, squared_error, working.gram_rows)
            if gap <= wanted_gap or epochs >= most_epochs:
                working.beta = beta
                return gap, epochs
            next_check = epochs * spacing
        visited = np.flatnonzero((beta != 0) | (np.abs(gradient) > alpha * terms.l1))
        betas = np.empty((min(WINDOW, most_epochs - epochs) + 1, working.size))
        betas[0] = beta
        _epochs(*layout, terms, alpha, visited, state, betas)
        epochs += len(betas) - 1

        ceiling = squared_error / 2 + terms.value(alpha, beta) - _proven_fall(betas)
        beta = _extrapolated(betas, terms)
        state, gradient, squared_error = assess(beta)
        if squared_error / 2 + terms.value(alpha, beta) > ceiling + OBJECTIVE_ROUNDING:
            beta = betas[-1]
            state, gradient, squared_error = assess(beta)


def epochs_on_gram(
    gram: Matrix, terms: Terms, beta: Floats, gradient: Floats, count: int
) -> Floats:
    """Return beta and its value after each epoch at an alpha of 1. `gradient` is kept in step.

    `gram` has a unit diagonal, and may be in single precision.
    """
    size = len(beta)
    places, betas = np.arange(size), np.empty((count + 1, size))
    betas[0] = beta
    layout = gram.ravel(), None, np.arange(0, gram.size + 1, size), places, np.zeros(size)
    _epochs(*layout, terms, 1.0, places, gradient, betas)
    return betas


def _proven_fall(betas: Floats) -> float:
    """Return a fall that the epochs surely gave: each step gains at least half its square."""
    return float(np.sum(np.diff(betas, axis=0) ** 2)) / 2


def _extrapolated(betas: Floats, terms: Terms) -> Floats:
    last, mixed = betas[-1], shortest_mix(betas[1:], np.diff(betas, axis=0))
    # Only the free coefficients move, and not past zero, where the objective has its corners.
    free = (last > terms.lower) & (last < terms.upper)
    mixed[(mixed * last <= 0) & (terms.l1 > 0)] = 0.0
    return np.asarray(np.where(free, np.clip(mixed, terms.lower, terms.upper), last))
