"""Exposures, offsets, events, starts and strata, and the columns that are forced or directed."""

import datetime

import numpy as np
import polars as pl
import pytest

from riata._tables.messages import DataError
from riata._tables.parse.targets import read_events
from riata._tables.read.source import open_source
from riata._workflow.opening import roles_of
from tests.tables.making import Read, as_csv, houses

ROWS = 12
FRAME = pl.DataFrame(
    {
        "x": np.random.default_rng(0).normal(size=ROWS),
        "y": [0, 1, 2, 5] * 3,
        "years": [0.5, 1.0, 2.0] * 4,
        "shift": [-1.0, 3.0] * 6,
        "died": [0, 1, 1] * 4,
        "site": ["b", "A", "a", "b"] * 3,
    }
)
POISSON, COX = {"loss": "poisson", "exposure": "years"}, {"loss": "cox", "event": "died"}


def read(roles, **columns):
    cycled = {name: pl.Series((cells * ROWS)[:ROWS]) for name, cells in columns.items()}
    return Read(FRAME.with_columns(**cycled), "y", **roles)


def test_offsets_are_the_log_of_the_exposure_plus_the_offset(save):
    for data in (FRAME, save(as_csv(FRAME, ";", years=lambda v: str(v).replace(".", ",")))):
        found = Read(data, "y", offset="SHIFT", **POISSON)
        expected = np.log(FRAME["years"].to_numpy()) + FRAME["shift"].to_numpy()
        np.testing.assert_allclose(found.joined("offsets"), expected)
        assert found.batches[0].weights is None
        assert found.column("years").reason == "the exposure"
        assert found.coding.terms == ("x", "died", "site=b")


def test_a_row_with_no_exposure_has_no_weight():
    found = read({**POISSON, "offset": "shift", "weight": "w"}, years=[0, 1, 1, 1], w=[2])
    assert found.joined("weights").tolist() == [0, 2, 2, 2] * 3
    assert found.joined("offsets").tolist() == [0, 3, -1, 3] * 3
    assert "is 0 in 3 rows" in found.notes("exposure")["years"]


def test_spells_hold_the_start_stop_event_and_stratum():
    plain = read(COX).joined("spells")
    np.testing.assert_array_equal(plain.T, [[-1] * ROWS, FRAME["y"], FRAME["died"], [0] * ROWS])
    found = read({**COX, "start": "from", "strata": "site"}, y=[1, 2, 3, 6], **{"from": [0, 1]})
    assert found.joined("spells")[:3].tolist() == [[0, 1, 0, 1], [1, 2, 1, 0], [0, 3, 1, 0]]
    assert found.coding.terms == ("x", "years", "shift")


def test_typed_lengths_of_time_start_and_stop_in_one_unit():
    minutes = [datetime.timedelta(minutes=count) for count in (1, 2, 3)]
    found = read({**COX, "start": "from"}, y=minutes[1:], **{"from": minutes[:1]})
    assert found.joined("spells")[:2, :2].tolist() == [[60, 120], [60, 180]]


@pytest.mark.parametrize(
    "pair",
    [
        (0, 1),
        (0.0, 1.0),
        (False, True),
        ("No", "YES"),
        ("Alive", "Dead"),
        ("living", "deceased"),
        ("censored", "event"),
        ("no event", "event"),
        (1, 2),
    ],
)
def test_the_usual_words_for_an_event_are_known(pair):
    found = read(COX, died=[pair[0], pair[1], pair[1]])
    assert found.joined("spells")[:, 2].tolist() == [0, 1, 1] * 4
    assert ("died" in found.notes("event")) == (pair == (1, 2))


def test_the_positive_class_names_the_event_and_the_rest_are_censored():
    found = read({**COX, "positive_class": "1"}, died=[0, 1, 2])
    assert found.joined("spells")[:, 2].tolist() == [0, 1, 0] * 4
    assert '"0", "2" were all taken as censored' in found.notes("event")["died"]


@pytest.mark.parametrize(
    ("only", "positive", "new", "expected"),
    [
        (1, None, [0, 1, 2], [0, 1, np.nan]),
        (1, None, [False, True], [0, 1]),
        ("dead", None, ["alive", "DEAD", "censored", "moved", None], [0, 1, 0, np.nan, np.nan]),
        ("gone", "gone", ["here", "gone", "NA"], [0, 1, np.nan]),
    ],
)
def test_new_rows_may_be_censored_though_no_training_row_was(only, positive, new, expected):
    found = read({**COX, "positive_class": positive}, died=[only])
    assert found.joined("spells")[:, 2].all()
    events = read_events(pl.DataFrame({"died": new}), found.learned.outcome.event, ())
    np.testing.assert_array_equal(events, expected)


@pytest.mark.parametrize(
    ("roles", "columns", "message"),
    [
        (POISSON, {"years": [1, 1, 0]}, '"years" is 0 but "y" is 2 in row 3 '),
        (POISSON, {"years": [1, -1]}, "exposures as low as -1"),
        (POISSON, {"years": [1, None]}, "in 6 rows, and --exposure needs it"),
        (POISSON, {"years": ["long"]}, "--exposure needs numbers"),
        (POISSON, {"y": [-9, 1]}, "Poisson loss needs.*--missing y=-9"),
        ({"loss": "tweedie"}, {"y": [-9, 1]}, "Tweedie loss needs"),
        ({"loss": "gamma"}, {}, "above 0.*--missing y=0.*--loss tweedie"),
        ({"offset": "site"}, {}, "--offset needs numbers"),
        (COX, {"y": [-1, 1]}, "length of time"),
        (COX, {"y": ["a", "b"]}, "the time until the event"),
        (COX, {"died": [0]}, "no event to learn from"),
        (COX, {"died": [2]}, "Name that one in --positive-class"),
        (COX, {"died": [0, 1, 2]}, "not clear which"),
        (COX, {"died": ["left", "right"]}, "not clear which"),
        (COX, {"died": ["Y", "yes", "N"]}, "spell them alike"),
        (COX, {"died": ["0", "1", "NA"]}, "in 4 rows, and --event needs it"),
        ({**COX, "event": "censored"}, {"censored": [0, 1]}, "not clear which"),
        ({**COX, "start": "years"}, {"y": [1, 1, 9]}, '"years" is 1 but "y" is 1 in row 2 '),
        ({**COX, "start": "s"}, {"y": ["3 days", "4 days"], "s": ["1 week"]}, "in one unit"),
        ({**COX, "strata": "x"}, {}, "differs in every row"),
        ({**COX, "strata": "site"}, {"site": ["a", None]}, "--strata needs it"),
        ({**COX, "event": "y"}, {}, "cannot also be in --event"),
        ({**COX, "strata": "died"}, {}, "both --event and --strata"),
        ({**POISSON, "features": ("x", "years")}, {}, "both --exposure and --features"),
    ],
)
def test_a_faulty_outcome_is_refused_in_the_tables_words(roles, columns, message):
    with pytest.raises(DataError, match=message):
        read(roles, **columns)


def test_a_forced_or_directed_column_counts_as_asked_for():
    frame = houses().with_row_index("id")
    assert Read(frame).coding.kinds["id"] == "ignored"
    assert Read(frame, force=("ID",)).coding.kinds["id"] == "numeric"
    source = open_source(frame)
    roles = roles_of(source, "price", "rate", force="town,Rate", decreasing=["area"])
    roles = roles.resolved(source)
    assert (roles.features, roles.force) == (("rate", "town", "area"), ("town", "rate"))
    assert roles.resolved(source) == roles


@pytest.mark.parametrize(
    ("roles", "message"),
    [
        ({"force": ("price",)}, "cannot also be in --force"),
        ({"force": ("area",), "exclude": ("area",)}, "both --exclude and --force"),
        ({"increasing": ("area",), "weight": "area"}, "both --weight and --increasing"),
        ({"increasing": ("area",), "decreasing": ("area",)}, "both --increasing and --decreasing"),
        ({"force": ("same",)}, "is in --force, but is the same in every row"),
        ({"decreasing": ("town",)}, "more than two levels"),
    ],
)
def test_a_column_that_cannot_be_forced_or_directed_is_refused(roles, message):
    with pytest.raises(DataError, match=message):
        Read(houses().with_columns(same=1), **roles)
