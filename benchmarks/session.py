"""One invocation's options, scratch folder and live workers."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.environments import PEERS
from benchmarks.problem import Problem
from benchmarks.results import Skipped
from benchmarks.worker import Worker
from benchmarks.workloads import Workload

REPEATS = 5


@dataclass
class Session:
    peers: tuple[str, ...]
    tiny: bool
    scale_rows: int
    scratch: Path
    to_the_end: bool = False
    versions: dict[str, str] = field(default_factory=dict)
    # Races that a later job builds on, by workload.
    path_races: dict = field(default_factory=dict)
    _workers: dict[str, Worker] = field(default_factory=dict)

    @property
    def repeats(self) -> int:
        return 1 if self.tiny else REPEATS

    def sized(self, workload: Workload) -> Workload:
        return workload.shrunk() if self.tiny else workload

    def peer_deadline(self, seconds: float) -> float | None:
        """Return when to stop a peer that is a whole process, if ever."""
        return None if self.to_the_end else seconds

    def require(self, library: str) -> None:
        if library in PEERS and library not in self.peers:
            raise Skipped("not selected")

    def worker(self, library: str) -> Worker:
        self.require(library)
        if library not in self._workers:
            self._workers[library] = Worker(library)
            self.versions[library] = self._workers[library].version
        return self._workers[library]

    def close(self) -> None:
        for worker in self._workers.values():
            worker.close()


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="riata-bench-") as name:
        yield Path(name)


@contextmanager
def staged(problem: Problem) -> Iterator[Path]:
    """Write the problem where the workers can load it."""
    with scratch_folder() as folder:
        problem.save(folder)
        yield folder
