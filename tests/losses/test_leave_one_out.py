"""The approximate leave-one-out deviance, against refitting without each row."""

import numpy as np
import pytest
from scipy import sparse

import riata
from riata._arrays.sample import sample_of
from riata._objective import Penalty
from riata._objective.losses import loss_named
from riata._path import Settings
from riata._response.metrics import DEVIANCE
from riata._selection.losses.leave_one_out import ByNewtonStep
from riata._selection.losses.problem import problem_of
from riata._selection.search import search
from riata._selection.trial import Candidate
from riata.losses import Huber
from tests.losses.formulas import formula_of
from tests.losses.samples import EVERY_ROW_LOSS, LONG, offsets, sample

ALPHAS = np.array([0.05, 0.005])


def approximated(X, y, loss, l1_ratio, weights=None, offset=None, alphas=ALPHAS):
    settings, data = Settings(Penalty(l1_ratio)), sample_of(X, y, loss_named(loss), weights, offset)
    holdout = ByNewtonStep(problem_of(data, True, settings, alphas), data)
    (choice,) = search(holdout, [Candidate(settings, alphas)], DEVIANCE)
    return choice.losses


def deviances(X, y, loss, l1_ratio, weights, offset, alphas=ALPHAS):
    """Return the mean deviance of the fit to all the rows, and of the fits without each."""

    def linear(weights_left):
        """The penalty keeps its weight against the sum of the losses."""
        options = {"loss": loss, "l1_ratio": l1_ratio, "offset": offset}
        raised = alphas * weights.sum() / weights_left.sum()
        path = riata.fit_path(X, y, sample_weight=weights_left, alphas=raised, **options)
        eta = np.tensordot(X, path.coefs, (1, -1)) + path.intercepts + offset[:, None]
        return eta.reshape(len(y), len(alphas), -1)

    rows, formula = np.arange(len(y)), formula_of(loss, y, weights)
    held_out = np.array([linear(weights * (rows != row))[row] for row in rows])
    return [
        np.array([2 * formula.at(eta[:, place]).value for place in range(len(alphas))])
        for eta in (linear(weights), held_out)
    ]


@EVERY_ROW_LOSS
@pytest.mark.parametrize(
    ("l1_ratio", "is_weighted"), [(1, False), pytest.param(0, True, marks=LONG)]
)
def test_the_step_finds_nearly_all_the_optimism_that_refits_do(name, l1_ratio, is_weighted):
    X, y, options = sample(name, 90, 3)
    weights = 0.5 + np.arange(90) % 3 * is_weighted
    problem = X, y, options["loss"], l1_ratio, weights, offsets(name, 90)
    fitted, refitted = deviances(*problem)
    np.testing.assert_allclose(approximated(*problem) - fitted, refitted - fitted, rtol=0.1)


@pytest.mark.parametrize("shape", [(30, 5), (20, 60)])
def test_the_step_is_exact_for_a_quadratic_loss(shape):
    X, y, _ = sample("huber", *shape)
    problem = X, y, Huber(1e6), 0, np.linspace(0.5, 2, len(y)), offsets("huber", len(y))
    alphas = np.array([3.0, 1.0])
    expected = deviances(*problem, alphas)[1]
    np.testing.assert_allclose(approximated(*problem, alphas), expected, rtol=1e-5)


@EVERY_ROW_LOSS
def test_sparse_storage_copies_and_rows_of_no_weight_change_nothing(name):
    X, y, options = sample(name)
    kept, other = np.arange(90) % 5 > 0, sparse.csr_array(np.hstack([X, X[:, :2]]))
    found = approximated(other, y, options["loss"], 1, kept * 1.0)
    np.testing.assert_allclose(found, approximated(X[kept], y[kept], options["loss"], 1), rtol=1e-5)


def test_cox_is_refused():
    X, y, _ = sample("efron")
    with pytest.raises(ValueError, match="a loss other than Cox's"):
        approximated(X, y, "cox", 1)
