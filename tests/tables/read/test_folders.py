import numpy as np
import polars as pl
import pytest

import riata
from riata._tables.messages import DataError
from riata._tables.read.source import open_source
from tests.tables.making import Read, cells_of

SHOPS = {"a": 0, "my%20key": 100}
X = np.arange(30) % 11


@pytest.fixture(params=["csv", "parquet", "ndjson"])
def files(request, tmp_path):
    """Write y = 3 x + the shop's effect, with the shop named only by the folder."""
    paths = []
    for shop, effect in SHOPS.items():
        paths.append(tmp_path / "run=7" / f"shop={shop}" / f"part.{request.param}")
        paths[-1].parent.mkdir(parents=True)
        getattr(pl.DataFrame({"x": X, "y": 3 * X + effect}), f"write_{request.param}")(paths[-1])
    return paths


def test_a_folder_key_is_a_column_however_the_files_are_named(files):
    root = files[0].parents[1]
    for data in (root, root / "*" / "part.*", files, [path.parent for path in files]):
        cells = cells_of(data)
        assert cells.columns == ["x", "y", "shop"]
        assert cells["shop"].to_list() == ["a"] * 30 + ["my key"] * 30
    assert pl.concat(open_source(root).batches(["shop"])).shape == (60, 1)


def test_one_file_is_predicted_with_the_key_of_its_folder(files):
    model = riata.fit(files, "y", penalty="ridge", alpha=1e-10, transform="none")
    for data in (files[1], files[1].parent, pl.DataFrame({"x": X, "shop": "my key"})):
        np.testing.assert_allclose(model.predict(data), 3 * X + 100, rtol=1e-6)


def test_a_file_without_the_key_has_a_missing_cell(save, tmp_path):
    for folder in ("my%20shop=a%2Fb", "my%20shop=__HIVE_DEFAULT_PARTITION__", "rest"):
        save("x,y\n1,2\n", f"{folder}/a.csv")
    assert cells_of(tmp_path)["my shop"].to_list() == [None, "a/b", None]


def test_a_column_in_the_file_wins_over_the_folder(save, tmp_path):
    save("Shop,y\nown,2\n", "shop=a/a.csv")
    save("y\n3\n", "shop=b/a.csv")
    assert cells_of(tmp_path).to_dict(as_series=False) == {"Shop": ["own", "b"], "y": ["2", "3"]}


def test_a_folder_above_every_file_is_left_out_with_a_note(files):
    notes = Read(files, "y").notes("layout")
    assert list(notes) == ["run"]
    assert "--features" in notes["run"]


def test_files_to_predict_may_differ_in_the_columns_that_are_not_needed(save, tmp_path):
    read = Read(pl.DataFrame({"x": X, "y": 3 * X}), "y")
    for name, text in {"a": "x,old\n1,a\n", "b": "x\n2\n", "c": "junk,X\nb,3\n"}.items():
        save(text, f"{name}.csv")
    assert read.predict(tmp_path)[0].ravel().tolist() == [1, 2, 3]
    save("junk\n4\n", "0.csv")
    with pytest.raises(DataError, match=r'0\.csv differ .* lacks "x"'):
        read.predict(tmp_path)


def test_files_with_no_header_point_to_the_flag_and_must_be_equally_wide(save, tmp_path):
    for i in (1, 2):
        save("".join(f"{i * x},{3 * x + i}\n" for x in X), f"{i}.csv")
    with pytest.raises(DataError, match="pass --no-header"):
        open_source(tmp_path)
    read = Read(tmp_path, "column_2", {"no_header": True})
    np.testing.assert_array_equal(read.predict(tmp_path)[0], read.X)
    save("1,2,3\n4,5,6\n", "3.csv")
    with pytest.raises(DataError, match='adds "column_3"'):
        read.predict(tmp_path)


def test_tables_that_a_folder_skips_are_named(save, tmp_path):
    for name in ("a.csv", "b.csv.bz2", "README.txt"):
        save("x,y\n1,2\n", name)
    (note,) = open_source(tmp_path).notes
    assert 'skipped "b.csv.bz2".' in note.message
