"""Cox's loss: ties, strata, late entry and the forms of y."""

import numpy as np
import pytest

import riata
from riata.losses import Cox
from tests.losses.oracle import assert_optimal
from tests.losses.samples import SHORT, assert_same, sample

TIES = pytest.mark.parametrize("loss", [Cox("efron"), Cox("breslow")])


@pytest.mark.parametrize(("ties", "slope"), [("breslow", 1.2935625), ("efron", 1.4062194)])
@pytest.mark.parametrize("shift", [0, 1000])
@pytest.mark.parametrize("order", [[0, 1, 2, 3, 4, 5], [5, 4, 3, 2, 1, 0], [4, 2, 5, 0, 3, 1]])
def test_tied_times_give_the_known_slope_in_any_order_and_at_any_mean(ties, slope, shift, order):
    X, y = np.c_[[1, 1, 0, 1, 0, 0]] + shift, np.c_[[1, 1, 1, 2, 2, 3], [1, 1, 1, 1, 0, 1]]
    path = riata.fit_path(X[order], y[order], loss=Cox(ties), alphas=[0])
    assert path.coefs.item() == pytest.approx(slope, abs=1e-7)


@pytest.mark.parametrize(("events", "weights"), [([0, 0, 0], None), ([0, 1, 0], [1, 0, 1])])
def test_no_events_is_refused(events, weights):
    with pytest.raises(ValueError, match="no events"):
        riata.fit_path(np.eye(3), np.c_[[1, 2, 3], events], loss="cox", sample_weight=weights)


@TIES
def test_a_stratum_with_no_events_adds_nothing_but_its_weight(loss):
    X, y, _ = sample("efron")
    y[60:, 1], alphas = 0, np.array([0.1, 0.01, 0])
    found = riata.fit_path(X, y, loss=loss, alphas=alphas, strata=["b"] * 60 + ["a"] * 30)
    expected = riata.fit_path(X[:60], y[:60], loss=loss, alphas=alphas * 90 / 60)
    np.testing.assert_allclose(found.coefs, expected.coefs, atol=1e-6)


@TIES
def test_only_the_order_of_times_matters_and_zero_is_a_time(loss):
    X, y, _ = sample("efron")
    stretched = np.column_stack([np.log(y[:, 0]), y[:, 1]])
    assert (stretched == [0, 1]).all(axis=1).any()
    found = riata.fit_path(X, stretched, loss=loss, **SHORT)
    assert_same(found, riata.fit_path(X, y, loss=loss, **SHORT))


@TIES
def test_cutting_a_row_in_two_changes_nothing(loss):
    X, y, _ = sample("efron")
    (time, event), alphas = y.T, np.array([0.1, 0.01, 0])
    cut = np.where(time > 1, time // 2, 0.5)
    halves = np.vstack([np.c_[0 * cut, cut, 0 * event], np.c_[cut, time, event]])
    found = riata.fit_path(np.vstack([X, X]), halves, loss=loss, alphas=alphas / 2)
    expected = riata.fit_path(X, y, loss=loss, alphas=alphas)
    np.testing.assert_allclose(found.coefs, expected.coefs, atol=1e-6)


@TIES
def test_strata_late_entry_and_fractional_weights_meet_the_conditions(loss):
    X, y, _ = sample("breslow")
    options = {"strata": np.arange(90) % 4, "sample_weight": np.arange(90) % 5 / 2}
    assert_optimal(riata.fit_path(X, y, loss=loss, alphas=10, **options), X, y, **options)


def test_a_column_that_is_constant_within_strata_gets_zero():
    X, y, _ = sample("efron")
    X[:, 4] = strata = np.arange(90) % 3
    path = riata.fit_path(X, y, loss="cox", strata=strata, alphas=[0.1, 0])
    np.testing.assert_allclose(path.coefs[:, 4], 0, atol=1e-9)
    assert_optimal(path, X, y, strata=strata)


def test_a_structured_array_is_read_as_event_and_time():
    X, y, options = sample("efron")
    structured = np.empty(90, dtype=[("died", bool), ("days", float)])
    structured["days"], structured["died"] = y.T
    found = riata.fit_path(X, structured, **SHORT, **options)
    assert_same(found, riata.fit_path(X, y, **SHORT, **options), 0)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": [1, 2, 3]}, r"columns \(time, event\)"),
        ({"y": [[1, 1], [2, 2], [3, 1]]}, "event, must be 0 or 1, but row 1"),
        ({"y": [[1, 1], [2, 0], [-3, 1]]}, "0 or more, but row 2"),
        ({"y": [[1, 1], [np.nan, 0], [3, 1]]}, "y contains NaN at row 1"),
        ({"y": [[0, 1, 1], [2, 2, 0], [0, 3, 1]]}, "before its stop, but row 1"),
        ({"strata": [1, 2]}, "3 rows, but strata has 2"),
        ({"strata": [1, np.nan, 2]}, "strata has nan for a label at row 1"),
        ({"strata": np.array([1, "a", 2], dtype=object)}, "strata mixes text and numbers"),
        ({"strata": [1, 1, 2], "loss": "poisson"}, "strata are for loss='cox' only"),
    ],
)
def test_bad_times_and_strata_are_named(change, message):
    with pytest.raises(ValueError, match=message):
        riata.fit_path(np.eye(3), **{"y": [[1, 1], [2, 0], [3, 1]], "loss": "cox", **change})


def test_an_unknown_rule_for_ties_is_refused():
    with pytest.raises(ValueError, match="ties must be 'efron' or 'breslow'"):
        Cox("exact")


@pytest.mark.parametrize("times", [90, 5000])
def test_many_repeats_under_efron_are_the_rows_repeated(times):
    rng = np.random.default_rng(0)
    X, weights = rng.standard_normal((12, 2)), rng.integers(1, 4, 12) * times + 1
    y = np.column_stack([rng.integers(0, 4, 12), rng.random(12) < 0.8])
    found = riata.fit_path(X, y, loss="cox", alphas=[0], sample_weight=weights)
    repeated = riata.fit_path(X.repeat(weights, 0), y.repeat(weights, 0), loss="cox", alphas=[0])
    np.testing.assert_allclose(found.coefs, repeated.coefs, rtol=1e-10)
