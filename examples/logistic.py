"""Logistic regression written by hand, the same steps taken by Riata, and the exact answer."""

import warnings

import numpy as np
from sklearn.datasets import load_breast_cancer
from sklearn.exceptions import ConvergenceWarning

import riata
from riata.solvers import GradientDescent

X, y = load_breast_cancer(return_X_y=True)
X = (X - X.mean(axis=0)) / X.std(axis=0)
rate, alpha = 0.5, 0.01


def sigmoid(z):
    return 1 / (1 + np.exp(-z))


def by_hand(epochs):
    w, b = np.zeros(X.shape[1]), 0.0
    for _ in range(epochs):
        r = sigmoid(X @ w + b) - y
        w, b = w - rate * (X.T @ r / len(y) + alpha * w), b - rate * r.mean()
    return w, b


def by_riata(solver):
    return riata.GLM("logistic", alpha=alpha, l1_ratio=0, solver=solver).fit(X, y)


def objective(w, b):
    z = X @ w + b
    return np.mean(np.logaddexp(0, z) - y * z) + alpha * w @ w / 2


def show(name, fit, hand=""):
    w, b = fit.coef_, fit.intercept_
    print(f"{name:16} {hand:>12} {w[0]:14.8f} {objective(w, b):11.8f} {fit.dual_gap_:11.8f}")


warnings.simplefilter("ignore", ConvergenceWarning)  # The short runs are too short, on purpose.
print("                 w[0] by hand  w[0] by Riata           P         gap")
for epochs in (10, 100, 1000):
    (w, b), fit = by_hand(epochs), by_riata(GradientDescent(rate, epochs))
    np.testing.assert_allclose([*fit.coef_, fit.intercept_], [*w, b], rtol=1e-10)
    np.testing.assert_allclose(fit.loss_history_[-1], objective(w, b), rtol=1e-10)
    show(f"gd, {epochs} epochs", fit, f"{w[0]:.8f}")
show("Newton", riata.GLM("logistic", alpha=alpha, l1_ratio=0, tol=1e-14).fit(X, y))
