"""`riata fit` as a whole process: start-up, real tables, and a column of many levels."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.environments import interpreter
from benchmarks.processes import RIATA, program, run_best_of, run_once
from benchmarks.race import LONGEST_RUN, PATIENCE
from benchmarks.real_data import data_file
from benchmarks.results import Entry, Row, Unmeasured
from benchmarks.session import Session, scratch_folder

MEMORY_LIMIT = Entry("limit", amount=2000.0)
LEVELS_DEADLINE = 180.0
CLAIMS_DEADLINE, CLAIMS_SPEED_UP, TINY_CLAIMS = 900.0, 3, 2_000
GLUM_SCRIPT = "pandas and glum"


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


def claims(session: Session) -> Iterator[Row]:
    """Time the whole search for a Poisson model. The peer runs until the target is decided."""
    path, label = data_file("tables/freMTPL2freq.csv.gz"), "riata fit on the French claims"
    if session.tiny:
        table = pl.read_csv(path, infer_schema=False)
        path = session.scratch / "claims.csv"
        table.sample(TINY_CLAIMS, seed=0).write_csv(path)
    flags = ["--target", "ClaimNb", "--exposure", "Exposure", "--folds", 10, "--json"]
    # A first run may have to compile, so there is a second however long it takes.
    riata = run_best_of([RIATA, "fit", path, *flags], 2, CLAIMS_DEADLINE, long_run=np.inf)
    deadline = max(LONGEST_RUN, PATIENCE * CLAIMS_SPEED_UP * riata.seconds)
    try:
        session.require("glum")
        script = program("glum_claims", path, python=interpreter("glum"))
        glum = run_once(script, session.peer_deadline(deadline))
        seconds, deviance = glum.time(GLUM_SCRIPT), glum.score(GLUM_SCRIPT, "cv", "deviance")
        if glum.output:
            session.versions |= json.loads(glum.output)["versions"]
    except Unmeasured as error:
        seconds = deviance = error.entry(GLUM_SCRIPT)
    yield Row(f"{label}, 10 folds", riata.time(), (seconds,), target=CLAIMS_SPEED_UP)
    scored = riata.score("riata", "cv", "deviance")
    yield Row(f"{label}: held-out deviance", scored, (deviance,), "cost", unit="score")


JOBS = {
    "start-up": start_up,
    "ames": ames,
    "cars": cars,
    "claims": claims,
    "many-levels": many_levels,
}
