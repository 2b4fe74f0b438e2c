"""Large text files in parts, and small files joined, give the rows of the plain file."""

import gzip
import pickle

import polars as pl
import pytest

import riata
from riata._tables.messages import DataError
from riata._tables.read import pieces, text_parts, text_rows
from riata._tables.read.pieces import ReadOptions
from riata._tables.read.source import open_source
from tests.tables.making import Read, as_csv, assert_same, houses

ROWS = [f"{i},shop {i % 7},{i / 8}" for i in range(300)]
HEADER = "id,shop,price"


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr(text_parts, "PART_BYTES", 150)
    monkeypatch.setattr(text_parts, "_MOST_LINES_TRIED", 30)


def written(tmp_path, lines, encoding="utf-8", ending="\n"):
    path = tmp_path / "sales.csv"
    path.write_bytes((ending.join(lines) + ending).encode(encoding))
    return path


def contents(source):
    notes = []
    rows = pl.concat(pickle.loads(pickle.dumps(source)).batches(notes=notes)).fill_null("")
    return rows.rows(), notes


def with_cell(cell, every):
    return [f"{i},{cell},1" if i % every == every - 1 else row for i, row in enumerate(ROWS)]


@pytest.mark.parametrize(
    "lines",
    [
        [HEADER, *ROWS],
        ["Sales by shop", "", HEADER, *ROWS, ",Total,5", *[",,"] * 100],
        [HEADER, *ROWS, "", "Source: the tills"],
        [HEADER, *with_cell('"one\ntwo ""2""\nthree"', 11)],
        [HEADER, *with_cell('"' + "\n".join(["a,b,c"] * 40) + '"', 140)],
        [HEADER, *with_cell('5" nails', 140)],
        [HEADER, *with_cell("Zürich", 5)],
    ],
)
@pytest.mark.parametrize(
    ("encoding", "ending"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("cp1252", "\r\n")]
)
def test_parts_have_the_rows_and_notes_of_the_whole(lines, encoding, ending, tmp_path):
    path = written(tmp_path, lines, encoding, ending)
    source = open_source(path, ReadOptions(encoding=encoding))

    shared = source.shared_out()

    assert len(shared.pieces) > 3
    assert contents(shared)[0] == contents(source)[0]
    assert contents(shared)[1][:1] == contents(source)[1][:1]


def test_a_fault_in_a_later_part_is_given_its_line_in_the_file(tmp_path):
    source = open_source(written(tmp_path, [HEADER, *ROWS[:250], "1,2,3,4", *ROWS[250:]]))
    with pytest.raises(DataError, match="line 252: 4 cells"):
        contents(source.shared_out())


@pytest.mark.parametrize("form", ["utf-16", "gzip", "old Mac"])
def test_a_file_that_cannot_be_entered_part_way_stays_whole(form, tmp_path):
    ending, encoding = "\r" if form == "old Mac" else "\n", form if form == "utf-16" else "utf-8"
    path = written(tmp_path, [HEADER, *ROWS], encoding, ending)
    if form == "gzip":
        path.write_bytes(gzip.compress(path.read_bytes()))

    (piece,) = open_source(path).shared_out().pieces

    assert sum(frame.height for frame in piece.batches()) == len(ROWS)


def test_workers_that_share_one_file_give_the_model_of_one_process(tmp_path, monkeypatch):
    monkeypatch.setattr(text_parts, "PART_BYTES", 2_000)
    path = written(tmp_path, as_csv(houses(200)).splitlines())

    alone, shared = (riata.fit(path, "price", workers=count).to_dict() for count in (None, 1))

    assert shared["coefficients"] == pytest.approx(alone["coefficients"], rel=1e-8)
    assert shared["cv"] == pytest.approx(alone["cv"])


def test_small_files_share_batches_and_keep_their_order(tmp_path, monkeypatch):
    monkeypatch.setattr(pieces, "JOINED_CELLS", 200)
    frame = houses(150)
    for start, stop in zip(ends := [*range(0, 100, 10), 140], [*ends[1:], 150], strict=True):
        if start == 20:
            frame[start:stop].write_parquet(tmp_path / f"{start}.parquet")
        else:
            (tmp_path / f"{start}.csv").write_text(as_csv(frame[start:stop]), encoding="utf-8")

    source = open_source(tmp_path)

    assert [batch.height for batch in source.batches()] == [20, 10, 30, 30, 50, 10]
    assert_same(Read(tmp_path), Read(frame))


@pytest.mark.parametrize(
    "rows",
    [
        ["1,,x", ",,", '"a ""b""","",', "4,5,6"],
        ["1,2,3", '"a,b",5,6', "7,8,9"],
        ["1,2,3", '"a,b",6', "7,8,9"],
        ["1,2,3", '4,5,"a\nb",c,d', "7,8,9"],
        ["1,2,3", '4,5" x,6', '7,8" y,9', "1,2,"],
        ["1,2,3", "4,5", "6,7,8,9", "1,2,3"],
    ],
)
@pytest.mark.parametrize("end", ["", "\n"])
def test_a_wide_block_that_is_read_as_one_column_has_the_same_cells(rows, end, save, monkeypatch):
    path = save("\n".join([HEADER, *ROWS[:5], *rows]) + end)

    def outcome():
        try:
            return pl.concat(open_source(path).batches()).rows()
        except DataError as error:
            return str(error)

    usual = outcome()
    monkeypatch.setattr(text_rows, "_MANY_COLUMNS", 2)
    assert outcome() == usual


def test_short_files_are_predicted_together_as_each_is_alone(save, tmp_path, monkeypatch):
    frame, model = houses(), riata.fit(houses(), "price", penalty="ridge", alpha=0.1)
    commas = {
        "area": lambda x: f"{x:.2f}".replace(".", ","),
        "rate": lambda x: f"{x:.3f}".replace(".", ","),
    }
    save(as_csv(frame[:10]), "1.csv")
    save(as_csv(frame[10:20], sold=lambda day: f"{day:%d/%m/%Y}"), "2.csv")
    save(as_csv(frame[20:30], ";", **commas), "3.csv")
    save(as_csv(frame[:0]), "4.csv")
    save(as_csv(frame[30:31], sold=lambda _: "03/04/2020", area=lambda x: f"{x} m2"), "5.csv")
    frame[40:50].write_parquet(tmp_path / "6.parquet")
    save(as_csv(frame[50:60], town=str.upper), "7.csv")

    def outcome():
        with pytest.warns(UserWarning, match=r"5\.csv") as caught:
            return model.predict(tmp_path), [str(each.message) for each in caught]

    together = outcome()
    monkeypatch.setattr(pieces, "MOST_JOINED", 1)
    assert together[0] == pytest.approx(outcome()[0], rel=1e-12)
    assert together[0][:30] == pytest.approx(model.predict(frame[:30]), rel=1e-12)
    assert together[1] == outcome()[1]
