"""On the logistic loss descent ends on the optimum with a true gap, or says that there is none."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, sparse
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression

from riata._solvers.descent import newton_step, run
from riata.solvers import SGD, GradientDescent, MiniBatch, Subgradient
from tests.solvers.descent.two_classes import Case, is_separated, noisy_classes, random_case

PROXIMAL = ["gd", "minibatch", "sgd"]
ALL = [*PROXIMAL, "subgradient"]
KINDS = [GradientDescent, Subgradient, MiniBatch, SGD]
FORMS = [np.asarray, sparse.csr_array]
ROUNDING = 1e-13

X, y = noisy_classes(80, 6)
WHOLLY = Case([[-2], [-1], [1], [2]], [0, 0, 1, 1])
PARTLY = Case([[0], [0], [0], [1], [1]], [0, 1, 0, 1, 1])
# A dummy that only rows of one class have, free of the penalty on the other columns.
BY_A_FREE_COLUMN = Case(np.c_[y * (X[:, 0] > 1), X], y, 0.02, factors=np.append(0.0, np.ones(6)))


def assert_reaches_optimum(case, fits):
    reached = case.objective(fits.coefs[0], fits.intercepts[0])
    assert fits.converged[0]
    assert reached - case.least() <= fits.gaps[0] + ROUNDING
    assert fits.relative_gaps[0] <= 1e-8
    assert fits.losses[0][-1] == pytest.approx(reached, abs=ROUNDING)


@pytest.mark.parametrize("solver", PROXIMAL)
def test_ridge_on_raw_columns_agrees_with_scikit_learn(solver):
    data, labels = load_breast_cancer(return_X_y=True)
    peer = LogisticRegression(solver="newton-cholesky", tol=1e-13).fit(data, labels)
    fits = Case(data, labels, 1 / len(labels), 0.0).fit(solver, tol=0)
    assert fits.converged[0]
    assert_allclose([*fits.coefs[0], *fits.intercepts], [*peer.coef_[0], *peer.intercept_], 0, 1e-7)


@pytest.mark.parametrize("solver", ALL)
def test_a_penalty_gives_separated_classes_a_finite_slope(solver):
    fits = replace(WHOLLY, alpha=0.1).fit(solver, tol=1e-14)
    assert_allclose([fits.coefs[0, 0], fits.intercepts[0]], [1.778305, 0], rtol=0, atol=1e-6)


@pytest.mark.parametrize("seed", range(60))
def test_random_problems_meet_the_optimality_conditions_unless_they_are_separated(seed):
    case = random_case(seed)
    for solver in ("gd", MiniBatch(batch_size=7, start="random"), "sgd"):
        fits = case.fit(solver, FORMS[seed % 2], tol=0)
        assert ("separation" in fits.likely_cause) == is_separated(case) != fits.converged[0]
        if fits.converged[0]:
            assert_reaches_optimum(case, fits)
            assert case.violation(fits.coefs[0], fits.intercepts[0]) < 1e-12


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("rate", ["auto", 0.002])
def test_a_callback_sees_a_true_loss_and_gap_in_every_epoch(seed, rate):
    case, seen = random_case(seed), []
    fits, least = case.fit(KINDS[seed % 4](rate, 25, callback=seen.append)), case.least()
    assert_array_equal([epoch.loss for epoch in seen], fits.losses[0])
    for epoch in seen:
        assert epoch.loss == pytest.approx(case.objective(epoch.coef, epoch.intercept), rel=1e-12)
        assert epoch.loss - least <= epoch.gap + ROUNDING


@pytest.mark.parametrize("alpha", [1e-4, 1e-3, 0.1])
def test_the_gap_is_a_bound_on_both_sides_of_an_optimum_with_confident_rows(alpha):
    """There the loss is far from its parabola, and half the Pearson sum would be no bound."""
    case = Case([[1], [-1]], [1, 0], alpha, fit_intercept=False)
    least = case.least()
    for start in np.linspace(0, 12, 49):
        fits = case.fit(GradientDescent(1e-9, 1, start=[start]))
        assert fits.losses[0][0] - least <= fits.gaps[0] + ROUNDING


@pytest.mark.parametrize("fit_intercept", [True, False])
def test_the_relative_gap_is_a_share_of_the_loss_with_only_the_intercept_and_offsets(fit_intercept):
    rng = np.random.default_rng(0)
    case = Case(X, y, 0.02, 0.5, rng.uniform(0, 2, 80), rng.normal(2, 2, 80), fit_intercept)
    null = optimize.minimize_scalar(lambda b: case.objective(np.zeros(6), b * fit_intercept)).fun
    fits = case.fit(GradientDescent(epochs=3))
    assert fits.gaps[0] / fits.relative_gaps[0] == pytest.approx(null, rel=1e-10)


@pytest.mark.parametrize("solver", [*ALL, GradientDescent(1.0)])
@pytest.mark.parametrize("form", FORMS)
def test_no_penalty_is_certified_even_with_collinear_columns(solver, form):
    case = Case(np.c_[X, X[:, 0], np.eye(3)[np.arange(80) % 3], np.ones(80)], y)
    assert_reaches_optimum(case, case.fit(solver, form))


@pytest.mark.parametrize("solver", PROXIMAL)
def test_proximal_solvers_give_exact_zeros_and_never_go_uphill(solver):
    case = Case(*noisy_classes(40, 100), 0.05)
    fits = case.fit(solver, tol=0)
    assert case.violation(fits.coefs[0], fits.intercepts[0]) < 1e-12
    assert 0 < np.count_nonzero(fits.coefs) < 40
    assert np.diff(fits.losses[0]).max() <= ROUNDING


@pytest.mark.parametrize("solver", PROXIMAL)
def test_each_alpha_of_a_path_is_optimal(solver):
    fits = Case(X, y).fit(solver, alphas=[1.0, 0.1, 0.01, 0.0], tol=0)
    assert fits.converged.all()
    for alpha, w, b in zip(fits.alphas, fits.coefs, fits.intercepts, strict=True):
        assert Case(X, y, alpha).violation(w, b) < 1e-12


@pytest.mark.parametrize("solver", ALL)
@pytest.mark.parametrize("form", FORMS)
def test_the_units_and_origins_of_the_columns_do_not_matter(solver, form):
    units = np.geomspace(1, 1e-40, 6)
    plain = Case(X, y).fit(solver, tol=1e-14)
    moved = Case(X * units + [1e8, 0, 0, 0, 0, 0], y).fit(solver, form, tol=1e-14)
    assert moved.converged[0]
    assert_allclose(moved.coefs * units, plain.coefs, rtol=0, atol=1e-6)


@pytest.mark.parametrize("kind", [GradientDescent, MiniBatch, SGD])
def test_a_start_where_the_loss_is_straight_is_recovered_from(kind):
    case = Case(X, y, 0.01)
    assert_reaches_optimum(case, case.fit(kind(start=[-1000] * 6), max_iter=5000))


@pytest.mark.parametrize("solver", PROXIMAL)
def test_a_rare_class_takes_few_epochs(solver):
    data = np.random.default_rng(0).standard_normal((5000, 5))
    case = Case(data, np.arange(5000) < 10, 1e-5)
    assert_reaches_optimum(case, case.fit(solver, max_iter=60))


@pytest.mark.parametrize("solver", [*ALL, GradientDescent(1.0), SGD(0.1)])
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    "case",
    [
        WHOLLY,
        PARTLY,
        BY_A_FREE_COLUMN,
        replace(PARTLY, bounds=(0, np.inf)),
        Case(*noisy_classes(20, 50)),
    ],
)
def test_separation_is_named_promptly_whatever_the_tolerance(case, form, solver):
    fits = case.fit(solver, form, tol=10.0)
    assert not fits.converged[0]
    assert "separation" in fits.likely_cause
    assert fits.n_iter[0] < 250


@pytest.mark.parametrize("case", [WHOLLY, PARTLY, BY_A_FREE_COLUMN])
@pytest.mark.parametrize("slope", [0, 20, 30, 40, 900])
@pytest.mark.parametrize("kind", [GradientDescent, SGD])
def test_a_gradient_that_has_rounded_to_zero_does_not_hide_separation(case, slope, kind):
    start = np.append(slope, np.zeros(case.X.shape[1] - 1))
    fits = case.fit(kind(epochs=400, start=start))
    assert (fits.converged[0], fits.n_iter[0]) == (False, 400)
    assert "separation" in fits.likely_cause


@pytest.mark.parametrize("solver", PROXIMAL)
@pytest.mark.parametrize(("case", "upper"), [(WHOLLY, 0), (WHOLLY, 100), (PARTLY, 3), (PARTLY, 10)])
def test_a_bound_that_stops_the_separating_column_gives_an_optimum(solver, case, upper):
    case = replace(case, bounds=(-np.inf, upper))
    assert_reaches_optimum(case, case.fit(solver))


def test_a_path_names_separation_though_that_fit_has_the_smallest_gap():
    fits = WHOLLY.fit("sgd", alphas=[0.1, 0.0])
    assert fits.converged.tolist() == [True, False]
    assert fits.gaps[1] < fits.gaps[0]
    assert "separation" in fits.likely_cause


def test_a_run_that_is_merely_short_does_not_blame_separation():
    data, labels = load_breast_cancer(return_X_y=True)
    fits = Case(data[:, :10], labels).fit(GradientDescent(epochs=2))
    assert fits.likely_cause.startswith("It stopped at epochs=2")


def test_too_many_unpenalised_columns_are_not_certified(monkeypatch):
    for module in (newton_step, run):
        monkeypatch.setattr(module, "MOST_COLUMNS", 5)
    fits = Case(X, y).fit("gd")
    assert not fits.converged[0]
    assert "over 5 unpenalised columns" in fits.likely_cause
