"""Real databases that load a polars frame as a typed table and run a query on it."""

import csv
import io
import os
import shutil
import sqlite3
import subprocess
from contextlib import closing
from datetime import date
from functools import cache

import duckdb
import numpy as np
import polars as pl
import polars.selectors as cs
import pytest

POSTGRES_TYPES = {
    pl.String: "text",
    pl.Int64: "bigint",
    pl.Int32: "integer",
    pl.Float64: "double precision",
    pl.Float32: "real",
    pl.Boolean: "boolean",
    pl.Date: "date",
    pl.Datetime: "timestamp",
    pl.Decimal: "numeric",
    pl.Duration: "interval",
}
NULL = "(null)"
ERRORS = (sqlite3.Error, duckdb.Error, subprocess.CalledProcessError)


def quote(name):
    return '"' + name.replace('"', '""') + '"'


def fetched(cursor):
    return [column[0] for column in cursor.description], cursor.fetchall()


def run_sqlite(frame, table, query):
    def declared(dtype):
        whole = dtype.is_integer() or dtype == pl.Boolean
        return "INTEGER" if whole else "REAL" if dtype.is_numeric() else "TEXT"

    columns = ", ".join(f"{quote(name)} {declared(dtype)}" for name, dtype in frame.schema.items())
    rows = frame.cast({pl.Decimal: pl.Float64}).rows()
    rows = [[cell.isoformat() if isinstance(cell, date) else cell for cell in row] for row in rows]
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE {table} ({columns})")
        database.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * frame.width)})", rows)
        return fetched(database.execute(query))


@cache
def shared_duckdb():
    """Opening a database takes longer than most queries."""
    return duckdb.connect()


def run_duckdb(frame, table, query):
    with shared_duckdb().cursor() as database:
        database.begin()  # Never committed, so the table goes with the cursor.
        database.register("loaded", frame.to_arrow())
        database.execute(f"CREATE TABLE {table} AS SELECT * FROM loaded")
        return fetched(database.execute(query))


def run_postgres(frame, table, query):
    server = os.environ.get("RIATA_TEST_POSTGRES")
    if not server or not shutil.which("psql"):
        pytest.skip("RIATA_TEST_POSTGRES names no server: see tools/with_postgres.sh")
    columns = ", ".join(
        f"{quote(name)} {POSTGRES_TYPES[dtype.base_type()]}" for name, dtype in frame.schema.items()
    )
    frame = frame.with_columns(cs.duration().dt.to_string("iso"))
    # A short row may be stored before a long one that came first, so the rows are numbered.
    script = (
        f"CREATE TEMPORARY TABLE {table} ({columns}, loaded serial);\n"
        f"COPY {table} ({', '.join(map(quote, frame.columns))}) FROM STDIN (FORMAT csv);\n"
        f"{frame.write_csv(include_header=False, quote_style='non_numeric')}\\.\n"
        f"{query} ORDER BY t.loaded;"
    )
    printed = subprocess.run(
        ["psql", "-Xq", "--csv", "-v", "ON_ERROR_STOP=1", "-P", f"null={NULL}", server],
        input=script.encode(),
        stdout=subprocess.PIPE,
        env=os.environ | {"PGCLIENTENCODING": "UTF8"},
        check=True,
    )
    names, *rows = csv.reader(io.StringIO(printed.stdout.decode(), newline=""))
    return names, [[None if cell == NULL else cell for cell in row] for row in rows]


ENGINES = {"sqlite": run_sqlite, "duckdb": run_duckdb, "postgres": run_postgres}


def numbers_from(dialect, frame, table, query):
    """Return the query's one column, with NaN for NULL."""
    names, rows = ENGINES[dialect](frame, table, query)
    assert names == ["prediction"]
    return np.array([np.nan if cell is None else float(cell) for (cell,) in rows])


def predict_in(dialect, model, frame):
    """Return the database's predictions for the frame, with NaN for NULL."""
    found = numbers_from(dialect, frame, "rows_in", model.to_sql("rows_in", dialect))
    return found.reshape(frame.height)
