import csv
import io
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import polars as pl
import pyarrow.parquet
import pytest

from riata._model.prediction import columns, to_excel
from riata._tables.read import pieces
from tests.model.prediction.by_hand import (
    YEARS,
    in_oslo,
    model_of,
    of_classes,
    of_survival,
    run_predict,
)

HOSTILE = ("=1+1", 'a|"b"', "http://example.com", "<r>007</r>")
# Each kept cell, and what Excel holds for it if that is not the same.
TYPED = {
    "whole": (7, None),
    "long": (2**60 + 1, "1152921504606846977"),
    "money": (Decimal("12.50"), 12.5),
    "precise": (Decimal("0.1234567890123456789"), "0.1234567890123456789"),
    "endless": (np.inf, "inf"),
    "flag": (True, None),
    "code": ("007", None),
    "=name": ("=1+1", None),
    "day": (date(2020, 4, 3), datetime(2020, 4, 3)),
    "old": (date(1850, 4, 3), "1850-04-03"),
    "moment": (datetime(2020, 4, 3, 5, 6, 7), None),
    "instant": (datetime(2020, 4, 3, 5, 6, 7, 8), "2020-04-03 05:06:07.000008"),
    "zoned": (datetime(2020, 4, 3, tzinfo=UTC), "2020-04-03 00:00:00.000000+00:00"),
    "clock": (time(5, 6), None),
    "length": (timedelta(hours=30), None),
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pl.DataFrame(in_oslo(0, 1, 2, 3)).write_csv("rows.csv")


@pytest.fixture
def wide_sets(monkeypatch):
    """Give each row the set of the classes whose probability is above a fifth."""
    monkeypatch.setattr(columns, "check_level", lambda model, level: None)
    monkeypatch.setattr(columns, "label_sets", lambda model, level, shares: shares > 0.2)


def csv_rows(result):
    return list(csv.reader(io.StringIO(result.stdout)))


def sheet_rows(name="out.xlsx"):
    sheet = openpyxl.load_workbook(name).active
    assert not any(cell.data_type == "f" or cell.hyperlink for row in sheet for cell in row)
    return [list(row) for row in sheet.values]


def test_hostile_labels_stay_text_and_their_sets_can_be_taken_apart(wide_sets):
    model, flags = of_classes(*HOSTILE), ("rows.csv", "--interval", "0.9")
    sets = [list(HOSTILE[max(k - 1, 0) : k + 2]) for k in range(4)]
    rows = pl.read_csv("rows.csv")
    assert model.predict(rows, 0.9)["labels"].to_list() == sets
    assert model.predict(rows.to_pandas(), 0.9)["labels"].tolist() == sets
    run_predict(model, *flags, "-o", "out.parquet")
    assert pyarrow.parquet.read_table("out.parquet")["labels"].to_pylist() == sets

    run_predict(model, *flags, "-o", "out.xlsx")
    header, *cells = sheet_rows()
    assert header == ["prediction", *(f"probability:{label}" for label in HOSTILE), "labels"]
    assert [row[0] for row in cells] == list(HOSTILE)
    assert list(csv.reader((row[-1] for row in cells), delimiter="|")) == sets

    result = run_predict(model, *flags)
    assert csv_rows(result)[0] == header
    assert csv_rows(result)[1][::5] == ["'=1+1", "'" + cells[0][-1]]
    assert '"=1+1" is written after an apostrophe' in result.stderr


def test_signed_labels_are_not_spoilt(wide_sets):
    pl.DataFrame(in_oslo(-9, 0)).write_csv("rows.csv")
    model, flags = of_classes("-1", "1"), ("rows.csv", "--interval", "0.9")
    result = run_predict(model, *flags)
    assert [row[::3] for row in csv_rows(result)[1:]] == [["-1", "-1"], ["1", '"-1"|1']]
    assert not result.stderr
    run_predict(model, *flags, "-o", "out.parquet")
    assert pl.read_parquet("out.parquet")["prediction", "labels"].rows() == [
        (-1, [-1]),
        (1, [-1, 1]),
    ]


def test_a_lone_null_is_not_an_empty_line():
    pl.DataFrame(in_oslo(-0.5, -0.5, years=[None, 1])).write_csv("rows.csv")
    result = run_predict(model_of("poisson", exposure=YEARS), "rows.csv")
    assert csv_rows(result) == [["prediction"], [""], ["1.0"]]


@pytest.mark.parametrize("name", ["out.parquet", "out.xlsx"])
def test_rows_keep_their_order_over_many_batches(name, monkeypatch):
    monkeypatch.setattr(pieces, "BATCH_CELLS", 1)
    rows = pl.DataFrame(in_oslo(*np.linspace(-1, 1, 800)))
    rows.write_parquet("rows.parquet")
    run_predict(of_survival(), "rows.parquet", "--at", "10", "--at=20", "--explain", "-o", name)
    expected = of_survival().explain(rows, at=[10, 20])
    if name == "out.parquet":
        assert pl.read_parquet(name).equals(expected)
    else:
        assert sheet_rows()[0] == expected.columns
        np.testing.assert_allclose(sheet_rows()[1:], expected, rtol=1e-15)


def test_kept_columns_keep_their_types_or_else_become_exact_text():
    kept = pl.DataFrame({name: [cell, None] for name, (cell, _) in TYPED.items()})
    pl.DataFrame(in_oslo(0, 0)).hstack(kept).write_parquet("rows.parquet")
    for name in ("out.parquet", "out.xlsx"):
        run_predict(model_of("huber"), "rows.parquet", "--keep", ",".join(TYPED), "-o", name)
    assert pyarrow.parquet.read_table("out.parquet").to_pylist() == [
        row | {"prediction": 0.5} for row in kept.to_dicts()
    ]
    assert sheet_rows() == [
        [*TYPED, "prediction"],
        [*(held or cell for cell, held in TYPED.values()), 0.5],
        [*[None] * len(TYPED), 0.5],
    ]


def test_files_that_differ_in_a_kept_column_give_it_one_type():
    pl.DataFrame(in_oslo(0, key=[7], day=[date(2020, 4, 3)])).write_parquet("b.parquet")
    pl.DataFrame(in_oslo(0, key=["007"])).write_csv("a.csv")
    flags = ("--keep", "key,day,KEY", "-o", "out.parquet")
    result = run_predict(model_of("huber"), "a.csv", "b.parquet", *flags)
    assert 'differ in the type of "key",' in result.stderr
    assert pl.read_parquet("out.parquet").rows() == [
        ("007", None, 0.5),
        ("7", date(2020, 4, 3), 0.5),
    ]


@pytest.mark.parametrize(
    ("limit", "most", "words"),
    [("MOST_ROWS", 4, "rows under"), ("MOST_COLUMNS", 2, "columns"), ("LONGEST_CELL", 12, "row 3")],
)
def test_what_excel_cannot_hold_is_refused_and_the_earlier_file_kept(
    limit, most, words, monkeypatch
):
    pl.DataFrame(in_oslo(0, 0, 0, 0, note=["a", "b", "😀" * 6, "d"])).write_csv("rows.csv")
    arguments = (model_of("huber"), "rows.csv", "--keep", "note", "-o", "out.xlsx")
    monkeypatch.setattr(to_excel, limit, most)
    assert run_predict(*arguments).exit_code == 0
    earlier = {path: path.read_bytes() for path in Path().iterdir()}
    monkeypatch.setattr(to_excel, limit, most - 1)
    result = run_predict(*arguments)
    assert result.exit_code == 1
    assert words in result.stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == earlier


def test_a_kept_column_may_not_take_the_name_of_an_output():
    pl.DataFrame(in_oslo(0, **{"probability:a": [1], "labels": ["=a"]})).write_csv("rows.csv")
    model = of_classes("a", "b")
    assert "has its own" in run_predict(model, "rows.csv", "--keep", "probability:a").stderr
    run_predict(model, "rows.csv", "--keep", "labels", "-o", "out.xlsx")
    assert sheet_rows()[1][:2] == ["=a", "b"]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no device that is always full")
@pytest.mark.parametrize("name", ["out.parquet", "out.xlsx"])
def test_a_full_disk_is_an_error_of_one_line(name):
    Path(name).symlink_to("/dev/full")
    pl.DataFrame(in_oslo(*np.linspace(0, 1, 2000))).write_csv("rows.csv")
    result = run_predict(model_of("huber"), "rows.csv", "-o", name)
    assert result.exit_code == 1
    assert "No space left" in result.stderr
