import re
import shlex

import numpy as np
import polars as pl
import pytest

import riata
from riata._tables.read.source import open_source
from riata._workflow.opening import roles_of
from tests.tables.making import Read, as_csv, with_column

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

ONES = pl.DataFrame(
    {
        "a": [1, 2, 6, 1, 4],
        "b": [1, 1, 2, 5, 6],
        "cost": ["$1", "$2", "$4", "$6", "$1"],
        "shop": ["1", "x", "y", "x", "1"],
        "price": [1, 2, 3, 5, 8],
    }
)


def read_as_typed(data, missing):
    """Read a table with the text of --missing flags, which may still hold lists."""
    return Read(data, missing=roles_of(open_source(data), "price", missing=missing).missing)


def advised(message):
    words = shlex.split(re.search(r"pass (--missing .*)\.$", message)[1])
    return words[1]


@pytest.mark.parametrize("name", ["a", "b", "cost", "shop"])
def test_a_code_for_one_column_blanks_no_other(name, save):
    for data in (ONES, save(as_csv(ONES))):
        read = Read(data, missing=(f"{name}=1",))
        assert [term for term in read.coding.terms if ":" in term] == [f"{name}:missing"]
        assert read.term(f"{name}:missing").tolist() == [str(c)[-1] == "1" for c in ONES[name]]
        assert read.y.tolist() == ONES["price"].to_list()
        np.testing.assert_array_equal(read.predict(data)[0], read.X)
        assert read.coding.needs_format_2


def test_a_code_for_the_target_drops_rows_and_needs_no_new_format(save):
    for data in (ONES, save(as_csv(ONES))):
        read = Read(data, missing=("price=1",))
        assert (read.y.tolist(), read.term("a").tolist()) == ([2, 3, 5, 8], [2, 6, 1, 4])
        assert not read.coding.needs_format_2


@pytest.mark.parametrize(
    "missing", ["6,A=1,a=2", ["a=1", "a = 2", 6], {"a": [1, 2, 6], "b": 6, "cost": "6"}]
)
def test_codes_for_one_column_and_for_all_combine(missing):
    read = read_as_typed(ONES, missing)
    assert read.term("a:missing").tolist() == [1, 1, 1, 1, 0]
    assert read.term("b:missing").tolist() == [0, 0, 0, 0, 1]
    assert sorted(read.coding.missing + read.column("a").missing) == ["1", "2", "6"]


def test_text_that_names_no_column_is_a_code_as_a_whole():
    read = with_column(["<=5", "prise=0", "b", "c"] * 3, missing=("<=5", "prise=0"))
    assert read.term("x:missing").tolist() == [1, 1, 0, 0] * 3
    assert read.notes("sentinel")[None].endswith('Did you mean "price"?')
    assert not read.coding.needs_format_2


def test_a_bare_code_after_a_columns_is_refused_as_ambiguous():
    with pytest.raises(ValueError, match="--missing a=2 or --missing 2"):
        read_as_typed(ONES, "a=1,2")


@pytest.mark.parametrize("name", ["x", "Area, m2", "a=b", "it's $5 (net)", "two\nlines"])
def test_the_advised_flag_works_as_typed(name):
    rows = np.arange(63)
    frame = pl.DataFrame({name: [*range(100, 160), -1, -1, -1], "z": rows % 3 - 1, "price": rows})
    read = read_as_typed(frame, advised(Read(frame).notes("sentinel")[name]))
    assert (read.column(name).missing_rows, read.column("z").missing_rows) == (3, 0)


def test_the_advice_for_a_capped_target_spares_the_ones_of_other_columns():
    price = np.minimum(np.arange(100) / 80, 1)
    frame = pl.DataFrame({"flag": np.arange(100) % 2, "price": price})
    read = read_as_typed(frame, advised(Read(frame).notes("capped")["price"]))
    assert read.term("flag").tolist() == [0, 1] * 40


def test_a_word_with_a_comma_is_advised_as_one_code():
    frame = pl.DataFrame({"x": ["1", "2", "3", "no, none"] * 5, "price": range(20)})
    read = read_as_typed(frame, advised(Read(frame).notes("mixed")["x"]))
    assert read.term("x").tolist() == [1, 2, 3, 2] * 5


def test_the_flag_for_all_columns_is_offered_only_where_it_is_safe():
    cells = [*range(100, 160), -200, -200]
    frame = pl.DataFrame({"a": cells, "b": cells[::-1], "price": np.arange(62) % 7})
    assert "--missing=-200" in Read(frame).notes("sentinel")["a"]
    spanning = frame.with_columns(c=pl.int_range(62) * 10 - 300)
    assert "--missing=-200" not in Read(spanning).notes("sentinel")["a"]


def test_a_saved_model_applies_its_columns_codes(tmp_path):
    a, b = np.random.default_rng(0).integers(0, 5, (2, 60))
    frame = pl.DataFrame({"a": a, "b": b, "y": np.where(a == 0, 50, 2 * a) + 3 * b})
    riata.fit(frame, "y", missing="a=0", penalty="ridge", alpha=0).save(tmp_path / "model.json")
    predicted = riata.load(tmp_path / "model.json").predict({"a": [0, 1], "b": [0, 0]})
    np.testing.assert_allclose(np.ravel(predicted), [50, 2])
