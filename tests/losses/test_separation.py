"""With no finite optimum there is a warning that says why, and with one there is not."""

import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning

import riata
from riata.losses import Tweedie
from tests.losses.oracle import assert_optimal
from tests.losses.routes import ROUTES, taking
from tests.losses.samples import EVERY_LOSS, sample

IN_ORDER = [[1, 1], [2, 1], [3, 1], [4, 1]]


@pytest.fixture(params=ROUTES, autouse=True)
def _route(request):
    with taking(request.param):
        yield


def test_a_lasso_on_separated_classes_is_finite():
    path = riata.fit_path(np.c_[[-2, -1, 1, 2]], [0, 0, 1, 1], loss="logistic", alphas=[0.1])
    assert path.coefs.item() == pytest.approx(1.778305, abs=2e-6)
    assert path.intercepts.item() == pytest.approx(0, abs=1e-7)


def test_a_lasso_on_events_in_the_order_of_a_column_is_finite():
    path = riata.fit_path(np.c_[[4, 3, 2, 1]], IN_ORDER, loss="cox", alphas=[1e-3])
    assert path.coefs.item() == pytest.approx(6.620517, abs=2e-6)


@pytest.mark.parametrize(
    ("loss", "x", "y"),
    [
        ("logistic", [-2, -1, 1, 2], [0, 0, 1, 1]),
        ("logistic", [0, 0, 0, 1, 1], [0, 1, 0, 1, 1]),
        ("multinomial", [1, 2, 3, 4, 5, 6], [0, 0, 1, 1, 2, 2]),
        ("multinomial", [0, 0, 0, 1, 1], [0, 1, 2, 1, 2]),
        ("poisson", [0, 0, 1, 1], [1, 3, 0, 0]),
        (Tweedie(1.5), [0, 0, 1, 1], [1, 3, 0, 0]),
        ("cox", [4, 3, 2, 1], IN_ORDER),
        ("cox", [1, 0, 0, 0], IN_ORDER),
    ],
)
@pytest.mark.parametrize("unit", [1, 1e-6, 1e6])
def test_separation_at_alpha_zero_is_named(loss, x, y, unit):
    with pytest.warns(ConvergenceWarning, match="separation") as caught:
        path = riata.fit_path(np.c_[x] * unit, y, loss=loss, alphas=[0.01 * unit, 0])
    assert len(caught) == 1
    assert path.converged.tolist() == [True, False]
    assert np.isfinite(path.coefs).all()


@pytest.mark.parametrize("alphas", [5, [0.05]])
@pytest.mark.parametrize("name", ["logistic", "multinomial", "poisson", "tweedie", "efron"])
def test_separation_by_an_unpenalised_column_is_named(name, alphas):
    X, y, options = sample(name)
    rows = np.flatnonzero(y[:, 1] == 0 if name == "efron" else y == 0)[:3]
    X[:, 5] = np.isin(np.arange(len(y)), rows)
    with pytest.warns(ConvergenceWarning, match="separation"):
        path = riata.fit_path(X, y, alphas=alphas, penalty_factor=[1] * 5 + [0], **options)
    assert not path.converged.any()


def test_a_bound_ends_separation():
    X, y = np.c_[[-2, -1, 1, 2]], [0, 0, 1, 1]
    path = riata.fit_path(X, y, loss="logistic", alphas=[0], bounds=(-np.inf, 3))
    assert path.converged.all()
    assert path.coefs.item() == 3


@EVERY_LOSS
@pytest.mark.parametrize("seed", range(3))
def test_a_full_set_of_dummies_at_alpha_zero_is_not_separation(name, seed):
    X, y, options = sample(name, 150, seed=seed)
    X[:, 3:] = np.eye(3)[np.arange(150) % 3]
    assert_optimal(riata.fit_path(X, y, alphas=[0], **options), X, y, **options)


@pytest.mark.parametrize("loss", ["gamma", "poisson", Tweedie(1.5)])
@pytest.mark.parametrize("unit", [1e-12, 1e12])
def test_amounts_far_from_one_with_no_intercept_are_not_separation(loss, unit):
    X, y, _ = sample("gamma")
    X[:, 5], options = 1, {"loss": loss, "fit_intercept": False}
    found = riata.fit_path(X, y * unit, alphas=[0], **options)
    expected = riata.fit_path(X, y, alphas=[0], **options).coefs + np.log(unit) * np.eye(6)[5]
    np.testing.assert_allclose(found.coefs, expected, atol=1e-6)


@pytest.mark.parametrize("loss", ["cox", "poisson"])
def test_one_row_that_carries_little_still_separates(loss):
    rng, n = np.random.default_rng(0), 30_000
    X, weights = np.column_stack([rng.standard_normal(n), np.arange(n) == 0]), np.ones(n)
    if loss == "cox":
        y = np.column_stack([np.arange(n).clip(1), np.arange(n) > 0])
    else:
        y, weights[0] = rng.poisson(2, n) * (np.arange(n) > 0), 1e-5
    with pytest.warns(ConvergenceWarning, match="separation"):
        riata.fit_path(X, y, loss=loss, alphas=[0], sample_weight=weights)
