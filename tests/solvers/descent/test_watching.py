"""Logs, callbacks, warnings, divergence and the solver objects themselves."""

import io
import pickle
import re
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from riata import Lasso, Ridge
from riata._runtime import progress
from riata.solvers import SGD, DivergenceError, GradientDescent, MiniBatch, Subgradient
from tests.oracle import Problem, correlated
from tests.solvers.descent.by_hand import fit_quietly

KINDS = [GradientDescent, Subgradient, MiniBatch, SGD]
X, y = correlated(65, 6)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("rate", ["auto", 0.01])
def test_a_callback_sees_each_epoch_with_a_true_loss_and_gap(kind, rate):
    seen, problem = [], Problem(X, y)
    least = problem.objective(0.1, Lasso(0.1).fit(X, y).coef_)
    model = fit_quietly(clone(Lasso(0.1, solver=kind(rate, 7, callback=seen.append))), X, y)
    assert [epoch.number for epoch in seen] == list(range(1, 8))
    assert_array_equal([epoch.loss for epoch in seen], model.loss_history_)
    assert_array_equal(seen[-1].coef, model.coef_)
    for epoch in seen:
        loss = (
            np.mean((X @ epoch.coef + epoch.intercept - y) ** 2) / 2 + 0.1 * abs(epoch.coef).sum()
        )
        assert epoch.loss == pytest.approx(loss, rel=1e-12)
        assert epoch.gap >= loss - least - 1e-14


def test_watching_does_not_change_the_run():
    watched = Lasso(0.01, solver=SGD(callback=lambda epoch: epoch.coef.fill(9) or 5)).fit(X, y)
    assert_array_equal(watched.coef_, Lasso(0.01, solver="sgd").fit(X, y).coef_)


def test_a_callback_stops_the_run_by_returning_true():
    model = Lasso(0.1, solver=GradientDescent(callback=lambda epoch: epoch.number == 2))
    with pytest.warns(ConvergenceWarning, match="callback stopped it at epoch 2"):
        model.fit(X, y)
    assert model.n_iter_ == 2


def test_verbose_logs_every_so_many_epochs(capsys):
    model = fit_quietly(Lasso(0.1, solver=Subgradient(0.01, 25, verbose=10)), X, y)
    out, err = capsys.readouterr()
    logged = re.findall(r"epoch (\d+): P = (\S+), gap", err)
    assert not out
    assert [number for number, _ in logged] == ["10", "20"]
    assert float(logged[1][1]) == pytest.approx(model.loss_history_[19])


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_shows_only_in_a_terminal(terminal, monkeypatch):
    class Stream(io.StringIO):
        def isatty(self):
            return terminal

    monkeypatch.setattr(progress, "QUIET_SECONDS", 0.0)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", stream := Stream())
    Lasso(0.1, solver="gd").fit(X, y)
    assert ("epochs/s" in stream.getvalue()) == terminal


@pytest.mark.parametrize("kind", KINDS)
def test_too_few_epochs_warn_once_with_the_gap(kind):
    for model, cause in (
        (Lasso(0.01, solver=kind(epochs=2)), "epochs=2"),
        (Lasso(0.01, solver=kind(epochs=9), max_iter=2), "max_iter=2"),
    ):
        with pytest.warns(ConvergenceWarning, match=cause) as caught:
            model.fit(X, y)
        assert len(caught) == 1
        assert f"gap is {model.dual_gap_:.3g}" in str(caught[0].message)
        assert (model.converged_, model.n_iter_) == (False, 2)


@pytest.mark.parametrize("kind", KINDS)
def test_a_count_of_epochs_is_kept_even_past_the_optimum(kind):
    model = Ridge(solver=kind(epochs=1500)).fit(X, y)
    assert (model.converged_, model.n_iter_, model.solver_) == (True, 1500, kind._name)


def test_a_constant_rate_that_never_settles_ends_with_a_warning_that_says_so():
    with pytest.warns(ConvergenceWarning, match="stopped improving.*never settle"):
        Ridge(solver=SGD(0.01)).fit(X, y)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    ("model", "scale", "rate"),
    [
        (Lasso(0.1), 1, 3),
        (Lasso(0.1, fit_intercept=False), 1e6, 0.01),
        (Lasso(0.1, standardize=True), 1e6, 1e300),
        (Ridge(1e4), 1, 1),
        (Ridge(1), 1e99, 1e-3),
    ],
)
def test_divergence_names_the_rate_and_suggests_one_that_works(kind, form, model, scale, rate):
    model, data = clone(model), form((X + 1) * scale)
    with pytest.raises(DivergenceError, match=re.escape(f"rate {rate:g} is too large")) as caught:
        model.set_params(solver=kind(rate, 10**9)).fit(data, y)
    error = pickle.loads(pickle.dumps(caught.value))
    assert not hasattr(model, "coef_")
    assert f"learning rate of {error.suggested_rate:g}," in str(error)
    fit_quietly(model.set_params(solver=kind(error.suggested_rate, 100)), data, y)
    assert np.median(model.loss_history_[50:]) < np.mean(y**2) / 2


def test_the_suggested_rate_keeps_a_subgradient_near_an_optimum_of_zero():
    centred = y - y.mean()
    with pytest.raises(DivergenceError) as caught:
        Lasso(100, solver=Subgradient(1, 50)).fit(X, centred)
    model = Lasso(100, solver=Subgradient(caught.value.suggested_rate, 200))
    assert fit_quietly(model, X, centred).loss_history_.max() < 1.02 * y.var() / 2


def test_a_slow_divergence_is_caught_when_the_epochs_run_out():
    ones = np.column_stack([X, np.ones(len(y))])
    limit = 2 / np.linalg.eigvalsh(ones.T @ ones / len(y))[-1]
    history = []
    with pytest.raises(DivergenceError):
        Lasso(0, solver=GradientDescent(1.01 * limit, callback=history.append)).fit(X, y)
    with pytest.raises(DivergenceError):
        Lasso(0, solver=GradientDescent(1.01 * limit, len(history) - 20)).fit(X, y)
    assert Lasso(0, solver=GradientDescent(0.99 * limit)).fit(X, y).converged_


@pytest.mark.parametrize(
    "options",
    [
        {"learning_rate": 0},
        {"learning_rate": np.nan},
        {"learning_rate": "fast"},
        {"epochs": 0},
        {"epochs": 2.5},
        {"batch_size": 0},
        {"decay": -1},
        {"decay": 0.1},
        {"start": "ones"},
        {"start": [1, np.inf]},
        {"verbose": -1},
        {"callback": 3},
    ],
)
def test_a_bad_option_is_refused_by_name(options):
    with pytest.raises(ValueError, match=f"^{next(iter(options))} "):
        MiniBatch(**options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"solver": "normal"}, "gd, subgradient, minibatch or sgd"),
        ({"solver": SGD}, "an object from riata.solvers"),
        ({"solver": SGD(start=[1, 2])}, "each of the 6 columns"),
        ({"solver": SGD(start=[1e300] * 6)}, "overflows at the start"),
        ({"solver": "sgd", "random_state": -1}, "random_state"),
    ],
)
def test_a_solver_that_does_not_fit_the_problem_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        Lasso(**options).fit(X, y)


def test_solver_objects_are_plain_values():
    solver = MiniBatch(0.1, batch_size=8, start=np.ones(2))
    assert repr(solver) == "MiniBatch(learning_rate=0.1, start=(1.0, 1.0), batch_size=8)"
    assert pickle.loads(pickle.dumps(solver)) == solver
    assert SGD() != GradientDescent()


def test_importing_the_solver_objects_compiles_nothing():
    code = "import sys, riata.solvers; print({'numba', 'scipy', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
