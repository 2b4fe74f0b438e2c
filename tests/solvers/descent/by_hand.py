"""The textbook updates in plain NumPy, and a way to run solvers that are meant to stop short."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning


def sigmoid(z):
    return 1 / (1 + np.exp(-z))


def descend(X, y, l1, l2, rate, epochs, batch_size, seed=0, **options):
    """Return w and b after plain steps. With `sign` the L1 term is a subgradient.

    With `mean=sigmoid` the loss is logistic.
    """
    n, p = X.shape
    weights = options.get("weights", np.ones(n))
    mean, offsets = options.get("mean", np.asarray), options.get("offsets", np.zeros(n))
    lower, upper = options.get("bounds", (-np.inf, np.inf))
    w, b, rng = np.array(options.get("start", np.zeros(p))), 0.0, np.random.default_rng(seed)
    for epoch in range(epochs):
        step = rate / (1 + options.get("decay", 0) * epoch)
        for rows in np.split(rng.permutation(n), range(batch_size, n, batch_size)):
            r = (mean(X[rows] @ w + b + offsets[rows]) - y[rows]) * weights[rows] / weights.mean()
            moved = w - step * (X[rows].T @ r / len(rows) + l2 * w)
            if options.get("sign"):
                moved -= step * l1 * np.sign(w)
            else:
                moved = np.sign(moved) * np.maximum(abs(moved) - step * l1, 0)
            w = np.clip(moved, lower, upper)
            b -= step * r.mean() * options.get("fit_intercept", True)
    return w, b


def fit_quietly(estimator, *data, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        return estimator.fit(*data, **options)
