"""The search for each peer's tolerance, against scripted peers whose times are made up."""

from dataclasses import dataclass

import numpy as np
import pytest

from benchmarks.problem import Answer, Problem
from benchmarks.race import Contestant, Race, Rules
from benchmarks.results import Entry, Row
from benchmarks.session import Session

# With alpha = 1/2 the optimum is w = 1/2, and w = 1/2 + d lies d^2 null objectives above it.
PROBLEM = Problem(np.array([[1.0], [-1.0]]), np.array([1.0, -1.0]), np.array([0.5]))


@dataclass
class Scripted:
    """Takes `pace` seconds for each digit of tolerance, and ends `slack` tolerances short."""

    pace: float
    slack: float = 0.0
    floor: float = 0.0

    def measure(self, function, folder, tolerance, mode, deadline):
        seconds = self.pace * (-np.log10(tolerance) if tolerance else 1)
        excess = max(self.slack * tolerance, self.floor)
        Answer(0.5, 0.0, np.array([0.5 + np.sqrt(excess)])).save(folder)
        return seconds if seconds <= deadline else None


def race(peers, rules=None):
    workers = {"riata": Scripted(0.5), **peers}
    session = Session((), False, 0, None, _workers=workers)
    contestants = [Contestant(name, "path", 1e-2) for name in peers]
    return Row("", *Race(session, PROBLEM, rules or Rules()).run("path", contestants), target=2)


@pytest.mark.parametrize(
    ("slack", "loosest"), [(0.9, 1e-7), (0.2, 3e-7), (0.09, 1e-6), (9e-7, 1e-1), (1.5, 1e-7 / 3)]
)
def test_the_fastest_peer_is_repeated_at_its_loosest_accurate_tolerance(slack, loosest):
    (peer,) = race({"peer": Scripted(0.2, slack)}).others
    assert (peer.status, peer.runs) == ("measured", 5)
    assert peer.tolerance == pytest.approx(loosest)
    assert peer.excess <= 1e-7


@pytest.mark.parametrize("pace", [0.3, 0.5, 5.0])
def test_a_slower_peer_gets_a_true_lower_bound(pace):
    row = race({"fast": Scripted(0.2, 0.9), "slow": Scripted(pace, 0.9)})
    fast, slow = row.others
    assert slow.status == "more than"
    assert fast.amount < slow.amount <= 7 * pace
    assert row.least() == fast


def test_a_slow_spell_at_the_half_step_does_not_count_against_the_peer():
    class Interrupted(Scripted):
        def measure(self, function, folder, tolerance, mode, deadline):
            seconds = super().measure(function, folder, tolerance, mode, deadline)
            return 3 * seconds if tolerance == pytest.approx(3e-7) else seconds

    (peer,) = race({"peer": Interrupted(2.0, 0.2)}).others
    assert peer.amount == pytest.approx(7 * 2.0)


def test_a_faster_peer_wins_though_it_is_tried_last():
    row = race({"slow": Scripted(0.5, 0.9), "fast": Scripted(0.2, 0.9)})
    assert row.least().name == "fast"
    assert row.ratio(row.least()) == pytest.approx(7 * 0.2 / 0.5)


def test_a_peer_that_is_never_accurate_shows_what_it_reached_and_does_not_count():
    row = race({"rough": Scripted(0.01, floor=1e-4)})
    assert row.others[0].status == "inaccurate"
    assert row.others[0].excess == pytest.approx(1e-4)
    assert row.least() is None


def test_a_lower_bound_below_the_target_decides_nothing():
    row = race({"peer": Scripted(1.0, 0.9)}, Rules(riata_multiple=1.25))
    assert (row.others[0].status, row.verdict) == ("more than", "undecided")


def test_an_inaccurate_riata_misses_its_target_however_fast():
    row = Row("", Entry("riata", "inaccurate", 0.001), (Entry("peer", amount=1.0),), target=2)
    assert row.verdict == "missed"
