"""Ridge on a sparse X that is too large for a dense Z'Z: conjugate gradients, and elimination."""

import numpy as np
import pytest
from scipy import sparse

import riata
from riata._design import choice
from riata._design import sparse as sparse_design
from riata._selection.leave_one_out import ridge as leave_one_out
from riata._solvers.ridge import conjugate_gradient, dummies, normal


@pytest.fixture(autouse=True)
def small_is_large(monkeypatch):
    monkeypatch.setattr(choice, "FEW_COLUMNS", 2)
    monkeypatch.setattr(choice, "FEW_SPARSE_COLUMNS", 2)
    monkeypatch.setattr(normal, "FEW_SPARSE_ROWS", 0)
    monkeypatch.setattr(normal, "SMALL_ENOUGH", 0)
    monkeypatch.setattr(sparse_design, "THREADED_ENTRIES", 0)


def shops(seed, rows=90):
    """Return towns, the shops within them, a kind with gaps, and numbers of any size."""
    rng = np.random.default_rng(seed)
    shop = np.minimum(rng.zipf(1.3, rows), 50) - 1
    X = np.hstack(
        [
            np.eye(5)[shop % 5],
            rng.normal(1e4, 1e3, (rows, 1)),
            np.eye(50)[shop] * (rng.random((rows, 1)) < 0.9),
            np.eye(4)[rng.integers(4, size=rows), :3],
            rng.normal(size=(rows, 2)) * (rng.random((rows, 2)) < 0.3),
        ]
    )
    y = X[:, 6:] @ rng.normal(size=(55, 2)) + rng.normal(size=(rows, 2))
    return X, y, rng.uniform(0.5, 2, rows)


def by_least_squares(X, y, weights, penalties, intercept=True):
    """Return the coefficients and then the intercept, with the penalty as further rows."""
    design = np.column_stack([X, np.full(len(X), intercept)]) * np.sqrt(weights)[:, None]
    design = np.vstack([design, np.diag(np.sqrt([*penalties, not intercept]))])
    lengths = np.linalg.norm(design, axis=0)
    targets = np.vstack([y * np.sqrt(weights)[:, None], np.zeros((len(lengths), y.shape[1]))])
    return np.linalg.lstsq(design / lengths, targets, rcond=None)[0] / lengths[:, None]


@pytest.mark.parametrize("eliminates", [False, True])
@pytest.mark.parametrize("kind", [sparse.csr_matrix, sparse.csc_array])
@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("rows", [20, 90])
def test_ridge_is_the_least_squares_fit(rows, intercept, kind, eliminates, monkeypatch):
    if eliminates:
        monkeypatch.setattr(conjugate_gradient, "FIRST_STEPS", 1)
    else:
        monkeypatch.setattr(dummies.Dummies, "can_be_eliminated", False)
    X, y, weights = shops(0, rows)
    factors = np.linspace(0.5, 2, X.shape[1]) * (np.arange(X.shape[1]) != 5)
    weights[3] = 0.0 if kind is sparse.csc_array else 1.0

    model = riata.Ridge([0.01, 3.0], fit_intercept=intercept, penalty_factor=factors)
    model.fit(kind(X), y, weights)

    assert model.converged_
    for target, alpha in enumerate(model.alpha):
        exact = by_least_squares(X, y, weights, alpha * factors, intercept)[:-1, target]
        np.testing.assert_allclose(model.coef_[target], exact, atol=1e-8)


def test_a_csr_matrix_is_read_as_it_is_even_with_repeated_entries():
    X, y, _ = shops(1)
    X = sparse.csr_array(np.delete(X, 5, axis=1))
    halves = sparse.csr_array((X.data.repeat(2) / 2, X.indices.repeat(2), 2 * X.indptr), X.shape)

    model = riata.Ridge().fit(halves, y)

    exact = by_least_squares(X.toarray(), y, np.ones(len(y)), np.ones(X.shape[1]))
    np.testing.assert_allclose(model.coef_, exact[:-1].T, atol=1e-9)
    assert halves.nnz == 2 * X.nnz


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("seed", range(2))
def test_leave_one_out_by_elimination_equals_refitting(seed, intercept, monkeypatch):
    monkeypatch.delattr(leave_one_out, "_decomposed")
    X, y, weights = shops(seed)
    weights[7], alphas = 0.0, [1e-5, 0.1, 100.0]

    model = riata.RidgeCV(alphas, fit_intercept=intercept, store_cv_results=True)
    model.fit(sparse.csr_array(X), y, weights)

    for row in range(0, len(y), 3):
        others = weights * (np.arange(len(y)) != row)
        for place, alpha in enumerate(alphas):
            fit = by_least_squares(X, y, others, np.full(X.shape[1], alpha), intercept)
            squares = weights[row] * (y[row] - X[row] @ fit[:-1] - fit[-1]) ** 2
            np.testing.assert_allclose(model.cv_results_[row, :, place], squares, 1e-6, 1e-9)


def test_alphas_too_small_to_eliminate_at_get_the_errors_of_a_dense_X():
    X, y, _ = shops(2)
    X, alphas = np.delete(X, 5, axis=1), [0.0, 1e-13, 1.0]

    errors = [
        riata.RidgeCV(alphas).fit(each, y[:, 0]).mse_path_ for each in (X, sparse.csr_array(X))
    ]

    np.testing.assert_allclose(*errors, rtol=1e-6)


@pytest.mark.parametrize("seed", range(20))
def test_the_run_that_is_eliminated_is_the_longest_with_no_row_in_common(seed):
    present = np.random.default_rng(seed).random((12, 9)) < 0.15

    run = dummies.longest_disjoint_run(sparse.csr_array(present.astype(float)))

    runs = [(a, b) for b in range(13) for a in range(b) if present[a:b].sum(axis=0).max() <= 1]
    assert (run.start, run.stop) in runs
    assert run.stop - run.start == max(b - a for a, b in runs)


@pytest.mark.parametrize("alpha", [1e-14, 1e-11, [1.0, 1e-12]])
def test_a_tiny_alpha_shares_out_dependent_dummies_as_the_least_norm_fit_does(alpha):
    X, y, _ = shops(3)
    X = np.delete(X, 5, axis=1)

    path = riata.fit_path(sparse.csr_array(X), y[:, 0], l1_ratio=0, alphas=np.atleast_1d(alpha))

    least_norm = np.linalg.lstsq(X - X.mean(axis=0), y[:, 0] - y[:, 0].mean(), rcond=1e-10)[0]
    np.testing.assert_allclose(path.coefs[-1], least_norm, atol=1e-5)


def test_many_columns_in_large_units_do_not_set_the_damping(monkeypatch):
    random = np.random.default_rng(0)
    X, y = sparse.random_array((200, 900), density=0.02, rng=random), random.normal(size=200)
    steps, take = [], conjugate_gradient._Steps.take
    monkeypatch.setattr(conjugate_gradient._Steps, "take", lambda *a: steps.append(1) or take(*a))

    riata.Ridge().fit(sparse.csr_array(X * np.where(np.arange(900) < 30, 1e6, 1.0)), y)

    assert len(steps) < conjugate_gradient.FIRST_STEPS


def test_an_alpha_too_small_for_a_large_leave_one_out_is_named(monkeypatch):
    monkeypatch.setattr(leave_one_out, "MOST_WIDE_ROWS", 80)
    X, y, _ = shops(2)
    with pytest.raises(ValueError, match=r"alpha=1e-13.*larger alphas"):
        riata.RidgeCV([1e-13, 1.0]).fit(sparse.csr_array(X), y[:, 0])
