"""A model of whole columns is exported and explained as any other is."""

import numpy as np
import pytest

from tests.export.outcomes import assert_same_columns
from tests.workflow.test_whole_columns import TABLE, fit


@pytest.mark.parametrize("loss", ["squared", "multinomial"])
def test_the_query_predicts_from_the_kept_columns_alone(dialect, loss):
    model = fit(loss, alpha=0.1, force="sold")
    kept = model.to_dict()["kept_columns"]
    assert "shade" not in kept
    assert_same_columns(dialect, model, TABLE.select(kept))


def test_the_effects_of_the_kept_columns_sum_to_the_prediction():
    model = fit("squared", alpha=0.05)
    explained, kept = model.explain(TABLE), model.to_dict()["kept_columns"]
    assert {name.removeprefix("effect:") for name in explained.columns[2:]} == set(kept)
    np.testing.assert_allclose(explained[:, 1:].sum_horizontal(), explained["prediction"])
