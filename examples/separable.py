"""Classes that a line separates have no best fit, until there is a penalty."""

import warnings

import numpy as np

import riata
from riata.solvers import GradientDescent

X, y = np.array([[-2.0], [-1.0], [1.0], [2.0]]), np.array([0, 0, 1, 1])

print("alpha  solver            slope      loss  converged")
for alpha, name, solver in (
    (0, "gd, 100 epochs", GradientDescent(1.0, 100)),
    (0, "gd, 1000 epochs", GradientDescent(1.0, 1000)),
    (0, "gd, 10000 epochs", GradientDescent(1.0, 10000)),
    (0.1, "gd", "gd"),
    (0.1, "Newton", "auto"),
):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        fit = riata.GLM("logistic", alpha=alpha, l1_ratio=1, solver=solver).fit(X, y)
    assert any("separation" in str(each.message) for each in caught) == (alpha == 0)
    z = X @ fit.coef_ + fit.intercept_
    loss = np.mean(np.logaddexp(0, z) - y * z)
    print(f"{alpha:5}  {name:16} {fit.coef_[0]:6.3f}  {loss:8.5f}  {fit.converged_}")
