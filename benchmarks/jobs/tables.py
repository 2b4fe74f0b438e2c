"""Tables of awkward shapes: very wide, in thousands of files, in one large file, or of one row."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks import workloads
from benchmarks.processes import RIATA, program, run_best_of, self_timed
from benchmarks.real_data import data_file
from benchmarks.results import Entry, Row
from benchmarks.session import Session, scratch_folder

WIDE_TABLE = replace(workloads.WIDE, rows=300)
WIDE_MEMORY = Entry("limit", amount=600.0)
FILES, ROWS_PER_FILE, TINY_FILES = 2_000, 20, 10
LARGE_ROWS, TINY_LARGE_ROWS, LARGE_PARTS = 4_000_000, 4_000, 8
DECIMALS = 4
DEADLINE = 180.0


def fit_command(path: Path, *flags) -> list:
    return [RIATA, "fit", path, "--target", "y", *flags]


def sales(rows: int) -> pl.DataFrame:
    """Return eight columns of numbers, some with gaps, two of levels, a date and a target."""
    rng = np.random.default_rng(0)
    numbers, shops = rng.standard_normal((rows, 8)), rng.integers(30, size=rows)
    y = numbers @ rng.normal(size=8) + rng.normal(size=30)[shops] + rng.normal(size=rows)
    numbers[:, :2][rng.random((rows, 2)) < 0.05] = np.nan
    return pl.DataFrame(numbers, nan_to_null=True).with_columns(
        shop="shop " + pl.Series(shops).cast(str),
        size=pl.Series(["small", "medium", "large"]).gather(rng.integers(3, size=rows)),
        day=pl.Series(np.datetime64("2020-01-01") + rng.integers(1_500, size=rows)),
        y=y,
    )


def write_parts(table: pl.DataFrame, folder: Path, count: int) -> tuple[Path, Path]:
    """Write the table as one CSV file, and as a folder of so many."""
    whole, parts = folder / "whole.csv", folder / "parts"
    parts.mkdir()
    table.write_csv(whole, float_precision=DECIMALS)
    for number, part in enumerate(table.iter_slices(len(table) // count)):
        part.write_csv(parts / f"{number:04}.csv", float_precision=DECIMALS)
    return whole, parts


def wide_file(session: Session) -> Iterator[Row]:
    problem = workloads.path_problem(session.sized(WIDE_TABLE))
    label = "riata fit on a CSV file of {:,} x {:,}".format(*problem.X.shape)
    with scratch_folder() as folder:
        path = folder / "wide.csv"
        pl.DataFrame(problem.X).with_columns(y=problem.y).write_csv(path, float_precision=DECIMALS)
        fit = run_best_of(fit_command(path), session.repeats, DEADLINE)
        own = run_best_of(program("read_and_search", "riata", path, "y"), session.repeats)
        yield Row(label, fit.time(), (own.time("polars and Riata's LassoCV"),), "cost", 3)
        yield Row(f"{label}, peak memory", fit.memory(), (WIDE_MEMORY,), "cost", 1, "MB")
        if "scikit-learn" in session.peers:
            script = program("read_and_search", "sklearn.linear_model", path, "y")
            peer = run_best_of(script, session.repeats).time("scikit-learn (polars and LassoCV)")
            yield Row(f"{label}, beside a script", fit.time(), (peer,))


def many_files(session: Session) -> Iterator[Row]:
    count = TINY_FILES if session.tiny else FILES
    with scratch_folder() as folder:
        paths = write_parts(sales(count * ROWS_PER_FILE), folder, count)
        model, out = folder / "model.json", folder / "predictions.csv"
        commands = {
            "fit": (lambda path: fit_command(path, "-o", model), 5),
            "predict": (lambda path: [RIATA, "predict", model, path, "-o", out], None),
        }
        for name, (command, target) in commands.items():
            one, many = (run_best_of(command(path), session.repeats, DEADLINE) for path in paths)
            label = f"riata {name} on {count:,} files of {ROWS_PER_FILE} rows"
            yield Row(label, many.time(), (one.time("one file"),), "cost", target)


def large_file(session: Session) -> Iterator[Row]:
    """Ask whether workers share one file as well as they share several."""
    rows = TINY_LARGE_ROWS if session.tiny else LARGE_ROWS
    with scratch_folder() as folder:
        paths = write_parts(sales(rows), folder, LARGE_PARTS)
        for flags in ((), ("--workers", "2")):
            one, parts = (
                run_best_of(fit_command(path, *flags), session.repeats, DEADLINE) for path in paths
            )
            label = " ".join(["riata fit", *flags, f"on one CSV file of {rows:,} rows"])
            yield Row(label, one.time(), (parts.time(f"{LARGE_PARTS} files"),), "cost")


def one_row(session: Session) -> Iterator[Row]:
    table = data_file("tables/AmesHousing.txt"), "SalePrice", "\t"
    riata, others = self_timed("riata", program("one_row", "riata", *table), 1), ()
    if "scikit-learn" in session.peers:
        script = program("one_row", "scikit-learn", *table)
        others = (self_timed("scikit-learn (pipeline)", script, 1),)
    yield Row("Model.predict on one row of Ames", riata, others, target=10)


JOBS = {
    "wide-file": wide_file,
    "many-files": many_files,
    "large-file": large_file,
    "one-row": one_row,
}
