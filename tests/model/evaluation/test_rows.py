import polars as pl
import pytest

import riata
from riata._model.evaluation.labels import match_loosely
from riata._tables.codings import CategoricalCoding
from riata._tables.parse.levels import MISSING, UNSEEN
from tests.model.evaluation.tables import model_of, notes, table

NEW = table()


def with_cells(name, cells):
    return NEW.with_columns(NEW[name].cast(pl.String).scatter(range(len(cells)), cells))


def test_labels_are_matched_whatever_their_case_or_final_stop():
    model = model_of("bought")
    plain = model.evaluate(NEW)
    assert model.evaluate(NEW.with_columns(" " + pl.col("bought").str.to_uppercase())) == plain
    assert model.evaluate(NEW.with_columns(pl.col("bought") == "Yes")) == plain
    stopped = model.evaluate(NEW.with_columns(pl.col("bought") + "."))
    assert "400 rows" in notes(stopped)["label-punctuation"]
    assert stopped | {"notes": []} == plain


def test_a_label_is_matched_loosely_only_to_one_class():
    coding = CategoricalCoding("y", ("A", "b.", "c", "c!"), (1, 1, 1, 1))
    labels = pl.Series(["a.", "B", "c.", "A-", "NA", "!"])
    assert match_loosely(labels, coding).tolist() == [0, 1, UNSEEN, UNSEEN, MISSING, UNSEEN]


def test_a_few_unknown_labels_get_a_note_and_many_an_error():
    model = model_of("grade")
    result = model.evaluate(with_cells("grade", ["D", "D", "NA", None]))
    assert (result["rows_used"], result["rows_dropped"]) == (396, 4)
    assert result["log_loss"] == pytest.approx(model.evaluate(NEW.slice(4))["log_loss"])
    assert '2 rows whose "grade" is no class of the model ("D")' in notes(result)["unknown-label"]
    with pytest.raises(ValueError, match=r'"D", in 40 rows \(10%\). Its classes are "A", "B", "C"'):
        model.evaluate(with_cells("grade", ["D"] * 40))


def test_rows_with_no_target_are_dropped_and_counted():
    model = model_of("amount")
    result = model.evaluate(with_cells("amount", [None, "NA", "soon"]))
    assert (result["rows_used"], result["rows_dropped"]) == (397, 3)
    assert result["mae"] == pytest.approx(model.evaluate(NEW.slice(3))["mae"])
    assert '"soon"' in notes(result)["unreadable"]


@pytest.mark.parametrize(
    ("target", "rows", "message"),
    [
        ("amount", NEW.drop("amount"), 'no column "amount".*as the target'),
        ("amount", NEW.with_columns(amount=None), "no row that can be scored. Dropped 400"),
        ("amount", NEW.head(0), "no row that can be scored"),
        ("claims", with_cells("claims", ["-1"]), "as low as -1"),
        ("claims", with_cells("years", ["1", None]), '"years" is missing or unreadable in row 2'),
        ("days", with_cells("died", ["perhaps"]), '"died" is "perhaps"'),
    ],
)
def test_rows_that_cannot_be_scored_are_refused(target, rows, message):
    with pytest.raises(ValueError, match=message):
        model_of(target).evaluate(rows)


def test_the_target_and_the_exposure_are_read_in_the_style_of_their_file(tmp_path):
    NEW.write_csv(tmp_path / "new.csv", separator=";", decimal_comma=True)
    for target in ("amount", "claims"):
        model = model_of(target)
        assert model.evaluate(tmp_path / "new.csv")["mae"] == pytest.approx(
            model.evaluate(NEW)["mae"]
        )


def test_adults_test_file_is_scored_though_its_labels_end_in_a_full_stop(data_dir):
    tables = data_dir / "tables"
    options = {"no_header": True, "alpha": 0.002, "folds": 2}
    model = riata.fit(tables / "adult.data.gz", "column_15", **options)
    result = model.evaluate(tables / "adult.test.gz")
    assert (result["rows_used"], result["drift"]) == (16_281, [])
    assert sum(result["confusion"][1]) == 3_846
    assert result["auc"] > 0.9


@pytest.mark.parametrize(("target", "options"), [("died", {}), ("days", {"event": "died"})])
def test_booleans_may_come_back_as_ones_and_zeros(target, options):
    flags = NEW.select("days", "x", died=pl.col("died") == 1, west=pl.col("shop") == "west")
    model = riata.fit(flags, target, alpha=1e-4, folds=2, **options)
    expected = model.evaluate(flags)
    for stored in (pl.Int64, pl.Float64):
        assert model.evaluate(flags.cast({pl.Boolean: stored})) == expected


@pytest.mark.filterwarnings("ignore:The test table was not scored")
@pytest.mark.parametrize("weight", [1, -1])
def test_no_folder_is_written_into_the_model_file(tmp_path, weight):
    (folder := tmp_path / "private").mkdir()
    for name, rows in (("old", NEW), ("new", NEW.with_columns(w=weight))):
        text = rows.select("x", "w", "amount").write_csv()
        (folder / f"{name}.csv").write_text(f"{text}Total,,\n")
    model = riata.fit(folder / "old.csv", "amount", weight="w", alpha=0.1, test=folder / "new.csv")
    model.save(tmp_path / "model.json")
    saved = (tmp_path / "model.json").read_text()
    assert "of old.csv" in saved
    assert ("of new.csv" if weight > 0 else "In new.csv") in saved
    assert "private" not in saved
