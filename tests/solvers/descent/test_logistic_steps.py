"""At a given rate each solver takes the steps of a hand-written logistic regression."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from riata._objective.losses import Huber, Multinomial, Tweedie
from riata._solvers.descent import dense, stochastic
from riata._solvers.descent import sparse as sparse_rows
from riata.solvers import SGD, DivergenceError, GradientDescent, MiniBatch, Subgradient
from tests.solvers.descent.by_hand import descend, sigmoid
from tests.solvers.descent.two_classes import Case, noisy_classes

X, y = noisy_classes(50, 7)
X = X * (np.random.default_rng(1).random(X.shape) < 0.4)
# Each solver with its batch size.
KINDS = [(GradientDescent, 50), (Subgradient, 50), (MiniBatch, 32), (SGD, 1)]
FORMS = [np.asarray, sparse.csr_array]


def assert_same(fits, w, b):
    assert_allclose([*fits.coefs[0], fits.intercepts[0]], [*w, b], rtol=1e-10, atol=1e-13)
    assert_array_equal(fits.coefs[0] == 0, w == 0)


def test_gradient_descent_is_the_learners_loop():
    w, b, history = np.zeros(7), 0.0, []
    for _ in range(300):
        r = sigmoid(X @ w + b) - y
        w, b = w - 0.5 * X.T @ r / len(y), b - 0.5 * r.mean()
        p = sigmoid(X @ w + b)
        history.append(-np.mean(y * np.log(p) + (1 - y) * np.log(1 - p)))
    fits = Case(X, y).fit(GradientDescent(0.5, 300))
    assert_same(fits, w, b)
    assert_allclose(fits.losses[0], history, rtol=1e-13)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("kind", "size"), KINDS)
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_every_option_enters_the_update_as_written(kind, size, form, fit_intercept):
    rng = np.random.default_rng(2)
    start, factors = rng.uniform(-0.3, 0.5, 7), np.array([0, 1, 2, 1, 8, 1, 0.5])
    options = {
        "weights": rng.uniform(0.2, 2, 50),
        "offsets": rng.standard_normal(50),
        "bounds": (-0.3, 0.5),
        "fit_intercept": fit_intercept,
    }
    case = Case(X, y, 0.04, 0.5, factors=factors, **options)
    fits = case.fit(kind(0.3, 6, decay=0.3, start=start), form, random_state=5)
    l1 = l2 = 0.02 * factors
    options |= {"start": start, "decay": 0.3, "sign": kind is Subgradient, "mean": sigmoid}
    assert_same(fits, *descend(X, y, l1, l2, 0.3, 6, size, 5, **options))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("kind", "size"), KINDS)
def test_standardising_steps_on_the_standardised_columns(kind, size, form):
    raw = X * np.geomspace(1e-3, 1e3, 7)
    means, scales = raw.mean(axis=0), raw.std(axis=0)
    fits = Case(raw, y, 0.04, 0.5, standardize=True).fit(kind(0.1, 4), form)
    options = {"sign": kind is Subgradient, "mean": sigmoid}
    w, b = descend((raw - means) / scales, y, 0.02, 0.02, 0.1, 4, size, **options)
    assert_same(fits, w / scales, b - means @ (w / scales))


@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, np.int8, sparse.csc_array])
def test_a_matrix_read_in_blocks_gives_the_same_steps_and_gap(form, monkeypatch):
    whole, weights, offsets = np.round(3 * X), np.arange(50.0) % 3, np.linspace(-1, 1, 50)
    case = Case(whole, y, 0.04, 0.5, weights, offsets, factors=np.array([0, 0, 1, 1, 1, 1, 1]))
    unblocked = case.fit(GradientDescent(epochs=25))
    monkeypatch.setattr(stochastic, "THREADED_WORK", 0)
    monkeypatch.setattr(dense, "CONVERTED_WHOLE_VALUES", 0)
    monkeypatch.setattr(dense, "CONVERTED_BLOCK_VALUES", 40)
    monkeypatch.setattr(dense, "CALL_VALUES", 40)
    monkeypatch.setattr(sparse_rows, "CALL_VALUES", 15)
    fits, kept = case.fit(MiniBatch(0.1, 4, batch_size=9), form), weights > 0
    options = {"weights": weights[kept], "offsets": offsets[kept], "mean": sigmoid}
    assert_same(fits, *descend(whole[kept], y[kept], case.l1, case.l2, 0.1, 4, 9, **options))
    (gap,) = case.fit(GradientDescent(epochs=25), form).gaps
    assert gap == pytest.approx(unblocked.gaps[0], rel=1e-9)
    assert gap < unblocked.losses[0][-1] / 2


@pytest.mark.parametrize("kind", [GradientDescent, Subgradient, MiniBatch, SGD])
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("alpha", "scale", "rate"), [(0, 1e3, 1), (10, 1, 1), (0.1, 1, 1e300)])
def test_divergence_names_the_rate_and_suggests_one_that_works(kind, form, alpha, scale, rate):
    case = Case((X + 1) * scale, y, alpha, 0.0)
    with pytest.raises(DivergenceError, match=re.escape(f"rate {rate:g} is too large")) as caught:
        case.fit(kind(rate, 1000), form)
    history = case.fit(kind(caught.value.suggested_rate, 100), form).losses[0]
    assert np.median(history[50:]) < np.log(2)


def test_a_rate_that_swings_without_blowing_up_is_named():
    case = Case(*noisy_classes(200, 3), 0.001, 0.0)
    fits = case.fit(GradientDescent(14))
    (suggested,) = re.findall(r"rate 14 is too large.* learning rate of (\S+),", fits.likely_cause)
    assert not fits.converged[0]
    assert case.fit(GradientDescent(float(suggested))).converged[0]


@pytest.mark.parametrize("loss", [Huber(), Multinomial(), Tweedie(1.5)])
def test_any_other_loss_is_refused_with_the_way_out(loss):
    with pytest.raises(ValueError, match=r"sgd solver takes the squared and logistic.*'auto'"):
        Case(X, y).fit("sgd", loss=loss)


def test_one_class_among_the_weighted_rows_is_refused():
    with pytest.raises(ValueError, match="only one class"):
        Case(X, y, weights=y).fit("gd")
