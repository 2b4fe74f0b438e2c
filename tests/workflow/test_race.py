"""Dropping what has clearly lost saves work, and leaves the choice as it was."""

import numpy as np
import polars as pl
import pytest

import riata
from riata._selection import cross_validation
from riata._workflow import model_choice
from tests.workflow.synthetic import coefficients, note_kinds


def shops(level_spread, n_rows=2_500, n_levels=1_100):
    rng = np.random.default_rng(0)
    x, shop = rng.normal(size=n_rows), rng.integers(n_levels, size=n_rows)
    y = 3 * x + level_spread * rng.normal(size=n_levels)[shop] + rng.normal(size=n_rows)
    return pl.DataFrame({"x": x, "shop": [f"s{level}" for level in shop], "y": y})


def fit_and_count(monkeypatch, table, **options):
    """Return the model, and how many alphas its folds solved."""
    solved, solve_path = [], cross_validation.solve_path

    def counting(design, settings, alphas, target):
        solved.append(len(alphas))
        return solve_path(design, settings, alphas, target)

    with monkeypatch.context() as patch:
        patch.setattr(cross_validation, "solve_path", counting)
        return riata.fit(table, "y", **options), sum(solved)


@pytest.mark.parametrize(("level_spread", "rule"), [(0.0, "1se"), (0.3, "min")])
def test_the_race_picks_what_the_whole_search_picks(monkeypatch, level_spread, rule):
    table = shops(level_spread)
    raced, raced_work = fit_and_count(monkeypatch, table, rule=rule)
    monkeypatch.setattr(model_choice, "FEWEST_RACED_TERMS", np.inf)
    whole, whole_work = fit_and_count(monkeypatch, table, rule=rule)
    assert raced_work < whole_work
    assert ("search", None) in note_kinds(raced) - note_kinds(whole)
    assert raced.to_dict()["cv"] == pytest.approx(whole.to_dict()["cv"], rel=1e-6)
    np.testing.assert_allclose(coefficients(raced), coefficients(whole), atol=1e-5)


def test_a_penalty_that_lost_is_named_and_has_no_score():
    model = riata.fit(shops(0.0), "y")
    (note,) = (note for note in model.to_dict()["notes"] if note["kind"] == "search")
    assert "ridge" in note["message"]
    assert "ridge" not in [each.penalty for each in model._fitted.validation.contenders]


@pytest.mark.parametrize("role", ["time", "group", "weight"])
def test_folds_that_may_be_unlike_are_never_raced(role):
    model = riata.fit(shops(0.0).with_row_index("day"), "y", penalty="lasso", **{role: "day"})
    assert ("search", None) not in note_kinds(model)
