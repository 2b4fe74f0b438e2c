"""What the benchmark measures, and the JSON file that keeps it."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Literal

RESULTS_FILE = "results.json"
MEGABYTE = 1e6


class Unmeasured(Exception):
    def entry(self, name: str) -> Entry:
        return Entry(name, type(self).__name__.lower(), note=str(self))


class Skipped(Unmeasured):
    """A peer or a data set is not there."""


class Failed(Unmeasured):
    """A contestant raised an error or died."""


@dataclass(frozen=True)
class Entry:
    """One contestant's measurement. With the status "more than", `amount` is a lower bound."""

    name: str
    status: Literal["measured", "more than", "inaccurate", "skipped", "failed"] = "measured"
    amount: float | None = None
    runs: int = 0
    tolerance: float | None = None
    excess: float | None = None
    gap: float | None = None
    note: str = ""

    @property
    def counts(self) -> bool:
        return self.status in ("measured", "more than")


@dataclass(frozen=True)
class Row:
    """Riata against the least of `others`.

    A "speed-up" is theirs over Riata's and should reach `target`; a "cost" is Riata's over
    theirs and should not pass it.
    """

    label: str
    riata: Entry
    others: tuple[Entry, ...] = ()
    kind: Literal["speed-up", "cost"] = "speed-up"
    target: float | None = None
    unit: Literal["s", "MB", "score"] = "s"
    headline: bool = False

    def least(self, prefix: str = "") -> Entry | None:
        rivals = [entry for entry in self.others if entry.counts and entry.name.startswith(prefix)]
        least = min(rivals, key=lambda entry: entry.amount, default=None)
        if len(rivals) > 1 and least.status == "more than":
            return replace(least, name=prefix or "every peer")
        return least

    def ratio(self, other: Entry | None) -> float | None:
        if other is None or self.riata.status != "measured":
            return None
        speed_up = other.amount / self.riata.amount
        return speed_up if self.kind == "speed-up" else self.riata.amount / other.amount

    @property
    def verdict(self) -> str:
        """Say whether the target is met. A lower bound can prove that, but never a miss."""
        if self.target is None or self.riata.status == "skipped":
            return ""
        if self.riata.status != "measured":
            return "missed"
        rival = self.least()
        if rival is None:
            return ""
        ratio = self.ratio(rival)
        if ratio >= self.target if self.kind == "speed-up" else ratio <= self.target:
            return "met"
        return "missed" if rival.status == "measured" else "undecided"


@dataclass(frozen=True)
class Record:
    """One job's rows, with what they were measured on."""

    group: str
    rows: tuple[Row, ...]
    date: str
    seconds: float
    machine: str
    versions: dict[str, str]


def save_records(records: dict[str, Record], folder: Path) -> None:
    partial = folder / f"{RESULTS_FILE}.partial"
    partial.write_text(json.dumps({job: asdict(one) for job, one in records.items()}, indent=1))
    partial.replace(folder / RESULTS_FILE)


def load_records(folder: Path) -> dict[str, Record]:
    path = folder / RESULTS_FILE
    stored = json.loads(path.read_text()) if path.exists() else {}
    return {
        job: Record(**fields | {"rows": tuple(map(_row, fields["rows"]))})
        for job, fields in stored.items()
    }


def _row(fields: dict) -> Row:
    others = tuple(Entry(**entry) for entry in fields["others"])
    return Row(**fields | {"riata": Entry(**fields["riata"]), "others": others})
