"""At their defaults the solvers find their own step and end on the optimum."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone

from riata import ElasticNet, Lasso, Ridge, fit_path
from riata._solvers.descent import certificate
from riata._solvers.descent.options import BY_NAME
from riata.solvers import SGD, GradientDescent, MiniBatch, Subgradient
from tests.oracle import Problem, correlated
from tests.solvers.descent.by_hand import fit_quietly

PROXIMAL = ["gd", "minibatch", "sgd"]
ALL = [*PROXIMAL, "subgradient"]


def objective(problem, alpha, model):
    """Return P at the model's own intercept, which need not be the best one."""
    miss = model.intercept_ - (problem.y_mean - problem.means @ model.coef_)
    return float(problem.objective(alpha, model.coef_) + miss**2 / 2)


def assert_reaches_optimum(model, X, y, sample_weight=None):
    """Check the fit against the exact solver's, by an objective that is worked out apart."""
    model.fit(X, y, sample_weight)
    exact = clone(model).set_params(solver="auto").fit(X, y, sample_weight)
    names = ("fit_intercept", "standardize", "penalty_factor", "bounds")
    options = {name: getattr(model, name) for name in names}
    alpha, l1_ratio = model.alpha, getattr(model, "l1_ratio", 1.0)
    if isinstance(model, Ridge):
        alpha, l1_ratio = alpha / (len(y) if sample_weight is None else sample_weight.sum()), 0.0
    problem = Problem(X, y, l1_ratio, sample_weight, **options)
    reached, least = objective(problem, alpha, model), objective(problem, alpha, exact)
    rounding = 1e-12 * float(problem.null)
    assert model.converged_
    assert reached - least <= model.dual_gap_ + rounding
    assert model.dual_gap_ <= model.tol * problem.null + rounding
    assert model.loss_history_[-1] == pytest.approx(reached, abs=100 * rounding)
    return problem, exact


@pytest.mark.parametrize("solver", ["normal", *PROXIMAL])
@pytest.mark.parametrize(("tol", "error"), [(1e-8, 2e-3), (1e-15, 1e-6)])
def test_both_happiness_lines_are_reached(data_dir, solver, tol, error):
    table = pl.read_csv(data_dir / "tables/world-happiness-2017.csv")
    x, y = table["Economy..GDP.per.Capita."].to_numpy(), table["Happiness.Score"].to_numpy()
    for seed in range(5):
        model = Ridge(0.1, solver=solver, tol=tol, random_state=seed).fit(x[:, None], y)
        assert_allclose([model.intercept_, *model.coef_], [3.21107145, 2.17620422], 0, error)
        model.set_params(fit_intercept=False).fit(np.column_stack([np.ones_like(x), x]), y)
        assert_allclose(model.coef_, [3.19767890, 2.18770957], 0, error)


def hitters(data_dir):
    table = pl.read_csv(data_dir / "tables/Hitters.csv", null_values="NA").drop_nulls()
    table = table[:, 1:].to_dummies(["League", "Division", "NewLeague"], drop_first=True)
    return table.drop("Salary").to_numpy(), table["Salary"].to_numpy()


def wine(data_dir):
    path = data_dir / "tables/winequality-red.csv"
    table = pl.read_csv(path, separator=";", infer_schema_length=None)
    return table.drop("quality").to_numpy(), table["quality"].to_numpy()


@pytest.mark.parametrize("solver", PROXIMAL)
@pytest.mark.parametrize("estimator", [Lasso, Ridge, ElasticNet])
@pytest.mark.parametrize("read", [hitters, wine])
def test_raw_real_tables_converge(data_dir, read, estimator, solver):
    for alpha in (1.0, 0.01):
        assert_reaches_optimum(estimator(alpha, solver=solver), *read(data_dir))


@pytest.mark.parametrize("seed", range(40))
def test_random_problems_meet_the_optimality_conditions(seed):
    rng = np.random.default_rng(seed)
    n, p = rng.integers(2, 60), rng.integers(1, 15)
    X, y = correlated(n, p, rho=rng.uniform(0, 0.8), seed=seed)
    X = (X + rng.uniform(-2, 2, p)) * 10 ** rng.uniform(-2, 2, p)
    X *= rng.random((n, p)) < rng.choice([0.3, 0.95, 1], p)
    weights = np.append(1.0, rng.integers(0, 4, n - 1)) if rng.random() < 0.5 else None
    options = {
        "l1_ratio": rng.choice([0, 0.5, 1]),
        "fit_intercept": bool(rng.random() < 0.7),
        "standardize": bool(rng.random() < 0.5),
        "penalty_factor": rng.choice([0, 0.3, 1, 1, 5, np.inf], p) if rng.random() < 0.5 else None,
        "bounds": (rng.choice([0, -0.2, -np.inf], p), 0.4) if rng.random() < 0.4 else None,
    }
    alpha, X = 10 ** rng.uniform(-2, 0), sparse.coo_array(X) if seed % 2 else X
    for solver in ("gd", MiniBatch(batch_size=7, start="random"), "sgd"):
        model = ElasticNet(alpha, solver=solver, tol=0, **options)
        problem, _ = assert_reaches_optimum(model, X, y, weights)
        assert problem.violation(alpha, model.coef_) < 1e-7
        assert problem.intercept_error(model.coef_, model.intercept_) < 1e-12


@pytest.mark.parametrize("solver", ALL)
def test_sparse_and_dense_reach_one_optimum_with_a_shifted_target(solver):
    rng = np.random.default_rng(0)
    X = sparse.random_array((200, 30), density=0.1, rng=rng)
    y = 150 + X @ rng.standard_normal(30) + 0.1 * rng.standard_normal(200)
    exact = ElasticNet(0.01).fit(X, y)
    for form in (X, X.toarray()):
        model = ElasticNet(0.01, solver=solver, tol=1e-14).fit(form, y)
        assert_allclose([*model.coef_, model.intercept_], [*exact.coef_, exact.intercept_], 0, 1e-6)


@pytest.mark.parametrize("solver", ALL)
@pytest.mark.parametrize("estimator", [Lasso, Ridge])
@pytest.mark.parametrize("scale", [1e6, 1e-6, np.geomspace(1e-8, 1e8, 6), 1e99])
def test_the_units_of_the_columns_do_not_matter(solver, estimator, scale):
    X, y = correlated(80, 6)
    assert_reaches_optimum(estimator(0.1, solver=solver), X * scale, y)


@pytest.mark.parametrize("solver", ALL)
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_column_and_a_target_far_from_zero_keep_their_variation(solver, form):
    X, y = correlated(80, 6)
    far = X + np.array([1e9, 0, 0, 0, 0, 0])
    model = Lasso(0.05, solver=solver, tol=1e-12).fit(form(far), y + 1e9)
    assert_allclose(model.coef_, Lasso(0.05).fit(X, y).coef_, atol=1e-5)
    assert abs(np.mean(model.predict(far) - 1e9 - y)) < 1e-5


@pytest.mark.parametrize("batch_size", [1000, 101, 100, 33, 2])
def test_every_row_counts_whatever_the_batch_size(batch_size):
    X, y = correlated(101, 5)
    order = np.argsort(y)
    X, y = X[order], y[order]
    y[-1] += 50
    assert_reaches_optimum(Ridge(1, solver=MiniBatch(batch_size=batch_size)), X, y)


@pytest.mark.parametrize("solver", PROXIMAL)
def test_proximal_solvers_give_exact_zeros_and_never_go_uphill(solver):
    model = Lasso(0.3, solver=solver)
    _, exact = assert_reaches_optimum(model, *correlated(40, 100))
    assert_array_equal(model.coef_ == 0, exact.coef_ == 0)
    assert np.diff(model.loss_history_).max() <= 1e-13


def test_subgradient_descent_has_no_exact_zeros_and_its_gap_says_so():
    X, y = correlated(100, 12)
    problem, exact = assert_reaches_optimum(model := Lasso(0.3, solver="subgradient"), X, y)
    plain = fit_quietly(Lasso(0.3, solver=Subgradient(0.05)), X, y)
    assert not exact.coef_.all()
    assert model.coef_.all()
    assert plain.coef_.all()
    assert not plain.converged_
    assert plain.dual_gap_ >= objective(problem, 0.3, plain) - objective(problem, 0.3, exact) > 1e-4


@pytest.mark.parametrize("solver", ALL)
@pytest.mark.parametrize("shape", [(60, 5), (400, 300)])
def test_unpenalised_columns_are_certified(solver, shape):
    X, y = correlated(*shape, rho=0.0)
    factors = np.append(0.0, np.ones(shape[1] - 1))
    assert_reaches_optimum(Lasso(0.5, solver=solver, penalty_factor=factors), X, y)
    assert_reaches_optimum(Lasso(0.0, solver=solver), X[:, :5], y)


@pytest.mark.parametrize("solver", ALL)
def test_degenerate_data_gives_the_plain_answer(solver):
    X, y = correlated(30, 4)
    flat = Lasso(0.1, solver=solver).fit(X, np.full(30, 0.1))
    assert not flat.coef_.any()
    assert flat.intercept_ == pytest.approx(0.1, abs=1e-15)
    assert Lasso(0.1, solver=solver).fit(X[:1], y[:1]).intercept_ == y[0]
    assert Ridge(solver=solver).fit(np.column_stack([X, np.full(30, 7.0)]), y).coef_[-1] == 0
    empty = Ridge(solver=solver, fit_intercept=False).fit(sparse.csr_array((30, 2)), y)
    assert not empty.coef_.any()
    line = Ridge(1, fit_intercept=False, solver=solver, tol=0).fit([[1], [2], [3]], [2, 2, 2])
    assert line.coef_[0] == pytest.approx(0.8, abs=1e-12)


@pytest.mark.parametrize("solver", ["gd", SGD(0.01, 3), MiniBatch(start="random")])
def test_each_target_is_fitted_as_if_alone(solver):
    X, y = correlated(50, 4)
    Y = np.column_stack([y, 100 * X[:, 0] - y])
    both = fit_quietly(Ridge([1, 20], solver=solver), X, Y)
    for target, alpha in enumerate([1, 20]):
        alone = fit_quietly(Ridge(alpha, solver=solver), X, Y[:, target])
        assert_allclose(both.coef_[target], alone.coef_, rtol=1e-9)
        assert_allclose(both.loss_history_[target], alone.loss_history_, rtol=1e-9)


@pytest.mark.parametrize("solver", PROXIMAL)
def test_a_path_by_descent_is_optimal_at_every_alpha(solver):
    X, y = correlated(50, 8)
    Problem(X, y).assert_optimal(fit_path(X, y, alphas=6, solver=solver, tol=0), 1e-7)


@pytest.mark.parametrize("solver", ["sgd", "minibatch", GradientDescent(start="random")])
@pytest.mark.parametrize("seeded", [int, np.random.RandomState, np.random.default_rng])
def test_the_seed_decides_the_result(solver, seeded):
    X, y = correlated(100, 5)
    X.flags.writeable = y.flags.writeable = False
    first, again, other = (
        Lasso(0.1, solver=solver, random_state=seeded(seed)).fit(X, y) for seed in (3, 3, 4)
    )
    assert_array_equal(first.coef_, again.coef_)
    assert_array_equal(first.loss_history_, again.loss_history_)
    assert first.loss_history_[0] != other.loss_history_[0]


@pytest.mark.parametrize("solver", PROXIMAL)
@pytest.mark.parametrize("alpha", [0, 0.1])
def test_the_gap_that_needs_no_products_is_a_bound_and_closes(solver, alpha, monkeypatch):
    monkeypatch.setattr(certificate, "MOST_PRODUCTS", 0)
    X, y = correlated(60, 6)
    model, epochs = Lasso(alpha, penalty_factor=[0, 0, 0, 1, 1, 1]), []
    least = objective(
        Problem(X, y, 1.0, penalty_factor=model.penalty_factor), alpha, model.fit(X, y)
    )
    assert_reaches_optimum(model.set_params(solver=BY_NAME[solver](callback=epochs.append)), X, y)
    assert all(epoch.loss - least <= epoch.gap + 1e-12 for epoch in epochs)


@pytest.mark.parametrize("alpha", [0, 1e-30])
def test_huge_coefficients_that_cancel_are_not_certified_by_their_rounding(alpha):
    X, y = correlated(40, 3)
    solver = GradientDescent(1e-6, 1, start=[1e15, 0, 0, -1e15])
    assert not fit_quietly(Lasso(alpha, solver=solver), np.c_[X, X[:, 0]], y - y.mean()).converged_
