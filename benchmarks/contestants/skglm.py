"""skglm: working sets, with Anderson acceleration for squared loss and Newton steps otherwise."""

import numpy as np
from scipy import sparse
from skglm import ElasticNet, datafits, penalties, solvers

from benchmarks.contestants.centring import Centred
from benchmarks.problem import Answer, Problem

# Its Cox loss has Breslow's ties by default.
DATAFITS = {"logistic": datafits.Logistic, "poisson": datafits.Poisson, "cox": datafits.Cox}


def path(problem, tol):
    """Its tolerance is on the gradient, so it is given in units of the largest alpha."""
    walk = _squared_path if problem.loss == "squared" else _newton_path
    return walk(problem, tol * problem.alphas[0] * problem.l1_ratio)


def _squared_path(problem, tol):
    estimator = ElasticNet(
        l1_ratio=problem.l1_ratio,
        tol=tol,
        max_iter=1000,
        fit_intercept=problem.is_sparse,
    )
    if problem.is_sparse:
        coefs = estimator.path(problem.X, problem.y, problem.alphas)[1].T
        return Answer(problem.alphas, coefs[:, -1], coefs[:, :-1])
    centred = Centred.of(problem, "F")
    return centred.answer(estimator.path(centred.X, centred.y, problem.alphas)[1].T)


def _newton_path(problem, tol):
    """Solve each lasso from the last. The solver adds to `eta` in place, so an offset stays."""
    X = problem.X if problem.is_sparse else np.asfortranarray(problem.X)
    y = 2 * problem.y - 1 if problem.loss == "logistic" else problem.y
    rows, columns = X.shape
    has_intercept = problem.loss != "cox"
    solver = solvers.ProxNewton(tol=tol, max_iter=1000, fit_intercept=has_intercept)
    datafit = DATAFITS[problem.loss]()
    eta = np.zeros(rows) if problem.offset is None else problem.offset.copy()
    coefs = np.zeros(columns + 1 if has_intercept else columns)
    fits = np.empty((len(problem.alphas), len(coefs)))
    for place, alpha in enumerate(problem.alphas):
        coefs = fits[place] = solver.solve(X, y, datafit, penalties.L1(alpha), coefs, eta)[0]
    return Answer(problem.alphas, fits[:, -1] if has_intercept else 0.0, fits[:, :columns])


def warm_up():
    """Compile its kernels before the server forks, since it keeps no cache of them."""
    X = np.random.default_rng(0).standard_normal((20, 30))
    alphas, flags = np.array([0.1, 0.01]), (X[:, 0] > 0).astype(float)
    for matrix in (X, sparse.csc_matrix(X)):
        path(Problem(matrix, X[:, 0].copy(), alphas), 1e-8)
        path(Problem(matrix, flags, alphas, loss="logistic"), 1e-2)
    path(Problem(X, flags, alphas, loss="poisson"), 1e-2)
    path(Problem(X, np.column_stack([np.exp(X[:, 1]), flags]), alphas, loss="cox"), 1e-2)
