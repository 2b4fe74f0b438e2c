"""A loss's `Path`: its shapes, its predictions and its pickle."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, special

import riata
from tests.losses.samples import EVERY_LOSS, SHORT, assert_same, offsets, sample

pytestmark = EVERY_LOSS

MEANS = {
    "logistic": special.expit,
    "multinomial": lambda eta: special.softmax(eta, axis=-1),
    "huber": np.asarray,
}


def test_arrays_have_an_axis_for_classes_only_if_multinomial(name):
    X, y, options = sample(name)
    path, classes = riata.fit_path(X, y, **SHORT, **options), (3,) * (name == "multinomial")
    assert path.coefs.shape == (5, *classes, 6)
    assert path.intercepts.shape == (5, *classes)
    assert path.gaps.shape == path.converged.shape == (5,)
    assert path.predict(X[:0]).shape == (0, 5, *classes)
    assert (path.classes is not None) == (name in ("logistic", "multinomial"))


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array, pd.DataFrame])
def test_predictions_are_the_means_with_each_rows_offset(name, layout):
    X, y, options = sample(name)
    offset = offsets(name, 90)
    path = riata.fit_path(X, y, offset=offset, **SHORT, **options)
    eta, mean = np.tensordot(X, path.coefs, (1, -1)) + path.intercepts, MEANS.get(name, np.exp)
    for given, added in ((offset, offset[:, None]), (0, 0)):
        np.testing.assert_allclose(path.predict(layout(X), given), mean(eta + added), rtol=1e-11)


def test_a_missing_or_bad_offset_is_refused_at_prediction(name):
    X, y, options = sample(name)
    offset = offsets(name, 90)
    path = riata.fit_path(X, y, offset=offset, **SHORT, **options)
    for bad in (None, offset[1:], offset * np.nan):
        with pytest.raises(ValueError, match="offset"):
            path.predict(X, bad)


@pytest.mark.filterwarnings("error")
def test_rows_far_outside_the_data_get_finite_predictions(name):
    X, y, options = sample(name)
    assert np.isfinite(riata.fit_path(X, y, **SHORT, **options).predict(X * 1e4)).all()


def test_a_pickle_predicts_the_same_and_leaves_the_rows_out(name):
    X, y, options = sample(name, 2_000)
    offset = offsets(name, len(y))
    path = riata.fit_path(X, y, offset=offset, **SHORT, **options)
    stored = pickle.dumps(path)
    copy = pickle.loads(stored)
    assert len(stored) < 8 * len(y)
    assert copy.loss == path.loss
    np.testing.assert_array_equal(copy.classes, path.classes)
    np.testing.assert_array_equal(copy.predict(X, offset), path.predict(X, offset))


def test_a_paths_loss_can_be_given_back(name):
    X, y, options = sample(name)
    path = riata.fit_path(X, y, loss="huber" if name == "huber" else options["loss"], **SHORT)
    assert_same(riata.fit_path(X, y, loss=path.loss, **SHORT), path)
