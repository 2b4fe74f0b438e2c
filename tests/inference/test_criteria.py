from math import comb, lgamma, log

import numpy as np
import pytest
from sklearn.linear_model import LassoLarsIC

from riata._design import CentredMoments, design_of
from riata._inference.criteria import choose_by_criterion
from riata._objective import Groups
from riata._path import solve_path
from simulations.data import World
from tests.oracle import correlated
from tests.problems import posed


@pytest.mark.parametrize("criterion", ["aic", "bic"])
def test_values_and_noise_equal_scikit_learns_at_its_alphas(criterion):
    X, y = correlated(120, 15)
    peer = LassoLarsIC(criterion).fit(X, y)
    # Just above each knot, so that rounding does not decide whether its column is in.
    choice = choose_by_criterion(*posed(X, y, alphas=peer.alphas_ * (1 + 1e-8)), criterion)
    assert choice.noise_variance == pytest.approx(peer.noise_variance_)
    np.testing.assert_allclose(choice.values, peer.criterion_, rtol=1e-7)
    np.testing.assert_allclose(choice.path.coefs[choice.index], peer.coef_, atol=1e-6)


def test_extended_bic_adds_twice_the_log_of_the_number_of_subsets():
    problem = posed(*correlated(60, 300))
    bic, ebic = (choose_by_criterion(*problem, name, 2.0) for name in ("bic", "ebic"))
    subsets = [log(comb(300, size)) for size in np.count_nonzero(bic.path.coefs, axis=1)]
    np.testing.assert_allclose(ebic.values - bic.values, 2 * np.array(subsets), atol=1e-8)


@pytest.mark.parametrize("penalty", [{}, {"bounds": (-0.3, 0.3)}, {"l1_ratio": 0.3}])
def test_degrees_of_freedom_are_the_divergence_of_the_fit(penalty):
    X, y = correlated(25, 8)
    X, step = np.c_[X, X[:, :2], X[:, 2] + X[:, 3]], 1e-6
    design, candidate = posed(X, y, alphas=[0.41, 0.13, 0.017], **penalty)
    choice = choose_by_criterion(design, candidate)
    divergence = np.zeros(3)
    for row, nudge in enumerate(step * np.eye(25)):
        moved = solve_path(posed(X, y + nudge)[0], *candidate)
        change = (
            (moved.coefs - choice.path.coefs) @ X[row] + moved.intercepts - choice.path.intercepts
        )
        divergence += change / step
    np.testing.assert_allclose(choice.degrees_of_freedom + 1, divergence, atol=1e-4)


@pytest.mark.parametrize(("l1_ratio", "within"), [(1, 0), (0.6, 0.3)])
@pytest.mark.parametrize(("p", "size"), [(8, 3), (90, 10)], ids=["tall", "wide"])
def test_with_groups_the_degrees_of_freedom_are_the_divergence_too(p, size, l1_ratio, within):
    (X, y), step = correlated(25, p), 1e-4
    X = np.c_[X * np.geomspace(0.5, 2, p), np.eye(3)[np.arange(25) % 3], X[:, 0]]
    groups = Groups(np.r_[np.arange(p) // size, -1, -1, -1, 0], within_ratio=within)
    design, candidate = posed(X, y, alphas=[0.41, 0.13, 0.017], l1_ratio=l1_ratio, groups=groups)
    choice = choose_by_criterion(design, candidate, "aic", 1.0)
    assert p < 25 or np.count_nonzero(choice.path.coefs[-1]) > 25

    def fitted(response):
        fits = solve_path(posed(X, response)[0], *candidate)
        return fits.coefs @ X.T + fits.intercepts[:, None]

    slopes = [(fitted(y + each) - fitted(y - each)) @ each for each in step * np.eye(25)]
    divergence = np.sum(slopes, axis=0) / (2 * step**2)
    np.testing.assert_allclose(choice.degrees_of_freedom + 1, divergence, atol=2e-3)
    errors = np.square(y - fitted(y)).sum(axis=1)
    expected = 25 * log(2 * np.pi) + errors + 2 * choice.degrees_of_freedom
    np.testing.assert_allclose(choice.values, expected)
    from_moments = choose_by_criterion(design_of(CentredMoments.of(X, y)), candidate, "aic", 1.0)
    np.testing.assert_allclose(from_moments.values, expected, rtol=1e-6)


@pytest.mark.parametrize("within", [0.0, 0.5])
def test_extended_bic_counts_subsets_of_groups_and_then_of_their_columns(within):
    groups = Groups(np.arange(300) // 3, np.r_[np.inf, np.ones(99)], within)
    problem = posed(*correlated(60, 300), alphas=10, eps=0.1, groups=groups)
    bic, ebic = (choose_by_criterion(*problem, name, 2.0) for name in ("bic", "ebic"))
    subsets = []
    for active in bic.path.coefs.reshape(10, 100, 3) != 0:
        count = active.any(axis=1).sum()
        half = 1.5 * count  # The count of subsets of the columns stops growing there.
        inside = min(active.sum(), half) if within else 0
        of_columns = lgamma(3 * count + 1) - lgamma(inside + 1) - lgamma(3 * count - inside + 1)
        subsets.append(log(comb(99, count)) + of_columns)
    np.testing.assert_allclose(ebic.values - bic.values, 2 * np.array(subsets), atol=1e-8)


def test_noise_is_estimated_with_groups_and_no_rows_to_spare():
    rng, groups, noises = np.random.default_rng(0), Groups(np.arange(300) // 5), []
    for _ in range(8):
        X = rng.standard_normal((100, 300))
        y = X[:, :10].sum(axis=1) + rng.standard_normal(100)
        noises.append(choose_by_criterion(*posed(X, 3 * y, alphas=1, groups=groups)).noise_variance)
    assert np.mean(noises) == pytest.approx(9, rel=0.2)


@pytest.mark.parametrize("world", [World(100, 400, k=5), World(100, 400, k=0), World(100, 95, k=5)])
def test_noise_is_estimated_with_no_rows_to_spare(world):
    draws = [world.draw(seed) for seed in range(10)]
    noises = [choose_by_criterion(*posed(X, 3 * y, alphas=1)).noise_variance for X, y, _ in draws]
    assert np.mean(noises) == pytest.approx(9, rel=0.2)


def test_moments_and_weights_give_what_repeated_rows_do():
    X, y = correlated(40, 50)
    counts = np.arange(40) % 3
    design, candidate = posed(np.repeat(X, counts, axis=0), np.repeat(y, counts))
    expected = choose_by_criterion(design, candidate).values
    for other in (posed(X, y, counts)[0], design_of(CentredMoments.of(X, y, counts))):
        np.testing.assert_allclose(choose_by_criterion(other, candidate).values, expected)


@pytest.mark.parametrize("shape", [(50, 6), (50, 300)])
def test_no_noise_and_constant_y_have_finite_criteria(shape):
    X, _ = correlated(*shape)
    exact = choose_by_criterion(*posed(X, X[:, 1] - X[:, 4]))
    assert np.flatnonzero(exact.path.coefs[exact.index]).tolist() == [1, 4]
    assert np.isfinite(choose_by_criterion(*posed(X, np.ones(50))).values).all()


def test_bad_arguments_are_named():
    X, y = correlated(20, 3)
    with pytest.raises(ValueError, match="criterion must be"):
        choose_by_criterion(*posed(X, y), "cp")
    with pytest.raises(ValueError, match="noise_variance must be"):
        choose_by_criterion(*posed(X, y), "aic", 0.0)
    with pytest.raises(ValueError, match="count as repeats"):
        choose_by_criterion(*posed(X, y, np.full(20, 0.05)))
