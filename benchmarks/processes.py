"""The time and peak memory of whole processes."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import sysconfig
from dataclasses import dataclass
from pathlib import Path

from benchmarks.environments import ROOT
from benchmarks.race import LONGEST_RUN, ONE_RUN_SECONDS
from benchmarks.results import MEGABYTE, Entry, Failed
from benchmarks.worker import kill_children

RIATA = Path(sysconfig.get_path("scripts"), "riata")


@dataclass(frozen=True)
class Finished:
    """A command's fastest run. With no output, it was stopped at `seconds`."""

    seconds: float
    peak_bytes: float = 0.0
    output: str | None = None
    runs: int = 1

    def time(self, name: str = "riata") -> Entry:
        status = "more than" if self.output is None else "measured"
        return Entry(name, status, self.seconds, self.runs)

    def score(self, name: str, part: str, metric: str) -> Entry:
        """Return a score from the JSON that the command printed."""
        if self.output is None:
            return Entry(name, "skipped", note=f"stopped after {self.seconds:.0f} s")
        return Entry(name, amount=json.loads(self.output)[part][metric], runs=self.runs)

    def memory(self, name: str = "riata") -> Entry:
        if self.output is None:
            return Entry(name, "failed", note=f"stopped after {self.seconds:g} s")
        return Entry(name, amount=self.peak_bytes / MEGABYTE, runs=self.runs)


def program(name: str, *arguments, python: str = sys.executable) -> list:
    return [python, "-m", f"benchmarks.programs.{name}", *arguments]


def run_once(command: list, deadline: float | None = LONGEST_RUN, **variables: str) -> Finished:
    environment = os.environ | variables
    # An installed package has its bytecode. A checkout has to be allowed to write it.
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    launch = [str(part) for part in program("launcher", *command)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(launch, cwd=ROOT, env=environment, **pipes) as launcher:
        try:
            output, errors = launcher.communicate(timeout=deadline)
        except subprocess.TimeoutExpired:
            kill_children(launcher.pid)
            return Finished(deadline)
    if launcher.returncode:
        raise Failed((errors.strip().splitlines() or [f"exit status {launcher.returncode}"])[-1])
    figures, _, output = output.partition("\n")
    return Finished(*map(float, figures.split()), output)


def run_best_of(
    command: list, repeats: int, deadline: float = LONGEST_RUN, long_run: float = ONE_RUN_SECONDS
) -> Finished:
    """Return the fastest run. One that takes more than `long_run` seconds is not repeated."""
    runs = [run_once(command, deadline)]
    while len(runs) < repeats and runs[-1].seconds <= long_run:
        runs.append(run_once(command, deadline))
    best = min(runs, key=lambda run: run.seconds)
    return Finished(best.seconds, best.peak_bytes, best.output, len(runs))


def self_timed(name: str, command: list, repeats: int, deadline: float = LONGEST_RUN) -> Entry:
    """Return the best of the times that a program prints, which leave out its imports."""
    runs = [run_once(command, deadline) for _ in range(repeats)]
    if any(run.output is None for run in runs):
        raise Failed(f"{name} took more than {deadline:g} s")
    return Entry(name, amount=min(float(run.output) for run in runs), runs=repeats)
