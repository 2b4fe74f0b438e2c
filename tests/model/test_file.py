import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import riata
from riata._runtime.outputs import replacing
from tests.workflow.synthetic import sales

VERSION_1 = Path(__file__).with_name("version-1.json")


@pytest.fixture(scope="module")
def model():
    return riata.fit(sales().rename({"size": "面积"}), "price")


@pytest.fixture
def saved(model, tmp_path):
    model.save(tmp_path / "model.json")
    return tmp_path / "model.json"


def edited(path, change):
    plain = json.loads(path.read_bytes())
    change(plain)
    path.write_text(json.dumps(plain))
    return path


def test_loading_restores_everything_but_the_sampled_rows(model, saved):
    loaded = riata.load(saved)
    assert replace(loaded._fitted, held_out=None) == replace(model._fitted, held_out=None)
    assert sum(loaded._fitted.held_out.counts) == 400
    assert loaded.summary() == model.summary()


def test_the_file_is_readable_and_holds_no_rows(saved):
    text = saved.read_text(encoding="utf-8")
    assert '"面积":' in text
    prices = sales()["price"].sort()[1:-1]
    assert not any(repr(price)[:9] in text for price in prices)


def test_a_version_1_file_predicts_by_its_documented_rule():
    plain = json.loads(VERSION_1.read_bytes())
    effects, columns = plain["solution"]["coefficients"], plain["coding"]["columns"]
    garden = next(column["fill"] for column in columns if column["name"] == "garden")
    sold = next(column for column in columns if column["name"] == "sold")
    years = (np.datetime64("2021-03-05", "s").astype(float) - sold["low"]) / (365.25 * 86_400)
    terms = {"size": 90, "age": 10, "area=north": 1, "garden": garden, "garden:missing": 1}
    terms |= {"sold:trend": years, "sold:month=3": 1}
    expected = plain["solution"]["intercept"] + sum(effects[t] * x for t, x in terms.items())
    row = {"size": 90, "age": 10, "area": "north", "garden": None, "sold": "2021-03-05"}
    model = riata.load(VERSION_1)
    assert model.predict(row)[0] == pytest.approx(np.exp(expected), rel=1e-12)
    assert model.predict(row, 0.9)["lower"][0] < np.exp(expected)
    assert "price" in model.summary()


def test_a_file_without_intervals_or_plots_still_loads(saved, tmp_path):
    optional = ("validation", "calibration", "stability", "curve", "path", "held_out")
    model = riata.load(edited(saved, lambda plain: [plain.pop(key) for key in optional]))
    rows = sales(3).rename({"size": "面积"})
    assert len(model.predict(rows)) == 3
    model.report(tmp_path / "report.html")
    with pytest.raises(ValueError, match="cannot give intervals"):
        model.predict(rows, interval=0.9)


def test_coefficients_are_found_by_name_not_by_order(model, saved):
    saved.write_text(json.dumps(json.loads(saved.read_bytes()), sort_keys=True))
    assert riata.load(saved)._fitted.solution == model._fitted.solution


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda plain: plain.update(version=3), "format version 3"),
        (lambda plain: plain.pop("format"), "not a Riata model"),
        (lambda plain: plain.pop("solution"), "damaged.*solution"),
        (lambda plain: plain.pop("target"), "damaged.*target"),
        (lambda plain: plain["solution"].update(intercept="1"), "damaged.*intercept"),
        (lambda plain: plain["solution"].update(intercept=float("nan")), "damaged.*intercept"),
        (lambda plain: plain["solution"]["coefficients"].pop("age"), "damaged.*coefficients"),
        (lambda plain: plain["target"].update(transform="sqrt"), "damaged.*sqrt"),
        (lambda plain: plain["coding"]["columns"][0].update(fill=None), "damaged.*fill"),
    ],
)
def test_a_bad_file_is_refused_with_the_reason(saved, change, message):
    with pytest.raises(ValueError, match=message):
        riata.load(edited(saved, change))


@pytest.mark.parametrize("length", [0, 1, 500, -3])
def test_a_truncated_file_is_called_truncated(saved, length):
    saved.write_bytes(saved.read_bytes()[:length])
    with pytest.raises(ValueError, match="truncated"):
        riata.load(saved)


def test_an_interrupted_write_leaves_the_old_file_and_no_draft(saved):
    def interrupted():
        with replacing(saved) as file:
            file.write(b"half")
            raise KeyboardInterrupt

    before = saved.read_bytes()
    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]
