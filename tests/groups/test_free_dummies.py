"""A full set of unpenalised dummies leaves the objective flat in one direction."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import riata
from tests.groups.samples import KINDS, outcome
from tests.losses.routes import taking

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

LABELS = np.array([0] * 4 + [1] * 3)


def dummies_and_numbers(name, noise=0.0):
    rng = np.random.default_rng(0)
    dummies = np.eye(4)[rng.integers(4, size=300)] + noise * rng.standard_normal((300, 4))
    X = np.column_stack([dummies, rng.standard_normal((300, 3))])
    return X, outcome(name, X @ [0.1, 0.2, 0.3, 0.4, 0.7, 0.7, 0])


def freeing(is_grouped, kept=slice(None)):
    if is_grouped:
        return {"feature_groups": LABELS[kept], "group_weights": {0: 0}}
    return {"penalty_factor": LABELS[kept]}


@pytest.mark.parametrize("name", KINDS)
@pytest.mark.parametrize("is_grouped", [True, False], ids=["groups", "factors"])
def test_the_path_is_that_without_one_dummy_and_does_not_drift(name, is_grouped):
    X, y = dummies_and_numbers(name)
    path = riata.fit_path(X, y, **KINDS[name], **freeing(is_grouped))
    without = riata.fit_path(X[:, 1:], y, **KINDS[name], **freeing(is_grouped, slice(1, None)))
    assert_allclose(path.coefs[..., 4:], without.coefs[..., 3:], atol=1e-5)
    gaps_between_levels = np.ptp(np.insert(without.coefs[..., :3], 0, 0, axis=-1), axis=-1)
    assert np.abs(path.coefs[..., :4]).max() <= gaps_between_levels.max() + 1e-5


@pytest.mark.parametrize(("layout", "route"), [(sparse.csr_array, "usual"), (np.array, "passes")])
def test_sparse_rows_and_passes_hold_the_same_dummy_at_zero(layout, route):
    X, y = dummies_and_numbers("logistic")
    expected = riata.fit_path(X, y, loss="logistic", **freeing(True))
    with taking(route):
        found = riata.fit_path(layout(X), y, loss="logistic", **freeing(True))
    assert np.count_nonzero(found.coefs[:, :4].any(axis=0)) == 3
    assert_allclose(found.coefs, expected.coefs, atol=1e-5)


def test_dummies_that_are_only_nearly_dependent_are_all_used():
    X, y = dummies_and_numbers("squared", noise=1e-4)
    found = riata.fit_path(X, y, alphas=[1e3], **freeing(True))
    solution = np.linalg.lstsq(np.column_stack([X[:, :4], np.ones(300)]), y)[0]
    assert_allclose(found.coefs[0, :4], solution[:4], rtol=1e-5)
