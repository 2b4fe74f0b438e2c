"""Whatever a cell holds, SQL gives the number of `predict` or NULL, and the query goes on."""

import unicodedata
from datetime import date, datetime, timedelta
from itertools import product

import numpy as np
import polars as pl
import pytest

from tests.export.engines import predict_in
from tests.export.models import (
    assert_agrees,
    assert_agrees_or_null,
    fitted,
    of_dates,
    of_levels,
    of_numbers,
)

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def mutated(cells, letters, count):
    """Return copies of the cells with a character or two inserted, replaced or deleted."""
    random = np.random.default_rng(0)
    results = []
    for cell in random.choice(cells, count):
        for _ in range(random.integers(1, 3)):
            at = random.integers(len(cell) + 1)
            cell = cell[:at] + random.choice(["", *letters]) + cell[at + random.integers(2) :]
        results.append(str(cell))
    return results


def test_clocks_are_read_as_the_time_that_they_name(dialect):
    times = {
        "2020-02-04 06:00:00 PM": datetime(2020, 2, 4, 18),
        "2020-02-04 6:05pm": datetime(2020, 2, 4, 18, 5),
        "2020-02-04 12:30:07.5 AM": datetime(2020, 2, 4, 0, 30, 7),
        "2020-02-04 12:30 PM": datetime(2020, 2, 4, 12, 30),
        "2020-02-29T23:30+01:45": datetime(2020, 2, 29, 23, 30),
        "2020-02-29T23:30:09-0800": datetime(2020, 2, 29, 23, 30, 9),
        "2020-02-29 23:30:09.999999+01": datetime(2020, 2, 29, 23, 30, 9),
        "2020-02-29 23:30:09 UTC": datetime(2020, 2, 29, 23, 30, 9),
        "2020-02-29 24:00": datetime(2020, 3, 1),
    }
    found = assert_agrees(dialect, of_dates(2019), {"sold": list(times)})
    np.testing.assert_allclose(
        found, of_dates(2019).predict({"sold": [*times.values()]}), rtol=1e-9
    )


@pytest.mark.parametrize(
    "levels",
    [
        ("08:00:00", "17:30:00"),
        ("8:00:00", "17:30:00"),
        ("1899-12-31 08:00:00", "1899-12-31 17:30:00"),
    ],
)
def test_a_level_that_is_a_time_matches_however_it_was_spelled(levels, dialect):
    model = of_levels([*levels, "never"])
    found = assert_agrees(dialect, model, {"level": ["08:00:00", "17:30:00"]})
    np.testing.assert_allclose(found, model.predict({"level": list(levels)}), rtol=1e-9)


def test_a_day_that_the_calendar_lacks_is_missing(dialect):
    years, days = (1900, 2000, 2019, 2020), (0, 1, 28, 29, 30, 31, 32)
    cells = [f"{y}-{m:02}-{d:02}" for y, m, d in product(years, range(14), days)]
    found = assert_agrees(dialect, of_dates(2019), {"sold": [*cells, "0000-00-00 00:00:00", None]})
    assert found[cells.index("2020-02-30")] == found[-1] != found[cells.index("2020-02-29")]


def test_a_date_that_is_a_code_is_missing_however_it_is_written(dialect):
    cells = [None, "1900-01-01T00:00:00Z", "1900-01-01 12:00 AM", "1900-01-01 00:00:00.000"]
    found = assert_agrees(dialect, of_dates(2019, missing="1900-01-01"), {"sold": cells})
    assert len(set(found)) == 1


def test_no_misspelt_date_gives_another_number(dialect):
    clocks = ["", " 6:30", "T23:59:59", " 24:00:00", " 11:05:09.25", " 23:59:60"]
    ends = ["", " PM", "am", "Z", "+01:00", " -0330", " UTC", " BC", " p.m.", " CET"]
    days = ["2020-01-31", "2021-02-28", "0001-01-01", "9999-12-31"]
    cells = ["".join(parts) for parts in product(days, clocks, ends)]
    cells += mutated(cells, "0123469:.,-+ TZapm/\t", 4_000)
    assert (~assert_agrees_or_null(dialect, of_dates(2019), {"sold": cells})).sum() > 150


def test_no_misspelt_number_gives_another_number(dialect):
    cells = ["12", "-3.5", "+.5", "1e3", "2.5E-2", "1e308", "1e-320", "9" * 400, "nan", "Infinity"]
    cells += ["１２", "$ -", "-€", "1_000", "0x10", "true", "5%", "-200"]
    cells += mutated(cells, "019.-+eE_ x$\t\r", 2_000)
    assert (~assert_agrees_or_null(dialect, of_numbers(3), {"size": cells})).sum() > 400


@pytest.mark.filterwarnings("ignore:overflow")
def test_the_ends_of_floating_point_do_not_stop_the_query(dialect):
    model = fitted({"size": np.linspace(0, 1e-3, 40)})
    assert_agrees_or_null(dialect, model, {"size": [1.7e308, -1.7e308, 1e300, 5e-324, 1e-310]})


@pytest.mark.parametrize("missing", [None, "0"])
def test_a_boolean_is_one_or_zero_in_a_numeric_column(dialect, missing):
    model = fitted({"flag": [0, 1, 1, 2] * 5}, missing=missing)
    found = assert_agrees(dialect, model, {"flag": [True, False, None]})
    np.testing.assert_allclose(found, model.predict({"flag": [1, 0, None]}), rtol=1e-9)


@pytest.mark.parametrize("levels", [["true", "false", "maybe"], ["true", None], ["1", "0"]])
def test_a_boolean_finds_its_level_among_others(dialect, levels):
    found = assert_agrees(dialect, of_levels(levels), {"level": [True, False, None]})
    assert found[0] != found[2]


@pytest.mark.parametrize(
    "cell", [True, 3, 2.5, "text", date(2020, 3, 4), datetime(2020, 3, 4, 5)], ids=repr
)
def test_a_column_of_any_type_may_stand_for_any_kind(dialect, cell):
    models = {"size": of_numbers(3), "sold": of_dates(2019), "level": of_levels("abc")}
    for name, model in models.items():
        assert not assert_agrees_or_null(dialect, model, {name: [cell, None]})[1]


@pytest.mark.parametrize(
    ("trained_on", "is_null"),
    [
        ([f"{n},5" for n in range(0, 9000, 300)], True),
        ([f"{n},5" for n in range(9)], False),
        ([f"{n}.5" for n in range(2000, 9000, 300)], True),
        ([f"{n}.5" for n in range(0, 9000, 300)], False),
    ],
)
def test_text_that_may_be_thousands_is_never_taken_for_decimals(dialect, trained_on, is_null):
    model = fitted({"size": trained_on})
    assert assert_agrees_or_null(dialect, model, {"size": ["5.868"]}).tolist() == [is_null]
    assert not np.isnan(predict_in(dialect, model, pl.DataFrame({"size": ["5.86", "0.868"]}))).any()
    assert_agrees(dialect, model, {"size": [5.868]})


def test_a_code_for_one_column_leaves_the_others_alone(dialect):
    numbers = [1.0, 2.0, 3.5, 7.0] * 5
    days = [date(1900, 1, 1), date(2020, 1, 5), date(2020, 2, 5), date(2020, 3, 9)] * 5
    columns = {"a": numbers, "b": numbers[::-1], "c": ["x", "y", "z", "1"] * 5, "d": days}
    model = fitted(columns, missing=["a=1", "c=x", "d=1900-01-01"])
    rows = {"a": [1.0, None, 1.0], "b": [1.0, 1.0, None], "c": ["X", None, "x"]}
    found = assert_agrees(dialect, model, rows | {"d": [days[0], None, days[0]]})
    assert found[0] == found[1] != found[2]


@pytest.mark.parametrize("more", [[], ["É", "é", "Été"], [f"Gene {k}" for k in range(20)]])
def test_levels_that_keep_their_case_stay_apart(dialect, more):
    levels = ["AA", "Aa", "aa", "na", "007", *more]
    model = of_levels([*levels, "NA"], keep_case="level", missing="NA")
    others = ["aA", " Aa ", "NA", "Na", "7", None, *(unicodedata.normalize("NFD", k) for k in more)]
    found = assert_agrees(dialect, model, {"level": levels + others})
    assert len(set(found[: len(levels)])) == len(levels)


@pytest.mark.parametrize("levels", [["Yes", "No"], ["Y", "y", "n"], ["true", "TRUE", "false"]])
def test_a_boolean_among_levels_that_keep_their_case(dialect, levels):
    assert_agrees(dialect, of_levels(levels, keep_case="level"), {"level": [True, False, None]})


@pytest.mark.parametrize("cells", [[1, 0, None], [1.0, 0.0, float("nan")], ["1", " 0.0", ""]])
def test_one_and_zero_are_the_levels_true_and_false(dialect, cells):
    model = of_levels(["TRUE", "FALSE", None])
    found = assert_agrees(dialect, model, {"level": cells})
    np.testing.assert_allclose(found, model.predict({"level": [True, False, None]}), rtol=1e-9)
    assert len(set(found)) == 3


def of_durations(pattern, **options):
    return fitted({"took": [pattern.format(k % 40, k) for k in range(1, 60)] + [None]}, **options)


@pytest.mark.parametrize("pattern", ["{}:{:02}:00", "{}h {}m", "{}:{:02}"])
def test_lengths_of_time_agree(dialect, pattern):
    model = of_durations(pattern, missing="took=9:09:00")
    cells = ["2:55:00", "175", "0 days 02:55:00", "2:55", "1 day 2:55", "2 days", "102:00:01.25"]
    found = assert_agrees(dialect, model, {"took": [*cells, "n/a", "09:09:00", None]})
    assert found[:3] == pytest.approx([found[0]] * 3)
    assert found[-3] == found[-2] == found[-1]


def test_minutes_and_seconds_agree(dialect):
    model = fitted({"took": [f"{k % 9}:{k:02}.5" for k in range(50)] + ["3:10", "4:20"]})
    found = assert_agrees(dialect, model, {"took": ["2:30", "2.5", "0:02:30", "1 day 2:30"]})
    assert found[:3] == pytest.approx([found[0]] * 3)


@pytest.mark.parametrize("dialect", ["duckdb", "postgres"])
def test_an_interval_is_a_length_of_time(dialect):
    lengths = [timedelta(minutes=175), timedelta(days=2), timedelta(days=1, seconds=0.5), None]
    assert_agrees(dialect, of_durations("{}:{:02}:00"), {"took": lengths})


def test_no_misspelt_length_of_time_gives_another_number(dialect):
    cells = ["2:55:00", "1 day 02:55:00.5", "12 days", "2:55", "2h 55m", "-1 days +23:00:00"]
    cells += mutated(cells, "0169:.,-+ dDs\t", 2_000)
    is_null = assert_agrees_or_null(dialect, of_durations("{}:{:02}:00"), {"took": cells})
    assert (~is_null).sum() > 100


def test_a_cell_with_a_unit_is_null_and_a_bare_number_is_in_the_unit_of_training(dialect):
    model = fitted({"use": [f"{10 + k / 10} kmpl" for k in range(200)] + ["17.3 km/kg"]})
    is_null = assert_agrees_or_null(dialect, model, {"use": ["17.3", "17.3 km/kg", None]})
    assert is_null.tolist() == [False, True, False]
