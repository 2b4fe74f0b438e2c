"""`riata fit` as a whole process: start-up, real tables, and a column of many levels."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.processes import RIATA, program, run_best_of, run_once
from benchmarks.real_data import data_file
from benchmarks.results import Entry, Row
from benchmarks.session import Session, scratch_folder

MEMORY_LIMIT = Entry("limit", amount=2000.0)
LEVELS_DEADLINE = 180.0


def start_up(session: Session) -> Iterator[Row]:
    fit = [RIATA, "fit", data_file("tables/Hitters.csv"), "--target", "Salary"]
    bare_import = [sys.executable, "-c", "import sklearn.linear_model"]
    reference = (run_best_of(bare_import, session.repeats).time("import sklearn.linear_model"),)
    run_once(fit)
    warm = run_best_of(fit, session.repeats)
    yield Row("riata fit on Hitters, warm", warm.time(), reference, "cost", 1)
    with scratch_folder() as empty:
        cold = run_once(fit, NUMBA_CACHE_DIR=str(empty))
    yield Row("riata fit on Hitters, first run", cold.time(), reference, "cost", 6)


def pipeline_time(session: Session, path: Path, target: str, separator: str) -> tuple[Entry, ...]:
    if "scikit-learn" not in session.peers:
        return ()
    pipeline = run_best_of(program("baseline_pipeline", path, target, separator), session.repeats)
    return (pipeline.time("scikit-learn (pipeline)"),)


def ames(session: Session) -> Iterator[Row]:
    path = data_file("tables/AmesHousing.txt")
    riata = run_best_of([RIATA, "fit", path, "--target", "SalePrice"], session.repeats)
    others = pipeline_time(session, path, "SalePrice", "\t")
    yield Row("riata fit on Ames, whole process", riata.time(), others, target=3)


def cars(session: Session) -> Iterator[Row]:
    """Time a table whose thousands of dummies are nested, and so dependent."""
    path, label = data_file("tables/cars.csv"), "riata fit on used cars"
    fit = [RIATA, "fit", path, "--target", "selling_price"]
    riata = run_best_of(fit, session.repeats).time()
    ridge = run_best_of([*fit, "--penalty", "ridge"], session.repeats).time("--penalty ridge")
    yield Row(f"{label}, beside ridge alone", riata, (ridge,), "cost", 3)
    yield Row(label, riata, pipeline_time(session, path, "selling_price", ","), target=1)


def many_levels(session: Session) -> Iterator[Row]:
    rows, levels = (2_000, 40) if session.tiny else (300_000, 5_000)
    rng = np.random.default_rng(0)
    numbers, codes = rng.standard_normal((rows, 5)), rng.integers(levels, size=rows)
    y = numbers @ rng.normal(size=5) + rng.normal(size=levels)[codes] + rng.normal(size=rows)
    table = pl.DataFrame(numbers).with_columns(shop="shop " + pl.Series(codes).cast(str), y=y)
    with scratch_folder() as folder:
        table.write_csv(folder / "shops.csv")
        fit = run_once([RIATA, "fit", folder / "shops.csv", "--target", "y"], LEVELS_DEADLINE)
    label = f"riata fit on {rows:,} rows with a {levels:,}-level column"
    yield Row(f"{label}, peak memory", fit.memory(), (MEMORY_LIMIT,), "cost", 1, "MB")
    yield Row(label, fit.time())


JOBS = {"start-up": start_up, "ames": ames, "cars": cars, "many-levels": many_levels}
