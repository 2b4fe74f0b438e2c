"""The note on columns that move together while their effects offset one another."""

import re

import numpy as np
import polars as pl
import pytest

import riata
from riata._report.page import report_html


def notes(model):
    return [note["message"] for note in model.to_dict()["notes"] if note["kind"] == "correlated"]


def groups(model):
    return sorted(sorted(re.findall('"(.*?)"', message)) for message in notes(model))


def pair(correlation=0.975, second_effect=-1.0, n_rows=600, seed=0):
    random = np.random.default_rng(seed)
    weight, own, age, noise = random.normal(size=(4, n_rows))
    length = correlation * weight + np.sqrt(1 - correlation**2) * own
    y = 3 * weight + second_effect * length + age + 0.3 * noise
    return pl.DataFrame({"weight": weight, "length": 1e3 * length, "age": age, "y": y})


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"penalty": "ridge"},
        {"penalty": "elastic-net"},
        {"penalty": "lasso", "alpha": 0.001},
        {"alpha": 0},
        {"folds": "loo"},
        {"relax": True},
        {"standardize": False},
    ],
    ids=str,
)
@pytest.mark.parametrize("sign", [1, -1])
def test_an_opposed_pair_is_named_with_its_correlation(options, sign):
    frame = pair(0.975 * sign, -sign)
    (message,) = notes(riata.fit(frame, "y", **options))
    correlation = np.corrcoef(frame["weight"], frame["length"])[0, 1]
    assert message.startswith(f'"weight" and "length" are strongly correlated ({correlation:.3f})')
    assert "Only their joint effect is known" in message


@pytest.mark.parametrize(("correlation", "second_effect"), [(0.975, 1), (-0.975, -1), (0.7, -1)])
def test_columns_that_pull_together_or_are_loosely_tied_get_no_note(correlation, second_effect):
    assert notes(riata.fit(pair(correlation, second_effect), "y")) == []


def test_a_column_that_the_lasso_removed_gets_no_note():
    model = riata.fit(pair(), "y", penalty="lasso", alpha=0.3)
    assert model.to_dict()["coefficients"]["length"] == 0
    assert notes(model) == []


def test_the_correlation_is_weighted_as_the_fit_is():
    frame = pair().with_columns(w=1 / (1 + pl.col("weight") ** 2))
    (a, ab), (_, b) = np.cov(frame["weight"], frame["length"], aweights=frame["w"])
    assert f"({ab / np.sqrt(a * b):.3f})" in notes(riata.fit(frame, "y", weight="w"))[0]


@pytest.mark.parametrize(("total_effect", "expected"), [(-1, [[*"abcd", "total"]]), (1, [])])
def test_a_total_is_named_with_the_parts_that_it_offsets(total_effect, expected):
    random = np.random.default_rng(0)
    parts, (rest, other, noise) = random.normal(size=(2000, 4)), random.normal(size=(3, 2000))
    total = parts.sum(axis=1) + 0.3 * rest
    y = parts @ [4, 3, 2, 2] + total_effect * total + other + 0.3 * noise
    frame = pl.DataFrame(parts, schema=[*"abcd"]).with_columns(total=total, other=other, y=y)
    assert groups(riata.fit(frame, "y")) == expected


@pytest.mark.parametrize("n_levels", [12, 1100])
def test_a_category_is_named_with_a_number_that_it_all_but_fixes(n_levels):
    random = np.random.default_rng(0)
    level = np.arange(4400) % n_levels
    typical = random.normal(size=n_levels)[level]
    size = typical + 0.2 * random.normal(size=len(level))
    y = 3 * typical - 2 * size + 0.05 * random.normal(size=len(level))
    frame = pl.DataFrame({"make": [f"m{k}" for k in level], "size": size, "y": y})
    options = {"categorical": "make", "penalty": "ridge", "alpha": 0.1, "folds": 2}
    assert groups(riata.fit(frame, "y", **options)) == [["make", "size"]]


def test_a_wide_table_has_its_pair_named_and_no_chance_group():
    noise = pl.DataFrame(np.random.default_rng(1).normal(size=(150, 600)))
    frame = pair(0.95, -3.0, n_rows=150).hstack(noise)
    assert groups(riata.fit(frame, "y", penalty="lasso", alpha=0.01)) == [["length", "weight"]]


def test_many_pairs_are_all_in_the_report_and_brief_in_the_summary(tmp_path):
    pairs = [pair(seed=k) for k in range(6)]
    columns = {
        f"{name}{k}": each[name] for k, each in enumerate(pairs) for name in ("weight", "length")
    }
    y = sum(each["y"] - each["age"] for each in pairs)
    riata.fit(pl.DataFrame(columns).with_columns(y=y), "y").save(tmp_path / "model.json")
    model = riata.load(tmp_path / "model.json")
    assert groups(model) == [[f"length{k}", f"weight{k}"] for k in range(6)]
    assert " ".join(model.summary().split()).count("joint effect") == 1
    page = report_html(model._fitted)
    assert page.count("joint effect") == 6
    assert page.index("What drives") < page.index("joint effect") < page.index('class="columns"')


@pytest.mark.parametrize(
    ("name", "target", "expected"),
    [
        ("Hitters.csv", "Salary", [["AtBat", "Hits"], ["CRuns", "CWalks"]]),
        ("winequality-red.csv", "quality", []),
    ],
)
def test_real_tables_get_few_notes(data_dir, name, target, expected):
    assert groups(riata.fit(data_dir / "tables" / name, target)) == expected
