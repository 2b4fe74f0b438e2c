import numpy as np
import pytest
from scipy import sparse

import riata
from tests.losses.samples import LONG, in_long_runs, sample


@pytest.mark.parametrize(
    "name",
    [
        "logistic",
        "efron",
        *in_long_runs("multinomial", "poisson", "gamma", "tweedie", "huber", "breslow"),
    ],
)
def test_the_true_columns_are_selected(name):
    X, y, options = sample(name, 500, 30)
    result = riata.stability_selection(X, y, random_state=0, loss=options["loss"])
    assert result.selected[:3].all()
    assert result.selected[3:].sum() <= 1
    assert result.probabilities.sum() == pytest.approx(result.picks)


@LONG
def test_the_form_and_units_of_the_data_do_not_change_the_choices():
    X, y, _ = sample("logistic", 120, 12)
    other, labels = sparse.csr_array(X * np.geomspace(1e-4, 1e4, 12) + 5), np.array(["a", "b"])[y]
    found = riata.stability_selection(other, labels, random_state=0, loss="logistic")
    expected = riata.stability_selection(X, y, random_state=0, loss="logistic")
    np.testing.assert_array_equal(found.probabilities, expected.probabilities)


@pytest.mark.parametrize("name", ["logistic", *in_long_runs("poisson", "efron")])
def test_a_half_with_no_cases_picks_nothing(name):
    X, y, options = sample(name, 40)
    cases = y[:, 1] if name == "efron" else y
    cases[:] = np.arange(40) == X[:, 0].argmax()
    result = riata.stability_selection(X, y, random_state=0, loss=options["loss"])
    assert 0 < result.probabilities.max() <= 0.5


@LONG
def test_nothing_is_selected_from_constants():
    X, y, _ = sample("logistic", 20)
    assert not riata.stability_selection(0 * X, y, loss="logistic").probabilities.any()
