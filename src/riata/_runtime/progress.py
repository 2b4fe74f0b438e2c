"""Progress of long work, as a rate and the time left. Short work shows nothing."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import TYPE_CHECKING, TextIO

if TYPE_CHECKING:
    import rich.progress

Advance = Callable[[int], None]

QUIET_SECONDS = 1.0
# A terminal redraws one line. A log keeps every line, so it gets few.
TERMINAL_SECONDS = 0.2
LOG_SECONDS = 10.0
# With the longest label and figures, this fills 80 columns.
BAR_WIDTH = 10
ERASE_LINE = "\r\x1b[K"
# One path may take a thousand times as long as another, so those done say nothing of the rest.
UNEVEN_UNITS = ("paths",)
PASSES = "passes"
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
        if self.audience and not self._announced:
            self._announced, stream = True, self.audience[0]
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


class _Stage:
    """The count of one stage's work: a bar in a terminal, or lines in a log."""

    def __init__(self, stream: TextIO, label: str, total: int | None, unit: str) -> None:
        self._stream, self._label, self._total, self._unit = stream, label, total, unit
        self._bar: rich.progress.Progress | None = None
        self._lock = threading.Lock()
        self._start = compilation.working_time()
        self._due, self._done = QUIET_SECONDS, 0

    def advance(self, count: int) -> None:
        with self._lock:
            self._done += count
            seconds = compilation.working_time() - self._start
            if seconds < self._due or seconds <= 0 or self._done == self._total:
                return
            bar = self._bar = self._bar or self._new_bar()
            (task,) = bar.tasks
            bar.update(task.id, completed=self._done)
            bar.update(task.id, description=f"{self._label}: {self._figures(task, seconds)}")
            if bar.console.is_interactive:
                bar.start()
                # Rich hides the cursor, but could not bring it back if the process were killed.
                bar.console.show_cursor()
                bar.refresh()
            else:
                print(task.description, file=self._stream, flush=True)
            self._due = seconds + (TERMINAL_SECONDS if bar.console.is_interactive else LOG_SECONDS)

    def end(self) -> None:
        with self._lock:
            self._due = math.inf  # After an error, other threads may go on counting.
            if self._bar:
                self._bar.live.stop()

    def _new_bar(self) -> "rich.progress.Progress":
        from rich import console, progress  # Too slow to import for work that shows nothing.

        screen = console.Console(
            file=self._stream, force_terminal=self._stream.isatty(), markup=False, soft_wrap=True
        )
        bar = progress.Progress(
            progress.BarColumn(BAR_WIDTH),
            progress.TextColumn("{task.description}"),
            console=screen,
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
            get_time=compilation.working_time,
            speed_estimate_period=math.inf,  # One batch may take minutes.
        )
        bar.add_task(self._label, total=self._total)
        return bar

    def _figures(self, task: "rich.progress.Task", seconds: float) -> str:
        """Return how much is done, how fast, and how long the rest will take at that rate."""
        done, unit = self._done, self._unit
        if unit in UNEVEN_UNITS and self._total:
            return f"{done:,} of {self._total:,} {unit} in {timedelta(seconds=round(seconds))}"
        if unit == PASSES:  # Their number is not known in advance.
            noun = "pass" if done == 1 else unit
            return f"{done:,} {noun}, {timedelta(seconds=round(seconds))} so far"
        # Rich's speed leaves out a slow start, as when workers import and compile. But they finish
        # in bursts, so it is trusted only once it covers half of the time.
        speed = task.speed if (task.elapsed or 0) >= seconds / 2 else None
        rate = speed or done / seconds
        text = f"{done:,} {unit}, {rate:,.{0 if rate >= 10 else 1}f} {unit}/s"
        if speed and task.time_remaining:
            text += f", {timedelta(seconds=task.time_remaining)} left"
        return text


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
            stage.end()
