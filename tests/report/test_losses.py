"""The summary and the report of classes, counts, amounts and survival."""

import re
from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl
import pytest

import riata
from riata._model.evaluation import evaluate
from riata._report.page import report_html
from riata._tables.messages import Note
from riata._tables.read.pieces import ReadOptions
from tests.report.browser import open_in_chromium
from tests.report.models import HOSTILE, LOSSES, many_classes, of_loss, outcomes
from tests.report.reading import assert_fits_a_screen, charts, points_of, shown, words

CLASS_CHARTS = ["ROC curve", "Precision and recall", "Calibration"]
CHARTS = {
    "logistic": CLASS_CHARTS,
    "multinomial": CLASS_CHARTS,
    "poisson": ["Actual against expected"],
    "gamma": ["Actual against expected"],
    "tweedie": ["Actual against expected"],
    "huber": ["Actual against predicted", "Residuals"],
    "cox": ["Survival by risk group"],
}
# A row, the same row ten years older, and the same row in Rome.
ROWS = pl.DataFrame(
    {"age": [50, 60, 50], "dose": 5, "city": ["Oslo", "Oslo", "Rome"], "years": 1.0}
)


@cache
def page_of(model):
    return report_html(model._fitted)


def both(model):
    return words(model.summary()), shown(page_of(model))


def changed(model, **parts):
    return riata.Model(replace(model._fitted, **parts))


def number_before(label, text):
    return float(re.search(rf"([\d.]+) {label}", text)[1])


@pytest.mark.parametrize("loss", LOSSES)
def test_every_loss_has_its_charts_and_fits_a_screen(loss):
    model = of_loss(loss)
    page = page_of(model)
    assert list(charts(page)) == [*CHARTS[loss], "Cross-validation curve", "Coefficient path"]
    assert not re.search(r"\b(nan|inf|None|squared)\b", shown(page).replace("mean squared", ""))
    assert f"with {loss} loss" in words(model.summary()).lower()
    assert_fits_a_screen(model.summary())


@pytest.mark.parametrize("loss", ["logistic", "multinomial", "poisson", "cox"])
def test_a_loaded_model_has_the_same_page(loss, tmp_path):
    of_loss(loss).save(tmp_path / "model.json")
    loaded = riata.load(tmp_path / "model.json")
    assert page_of(loaded) == page_of(of_loss(loss))


@pytest.mark.parametrize(
    ("loss", "name"),
    [("logistic", "Odds"), ("poisson", "Rate"), ("gamma", "Mean"), ("cox", "Hazard")],
)
def test_an_effect_is_the_ratio_of_two_predictions(loss, name):
    model = of_loss(loss)
    if loss == "logistic":
        no, yes = np.asarray(model.predict_proba(ROWS)).T
        base, older, in_rome = yes / no
    else:
        base, older, in_rome = model.predict(ROWS)
    for text in both(model):
        assert f"{name} ratio" in text
        assert number_before("per 10", text) == pytest.approx(older / base, abs=0.005)
        assert number_before("Rome", text) == pytest.approx(in_rome / base, abs=0.005)


def test_an_odds_ratio_of_many_classes_is_that_of_the_two_that_it_names():
    model = of_loss("multinomial")
    chances = np.asarray(model.predict_proba(ROWS))
    gold, silver, tin = chances[1] / chances[0]
    summary, page = both(model)
    assert number_before("per 10 gold over tin", summary) == pytest.approx(gold / tin, abs=0.005)
    assert number_before("per 10 gold over tin", page) == pytest.approx(gold / tin, abs=0.005)
    assert outcomes()["plan"].mode().item() == "silver"
    cells = re.search(r'against "silver".* gold tin .*age per 10 (\S+) (\S+)', page).groups()
    assert list(map(float, cells)) == pytest.approx([gold / silver, tin / silver], abs=0.005)


@pytest.mark.parametrize(
    ("loss", "options", "phrase"),
    [
        ("logistic", {}, 'probability of "yes", as against "no"'),
        ("logistic", {"positive_class": "no"}, 'probability of "no", as against "yes"'),
        ("poisson", {}, 'rate per unit of "years"'),
        ("gamma", {"offset": "years"}, '"years" is added to the log mean'),
        ("tweedie", {}, "Tweedie loss (power 1.3)"),
        ("huber", {}, "Huber loss (delta 1."),
        ("cox", {"strata": "left"}, '"died" is "1". "left" (2 levels) gives the strata'),
    ],
)
def test_the_heading_says_what_is_modelled(loss, options, phrase):
    assert all(phrase in text for text in both(of_loss(loss, **options)))


def test_the_confusion_table_has_the_actual_classes_in_its_rows():
    fitted = of_loss("logistic")._fitted
    for text in both(of_loss("logistic")):
        cells = re.search(r"no yes Recall no (\d+) (\d+) \d+% yes (\d+) (\d+) (\d+)%", text)
        right_no, wrong_no, missed, found, recall = map(int, cells.groups())
        assert missed + found == (outcomes()["left"] == "yes").sum()
        assert recall == round(100 * found / (missed + found))
        accuracy = (right_no + found) / len(outcomes())
        assert accuracy == pytest.approx(fitted.validation.scores["accuracy"])
    assert (
        f"Precision {right_no / (right_no + missed):.0%} {found / (found + wrong_no):.0%}" in text
    )


def test_the_area_under_the_drawn_roc_curve_is_the_auc():
    fitted = of_loss("logistic")._fitted
    x, y = points_of(charts(page_of(of_loss("logistic")))["ROC curve"], "line line-0")
    area = np.diff(x) @ (y[1:] + y[:-1]) / 2
    assert area == pytest.approx(fitted.validation.scores["auc"], abs=0.003)


def test_survival_in_the_table_is_the_share_of_the_group_that_lasted():
    summary = of_loss("cox").summary()
    time = float(re.search(r"Survival at (\d+)", summary)[1])
    shares = [int(share) for share in re.findall(r" 150 +\d+ +(\d+)%", summary)]
    assert len(shares) == 4
    assert shares == sorted(shares, reverse=True)
    # No row is censored before day 900.
    assert np.mean(shares) == pytest.approx(100 * (outcomes()["days"] > time).mean(), abs=0.5)


def test_the_rates_of_the_tenths_add_up_to_the_claims():
    page = shown(page_of(of_loss("poisson")))
    cells = page.partition("Actual Ratio")[2].split()[:50]
    _, years, _, actual, _ = np.array(cells, float).reshape(10, 5).T
    assert years @ actual == pytest.approx(outcomes()["claims"].sum(), rel=0.005)


def test_forced_columns_and_directions_are_named_and_marked():
    summary, page = both(of_loss("logistic", force="city", increasing="age,dose"))
    for text in (summary, page):
        assert 'Forced in, with no penalty: "city". Held increasing: "age", "dose".' in text
        assert "Removed by the penalty or a fixed direction" in text
    assert "city (forced)" in summary
    assert "age (increasing)" in summary
    assert "city categorical forced" in page


def test_a_note_on_the_loss_stands_once_under_the_title():
    advice = Note("loss", "cost", "Try another loss.")
    leak = Note("leakage", "age", "A leak.")
    model = changed(of_loss("gamma"), notes=(leak, advice))
    assert model.summary().splitlines()[1] == "! Try another loss."
    summary, page = both(model)
    assert "Model of cost Try another loss." in page
    assert summary.count(advice.message) == page.count(advice.message) == 1


def test_an_undefined_score_is_shown_as_such():
    fitted = of_loss("cox")._fitted
    tried = replace(fitted.validation.contenders[0], scores={})
    validation = replace(fitted.validation, scores={}, contenders=(tried, tried), diagnostics=None)
    summary, page = both(changed(of_loss("cox"), validation=validation))
    assert "This model n/a" in summary
    assert "Concordance n/a" in page


@pytest.mark.parametrize("loss", ["logistic", "multinomial", "poisson", "cox"])
def test_a_model_with_no_column_has_a_page(loss):
    for text in both(of_loss(loss, alpha=1e3)):
        assert "removed every column" in text
        assert ("but for its exposure" in text) == (loss == "poisson")


@pytest.mark.parametrize("count", [2, 7, 100])
def test_any_number_of_hostile_classes_fits_a_screen(count):
    summary = many_classes(count).summary()
    assert_fits_a_screen(summary)
    assert all(line.isprintable() for line in summary.split("\n"))


def test_hostile_classes_stay_text_in_the_tables_and_the_charts():
    page = page_of(many_classes(7))
    assert not re.search("<script|<img|\x1b", page)
    assert set(HOSTILE) <= {title.text for title in charts(page)["ROC curve"].iter("title")}


@pytest.mark.parametrize("loss", ["logistic", "poisson", "huber", "cox"])
def test_new_rows_have_their_own_scores_plots_and_drift(loss):
    model = of_loss(loss)
    older = outcomes(seed=1).with_columns(pl.col("age") + 10)
    tested = changed(model, test=evaluate(model._fitted, older, ReadOptions()))
    page, metric = page_of(tested), model._fitted.target.family.deciding
    section = page[page.index('<section id="test"') : page.index('<section id="accuracy"')]
    new, cv = (
        metric.text(each[metric.key]) for each in (model.evaluate(older), model.to_dict()["cv"])
    )
    text = shown("<body>" + section)
    assert f"{new} cross-validated {cv} baseline" in text
    assert "Drift since training age : mean from" in text
    assert ("Covered by the 90%" in text) == (loss != "cox")
    assert list(charts(section)) == CHARTS["poisson" if loss == "huber" else loss]
    ids = re.findall(r' id="(.*?)"', page)
    assert len(ids) == len(set(ids))
    assert new in tested.summary()
    assert_fits_a_screen(tested.summary())


def test_chromium_shows_a_hundred_hostile_classes_as_text(tmp_path):
    many_classes(100).report(tmp_path / "report.html")
    assert (tmp_path / "report.html").stat().st_size < 500_000
    for page in open_in_chromium(tmp_path / "report.html", widths=[1200, 380]):
        assert "</td><img src=x>" in page["text"]
        assert not {"script", "img"} & set(page["tags"])
        assert page["strays"] == page["overflow"] == page["requests"] == 0


def test_risk_groups_say_when_they_are_taken_within_strata():
    for text in both(of_loss("cox", strata="left")):
        assert "ranked within their stratum" in text
    assert "stratum" not in of_loss("cox").summary()
