"""The three forms of a flexible design, and the optimum on it, against the terms' names."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import Lasso

import riata
from riata._tables.encode.design_matrix import build_design, factored, read_columns
from riata._tables.encode.factored_design import mixing_of
from riata._tables.flexible_terms import ALONE
from riata._workflow import squared_fit
from tests.flexible.samples import people, term_values

TABLE = people(500).with_columns(year=np.arange(500) % 30 + 1990.0)
ASKED = {"curve": "age,year", "interact": "age:hours,hours:sector,year:sector", "exclude": "truth"}


@pytest.fixture(scope="module")
def coding():
    """Every term that was tried."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(squared_fit, "purified", lambda model, *_: model)
        return riata.fit(TABLE, "pay", alpha=0.01, **ASKED)._fitted.coding


def by_name(coding, table):
    return np.column_stack([term_values(term, table) for term in coding.terms])


def test_dense_sparse_and_factored_designs_are_what_the_names_say(coding):
    new = people(300, seed=1).with_columns(year=np.linspace(1980, 2040, 300))
    held = new.with_columns(
        new[name].clip(TABLE[name].min(), TABLE[name].max()) for name in ("age", "hours")
    )
    columns, expected = read_columns(new, coding), by_name(coding, held)
    blends, mixing, shifts = factored(coding, columns, 300, is_centred=True)
    for X in (
        build_design(coding, columns, 300),
        build_design(coding, columns, 300, is_sparse=True).toarray(),
        (blends @ mixing).toarray() + shifts,
    ):
        np.testing.assert_allclose(X, expected, atol=1e-12)
    assert blends.nnz <= 300 * (5 + 2 * 3 + 4 * 3)


def test_two_columns_of_many_levels_take_room_only_for_the_combinations_seen():
    first = np.arange(1200) % 150
    second = (first + np.arange(1200) // 150 % 2) % 150
    table = pl.DataFrame(
        {"a": [f"a{i}" for i in first], "b": [f"b{i}" for i in second], "y": first * second % 7}
    )
    model = riata.fit(table, "y", interact="a:b", alpha=0.001, penalty="ridge", folds=2)
    coding = model._fitted.coding
    (pair,) = coding.pairs
    as_fitted = replace(pair, products=tuple(each for each in pair.products if ALONE not in each))
    assert mixing_of(replace(coding, pairs=(as_fitted,))).shape[0] == 600
    assert len(model._fitted.spreads.pairs["a:b"].points) == 300


def test_the_model_predicts_as_the_lasso_on_all_its_terms(coding):
    X = by_name(coding, TABLE)
    Z = (X - X.mean(axis=0)) / X.std(axis=0)
    peer = Lasso(alpha=0.05, tol=1e-13, max_iter=1_000_000, precompute=True).fit(Z, TABLE["pay"])
    model = riata.fit(TABLE, "pay", alpha=0.05, **ASKED)
    np.testing.assert_allclose(model.predict(TABLE), peer.predict(Z), atol=1e-6)

    found = model.to_dict()
    parts = [coef * term_values(term, TABLE) for term, coef in found["coefficients"].items()]
    np.testing.assert_allclose(found["intercept"] + sum(parts), peer.predict(Z), atol=1e-6)
    assert len(parts) < len(coding.terms) / 2
