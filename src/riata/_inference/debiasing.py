"""The debiased lasso (Zhang and Zhang, 2014; van de Geer, Bühlmann, Ritov and Dezeure, 2014).

Each column z_j gets a score u_j: its residual from a lasso on the other columns. The estimate is

    b_j = beta_j + u_j.(y - Z beta) / u_j.z_j,  with standard error  sigma |u_j| / |u_j.z_j|,

where beta is a first, sparse fit. Each other column k adds u_j.z_k (truth_k - beta_k) / u_j.z_j to
the bias. Here the columns of the first fit, and z_j's closest neighbours, go unpenalised in the
score's lasso. So u_j is orthogonal to the columns that would bias it most, and the estimate
is just u_j.y / u_j.z_j.

With rows to spare the scores need no penalty, and all this is least squares on every column.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse

from riata._design import CentredMoments, Design, RowDesign, Rows, as_rows, design_of
from riata._inference.stages import stages_of_path
from riata._objective import Penalty
from riata._path import Fits, Settings, solve_path
from riata._runtime.arrays import Floats, Indices, slices
from riata._runtime.threads import parallel_map, stop_if_cancelled
from riata._selection.refinement import least_squares_refits
from riata._selection.trial import Candidate
from riata._solvers.ridge.spectrum import careful_spectrum

FEWEST_ROWS = 3
# Least squares is exact whether or not the truth is sparse, so it is used if it leaves this share
# of the rows over. Its intervals are then at most about three times as wide as the lasso's.
SPARE_ROWS = 0.1
# There is one lasso for each column, so the time grows as the square of their number.
MOST_COLUMNS = 20_000
# The lassos share one Z'Z up to this many columns. Past it, they go in blocks of as much memory.
SHARED_GRAM_COLUMNS = 2_000

# Alphas as multiples of sqrt(2 log p / n), the largest correlation that noise is likely to reach.
# The first fit stays just above it, so that it seldom takes a false column. The scores' is well
# below it: a smaller alpha there gives less bias and wider intervals.
FIRST_ALPHA, SCORE_ALPHA = 1.1, 0.25
# The first fit may use this share of the rows.
MOST_SPENT = 0.5
# Up to this many columns, correlated with z_j this much or more, are its closest neighbours.
MOST_NEIGHBOURS, CLOSE_CORRELATION = 4, 0.8
# A column within this distance of the span of the others has no coefficient of its own.
INDISTINCT = 1e-6
# Where y is fitted exactly, this much noise is assumed, so that rounding is never significant.
LEAST_SIGMA = 1e-13


class Estimates(NamedTuple):
    """In the caller's units. A coefficient that the data cannot fix has an infinite error."""

    coefs: Floats
    standard_errors: Floats
    spare_rows: int  # The degrees of freedom of sigma.
    unconverged: list[Fits]


def debiased(rows: Rows) -> Estimates:
    """Return an estimate of each coefficient that is near normal, and its standard error."""
    if rows.n_rows < FEWEST_ROWS:
        raise ValueError(f"Intervals need at least {FEWEST_ROWS} rows, not {rows.n_rows}.")
    if rows.X.shape[1] > MOST_COLUMNS:
        raise ValueError(
            f"X has {rows.X.shape[1]:,} columns, and debias fits one lasso for each; the limit is "
            f"{MOST_COLUMNS:,}. Use stability_selection, or drop columns without looking at y."
        )
    design = design_of(rows)
    plenty = design.n_rows - 1 - np.count_nonzero(~design.constant) >= SPARE_ROWS * design.n_rows
    found = (_by_least_squares if plenty else _by_scores)(design)
    units = design.y_scales[0] / design.scales
    return found._replace(coefs=found.coefs * units, standard_errors=found.standard_errors * units)


def _by_least_squares(design: Design) -> Estimates:
    spectrum = careful_spectrum(design, Penalty(0.0, standardize=True).terms(design), 0.0)
    beta = spectrum.solve(np.zeros(1), np.zeros(1, dtype=np.intp))[0]
    rows, spare = as_rows(design), design.n_rows - 1 - len(spectrum.loss)
    sigma = max(np.linalg.norm(rows.targets - rows.fitted(beta)) / np.sqrt(spare), LEAST_SIGMA)
    # A coefficient is fixed by the data only if its axis lies in the span of the rows of Z.
    directions = spectrum.response / np.linalg.norm(spectrum.response, axis=0)
    fixed = np.square(directions).sum(axis=1) > 1 - INDISTINCT**2 * design.n_columns
    errors = np.where(fixed, sigma * np.linalg.norm(spectrum.basis, axis=1), np.inf)
    return Estimates(beta[0], errors, spare, [])


def _by_scores(design: Design) -> Estimates:
    rows, p = as_rows(design), design.n_columns
    level = float(np.sqrt(2 * np.log(np.count_nonzero(~design.constant)) / design.n_rows))
    picked, first = _scaled_lasso(design, FIRST_ALPHA * level)
    kept, sigma = _pruned(rows, picked, level * np.sqrt(design.n_rows))
    betas, errors, unconverged = np.zeros(p), np.full(p, np.inf), [first]

    def estimate(nodes: Design, start: int, node: int) -> None:
        stop_if_cancelled()
        j = start + node
        if design.constant[j]:
            return
        closeness = np.abs(nodes.correlations[node])
        closeness[j] = 0.0
        nearest = np.argsort(-closeness, kind="stable")[:MOST_NEIGHBOURS]
        factors = np.ones(p)
        factors[kept] = factors[nearest[closeness[nearest] >= CLOSE_CORRELATION]] = 0.0
        factors[j] = np.inf
        settings = Settings(Penalty(standardize=True, factors=factors))
        fit = solve_path(nodes, settings, SCORE_ALPHA * level * nodes.y_scales[[node]], node)
        if not fit.converged.all():
            unconverged.append(fit)
        used = np.flatnonzero(fit.coefs[0])
        slopes = fit.coefs[0, used] * design.scales[used] / design.scales[j]
        z = rows.take(np.array([j])).block()[:, 0]
        score = z - rows.take(used).combine(slopes)
        if np.linalg.norm(score) > INDISTINCT:
            betas[j] = score @ rows.targets[0] / (score @ z)
            errors[j] = sigma * np.linalg.norm(score) / abs(score @ z)

    for part in slices(p, SHARED_GRAM_COLUMNS**2 // p):
        X, block = rows.rows.X, rows.rows.X[:, part]
        source = Rows.checked(X, block.toarray() if sparse.issparse(block) else block)
        nodes = design_of(CentredMoments.of_rows(source) if p <= SHARED_GRAM_COLUMNS else source)
        parallel_map(partial(estimate, nodes, part.start), range(part.stop - part.start))
    return Estimates(betas, errors, design.n_rows - 1 - len(kept), unconverged)


def _scaled_lasso(design: Design, level: float) -> tuple[Indices, Fits]:
    """Return the columns of the scaled lasso (Sun and Zhang, 2012), and its stage of the path.

    That is the first fit on the path whose alpha is at most `level` times the noise, which is
    measured by least squares on the fit's own columns.
    """
    rows, penalty, n = as_rows(design), Penalty(standardize=True), design.n_rows
    picked = np.empty(0, dtype=np.intp)
    for fits in stages_of_path(design, penalty):
        refits = least_squares_refits(design, Candidate(Settings(penalty), fits.alphas), fits)
        fitted = rows.take(fits.columns).combine(refits * design.scales[fits.columns])
        errors = np.square(rows.targets[0] * design.y_scales[0] - fitted).sum(axis=1)
        for alpha, values, error in zip(fits.alphas, fits.values, errors, strict=True):
            if np.count_nonzero(values) > MOST_SPENT * (n - 1):
                return picked, fits
            picked = fits.columns[values != 0]
            if alpha <= level * np.sqrt(error * n / (n - 1 - len(picked))):
                return picked, fits
    return picked, fits


def _pruned(rows: RowDesign, picked: Indices, least_ratio: float) -> tuple[Indices, float]:
    """Drop the weakest column until each is `least_ratio` standard errors from 0. Return sigma too.

    Among correlated columns the lasso also picks those whose noise happens to make up for its
    shrinkage. Left in, they would bias every other estimate the same way.
    """
    Z, y = rows.take(picked).block(), rows.targets[0]
    Q, R, order = linalg.qr(Z, mode="economic", pivoting=True)
    rank = np.count_nonzero(np.abs(R.diagonal()) > INDISTINCT)
    root, picked = np.linalg.inv(R[:rank, :rank]), picked[order[:rank]]
    loads = y @ Q[:, :rank]
    beta, inverse, error = root @ loads, root @ root.T, np.square(y - Q[:, :rank] @ loads).sum()
    while True:
        variance = max(error / (rows.n_rows - 1 - len(picked)), LEAST_SIGMA**2)
        losses = beta**2 / inverse.diagonal()  # What dropping each would add to the error.
        if losses.min(initial=np.inf) >= least_ratio**2 * variance:
            return picked, float(np.sqrt(variance))
        weakest = losses.argmin()
        rest = np.arange(len(picked)) != weakest
        pivot = inverse[weakest] / inverse[weakest, weakest]
        beta, error = (beta - pivot * beta[weakest])[rest], error + losses[weakest]
        inverse, picked = (inverse - np.outer(pivot, inverse[weakest]))[rest][:, rest], picked[rest]
