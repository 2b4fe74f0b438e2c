from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest

import riata
from riata._tables.codings import DateCoding, NumericCoding
from riata._tables.messages import DataError
from riata._tables.parse.durations import read_durations
from riata._tables.parse.values import read_values
from tests.tables.making import Read, with_column

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

MINUTES = (5 * np.random.default_rng(0).permutation(120)[:40]).tolist()
SPELLED = {
    **{"2:55:00": 175, "02:55": 175, "100:00:30": 6000.5, "-0:30:00": -30, "1:23.4": 1.39},
    **{"2h 55m": 175, "2H55M": 175, "1h30": 90, "1,5 h": 90, "45 min": 45, "1m 30s": 1.5},
    **{"2 hours and 5 minutes": 125, "1 hr, 5 mins": 65, "1w 2d": 12_960, "1s 500ms": 0.025},
    **{"PT2H55M": 175, "P1DT1M": 1441, "-PT30S": -0.5, " 0:00:01,5 ": 0.025, "-1h 30m": -90},
    **{"1 day, 2:00:00": 1560, "0 days 02:55:00": 175, "-1 days +23:00:00": -60},
}
WRITERS = {
    "clock": lambda m: f"{m // 60}:{m % 60:02}:00",
    "padded": lambda m: f"{m // 60:02}:{m % 60:02}",
    "words": lambda m: f"{m // 60}h {m % 60}m",
    "one unit each": lambda m: f"{m / 60} hours" if m % 30 == 0 else f"{m} min",
    "pandas": lambda m: str(pd.Timedelta(minutes=m)),
    "typed": lambda m: timedelta(minutes=m),
}


def test_lengths_of_time_are_read_as_people_write_them():
    read = read_durations(pl.Series(list(SPELLED)))
    assert dict(zip(SPELLED, read["minutes"], strict=True)) == pytest.approx(SPELLED, rel=1e-12)


def test_look_alikes_are_no_lengths_of_time():
    cells = ["5M", "3D", "16:9", "1:75", "6:00 PM", "P1M", "2 months", "1,500 s", "5 miles", "7"]
    assert read_durations(pl.Series(cells))["minutes"].count() == 0


@pytest.mark.parametrize("written", WRITERS)
def test_every_spelling_gives_one_term_in_minutes_and_reads_every_other(written):
    read = with_column([*map(WRITERS[written], MINUTES), None])
    assert read.coding.terms == ("x", "x:missing", "z")
    assert read.term("x") == pytest.approx([*MINUTES, np.mean(MINUTES)])
    assert "read as minutes" in read.notes("units")["x"]
    assert read.coding.needs_format_2
    for write in (*WRITERS.values(), int):
        X, warned = read.predict(pl.DataFrame({"x": [write(175), write(60)], "z": 0.0}))
        assert X[:, 0].tolist() == [175, 60]
        assert list(warned) == ([("minutes", "x")] if write is int else [])


def test_a_saved_model_of_pandas_durations_predicts_from_parquet_and_text(tmp_path):
    z = np.arange(40) % 7
    took = pd.to_timedelta(MINUTES, unit="min")
    frame = pd.DataFrame({"took": took, "z": z, "y": 2 * np.array(MINUTES) + z})
    riata.fit(frame, "y", penalty="ridge", alpha=0).save(tmp_path / "model.json")
    model = riata.load(tmp_path / "model.json")
    pl.DataFrame({"took": [timedelta(hours=1)], "z": [3]}).write_parquet(tmp_path / "new.parquet")
    for rows in (tmp_path / "new.parquet", {"took": "1h 0m", "z": 3}):
        assert np.ravel(model.predict(rows)) == pytest.approx([123])


@pytest.mark.parametrize("written", ["clock", "words", "typed"])
@pytest.mark.parametrize("code", ["x=5999", "x=99:59:00", "99h 59m"])
def test_a_code_matches_a_length_by_its_value(written, code):
    read = with_column(list(map(WRITERS[written], [*MINUTES, 5999])), missing=(code,))
    assert read.term("x") == pytest.approx([*MINUTES, np.mean(MINUTES)])
    assert read.column("x").missing_rows == 1
    assert not read.notes("unreadable")


def test_one_colon_follows_minutes_beside_a_stopwatchs_hours():
    read = with_column(["59:30", "1:02:00", "45:00", "DNF", *(f"{m}:00" for m in range(20, 40))])
    assert read.term("x")[:3].tolist() == [59.5, 62, 45]
    assert "minutes and seconds" in read.notes("units")["x"]
    assert '1 cell that cannot be read as a number ("DNF")' in read.notes("unreadable")["x"]


def test_bare_numbers_among_lengths_are_minutes():
    assert with_column(["0", "0", "0", "1h 30m", "2h 0m"] * 4).term("x")[3] == 90
    read = with_column([*map(WRITERS["words"], MINUTES), "45"])
    assert read.term("x")[-1] == 45
    assert "1 number with no unit" in read.notes("units")["x"]


@pytest.mark.parametrize(
    "cells",
    [
        [f"{hour:02}:00:00" for hour in range(24)],
        ["8:00:00", "9:30:00", "11:00:00"],
        ["1:10", "1:20", "1:50"],
    ],
)
def test_times_of_day_and_ratios_stay_categories_unless_named_as_lengths(cells):
    read = with_column(cells * 5)
    assert set(read.column("x").levels) == set(cells)
    assert "2h 30m" in read.notes("units")["x"]
    assert with_column(cells * 5, "Duration").column("Duration").unit == "min"


def test_a_bare_m_is_minutes_only_beside_hours_or_seconds():
    for cells in (["1w", "1m", "3m", "6m"], ["1d", "2 weeks", "3m", "1y"]):
        assert set(with_column(cells * 5).column("x").levels) == set(cells)
    assert with_column(["1d", "2h", "3m"] * 5).term("x")[:3].tolist() == [1440, 120, 3]


def test_one_ratio_among_words_is_no_cause_for_a_note():
    assert not with_column(["none", "neat", "1:10"] * 5).notes("units")


def test_a_column_in_one_unit_keeps_it_and_lengths_can_be_levels():
    for unit in ("m", "days", "h"):
        read = with_column([f"{m} {unit}" for m in MINUTES])
        assert (read.term("x").tolist(), read.coding.needs_format_2) == (MINUTES, False)
    levels = with_column(["1h 0m", "0h 30m"] * 5, categorical=("x",)).column("x").levels
    assert levels == ("0h 30m", "1h 0m")


def test_codings_of_format_1_read_typed_durations_as_they_did():
    typed, spelled = (pl.DataFrame({"x": [WRITERS[way](175)]}) for way in ("typed", "clock"))
    assert read_values(typed, [NumericCoding("x", 1, 0, 2)], ())[0].tolist() == [175 * 60]
    zero = (datetime(1899, 12, 31) - datetime(1970, 1, 1)).total_seconds()
    from_workbook = DateCoding("x", zero + 60, zero + 30, zero + 9000, (12,), (40,))
    for cells in (typed, spelled, pl.DataFrame({"x": ["1899-12-31 02:55:00"]})):
        assert read_values(cells, [from_workbook], ())[0].tolist() == [zero + 175 * 60]


def test_lengths_of_time_order_the_folds():
    read = with_column(list(map(WRITERS["clock"], MINUTES)), time="x")
    assert read.learned.times[0].tolist() == sorted(MINUTES)


def test_a_typed_target_is_in_seconds_and_a_spelled_one_is_refused():
    def table(written):
        return pl.DataFrame({"x": MINUTES, "price": list(map(WRITERS[written], MINUTES))})

    read = Read(table("typed"))
    assert read.y.tolist() == [60 * m for m in MINUTES]
    assert "in seconds" in read.notes("units")["price"]
    with pytest.raises(DataError, match="numbers in one unit, such as minutes"):
        Read(table("clock"))
