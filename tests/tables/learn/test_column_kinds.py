from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

from riata._tables.messages import DataError
from tests.tables.making import Read, as_csv, assert_same, houses, with_column

AMOUNTS = [str(7 * i % 101 + 200) for i in range(60)]


def test_a_fraction_after_100000_whole_numbers_is_kept(save):
    rows = "".join(f"{i % 9},{i % 7}\n" for i in range(100_000))
    assert Read(save(f"x,price\n{rows}3.7,1\n")).term("x")[-1] == 3.7


def test_markers_in_numbers_are_missing_and_filled_with_the_mean():
    read = with_column([*AMOUNTS, "?", "NA", "n/a", "-", "#DIV/0!", "", None, "inf"])
    assert read.term("x:missing").tolist() == [0] * 60 + [1] * 8
    assert read.term("x")[-1] == pytest.approx(np.mean([int(cell) for cell in AMOUNTS]))
    assert "8 rows" in read.notes("missing")["x"]
    assert not read.notes("unreadable")


def test_stray_text_in_numbers_is_quoted_in_a_note():
    read = with_column([*AMOUNTS, "about 5", "12 k", "7 lb"])
    assert read.column("x").missing_rows == 3
    assert (
        '3 cells that cannot be read as a number ("12 k", "about 5")'
        in read.notes("unreadable")["x"]
    )


def test_a_word_that_recurs_among_numbers_never_makes_them_categories():
    assert with_column(AMOUNTS + ["not measured"] * 90).column("x").kind == "numeric"


def test_few_numbers_beside_a_recurring_word_are_levels():
    read = with_column(["1", "2", "3", "4+"] * 10)
    assert read.column("x").levels == ("1", "2", "3", "4+")
    assert "--missing" in read.notes("mixed")["x"]


def test_mixed_units_are_never_added_up_as_if_alike():
    read = with_column([f"{cell} {'kg' if i % 2 else 'g'}" for i, cell in enumerate(AMOUNTS)])
    assert read.column("x").kind == "ignored"
    assert '"g", "kg"' in read.notes("mixed")["x"]


@pytest.mark.parametrize("rare", ["km/kg", "mpg"])
def test_a_few_cells_in_a_second_unit_are_missing_and_the_column_is_kept(rare):
    cells = [f"{cell}.5 kmpl" for cell in AMOUNTS * 3] + [f"9000 {rare}"] * 2
    read = with_column(cells)
    amounts = [int(cell) + 0.5 for cell in AMOUNTS * 3]
    assert read.term("x") == pytest.approx(amounts + [np.mean(amounts)] * 2)
    assert read.term("x:missing").tolist() == [0] * 180 + [1, 1]
    assert f'2 cells in "{rare}", taken as missing' in read.notes("units")["x"]
    assert not read.notes("unreadable")
    assert not read.coding.needs_format_2


def test_none_and_na_are_levels_and_only_an_empty_cell_is_missing():
    read = with_column(["None", "NA", "Brick", "", None] * 4)
    assert read.coding.terms[:4] == ("x=Brick", "x=NA", "x=None", "x:missing")
    assert read.X[:5, :4].tolist() == np.eye(4)[[2, 1, 0, 3, 3]].tolist()


def test_case_and_outer_spaces_make_one_level_in_its_commonest_spelling():
    coding = with_column(["Oslo", "Oslo", " oslo", "OSLO ", "Zu\u0308rich", "Zürich"] * 2).column(
        "x"
    )
    assert (coding.levels, coding.counts) == (("Oslo", "Zürich"), (8, 4))
    assert coding.terms == ("x=Zürich",)


def test_booleans_are_alike_typed_or_spelled():
    for cells in ([True, False, False] * 3, ["TRUE", "False", "false"] * 3):
        assert with_column(cells).term("x=true").tolist() == [1, 0, 0] * 3


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("n", list(range(1, 51)), "identifier"),
        ("n", [i for i in range(60, 0, -1) if i % 5], "identifier"),
        ("customerId", [1000 + 37 * i for i in range(50)], "identifier"),
        ("IDpol", [1000 + 37 * i for i in range(50)], "identifier"),
        ("n", [f"ref-{i}" for i in range(50)], "identifier"),
        ("n", [f"a very fine house with {i % 20} good rooms" for i in range(50)], "text"),
        ("n", [5.0] * 50, "constant"),
        ("n", ["a", "A "] * 25, "constant"),
        ("n", [None] * 50, "constant"),
        ("n", [float("nan")] * 50, "constant"),
    ],
)
def test_a_useless_column_is_left_out_with_a_note(name, cells, kind):
    read = with_column(cells, name)
    assert read.coding.terms == ("z",)
    assert name in read.notes(kind)


def test_distinct_measurements_and_years_are_no_identifiers():
    for cells in (list(range(1947, 1997)), [i * i for i in range(50)], [i / 2 for i in range(50)]):
        assert with_column(cells).column("x").kind == "numeric"
    assert with_column([i / 7 for i in range(50)], "id ratio").column("id ratio").kind == "numeric"


@pytest.mark.parametrize("other_effect", [1, 1000])
def test_a_count_that_explains_the_target_is_kept_unless_named_as_an_index(other_effect):
    z, noise = np.random.default_rng(0).normal(size=(2, 20))

    def read(name):
        price = 5 * np.arange(20) + other_effect * z + noise
        return Read(pl.DataFrame({name: range(20), "z": z, "price": price}))

    for name in ("dose", "number of visits", "x"):
        assert read(name).term(name).tolist() == list(range(20))
        assert "--exclude" in read(name).notes("count")[name]
    for name in ("Order", "Sr. No.", "#", "X", "Rank 2017", "column_1", "id"):
        assert read(name).coding.terms == ("z",)
    for name in ("level_0", "X.1", "S/N", "Nº", "N°", "_N_", "V1"):
        assert read(name).coding.terms == ("z",)


def test_a_count_that_explains_nothing_is_left_out():
    assert with_column(list(range(20)), "dose").coding.terms == ("z",)


def test_features_brings_back_a_row_number():
    assert with_column(list(range(50)), features=("x", "z")).coding.terms == ("x", "z")


@pytest.mark.parametrize(
    ("name", "cells", "roles", "levels"),
    [
        ("class", ["020", "120", "060"], {}, ("020", "060", "120")),
        ("n", [f"{10**18 + i}" for i in range(3)], {}, tuple(f"{10**18 + i}" for i in range(3))),
        ("Zip Code", [10001, 2134, 94110], {}, ("2134", "10001", "94110")),
        ("origin", [10.0, 2.0, 3.0], {"categorical": ("origin",)}, ("2", "3", "10")),
        ("origin", ["10.0", "2", "3", "2.0", "2"], {"categorical": ("origin",)}, ("2", "3", "10")),
    ],
)
def test_numeric_codes_are_categories_on_evidence_or_request(name, cells, roles, levels):
    read = with_column(cells * 10, name, **roles)
    assert read.column(name).levels == levels
    assert read.X[:, :3].sum(axis=1).tolist() == [1] * 10 * len(cells)


def test_thousands_of_levels_give_a_sparse_design():
    cells = [f"shop {i % 1200:04}" for i in range(3599)] + [None]
    read = with_column(cells)
    assert read.batches[0].design().format == "csr"
    assert read.batches[0].design().nnz == 2 * 3600
    assert read.X[:, :1201].argmax(axis=1).tolist() == [i % 1200 for i in range(3599)] + [1200]


def test_an_ambiguous_decimal_mark_is_settled_by_evidence_or_names_the_flag(save):
    def x(text, **options):
        return Read(save(text), options=options).term("x").tolist()

    assert x("x;price\n1,234;1\n2,5;2\n") == [1.234, 2.5]
    assert x("x;price\n1.234;1,5\n2.500;2\n") == [1234, 2500]
    assert x("x;price\n1,234;1\n2,500;2\n", decimal=".") == [1234, 2500]
    for text in ("x;price\n1,234;1\n2,500;2\n", "x\tprice\n1,234\t1\n2,500\t2\n"):
        with pytest.raises(DataError, match="--decimal"):
            x(text)
    read = Read(save('x,price\n"1,234",1\n"2,500",2\n'))
    assert read.term("x").tolist() == [1234, 2500]
    assert "--decimal" in read.notes("decimal")["x"]


def test_the_order_of_day_and_month_is_stated_unless_a_day_shows_it():
    read = with_column(["03/04/2020", "05/06/2020"] * 3)
    assert read.column("x").months == (3, 5)
    assert "month first" in read.notes("date-order")["x"]
    read = with_column(["03/04/2020", "05/06/2020", "13/06/2020"] * 3)
    assert (read.column("x").months, read.notes("date-order")) == ((4, 6), {})
    assert with_column(["03.04.2020", "05.06.2020"] * 3).column("x").months == (4, 6)


def test_rows_with_no_target_are_dropped_counted_and_teach_nothing(save):
    text = "x,town,price\n1,a,5\n100,gone,NA\n3,b,7\n,,\n100,gone,-200\n100,gone,\n,a,6\n"
    read = Read(save(text), missing=("-200",))
    assert (read.learned.rows_used, read.learned.rows_dropped) == (3, 3)
    assert (read.column("x").fill, read.column("town").levels) == (2, ("a", "b"))
    assert read.joined("rows").tolist() == [0, 1, 2]


def test_missing_codes_match_by_value_or_as_levels():
    for cells in ([-200.0, 1.5, 2.5], ["-200,0", "1.5", "2.5"], ["n.r.", "1.5", "2.5"]):
        assert with_column(cells, missing=("-200", "N.R.")).term("x").tolist() == [2, 1.5, 2.5]
    assert with_column(["a", "b", "?"] * 2, missing=("?",)).coding.terms[:2] == ("x=b", "x:missing")


@pytest.mark.parametrize(
    ("roles", "message"),
    [
        ({"target": "prise"}, 'no column "prise". Did you mean "price"?'),
        ({"target": "town", "loss": "squared"}, '"town" is not numbers'),
        ({"target": "sold"}, '"sold" is not numbers'),
        ({"target": "same"}, '"same" is constant'),
        ({"target": "empty"}, '"empty" has no number'),
        ({"features": ("price",)}, "cannot also be in --features"),
        ({"features": ("same",)}, "no column to predict the target from"),
        ({"weight": "rate"}, '"rate" has weights as low as'),
        ({"weight": "town"}, "--weight needs numbers"),
        ({"weight": "rooms"}, '"rooms" is missing or unreadable in 6 rows'),
        ({"time": "town"}, "--time needs dates"),
    ],
)
def test_a_column_unfit_for_its_role_is_named(roles, message, save):
    frame = houses().with_columns(same=1, empty=None)
    for data in (frame, save(as_csv(frame))):
        with pytest.raises(DataError, match=message):
            Read(data, **roles)


def test_weights_groups_and_times_are_read_by_the_same_rules(save):
    text = "w;g;t;x;price\n1,5;007;13.01.1970;1;1\n2;7;02.01.1970;5;2\n1.000,5;B;02.01.1970;2;4\n"
    read = Read(save(text), weight="w", group="g", time="t")
    assert read.joined("weights").tolist() == [1.5, 2, 1000.5]
    assert read.joined("times").tolist() == [12 * 86_400, 86_400, 86_400]
    assert [part.tolist() for part in read.learned.times] == [[86_400, 12 * 86_400], [2, 1]]
    first, second, third = read.joined("groups")
    assert first == second != third
    assert sorted([first, third]) == read.learned.groups.tolist()
    assert read.coding.kinds == {"w": "ignored", "g": "ignored", "t": "date", "x": "numeric"}


def test_marked_numbers_that_carry_on_from_the_whole_ones_are_thousands(save):
    def read(cells):
        return Read(save("x;price\n" + "".join(f"{x};{i}.5\n" for i, x in enumerate(cells))))

    marked = [f"{i}.449" for i in range(1, 12)]
    thousands = read([*marked, *range(40, 999, 90)])
    assert thousands.term("x")[0] == 1449
    assert "--decimal" in thousands.notes("decimal")["x"]
    assert read([*marked, *[999] * 20]).term("x")[0] == 1.449


def test_columns_that_disagree_on_the_decimal_mark_settle_no_other(save):
    rows = "".join(f"{i},{i}25;{i},5;{i}.5;{i}.25\n" for i in range(1, 10))
    path = save(f"x;a;b;price\n{rows}")
    with pytest.raises(DataError, match=r'"x" look like 1,234.*--decimal'):
        Read(path)
    assert Read(path, options={"decimal": ","}).X[0].tolist() == [1.125, 1.5, 1.5]


def test_millions_are_not_taken_for_metres():
    def target(*cells):
        return Read(pl.DataFrame({"price": [*AMOUNTS, *cells], "x": np.arange(62) % 5}))

    money = target("£1.2m", "£3m")
    assert (money.y.min(), money.learned.rows_dropped) == (min(map(float, AMOUNTS)), 2)
    assert "5 m was read as 5" in target("1.2m", "3m").notes("units")["price"]


def test_two_digit_years_are_shown_as_they_were_read():
    note = with_column(["3/14/68", "3/14/69"] * 6).notes("date")["x"]
    assert "from 1969-03-14 to 2068-03-14" in note
    assert not with_column(["3/14/1968", "3/14/1969"] * 6).notes("date")


@pytest.mark.parametrize("spelling", [None, "%Y-%m-%d", "%d.%m.%Y", "%Y-%m-%d 00:00:00"])
@pytest.mark.parametrize("code", ["9999-12-31", "1900-01-01"])
def test_a_date_that_means_missing_is_noted_and_can_be_named(code, spelling):
    dates = pl.Series([*(f"2020-03-{day}" for day in range(10, 30)), code, code]).str.to_date()
    cells = dates if spelling is None else dates.dt.to_string(spelling)
    assert f"--missing x={code}." in with_column(cells).notes("sentinel")["x"]
    read = with_column(cells, missing=(code,))
    assert read.term("x:missing").tolist() == [0] * 20 + [1, 1]
    assert read.term("x:trend").max() == pytest.approx(19 / 365.25)
    assert not read.notes("sentinel")


@pytest.mark.parametrize("spelling", ["%b-%y", "%d%b%Y:%H:%M:%S", "%YQ%q", "%Y %b", "%YM%m"])
def test_terse_dates_are_dates(spelling):
    days = pl.Series([datetime(2019 + i // 4, 1 + i % 4 * 3, 1) for i in range(12)])
    read, typed = with_column(days.dt.to_string(spelling)), with_column(days)
    assert_same(read, typed)
    assert (read.coding.needs_format_2, typed.coding.needs_format_2) == (True, False)
    assert bool(read.notes("date")) == ("%y" in spelling)


def test_a_month_and_its_day_are_no_month_and_year():
    cells = [f"{month}-{day:02}" for month in ("Jan", "Mar") for day in range(1, 32, 3)]
    assert with_column(cells * 3).column("x").kind == "categorical"


def test_weekly_days_are_no_years_but_a_month_of_each_year_is():
    weeks = [f"{datetime(2021, 1, 4) + timedelta(weeks=i):%b %d}" for i in range(12)]
    assert set(with_column(weeks * 5).column("x").levels) == set(weeks)
    assert with_column([f"Mar-{year}" for year in range(12, 24)] * 5).column("x").kind == "date"


def test_levels_that_look_alike_are_kept_apart_with_a_note():
    read = with_column(["Oslo", "Oslo.", "Ｏｓｌｏ", "Bergen"] * 5)
    assert len(read.column("x").levels) == 4
    assert '"Oslo", "Oslo.", "Ｏｓｌｏ" look alike' in read.notes("spelling")["x"]
    assert not with_column(["A", "A+", "A-", ".", ".."] * 5).notes("spelling")


def test_a_time_that_counts_the_rows_stays_a_feature():
    assert with_column(list(range(40)), time="x").term("x").tolist() == list(range(40))


def test_nitric_oxide_is_no_row_number():
    assert with_column(AMOUNTS, "NO").coding.kinds["NO"] == "numeric"


def test_numbers_too_large_for_the_solvers_are_refused_by_their_column():
    with pytest.raises(DataError, match=r'"x" holds numbers beyond 1e\+100'):
        with_column([1e120, 1.0, 2.0])


def test_a_table_with_no_usable_feature_names_the_one_that_was_asked_for():
    with pytest.raises(DataError, match=r'target from\. "market": '):
        Read(houses().with_columns(market=pl.lit("open")), features=("market",))


@pytest.mark.parametrize(
    ("cell", "value"), [("$597,400", 597_400), ("$597.400", 597_400), ("1,659 €", 1.659)]
)
def test_money_that_reads_two_ways_among_decimal_commas_gets_a_note(cell, value, save):
    read = Read(save(f"km;cost;price\n0,8;{cell};1\n1,4;{cell.replace('9', '8')};2\n"))
    assert read.term("cost")[0] == value
    assert ("decimal", "cost") in {(note.kind, note.column) for note in read.learned.notes}
