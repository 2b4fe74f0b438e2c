import io
import re
import subprocess
import sys
import warnings
from contextlib import suppress
from types import SimpleNamespace

import pytest

from riata._cli.messages import plain_messages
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


def test_progress_gives_the_rate_and_the_time_left(clock):
    stream = io.StringIO()
    with progress.Progress(stream).stage("Reading", 50_000_000) as advance:
        for clock.now in (2, 4):
            advance(1_000_000)
    assert stream.getvalue().endswith("Reading: 2,000,000 rows, 500,000 rows/s, 0:01:36 left\n")


def test_a_first_burst_of_work_gives_no_estimate(clock):
    assert not any("left" in line for line in lines_of(clock, [10, 0.1, 0.1, 0.1, 10]))


def test_a_log_gets_plain_lines_at_long_intervals(clock, monkeypatch):
    monkeypatch.setattr(progress, "LOG_SECONDS", 10)
    monkeypatch.setenv("FORCE_COLOR", "1")
    assert lines_of(clock, [1] * 30) == [
        "Working: 100 rows, 100 rows/s",
        "Working: 1,100 rows, 100 rows/s, 0:00:19 left",
        "Working: 2,100 rows, 100 rows/s, 0:00:09 left",
    ]


class Terminal(io.StringIO):
    def isatty(self):
        return True

    def screen(self):
        """Return the lines in view, after the codes that move up and that erase have acted."""
        lines, row = {}, 0
        for piece in re.split(r"(\n|\x1b\[[?\d;]*[a-zA-Z])", self.getvalue().replace("\r", "")):
            if piece in ("\n", "\x1b[1A"):
                row += 1 if piece == "\n" else -1
            elif piece in ("\x1b[K", "\x1b[2K"):
                lines[row] = ""
            elif not piece.startswith("\x1b"):
                lines[row] = lines.get(row, "") + piece
        return [line for line in lines.values() if line]

    def shows_cursor(self):
        return self.getvalue().rfind("\x1b[?25l") <= self.getvalue().rfind("\x1b[?25h")


def test_a_terminal_keeps_the_messages_and_not_the_bar(clock, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    stdout = sys.stdout
    stage = progress.Progress(terminal).stage("Working", 400)
    with suppress(KeyboardInterrupt), plain_messages(), stage as advance:
        for clock.now, happen in (
            (1, lambda: warnings.warn("[/odd] cell", stacklevel=1)),
            (2, lambda: (progress.compilation.start(), progress.compilation.stop())),
            (3, lambda: None),
        ):
            advance(100)
            happen()
        assert terminal.screen()[2].endswith("Working: 300 rows, 100 rows/s, 0:00:01 left")
        assert terminal.shows_cursor()
        assert sys.stdout is stdout
        raise KeyboardInterrupt
    clock.now = 9
    advance(1)  # As a thread might, which has not yet heard.
    assert terminal.screen() == ["Warning: [/odd] cell", progress.COMPILING]
    assert terminal.shows_cursor()
    assert sys.stderr is terminal


def test_short_work_does_not_import_rich():
    program = """
import sys
from riata._runtime.progress import Progress
with Progress(sys.stderr).stage("Working", 2) as advance:
    advance(1)
assert "rich" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)
