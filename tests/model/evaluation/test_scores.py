import json
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import polars as pl
import pytest
from sklearn import metrics

import riata
from riata._tables.read import pieces
from tests.model.evaluation.tables import FEATURES, OUTCOMES, model_of, notes, table
from tests.releases.freeze import TRAINING_ROWS, shop_table

TRAINING, NEW = table(600, seed=0), table()


def test_a_number_is_scored_beside_the_training_mean_and_cross_validation():
    model = model_of("amount")
    result, y, predicted = model.evaluate(NEW), NEW["amount"], model.predict(NEW)
    assert result["r2"] == pytest.approx(metrics.r2_score(y, predicted))
    assert result["rmse"] == pytest.approx(metrics.root_mean_squared_error(y, predicted))
    assert result["baseline"]["mae"] == pytest.approx((y - TRAINING["amount"].mean()).abs().mean())
    assert result["cv"] == model.to_dict()["cv"]
    assert (result["rows_used"], result["drift"], result["notes"]) == (400, [], [])


@pytest.mark.parametrize("target", ["bought", "grade"])
def test_classes_are_scored_as_scikit_learn_does(target):
    model, y = model_of(target), NEW[target].to_numpy()
    result, chances, labels = model.evaluate(NEW), model.predict_proba(NEW), model.predict(NEW)
    assert result["log_loss"] == pytest.approx(metrics.log_loss(y, chances))
    assert result["accuracy"] == pytest.approx(np.mean(labels == y))
    assert result["confusion"] == metrics.confusion_matrix(y, labels).tolist()
    shares = [(TRAINING[target] == label).mean() for label in result["classes"]]
    assert result["baseline"]["log_loss"] == pytest.approx(metrics.log_loss(y, [shares] * len(y)))
    if target == "bought":
        assert result["auc"] == pytest.approx(metrics.roc_auc_score(y, chances[:, 1]))


def test_counts_are_scored_beside_one_rate_for_all():
    model = model_of("claims")
    result, y = model.evaluate(NEW), NEW["claims"]
    assert result["deviance"] == pytest.approx(metrics.mean_poisson_deviance(y, model.predict(NEW)))
    flat = NEW["years"] * TRAINING["claims"].sum() / TRAINING["years"].sum()
    assert result["baseline"]["deviance"] == pytest.approx(metrics.mean_poisson_deviance(y, flat))


def test_concordance_counts_the_pairs_within_each_stratum_seen_or_not():
    model = model_of("days")
    days, died, site = (NEW[name].to_numpy() for name in ("days", "died", "site"))
    risks = model.predict(NEW)
    pairs = (days[:, None] < days) & (died[:, None] == 1) & (site[:, None] == site)
    expected = pytest.approx((risks[:, None] > risks)[pairs].mean())
    result = model.evaluate(pl.concat([NEW, NEW.head(9).with_columns(site=None)]))
    assert (result["concordance"], result["rows_dropped"]) == (expected, 9)
    assert result["coverage"] is None
    assert "9 rows" in notes(result)["strata"]

    spelled = np.where(site == "one", np.resize(["Oslo", " oslo"], len(site)), "Bern")
    for sites in (np.where(site == "one", site, "Bern"), spelled):
        elsewhere = NEW.with_columns(site=sites)
        result = model.evaluate(elsewhere)
        assert (result["concordance"], result["rows_dropped"]) == (expected, 0)
        assert '"Bern"' in notes(result)["new-strata"]
    partitions = dd.from_dict(elsewhere.sort("site").to_dict(as_series=False), npartitions=3)
    assert model.evaluate(partitions)["concordance"] == expected


def test_the_baseline_of_a_cox_model_is_its_offset():
    result = model_of("days", offset="x", features="z", alpha=100.0).evaluate(NEW)
    days, died, site, x = (NEW[name].to_numpy() for name in ("days", "died", "site", "x"))
    pairs = (days[:, None] < days) & (died[:, None] == 1) & (site[:, None] == site)
    expected = pytest.approx((x[:, None] > x)[pairs].mean())
    assert (result["concordance"], result["baseline"]["concordance"]) == (expected, expected)


def test_weights_are_used_if_they_are_there_and_missed_if_not():
    model = model_of("amount", weight="w")
    errors = np.abs(model.predict(NEW) - NEW["amount"].to_numpy())
    assert model.evaluate(NEW)["mae"] == pytest.approx(np.average(errors, weights=NEW["w"]))
    without = model.evaluate(NEW.drop("w"))
    assert without["mae"] == pytest.approx(errors.mean())
    assert '"w"' in notes(without)["weight"]
    for weight, cause in ((-1, "negative"), (0, "Every weight is 0")):
        with pytest.raises(ValueError, match=cause):
            model.evaluate(NEW.with_columns(w=weight))


def test_coverage_is_that_of_the_predicted_intervals():
    model = model_of("amount")
    ends = model.predict(NEW, 0.8).with_columns(y=NEW["amount"]).sort("prediction")
    held = ends.select(pl.col("y").is_between("lower", "upper")).to_numpy()
    coverage = model.evaluate(NEW, interval=0.8)["coverage"]
    assert coverage["covered"] == pytest.approx(held.mean())
    assert coverage["size"] == pytest.approx((ends["upper"] - ends["lower"]).mean())
    assert [each["covered"] for each in coverage["fifths"]] == pytest.approx(
        held.reshape(5, -1).mean(1)
    )
    assert model.evaluate(NEW.head(100))["coverage"]["fifths"] == []


def test_coverage_is_that_of_the_predicted_sets():
    model = model_of("grade")
    sets, coverage = model.predict(NEW, 0.9)["labels"].to_list(), model.evaluate(NEW)["coverage"]
    held = [label in labels for label, labels in zip(NEW["grade"], sets, strict=True)]
    assert coverage["covered"] == pytest.approx(np.mean(held))
    assert coverage["size"] == pytest.approx(np.mean([len(labels) for labels in sets]))


def test_few_held_out_rows_lower_the_level():
    model = riata.fit(TRAINING.head(12), "amount", features=["x"], penalty="lasso", folds=3)
    assert 0.5 <= model.evaluate(NEW)["coverage"]["level"] < 0.9
    with pytest.raises(ValueError, match="lower --interval"):
        model.evaluate(NEW, interval=0.9)


@pytest.mark.parametrize("target", OUTCOMES)
def test_shuffled_outcomes_are_called_worse_and_fresh_rows_are_not(target):
    model = model_of(target)
    assert not {"worse", "baseline", "coverage"} & set(notes(model.evaluate(NEW)))
    assert "worse" in notes(model.evaluate(NEW.with_columns(pl.col(FEATURES).reverse())))


def test_one_wild_row_is_named_as_the_cause_of_a_bad_score():
    said = notes(model_of("amount").evaluate(NEW.with_columns(NEW["amount"].scatter(0, 200.0))))
    assert "one row has 99% of the squared error" in said["outlier"]
    assert "worse" not in said


@pytest.mark.parametrize(
    ("target", "rows", "undefined", "cause"),
    [
        ("amount", NEW.head(1), "r2", "same target"),
        ("amount", NEW.with_columns(pl.col("amount") * 1e200), "rmse", "too large"),
        ("bought", NEW.filter(bought="No"), "auc", "same class"),
        ("claims", NEW.filter(claims=0), "d2", "same target"),
        ("days", NEW.filter(died=0), "concordance", "no row has an event"),
    ],
)
def test_a_score_that_the_rows_leave_open_is_none(target, rows, undefined, cause):
    result = model_of(target).evaluate(rows)
    assert result[undefined] is None
    assert cause in notes(result)["undefined"]
    json.dumps(result, allow_nan=False)


@pytest.mark.parametrize("target", ["amount", "bought", "days"])
def test_batches_and_partitions_give_the_same_answer(target, monkeypatch):
    model, time = model_of(target), None if target == "days" else "week"
    rows = NEW.with_columns(pl.col("x") + 1)
    whole = model.evaluate(rows, time=time)
    on_dask = model.evaluate(dd.from_pandas(rows.to_pandas(), npartitions=3), time=time)
    monkeypatch.setattr(pieces, "BATCH_CELLS", 1)
    for other in (on_dask, model.evaluate(rows, time=time)):
        assert rounded(other | {"notes": []}) == rounded(whole | {"notes": []})
        assert notes(other).keys() == notes(whole).keys()


def rounded(result):
    return json.loads(json.dumps(result), parse_float=lambda text: f"{float(text):.9g}")


def test_a_model_of_the_first_release_is_scored_against_its_training_mean():
    model = riata.load(Path(__file__).parents[2] / "releases" / "0.1.0" / "ridge.model.json")
    name, rows = model.to_dict()["target"], shop_table(TRAINING_ROWS, seed=0)
    result = model.evaluate(rows)
    assert result["baseline"]["r2"] == pytest.approx(0, abs=1e-9)
    assert result["mae"] == pytest.approx(
        metrics.mean_absolute_error(rows[name], model.predict(rows))
    )
    assert "average training row" in notes(result)["old-model"]
