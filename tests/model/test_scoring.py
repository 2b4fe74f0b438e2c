"""Scores and diagnostics from sums that merge, against scikit-learn and by hand."""

import operator
from functools import reduce

import numpy as np
import pytest
from scipy import special
from sklearn import metrics

from riata._model.fitted import Target
from riata._model.scoring.errors import RowErrors
from riata._model.scoring.ranking import MOST_ENTRIES
from riata._model.scoring.survival import SurvivalErrors

CHURN = Target("churn", "none", 0, 1, "logistic", ("no", "yes"), baseline=(0.0,))


def scored(y, chances, weights, n_batches):
    both = np.array([np.column_stack([1 - chances, chances]), np.full((len(y), 2), 0.5)])
    batches = np.array_split(np.arange(len(y)), n_batches)
    return reduce(
        operator.add, (RowErrors.of(CHURN, y[i], both[:, i], weights[i]) for i in batches)
    )


def classes(n_rows, places=15):
    random = np.random.default_rng(0)
    chances = special.expit(random.normal(size=n_rows).round(places))
    return 1.0 * (random.random(n_rows) < chances), chances, random.integers(0, 3, n_rows) * 1.0


@pytest.mark.parametrize("places", [0, 15])
def test_auc_counts_weights_and_halves_ties(places):
    y, chances, weights = classes(500, places)
    expected = metrics.roc_auc_score(y, chances, sample_weight=weights)
    assert scored(y, chances, weights, 7).scores(0)["auc"] == pytest.approx(expected, abs=1e-12)


def test_many_rows_take_bounded_room_and_give_one_auc_however_they_are_cut():
    y, chances, weights = classes(2 * MOST_ENTRIES)
    whole, cut = (scored(y, chances, weights, count) for count in (1, 5))
    assert len(cut.rankings[0][0].risks) < MOST_ENTRIES / 5
    assert cut.scores(0)["auc"] == whole.scores(0)["auc"]
    expected = metrics.roc_auc_score(y, chances, sample_weight=weights)
    assert cut.scores(0)["auc"] == pytest.approx(expected, abs=1e-6)


def test_one_class_has_no_auc():
    errors = scored(np.ones(3), np.array([0.2, 0.5, 0.9]), np.ones(3), 1)
    assert set(errors.scores(0)) == {"log_loss", "accuracy", "brier"}
    assert errors.diagnostics(0).classes == ()


def test_curves_lie_on_the_exact_ones():
    y, chances, _ = classes(1_000)
    (curves,) = scored(y, chances, np.ones(len(y)), 3).diagnostics(0).classes
    called = [chances >= threshold for threshold in chances]
    exact = np.array([[c[y == 0].mean(), c[y == 1].mean(), y[c].mean()] for c in called])
    points = np.array([curves.false_positive_rate, curves.recall, curves.precision]).T
    assert all(np.abs(exact - point).max(axis=1).min() < 1e-4 for point in points[1:])
    assert points[-1].tolist() == pytest.approx([1, 1, y.mean()], abs=1e-4)
    tenths = np.argsort(chances).reshape(10, -1)
    np.testing.assert_allclose(curves.tenths.actual, y[tenths].mean(axis=1), rtol=1e-3)
    np.testing.assert_allclose(curves.tenths.expected, chances[tenths].mean(axis=1), rtol=1e-3)


def test_tenths_of_counts_go_by_rate_and_hold_equal_exposure():
    rates, years = np.repeat(np.arange(1.0, 11), 2), np.tile([0.5, 2.5], 10)
    target = Target("claims", "none", 0, 9, "poisson", baseline=(0.0,))
    means = np.array([rates * years, years])
    tenths = RowErrors.of(target, 2 * means[0], means, None, np.log(years)).diagnostics(0).tenths
    assert tenths.weights == (3.0,) * 10
    assert (tenths.expected, tenths.actual) == (tuple(range(1, 11)), tuple(range(2, 22, 2)))


def test_a_risk_group_has_its_kaplan_meier_curve_with_late_entry():
    spells = np.array([[0, 2, 1, 0], [0, 3, 0, 0], [2, 4, 1, 0], [0, 4, 0, 0], [3, 9, 0, 0.0]])
    (group,) = SurvivalErrors.of(spells, np.zeros((2, 5))).diagnostics(0).risk_groups
    assert (group.rows, group.events, group.times) == (5, 2, (0, 2, 4, 9))
    assert group.survival == pytest.approx([1, 2 / 3, 4 / 9, 4 / 9], abs=1e-4)


@pytest.mark.parametrize(("size", "events"), [(100, [0, 0, 50, 50]), (2, [0, 100])])
def test_risk_groups_are_taken_within_each_stratum_that_has_two_risks(size, events):
    strata, ranks = np.divmod(np.arange(200), size)
    spells = np.column_stack([np.full(200, -1), np.ones(200), ranks >= size / 2, strata])
    risks = ranks + 1_000.0 * strata
    tied = np.tile([-1.0, 1, 1, -7], (3, 1))
    errors = SurvivalErrors.of(np.vstack([spells, tied]), np.append(risks, [5.0] * 3)[None])
    groups = errors.diagnostics(0).risk_groups
    assert [(each.rows, each.events) for each in groups] == [(200 / len(events), n) for n in events]
