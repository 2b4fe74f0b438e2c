import numpy as np
import polars as pl
import pytest

import riata
from riata._tables.messages import DataError
from tests.tables.making import Read, with_column

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

GENOTYPES = pl.DataFrame({"Geno type": ["AA", "Aa", "aa", "aa "] * 9, "y": [0, 10, 20, 20] * 9})


def test_a_saved_model_keeps_genotypes_apart(tmp_path):
    model = riata.fit(GENOTYPES, "y", keep_case="geno_type", penalty="ridge", alpha=1e-9)
    model.save(tmp_path / "model.json")
    predicted = riata.load(tmp_path / "model.json").predict({"Geno type": ["aa", " AA", "Aa"]})
    np.testing.assert_allclose(np.ravel(predicted), [20, 0, 10], atol=1e-6)


def test_the_flag_is_named_when_merging_leaves_no_column():
    with pytest.raises(DataError, match=r""""AA", "Aa", "aa" differ.*--keep-case 'Geno type'"""):
        Read(GENOTYPES, "y")


@pytest.mark.parametrize("cells", [["AA", "Aa"], ["AA", "Aa", "b"], ["TRUE", "true", "false"]])
def test_every_merging_of_cases_is_noted(cells):
    assert "--keep-case x" in with_column(cells * 6).notes("case")["x"]


def test_spaces_and_spellings_of_a_number_are_no_cases():
    assert not with_column(["a", "a ", "2", "2.0", "b"] * 6).notes("case")


def test_only_the_named_column_keeps_its_case():
    cells = ["a", "A", "b "] * 4
    read = Read(pl.DataFrame({"x": cells, "w": cells, "price": range(12)}), keep_case=("x",))
    assert read.coding.terms == ("x=A", "x=a", "x=b", "w=b")
    assert list(read.notes("case")) == ["w"]
    assert read.coding.needs_format_2
    X, warned = read.predict(pl.DataFrame({"x": ["B"], "w": ["B"]}))
    assert (X.tolist(), list(warned)) == ([[0, 0, 0, 1]], [("unseen", "x")])


def test_codes_and_groups_keep_their_case_too():
    read = with_column(["Na", "NA", "K", "-1.0"] * 3, keep_case=("x",), missing=("NA", "x=-1"))
    assert read.column("x").levels == ("K", "Na")
    assert read.term("x:missing").tolist() == [0, 1, 0, 1] * 3
    read = with_column(["a", "A", "b"] * 3, keep_case=("x",), group="x")
    assert len(read.learned.groups) == 3
    assert set(read.joined("groups")) == set(read.learned.groups)


def test_a_misspelled_column_is_refused():
    with pytest.raises(DataError, match='no column "genotyp"'):
        Read(GENOTYPES, "y", keep_case=("genotyp",))
