import gzip
import io
import re
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest

from riata._tables.messages import DataError
from riata._tables.read import text_rows
from riata._tables.read.pieces import ReadOptions
from riata._tables.read.source import open_source
from tests.tables.making import Read, as_csv, assert_same, houses, write_workbook

FRAME = houses()
CLEAN = as_csv(FRAME)
HEADER, BODY = CLEAN.split("\n", 1)


def german(number):
    return f"{number:,}".translate(str.maketrans(",.", ".,"))


SAVED = {
    "plain": CLEAN,
    "tabs": as_csv(FRAME, "\t"),
    "bars": as_csv(FRAME, "|"),
    "spaces": as_csv(FRAME.with_columns(pl.col("rooms").cast(str).fill_null("?")), " "),
    "german": as_csv(
        FRAME, ";", area=german, rate=german, price=german, sold=lambda d: f"{d:%d.%m.%Y}"
    ),
    "american": as_csv(FRAME, price=lambda p: f"${p:,.0f}", sold=lambda d: f"{d:%m/%d/%y}"),
    "units": as_csv(FRAME, area=lambda a: f"{a} m²", price=lambda p: f"{p} EUR"),
    "padded": as_csv(FRAME, town=lambda t: f" {t} ", area=lambda a: f"{a:9}"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": as_csv(FRAME, "\t").encode("utf-16"),
    "utf-16 with no mark": CLEAN.encode("utf-16-le"),
    "windows-1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "blank lines": "\n" + CLEAN.replace("\n", "\n\n", 3) + "  \n\n",
    "empty rows": f"{HEADER}\n,,,,,\n{BODY},,,,,\n,,,,,\n",
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "separator after the rows only": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "title": f"Sales, by town\n\n{CLEAN}",
    "padded title": f"Sales,,,,,\nExported,2024-01-05,,,,\n,,,,,\n{CLEAN}",
    "comments": f"# made by a script\n# rows: 90\n{CLEAN}",
    "two-row header": f"When,Where,Size,,Money,\n{CLEAN}",
    "units row": f"{HEADER}\n,,m2,,%,$\n{BODY}",
    "totals row": f"{CLEAN}Total,,150000,300,1.5,19000000\n",
    "dashes for units": f"{HEADER}\n,,-,-,-,-\n{BODY}",
    "code fence": f"```csv\n{CLEAN}```\n",
    "sep line": "sep=;\n" + as_csv(FRAME, ";"),
    "padded names": HEADER.replace(",", " , ") + "\n" + BODY,
}


@pytest.fixture(scope="module")
def expected():
    return Read(FRAME)


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_gives_the_same_design_at_fit_and_predict(way, save, expected):
    path = save(SAVED[way])
    assert_same(Read(path), expected)
    X, notes = expected.predict(path)
    np.testing.assert_allclose(X[-len(expected.X) :], expected.X, rtol=1e-12)
    assert len(X) == len(expected.X) + (way == "empty rows")
    assert not {kind for kind, _ in notes} & {"unseen", "unreadable", "range"}


@pytest.mark.parametrize("way", ["plain", "blank lines", "empty rows", "totals row", "gzip"])
def test_the_size_of_a_block_changes_nothing(way, save, expected, monkeypatch):
    monkeypatch.setattr(text_rows, "BLOCK_CHARACTERS", len(BODY) - 1)
    assert_same(Read(save(SAVED[way])), expected)


def test_the_design_holds_the_values_of_the_table(expected):
    np.testing.assert_array_equal(expected.term("area"), FRAME["area"])
    np.testing.assert_array_equal(expected.term("town=None"), FRAME["town"] == "None")
    np.testing.assert_allclose(
        expected.term("rooms"), FRAME["rooms"].cast(float).fill_null(strategy="mean")
    )
    np.testing.assert_array_equal(expected.term("rooms:missing"), FRAME["rooms"].is_null())
    days = (FRAME["sold"] - FRAME["sold"].min()).dt.total_days().to_numpy()
    np.testing.assert_allclose(expected.term("sold:trend"), days / 365.25)
    np.testing.assert_array_equal(expected.term("sold:month=3"), FRAME["sold"].dt.month() == 3)


def test_frames_parquet_and_standard_input_match_text(tmp_path, expected, monkeypatch):
    FRAME.write_parquet(tmp_path / "houses.parquet")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(SAVED["gzip"])))
    pandas = FRAME.to_pandas()
    others = [pandas.convert_dtypes(), pandas.astype(object), pandas.astype({"town": "category"})]
    for data in (
        tmp_path / "houses.parquet",
        "-",
        FRAME.lazy(),
        io.StringIO(CLEAN),
        pandas,
        *others,
    ):
        assert_same(Read(data), expected)


def test_a_pandas_frame_may_have_any_names_and_mixed_objects():
    frame = pd.DataFrame([[1.5, "?", 1], [2, 7, 4], [4, 8.25, 2], [3, 9, 8]], columns=[0, 0, "y"])
    read = Read(frame, "y")
    assert read.coding.terms == ("0", "0_2", "0_2:missing")
    assert read.term("0_2")[1:].tolist() == [7, 8.25, 9]


def test_a_workbook_matches_text_and_keeps_late_text_and_every_digit(tmp_path, expected):
    rows = [["Sales"], [], FRAME.columns, *FRAME.rows()[:40], [], *FRAME.rows()[40:]]
    late = [["x", "price"], *([i / 7e9, i % 5] for i in range(1500)), ["n/a", 1], ["soon", 2]]
    path = write_workbook(tmp_path / "book.xlsx", blank=[], sales=rows, late=late)
    read = Read(path)
    assert_same(read, expected)
    assert "--sheet" in " ".join(note.message for note in read.learned.notes)
    for sheet in ("LATE", 3):
        read = Read(path, options={"sheet": sheet})
        assert read.term("x")[:1500].tolist() == [i / 7e9 for i in range(1500)]
    assert '"soon"' in read.notes("unreadable")["x"]
    with pytest.raises(DataError, match=r'no sheet "x".*"sales"'):
        Read(path, options={"sheet": "x"})


def test_flags_override_each_choice(save):
    path = save("1.500:Минск:3\n2.250:Омск:4\n4.000:Омск:9\n".encode("cp1251"))
    options = {"sep": ":", "decimal": ",", "encoding": "cp1251", "no_header": True}
    read = Read(path, "column_3", options)
    assert read.coding.terms == ("column_1", "column_2=Омск")
    assert read.term("column_1").tolist() == [1500, 2250, 4000]


@pytest.mark.parametrize(
    ("text", "names", "first"),
    [
        ("a,a,,a_2\n1,2,3,4\n", ("a", "a_3", "column_3", "a_2"), ("1", "2", "3", "4")),
        ("place,2019,2020\nx,1,2\ny,3,4\n", ("place", "2019", "2020"), ("x", "1", "2")),
        ("Title\nplace,2019,2020\nx,1,2\ny,3,4\n", ("place", "2019", "2020"), ("x", "1", "2")),
        (",x\n0,1.5\n1,2.5\n", ("column_1", "x"), ("0", "1.5")),
        ('"a" "b"\n"1" 5 6\n"2" 7 8\n', ("a", "b"), ("5", "6")),
        ("# a b\n1 2\n3 4\n", ("a", "b"), ("1", "2")),
        ("a b\n1,5 2,5\n3,5 4,5\n", ("a", "b"), ("1,5", "2,5")),
        ("x\n1,5\n2,5\n", ("x",), ("1,5",)),
        ("town\nNew York\nSan Jose\n", ("town",), ("New York",)),
        ("living area\n120\n140\n", ("living area",), ("120",)),
        ("sale date\n2020-01-01 10:00\n2020-01-02 11:00\n", ("sale date",), ("2020-01-01 10:00",)),
        (
            "area (sq m),sale date\n12,3 Jan 2020\n",
            ("area (sq m)", "sale date"),
            ("12", "3 Jan 2020"),
        ),
        ('size,n\n5" pipe,1\n6" pipe,2\n', ("size", "n"), ('5" pipe', "1")),
        ('a, b\n1, "x, y"\n', ("a", "b"), ("1", "x, y")),
        ('"a\n(m)",b\n1,"x\ny"\n', ("a\n(m)", "b"), ("1", "x\ny")),
        ("a,b,c\nNA,NA,x\n1,2,y\n3,4,z\n", ("a", "b", "c"), ("NA", "NA", "x")),
        (",b,c\nu,big,x\nv,2,y\nw,4,z\n", ("column_1", "b", "c"), ("u", "big", "x")),
        ("a,b\nx,y\nz,w\n", ("a", "b"), ("x", "y")),
    ],
)
def test_the_header_and_first_row_are_found(text, names, first, save):
    source = open_source(save(text))
    assert (source.columns, next(source.batches(names)).row(0)) == (names, first)


def test_names_that_polars_would_take_for_patterns_are_literal(tmp_path, save):
    names = ["*", "^a.*$", "cell", "column", "a\"b'; --", "price"]
    frame = FRAME.rename(dict(zip(FRAME.columns, names, strict=True)))
    frame.write_parquet(tmp_path / "odd.parquet")
    for data in (frame, save(as_csv(frame)), tmp_path / "odd.parquet"):
        read = Read(data, group="^a.*$", time="*", features=tuple(names[:-1]))
        assert [name.strip() for name in read.coding.kinds] == names[:-1]
        np.testing.assert_allclose(read.predict(data)[0], Read(FRAME).X)


ROWS = "a,b,price\n" + "1,x,3\n2,y,5\n" * 200


@pytest.mark.parametrize("block", [900, 10**6])
@pytest.mark.parametrize(
    ("content", "message"),
    [
        (ROWS + "1,x\n" + "2,y,5\n", "line 402: 2 cells where the table has 3"),
        (ROWS + "1,x,3,\n", "line 402: 4 cells"),
        (ROWS + "1,x\n1,x,3,4\n", "line 402: 2 cells"),
        (ROWS + '1,"x\ny",3\n\n1,"x,3"\n', "line 405: 2 cells"),
        (ROWS + '1,"x,3\n' + "2,y,5\n" * 200, "line 402: a quote is not closed"),
        (ROWS + '1,"x,3\n2,"y",5\n', "line 402: a quote is not closed"),
        (ROWS + '1,x,"3', "line 402: a quote is not closed"),
        ('a,b,price\n1,"x,3\n2,y,5\n4,y,6\n', "line 2: a quote is not closed"),
        ('a,"b,price\n1,x,3\n2,y,5\n', "line 1: a quote"),
        ("a,b,price\n1,2\n3,4\n5,6\n", "line 2: 2 cells"),
        ("a,price\n1,2,5\n3,4,5\n6,7,5\n", "line 2: 3 cells"),
    ],
    ids=lambda value: value[-24:],
)
def test_a_broken_row_is_an_error_with_its_line(content, message, block, save, monkeypatch):
    monkeypatch.setattr(text_rows, "BLOCK_CHARACTERS", block)
    with pytest.raises(DataError, match=message):
        Read(save(content))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"\n \n", "is empty"),
        (b"\xef\xbb\xbf", "is empty"),
        (b"a,price\n", "has a header but no rows"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), "is not a table"),
        (b"\xff\xd8\xff\xe0\0\x10JFIF\0\x01\x01", "is not a table"),
        (b"PK\x03\x04 and no more", "is not a workbook"),
        (b"PAR1 and no more", "is truncated"),
        (SAVED["gzip"][:-30], "is truncated"),
    ],
    ids=range(9),
)
def test_a_file_that_holds_no_table_is_a_one_line_error(content, message, save):
    path = save(content)
    with pytest.raises(DataError, match=f"^{re.escape(str(path))} {message}[^\n]*$"):
        Read(path)


@pytest.mark.parametrize("option", [{"sep": "ab"}, {"decimal": "x"}, {"encoding": "klingon"}])
def test_a_bad_reading_option_is_named(option, save):
    with pytest.raises(DataError, match=f"--{next(iter(option))}"):
        open_source(save(CLEAN), ReadOptions(**option))


def test_a_missing_header_is_pointed_out(save):
    with pytest.raises(DataError, match="--no-header"):
        Read(save(BODY), "column_6")


def test_pandas_extension_types_keep_their_meaning():
    frame = FRAME.to_pandas(use_pyarrow_extension_array=True)
    assert_same(Read(frame), Read(FRAME))
    frame = FRAME.to_pandas()
    frame["sold"] = frame["sold"].dt.tz_localize("Asia/Tokyo")
    assert_same(Read(frame), Read(FRAME))
    assert "rooms=2" in Read(frame.astype({"rooms": "category"})).coding.terms


def test_more_than_a_thousand_columns_are_read(save):
    values = np.random.default_rng(0).normal(size=(5, 1_100))
    frame = pl.DataFrame(values)
    for data in (frame, save(frame.write_csv())):
        read = Read(data, "column_0")
        np.testing.assert_array_equal(read.X, values[:, 1:])
        np.testing.assert_array_equal(read.predict(data)[0], values[:, 1:])


@pytest.mark.parametrize(
    ("tail", "said"),
    [
        ("\nSource: the land registry, 2024\nPrices are in euros.\n", "Source: the land"),
        ("Total,,600\nAverage,,4\n", "labelled"),
    ],
)
def test_footnotes_and_summary_rows_under_the_table_are_skipped(tail, said, save):
    read = Read(save(ROWS + tail))
    assert read.y.tolist() == [3, 5] * 200
    assert said in read.notes("layout")[None]


@pytest.mark.parametrize("tail", ["\n1,x\n", "\nPart two\n1,x,3\n"])
def test_rows_after_a_blank_line_are_no_footnote(tail, save):
    with pytest.raises(DataError, match="line 403"):
        Read(save(ROWS + tail))


def test_rows_swallowed_by_a_pair_of_stray_quotes_are_pointed_out(save):
    assert "line 402" in Read(save(ROWS + '1,"x,3\n2,y,5\n1,x",3\n')).notes("layout")[None]
    assert not Read(save(ROWS + '1,"High Street\nBath",3\n')).notes("layout")


def test_a_second_column_with_the_name_of_the_target_is_pointed_out(save):
    read = Read(save(ROWS.replace("a,", "price,", 1)))
    assert '"price", "price_2"' in read.notes("layout")[None]


@pytest.mark.parametrize("separator", ",;")
def test_a_long_file_of_distinct_numbers_and_markers_is_read_exactly(separator, save):
    x = np.random.default_rng(0).normal(0, 500, 25_000).round(3)
    x[::97] = np.nan
    frame = pl.DataFrame({"x": x, "price": np.arange(len(x)) % 7}).fill_nan(None)
    text = frame.write_csv(separator=separator, decimal_comma=separator == ";", null_value="NA")
    assert_same(Read(save(text)), Read(frame))


def test_each_file_of_a_source_keeps_its_own_name_and_decimal_mark(tmp_path):
    (tmp_path / "a.csv").write_text("x,y\n1.5,2\n")
    (tmp_path / "b.csv").write_text("Y;X\n4;3,5\n")
    first, second = open_source(tmp_path).by_file()
    assert (first.name, first.decimal) == (str(tmp_path / "a.csv"), ".")
    assert (second.name, second.decimal) == (str(tmp_path / "b.csv"), ",")
    assert pl.concat(second.batches()).to_dicts() == [{"x": "3,5", "y": "4"}]
    assert list(second.by_file()) == [second]
