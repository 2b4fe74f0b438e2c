from itertools import pairwise

import numpy as np
import pytest

from riata._workflow.flexible.bending import WILD
from riata._workflow.flexible.knots import Distribution, Knots, TrendKnots

RANDOM = np.random.default_rng(0)
COLUMNS = {
    "normal": RANDOM.normal(size=5000),
    "skewed": RANDOM.lognormal(0, 3, 5000),
    "spike": np.where(RANDOM.random(5000) < 0.92, 0, RANDOM.lognormal(8, 1, 5000)),
    "few": RANDOM.integers(0, 4, 5000).astype(float),
    "wild": np.append(RANDOM.normal(size=5000), [1e12, -1e90]),
    "far": 1e15 + RANDOM.integers(0, 50, 5000),
    "tiny": 1e-200 * RANDOM.normal(size=5000),
    "three rows": np.array([1.0, 2.0, 7.0]),
}


def knots_of(values):
    cells = Distribution.of(values)
    return Knots(cells, 20, cells.fences(WILD))


@pytest.mark.parametrize("name", COLUMNS)
def test_short_ramps_join_up_across_the_whole_range(name):
    values = COLUMNS[name]
    ramps = knots_of(values).ramps()
    spans = {tuple(sorted((ramp.start, ramp.end))) for ramp in ramps}
    knots = sorted({end for span in spans for end in span})
    assert (knots[0], knots[-1]) == (values.min(), values.max())
    assert set(pairwise(knots)) <= spans
    assert len({ramp.name("x") for ramp in ramps}) == len(ramps) <= 55


def test_knots_cut_a_skewed_column_into_equal_parts():
    values = COLUMNS["skewed"]
    counts, _ = np.histogram(values, Distribution.of(values).knots(20))
    assert 249 <= counts.min() <= counts.max() <= 251


def test_a_spike_takes_one_knot_and_may_jump_beside_it():
    values = COLUMNS["spike"]
    knots = Distribution.of(values).knots(20)
    assert list(knots[:2]) == [0, values[values > 0].min()]
    assert len(knots) >= 20


def test_each_of_a_few_values_is_a_knot():
    assert list(Distribution.of(COLUMNS["few"]).knots(20)) == [0, 1, 2, 3]


def test_only_the_last_ramp_each_way_reaches_a_wild_value():
    knots = knots_of(COLUMNS["wild"])
    assert sum(abs(ramp.end) > 10 for ramp in knots.ramps()) == 2
    assert all(abs(ramp.end) < 10 for ramp in knots.coarse_ramps(6))


def test_a_trend_has_no_knot_in_its_last_fifth():
    ramps = TrendKnots(Distribution.of(np.arange(101.0)), 20).ramps()
    assert all(ramp.is_open and 0 < ramp.start <= 80 for ramp in ramps)
    assert len(ramps) > 10
