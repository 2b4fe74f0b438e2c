import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import matplotlib
import numpy as np
import polars as pl
import pytest
from matplotlib.figure import Figure

import riata
from riata._model.assessment import HeldOut
from riata._model.fitted import Stability
from riata._report.charts.ticks import fix_limits, set_round_ticks
from riata._report.page import report_html
from tests.report.browser import open_in_chromium
from tests.report.fonts import assert_chinese_font
from tests.report.models import HOSTILE, HOUSES, crowded, exact, hostile, houses
from tests.report.reading import charts, points_of, read_off, shown

CHARTS = ["Actual against predicted", "Residuals", "Cross-validation curve", "Coefficient path"]


def dots_of(svg):
    return svg.findall(".//g[@class='dots']//use")


def test_chromium_draws_the_demo_on_a_desk_and_on_a_phone(tmp_path):
    houses().report(tmp_path / "report.html")
    for page in open_in_chromium(tmp_path / "report.html", widths=[1200, 380]):
        assert len(page["chart_widths"]) == 4
        assert min(page["chart_widths"]) > 250
        assert page["strays"] == page["overflow"] == page["requests"] == 0
        assert f"{houses().to_dict()['cv']['rmse']:,.0f}" in page["text"]


@pytest.fixture(scope="module")
def hostile_pages(tmp_path_factory):
    report = tmp_path_factory.mktemp("hostile") / "report.html"
    hostile().report(report)
    return open_in_chromium(report, widths=[1200, 380])


def test_chromium_shows_hostile_and_chinese_names_as_text(hostile_pages):
    for page in hostile_pages:
        names = [*HOSTILE, "</td><img src=x>", "</title><i>总价", "<b>same</b>", "区域", "\\x1b[2J"]
        assert [name for name in names if name not in page["text"]] == []
        assert not {"script", "img"} & set(page["tags"])
        assert page["strays"] == page["overflow"] == page["requests"] == 0


def test_chromium_draws_chinese_names(hostile_pages):
    drawn = all(page["draws_chinese"] for page in hostile_pages)
    assert_chinese_font(drawn, "Chromium")


def test_the_page_refers_to_nothing_outside_itself():
    page = report_html(houses()._fitted)
    assert not re.search(r'https?:|src=|href=(?!"#)|url\((?!#)|@import|<script', page)
    ids = re.findall(r' id="(.*?)"', page)
    assert len(ids) == len(set(ids))
    assert set(re.findall(r'(?:href="|url\()#(\w+)', page)) <= set(ids)


def test_each_line_of_the_path_has_its_name_as_a_tooltip():
    model = hostile()._fitted
    path = charts(report_html(model))["Coefficient path"]
    tooltips = [title.text for title in path.iter("title")]
    assert len(tooltips) == len(model.path.effects)
    assert {*HOSTILE, "建筑面积" * 8} <= set(tooltips)


def test_the_page_neither_reads_nor_changes_the_settings_of_matplotlib():
    model = houses()._fitted
    page = report_html(model)
    own = {"text.usetex": True, "axes.xmargin": 0.3, "savefig.bbox": "tight", "svg.hashsalt": "x"}
    with matplotlib.rc_context(own), ThreadPoolExecutor(3) as pool:
        before = dict(matplotlib.rcParams.copy())
        assert set(pool.map(report_html, [model] * 3)) == {page}
        assert dict(matplotlib.rcParams.copy()) == before


def test_another_process_writes_the_same_page_without_pyplot(tmp_path):
    houses().save(tmp_path / "model.json")
    program = """
import sys, riata
riata.load("model.json").report("report.html")
assert "matplotlib.pyplot" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
    page = report_html(riata.load(tmp_path / "model.json")._fitted)
    assert (tmp_path / "report.html").read_text(encoding="utf-8") == page


def test_dots_lie_where_the_axes_say():
    model = houses(transform="none")._fitted
    predicted, actual = np.array(model.held_out.predicted), np.array(model.held_out.actual)
    drawn = charts(report_html(model))
    for title, heights in zip(CHARTS, [actual, actual - predicted], strict=False):
        dots = np.array([[dot.get("x"), dot.get("y")] for dot in dots_of(drawn[title])], float)
        half_a_pixel = np.ptp(actual) / 540
        np.testing.assert_allclose(
            read_off(drawn[title], "x", dots[:, 0]), predicted, atol=half_a_pixel
        )
        np.testing.assert_allclose(
            read_off(drawn[title], "y", dots[:, 1]), heights, atol=half_a_pixel
        )


def test_the_interval_is_the_one_that_predict_gives():
    model = houses(transform="log")
    prediction, lower, upper = model.predict(pl.read_csv(HOUSES).head(1), interval=0.9).row(0)
    reach = f"{lower / prediction - 1:+.0%} to {upper / prediction - 1:+.0%}"
    assert f"90% prediction interval {reach}" in shown(report_html(model._fitted))


def test_the_band_follows_intervals_that_widen_with_the_prediction():
    model = houses(transform="none")
    prediction, lower, upper = model.predict(pl.read_csv(HOUSES), interval=0.9).to_numpy().T
    assert np.ptp(upper - lower) > np.min(upper - lower) / 2
    svg = charts(report_html(model._fitted))["Actual against predicted"]
    x, y = points_of(svg, "band")
    # The outline runs rightwards along the lower ends, and back along the upper ones.
    is_outward = np.arange(len(x)) <= x.argmax()
    for edge, ends in ((is_outward, lower), (~is_outward, upper)):
        order = np.argsort(x[edge], kind="stable")
        drawn = np.interp(prediction, x[edge][order], y[edge][order])
        np.testing.assert_allclose(drawn, ends, atol=np.ptp(prediction) / 270)  # A pixel.


def test_stability_and_stand_ins_are_shown():
    pairs = (("area_m2", "rooms"), ("area_m2", "garage"))
    stability = Stability(20, {"area_m2": 0.85, "rooms": 0.35, "garage": 0.1}, pairs)
    text = shown(report_html(replace(houses()._fitted, stability=stability)))
    assert re.search(r"area_m2 numeric \d+% 85%", text)
    assert "area_m2 chosen 85% rooms chosen 35% garage chosen 10%" in text


def test_levels_show_their_effects_and_rows():
    assert "+7 Rome 20 rows base Oslo 30 rows -3 Bern 10 rows" in shown(
        report_html(exact()._fitted)
    )


def test_a_leak_is_the_first_thing_on_the_page():
    frame = pl.read_csv(HOUSES).with_columns(tax=pl.col("area_m2") * 3.0)
    text = shown(report_html(riata.fit(frame, "tax")._fitted))
    assert text.index("Check before you trust") < text.index("leakage") < text.index("How well")


def test_a_loaded_model_has_every_chart(tmp_path):
    houses().save(tmp_path / "model.json")
    page = report_html(riata.load(tmp_path / "model.json")._fitted)
    assert list(charts(page)) == CHARTS
    assert "595 held-out rows, gathered on a grid" in shown(page)


def test_a_model_with_a_given_alpha_and_no_held_out_rows_has_no_charts():
    absent = dict.fromkeys(["validation", "calibration", "stability", "held_out"])
    page = report_html(replace(houses(alpha=500.0)._fitted, **absent))
    assert not charts(page)
    assert "No rows were held out" in page
    assert "was given as 500" in page


@pytest.mark.parametrize(
    "options",
    [
        {"alpha": 1e9},
        {"penalty": "ridge", "rule": "1se"},
        {"relax": True},
        {"adaptive": True},
        {"folds": "loo"},
        {"time": "sold"},
        {"group": "district", "weight": "rooms"},
    ],
    ids=str,
)
def test_every_kind_of_fit_has_a_report_and_a_summary(options):
    model = houses(**options)
    page = report_html(model._fitted)
    assert set(CHARTS[:2]) <= set(charts(page))
    assert not re.search(r"\b(nan|inf|None)\b", page + model.summary())


def test_the_page_is_light_however_many_rows():
    rng = np.random.default_rng(0)
    x = rng.normal(size=1_000_000)
    model = riata.fit(pl.DataFrame({"x": x, "y": x + rng.normal(size=len(x))}), "y")
    page = report_html(model._fitted)
    assert list(charts(page)) == CHARTS
    assert len(page.encode()) < 300_000


def test_the_page_is_light_however_many_columns_and_levels():
    page = report_html(crowded()._fitted)
    assert len(page.encode()) < 1_000_000
    assert "Not listed: 21 lesser columns" in page
    assert "rarer levels" in page


def in_view(page):
    """Return the text that shows before any fold is opened."""
    return shown(re.sub("</summary>.*?</details>", "", page, flags=re.DOTALL))


def test_a_wide_table_shows_every_kept_column_and_counts_the_unused():
    rng = np.random.default_rng(0)
    X = np.hstack([rng.normal(size=(80, 700)), np.ones((80, 200))])
    y = X[:, :10].sum(axis=1) + rng.normal(size=80)
    frame = pl.DataFrame(X, schema=[f"gene{j}" for j in range(900)]).with_columns(y=y)
    model = riata.fit(frame, "y", penalty="lasso", alpha=0.1)
    kept = {name for name, coef in model.to_dict()["coefficients"].items() if coef}
    assert len(kept) > 40
    page = report_html(model._fitted)
    text = in_view(page[: page.index('id="notes"')])
    assert set(re.findall(r"gene\d+", text)) == kept
    assert f"Removed by the penalty {700 - len(kept)} columns" in text
    assert "Left out before the fit 200 columns" in text
    removed = re.search('id="removed">(.*?)</p>', page, re.DOTALL)[1]
    chosen = [int(share) for share in re.findall(r"chosen (\d+)%", removed)]
    frequency = model._fitted.stability.frequency
    most_often = sorted((frequency[name] for name in frequency.keys() - kept), reverse=True)
    assert chosen == [round(100 * share) for share in most_often[:100]]


def test_a_few_removed_columns_are_named_in_view():
    text = in_view(report_html(houses(alpha=1e9)._fitted))
    assert "area_m2" in text[text.index("Removed by the penalty") :]


@pytest.mark.parametrize("transform", ["none", "log"])
def test_equal_predictions_can_be_drawn(transform):
    held_out = HeldOut((1.0, 1.0 + 2e-16), (1.0, 1.0), (1, 1))
    page = report_html(replace(houses(transform=transform)._fitted, held_out=held_out))
    assert len(dots_of(charts(page)["Residuals"])) == 2


@pytest.mark.parametrize("scale", ["linear", "log"])
def test_ticks_are_few_and_distinct_at_any_size_and_origin(scale):
    rng = np.random.default_rng(0)
    ax = Figure().add_subplot()
    (line,) = ax.plot([1, 2], [1, 2])
    for low, width in 10 ** rng.uniform([-20, -9], [20, 6], size=(500, 2)):
        line.set_xdata([low, low * (1 + width)])
        ax.set_xscale(scale)
        ax.relim()
        ax.autoscale()
        fix_limits(ax)
        set_round_ticks(ax.xaxis)
        labels = [label.get_text() for label in ax.get_xticklabels()]
        across = (ax.transScale + ax.transLimits).transform([(x, 1) for x in ax.get_xticks()])
        assert 2 <= len(set(labels)) == len(labels) <= 9
        assert min(np.diff(440 * across[:, 0])) > 20
