"""Places where a wrong answer would look like a right one."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import KFold, LeaveOneOut

import riata


def drawn(n=120):
    rng = np.random.default_rng(0)
    return rng, rng.standard_normal((n, 4))


@pytest.mark.parametrize("power", [1, 1.5])
def test_an_identity_link_that_ends_at_a_mean_of_zero_warns(power):
    rng, X = drawn(500)
    model = riata.TweedieRegressor(power=power, link="identity", alpha=0.1)
    with pytest.warns(ConvergenceWarning, match="link='log'"):
        model.fit(X, rng.poisson(np.exp(X[:, 0])))
    assert not model.converged_


@pytest.mark.parametrize("class_weight", [{0: 1, 1: 4, 2: 1}, {0: 0, 1: 1, 2: 1}])
def test_leave_one_out_scores_without_the_classes_weights(class_weight):
    rng, X = drawn()
    y = np.digitize(X[:, 0] + rng.logistic(size=len(X)), [-1, 1])
    options = {"Cs": [0.05, 1], "scoring": "deviance", "class_weight": class_weight}
    rough, exact = (
        riata.LogisticRegressionCV(cv=cv, use_legacy_attributes=False, **options).fit(X, y)
        for cv in ("loo", LeaveOneOut())
    )
    assert_allclose(rough.scores_.mean(axis=0), exact.scores_.mean(axis=0), rtol=0.01)


def test_leave_one_out_names_a_class_of_one_row():
    _, X = drawn()
    y = np.where(X[:, 0] > 0, "up", "down")
    y[5] = "odd"
    with pytest.warns(UserWarning, match="'odd' has only one row"):
        riata.LogisticRegressionCV(cv="loo", Cs=3).fit(X, y)


def test_every_fold_of_a_cox_model_reads_the_weights_alike():
    rng, X = drawn()
    y = np.column_stack([rng.integers(1, 6, len(X)), np.ones(len(X))])
    nearly_whole = rng.integers(1, 6, len(X)) + 1e-9 * (np.arange(len(X)) == 0)
    first, second = (
        riata.CoxRegressorCV(alphas=[0.1, 0.01], cv=KFold(3)).fit(X, y, sample_weight=weights)
        for weights in (nearly_whole, nearly_whole / np.pi)
    )
    assert_allclose(first.deviance_path_, second.deviance_path_, rtol=1e-6)
