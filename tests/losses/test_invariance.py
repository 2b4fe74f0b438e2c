"""Changes to a problem whose effect on the optimum is known, for every loss."""

import numpy as np
import pytest
from scipy import sparse

import riata
from tests.losses.oracle import assert_optimal
from tests.losses.routes import ROUTES, taking
from tests.losses.samples import (
    EVERY_LOSS,
    SHAPES,
    SHORT,
    assert_same,
    in_long_runs,
    offsets,
    sample,
)

pytestmark = EVERY_LOSS


@pytest.fixture(params=["usual", "passes", "wide", *in_long_runs("conjugate", "sparse")])
def problem(name, request):
    """X, y, and a function that fits them or a variant, by one of the routes."""
    X, y, options = sample(name, *((40, 170) if request.param == "wide" else (90, 6)))

    def fit(X, y, **changes):
        with taking(request.param if request.param in ROUTES else "usual"):
            stored = sparse.csr_array(X) if request.param == "sparse" else X
            return riata.fit_path(stored, y, **{**options, **SHORT, **changes})

    return X, y, fit


def test_whole_weights_equal_repeating_and_dropping_rows(name, problem):
    X, y, fit = problem
    counts, offset = np.arange(len(y)) % 4, offsets(name, len(y))
    X[0] = offset[0] = 1e12  # A dropped row must not reach the result even through rounding.
    X_long, y_long, offset_long = (each.repeat(counts, axis=0) for each in (X, y, offset))
    found = fit(X, y, sample_weight=counts, offset=offset, standardize=True)
    assert_same(found, fit(X_long, y_long, offset=offset_long, standardize=True))


def test_the_unit_of_fractional_weights_does_not_matter(problem):
    X, y, fit = problem
    weights = np.linspace(0.1, 1, len(y))
    assert_same(fit(X, y, sample_weight=weights * 1e-12), fit(X, y, sample_weight=weights))


def test_the_order_of_the_rows_does_not_matter(problem):
    X, y, fit = problem
    assert_same(fit(X[::-1], y[::-1]), fit(X, y))


def test_copied_columns_leave_a_lassos_predictions_unchanged(problem):
    X, y, fit = problem
    wider = np.hstack([X, X[:, :2], -X[:, :1]])
    found, expected = fit(wider, y, l1_ratio=1).predict(wider), fit(X, y, l1_ratio=1).predict(X)
    np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-5)


def test_an_elastic_net_shares_a_coefficient_equally_between_copies(problem):
    X, y, fit = problem
    originals, copies = np.split(fit(np.hstack([X, X]), y).coefs, 2, axis=-1)
    assert originals.any()
    np.testing.assert_allclose(originals, copies, atol=1e-5)


def test_constant_and_excluded_columns_get_zero_and_change_nothing(problem):
    X, y, fit = problem
    wider = np.column_stack([X, np.full((len(y), 3), [0, 0.1, 1e9]), X[:, 0]])
    found = fit(wider, y, standardize=True, penalty_factor=[1] * X.shape[1] + [1, 0, 1, np.inf])
    assert not found.coefs[..., -4:].any()
    np.testing.assert_allclose(found.coefs[..., :-4], fit(X, y, standardize=True).coefs, atol=1e-5)


def test_standardised_fits_ignore_the_units_and_means_of_columns(problem):
    X, y, fit = problem
    units = np.geomspace(1e-30, 1e30, X.shape[1])
    found, expected = fit((X + 1e6) * units, y, standardize=True), fit(X, y, standardize=True)
    np.testing.assert_allclose(found.alphas, expected.alphas, rtol=1e-7)
    np.testing.assert_allclose(found.coefs * units, expected.coefs, atol=1e-5)


def test_a_constant_offset_moves_only_the_intercept(name, problem):
    X, y, fit = problem
    found, expected = fit(X, y, offset=np.full_like(offsets(name, len(y)), 30)), fit(X, y)
    shift = 0 if name in ("multinomial", "efron", "breslow") else 30
    np.testing.assert_allclose(found.coefs, expected.coefs, atol=1e-5)
    np.testing.assert_allclose(found.intercepts + shift, expected.intercepts, atol=1e-5)


def test_bounds_are_met_exactly(problem):
    X, y, fit = problem
    path = fit(3 * X, y, bounds=(-0.03, 0.07))
    assert (path.coefs.min(), path.coefs.max()) == (-0.03, 0.07)
    assert_optimal(path, 3 * X, y, l1_ratio=0.8, bounds=(-0.03, 0.07))


def test_a_single_alpha_gets_the_paths_answer(problem):
    X, y, fit = problem
    path = fit(X, y)
    np.testing.assert_allclose(fit(X, y, alphas=path.alphas[-1:]).coefs[0], path.coefs[-1], 0, 2e-5)


def test_a_path_starts_where_the_first_penalised_column_enters(name, problem):
    X, y, fit = problem
    options = {"penalty_factor": np.arange(X.shape[1]), "offset": offsets(name, len(y))}
    path = fit(X, y, alphas=2, eps=0.999, **options)
    assert not path.coefs[0, ..., 1:].any()
    assert path.coefs[1, ..., 1:].any()


@SHAPES
@pytest.mark.parametrize("l1_ratio", [1, 0.5, 0])
def test_a_path_to_the_default_depth_meets_the_conditions(name, shape, l1_ratio):
    X, y, options = sample(name, *shape)
    options["l1_ratio"] = l1_ratio
    assert_optimal(riata.fit_path(X, y, alphas=12, **options), X, y, **options)
