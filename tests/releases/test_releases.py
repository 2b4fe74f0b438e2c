"""What a release stored opens whole, and a program written against it still runs."""

import io
import json
import pickle
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from sklearn.base import clone

import riata
from riata._cli import main
from tests.releases.freeze import LEVEL, NEW_ROWS
from tests.releases.interface import command_interface, python_interface

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/python.json"))
POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)


def stored(release, name):
    return json.loads((release / f"{name}.json").read_bytes())


def each_entry(name):
    entries = [
        pytest.param(release, key, expected, id=f"{release.name}-{key}")
        for release in RELEASES
        if (release / f"{name}.json").exists()
        for key, expected in stored(release, name).items()
    ]
    return pytest.mark.parametrize(("release", "name", "expected"), entries)


def arrays(release):
    return tuple(np.array(values) for values in stored(release, "arrays").values())


def holds(whole, part):
    """Say whether `whole` is `part`, but for keys that have been added since."""
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


def test_the_first_release_is_frozen():
    assert RELEASES[0].name == "0.1.0"


@each_entry("models")
def test_a_model_file_predicts_as_it_did(release, name, expected):
    model, rows = release / f"{name}.model.json", release / "new-rows.csv"
    printed = CliRunner().invoke(main, ["predict", str(model), str(rows), f"--interval={LEVEL}"])
    for found in (riata.load(model).predict(rows, LEVEL), pl.read_csv(io.StringIO(printed.stdout))):
        assert found.columns == list(expected["predicted"])
        assert_allclose(found.to_numpy().T, list(expected["predicted"].values()), rtol=1e-12)


@each_entry("models")
def test_a_model_file_opens_whole(release, name, expected, tmp_path):
    model = riata.load(release / f"{name}.model.json")
    assert holds(model.to_dict(), expected["overview"])
    assert expected["overview"]["target"] in model.summary()
    assert model.to_sql("rows").startswith("SELECT")
    model.report(tmp_path / "report.html")
    model.save(tmp_path / "again.json")
    assert holds(stored(tmp_path, "again"), stored(release, f"{name}.model"))


@each_entry("pickles")
def test_a_pickle_opens_whole_and_predicts_as_it_did(release, name, expected):
    X, _ = arrays(release)
    thing = pickle.loads((release / f"{name}.pickle").read_bytes())
    assert_allclose(thing.predict(X[:NEW_ROWS]), expected["predicted"], rtol=1e-12)
    for attribute, value in expected["attributes"].items():
        np.testing.assert_array_equal(getattr(thing, attribute), value)
    assert type(thing).__name__ in repr(thing)
    if "cv" in name:
        assert thing.path_.predict(X).shape[:2] == (len(X), len(thing.path_.alphas))
        assert thing.plot(Figure().subplots()).lines


@each_entry("pickles")
def test_a_pickled_estimator_fits_again_to_the_same_model(release, name, expected):
    thing = pickle.loads((release / f"{name}.pickle").read_bytes())
    if isinstance(thing, riata.Path):
        assert thing.plot(Figure().subplots()).lines
        return
    X, Y = arrays(release)
    y = Y if np.ndim(thing.coef_) == 2 else Y[:, 0]
    if name == "lasso-in-batches":
        assert_allclose(thing.partial_fit(X[20:], y[20:]).coef_, clone(thing).fit(X, y).coef_)
    else:
        assert_allclose(thing.fit(X, y).predict(X[:NEW_ROWS]), expected["predicted"], rtol=1e-7)


def assert_predicts(thing, X, expected, rtol):
    found = thing.predict(X[:NEW_ROWS])
    if found.dtype.kind == "f":
        assert_allclose(found, expected, rtol=rtol)
    else:
        assert found.tolist() == expected


@each_entry("loss-pickles")
def test_a_pickle_of_another_loss_or_of_groups_opens_whole(release, name, expected):
    X, _ = arrays(release)
    thing = pickle.loads((release / f"{name}.pickle").read_bytes())
    for attribute, value in expected["attributes"].items():
        np.testing.assert_array_equal(getattr(thing, attribute), value)
    assert_predicts(thing, X, expected["predicted"], rtol=1e-12)
    if hasattr(thing, "plot"):
        assert thing.plot(Figure().subplots()).lines
    if hasattr(thing, "predict_survival"):
        assert (np.diff(thing.predict_survival(X, [0.5, 2])) < 0).all()
    if expected["y"] is not None:
        assert_predicts(thing.fit(X, np.array(expected["y"])), X, expected["predicted"], rtol=1e-4)


@each_entry("inference")
def test_a_pickled_result_of_inference_opens_whole(release, name, expected):
    result = pickle.loads((release / f"{name}.pickle").read_bytes())
    for field, value in expected.items():
        assert np.asarray(getattr(result, field)).tolist() == value
    assert "x0" in repr(result)


@each_release
def test_a_pickled_table_model_opens_whole(release):
    model = pickle.loads((release / "model.pickle").read_bytes())
    assert holds(model.to_dict(), stored(release, "results")["model"])
    assert model.summary().startswith('Model of "price"')
    expected = stored(release, "models")["log"]["predicted"]["prediction"]
    assert_allclose(model.predict(release / "new-rows.csv"), expected, rtol=1e-9)


@each_release
def test_a_pickled_comparison_opens_whole(release):
    comparison = pickle.loads((release / "comparison.pickle").read_bytes())
    released = json.loads(stored(release, "results")["comparison"])
    assert holds(json.loads(comparison.to_json()), released)


@each_release
def test_a_path_that_was_pickled_unsolved_is_solved_as_it_was(release):
    X, _ = arrays(release)
    ridge = pickle.loads((release / "unsolved-path.pickle").read_bytes())
    assert not isinstance(ridge._path, riata.Path)
    expected = stored(release, "results")["unsolved-path"]
    assert_allclose(ridge.path_.predict(X[:1]), expected, rtol=1e-9)


@each_release
def test_stored_moments_give_the_same_path(release):
    (X, Y), expected = arrays(release), stored(release, "moments")
    unpickled = pickle.loads((release / "moments.pickle").read_bytes())
    for moments in (riata.Moments.load(release / "moments.npz"), unpickled):
        predicted = riata.fit_path(moments, alphas=5).predict(X[:NEW_ROWS])
        assert_allclose(predicted, expected["predicted"], rtol=1e-9)
        assert (moments + riata.Moments.of(X, Y[:, 0])).n_rows == expected["n_rows"] + len(X)


@each_release
def test_every_released_call_still_binds_with_the_same_defaults(release):
    today = python_interface()
    for name, released in stored(release, "python").items():
        assert name in today
        if released is None:
            continue
        positional = [parameter for parameter in released if parameter[1] in POSITIONAL]
        assert today[name][: len(positional)] == positional, name
        assert all(parameter in today[name] for parameter in released), name
        added = [parameter for parameter in today[name] if parameter not in released]
        assert all(default or kind.startswith("VAR") for _, kind, *default in added), name


@each_release
def test_every_released_flag_still_takes_what_it_took(release):
    today = command_interface()
    for command, released in stored(release, "command").items():
        for flag, facts in released.items():
            now = today[command][flag]
            assert set(facts["choices"]) <= set(now["choices"]), flag
            assert now | {"choices": None} == facts | {"choices": None}, flag
        assert not any(
            today[command][flag]["required"] for flag in today[command].keys() - released
        )
