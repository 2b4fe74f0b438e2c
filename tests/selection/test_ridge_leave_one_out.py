import numpy as np
import pytest
from scipy import sparse

from riata._design import Rows, design_of
from riata._objective import Penalty
from riata._selection.leave_one_out.ridge import ridge_leave_one_out


def refitted_residuals(X, y, weights, alpha, intercept, factors):
    """Leave each row out in turn, and solve by least squares with the penalty as extra rows."""
    residuals = np.zeros(y.shape)
    for row in np.flatnonzero(weights):
        w = weights * (np.arange(len(y)) != row)
        centre, y_centre = intercept * w @ X / w.sum(), intercept * w @ y / w.sum()
        A = np.vstack([(X - centre) * np.sqrt(w)[:, None], np.diag(np.sqrt(alpha * factors))])
        b = np.vstack([(y - y_centre) * np.sqrt(w)[:, None], np.zeros((X.shape[1], y.shape[1]))])
        coef = np.linalg.lstsq(A, b, rcond=1e-12)[0]
        residuals[row] = y[row] - y_centre - (X[row] - centre) @ coef
    return residuals.T


@pytest.mark.parametrize("shape", [(30, 6), (12, 30), (9, 260)])
@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize(
    "twist", ["plain", "weights", "sparse", "copies", "singleton", "unpenalised", "graded"]
)
def test_residuals_equal_explicit_refitting(shape, intercept, twist):
    rng = np.random.default_rng(1)
    (n, p), alphas = shape, np.array([30.0, 0.1, 0.0])
    X, y = rng.standard_normal(shape) + 1, rng.standard_normal((n, 2)) + 5
    weights, factors = np.ones(n), np.ones(p)
    if twist == "weights":
        weights = np.arange(n) % 4 * 0.7
    elif twist == "copies":
        X[:, 1], X[3] = X[:, 0], X[2]
        X[3, 1] = X[3, 0]
    elif twist == "singleton":
        X[:, 0] = np.arange(n) == 4
    elif twist == "unpenalised":
        factors[:2], alphas = 0.0, alphas[:2]
    elif twist == "graded":
        X[:, :2] *= [1e6, 1e-3]
    given = sparse.csr_array(X) if twist == "sparse" else X
    design = design_of(Rows.checked(given, y, weights), intercept)
    found = ridge_leave_one_out(design, Penalty(0.0, True, factors=factors), alphas, True)
    for row, alpha in enumerate(alphas):
        expected = refitted_residuals(X, y, weights, alpha, intercept, factors)
        np.testing.assert_allclose(found.residuals[row], expected, rtol=1e-7, atol=1e-8)
        np.testing.assert_allclose(found.errors[row], expected**2 @ weights / weights.sum())


@pytest.mark.parametrize("targets", [1, 3, 40])
def test_many_alphas_give_the_same_errors_as_each_alone(targets):
    rng = np.random.default_rng(2)
    design = design_of(
        Rows.checked(rng.standard_normal((300, 60)), rng.standard_normal((300, targets)))
    )
    alphas, penalty = np.logspace(4, -4, 50), Penalty(0.0, True)
    together = ridge_leave_one_out(design, penalty, alphas, True).residuals
    for row in (0, 17, 49):
        alone = ridge_leave_one_out(design, penalty, alphas[row : row + 1], True).residuals
        np.testing.assert_allclose(together[row], alone[0], atol=1e-11)
