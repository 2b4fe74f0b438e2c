import bz2
import datetime
import gzip
import io
import lzma
import pickle
import sys
import zipfile

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

from riata._tables.messages import DataError
from riata._tables.read import pieces
from riata._tables.read.source import open_source
from tests.tables.making import Read, as_csv, assert_same, cells_of, houses, write_workbook

FRAME = houses()
CSV = as_csv(FRAME).encode()
JSON_LINES = FRAME.write_ndjson().encode()


def zipped(members):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def written(write):
    write(data := io.BytesIO())
    return data.getvalue()


PARQUET = written(FRAME.write_parquet)
WORKBOOK = written(lambda file: write_workbook(file, a=[FRAME.columns, *FRAME.rows()]))
FILES = {
    "a.csv.bz2": bz2.compress(CSV),
    "a.csv.xz": lzma.compress(CSV),
    "a.zip": zipped({"t/a.csv": CSV, "README.txt": "Houses", "__MACOSX/t/._a.csv": "?"}),
    "zip with no suffix": zipped({"houses": CSV}),
    "parquet.zip": zipped({"a.parquet": PARQUET}),
    "workbook.zip": zipped({"a.xlsx": WORKBOOK}),
    "a.parquet.gz": gzip.compress(PARQUET),
    "a[1].feather": written(FRAME.to_pandas().to_feather),
    "a[1].jsonl": JSON_LINES,
    "a.ndjson.gz": gzip.compress(JSON_LINES),
    "a.json": FRAME.write_json().encode(),
    "json with no suffix": JSON_LINES,
}
WRITERS = {
    "a.dta": pyreadstat.write_dta,
    "a.SAV": pyreadstat.write_sav,
    "a.xpt": pyreadstat.write_xport,
}


@pytest.mark.parametrize("name", [*FILES, *WRITERS])
def test_every_format_gives_the_same_design_in_small_batches(name, save, monkeypatch):
    expected = Read(FRAME)
    path = save(FILES.get(name, b""), name)
    if name in WRITERS:
        WRITERS[name](FRAME.to_pandas(date_as_object=True), path)
    monkeypatch.setattr(pieces, "BATCH_CELLS", 1)
    monkeypatch.setattr(pieces, "PIECE_CELLS", 400)
    assert_same(Read(path), expected)
    np.testing.assert_allclose(expected.predict(path)[0], expected.X, rtol=1e-12)
    shipped = pickle.loads(pickle.dumps(open_source(path).pieces))
    assert sum(len(frame) for piece in shipped for frame in piece.batches()) == len(FRAME)


@pytest.mark.parametrize("name", [name for name in FILES if "." in name])
def test_a_truncated_file_is_a_one_line_error(name, save):
    with pytest.raises(DataError, match=r"^[^\n]*(truncated|not a table in JSON)[^\n]*$"):
        Read(save(FILES[name][:-40], name))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.zip", zipped({"a.csv": CSV, "b.csv": CSV}), 'several files .*"a.csv", "b.csv"'),
        ("a.zip", zipped({}), "is empty"),
        ("a.bz2", bz2.compress(CSV)[:20] + CSV, "damaged"),
        ("a.xz", lzma.compress(CSV)[:40] + CSV, "damaged"),
        ("a.tar.gz", gzip.compress(CSV), r"\.tar file, which Riata does not read\. Unpack"),
        ("a.rds", CSV, "write.csv"),
        ("a.json", b'{"price":{"0":1,"1":2}}', "one object for each row"),
        ("a.jsonl", b'{"price":NaN}', "null in place of NaN"),
        ("a.sas7bdat", CSV, "cannot be read as a SAS file"),
    ],
    ids=range(9),
)
def test_a_file_that_is_not_one_table_says_why(name, content, message, save):
    with pytest.raises(DataError, match=message):
        Read(save(content, name))


def test_json_types_come_from_every_line(save):
    text = '{"x":1,"y":1}\n' * 500 + '{"y":2,"x":1.125,"late":"a"}\n'
    assert cells_of(save(text, "a.jsonl")).row(-1, named=True) == {"x": 1.125, "y": 2, "late": "a"}


def test_without_its_extra_a_stata_file_is_named(save, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(DataError, match=r"is a Stata file.*\.\[readstat\]"):
        Read(save(b"<stata_dta>", "a.dta"))


def test_spss_codes_for_no_answer_are_missing_and_labels_are_pointed_out(tmp_path):
    pyreadstat.write_sav(
        pd.DataFrame({"region": [1, 2, 9]}),
        path := tmp_path / "a.sav",
        variable_value_labels={"region": {1: "North", 2: "South"}},
        missing_ranges={"region": [9]},
    )
    assert cells_of(path)["region"].to_list() == [1, 2, None]
    assert "--categorical" in open_source(path).notes[0].message


def test_a_stored_index_is_no_column_unless_it_has_a_name(tmp_path):
    frame = FRAME.to_pandas()
    frame[:40].to_parquet(tmp_path / "part-0.parquet")
    frame[40:].to_parquet(tmp_path / "part-1.parquet", index=True)
    dd.from_pandas(frame, npartitions=3).to_parquet(tmp_path / "_dask")
    expected = Read(FRAME)
    for data in (tmp_path, tmp_path / "_dask", pl.read_parquet(tmp_path / "_dask")):
        assert_same(Read(data), expected)
    assert_same(Read(tmp_path, exclude=("__index_level_0__",)), expected)
    frame.set_index("town").to_parquet(named := tmp_path / "named.parquet")
    assert "town" in open_source(named).columns


def test_a_stored_index_of_dates_is_a_column_and_any_other_gets_a_note(tmp_path):
    index, path = "__index_level_0__", tmp_path / "a.parquet"
    frame = pd.DataFrame({"x": np.arange(30) % 4, "price": np.arange(30) % 7})
    frame.set_index(pd.date_range("2020-01-01", periods=30)).to_parquet(path)
    for data in (path, pl.read_parquet(path)):
        np.testing.assert_allclose(Read(data).term(f"{index}:trend") * 365.25, np.arange(30))
    frame.to_parquet(path, index=True)
    assert "stored index, and was left out" in Read(path).notes("layout")[index]
    assert not Read(path, exclude=(index,)).notes("layout")


def test_a_stored_index_is_there_for_a_model_that_needs_it(tmp_path):
    FRAME.to_pandas().to_parquet(path := tmp_path / "a.parquet", index=True)
    source = open_source(path)
    assert next(source.batches())[source.find("__index_level_0__")].to_list() == list(range(90))


@pytest.mark.parametrize("store_schema", [False, True])
def test_int96_times_keep_dates_beyond_the_range_of_nanoseconds(store_schema, tmp_path):
    ends = [datetime.datetime(9999, 12, 31), datetime.datetime(1, 1, 1)]
    times = [datetime.datetime(2020, 1, 1 + i, 6) for i in range(28)] + ends
    table = pa.table({"closed": times, "price": np.arange(30) % 7})
    path = tmp_path / "spark.parquet"
    pq.write_table(table, path, use_deprecated_int96_timestamps=True, store_schema=store_schema)
    assert cells_of(path)["closed"].to_list() == times
    read = Read(path, missing=("9999-12-31", "0001-01-01"))
    assert read.term("closed:missing").tolist() == [0] * 28 + [1, 1]
    assert read.coding.needs_format_2 or store_schema


def test_true_nanoseconds_keep_their_time_and_zone(tmp_path):
    times = pd.date_range("2020-01-01", periods=3, freq="7h", tz="Asia/Tokyo", unit="ns")
    pd.DataFrame({"t": times}).to_parquet(tmp_path / "a.parquet")
    assert [t.hour for t in cells_of(tmp_path / "a.parquet")["t"]] == [0, 7, 14]


def test_an_spss_date_out_of_all_range_is_a_one_line_error(tmp_path):
    path = tmp_path / "a.sav"
    pyreadstat.write_sav(pd.DataFrame({"sold": [1e300]}), path, variable_format={"sold": "DATE11"})
    with pytest.raises(DataError, match="cannot be read as an SPSS file"):
        cells_of(path)


def test_a_stored_index_is_used_when_a_flag_names_it(tmp_path):
    FRAME.to_pandas().set_index("area").rename_axis(None).to_parquet(path := tmp_path / "a.parquet")
    index = "__index_level_0__"
    np.testing.assert_array_equal(Read(path, index).y, FRAME["area"])
    for roles in ({"features": (index, "rate")}, {"time": index}):
        assert index in [column.name for column in Read(path, **roles).coding.columns]
