"""Problems for the inference tests, and refitting by brute force."""

import numpy as np

from riata._arrays.training import arrays_of
from riata._design import Rows, design_of
from riata._objective import Penalty
from riata._path import Settings, alpha_grid, solve_path
from riata._selection.folds import folds_of
from riata._selection.trial import Candidate


def posed(X, y, weights=None, fit_intercept=True, alphas=20, eps=1e-2, **penalty):
    """Return a design and a candidate."""
    design, penalty = design_of(Rows.checked(X, y, weights), fit_intercept), Penalty(**penalty)
    return design, Candidate(Settings(penalty), alpha_grid(design, penalty, alphas, eps))


def refitted(X, y, weights, fit_intercept, candidate):
    """Return each row's held-out residuals (alphas x rows), and whether its signs stayed."""
    weights = np.ones(len(y)) if weights is None else weights

    def path(rows):
        design = design_of(Rows.checked(X[rows], y[rows], weights[rows]), fit_intercept)
        return solve_path(design, *candidate)

    every = np.arange(len(y))
    signs, residuals, same = np.sign(path(every).coefs), [], []
    for row in every:
        fits = path(every != row)
        residuals.append(y[row] - fits.intercepts - (X[[row]] @ fits.coefs.T)[0])
        same.append((np.sign(fits.coefs) == signs).all(axis=1))
    return np.transpose(residuals), np.transpose(same)


def splits(n, count=5):
    return [
        (np.setdiff1d(np.arange(n), test), test) for test in np.array_split(np.arange(n), count)
    ]


def folded(X, y, weights=None):
    return folds_of(arrays_of(X, y, weights), splits(len(y)))
