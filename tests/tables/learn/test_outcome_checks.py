"""Hints at a loss, and the data checks for classes, counts and events."""

import numpy as np
import polars as pl
import pytest

from tests.tables.making import Read

ROWS = 400
RANDOM = np.random.default_rng(0)
X, NOISE = RANDOM.normal(size=(2, ROWS))
TOWN = RANDOM.choice(list("abcd"), ROWS)
HAPPENED = X + 2 * NOISE > 0.5
COUNTS = RANDOM.poisson(0.8, ROWS)
DAYS = RANDOM.exponential(300, ROWS).round() + 1
AMOUNTS = np.exp(5 + NOISE / 2)
LABELS = np.where(HAPPENED, "yes", "no")
OUTCOMES = {
    "classes": ({"y": LABELS}, {}),
    "events": ({"y": DAYS, "died": HAPPENED}, {"loss": "cox", "event": "died"}),
    "counts": ({"y": HAPPENED * (1 + COUNTS)}, {"loss": "poisson"}),
}


def read(outcome, **columns):
    own, roles = OUTCOMES[outcome]
    return Read(pl.DataFrame({"x": X, "town": TOWN} | own | columns), "y", **roles)


def hint(name, y, roles=None, **columns):
    found = Read(pl.DataFrame({"x": X, name: y} | columns), name, **roles or {})
    return found.notes("loss").get(name, "")


@pytest.mark.parametrize(
    ("name", "y", "columns", "flag"),
    [
        ("y", HAPPENED.astype(int), {}, "--loss logistic"),
        ("y", np.arange(ROWS) % 4 + 1, {}, "--loss multinomial"),
        ("y", np.arange(ROWS) % 3, {}, "means nothing: pass --loss multinomial"),
        ("y", COUNTS, {}, "--loss poisson"),
        ("y", COUNTS, {"Exposure": DAYS}, "--exposure Exposure"),
        ("y", (AMOUNTS * HAPPENED).round(), {}, "--loss tweedie"),
        ("y", np.append(AMOUNTS[2:], [4e5, 7e5]), {}, "--loss huber"),
        ("futime", DAYS, {"status": HAPPENED + 1}, "--event status"),
    ],
)
def test_a_numeric_target_gets_a_hint_unless_a_loss_was_asked_for(name, y, columns, flag):
    assert flag in hint(name, y, **columns)
    assert not hint(name, y, {"loss": "squared"}, **columns)


def test_plain_amounts_get_no_hint():
    for y in (NOISE, AMOUNTS, AMOUNTS.round(), DAYS, np.arange(ROWS) % 101):
        assert not hint("y", y)
    assert not hint("delivery time", DAYS, status=TOWN)
    assert not hint("y", np.append(NOISE[9:] + 50, [-9999] * 9))


@pytest.mark.parametrize("outcome", OUTCOMES)
def test_an_honest_table_raises_no_alarm(outcome):
    assert read(outcome).learned.notes == ()


@pytest.mark.parametrize("outcome", OUTCOMES)
@pytest.mark.parametrize(
    ("leak", "how"),
    [
        (np.where(HAPPENED, TOWN, ""), "exactly when"),
        (np.where(HAPPENED, TOWN, "NA"), "exactly when"),
        (np.where(HAPPENED & (TOWN != "a"), DAYS % 7, np.nan), "only when"),
        (np.where(HAPPENED, TOWN, "none yet"), "one outcome alone"),
        (np.append(HAPPENED[:-1], ~HAPPENED[-1]) * 7, "one outcome alone"),
        (X + 2 * NOISE, "its own range"),
    ],
    ids=["blank", "marked", "mostly", "level", "recoded", "threshold"],
)
def test_a_column_made_from_the_outcome_is_a_leak(outcome, leak, how):
    notes = read(outcome, leak=leak).notes("leakage")
    assert list(notes) == ["leak"]
    assert how in notes["leak"]


def test_ranges_of_a_column_that_are_the_classes_are_a_leak():
    grades = np.array(list("cadb"))[np.digitize(NOISE, [-1, 0, 1])]
    assert list(read("classes", y=grades, score=NOISE).notes("leakage")) == ["score"]


@pytest.mark.parametrize("outcome", OUTCOMES)
def test_a_level_in_which_nothing_happens_separates(outcome):
    safe = ~HAPPENED & (TOWN == "a")
    for cells, where in ((np.where(safe, "safe", TOWN), 'is "safe"'), (safe * 1, "is above 0")):
        found = read(outcome, kind=cells)
        assert list(found.notes("separation")) == ["kind"]
        assert f"where it {where}" in found.notes("separation")["kind"]
        assert f"all {safe.sum()} rows" in found.notes("separation")["kind"]
        assert not found.notes("leakage")


def test_a_level_in_which_something_always_happens_separates_only_classes():
    cells = np.where(HAPPENED & (X > 1), "doomed", TOWN)
    found = {name: bool(read(name, kind=cells).notes("separation")) for name in OUTCOMES}
    assert found == {"classes": True, "events": False, "counts": False}


def test_one_class_of_three_may_be_separated():
    found = read("classes", y=np.where(X < -1, "low", LABELS))
    assert f'"y" is "low" in all {np.sum(X < -1)} rows' in found.notes("separation")["x"]


def test_rows_of_no_weight_do_not_hide_a_separation():
    safe = TOWN == "a"
    frame = pl.DataFrame({"town": TOWN, "y": LABELS, "n": 1 - (safe & HAPPENED)})
    assert "town" in Read(frame, "y", weight="n").notes("separation")


def test_small_tables_of_noise_seldom_raise_an_alarm():
    random, alarms = np.random.default_rng(1), 0
    for rows in (12, 20, 40) * 10:
        columns = {f"x{j}": random.normal(size=rows) for j in range(4)}
        columns |= {f"b{j}": random.integers(0, 2, rows) for j in range(4)}
        y = random.permutation(np.arange(rows) % 3 == 0)
        found = Read(pl.DataFrame(columns | {"y": y}), "y")
        alarms += bool(found.notes("leakage") or found.notes("separation"))
    assert alarms <= 1


def test_the_end_of_follow_up_is_no_cap_and_two_claims_are_no_total():
    assert not read("events", y=np.minimum(DAYS, 500)).notes("capped")
    assert not read("counts", y=(np.arange(ROWS) < 2) * 1).notes("totals")


def test_rows_that_differ_in_event_or_exposure_are_no_copies():
    frame = pl.DataFrame({"x": X, "y": DAYS, "died": HAPPENED, "years": AMOUNTS})
    for roles, change in (
        ({"loss": "cox", "event": "died"}, ~pl.col("died")),
        ({"loss": "poisson", "exposure": "years"}, pl.col("years") + 1),
    ):
        changed = pl.concat([frame, frame.head(5).with_columns(change)])
        assert not Read(changed, "y", **roles).notes("duplicates")
        assert Read(pl.concat([frame, frame.head(5)]), "y", **roles).notes("duplicates")


def test_rows_of_a_few_levels_and_classes_are_bound_to_repeat():
    assert not read("classes", x=X > 0).notes("duplicates")


def test_an_identifier_whose_spells_follow_one_another_is_offered_as_the_group():
    second = np.arange(ROWS) % 2
    frame = pl.DataFrame(
        {"site_id": TOWN, "patient": np.arange(ROWS) // 2, "x": X, "died": HAPPENED * second}
    ).with_columns(start=second * 5000, y=second * 5000 + DAYS)
    roles = {"loss": "cox", "event": "died", "start": "start"}
    assert "--group patient" in Read(frame, "y", **roles).notes("group")["patient"]
    assert not Read(frame, "y", group="patient", **roles).notes("group")


COX = {"loss": "cox", "event": "death"}


@pytest.mark.parametrize(
    ("file", "target", "roles", "expected"),
    [
        ("Telco-Customer-Churn.csv", "Churn", {}, set()),
        ("Dry_Bean_Dataset.csv.gz", "Class", {}, set()),
        ("flchain.csv", "futime", COX, {("leakage", "chapter"), ("separation", "chapter")}),
        ("flchain.csv", "futime", COX | {"exclude": ("chapter",)}, set()),
        ("flchain.csv", "futime", {}, {("loss", "futime")}),
        ("birthwt.csv", "low", {}, {("loss", "low"), ("leakage", "bwt")}),
        ("birthwt.csv", "bwt", {}, set()),
        ("winequality-red.csv", "quality", {}, {("loss", "quality")}),
        ("AmesHousing.txt", "SalePrice", {}, set()),
        ("Hitters.csv", "Salary", {}, set()),
    ],
)
def test_public_tables_get_just_their_own_notes(file, target, roles, expected, data_dir):
    notes = Read(data_dir / "tables" / file, target, **roles).learned.notes
    kinds = ("loss", "leakage", "separation")
    assert {(note.kind, note.column) for note in notes if note.kind in kinds} == expected
