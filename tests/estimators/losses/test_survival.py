"""Cox's estimators: their curves and their concordance."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from riata import CoxRegressor, CoxRegressorCV
from tests.estimators.losses.outcomes import FOLDS, STRATA, SURVIVAL, WEIGHTS, X

SIX = np.array([[1.0], [1], [0], [1], [0], [0]])
SIX_Y = np.column_stack([[1, 1, 1, 2, 2, 3], [1, 1, 1, 1, 0, 1]])
TIMES = np.array([0.5, 1, 3.5, 8, 1e6])


def concordance_by_pairs(y, risks, weights, strata):
    time, event = y.T
    outlasts = (time[:, None] < time) | ((time[:, None] == time) & (event == 0))
    pairs = np.outer(weights * event, weights) * outlasts * (strata[:, None] == strata)
    return (pairs * (np.sign(risks[:, None] - risks) + 1) / 2).sum() / pairs.sum()


@pytest.mark.parametrize("shift", [0, 1000, -1000])
@pytest.mark.filterwarnings("error")
def test_survival_curves_do_not_depend_on_the_origin_of_x(shift):
    model = CoxRegressor(0, ties="breslow").fit(SIX + shift, SIX_Y)
    assert model.coef_[0] == pytest.approx(1.2935625, abs=1e-7)
    expected = [[1, 0.8063395, 0.8063395, 0.6754509, 0.2484845, 0.2484845]]
    assert_allclose(model.predict_survival([[shift]], [0, 1, 1.5, 2, 3, 9]), expected, atol=1e-7)
    assert model.score(SIX + shift, SIX_Y) == CoxRegressor(0).fit(SIX, SIX_Y).score(SIX, SIX_Y)


def test_ties_follow_efron_by_default():
    model = CoxRegressor(0).fit(SIX, SIX_Y)
    assert model.coef_[0] == pytest.approx(1.4062194, abs=1e-7)
    r = np.exp(model.coef_[0])
    hazard = sum(1 / (3 * r + 3 - step / 3 * (2 * r + 1)) for step in range(3))
    assert model.predict_survival([[0]], 1)[0, 0] == pytest.approx(np.exp(-hazard))
    assert_allclose(model.predict([[0], [1]]), [1, r])


def test_each_stratum_has_its_own_breslow_baseline_with_weights_and_late_entry():
    (stop, event), start = SURVIVAL.T, SURVIVAL[:, 0] * (np.arange(len(X)) % 5 == 0) / 2
    model = CoxRegressor(ties="breslow")
    model.fit(X, np.column_stack([start, stop, event]), WEIGHTS, strata=STRATA)
    risks, same = model.predict(X), STRATA[:, None] == STRATA
    at_risk = same & (start < stop[:, None]) & (stop >= stop[:, None])
    steps = WEIGHTS * event / (at_risk @ (WEIGHTS * risks))
    hazards = (same * steps) @ (stop[:, None] <= TIMES)
    assert_allclose(model.predict_survival(X, TIMES, STRATA), np.exp(-risks[:, None] * hazards))
    assert_array_equal(
        model.predict_survival(X[:1], TIMES, "north"),
        model.predict_survival(X[:1], TIMES, ["north"]),
    )


def test_a_stratum_with_no_events_survives():
    y = SURVIVAL * np.column_stack([np.ones(len(X)), STRATA != "south"])
    curves = CoxRegressor().fit(X, y, strata=STRATA).predict_survival(X, TIMES, STRATA)
    assert_array_equal(curves[:, -1] == 1, STRATA == "south")


@pytest.mark.parametrize("strata", [None, STRATA], ids=["one", "three"])
def test_the_score_is_the_share_of_concordant_pairs(strata):
    model = CoxRegressor().fit(X, SURVIVAL, strata=strata)
    labels = np.zeros(len(X)) if strata is None else strata
    expected = concordance_by_pairs(SURVIVAL, model.predict(X), WEIGHTS, labels)
    assert model.score(X, SURVIVAL, WEIGHTS, strata=strata) == pytest.approx(expected)


def test_y_may_be_a_frame_or_a_structured_array():
    time, event = SURVIVAL[:, 0], SURVIVAL[:, 1] > 0
    expected = CoxRegressorCV(alphas=4).fit(X, SURVIVAL)
    for y in (pd.DataFrame({"t": time, "e": event}), np.rec.fromarrays([event, time])):
        found = CoxRegressorCV(alphas=4).fit(X, y)
        assert_array_equal(found.scores_, expected.scores_)
        assert found.score(X, y) == expected.score(X, SURVIVAL)


def test_concordance_and_a_callable_see_each_folds_own_fit_and_strata():
    def survival_at_three(model, rows, _y, sample_weight):
        return np.average(model.predict_survival(rows, 3)[:, 0], weights=sample_weight)

    by_name, by_score, by_curve = (
        CoxRegressorCV(alphas=[0.1, 0.01], cv=FOLDS, scoring=scoring)
        .fit(X, SURVIVAL, WEIGHTS, strata=STRATA)
        .scores_
        for scoring in ("concordance", CoxRegressor.score, survival_at_three)
    )
    assert_allclose(by_score, by_name)
    train, test = FOLDS[2]
    model = CoxRegressor(0.01).fit(X[train], SURVIVAL[train], WEIGHTS[train], strata=STRATA[train])
    held_out = SURVIVAL[test], model.predict(X[test]), WEIGHTS[test], STRATA[test]
    assert by_name[1, 2] == pytest.approx(concordance_by_pairs(*held_out))
    curves = model.predict_survival(X[test], 3, STRATA[test])
    assert by_curve[1, 2] == pytest.approx(np.average(curves[:, 0], weights=WEIGHTS[test]))


def test_the_chosen_fit_has_the_curves_of_a_single_fit():
    search = CoxRegressorCV(alphas=8).fit(X, SURVIVAL, strata=STRATA)
    single = CoxRegressor(search.alpha_).fit(X, SURVIVAL, strata=STRATA)
    curves = (each.predict_survival(X, TIMES, STRATA) for each in (search, single))
    assert_allclose(*curves, atol=1e-6)


@pytest.mark.parametrize(
    ("fitted", "times", "strata", "message"),
    [
        (STRATA, 1, None, "each row needs its own"),
        (STRATA, 1, "east", "no baseline for the stratum 'east'"),
        (STRATA, 1, ["north"], "strata has 1"),
        (None, 1, STRATA, "had no strata"),
        (None, [1, np.nan], None, "times must be"),
        (None, [[1, 2]], None, "times must be"),
    ],
)
def test_a_bad_request_for_curves_is_named(fitted, times, strata, message):
    model = CoxRegressor().fit(X, SURVIVAL, strata=fitted)
    with pytest.raises(ValueError, match=message):
        model.predict_survival(X, times, strata)


@pytest.mark.parametrize(
    ("model", "y", "message"),
    [
        (CoxRegressor(), SURVIVAL * [1, 0], "no events"),
        (CoxRegressor(), SURVIVAL[:, 0], r"\(time, event\)"),
        (CoxRegressor(ties="exact"), SURVIVAL, "ties must be"),
        (CoxRegressorCV(cv="loo"), SURVIVAL, "a loss other than Cox's"),
        (CoxRegressorCV(scoring="r2"), SURVIVAL, "'deviance', 'concordance' or a callable"),
    ],
)
def test_bad_input_is_named(model, y, message):
    with pytest.raises(ValueError, match=message):
        model.fit(X, y)
