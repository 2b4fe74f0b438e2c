import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import lars_path

import riata
from riata._design import CentredMoments, Rows
from riata._inference.halves import choices_by_halves, on_halves, stand_ins
from riata._inference.stability import _first_to_enter, plan_for
from simulations.data import World
from tests.oracle import correlated
from tests.problems import posed


@pytest.mark.parametrize("p", [3, 10, 100, 1_000, 20_000])
@pytest.mark.parametrize("allowed", [0.2, 1, 5])
def test_the_plan_keeps_the_published_bound(p, allowed):
    picks, threshold, _ = plan_for(400, p, allowed)
    if threshold <= 0.75:
        constant = 1 / (2 * (2 * threshold - 1 - 1 / 100))
    else:
        constant = 4 * (1 - threshold + 1 / 100) / (1 + 1 / 50)
    assert constant * picks**2 / p <= allowed * (1 + 1e-12)
    assert 0.5 + min((picks / p) ** 2, 0.01 + 0.75 * (picks / p) ** 2) < threshold <= 1


def test_a_half_picks_the_first_columns_of_the_path():
    X, y = correlated(80, 300, k=12)
    order = lars_path((X - X.mean(axis=0)) / X.std(axis=0), y - y.mean(), max_iter=8)[1]
    assert set(np.flatnonzero(_first_to_enter(None, 8, [], Rows.checked(X, y)))) == set(order)


def test_halves_are_complementary_and_keep_parts_whole():
    rows, parts = Rows.checked(*correlated(30, 30)), np.arange(30) // 3
    halves = on_halves(lambda half: half.weights > 0, rows, 4, np.random.default_rng(0), parts)
    assert (halves[::2] == ~halves[1::2]).all()
    assert (halves.sum(axis=1) == 15).all()
    assert (halves == halves[:, parts * 3]).all()


def test_true_columns_are_selected_whatever_the_form_and_units():
    X, y, truth = World(120, 40, k=3, rho=0).draw(0)
    result = riata.stability_selection(X, y, random_state=0)
    assert result.selected[truth != 0].all()
    assert result.probabilities.sum() == pytest.approx(result.picks)
    for other in (sparse.csr_array(X), pd.DataFrame(X * np.geomspace(1e-4, 1e4, 40) + 5)):
        again = riata.stability_selection(other, y, random_state=0)
        np.testing.assert_array_equal(again.probabilities, result.probabilities)
    other = riata.stability_selection(X, y, random_state=np.random.RandomState(1))
    assert (other.probabilities != result.probabilities).any()


def test_nothing_is_selected_from_constants():
    X, y = correlated(20, 5)
    assert not riata.stability_selection(X, 0 * y).probabilities.any()
    assert not riata.stability_selection(0 * X, y).probabilities.any()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"false_positives": 0}, "false_positives must be"),
        ({"false_positives": 1e-9}, "the least that false_positives can be"),
        ({"random_state": "a"}, "random_state must be"),
        ({"y": np.ones((20, 2))}, "y must have one column"),
        ({"X": np.full((20, 2), np.nan)}, "X contains NaN at row 0"),
        ({"X": np.eye(4), "y": np.ones(4)}, "at least 8 rows"),
    ],
)
def test_bad_arguments_are_named(change, message):
    X, y = correlated(20, 5)
    with pytest.raises(ValueError, match=message):
        riata.stability_selection(**{"X": X, "y": y, **change})


def test_near_copies_stand_in_for_each_other_from_rows_or_moments():
    rng = np.random.default_rng(0)
    a, b, c, *noise = rng.standard_normal((6, 400))
    X = np.column_stack([a + 0.01 * noise[0], -a + 0.01 * noise[1], b, c, c])
    y, parts = a + b + noise[2], np.arange(400) % 10
    design, candidate = posed(X, y, alphas=[0.3])
    choices = choices_by_halves(Rows.checked(X, y), candidate, parts=parts)
    moments = [CentredMoments.of(X[parts == part], y[parts == part]) for part in range(10)]
    np.testing.assert_array_equal(choices_by_halves(moments, candidate), choices)
    (pair,) = stand_ins(design, choices, {name: slice(j, j + 1) for j, name in enumerate("ABCDE")})
    assert {pair.first, pair.second} == {"A", "B"}
    assert pair.correlation == pytest.approx(np.corrcoef(X.T)[0, 1])


def test_a_correlated_column_that_never_takes_the_place_of_a_true_one_is_no_stand_in():
    a, b, noise = np.random.default_rng(0).standard_normal((3, 400))
    X, y = np.column_stack([a, a + 0.5 * b]), 2 * a + noise
    design, candidate = posed(X, y, alphas=[0.1], standardize=True)
    choices = choices_by_halves(Rows.checked(X, y), candidate)
    assert choices[:, 0].all()
    assert choices[:, 1].mean() < 0.8
    assert stand_ins(design, choices, {"A": slice(0, 1), "B": slice(1, 2)}) == []
