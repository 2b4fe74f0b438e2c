"""The same model from memory, from files cut anywhere, and on Dask."""

from itertools import pairwise

import dask.dataframe as dd
import numpy as np
import pytest

import riata
from riata._tables.encode import design_matrix
from riata._workflow import fold_data
from riata._workflow.flexible import sample
from riata._workflow.losses import rows
from tests.executors.conftest import client  # noqa: F401
from tests.flexible.samples import fit_outcome, outcomes
from tests.workflow.synthetic import FEATURES, numbers_in

TABLE = outcomes()
CASES = [
    ("squared", {}),
    ("huber", {}),
    ("logistic", {"weight": "w"}),
    ("poisson", {}),
    ("multinomial", {}),
]


def fitted(data, loss, options):
    return fit_outcome(data, loss, flexible=True, **options)


def assert_same_model(model, expected):
    found, wanted = model.to_dict(), expected.to_dict()
    assert found["pairs"] == wanted["pairs"]
    assert "z:area" in found["pairs"]
    assert found["converged"]
    assert found["alpha"] == pytest.approx(wanted["alpha"])
    assert found["cv"] == pytest.approx(wanted["cv"], rel=1e-5)
    ours, theirs = (each.explain(TABLE).select("^effect:.*$") for each in (model, expected))
    np.testing.assert_allclose(ours, theirs, atol=1e-4)


@pytest.mark.parametrize(("loss", "options"), CASES, ids=str)
def test_files_cut_anywhere_give_the_model_of_the_whole(tmp_path, monkeypatch, loss, options):
    monkeypatch.setattr(sample, "MOST_ROWS", 1000)
    whole = fitted(TABLE, loss, options)
    for number, (start, stop) in enumerate(pairwise([0, 1, 700, 1500])):
        TABLE[start:stop].write_csv(tmp_path / f"part-{number}.csv")
    monkeypatch.setattr(rows, "_holds_rows", lambda *_: False)
    assert_same_model(fitted(tmp_path, loss, options), whole)


@pytest.mark.parametrize("loss", ["logistic", "poisson", "huber"])
def test_held_factors_give_the_model_of_held_rows(monkeypatch, loss):
    by_rows = fitted(TABLE, loss, {})
    monkeypatch.setattr(rows, "FEWEST_FLEXIBLE_ROWS", 0)
    monkeypatch.setattr(rows, "ROWS_PER_COLUMN", 0)
    assert_same_model(fitted(TABLE, loss, {}), by_rows)


def test_the_moments_of_blends_give_the_model_of_the_terms_own(monkeypatch):
    options = {"target": "cost", "features": FEATURES, "weight": "w", "transform": "log"}
    monkeypatch.setattr(fold_data, "ROWS_PER_TERM_TO_BLEND", np.inf)
    of_terms = riata.fit(TABLE, flexible=True, **options)
    monkeypatch.setattr(fold_data, "ROWS_PER_TERM_TO_BLEND", 0)
    of_blends = riata.fit(TABLE, flexible=True, **options)
    assert_same_model(of_blends, of_terms)
    assert numbers_in(of_blends._fitted.limits) == pytest.approx(
        numbers_in(of_terms._fitted.limits)
    )


@pytest.mark.parametrize(("loss", "options"), CASES[::3], ids=str)
def test_a_dask_frame_gives_the_model_of_the_whole(client, loss, options):  # noqa: F811
    frame = dd.from_pandas(TABLE.to_pandas(), npartitions=3)
    options = options | {"alpha": 0.01}
    assert_same_model(fitted(frame, loss, options), fitted(TABLE, loss, options))


def test_training_never_builds_ramps_or_products_densely(monkeypatch):
    def refuse_if_flexible(coding, _):
        assert not coding.is_flexible

    monkeypatch.setattr(design_matrix, "fill_products", refuse_if_flexible)
    assert fitted(TABLE, "logistic", {}).to_dict()["pairs"]
