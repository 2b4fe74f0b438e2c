"""Dependent columns cost no more than others, and no failed decomposition loses a fit."""

import numpy as np
import pytest
from scipy import linalg, sparse

import riata
from riata._solvers.least_squares import careful
from tests.oracle import Problem, correlated
from tests.solvers.test_delicate import polynomial


def one_hot(n_rows, seed):
    """Return full sets of dummies, whose frequencies go as 1 / rank."""
    rng = np.random.default_rng(seed)
    blocks, y = [], rng.normal(size=n_rows)
    for count in (10, 100, 500):
        shares = 1 / np.arange(1, count + 1)
        levels = rng.choice(count, n_rows, p=shares / shares.sum())
        y += rng.normal(size=count)[levels]
        blocks.append(sparse.csr_array((np.ones(n_rows), levels, np.arange(n_rows + 1))))
    return sparse.hstack(blocks, format="csc"), y


def counted_calls(monkeypatch, owner, name):
    calls, function = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: calls.append(given) or function(*given))
    return calls


def test_tied_dummies_under_a_clear_penalty_are_proven_without_reducing_the_rows(monkeypatch):
    doubts = counted_calls(monkeypatch, careful.CarefulRoute, "confirm")
    reductions = counted_calls(monkeypatch, careful, "reduced")
    X, y = one_hot(20_000, seed=0)
    # Whether a tie is doubted depends on rounding, but a start that splits one always is.
    X = sparse.hstack([X, X[:, :5]], format="csc")
    model = riata.Lasso(1e-4, warm_start=True).fit(X, y)
    model.coef_[:5] = model.coef_[-5:] = (model.coef_[:5] + model.coef_[-5:]) / 2
    model.fit(X, y)
    assert doubts
    assert not reductions
    assert model.converged_
    pull = (y - model.predict(X)) @ X / len(y)
    active = model.coef_ != 0
    np.testing.assert_allclose(pull[active], 1e-4 * np.sign(model.coef_[active]), rtol=1e-6)
    assert np.abs(pull).max() <= 1e-4 * (1 + 1e-6)


def test_a_walk_keeps_to_its_budget_and_reduces_the_rows_once(monkeypatch):
    reductions = counted_calls(monkeypatch, careful, "reduced")
    steps = counted_calls(monkeypatch, careful, "truncated_svd")
    monkeypatch.setattr(careful, "MOST_WORK", 1e5)
    monkeypatch.setattr(careful, "MOST_POLISHING_WORK", 0.0)
    X, y = polynomial()
    with pytest.warns(UserWarning, match="did not converge"):
        riata.fit_path(X, y, alphas=np.geomspace(1e-8, 1e-14, 200), standardize=True)
    assert len(reductions) == 1
    assert 0 < sum(13 * 12 * matrix.shape[1] for matrix, _ in steps) < 2e5


@pytest.fixture
def fast_drivers_fail(monkeypatch):
    """Make LAPACK's divide-and-conquer and Jacobi drivers report that they did not converge."""
    failures, svd, jacobi = [], linalg.svd, linalg.lapack.dgejsv

    def fail(*_, **__):
        failures.append(None)
        raise linalg.LinAlgError("did not converge")

    def only_by_qr(*given, lapack_driver="gesdd", **options):
        return (svd if lapack_driver == "gesvd" else fail)(*given, **options, lapack_driver="gesvd")

    def unfinished_jacobi(*given, **options):
        values, *others, _ = jacobi(*given, **options)
        return values * np.nan, *others, 1

    monkeypatch.setattr(linalg, "svd", only_by_qr)
    monkeypatch.setattr(linalg.lapack, "dgejsv", unfinished_jacobi)
    for module, names in ((np.linalg, "svd eigh lstsq matrix_rank"), (linalg, "orth lstsq")):
        for name in names.split():
            monkeypatch.setattr(module, name, fail)
    yield
    assert failures


FREE_FIRST = np.arange(300) > 0


@pytest.mark.usefixtures("fast_drivers_fail")
@pytest.mark.parametrize(
    ("data", "options", "alphas"),
    [
        (polynomial(9), {"standardize": True}, [1e-11]),
        (polynomial(6), {"l1_ratio": 0.0}, np.geomspace(1, 1e-6, 12)),
        (correlated(80, 20), {"l1_ratio": 0.0}, np.geomspace(1, 1e-3, 12)),
        (correlated(30, 300), {"l1_ratio": 0, "penalty_factor": FREE_FIRST}, np.arange(40, 0, -1)),
    ],
    ids=["careful lasso", "graded ridge", "tall ridge", "wide ridge"],
)
def test_a_fit_is_optimal_though_the_fast_decompositions_fail(data, options, alphas):
    path = riata.fit_path(*data, alphas=alphas, **options)
    assert path.converged.all()
    Problem(*data, **options).assert_optimal(path)


@pytest.mark.usefixtures("fast_drivers_fail")
def test_the_noise_is_estimated_though_the_fast_decompositions_fail():
    X, y = correlated(80, 20)
    residual = y - riata.Ridge(0).fit(X, y).predict(X)
    assert riata.LassoIC().fit(X, y).noise_variance_ == pytest.approx(residual @ residual / 59)


def test_a_fit_is_kept_when_every_decomposition_of_the_careful_route_fails(monkeypatch):
    def fail(*_, **__):
        raise linalg.LinAlgError("did not converge")

    monkeypatch.setattr(np.linalg, "svd", fail)
    monkeypatch.setattr(linalg, "svd", fail)
    X, y = polynomial()
    with pytest.warns(UserWarning, match="did not converge: at alpha"):
        model = riata.Lasso(1e-14, standardize=True).fit(X, y)
    assert model.score(X, y) > 0.9
