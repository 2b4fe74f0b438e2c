import unicodedata
from datetime import date, datetime
from decimal import Decimal
from functools import cache
from importlib.resources import files

import duckdb
import numpy as np
import polars as pl
import pytest
import sqlglot

import riata
from tests.export.engines import ERRORS, numbers_from, predict_in, quote
from tests.export.models import assert_agrees, fitted, of_dates, of_levels, of_numbers

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

HOSTILE = [
    "a\"b'; --",
    "<script>",
    "$x^2$",
    "[bold]",
    "=1+1",
    "back\\slash\\",
    "\\'; DROP TABLE rows_in; --",
    "two\nlines",
    "100%_ *?",
    "/* :name $1 {} ?",
    "select",
    "t",
    "x",
    "key",
    "prediction",
    "a.b",
    "面积（平米）",
]
FOREIGN = [
    *("Zürich", "ÉVRY", "Москва", "Съешь ещё этих мягких французских булок да выпей же чаю"),
    *("ΟΔΟΣ", "Σάμος", "İzmir", "Isparta", "ırmak", "Straße", "ǅemal", "北京", "서울", "é[*]?^"),
]


@cache
def houses():
    return riata.fit(files("riata._cli") / "houses.csv", "price")


def test_the_demo_model_agrees_on_its_own_table(dialect):
    frame = pl.read_csv(files("riata._cli") / "houses.csv", null_values="n/a", try_parse_dates=True)
    assert_agrees(dialect, houses(), frame)


def test_the_query_is_one_select_and_a_loaded_model_gives_the_same(dialect, tmp_path):
    houses().save(tmp_path / "model.json")
    query = houses().to_sql("houses", dialect)
    (statement,) = sqlglot.parse(query, dialect=dialect)
    assert statement.named_selects == ["prediction"]
    assert len(list(statement.find_all(sqlglot.exp.Select))) == 1
    assert riata.load(tmp_path / "model.json").to_sql("houses", dialect) == query


@pytest.mark.parametrize("empty", [None, "n/a"], ids=["typed", "text"])
def test_duckdb_agrees_on_the_types_that_it_guesses_from_a_file(empty):
    path = str(files("riata._cli") / "houses.csv")
    with duckdb.connect() as database:
        database.read_csv(path, na_values=empty).create("houses")
        found = database.execute(houses().to_sql("houses", "duckdb")).fetchall()
    np.testing.assert_allclose(np.ravel(found), houses().predict(path), rtol=1e-9)


@cache
def real_model(path, target, missing):
    return riata.fit(path, target, missing=missing, exclude="Time" if missing else None)


def test_ames_agrees(dialect, data_dir):
    path = data_dir / "tables" / "AmesHousing.txt"
    frame = pl.read_csv(path, separator="\t", infer_schema_length=None)
    model = real_model(path, "SalePrice", None)
    np.testing.assert_allclose(predict_in(dialect, model, frame), model.predict(path), rtol=1e-9)


def test_air_quality_agrees_with_its_dates_and_sentinel(dialect, data_dir):
    path = data_dir / "tables" / "AirQualityUCI.csv"
    frame = pl.read_csv(path, separator=";", decimal_comma=True, infer_schema_length=None)
    frame = frame[:, :15].drop_nulls("Date").with_columns(pl.col("Date").str.to_date("%d/%m/%Y"))
    assert_agrees(dialect, real_model(path, "CO(GT)", "-200"), frame)


def test_hostile_column_names_stay_names(dialect):
    rng = np.random.default_rng(1)
    columns = {name: rng.normal(size=40) for name in HOSTILE}
    model = fitted(columns)
    assert_agrees(
        dialect, model, dict(zip(model.to_dict()["columns"], columns.values(), strict=True))
    )


@pytest.mark.parametrize("count", [6, len(HOSTILE)])
def test_hostile_levels_stay_text(dialect, count):
    levels = ["\x1b[31mred", "tab\tbed", *HOSTILE[-count:]]
    found = assert_agrees(dialect, of_levels(levels), {"level": [*levels, "unseen"]})
    assert len(set(found)) == len(levels) + 1


@pytest.mark.parametrize("name", ["a\"b'; --", "Mixed Case", "order", "房价"])
def test_any_table_name_is_quoted(dialect, name):
    frame = pl.DataFrame({"level": ["a", "b"]})
    model = of_levels("ab")
    found = numbers_from(dialect, frame, quote(name), model.to_sql(name, dialect))
    np.testing.assert_allclose(found, model.predict(frame), rtol=1e-9)


def test_a_dot_separates_the_schema_unless_it_is_in_quotes(dialect):
    schema = "pg_temp" if dialect == "postgres" else "main"
    query = of_levels("ab").to_sql(f'{schema}."v1.2"', dialect)
    assert len(numbers_from(dialect, pl.DataFrame({"level": ["a", "b"]}), '"v1.2"', query)) == 2


@pytest.mark.parametrize("levels", [FOREIGN, FOREIGN[:3], ["北京", "上海", "广州"]])
def test_levels_match_in_any_case_padding_and_accent_form(dialect, levels):
    spellings = [
        str.upper,
        str.lower,
        str.title,
        lambda level: f"\u00a0 {level}\u3000\t\r\n",
        lambda level: unicodedata.normalize("NFD", level),
        lambda level: unicodedata.normalize("NFD", level.upper()),
        lambda level: level + "x",
    ]
    cells = [*levels, *(spell(level) for level in levels for spell in spellings)]
    assert_agrees(dialect, of_levels(levels), {"level": cells})


@pytest.mark.parametrize("space", [" ", "\u00a0"])
def test_a_no_break_space_inside_a_level_is_a_space(dialect, space):
    model = of_levels([f"São{space}Paulo", f"New{space}York", "Oslo"])
    cells = ["São Paulo", "São\u00a0Paulo", "New York", "New\u00a0York", "unseen"]
    found = assert_agrees(dialect, model, {"level": cells})
    assert found[0] == found[1] != found[4] != found[2] == found[3]


@pytest.mark.parametrize("levels", [["a", "NA", "None", None], ["a", "b", "c"], ["a", None]])
def test_missing_and_unseen_levels_agree(dialect, levels):
    cells = ["a", "b", "na", "None", None, "", "  ", "?", "Skip", "-9", "-9.0", "other"]
    assert_agrees(dialect, of_levels(levels, missing=["skip", "-9"]), {"level": cells})


@pytest.mark.parametrize(
    "cells",
    [
        [7, 20, 1, 3, -9, None],
        [7.0, 20.0, 1.0, 2.5, -9.0, float("nan"), None],
        ["007", "7", "07.0", "020", "2,5", "1", "01", "001", "12E345", "2_0", "nan", "x"],
    ],
    ids=["integers", "floats", "text"],
)
def test_codes_match_by_value_however_they_are_stored(dialect, cells):
    model = of_levels(["007", "020", "2.5", "1", "01", "x", None], missing="-9")
    assert_agrees(dialect, model, {"level": cells})


@pytest.mark.parametrize("words", [(True, False), ("Yes", "No"), ("t", "f")])
def test_a_boolean_column_stands_for_its_two_words(dialect, words):
    model = of_levels([*words, None])
    found = predict_in(dialect, model, pl.DataFrame({"level": [True, False, None]}))
    expected = assert_agrees(dialect, model, {"level": [*words, None]})
    np.testing.assert_allclose(found, expected, rtol=1e-9)
    assert len(set(found)) == 3


@pytest.mark.parametrize("gaps", [0, 3])
@pytest.mark.parametrize(
    "cells",
    [
        pl.Series([3, -200, None, 0, 2**62 + 1]),
        pl.Series([3, -200, None, 2**31 - 1], dtype=pl.Int32),
        pl.Series([0.1, -200.0, None, float("nan"), float("inf"), -float("inf"), 1e-300, -1e300]),
        pl.Series([0.1, -200.0, None, 3.7], dtype=pl.Float32),
        pl.Series([Decimal("0.10"), Decimal("-200.00"), None]),
        pl.Series(["3.7", " 12 ", "1e2", "-200", None]),
    ],
    ids=lambda cells: str(cells.dtype),
)
def test_numbers_of_every_type_agree_with_gaps_and_sentinels(dialect, cells, gaps):
    assert_agrees(dialect, of_numbers(gaps), {"size": cells})


def test_text_without_a_digit_is_a_missing_number(dialect):
    assert_agrees(dialect, of_numbers(3), {"size": ["4", "", "?", "NA", "n/a", "nan", "inf"]})


@pytest.mark.parametrize("transform", ["none", "log"])
def test_a_number_that_the_database_cannot_read_never_gives_a_wrong_prediction(dialect, transform):
    model = of_numbers(3, transform=transform)
    frame = pl.DataFrame({"size": ["$1,200", "4,5", "4"]})
    assert np.isnan(predict_in(dialect, model, frame)).tolist() == [True, True, False]


def test_a_column_far_from_zero_keeps_its_digits(dialect):
    columns = {"far": 1e6 + np.random.default_rng(3).normal(size=40), "tiny": np.arange(40) * 1e-30}
    assert_agrees(dialect, fitted(columns), columns)


@pytest.mark.parametrize("first_year", [1965, 2019])
@pytest.mark.parametrize(
    "cells",
    [
        [*(date(2020, month, 28) for month in range(1, 13)), date(1950, 3, 1), date(2207, 1, 1)],
        [datetime(2020, 2, 29, 23, 59, 59, 999_999), datetime(1969, 12, 31, 23, 59, 59, 500_000)],
        ["2020-03-04", " 2020-03-04 18:30", "2020-03-31T23:30:05.9-05:00", "2020-01-01T00:00:00Z"],
        ["2020-03-04", "", "n/a"],
    ],
    ids=["date", "timestamp", "text", "gaps"],
)
def test_dates_agree(dialect, cells, first_year):
    assert_agrees(dialect, of_dates(first_year), {"sold": [*cells, None]})


def test_a_date_may_be_a_code_for_missing(dialect):
    model = of_dates(2019, missing="1900-01-01")
    found = assert_agrees(dialect, model, {"sold": ["1900-01-01", None, "1900-01-02"]})
    assert found[0] == found[1] != found[2]


@pytest.mark.parametrize("transform", ["none", "log"])
@pytest.mark.parametrize(
    "cells", [["03/04/2020", "4 Mar 2020", "Jan-20", "2020Q1", "2020-03"], [43894, 1583280000]]
)
def test_a_date_that_is_not_iso_gives_null_rather_than_a_guess(dialect, cells, transform):
    model = of_dates(2019, transform=transform)
    assert np.isnan(predict_in(dialect, model, pl.DataFrame({"sold": cells}))).all()


@cache
def wide():
    X = np.random.default_rng(4).normal(size=(30, 1_100)).astype(np.float32)
    columns = {f"c{j}": column for j, column in enumerate(X.T)}
    return fitted(columns), columns


def test_more_columns_than_a_database_allows_in_depth(dialect):
    model, columns = wide()
    assert_agrees(dialect, model, pl.DataFrame(columns).head(3))


@cache
def many_levels(pattern):
    levels = [pattern.format(k) for k in range(3_000)]
    return of_levels(levels), levels


@pytest.mark.parametrize("pattern", ["Köln {}", "{:05}"])
def test_thousands_of_levels(dialect, pattern):
    model, levels = many_levels(pattern)
    cells = [*levels[::7], *(level.upper().lstrip("0") for level in levels[::50]), "other", None]
    assert_agrees(dialect, model, {"level": cells})


def test_a_model_with_no_columns_left_predicts_its_intercept(dialect):
    assert_agrees(dialect, of_levels("abc", penalty="lasso", alpha=1e6), {"level": ["a", "b"]})


def test_a_column_that_the_table_lacks_is_an_error(dialect):
    with pytest.raises(ERRORS):
        predict_in(dialect, of_levels("abc"), pl.DataFrame({"other": ["a"]}))


@pytest.mark.parametrize(
    ("dialect", "names"),
    [
        ("sqlite", ["Size", "size"]),
        ("duckdb", ["T", "t"]),
        ("postgres", ["面" * 21 + c for c in "ab"]),
    ],
)
def test_names_that_the_database_cannot_tell_apart_are_refused(dialect, names):
    rng = np.random.default_rng(5)
    model = fitted({name: rng.normal(size=20) for name in names})
    with pytest.raises(ValueError, match="would name the same column"):
        model.to_sql("houses", dialect)


@pytest.mark.parametrize(
    ("table", "dialect", "message"),
    [("t", "oracle", "one of"), (" ", "sqlite", "empty"), ("a\0b", "duckdb", "control character")],
)
def test_bad_arguments_are_named(table, dialect, message):
    with pytest.raises(ValueError, match=message):
        of_levels("ab").to_sql(table, dialect)
