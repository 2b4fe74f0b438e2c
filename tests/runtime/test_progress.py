import io
import re
from types import SimpleNamespace

import pytest

from riata._runtime import progress


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr(progress, "compilation", progress._Compilation())
    monkeypatch.setattr(progress, "LOG_SECONDS", 0)
    return clock


def lines_of(clock, durations, unit="rows", compiling=0):
    """Return what a stage shows when each of its steps, of 100 units, takes so many seconds."""
    stream = io.StringIO()
    with progress.Progress(stream).stage("Working", 100 * len(durations), unit) as advance:
        if compiling:
            progress.compilation.start()
            clock.now += compiling
            progress.compilation.stop()
        for seconds in durations:
            clock.now += seconds
            advance(100)
    return stream.getvalue().splitlines()


def test_compiling_is_left_out_of_the_rate_and_the_estimate(clock):
    assert lines_of(clock, [1] * 10, compiling=12)[:3] == [
        progress.COMPILING,
        "Working: 100 rows, 100 rows/s",
        "Working: 200 rows, 100 rows/s, 0:00:08 left",
    ]


def test_work_that_is_short_but_for_compiling_shows_only_that(clock):
    assert lines_of(clock, [0.01] * 10, compiling=12) == [progress.COMPILING]


def test_a_stage_that_is_already_over_shows_nothing(clock):
    assert lines_of(clock, [2]) == []


def test_a_slow_start_gives_no_wild_estimate(clock):
    lines = lines_of(clock, [10] + [1] * 59)
    estimates = {
        59 - step: 60 * int(found[1]) + int(found[2])
        for step, line in enumerate(lines)
        if (found := re.search(r"0:(\d\d):(\d\d) left", line))
    }
    assert len(estimates) > 20
    assert all(truth <= shown <= 1.5 * truth for truth, shown in estimates.items())


def test_paths_are_counted_with_no_estimate(clock):
    assert lines_of(clock, [1, 1, 90, 1], "paths")[1:] == [
        "Working: 200 of 400 paths in 0:00:02",
        "Working: 300 of 400 paths in 0:01:32",
    ]
