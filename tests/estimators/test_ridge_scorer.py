"""What `RidgeCV` hands to a scorer of the user's own."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn import linear_model
from sklearn.base import clone
from sklearn.model_selection import KFold

from riata import Ridge, RidgeCV
from tests.oracle import correlated

X, y = correlated(60, 4)
TABLE = pd.DataFrame(X, columns=["age", "size", "rooms", "floor"], index=np.arange(60)[::-1] + 100)
ALPHAS = [0.1, 3.0, 100.0]
FOLDS = KFold(3, shuffle=True, random_state=0)


@pytest.mark.parametrize(
    "data",
    [(TABLE, pd.Series(y, TABLE.index)), (pl.from_pandas(TABLE), pl.Series(y))],
    ids=["pandas", "polars"],
)
@pytest.mark.filterwarnings("error")
def test_a_scorer_can_use_column_names_and_the_models_parameters(data):
    def scoring(model, rows, target):
        errors = (target.to_numpy() - model.predict(rows)) * rows["size"].to_numpy()
        return model.score(rows, target) - np.mean(errors**2) + np.log(model.alpha) / 100

    ours, theirs = (
        kind(ALPHAS, cv=FOLDS, scoring=scoring).fit(*data)
        for kind in (RidgeCV, linear_model.RidgeCV)
    )
    assert (ours.alpha_, ours.best_score_) == pytest.approx((theirs.alpha_, theirs.best_score_))


@pytest.mark.parametrize(
    "options", [{}, {"standardize": True, "fit_intercept": False}, {"bounds": (0, None)}], ids=str
)
@pytest.mark.parametrize("several", [False, True])
def test_the_scorers_model_is_a_ridge_that_refits_to_itself(options, several):
    target = pd.Series(y, TABLE.index)
    if several:
        target = pd.DataFrame({"y": target, "square": -(target**2)})
    seen = []

    def scoring(model, rows, held_out):
        seen.append((pickle.loads(pickle.dumps(model)), rows, held_out))
        return 0.0

    RidgeCV(ALPHAS, cv=FOLDS, scoring=scoring, **options).fit(TABLE, target)
    assert sorted(model.alpha for model, _, _ in seen) == sorted(3 * ALPHAS)
    for model, rows, held_out in seen:
        assert type(model) is Ridge
        assert rows.equals(TABLE.loc[rows.index])
        assert held_out.equals(target.loc[rows.index])
        refit = clone(model).fit(TABLE.drop(rows.index), target.drop(rows.index))
        assert_allclose(model.coef_, refit.coef_, atol=1e-9, strict=True)
        assert_allclose(model.intercept_, refit.intercept_, atol=1e-9, strict=True)
        assert list(model.feature_names_in_) == list(TABLE)


@pytest.mark.parametrize("form", [np.ndarray.tolist, sparse.coo_array])
def test_other_input_reaches_the_scorer_as_a_matrix_and_a_flat_target(form):
    def scoring(model, rows, target):
        return -np.mean((target - rows @ model.coef_ - model.intercept_) ** 2)

    ours = RidgeCV(ALPHAS, cv=FOLDS, scoring=scoring).fit(form(X), y[:, None])
    theirs = linear_model.RidgeCV(ALPHAS, cv=FOLDS, scoring=scoring).fit(X, y)
    assert ours.best_score_ == pytest.approx(theirs.best_score_)


@pytest.mark.parametrize("cv", [None, 3])
def test_a_scorer_that_cannot_take_the_weights_is_warned_of(cv):
    model = RidgeCV(cv=cv, scoring=lambda model, rows, target: model.score(rows, target))
    with pytest.warns(UserWarning, match="takes no sample_weight") as caught:
        model.fit(X, y, sample_weight=np.arange(60.0))
    assert [warning.filename for warning in caught] == [__file__]
