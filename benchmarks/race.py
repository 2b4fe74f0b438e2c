"""Riata against its peers on one problem, each peer at its loosest accurate tolerance.

Time is saved by proving a peer slower without waiting for it. Tolerances are tried from loose to
tight, and a tighter one takes no less time. So a run that passes its deadline, or that is still
inaccurate after longer than the fastest peer needs, gives a lower bound on that peer's time.
"""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from benchmarks.accuracy import ACCURATE, Judge, Score
from benchmarks.problem import Answer, Problem
from benchmarks.results import Entry, Unmeasured
from benchmarks.session import Session, staged

LONGEST_RUN = 60.0
# A run longer than this is not repeated.
ONE_RUN_SECONDS = 10.0
# Shorter runs are at the mercy of a cold cache, so they never rule a peer out.
SHORTEST_BOUND = 0.1
# A peer is stopped at this multiple of the fastest peer so far.
PATIENCE = 1.25
# What touching fresh memory can add to a peer's first run on a problem.
COLD_START = 0.3
# A peer within this factor of the fastest might win when both are repeated.
CONTENDER = 1.2
# So might any peer this quick, since one short run can be mostly noise.
ALWAYS_REPEATED = 0.1
# This many times too inaccurate, the search skips a power of ten, and returns to it if need be.
FAR = 30
# Nearer than this, it takes half a step.
NEAR = 2
# A library's BLAS threads spin for about this long after a call, and would slow the next one.
SETTLING = 0.15
LOOSEST, TIGHTEST = 1.0, 1e-15


@dataclass(frozen=True)
class Contestant:
    """A function in `contestants/`. `first_tolerance` is None if it has none to search."""

    library: str
    function: str
    first_tolerance: float | None = None
    method: str = ""
    fixed: bool = False  # the tolerance is already known

    @property
    def name(self) -> str:
        return f"{self.library} ({self.method})" if self.method else self.library


@dataclass(frozen=True)
class Rules:
    """How long to wait for peers."""

    # scikit-learn's ratio is always shown, so it gets this long even when a peer is faster.
    scikit_learn_seconds: float = 3.0
    # If set, only ask who beats Riata: the time to beat is this multiple of Riata's.
    riata_multiple: float | None = None
    # Repeats of one call stop when they have taken this long.
    repeat_seconds: float = 2 * ONE_RUN_SECONDS
    # Runs of a fixed number of epochs are compared whatever their accuracy.
    needs_accuracy: bool = True
    riata_deadline: float = LONGEST_RUN
    peer_deadline: float = LONGEST_RUN


DEFAULT_RULES = Rules()


@dataclass(frozen=True)
class Attempt:
    """A contestant's best time at one tolerance. With no score, the time is a lower bound."""

    contestant: Contestant
    tolerance: float | None
    seconds: float
    score: Score | None
    runs: int = 1


class Race:
    def __init__(self, session: Session, problem: Problem, rules: Rules = DEFAULT_RULES) -> None:
        self._session, self._rules, self._longest = session, rules, rules.peer_deadline
        self.problem, self.judge = problem, Judge(problem)

    def run(
        self, function: str, peers: Sequence[Contestant] = ()
    ) -> tuple[Entry, tuple[Entry, ...]]:
        """Time Riata's `function` and then the peers, which should come likeliest first."""
        attempts: list[Attempt] = []
        absent: list[Entry] = []
        with staged(self.problem) as self._folder:
            riata = self._time_riata(Contestant("riata", function))
            cap = min((self._rules.riata_multiple or np.inf) * riata.seconds, self._longest)
            for peer in peers:
                try:
                    attempts.append(self._search(peer, *self._limits(peer, attempts, cap)))
                except Unmeasured as error:
                    absent.append(error.entry(peer.name))
            close = max(CONTENDER * min(cap, self._fastest(attempts)), ALWAYS_REPEATED)
            rivals = [one for one in attempts if self._is_accurate(one) and one.seconds <= close]
            finalists = [riata, *map(self._refine, rivals)]
            riata, *repeated = self._take_turns(finalists)
            best = {one.contestant: one for one in (*attempts, *repeated)}
        return self._entry(riata), (*map(self._entry, best.values()), *absent)

    def _time_riata(self, riata: Contestant) -> Attempt:
        """The first run may compile, so it is never the only one."""
        first = self._attempt(riata, None, self._rules.riata_deadline)
        return self._once_more(first) if first.score else first

    def _limits(self, peer: Contestant, earlier: list[Attempt], cap: float) -> tuple[float, float]:
        """Return the time that the peer has to beat, and the deadline of each of its runs."""
        to_beat = max(min(cap, self._fastest(earlier)), SHORTEST_BOUND)
        if self._rules.riata_multiple:
            return to_beat, to_beat
        if peer.library == "scikit-learn":
            own = [one for one in earlier if one.contestant.library == peer.library]
            to_beat = max(to_beat, min(self._rules.scikit_learn_seconds, self._fastest(own)))
        return to_beat, min(PATIENCE * to_beat, self._longest)

    def _search(self, peer: Contestant, to_beat: float, deadline: float) -> Attempt:
        """Find the loosest power of ten at which the peer is accurate, or a bound on its time."""
        attempt = self._attempt(peer, peer.first_tolerance, deadline + COLD_START)
        if attempt.score and to_beat < attempt.seconds < to_beat + COLD_START:
            attempt = self._once_more(attempt)
        if attempt.tolerance is None or peer.fixed:
            return attempt
        while self._is_accurate(attempt) and attempt.tolerance < LOOSEST:
            looser = self._attempt(peer, attempt.tolerance * 10, deadline)
            if not self._is_accurate(looser):
                break
            attempt = looser
        while self._is_inaccurate(attempt) and attempt.tolerance > TIGHTEST:
            if attempt.seconds > to_beat:
                return replace(attempt, score=None)
            miss = self.judge.excess(attempt.score) / ACCURATE
            step = 100 if miss > FAR else 10 if miss > NEAR else 3
            attempt = self._attempt(peer, attempt.tolerance / step, deadline)
            if miss > FAR and not self._is_inaccurate(attempt):
                between = self._attempt(peer, attempt.tolerance * 10, deadline)
                if not self._is_inaccurate(between):
                    return between
        return attempt

    def _refine(self, attempt: Attempt) -> Attempt:
        """Give a contender the half step between its tolerance and the one that failed."""
        if attempt.tolerance is None or attempt.contestant.fixed:
            return attempt
        looser = self._attempt(attempt.contestant, attempt.tolerance * 3, self._longest)
        if not self._is_accurate(looser):
            return attempt
        # A long run is not repeated, so a slow spell here must not undo the earlier time.
        return replace(looser, seconds=min(looser.seconds, attempt.seconds))

    def _take_turns(self, attempts: list[Attempt]) -> list[Attempt]:
        """Repeat each in turn, so that a slow spell of the machine falls on all alike."""
        while any(map(self._needs_repeat, attempts)):
            attempts = [self._turn(one) if self._needs_repeat(one) else one for one in attempts]
        return attempts

    def _needs_repeat(self, attempt: Attempt) -> bool:
        return (
            attempt.score is not None
            and attempt.runs < self._session.repeats
            and attempt.seconds <= ONE_RUN_SECONDS
            and attempt.runs * attempt.seconds < self._rules.repeat_seconds
        )

    def _turn(self, attempt: Attempt) -> Attempt:
        time.sleep(0 if self._session.tiny else SETTLING)
        return self._once_more(attempt)

    def _once_more(self, attempt: Attempt) -> Attempt:
        seconds = self._measure(attempt.contestant, attempt.tolerance, "time", LONGEST_RUN)
        fastest = min(attempt.seconds, seconds or LONGEST_RUN)
        return replace(attempt, seconds=fastest, runs=attempt.runs + 1)

    def _attempt(self, contestant: Contestant, tolerance: float | None, deadline: float) -> Attempt:
        seconds = self._measure(contestant, tolerance, "answer", deadline)
        if seconds is None:
            return Attempt(contestant, tolerance, deadline, None)
        score = self.judge.score(Answer.load(self._folder, self.problem))
        return Attempt(contestant, tolerance, seconds, score)

    def _measure(self, contestant, tolerance, mode, deadline) -> float | None:
        worker = self._session.worker(contestant.library)
        return worker.measure(contestant.function, self._folder, tolerance or 0, mode, deadline)

    def _is_accurate(self, attempt: Attempt) -> bool:
        if attempt.score is None:
            return False
        return not self._rules.needs_accuracy or self.judge.excess(attempt.score) <= ACCURATE

    def _is_inaccurate(self, attempt: Attempt) -> bool:
        return attempt.score is not None and not self._is_accurate(attempt)

    def _fastest(self, attempts: list[Attempt]) -> float:
        """Return the least accurate time so far, or lower bound on one."""
        times = [one.seconds for one in attempts if not self._is_inaccurate(one)]
        return min(times, default=self._longest)

    def _entry(self, attempt: Attempt) -> Entry:
        name, score = attempt.contestant.name, attempt.score
        entry = Entry(name, "more than", attempt.seconds, attempt.runs, attempt.tolerance)
        if score is None:
            return entry
        status = "measured" if self._is_accurate(attempt) else "inaccurate"
        note = f"{score.active:,} non-zero" if name == "riata" else ""
        return replace(
            entry, status=status, excess=self.judge.excess(score), gap=score.gap, note=note
        )


def time_riata(session: Session, problem: Problem, function: str) -> Entry:
    """Return the best warm time of one of Riata's calls, where no peer is involved."""
    return time_in_turns(session, problem, function, ["time"])[0]


def time_in_turns(
    session: Session, problem: Problem, function: str, modes: list[str]
) -> list[Entry]:
    """Do so in each mode by turns, so that a slow spell of the machine falls on all alike."""
    worker, rounds = session.worker("riata"), []
    with staged(problem) as folder:
        while (
            len(rounds) <= session.repeats and sum(each[0] for each in rounds[1:]) < ONE_RUN_SECONDS
        ):
            rounds.append(
                [worker.measure(function, folder, 0, mode, LONGEST_RUN) for mode in modes]
            )
            if not all(rounds[-1]):
                return [Entry("riata", "more than", LONGEST_RUN, len(rounds)) for _ in modes]
    return [
        Entry("riata", amount=min(times), runs=len(rounds)) for times in zip(*rounds, strict=True)
    ]
