"""The ways that only a large X takes, on a small one, against the optimality conditions."""

import numpy as np
import pytest

import riata
from riata._design import CentredMoments, Rows, centred_blocks, dense, row_design
from riata._path import methods, screening
from riata._solvers.least_squares import dual_newton
from tests.oracle import correlated

LAYOUTS = {
    "rows": np.ascontiguousarray,
    "columns": np.asfortranarray,
    "some rows of columns": lambda X: np.asfortranarray(np.vstack([X, X]))[3 : len(X) + 3],
    "every other column": lambda X: np.asfortranarray(X.repeat(2, axis=1))[:, ::2],
    "single columns": lambda X: np.asfortranarray(X, np.float32),
}


@pytest.fixture(autouse=True)
def small_is_large(monkeypatch):
    monkeypatch.setattr(dense, "LARGE", 0)
    monkeypatch.setattr(centred_blocks, "CACHE_BLOCK_VALUES", 1)
    monkeypatch.setattr(centred_blocks._ByColumns, "_fewest_rows", 16)


def worst_violation(X, y, path, l1_ratio, weights=None, low=-np.inf):
    """Return the largest breach of a condition, as a share of its alpha."""
    X, shares = X.astype(float), np.ones(len(y)) if weights is None else weights
    residuals = (y - path.coefs @ X.T - path.intercepts[:, None]) * shares / shares.sum()
    slopes = residuals @ X / path.alphas[:, None] - (1 - l1_ratio) * path.coefs
    at_zero = (np.abs(slopes) if low < 0 else slopes) - l1_ratio
    return np.where(path.coefs, np.abs(slopes - l1_ratio * np.sign(path.coefs)), at_zero).max()


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("weighted", [False, True])
def test_moments_in_any_layout_are_numpys(layout, weighted):
    random = np.random.default_rng(0)
    X, y = random.normal(size=(70, 6)), random.normal(size=(70, 1 + weighted))
    X = LAYOUTS[layout](X + [1e9, 0, 0, 0, 0, 5] * np.array(layout != "single columns"))
    weights = random.integers(3, size=70) / 2 if weighted else None

    moments = CentredMoments.of(X, y, weights)

    both = np.hstack([X - X[0].astype(float), y])
    expected = np.cov(both.T, aweights=weights, bias=True)[:, :6]
    np.testing.assert_allclose(moments.products / moments.total_weight, expected, atol=1e-13)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("intercept", [True, False])
def test_a_wide_path_in_any_layout_meets_its_conditions(layout, intercept):
    X, y = correlated(61, 900, k=8)[:2]
    X, weights = LAYOUTS[layout](X + 0.3), np.arange(61) % 4.0

    path = riata.fit_path(X, y + 1, eps=0.02, sample_weight=weights, fit_intercept=intercept)

    assert worst_violation(X, y + 1, path, 1.0, weights) < 1e-8
    assert np.count_nonzero(path.coefs[0]) == 0 < np.count_nonzero(path.coefs[1])


def test_rough_gradients_are_within_their_bounds():
    X, y = correlated(40, 300)[:2]
    design = row_design(Rows.checked(X, y))
    states = np.random.default_rng(0).normal(size=(9, 40)) * 0.5 ** np.arange(9)[:, None]

    rough, errors = design.rough_gradients(states)

    missed = np.abs(rough - design.gradients(states)).max(axis=1)
    assert (missed <= errors).all()
    assert missed.max() > 1e-3


@pytest.mark.parametrize("most_doubtful", [0.0, 1.0])
@pytest.mark.parametrize("low", [-np.inf, 0.0])
def test_very_rough_gradients_let_no_column_slip(low, most_doubtful, monkeypatch):
    def too_small(design, states):
        exact = design.gradients(states)
        return exact / 2, np.abs(exact).max(axis=1) / 2

    monkeypatch.setattr(dense.DenseDesign, "rough_gradients", too_small)
    monkeypatch.setattr(screening, "MOST_DOUBTFUL", most_doubtful)
    X, y = correlated(120, 2000, k=60)[:2]

    path = riata.fit_path(X, y, alphas=20, eps=0.01, bounds=(low, np.inf))

    assert worst_violation(X, y, path, 1.0, low=low) < 1e-8


@pytest.mark.parametrize("alphas", [60, 4])
@pytest.mark.parametrize("low", [-np.inf, 0.0])
def test_a_kept_factor_of_the_rows_proves_its_gaps(low, alphas, monkeypatch):
    monkeypatch.setattr(methods, "FEWEST_EPOCHS", 0)
    monkeypatch.setattr(dual_newton, "THREADED_WORK", 0)
    monkeypatch.delattr(methods, "coordinate_descent")
    X, y = correlated(40, 2000)[:2]
    options = {"l1_ratio": 0.01, "alphas": alphas, "eps": 0.01, "bounds": (low, np.inf)}

    path = riata.fit_path(X, y, **options)

    exact = riata.fit_path(X, y, solver="active-set", **options)
    assert worst_violation(X, y, exact, 0.01, low=low) < 1e-8
    assert np.count_nonzero(path.coefs[-1]) > methods.FEWEST_FOR_ROW_FORM
    # The L2 term makes the objective rise at least so fast away from its minimum.
    least_excess = path.alphas * 0.99 * np.square(path.coefs - exact.coefs).sum(axis=1) / 2
    assert (least_excess <= path.gaps + 1e-18).all()
    assert path.gaps.max() <= 1e-10 * y.var() / 2
