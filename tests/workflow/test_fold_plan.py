from types import SimpleNamespace

import numpy as np
import pytest

from riata._workflow.fold_plan import FoldPlan, plan_folds
from riata._workflow.options import FitOptions


def batch(rows=None, groups=None, times=None):
    return SimpleNamespace(rows=rows, groups=groups, times=times)


def learned(group=None, time=None, groups=None, times=None):
    outcome = SimpleNamespace(group=group, time=time)
    return SimpleNamespace(outcome=outcome, groups=groups, times=times, rows_used=10**6)


def test_shuffled_folds_are_equal_and_do_not_follow_a_cycle_in_the_rows():
    parts = FoldPlan("shuffled", 10, seed=0).parts(batch(np.arange(20_000)))
    assert set(np.bincount(parts)) == {2000}
    for period in (2, 7, 10, 20):
        shares = np.bincount(parts[::period]) / len(parts[::period])
        assert np.abs(shares - 0.1).max() < 0.04


@pytest.mark.parametrize("n_groups", [2, 3, 10, 11, 500])
def test_every_fold_gets_whole_groups(n_groups):
    groups = np.arange(n_groups, dtype=np.uint64)
    plan = plan_folds(learned(group="g", groups=groups), FitOptions())
    counts = np.bincount(plan.parts(batch(groups=groups)))
    assert len(counts) == min(n_groups, 10)
    assert counts.max() - counts.min() <= 1


def test_countless_groups_spread_evenly():
    plan = plan_folds(learned(group="g"), FitOptions())
    counts = np.bincount(plan.parts(batch(groups=np.arange(100_000, dtype=np.uint64))))
    assert np.abs(counts - 10_000).max() < 400


@pytest.mark.parametrize("crowded", [0, 5, 11])
def test_forward_folds_are_never_empty_when_rows_crowd_at_one_time(crowded):
    times, counts = np.arange(12.0), np.ones(12)
    counts[crowded] = 1000
    plan = plan_folds(learned(time="t", times=(times, counts)), FitOptions(folds=4))
    parts = plan.parts(batch(times=times))
    assert (np.diff(parts) >= 0).all()
    assert set(parts) == set(range(5))
