"""Progress of long work, as a rate and the time left. Short work shows nothing."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import TextIO

Advance = Callable[[int], None]

QUIET_SECONDS = 1.0
# A terminal redraws one line. A log keeps every line, so it gets few.
TERMINAL_SECONDS = 0.2
LOG_SECONDS = 10.0
ERASE_LINE = "\r\x1b[K"
# One path may take a thousand times as long as another, so those done say nothing of the rest.
UNEVEN_UNITS = ("paths",)
# The time left is shown while the rate is within this factor of what it was at half the time. After
# a slow start, as when workers import and compile, the first estimate is then a third too long.
STEADY_FACTOR = 1.5
COMPILING = "Compiling the solvers, which can take 20 seconds. Later runs load them from disk."


class _Compilation:
    """The time that this process has spent compiling. Numba compiles on one thread at a time."""

    def __init__(self) -> None:
        self.audience: list[TextIO] = []
        self._announced = False
        self._depth = 0  # A kernel's callees are compiled in the middle of it.
        self._spent = 0.0
        self._paused_at: float | None = None

    def start(self) -> None:
        self._depth += 1
        if self._depth > 1:
            return
        self._paused_at = self.working_time()
        for stream in self.audience[:1]:
            if not self._announced:
                self._announced = True
                with suppress(OSError):  # Numba would be left half way.
                    print(ERASE_LINE if stream.isatty() else "", COMPILING, sep="", file=stream)
                    stream.flush()

    def stop(self) -> None:
        self._depth -= 1
        if not self._depth and self._paused_at is not None:
            self._spent = time.monotonic() - self._paused_at
            self._paused_at = None

    def working_time(self) -> float:
        """Return the reading of a clock that stands still during compilation."""
        paused_at = self._paused_at
        return time.monotonic() - self._spent if paused_at is None else paused_at


compilation = _Compilation()


def progress_line(label: str, unit: str, done: int, total: int | None, seconds: float) -> str:
    """Return how much is done, how fast, and how long the rest will take at that rate."""
    if unit in UNEVEN_UNITS and total:
        return f"{label}: {done:,} of {total:,} {unit} in {timedelta(seconds=round(seconds))}"
    rate = done / seconds
    line = f"{label}: {done:,} {unit}, {rate:,.{0 if rate >= 10 else 1}f} {unit}/s"
    if total and 0 < done <= total:
        line += f", {timedelta(seconds=round((total - done) / rate))} left"
    return line


class _Stage:
    """The count of one stage's work, and its line on a stream."""

    def __init__(self, stream: TextIO, label: str, total: int | None, unit: str) -> None:
        self._stream, self._label, self._total, self._unit = stream, label, total, unit
        self._terminal = stream.isatty()
        self._lock = threading.Lock()
        self._start = compilation.working_time()
        self._due, self._done, self._shown = QUIET_SECONDS, 0, False
        # The seconds and the count at earlier moments, back to the last before half the time.
        self._marks = deque([(0.0, 0)])

    def advance(self, count: int) -> None:
        with self._lock:
            self._done += count
            seconds = compilation.working_time() - self._start
            if seconds >= self._marks[-1][0] + TERMINAL_SECONDS:
                self._marks.append((seconds, self._done))
            if seconds < self._due or seconds <= 0 or self._done == self._total:
                return
            self._due = seconds + (TERMINAL_SECONDS if self._terminal else LOG_SECONDS)
            total = self._total if self._unit in UNEVEN_UNITS or self._is_steady(seconds) else None
            line = progress_line(self._label, self._unit, self._done, total, seconds)
            self._stream.write(ERASE_LINE + line if self._terminal else line + "\n")
            self._stream.flush()
            self._shown = True

    def _is_steady(self, seconds: float) -> bool:
        while len(self._marks) > 1 and self._marks[1][0] <= seconds / 2:
            self._marks.popleft()
        then, done_then = self._marks[0]
        if not done_then:
            return False
        return 1 / STEADY_FACTOR <= (self._done / seconds) / (done_then / then) <= STEADY_FACTOR

    def erase(self) -> None:
        if self._terminal and self._shown:
            self._stream.write(ERASE_LINE)
            self._stream.flush()


@dataclass(frozen=True)
class Progress:
    """Where progress goes: a text stream, or nowhere."""

    stream: TextIO | None = None

    @contextmanager
    def announcing_compilation(self) -> Iterator[None]:
        """Say so if kernels are compiled in this block, unless the process has said it before."""
        if self.stream is None:
            yield
            return
        compilation.audience.append(self.stream)
        try:
            yield
        finally:
            compilation.audience.remove(self.stream)

    @contextmanager
    def stage(self, label: str, total: int | None, unit: str = "rows") -> Iterator[Advance]:
        """Yield a function to call, from any thread, with each count of units finished."""
        if self.stream is None:
            yield lambda _count: None
            return
        stage = _Stage(self.stream, label, total, unit)
        try:
            with self.announcing_compilation():
                yield stage.advance
        finally:
            stage.erase()
