"""`riata fit` on generated Parquet files that are far larger than the memory it may use."""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.accuracy import ACCURATE, Judge
from benchmarks.environments import interpreter
from benchmarks.problem import Answer, Problem
from benchmarks.processes import RIATA, Finished, program, run_best_of, run_once, self_timed
from benchmarks.results import MEGABYTE, Entry, Failed, Row, Unmeasured
from benchmarks.session import Session
from benchmarks.workloads import FLOAT_BYTES, SIGNAL_TO_NOISE, outcomes

COLUMNS = 50
NAMES = [f"x{column}" for column in range(COLUMNS)]
FILES = 40
MEMORY_LIMIT = Entry("limit", amount=1500.0)
DEADLINE = 600.0
# Newton's method makes many passes where squared loss makes three.
LOGISTIC_DEADLINE = 3600.0
# For Riata and polars alike. A first run may have to compile, or to read from the disk.
RUNS = 2
# dask-ml is stopped at this multiple of Riata's time.
DASK_ML_PATIENCE = 10
ALPHA = 0.01


def write_part(folder: Path, rows: int, part: int, loss: str = "squared") -> None:
    truth = np.random.default_rng(0).normal(size=COLUMNS) * (np.arange(COLUMNS) % 5 == 0)
    rng = np.random.default_rng([1, part])
    columns = rng.standard_normal((COLUMNS, rows))
    if loss == "logistic":
        y = outcomes(rng, (truth @ columns)[:, None], loss)
    else:
        y = truth @ columns + rng.normal(0, np.sqrt(truth @ truth / SIGNAL_TO_NOISE), rows)
    table = pl.DataFrame(dict(zip(NAMES, columns, strict=True)) | {"y": y})
    table.write_parquet(folder / f"part-{part:02}.parquet", compression="zstd")


def files(session: Session, tenths: int, loss: str = "squared") -> tuple[Path, int]:
    """Return a folder that holds so many tenths of the rows, and their number."""
    all_rows = session.scale_rows // 2 if loss == "logistic" else session.scale_rows
    parts, part_rows = FILES * tenths // 10, all_rows // FILES
    folder = session.scratch / f"{loss}-{tenths}-tenths"
    if not folder.exists():
        needed = 1.1 * parts * part_rows * (COLUMNS + 1) * FLOAT_BYTES
        if shutil.disk_usage(session.scratch).free < needed:
            raise Failed(f"the files need {needed / MEGABYTE:,.0f} MB: set TMPDIR, or lower --rows")
        folder.mkdir()
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(partial(write_part, folder, part_rows, loss=loss), range(parts)))
        os.sync()  # Otherwise the disk is still being written during the timings.
    return folder, parts * part_rows


def fit_command(folder: Path, *flags) -> list:
    return [RIATA, "fit", folder, "--target", "y", "--json", *flags]


def tenfold_rows(large: Finished, small: Finished, small_rows: int, label: str) -> Iterator[Row]:
    base = f"{small_rows:,} rows"
    yield Row(f"{label}: time", large.time(), (small.time(base),), "cost", 12)
    yield Row(f"{label}: memory", large.memory(), (small.memory(base),), "cost", 1.3, "MB")


def streaming(session: Session) -> Iterator[Row]:
    (tenth, tenth_rows), (whole, rows) = files(session, 1), files(session, 10)
    small, large = (
        run_best_of(fit_command(folder, "--folds", 10), RUNS, DEADLINE, long_run=np.inf)
        for folder in (tenth, whole)
    )
    polars = (
        self_timed("polars, stream and sum", program("stream_and_sum", whole), RUNS, DEADLINE),
    )
    label = f"riata fit, {rows:,} x {COLUMNS}, 10 folds"
    yield Row(f"{label}: peak memory", large.memory(), (MEMORY_LIMIT,), "cost", 1, "MB")
    yield Row(f"{label}: whole command", large.time(), polars, "cost", 4)
    yield from tenfold_rows(large, small, tenth_rows, "ten times the rows")
    moments = self_timed("riata", program("moments_pass", whole), RUNS, DEADLINE)
    yield Row(f"{label}: the moments pass", moments, polars, "cost")


def logistic_streaming(session: Session) -> Iterator[Row]:
    (tenth, tenth_rows), (whole, rows) = (files(session, part, "logistic") for part in (1, 10))
    flags = ("--loss", "logistic", "--folds", 10)
    small = run_best_of(fit_command(tenth, *flags), RUNS, LOGISTIC_DEADLINE, long_run=np.inf)
    # It is long, and the small runs have compiled what they share with it.
    large = run_once(fit_command(whole, *flags), LOGISTIC_DEADLINE)
    label = f"logistic riata fit, {rows:,} x {COLUMNS}, 10 folds"
    yield Row(f"{label}: peak memory", large.memory(), (MEMORY_LIMIT,), "cost", 1, "MB")
    yield from tenfold_rows(large, small, tenth_rows, "logistic, ten times the rows")


def workers(session: Session) -> Iterator[Row]:
    folder, rows = files(session, 1)
    one, two = (run_once(fit_command(folder, "--workers", count), DEADLINE) for count in (1, 2))
    label = f"riata fit --workers 2, {rows:,} x {COLUMNS}"
    yield Row(label, two.time(), (one.time("--workers 1"),))


def dask_ml(session: Session) -> Iterator[Row]:
    """dask-ml has no path and no cross-validation, so the contest is one lasso."""
    folder, rows = files(session, 1)
    riata = run_once(fit_command(folder, "--alpha", ALPHA, "--no-standardize"), DEADLINE)
    runs, absent = {"riata": riata}, []
    try:
        session.require("dask-ml")
        command = program("dask_ml_lasso", folder, ALPHA, python=interpreter("dask-ml"))
        runs["dask-ml"] = run_once(command, session.peer_deadline(DASK_ML_PATIENCE * riata.seconds))
    except Unmeasured as error:
        absent.append(error.entry("dask-ml"))

    table = pl.read_parquet(folder)
    judge = Judge(Problem(table[NAMES].to_numpy(), table["y"].to_numpy(), np.array([ALPHA])))
    scores = {name: judge.score(_answer(run.output)) for name, run in runs.items() if run.output}
    entries = {name: run.time(name) for name, run in runs.items()}
    for name, score in scores.items():
        excess = judge.excess(score)
        status = "measured" if excess <= ACCURATE else "inaccurate"
        entries[name] = replace(entries[name], status=status, excess=excess, gap=score.gap)
    label = f"one lasso as a whole process, {rows:,} x {COLUMNS}"
    yield Row(label, entries.pop("riata"), (*entries.values(), *absent))


def _answer(output: str) -> Answer:
    model = json.loads(output)
    coefs = [[model["coefficients"].get(name, 0.0) for name in NAMES]]
    return Answer(np.array([ALPHA]), model["intercept"], np.array(coefs))


JOBS = {
    "streaming": streaming,
    "logistic-streaming": logistic_streaming,
    "workers": workers,
    "dask-ml": dask_ml,
}
