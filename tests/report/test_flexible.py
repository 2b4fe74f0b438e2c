"""Curves and pairs in the summary and the report, against the truths that made the data."""

import re
from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl
import pytest

import riata
from riata._report import pictures
from riata._report.page import report_html
from riata._report.summary import summary_text
from riata._tables.messages import Note
from tests.report.browser import open_in_chromium
from tests.report.models import HOSTILE, QUICK, exact, of_loss
from tests.report.reading import assert_fits_a_screen, charts, points_of, read_off, shown, words

ROWS = 2_000
TOWNS = [*HOSTILE, "@0@", "海淀区" * 9]


def hill(age):
    return np.interp(age, [18, 45, 60, 90], [0, 10, 10, 2])


@cache
def rows():
    rng = np.random.default_rng(0)
    seconds = 1_577_836_800 + rng.integers(0, 3 * 365 * 86_400, ROWS)
    columns = {
        "when": pl.Series(1000 * seconds).cast(pl.Datetime("ms")),
        "age": rng.uniform(18, 90, ROWS),
        "u": rng.uniform(-1, 1, ROWS),
        "v": rng.uniform(-1, 1, ROWS),
        "income": rng.lognormal(10, 1.2, ROWS),
        "gain": rng.lognormal(8, 1, ROWS) * (rng.random(ROWS) > 0.92),
        "wild": np.append(1e6, rng.normal(size=ROWS - 1)),
        "plan": rng.choice(["gold", "tin"], ROWS),
        "town": rng.choice(TOWNS, ROWS),
        "shop": [f"shop {k}" for k in rng.integers(30, size=ROWS)],
        "noise": rng.normal(0, 0.3, ROWS),
    }
    return pl.DataFrame(columns)


def arrays(*names):
    return [rows()[name].to_numpy() for name in names]


def fit(truth, features, **options):
    frame = rows().with_columns(y=truth + rows()["noise"])
    return riata.fit(frame, "y", features=features, **(QUICK | {"transform": "none"} | options))


@cache
def paired():
    age, u, v, plan = arrays("age", "u", "v", "plan")
    truth = hill(age) + 2 * u + 4 * u * v + 3 * v * (plan == "gold")
    return fit(truth, "age,u,v,plan", curve="age", interact="u:v,v:plan")


@cache
def page_of(model):
    return report_html(model._fitted)


def chart_of(model, title):
    return charts(page_of(model).replace(">+", ">"))[title]


def texts(svg):
    return [text.text for text in svg.iter("text")]


def shade_at(svg, x, y):
    """Return the signed shade of a heat map at a point, or None where it is blank."""
    for group in svg.iter("g"):
        if found := re.fullmatch(r"cells (\w+) shade-(\d)", group.get("class", "")):
            corners = np.array(re.findall(r"[\d.]+", group.find("path").get("d")), float)
            across, up = corners.reshape(-1, 4, 2).T
            across, up = read_off(svg, "x", across), read_off(svg, "y", up)
            if any((across[0] <= x) & (x <= across[2]) & (up[0] <= y) & (y <= up[2])):
                return int(found[2]) * (1 if found[1] == "above" else -1)
    return None


def test_the_summary_gives_the_size_and_shape_of_each_curve_and_pair():
    summary = paired().summary()
    assert_fits_a_screen(summary)
    assert "4 of 4 columns kept, with 3 curves and 2 pairs" in words(summary)
    size, top, edge = re.search(
        r"(\S+) rises to (\d+), flat to (\d+), then falls", words(summary)
    ).groups()
    assert [float(size), int(top), int(edge)] == pytest.approx([9.8, 45, 60], rel=0.07)
    assert re.search(r"u:v .* high if both are high or both low", words(summary))
    assert re.search(r"v:plan .* gold gains as v rises", summary)


def test_a_curve_is_drawn_centred_in_the_units_of_the_target():
    age, effect = points_of(chart_of(paired(), "age"), "line line-0")
    assert effect == pytest.approx(hill(age) - hill(rows()["age"]).mean(), abs=0.4)


def test_a_heat_map_holds_only_what_its_columns_cannot():
    svg = chart_of(paired(), "u:v")
    assert min(shade_at(svg, 0.9, 0.9), shade_at(svg, -0.9, -0.9)) >= 4
    assert max(shade_at(svg, 0.9, -0.9), shade_at(svg, -0.9, 0.9)) <= -4
    assert shade_at(svg, 0.8, 0.01) == 0


def test_a_heat_map_is_blank_where_no_rows_are():
    frame = rows().filter(pl.col("u") + pl.col("v") < 0.3).with_columns(y=pl.col("u") * pl.col("v"))
    svg = chart_of(riata.fit(frame, "y", features="u,v", interact="u:v", **QUICK), "u:v")
    assert shade_at(svg, 0.85, 0.85) is None
    assert shade_at(svg, -0.5, -0.5) is not None


def test_a_pair_with_two_levels_is_two_lines():
    svg = chart_of(paired(), "v:plan")
    assert [title.text for title in svg.iter("title")] == ["tin", "gold"]
    slopes = [np.polyfit(*points_of(svg, f"line line-{k}"), 1)[0] for k in (0, 1)]
    assert slopes == pytest.approx([1.5, -1.5], abs=0.15)


def test_a_saved_model_has_the_same_words_and_pictures(tmp_path):
    paired().save(tmp_path / "model.json")
    loaded = riata.load(tmp_path / "model.json")
    assert loaded.summary() == paired().summary()
    sections = (
        re.search('id="curves".*id="penalty"', page_of(m), re.DOTALL) for m in (loaded, paired())
    )
    assert len({found[0] for found in sections}) == 1


def test_skew_spikes_and_wild_values_leave_the_bulk_in_view():
    income, gain, wild = arrays("income", "gain", "wild")
    truth = np.log(income) + 2 * (gain > 0) + abs(wild.clip(-3, 3))
    model = fit(truth, "income,gain,wild", curve="income,gain,wild")
    assert "income (log scale)" in texts(chart_of(model, "income"))
    assert re.search(r"About 9[123]% of the rows are at 0\.", shown(page_of(model)))
    assert "up to 1,000,000" in shown(page_of(model))
    assert points_of(chart_of(model, "wild"), "line line-0")[0].max() < 4


def test_a_log_target_is_drawn_in_percent():
    model = fit(50 * np.exp(hill(rows()["age"]) / 10), "age", curve="age", transform="log")
    assert "-40%" in texts(chart_of(model, "age"))
    assert float(re.search(r"(\d+)%  rises", model.summary())[1]) == pytest.approx(165, abs=10)


def test_hours_and_weekdays_are_said_and_drawn():
    when = rows()["when"].dt
    hour, weekday, month = np.array([when.hour(), when.weekday(), when.month()])
    truth = 5 * (hour == 8) * (weekday < 6) + 2 * (weekday > 5) + 3 * (month == 5)
    model = fit(truth, "when", interact="when:hour:when:weekday")
    assert "high Sat-Sun, low Mon-Fri" in model.summary()
    assert "high 8h" in model.summary()
    assert float(re.search(r"(\S+)  May vs", model.summary())[1]) == pytest.approx(3, abs=0.2)
    assert {"Mon", "Sun", "0h", "21h"} <= set(texts(chart_of(model, "when:hour:when:weekday")))
    assert {"when by month", "when by weekday", "when by hour"} <= set(charts(page_of(model)))


@pytest.mark.parametrize(
    ("loss", "heading", "lines"),
    [("multinomial", "Odds ratio", 2), ("poisson", "Rate ratio", 1), ("cox", "Hazard ratio", 1)],
)
def test_other_losses_are_drawn_as_ratios_and_so_are_their_straight_columns(loss, heading, lines):
    model = of_loss(loss, curve="age", alpha=0.002)
    assert_fits_a_screen(model.summary())
    for svg in (chart_of(model, "age"), chart_of(model, "dose")):
        assert {heading, "1"} <= set(texts(svg))
        assert sum(g.get("class", "").startswith("line ") for g in svg.iter("g")) == lines


def test_chromium_shows_hostile_levels_as_text_inside_their_charts(tmp_path):
    town, shop = arrays("town", "shop")
    truth = 9 * (shop == "shop 7") * (1 + (town == "@0@")) + (town == "[bold]")
    model = fit(truth, "town,shop", interact="town:shop", whole_columns=True, alpha=0.01)
    assert {"@0@", "$x^2$", "{{ 7*7 }}"} <= set(texts(chart_of(model, "town")))
    assert "shop 7" in set(texts(chart_of(model, "shop"))) & set(
        texts(chart_of(model, "town:shop"))
    )
    assert "high for @0@ with shop 7" in model.summary()
    model.report(tmp_path / "report.html")
    for page in open_in_chromium(tmp_path / "report.html", widths=[1200, 380]):
        assert "script" not in page["tags"]
        assert page["strays"] == page["overflow"] == page["requests"] == 0


def test_the_page_names_what_it_has_no_room_to_draw(monkeypatch):
    monkeypatch.setattr(pictures, "MOST_OF_PAIRS", 1)
    page = report_html(paired()._fitted)
    assert "v:plan" not in charts(page)
    assert 'Not drawn, for want of room: "v:plan".' in shown(page)


def test_the_one_chosen_stage_of_the_search_is_marked():
    model = fit(hill(rows()["age"]), "age,u", flexible=True)
    (chosen,) = re.findall('<tr class="chosen">.*?</th>', page_of(model), re.DOTALL)
    assert "lasso with curves <small>chosen" in chosen


def test_routine_notes_do_not_crowd_out_the_hint_of_bends():
    notes = [Note(f"kind {k}", None, "Some words. " * 12) for k in range(9)]
    notes.append(Note("bends", None, "--flexible would help."))
    assert "--flexible would help." in summary_text(replace(exact()._fitted, notes=tuple(notes)))
