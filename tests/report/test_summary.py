import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from rich.cells import cell_len

import riata
from riata._report.summary import summary_text
from riata._report.wording import shortened
from riata._response.links import LOG
from riata._runtime.numerals import number
from riata._tables.messages import Note
from tests.report.models import HOSTILE, HOUSES, crowded, exact, hostile, houses
from tests.report.reading import assert_fits_a_screen, words
from tools import make_houses


def test_effects_are_in_the_users_units_against_the_commonest_level():
    summary = words(exact().summary())
    assert "+5 per 10" in summary
    assert "+7 Rome vs Oslo 20" in summary
    assert "-3 Bern vs Oslo 10" in summary


def test_the_effects_of_a_log_model_are_the_ratios_of_its_predictions():
    model = houses(transform="log")
    row = pl.read_csv(HOUSES).head(1).with_columns(area_m2=100, district=pl.lit("Midtown"))
    base, summary = model.predict(row)[0], words(model.summary())
    larger = model.predict(row.with_columns(area_m2=110))[0]
    uphill = model.predict(row.with_columns(district=pl.lit("Hilltop")))[0]
    assert f"{larger / base - 1:+.1%} per 10" in summary
    assert f"{uphill / base - 1:+.0%} Hilltop vs Midtown" in summary


def test_the_error_stands_beside_the_baseline_and_every_note_of_the_demo_is_shown():
    summary, facts = words(houses().summary()), houses().to_dict()
    for scores in (facts["cv"], facts["baseline"]):
        assert f"{scores['r2']:.3f} {scores['rmse']:,.0f} {scores['mae']:,.0f}" in summary
    assert {"identifier", "constant", "missing"} <= {note["kind"] for note in facts["notes"]}
    assert all(note["message"] in summary for note in facts["notes"])


@pytest.mark.parametrize("model", [houses, hostile, crowded])
def test_the_summary_fits_a_screen(model):
    assert_fits_a_screen(model().summary())


def test_the_summary_of_ames_fits_a_screen_and_counts_what_it_leaves_out(data_dir):
    summary = riata.fit(data_dir / "tables" / "AmesHousing.txt", "SalePrice").summary()
    assert_fits_a_screen(summary)
    assert "more columns" in summary


def test_a_small_table_shows_every_level():
    assert houses().summary().count("vs Midtown") == 4


def test_a_warning_is_never_crowded_out():
    routine = [Note(f"kind {k}", "a", "Nothing much. " * 9) for k in range(30)]
    leak = Note("leakage", "b", "This column gives the target away.")
    summary = summary_text(replace(houses()._fitted, notes=(*routine, leak)))
    assert f"Notes\n! {leak.message}" in summary
    assert "25 more notes" in summary


def test_names_are_shown_as_text_and_cannot_steer_the_terminal():
    summary = hostile().summary()
    assert all(name in summary for name in HOSTILE[1:])
    assert "\\x1b[2Jwipe" in summary
    assert all(line.isprintable() for line in summary.split("\n"))


def test_an_output_that_cannot_encode_chinese_still_gets_the_summary(tmp_path):
    hostile().save(tmp_path / "model.json")
    command = [sys.executable, "-m", "riata", "show", tmp_path / "model.json"]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    printed = subprocess.run(command, env=environment, capture_output=True, check=True).stdout
    assert b"\\u533a\\u57df" in printed
    assert b"\x1b" not in printed


def test_an_empty_model_an_untested_one_and_an_unconverged_one_say_so():
    fitted = houses(alpha=1e9)._fitted
    solution = replace(fitted.solution, converged=False, gap=0.25)
    summary = summary_text(replace(fitted, validation=None, solution=solution))
    assert "removed every column" in summary
    assert "No rows were held out" in summary
    assert "NOT CONVERGED (duality gap 0.25)" in summary


@pytest.mark.parametrize(
    ("value", "text"),
    [(0, "0"), (-0.0, "0"), (1234567.8, "1,234,568"), (100, "100"), (9.996, "10"), (1e-7, "1e-07")],
)
def test_numbers_read_plainly(value, text):
    assert number(value) == text


@pytest.mark.parametrize(("ratio", "text"), [(1.1, "+10%"), (0.5, "-50%"), (12, "x12"), (1, "0")])
def test_a_change_of_the_log_reads_as_a_ratio(ratio, text):
    assert LOG.effect(np.log(ratio)) == text


def test_long_names_that_differ_at_the_end_stay_different():
    short = [shortened("面积" * 20 + end, 15) for end in "ab"]
    assert short[0] != short[1]
    assert max(map(cell_len, short)) <= 15


def test_the_demo_table_is_what_its_script_makes(tmp_path):
    make_houses.write(tmp_path / "houses.csv")
    assert (tmp_path / "houses.csv").read_text() == HOUSES.read_text()


def test_a_note_on_the_target_is_not_folded_into_those_on_the_features():
    fitted = houses()._fitted
    dropped = Note("missing", fitted.target.name, "Dropped 3 rows.")
    filled = [Note("missing", name, f"Filled {name}.") for name in "abcdef"]
    summary = summary_text(replace(fitted, notes=(dropped, *filled)))
    assert "- Dropped 3 rows.\n- Filled a. Notes of the same kind on" in summary


def test_folded_notes_name_each_column_once():
    notes = tuple(Note("correlated", name, f"About {name}.") for name in "abbbbc")
    summary = summary_text(replace(houses()._fitted, notes=notes))
    assert 'Notes of the same kind on "b", "c".' in summary
