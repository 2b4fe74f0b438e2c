"""Models of every loss with coefficients of a test's choosing, and their comparison with SQL."""

from dataclasses import replace
from datetime import date, timedelta
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from click.testing import CliRunner

import riata
from riata._cli import main
from riata._model.fitted import Hazard, Linear, Target
from riata._tables.codings import CategoricalCoding, NumericCoding, Outcome
from tests.export.engines import ENGINES
from tests.export.models import fitted

EXPOSURE = NumericCoding("years", 1.0, 0.1, 2.0, missing=("99",))
OFFSET = NumericCoding("shift", 0.0, -1.0, 1.0)
STRATA = CategoricalCoding("ward", ("East", "West"), (5, 5))
HAZARDS = (Hazard((10.0, 20.0), (0.1, 0.4), 30.0), Hazard((5.0, 25.0), (0.3, 0.9), 30.0))
# Every kind of column, each with gaps.
MIXED = pl.DataFrame(
    {
        "size": [*np.random.default_rng(0).normal(size=58), None, None],
        "took": [None, *(f"0:{k:02}:00" for k in range(59))],
        "sold": [*(date(2020, 1, 1) + timedelta(days=9 * k) for k in range(59)), None],
        "shop": [*(f"Köln {k % 19}" for k in range(57)), None, None, None],
        "flag": ["yes", "no"] * 30,
    }
)


@cache
def coded(table):
    """Return a model that has learned the columns of the mixed table, or just the number x."""
    model = fitted(MIXED if table == "mixed" else {"x": np.arange(20) / 7})._fitted
    return replace(model, validation=None, calibration=None, held_out=None)


def model_of(loss, table="x", outputs=None, classes=(), hazards=(), **roles):
    """Return a model whose `outputs` are rows of an intercept and coefficients, or else random."""
    base = coded(table)
    if outputs is None:
        shape = len(classes) if loss == "multinomial" else 1, 1 + len(base.coding.terms)
        random = np.random.default_rng(1)
        outputs = random.normal(0, 0.1, shape) * (random.random(shape) < 0.7)
    linear = tuple(Linear(row[0], tuple(row[1:])) for row in np.array(outputs, float).tolist())
    if loss == "multinomial":
        solution = replace(base.solution, intercept=0.0, coefficients=(), by_class=linear)
    else:
        solution = replace(base.solution, **vars(linear[0]))
    settings = {"tweedie": {"power": 1.5}, "huber": {"delta": 1.0}}.get(loss, {})
    baseline = (0.0,) * len(linear)
    target = Target("y", "none", 0.0, 9.0, loss, tuple(classes), baseline=baseline, **settings)
    column = NumericCoding("y", 1.0, 0.0, 9.0)
    if classes:
        column = CategoricalCoding("y", tuple(classes), (1,) * len(classes))
    if loss == "cox":
        roles["event"] = CategoricalCoding("died", ("0", "1"), (5, 5))
    outcome = Outcome(column, **roles)
    return riata.Model(
        replace(base, target=target, solution=solution, outcome=outcome, hazards=hazards)
    )


def selected(dialect, model, columns, at=None):
    """Return the query's result, in which only a label is text."""
    query = model.to_sql("rows_in", dialect, at)
    names, rows = ENGINES[dialect](pl.DataFrame(columns), "rows_in", query)
    found = {}
    for name, cells in zip(names, zip(*rows, strict=True), strict=True):
        if name == "prediction" and model.to_dict()["classes"]:
            found[name] = pl.Series(cells, dtype=pl.String)
        else:
            found[name] = pl.Series([c if c is None else float(c) for c in cells], dtype=pl.Float64)
    return pl.DataFrame(found)


def predicted(model, columns, at=None):
    """Return what `riata predict` writes."""
    with TemporaryDirectory() as name:
        saved, rows, written = (Path(name, f) for f in ("m.json", "in.parquet", "out.parquet"))
        model.save(saved)
        pl.DataFrame(columns).write_parquet(rows)
        command = ["predict", saved, rows, "-o", written, *(["--at", at] if at else [])]
        result = CliRunner().invoke(main, list(map(str, command)), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return pl.read_parquet(written)


def assert_same_columns(dialect, model, columns, at=None):
    found, expected = selected(dialect, model, columns, at), predicted(model, columns, at)
    assert found.columns == expected.columns
    for ours, theirs in zip(found, expected, strict=True):
        if ours.dtype == pl.String:
            assert ours.to_list() == theirs.cast(pl.String).to_list()
        else:
            assert ours.is_null().to_list() == theirs.fill_nan(None).is_null().to_list()
            np.testing.assert_allclose(ours, theirs, rtol=1e-9, atol=1e-304)
    return found
