"""A wide table passes over the spellings of its numbers, and concludes as a narrow one does."""

import numpy as np
import polars as pl
import pytest

from riata._tables.encode import design_matrix
from riata._tables.learn import batch_counts, leakage
from riata._tables.parse import columns
from riata._tables.read import pieces, text_files
from riata._tables.read.source import open_source
from riata._workflow import learning
from tests.tables.making import Read, assert_same

RANDOM, EARLY, LATE = np.random.default_rng(0), 64, 128
AMOUNTS = {
    "price": RANDOM.normal(size=EARLY + LATE).round(4).astype(str),
    "gaps": np.where(
        RANDOM.random(EARLY + LATE) < 0.1, "NA", RANDOM.integers(999, size=192).astype(str)
    ),
    "alleles": RANDOM.integers(3, size=EARLY + LATE).astype(str),
    "zip": RANDOM.integers(100, 105, size=EARLY + LATE).astype(str),
    "town": RANDOM.choice(["Oslo", "Bath"], EARLY + LATE),
}
LATE_CELLS = {
    "words": ["a", "b", "c", "d", "e"],
    "padded": ["07", "11"],
    "slip": ["12"] * (LATE - 1) + ["l2"],
    "units": ["3 kg"],
    "dates": ["2020-01-05", "2021-03-04"],
    "lengths": ["1:30", "2:15"],
}


def learned_as(monkeypatch, frame, many_columns):
    """Return the table, and the number of passes that it took to learn."""
    passes, profile_piece = [], learning.profile_piece
    with monkeypatch.context() as patch:
        patch.setattr(pieces, "BATCH_CELLS", 1)
        patch.setattr(columns, "_THREADED_CELLS", 1)
        patch.setattr(columns, "_STACK_CELLS", 3 * EARLY)
        patch.setattr(batch_counts, "MANY_COLUMNS", many_columns)
        patch.setattr(
            learning, "profile_piece", lambda *a, **k: passes.append(1) or profile_piece(*a, **k)
        )
        return Read(frame), len(passes)


@pytest.mark.parametrize("late", [None, *LATE_CELLS])
def test_a_column_that_only_starts_as_numbers_is_counted_again(late, monkeypatch):
    frame = pl.DataFrame(AMOUNTS)
    if late:
        cells = [*np.resize(["11", "12", "13"], EARLY), *np.resize(LATE_CELLS[late], LATE)]
        frame = frame.with_columns(odd=pl.Series(cells))

    (wide, passes), (narrow, _) = (learned_as(monkeypatch, frame, many) for many in (1, 1000))

    assert passes == (2 if late else 1)
    assert_same(wide, narrow)
    assert wide.learned.notes == narrow.learned.notes


def test_numbers_too_long_for_floats_are_still_levels(monkeypatch):
    frame = pl.DataFrame(AMOUNTS).with_columns(card="1234567890123456789" + pl.col("alleles"))
    assert learned_as(monkeypatch, frame, 1)[0].column("card").kind == "categorical"


def test_short_and_tall_designs_are_the_same(monkeypatch):
    frame = pl.DataFrame(AMOUNTS).with_columns(
        town=pl.when(pl.col("alleles") != "0").then("town"),
        day="2020-0" + pl.col("zip").str.tail(1) + "-11",
    )
    short = Read(frame).X
    monkeypatch.setattr(design_matrix, "SHORT_ROWS", 0)
    np.testing.assert_array_equal(Read(frame).X, short)


def test_ranks_with_ties_are_those_of_scipy():
    from scipy.stats import rankdata

    values = RANDOM.integers(4, size=(6, 15)).astype(float)
    np.testing.assert_array_equal(leakage._ranks(values) + 1, rankdata(values, axis=1))


@pytest.mark.parametrize("line", ["# a remark", "Key,value", "#key\tvalue"])
def test_a_long_preamble_does_not_outvote_the_few_wide_rows_that_are_looked_at(
    line, save, monkeypatch
):
    monkeypatch.setattr(text_files, "_HEAD_BYTES", 2_400)
    table = pl.DataFrame(RANDOM.normal(size=(200, 12)))

    source = open_source(save(f"{line}\n" * 20 + table.write_csv()))

    assert source.columns == tuple(table.columns)
    assert len(source.first_cells["column_0"]) < 60
