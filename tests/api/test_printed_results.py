"""Results as a user reads them, in a terminal or a notebook."""

import html

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

import riata

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(200, 30))
y = 2 * X[:, 7] - X[:, 3] + RANDOM.normal(size=200)
NAMES = [f"gene {j}" for j in range(30)]
FRAMES = [pd.DataFrame(X, columns=NAMES), pl.DataFrame(X, schema=NAMES, orient="row")]


@pytest.mark.parametrize("frame", FRAMES)
def test_debias_prints_the_clearest_effects_first_by_name(frame):
    result = riata.debias(frame, y, level=0.9)
    title, _, first, second, *_, last = repr(result).splitlines()
    assert list(result.feature_names) == NAMES
    assert "90% intervals" in title
    assert (first.split()[1], second.split()[1]) == ("7", "3")
    figures = [result.coef, result.standard_errors, result.lower, result.upper]
    assert_allclose(np.float64(first.split()[2:6]), [each[7] for each in figures], rtol=1e-3)
    assert last == "... and 10 more columns."


def test_p_values_are_adjusted_by_holms_method():
    p_values = np.array([0.04, 0.01, 0.9, 0.011, 0.6])
    result = riata.Debiased(*[p_values] * 5)
    assert_allclose(result.adjusted_p_values, [0.12, 0.05, 1.0, 0.05, 1.0])


@pytest.mark.parametrize("frame", FRAMES)
def test_stability_selection_prints_the_selected_columns_first_by_name(frame):
    result = riata.stability_selection(frame, y, random_state=0)
    lines = repr(result).splitlines()
    assert f"{result.selected.sum()} of 30 columns" in lines[0]
    assert [line.split() for line in lines[2:4]] == [["gene", j, "1.00", "yes"] for j in "37"]


def test_a_name_cannot_steer_the_terminal():
    frame = pd.DataFrame(X[:, :2], columns=["a\x1b[2J", "b"])
    assert "\x1b" not in repr(riata.debias(frame, y))


def test_a_notebook_shows_a_models_summary_as_text():
    model = riata.fit({"<script>": X[:, 7], "y": y}, "y", alpha=0.1)
    shown = model._repr_html_()
    assert "<script>" in model.summary()
    assert shown.count("<") == 2
    assert html.unescape(shown) == f"<pre>{model.summary()}</pre>"
