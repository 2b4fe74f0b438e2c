"""A few rows get the numbers and the warnings that the reader of tables gives them."""

import pickle
import warnings
from datetime import UTC, date, datetime, timedelta, timezone

import numpy as np
import pandas as pd
import polars as pl
import pytest

import riata
from riata._model.prediction import serving
from riata._tables.encode import few_rows

RANDOM, N = np.random.default_rng(0), 400
TABLE = pl.DataFrame(
    {
        "Lot Area": RANDOM.uniform(1, 3000, N).round(2),
        "rooms": [None if i % 9 == 0 else i % 7 for i in range(N)],
        "rate": [f"{i % 60}%" for i in range(N)],
        "town": RANDOM.choice(["Oslo", "Bath", "NA", ""], N),
        "zip": RANDOM.choice(["007", "020", "310"], N),
        "pool": RANDOM.choice(["Yes", "No"], N),
        "sold": [(date(2020, 1, 1) + timedelta(2 * i)).strftime("%m/%d/%Y") for i in range(N)],
        "walk": [f"{i % 3}h {i % 50}m" for i in range(N)],
        "years": RANDOM.uniform(0.2, 1, N),
    }
).with_columns(y=pl.Series(RANDOM.poisson(3, N) + 1), gone=pl.Series(RANDOM.integers(2, size=N)))
USUAL = TABLE.row(1, named=True)
NUMBERS = [5, 2.5, -999, 1e9, np.nan, np.inf, None, True, np.float32(0.1), np.int64(2), "", "NA"]
NUMERALS = ["12.5", "1.234", "1,234", "1,5", " 7", "1e9", "inf", "$5", "3 kg", "-999", "junk"]
NOON = datetime(2020, 5, 31, 23, tzinfo=UTC)
CELLS = {
    "Lot Area": NUMBERS + NUMERALS,
    "rooms": NUMBERS + NUMERALS,
    "rate": ["5%", 0.4, 40, "40", None],
    "town": ["Oslo", " oslo", "NA", "Rome", "", None, np.nan, 1],
    "zip": ["007", 7, 7.0, "20", 5, None],
    "pool": ["Yes", "no", True, False, 1, 1.0, None],
    "sold": [
        *("03/04/2020", "25/03/2020", "2020-04-03", "2020-04-03 10:00:00", "soon", 44_000, None),
        *(date(2020, 4, 3), NOON, NOON.astimezone(timezone(timedelta(hours=5)))),
    ],
    "walk": ["1h 5m", "1:05", 65, timedelta(minutes=65), None],
    "years": [0.5, 0, -1, 50, None, "0,5"],
}
KINDS = {
    "log": {"transform": "log"},
    "counts": {"exposure": "years"},
    "classes": {"categorical": "y"},
    "survival": {"event": "gone", "strata": "pool"},
    "curves": {"curve": "Lot Area,sold", "interact": "rooms:town"},
}
ONE_MODEL = pytest.mark.parametrize("model", ["counts"], indirect=True, scope="module")


@pytest.fixture(scope="module", params=KINDS)
def model(request):
    options = {"penalty": "ridge", "alpha": 0.1, "folds": 2, "missing": "rooms=-999"}
    table = TABLE if request.param == "survival" else TABLE.drop("gone")
    return riata.fit(table, "y", **options, **KINDS[request.param])


def answer(model, data, method="explain"):
    at = {"at": 3} if model.to_dict()["loss"] == "cox" and method == "explain" else {}
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = pd.DataFrame(np.asarray(getattr(model, method)(data, **at), dtype=object))
    return result.infer_objects(), [str(each.message) for each in caught]


def assert_read_as_a_table(model, data, monkeypatch, method="explain"):
    with monkeypatch.context() as patch:
        patch.setattr(serving.Server, "opened", lambda *_: None)
        expected, expected_warnings = answer(model, data, method)
    new, remembered = (answer(model, data, method) for _ in range(2))
    for found, found_warnings in (new, remembered):
        pd.testing.assert_frame_equal(found, expected, rtol=1e-12, atol=1e-12)
        assert sorted(found_warnings) == sorted(expected_warnings), data
    assert new[1] == remembered[1]


def test_each_odd_cell_is_read_as_in_a_table(model, monkeypatch):
    for turn in range(max(map(len, CELLS.values()))):
        row = {name: cells[turn % len(cells)] for name, cells in CELLS.items()}
        assert_read_as_a_table(model, row, monkeypatch)


@pytest.mark.parametrize(
    "form", [list, pd.DataFrame, lambda rows: pl.DataFrame(rows, strict=False)]
)
@ONE_MODEL
def test_mixtures_of_odd_cells_are_read_as_in_a_table(model, form, monkeypatch):
    random = np.random.default_rng(1)
    for count in (1, 1, 1, 2, 2, 3):
        names = random.choice([name for name in CELLS if name not in ("sold", "walk")], 3)
        rows = [
            USUAL | {name: CELLS[name][random.integers(len(CELLS[name]))] for name in names}
            for _ in range(count)
        ]
        assert_read_as_a_table(model, form(rows), monkeypatch, "predict")


@ONE_MODEL
def test_a_cell_that_reads_two_ways_follows_its_neighbours_every_time(model, monkeypatch):
    for neighbour in ("1,5", "1.5", "1,5"):
        row = USUAL | {"Lot Area": "1.234", "rooms": neighbour}
        assert_read_as_a_table(model, row, monkeypatch)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("sold", ["03/04/2020", "25/03/2020"]),
        ("sold", ["03/25/2020", "25/03/2020", "2020-04-03"]),
        ("Lot Area", ["1,5", "2.5", "1.234"]),
        ("Lot Area", ["3 kg", "5", "NA"]),
        ("town", ["Rome", "Rome", " oslo"]),
    ],
)
@ONE_MODEL
def test_cells_that_were_seen_alone_still_answer_to_each_other(model, name, cells, monkeypatch):
    rows = [USUAL | {name: cell} for cell in cells]
    for data in (*rows, rows, *rows):
        assert_read_as_a_table(model, data, monkeypatch, "predict")


@ONE_MODEL
def test_a_warning_spells_a_column_as_the_row_does(model, monkeypatch):
    others = {name: cell for name, cell in USUAL.items() if name != "Lot Area"}
    for name in ("Lot Area", "lot_area"):
        assert_read_as_a_table(model, others | {name: "$50"}, monkeypatch, "predict")


def test_names_are_matched_loosely_and_in_any_order(model, monkeypatch):
    row = {name.lower().replace(" ", "_"): cell for name, cell in reversed(USUAL.items())}
    assert_read_as_a_table(model, row, monkeypatch, "predict")
    del row["lot_area"]
    with pytest.raises(ValueError, match='no column "Lot Area"'):
        model.predict(row)


def test_a_row_of_known_cells_opens_no_table(model, monkeypatch):
    answer(model, USUAL, "predict")
    monkeypatch.delattr(serving, "open_for_prediction")
    changed = USUAL | {"Lot Area": "77.5", "rooms": None, "town": "Bath", "years": 0.3}

    assert answer(model, changed, "predict")[0].notna().all(axis=None)


@ONE_MODEL
def test_what_is_remembered_is_bounded_and_never_pickled(model, monkeypatch):
    monkeypatch.setattr(few_rows, "MOST_CELLS", 3)
    for number in range(6):
        answer(model, USUAL | {"town": f"secret {number}"}, "predict")

    _, columns = model._server._readers[()]._headers[tuple(USUAL)]
    assert [len(each._learned) <= 3 for each in columns if each.coding.name == "town"] == [True]
    assert b"secret" not in pickle.dumps(model)
