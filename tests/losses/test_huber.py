"""Huber's loss, and the delta that it finds for itself."""

import numpy as np
import pytest

import riata
from riata.losses import Huber
from tests.losses.oracle import assert_optimal
from tests.losses.routes import ROUTES, taking
from tests.losses.samples import SHAPES, SHORT, assert_same, sample

SLOPES = np.array([2, -1, 0.5, 0, 0, 3])


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("n_outliers", [0, 5, 30])
@pytest.mark.parametrize("unit", [1, 1e-6, 1e6])
def test_where_most_rows_fit_exactly_the_fit_is_theirs(route, n_outliers, unit):
    X, noise, _ = sample("huber")
    y = X @ SLOPES + 4 + 10 * noise * (np.arange(90) < n_outliers)
    with taking(route):
        path = riata.fit_path(X, y * unit, loss="huber", alphas=[0])
    assert path.converged.all()
    np.testing.assert_allclose(path.coefs[0] / unit, SLOPES, atol=1e-6)
    assert path.intercepts[0] / unit == pytest.approx(4, abs=1e-6)


@pytest.mark.parametrize("n_outliers", [0, 30])
def test_a_path_on_an_exact_fit_converges(n_outliers):
    X, noise, _ = sample("huber")
    y = X @ SLOPES + 4 + 10 * noise * (np.arange(90) < n_outliers)
    path = riata.fit_path(X, y, loss="huber")
    assert_optimal(path, X, y)
    np.testing.assert_allclose(path.coefs[-1], SLOPES, atol=1e-2)


@pytest.mark.parametrize("value", [0, 7.1])
@pytest.mark.parametrize("n_outliers", [0, 10])
@pytest.mark.parametrize("alphas", [5, [0]])
def test_a_mostly_constant_y_is_fitted_by_the_intercept(value, n_outliers, alphas):
    X, noise, _ = sample("huber")
    y = value + noise * (np.arange(90) < n_outliers)
    path = riata.fit_path(X, y, loss="huber", alphas=alphas)
    assert path.converged.all()
    np.testing.assert_allclose(path.predict(X), value, atol=1e-6)


def test_the_default_delta_is_1_345_robust_deviations_of_the_residuals():
    X, y, _ = sample("huber", 501)
    path = riata.fit_path(X, y, loss="huber", alphas=[0])
    deviation = np.median(abs(y - path.predict(X)[:, 0])) / 0.67449
    assert path.loss.delta == pytest.approx(1.345 * deviation, rel=5e-3)
    assert_optimal(path, X, y)


@SHAPES
@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_the_default_delta_follows_the_unit_of_y(shape, unit):
    X, y, _ = sample("huber", *shape)
    found, plain = (riata.fit_path(X, y * each, loss="huber", **SHORT) for each in (unit, 1))
    assert found.loss.delta / unit == pytest.approx(plain.loss.delta, rel=1e-2)
    np.testing.assert_allclose(found.coefs / unit, plain.coefs, atol=1e-2)


def test_the_default_delta_takes_whole_weights_as_repeats():
    X, y, _ = sample("huber")
    counts = np.arange(90) % 4
    repeated = riata.fit_path(X.repeat(counts, axis=0), y.repeat(counts), loss="huber", **SHORT)
    assert_same(riata.fit_path(X, y, loss="huber", sample_weight=counts, **SHORT), repeated)


@pytest.mark.parametrize("loss", ["huber", Huber(1)])
@pytest.mark.parametrize("size", [1e6, 1e12, 1e20])
def test_the_size_of_an_outlier_does_not_matter(loss, size):
    X, y, _ = sample("huber")
    found, expected = (
        riata.fit_path(X, np.append(each, y[1:]), loss=loss, alphas=[0.1, 0.01])
        for each in (size, 1e3)
    )
    assert_same(found, expected, 2e-3 if loss == "huber" else 1e-5)


@SHAPES
def test_a_delta_beyond_every_residual_gives_squared_loss(shape):
    X, y, _ = sample("huber", *shape)
    assert_same(riata.fit_path(X, y, loss=Huber(1e4), **SHORT), riata.fit_path(X, y, **SHORT))


@pytest.mark.parametrize("delta", [0, -1, np.inf, np.nan, "1"])
def test_a_delta_that_is_not_a_positive_number_is_refused(delta):
    with pytest.raises(ValueError, match="delta must be None or a finite number above 0"):
        Huber(delta)
