import sqlite3

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import metrics

from riata._response.links import LINKS
from riata._response.metrics import MAE, MSE, R2, RMSE

VALUES = np.array([0.02, 1.0, 3.5, 12_000.0])
PEERS = {
    "mse": metrics.mean_squared_error,
    "rmse": metrics.root_mean_squared_error,
    "mae": metrics.mean_absolute_error,
    "r2": metrics.r2_score,
}


@pytest.mark.parametrize("link", LINKS.values(), ids=LINKS)
def test_a_link_is_undone_by_its_inverse_and_by_its_sql(link):
    linear = link.apply(VALUES)
    assert_allclose(link.inverse(linear), VALUES)
    assert_allclose(link.shifted(VALUES, 0.3), link.inverse(linear + 0.3))
    database = sqlite3.connect(":memory:")
    database.create_function("EXP", 1, np.exp)  # Some builds have no mathematical functions.
    query = f"SELECT {link.inverse_sql} FROM (SELECT ? AS x)"
    assert_allclose([database.execute(query, [x]).fetchone()[0] for x in linear], VALUES)
    database.close()


@pytest.mark.parametrize("metric", [MSE, RMSE, MAE, R2], ids=lambda metric: metric.key)
def test_a_metric_of_mean_losses_is_scikit_learns(metric):
    actual, noise, weights = np.random.default_rng(0).uniform(size=(3, 50))
    predicted, best_constant = actual + noise / 5, np.average(actual, weights=weights)
    loss, null_loss = (
        np.average(metric.row_loss(actual, each), weights=weights)
        for each in (predicted, best_constant)
    )
    expected = PEERS[metric.key](actual, predicted, sample_weight=weights)
    assert_allclose(metric.value(loss, null_loss), expected)
