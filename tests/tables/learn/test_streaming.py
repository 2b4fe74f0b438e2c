import itertools
import pickle

import numpy as np
import polars as pl
import pytest

from riata._tables.encode import design_matrix
from riata._tables.learn import batch_counts, profile
from riata._tables.learn.learned_table import conclude
from riata._tables.learn.profile import profile_piece
from riata._tables.learn.roles import Roles
from riata._tables.messages import DataError
from riata._tables.read import pieces
from riata._tables.read.pieces import FramePiece
from riata._tables.read.source import Source, open_source
from tests.tables.making import Read, as_csv, assert_same, batches_of, houses


def messy():
    frame = houses(400).with_row_index("id")
    row = pl.col("id")
    frame = frame.with_columns(
        town=pl.when(row > 395).then(pl.lit("Late")).otherwise("town"),
        price=pl.when(row % 11 != 3).then("price"),
        area=pl.when(row % 13 == 0).then(-999).otherwise("area"),
        note=pl.format("note {}", row),
        load=pl.Series(
            f"{i % 37} {'kg' if i % 16 else 'z' + chr(122 - i // 16)}" for i in range(len(frame))
        ),
        sold=pl.col("sold").dt.to_string("%d/%m/%Y"),
    )
    return pl.concat([frame, frame.head(60)]).cast(pl.String)


@pytest.mark.parametrize("seed", range(3))
def test_conclusions_do_not_depend_on_how_rows_are_cut_or_merged(seed, monkeypatch):
    monkeypatch.setattr(profile, "SAMPLE_ROWS", 50)
    monkeypatch.setattr(batch_counts, "MOST_LEVELS", 150)
    frame, random = messy(), np.random.default_rng(seed)
    whole = Read(frame, time="sold", group="town")
    cuts = [0, 0, 1, *sorted(random.integers(1, len(frame), 6)), len(frame)]
    parts = tuple(FramePiece(frame[a:b]) for a, b in itertools.pairwise(cuts))
    source = Source("the data", tuple(frame.columns), parts)
    roles = Roles("price", time="sold", group="town").resolved(source)
    profiles = [pickle.loads(pickle.dumps(profile_piece(part, roles))) for part in parts]
    while len(profiles) > 1:
        at = random.integers(len(profiles) - 1)
        profiles[at : at + 2] = [profiles[at] + profiles[at + 1]]
    merged, chained = conclude(profiles[0], source, roles), Read(source, time="sold", group="town")

    assert_same(chained, whole)
    assert chained.joined("rows").tolist() == list(range(whole.learned.rows_used))
    assert {"sentinel", "identifier", "units"} <= {note.kind for note in merged.notes}
    for learned in (merged, chained.learned):
        assert (learned.notes, learned.coding.terms) == (whole.learned.notes, whole.coding.terms)
        np.testing.assert_array_equal(learned.times, whole.learned.times)
        np.testing.assert_array_equal(learned.groups, whole.learned.groups)
    assert merged.first_rows == chained.learned.first_rows


def test_threads_build_the_same_design(monkeypatch):
    read = Read(messy())
    (batch,) = batches_of(read.learned, open_source(messy()))
    order = np.random.default_rng(0).permutation(len(batch.y))
    serial = batch.design()
    monkeypatch.setattr(design_matrix, "THREADED_ROWS", 1)
    np.testing.assert_array_equal(batch.design(), serial)
    np.testing.assert_array_equal(batch.design(order), serial[order])


def test_a_profile_stays_bounded_as_rows_grow(monkeypatch):
    monkeypatch.setattr(profile, "SAMPLE_ROWS", 100)
    monkeypatch.setattr(batch_counts, "MOST_LEVELS", 500)
    monkeypatch.setattr(pieces, "BATCH_CELLS", 14_000)
    sizes = []
    for rows in (2_000, 20_000):
        source = open_source(houses(rows).with_row_index().cast(pl.String))
        found = profile_piece(source.pieces[0], Roles("price").resolved(source))
        sizes.append(len(pickle.dumps(found)))
    assert sizes[1] < 2.5 * sizes[0]


def test_a_folder_of_mixed_files_is_one_table_in_natural_order(tmp_path, save):
    frame = houses()
    save(as_csv(frame[:30]), "part-1.csv")
    frame[30:60].select(frame.columns[::-1]).write_parquet(tmp_path / "part-2.parquet")
    frame[:0].write_parquet(tmp_path / "part-3.parquet")
    save(as_csv(frame[:0]), "part-4.csv")
    save(as_csv(frame[60:].rename(str.upper), ";"), "part-10.csv")
    save("", "_SUCCESS")
    save("About these files", "README.txt")
    for data in (tmp_path, f"{tmp_path}/part-*", list(open_source(tmp_path).paths)):
        assert_same(Read(data), Read(frame))


def test_a_parquet_file_splits_into_pieces_that_pickle(tmp_path, monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_CELLS", 6 * 25)
    houses().write_parquet(tmp_path / "h[1].parquet", row_group_size=20)
    source = pickle.loads(pickle.dumps(open_source(tmp_path / "h[1].parquet")))
    assert [piece.rows for piece in source.pieces] == [16] * 5 + [10]
    assert pl.concat(source.batches()).equals(houses())


def test_partition_folders_are_columns(tmp_path):
    houses().write_parquet(tmp_path / "sales", partition_by="town")
    for path in (tmp_path / "sales").rglob("*.parquet"):
        pl.read_parquet(path.read_bytes()).drop("town", strict=False).write_parquet(path)
    assert Read(tmp_path / "sales").column("town") == Read(houses()).column("town")


def test_a_bad_file_among_many_is_named_on_opening(tmp_path):
    houses().write_parquet(tmp_path / "a.parquet")
    houses().rename({"area": "size"}).write_parquet(tmp_path / "b.parquet")
    with pytest.raises(DataError, match=r'b\.parquet differ.*lacks "area" and adds "size"'):
        open_source(tmp_path)
    (tmp_path / "b.parquet").write_bytes((tmp_path / "a.parquet").read_bytes()[:-100])
    with pytest.raises(DataError, match=r"b\.parquet is truncated"):
        open_source(tmp_path)


def test_no_files_is_an_error(tmp_path):
    cases = {
        tmp_path: "holds no",
        tmp_path / "*.csv": "No file matches",
        tmp_path / "a": "not exist",
    }
    for data, message in cases.items():
        with pytest.raises(DataError, match=message):
            open_source(data)


def test_files_with_different_decimal_marks_are_read_or_refused(tmp_path, save):
    save("x,price\n0.5,1\n1.25,2\n2.125,4\n", "a.csv")
    save("x;price\n3,5;3\n", "b.csv")
    assert Read(tmp_path).term("x").tolist() == [0.5, 1.25, 2.125, 3.5]
    save("x;price\n4,375;5\n", "c.csv")
    with pytest.raises(DataError, match='"x" has both decimal points and decimal commas'):
        Read(tmp_path)


def test_files_with_different_thousands_marks_are_refused(tmp_path, save):
    save('x,price\n"5,868",1\n"1,234,567",2\n', "a.csv")
    save("x;price\n5.868;3\n", "b.csv")
    with pytest.raises(DataError, match="in files with different separators"):
        Read(tmp_path)
