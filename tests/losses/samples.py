"""One ordinary, well-posed problem for each loss, and a comparison of two paths."""

import os

import numpy as np
import pytest

from riata.losses import Cox, Huber, Tweedie
from tests.oracle import correlated

LOSSES = {
    "logistic": "logistic",
    "multinomial": "multinomial",
    "poisson": "poisson",
    "gamma": "gamma",
    "tweedie": Tweedie(1.4),
    "huber": Huber(0.8),
    "efron": "cox",
    "breslow": Cox("breslow"),
}
BY_ROW = [name for name in LOSSES if name not in ("efron", "breslow")]
EVERY_LOSS = pytest.mark.parametrize("name", LOSSES)
EVERY_ROW_LOSS = pytest.mark.parametrize("name", BY_ROW)
# One on which every column is in the working set, and one that is screened.
SHAPES = pytest.mark.parametrize("shape", [(90, 6), (40, 170)], ids=["tall", "wide"])
SHORT = {"alphas": 5, "eps": 0.05}
LONG = pytest.mark.skipif("RIATA_CASES" not in os.environ, reason="long: set RIATA_CASES to run it")


def in_long_runs(*values):
    return [pytest.param(value, marks=LONG) for value in values]


def response(name, eta, seed=0):
    """Return a y that the loss suits. Times are tied, and Breslow's rows enter late."""
    rng, n = np.random.default_rng(seed), len(eta)
    if name == "squared":
        return 2 * eta + rng.standard_normal(n)
    if name == "multi-task":
        return np.outer(eta, [2, -1, 0.5]) + rng.standard_normal((n, 3))
    if name == "logistic":
        return (2 * eta + rng.logistic(size=n) > 0).astype(int)
    if name == "multinomial":
        return (np.outer(eta, [-1.5, 0, 1.5]) + rng.gumbel(size=(n, 3))).argmax(axis=1)
    if name == "poisson":
        return rng.poisson(np.exp(eta)).astype(float)
    if name == "gamma":
        return np.exp(eta) * rng.gamma(3, size=n)
    if name == "tweedie":
        return rng.gamma(2 * rng.poisson(np.exp(eta)))
    if name == "huber":
        return 2 * eta + rng.standard_t(2, n)
    time, event = np.ceil(6 * rng.exponential(np.exp(-eta))), rng.random(n) < 0.75
    starts = [np.floor(time * rng.random(n) ** 3)] if name == "breslow" else []
    return np.column_stack([*starts, time, event])


def sample(name, n=90, p=6, seed=0):
    """Return X, y, and options for a short path. The first three columns matter."""
    X, _ = correlated(n, p, rho=0.3, seed=seed)
    y = response(name, X[:, :3] @ [0.7, -0.7, 0.5], seed + 1)
    return X, y, {"loss": LOSSES[name], "l1_ratio": 0.8}


def offsets(name, n):
    return np.random.default_rng(2).normal(0, 0.4, (n, 3) if name == "multinomial" else n)


def assert_same(found, expected, tolerance=2e-5):
    assert found.converged.all()
    np.testing.assert_allclose(found.alphas, expected.alphas, rtol=1e-7)
    np.testing.assert_allclose(found.coefs, expected.coefs, atol=tolerance)
    np.testing.assert_allclose(found.intercepts, expected.intercepts, atol=tolerance, rtol=1e-6)
