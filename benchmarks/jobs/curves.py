"""`riata fit --flexible` on real tables, beside straight terms and two kinds of boosting."""

from __future__ import annotations

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import polars as pl

from benchmarks.environments import interpreter
from benchmarks.processes import RIATA, Finished, program, run_best_of, run_once
from benchmarks.race import LONGEST_RUN, PATIENCE
from benchmarks.real_data import data_file
from benchmarks.results import Entry, Row, Unmeasured
from benchmarks.session import Session

DEADLINE, SPEED_UP, TINY_ROWS = 900.0, 3, 300
METRICS = {"r2": "R2", "auc": "AUC", "d2": "share of deviance explained"}
STRAIGHT, TREES, EBM = "straight terms", "scikit-learn (boosting)", "interpret (EBM)"


class Task(NamedTuple):
    title: str
    file: str
    target: str
    metric: str
    separator: str = ","
    exposure: str | None = None


TASKS = {
    "wine": Task("red wine", "winequality-red.csv", "quality", "r2", ";"),
    "telco": Task("Telco", "Telco-Customer-Churn.csv", "Churn", "auc"),
    "ames": Task("Ames", "AmesHousing.txt", "SalePrice", "r2", "\t"),
    "california": Task("California", "california_housing.csv", "median_house_value", "r2"),
    "adult": Task("Adult", "adult.data.gz", "income", "auc"),
    "claims": Task("French claims", "freMTPL2freq.csv.gz", "ClaimNb", "d2", exposure="Exposure"),
}


def write_split(task: Task, folder: Path, most_rows: int | None = None) -> tuple[Path, Path]:
    """Write the training and test rows: every fifth from the first, or Adult's own test file."""
    if task is TASKS["adult"]:
        parts = [_adult(task.file), _adult("adult.test.gz")]
    else:
        path = data_file(f"tables/{task.file}")
        table = pl.read_csv(path, separator=task.separator, infer_schema=False)
        is_test = pl.int_range(pl.len()) % 5 == 0
        parts = [table.filter(~is_test), table.filter(is_test)]
    paths = folder / "train.csv", folder / "test.csv"
    for part, path in zip(parts, paths, strict=True):
        (part.sample(most_rows, seed=0) if most_rows else part).write_csv(path)
    return paths


def _adult(file: str) -> pl.DataFrame:
    """The files have no header, and the test file ends each label with a full stop."""
    table = pl.read_csv(data_file(f"tables/{file}"), has_header=False, infer_schema=False)
    return (
        table.rename({table.columns[-1]: "income"})
        .drop_nulls()
        .select(pl.all().str.strip_chars(" ."))
    )


def flexible(task: Task, session: Session) -> Iterator[Row]:
    """Time whole processes. The slower peer runs until the target is decided."""
    train, test = write_split(task, session.scratch, TINY_ROWS if session.tiny else None)
    fit = [RIATA, "fit", train, "--target", task.target, "--test", test, "--json"]
    fit += ["--exposure", task.exposure] if task.exposure else []
    repeats = min(session.repeats, 2)  # The first run may have to compile.
    runs: dict[str, Finished | Unmeasured] = {STRAIGHT: run_best_of(fit, repeats, DEADLINE)}
    riata = run_best_of([*fit, "--flexible"], repeats, DEADLINE)
    deadline = session.peer_deadline(max(LONGEST_RUN, PATIENCE * SPEED_UP * riata.seconds))
    arguments = train, test, task.target, task.metric, *filter(None, [task.exposure])
    for name, library, model in ((TREES, "scikit-learn", "trees"), (EBM, "interpret", "ebm")):
        try:
            session.require(library)
            command = program("boosting", model, *arguments, python=interpreter(library))
            runs[name] = run = run_once(command, deadline)
            session.versions |= json.loads(run.output or "{}").get("versions", {})
        except Unmeasured as error:
            runs[name] = error
    label, score = f"--flexible on {task.title}", riata.score("riata", "test", task.metric)
    for name, run in runs.items():
        scored, timed = _entries(name, run, task.metric)
        yield Row(f"{label}: test {METRICS[task.metric]}", score, (scored,), unit="score")
        yield Row(label, riata.time(), (timed,), target=SPEED_UP if name == EBM else None)
    yield Row(f"{label}: peak memory", riata.memory(), unit="MB")


def _entries(name: str, run: Finished | Unmeasured, metric: str) -> tuple[Entry, Entry]:
    if isinstance(run, Unmeasured):
        return run.entry(name), run.entry(name)
    return run.score(name, "test", metric), run.time(name)


JOBS = {f"flexible-{name}": partial(flexible, task) for name, task in TASKS.items()}
