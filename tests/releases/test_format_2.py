"""A stored model of each loss opens whole, and predicts as it did and by its documented rule."""

import json
import pickle
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy import special

import riata
from tests.releases.freeze import TIMES, outcome_predictions
from tests.releases.test_releases import holds, stored

FIRST = Path(__file__).with_name("0.2.0")
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
each_model = pytest.mark.parametrize(
    ("folder", "name", "expected"),
    [
        pytest.param(path.parent, name, expected, id=f"{path.parent.name}-{name}")
        for path in sorted(Path(__file__).parent.glob("*/outcomes.json"))
        for name, expected in stored(path.parent, "outcomes").items()
    ],
)


@each_model
def test_a_model_file_predicts_as_it_did(folder, name, expected):
    model = riata.load(folder / f"{name}.model.json")
    found = outcome_predictions(model, folder / "outcome-rows.csv")
    assert list(found) == list(expected["predicted"])
    for column, values in expected["predicted"].items():
        are_numbers = isinstance(values[0], float)
        assert found[column] == (pytest.approx(values, rel=1e-12) if are_numbers else values)


@each_model
def test_a_model_file_opens_whole(folder, name, expected, tmp_path):
    model, plain = riata.load(folder / f"{name}.model.json"), stored(folder, f"{name}.model")
    assert plain["version"] == 2
    assert holds(model.to_dict(), expected["overview"])
    assert expected["overview"]["target"] in model.summary()
    assert model.evaluate(folder / "outcome-rows.csv")["rows_used"] == 12
    model.save(tmp_path / "again.json")
    assert holds(stored(tmp_path, "again"), plain)


@each_model
def test_a_pickled_model_is_that_of_its_file(folder, name, expected):
    model = pickle.loads((folder / f"{name}.model.pickle").read_bytes())
    assert holds(model.to_dict(), expected["overview"])
    assert expected["overview"]["target"] in model.summary()
    saved, rows = riata.load(folder / f"{name}.model.json"), folder / "outcome-rows.csv"
    assert outcome_predictions(model, rows) == outcome_predictions(saved, rows)


def with_flexible_terms(plain, straight):
    """Return the terms with their values held, and with any ramps and products."""
    terms = {name: term.to_numpy() for name, term in straight.items()}
    for column in plain["coding"]["columns"]:
        if column.get("is_held"):
            name = column["name"]
            terms[name] = terms[name].clip(column["low"], column["high"])
            for start, end in ((ramp["start"], ramp["end"]) for ramp in column["ramps"]):
                ends = (repr(each).removesuffix(".0") for each in (start, end))
                terms[f"{name}:{'..'.join(ends)}"] = ((terms[name] - start) / (end - start)).clip(
                    0, 1
                )
    for pair in plain["coding"].get("pairs", []):
        sides = [
            [*pair[side]["terms"], f"any {pair[side]['column']}"] for side in ("first", "second")
        ]
        for first, second in ((sides[0][i], sides[1][j]) for i, j in pair["products"]):
            terms[f"{first} * {second}"] = terms.get(first, 1.0) * terms.get(second, 1.0)
    return terms


@each_model
def test_the_predictions_follow_from_the_file_by_hand(folder, name, expected):
    plain, rows = stored(folder, f"{name}.model"), pl.read_csv(folder / "outcome-rows.csv")
    solution, outcome, loss = plain["solution"], plain["outcome"], plain["target"]["loss"]
    fill = next(each["fill"] for each in plain["coding"]["columns"] if each["name"] == "garden")
    terms = {"size": rows["size"], "garden": rows["garden"].fill_null(fill)}
    terms |= {f"area={area}": rows["area"] == area for area in ("east", "North", "南区")}
    terms["garden:missing"] = rows["garden"].is_null()
    terms = with_flexible_terms(plain, terms)
    z = np.array(
        [
            each["intercept"] + sum(w * terms[t] for t, w in each["coefficients"].items())
            for each in solution["by_class"] or [solution]
        ]
    )
    years, predicted = rows["years"].to_numpy(), expected["predicted"]
    z += np.log(years) if outcome["exposure"] else years if outcome["offset"] else 0
    if classes := plain["target"]["classes"]:
        chances = special.softmax(np.vstack([0 * z, z]) if loss == "logistic" else z, axis=0)
        assert_allclose([predicted[f"probability:{label}"] for label in classes], chances)
        assert predicted["prediction"] == [classes[k] for k in chances.argmax(axis=0)]
    else:
        assert_allclose(
            predicted["prediction"], z[0] if loss in ("squared", "huber") else np.exp(z[0])
        )
    for time in TIMES if loss == "cox" else ():
        own = (plain["hazards"][outcome["strata"]["levels"].index(each)] for each in rows["lift"])
        reached = [[0, *h["cumulative"]][sum(t <= time for t in h["times"])] for h in own]
        assert_allclose(predicted[f"survival:{time}"], np.exp(-np.exp(z[0]) * reached))


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("logistic", lambda plain: plain["target"].update(loss="probit"), "'probit' is unknown"),
        ("logistic", lambda plain: plain["target"]["classes"].reverse(), "classes do not match"),
        ("logistic", lambda plain: plain["target"].update(loss="poisson"), "classes do not match"),
        ("multinomial", lambda plain: plain["solution"]["by_class"].pop(), "classes do not match"),
        ("multinomial", lambda plain: plain["target"]["baseline"].pop(), "baseline"),
        ("poisson", lambda plain: plain.pop("outcome"), "lacks 'outcome'"),
        ("poisson", lambda plain: plain["outcome"].pop("exposure"), "lacks 'exposure'"),
        ("poisson", lambda plain: plain["target"].pop("loss"), "lacks"),
        ("tweedie", lambda plain: plain["target"].update(power=3), "power 3"),
        ("cox", lambda plain: plain["hazards"].pop(), '"hazards" does not match'),
        ("cox", lambda plain: plain["hazards"][0]["times"].reverse(), '"hazards" does not match'),
    ],
)
def test_parts_that_disagree_are_damage(tmp_path, name, change, cause):
    change(plain := stored(FIRST, f"{name}.model"))
    (tmp_path / "model.json").write_text(json.dumps(plain))
    with pytest.raises(ValueError, match=f"damaged model file: .*{cause}"):
        riata.load(tmp_path / "model.json")
