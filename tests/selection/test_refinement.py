from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from scipy import optimize, sparse

import riata
from riata._arrays.training import arrays_of
from riata._objective import Groups
from riata._path import solve_path
from riata._selection.cross_validation import cross_validate
from riata._selection.folds import folds_of
from riata._selection.refinement import BLENDS, Refinement, least_squares_refits, refine
from tests.oracle import Problem, correlated
from tests.problems import folded, posed, splits


def tune(folds, candidate, relax=False, adaptive=False):
    return refine(folds, candidate, Refinement(relax, adaptive), keep_paths=True)


def least_squares(X, y, active):
    coef = np.zeros(X.shape[1])
    coef[active] = np.linalg.lstsq(X[:, active] - X[:, active].mean(axis=0), y - y.mean())[0]
    return coef


@pytest.mark.parametrize("form", [np.asarray, sparse.csc_array])
@pytest.mark.parametrize(
    ("shape", "l1_ratio"), [((80, 40), 1.0), ((80, 40), 0.3), ((50, 300), 1.0)]
)
def test_refits_are_least_squares_on_each_active_set(shape, l1_ratio, form):
    X, y = correlated(*shape, rho=0.9)
    design, candidate = posed(form(X), y, alphas=60, eps=1e-3, l1_ratio=l1_ratio)
    fits = solve_path(design, *candidate)
    assert ((fits.values[:-1] != 0) & (fits.values[1:] == 0)).any()  # Some columns leave.
    for coef, found in zip(fits.coefs, least_squares_refits(design, candidate, fits), strict=True):
        expected = least_squares(X, y, coef != 0) if np.count_nonzero(coef) < len(y) - 1 else coef
        np.testing.assert_allclose(found, expected[fits.columns], atol=1e-7)
        assert not found[coef[fits.columns] == 0].any()


def test_refits_keep_within_the_bounds():
    X, y = correlated(60, 12, rho=0.9)
    design, candidate = posed(X, y, bounds=(-0.4, 0.3))
    fits = solve_path(design, *candidate)
    for values, found in zip(
        fits.values[1:], least_squares_refits(design, candidate, fits)[1:], strict=True
    ):
        A = X[:, fits.columns[values != 0]]
        expected = optimize.lsq_linear(A - A.mean(axis=0), y - y.mean(), (-0.4, 0.3), "bvls").x
        np.testing.assert_allclose(found[values != 0], expected, atol=1e-8)


@pytest.mark.parametrize("shape", [(100, 15), (60, 300)])
def test_relaxed_errors_are_those_of_the_best_blend_refitted_in_each_fold(shape):
    X, y = correlated(*shape)
    candidate, errors = posed(X, y, eps=0.05)[1], []
    for train, test in splits(len(y)):
        lasso = solve_path(posed(X[train], y[train])[0], *candidate).coefs
        refits = np.array([least_squares(X[train], y[train], coef != 0) for coef in lasso])
        coefs = BLENDS[:, None, None] * lasso + (1 - BLENDS[:, None, None]) * refits
        predicted = coefs @ (X[test] - X[train].mean(axis=0)).T + y[train].mean()
        errors.append(((predicted - y[test]) ** 2).mean(axis=2))
    tuned = tune(folded(X, y), candidate, relax=True)
    seen = tuned.fold_paths
    np.testing.assert_allclose(tuned.curve.mean, np.mean(errors, axis=0).min(axis=0), rtol=1e-7)

    for fold, (_, test) in enumerate(splits(len(y))):
        residuals = y[test, None] - X[test] @ seen[fold].coefs.T - seen[fold].intercepts
        np.testing.assert_allclose((residuals**2).mean(axis=0), tuned.errors[:, fold])
    index = tuned.curve.index()
    gamma, lasso = tuned.blends[index], solve_path(posed(X, y)[0], *candidate).coefs[index]
    expected = gamma * lasso + (1 - gamma) * least_squares(X, y, lasso != 0)
    assert gamma < 1
    np.testing.assert_allclose(tuned.path.coefs[index], expected, atol=1e-9)
    assert tuned.path.intercepts[index] == pytest.approx(y.mean() - X.mean(axis=0) @ expected)


@pytest.mark.parametrize("standardize", [False, True])
def test_each_adaptive_fit_is_optimal_for_factors_from_its_own_rows(standardize):
    X, y = correlated(100, 15)
    X *= np.geomspace(0.5, 4, 15)
    given = np.r_[0, np.inf, np.full(13, 2.0)]
    candidate = posed(X, y, standardize=standardize, factors=given)[1]
    first = candidate.alphas[cross_validate(folded(X, y), [candidate])[0].curve.index()]
    tuned = tune(folded(X, y), candidate, adaptive=True)
    seen = tuned.fold_paths
    cases = [(train, seen[fold]) for fold, (train, _) in enumerate(splits(100))]
    for rows, path in [*cases, (slice(None), tuned.path)]:
        pilot = solve_path(posed(X[rows], y[rows])[0], candidate.settings, np.array([first])).coefs[
            0
        ]
        with np.errstate(divide="ignore"):
            factors = given / (abs(pilot) * (X[rows].std(axis=0) if standardize else 1))
        problem = Problem(X[rows], y[rows], standardize=standardize, penalty_factor=factors)
        problem.assert_optimal(path, 1e-7)


@pytest.mark.parametrize("options", [{"relax": True}, {"adaptive": True}])
def test_pure_noise_does_not_look_predictable(options):
    rng, ratios = np.random.default_rng(0), []
    for _ in range(5):
        X, y = rng.standard_normal((60, 300)), rng.standard_normal(60)
        ratios.append(min(tune(folded(X, y), posed(X, y)[1], **options).curve.mean) / y.var())
    assert np.mean(ratios) > 0.9


def test_whole_number_weights_are_repeated_rows():

    X, y = correlated(60, 10)
    counts = np.arange(60) % 4
    origin, candidate = np.repeat(np.arange(60), counts), posed(X, y, counts)[1]
    pairs = [(np.isin(origin, train), np.isin(origin, test)) for train, test in splits(60)]
    repeated = tune(folds_of(arrays_of(X[origin], y[origin]), pairs), candidate, True, True)
    weighted = tune(folded(X, y, counts), candidate, True, True)
    np.testing.assert_allclose(weighted.errors, repeated.errors)
    np.testing.assert_allclose(weighted.path.coefs, repeated.path.coefs, atol=1e-9)


def test_constant_y_gives_zero_coefficients_and_ridge_is_refused():
    X, y = correlated(30, 4)
    tuned = tune(folded(X, 0 * y + 2), posed(X, 0 * y + 2)[1], relax=True, adaptive=True)
    assert not tuned.path.coefs.any()
    assert (tuned.path.intercepts == 2).all()
    with pytest.raises(ValueError, match="need an L1 penalty"):
        tune(folded(X, y), posed(X, y, l1_ratio=0.0)[1], relax=True)


@pytest.mark.parametrize("within", [0.0, 0.3])
def test_refits_of_groups_are_least_squares_and_treat_copies_alike(within):
    X, y = correlated(80, 9)
    levels = np.eye(3)[np.arange(80) % 3]
    X, y = np.c_[X, X[:, 0], levels], y + X[:, 0] + levels @ [1.0, 0, -1]
    groups = Groups([0, 0, 0, 1, 1, 1, 2, 2, 2, 0, 3, 3, 3], within_ratio=within)
    design, candidate = posed(X, y, groups=groups)
    fits, centred = solve_path(design, *candidate), X - X.mean(axis=0)
    refits = replace(fits, values=least_squares_refits(design, candidate, fits)).coefs
    assert fits.coefs[-1, [0, 9, 10, 12]].all()
    for coef, found in zip(fits.coefs, refits, strict=True):
        expected = centred @ least_squares(X, y, coef != 0)
        np.testing.assert_allclose(centred @ found, expected, atol=1e-8)
        assert not found[coef == 0].any()
        assert found[0] == pytest.approx(found[9], abs=1e-6)


@pytest.mark.parametrize(("within", "standardize"), [(0.0, False), (0.4, True)])
def test_each_adaptive_fit_weighs_groups_by_their_norms_on_its_own_rows(within, standardize):
    X, y = correlated(100, 24, k=2)
    X, labels = X * np.geomspace(0.5, 4, 24), np.arange(24) % 8
    given = np.r_[0, np.inf, np.linspace(1, 2, 6)]
    options = {"feature_groups": labels, "within_ratio": within, "standardize": standardize}
    candidate = posed(X, y, standardize=standardize, groups=Groups(labels, given, within))[1]
    first = candidate.alphas[cross_validate(folded(X, y), [candidate])[0].curve.index()]
    tuned = tune(folded(X, y), candidate, adaptive=True)
    cases = [(train, tuned.fold_paths[fold]) for fold, (train, _) in enumerate(splits(100))]
    for rows, path in [*cases, (slice(None), tuned.path)]:
        fit = partial(riata.fit_path, X[rows], y[rows], **options)
        sizes = abs(fit(alphas=[first], group_weights=given).coefs[0])
        sizes *= X[rows].std(axis=0) if standardize else 1
        with np.errstate(divide="ignore"):
            weights = np.r_[0, given[1:] / np.linalg.norm(sizes.reshape(3, 8), axis=0)[1:]]
            factors = 1 / sizes if within else None
        expected = fit(alphas=path.alphas, group_weights=weights, penalty_factor=factors)
        np.testing.assert_allclose(path.coefs, expected.coefs, atol=1e-5)
    np.testing.assert_allclose(tuned.candidate.settings.penalty.groups.weights, weights, rtol=1e-5)


def test_groups_of_one_column_are_refined_as_the_lasso_is():
    (X, y), factors = correlated(60, 10), np.linspace(0, 2, 10)
    plain, grouped = (
        tune(folded(X, y), posed(X, y, **penalty)[1], relax=True, adaptive=True)
        for penalty in ({"factors": factors}, {"groups": Groups(np.arange(10), factors)})
    )
    np.testing.assert_allclose(grouped.errors, plain.errors)
    np.testing.assert_allclose(grouped.path.coefs, plain.path.coefs, atol=1e-10)
