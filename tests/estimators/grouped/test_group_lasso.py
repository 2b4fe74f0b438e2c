"""`GroupLasso` and `GroupLassoCV`."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.metrics import mean_absolute_error
from sklearn.model_selection import GridSearchCV, GroupKFold, LeaveOneOut, cross_val_predict
from sklearn.utils.estimator_checks import parametrize_with_checks

from riata import GroupLasso, GroupLassoCV, Lasso
from tests.oracle import correlated

X, y = correlated(60, 9, k=3)
LABELS = np.array([7, 2, 7, 5, 2, 5, 7, 9, 9])
WEIGHTS = 1.0 + np.arange(60) % 3
ALPHAS = [1.0, 0.3, 0.1, 0.03, 0.003]


class InPairs:
    """The checks choose the number of columns, so these groups follow it."""

    def _penalties(self, *args, **kwargs):
        paired = clone(self).set_params(feature_groups=np.arange(self.n_features_in_) // 2)
        return GroupLasso._penalties(paired, *args, **kwargs)


class GroupLassoInPairs(InPairs, GroupLasso):
    pass


class GroupLassoCVInPairs(InPairs, GroupLassoCV):
    pass


@parametrize_with_checks([GroupLassoInPairs(0.1), GroupLassoCVInPairs(alphas=4, cv=3)])
def test_estimators_pass_the_checks_of_scikit_learn(estimator, check):
    check(estimator)


def assert_optimal(model, alpha, X, y, labels, scales=1.0):
    """A group at 0 pulls no harder than its threshold, and any other exactly along itself."""
    pulls, coefs = (y - model.predict(X)) @ X / len(y) / scales, model.coef_ * scales
    for label in set(labels):
        pull, coef = pulls[labels == label], coefs[labels == label]
        threshold = alpha * np.sqrt(len(coef))
        if coef.any():
            assert_allclose(pull, threshold * coef / np.linalg.norm(coef), atol=2e-6 * threshold)
        else:
            assert np.linalg.norm(pull) <= threshold * (1 + 1e-6)


def test_the_fit_meets_the_optimality_conditions():
    model = GroupLasso(0.2, LABELS).fit(X, y)
    assert_optimal(model, 0.2, X, y, LABELS)
    assert 0 < np.count_nonzero(model.coef_) < 9
    assert_array_equal(model.sparse_coef_.toarray()[0], model.coef_)


def test_several_targets_each_choose_their_own_groups():
    both = GroupLasso([0.2, 0.05], LABELS).fit(X, np.column_stack([y, X[:, 7]]))
    assert_allclose(both.coef_[0], GroupLasso(0.2, LABELS).fit(X, y).coef_, atol=1e-7)
    assert_allclose(both.coef_[1], GroupLasso(0.05, LABELS).fit(X, X[:, 7]).coef_, atol=1e-7)


def test_with_no_groups_it_is_the_lasso_and_says_so():
    with pytest.warns(UserWarning, match="GroupLasso was given no feature_groups"):
        model = GroupLasso(0.2).fit(X, y)
    assert_array_equal(model.coef_, Lasso(0.2).fit(X, y).coef_)


def worst_error(model, X, y):
    assert isinstance(model, GroupLasso)
    assert_allclose(model.predict(X), X @ model.coef_ + model.intercept_)
    return -np.abs(model.predict(X) - y).max()


@pytest.mark.parametrize("scoring", [None, "r2", "neg_median_absolute_error", worst_error])
def test_the_search_makes_the_choice_of_a_grid_search(scoring):
    frame, ratios = pd.DataFrame(X).add_prefix("x"), [0.4, 1.0]
    found = GroupLassoCV(LABELS, alphas=ALPHAS, l1_ratio=ratios, scoring=scoring).fit(frame, y)
    expected = GridSearchCV(
        GroupLasso(feature_groups=LABELS),
        {"alpha": ALPHAS, "l1_ratio": ratios},
        scoring=scoring or "neg_mean_squared_error",
    ).fit(frame, y)
    assert {"alpha": found.alpha_, "l1_ratio": found.l1_ratio_} == expected.best_params_
    assert found.best_score_ == pytest.approx(expected.best_score_, rel=1e-6)
    assert_allclose(found.coef_, expected.best_estimator_.coef_, atol=1e-6)


def test_a_scorer_is_shown_the_alpha_and_ratio_of_each_fit():
    seen = set()

    def recorded(model, X, y):
        seen.add((model.alpha, model.l1_ratio))
        return model.score(X, y)

    GroupLassoCV(LABELS, alphas=[1.0, 0.1], l1_ratio=[0.4, 1.0], scoring=recorded).fit(X, y)
    assert seen == {(1.0, 0.4), (0.1, 0.4), (1.0, 1.0), (0.1, 1.0)}


def test_the_second_rule_goes_by_the_spread_of_the_scores():
    scoring = "neg_mean_absolute_error"
    found = GroupLassoCV(LABELS, alphas=20, scoring=scoring, rule="1se").fit(X, y)
    grid = GridSearchCV(
        GroupLasso(feature_groups=LABELS), {"alpha": found.alphas_}, scoring=scoring
    )
    means, spreads = (grid.fit(X, y).cv_results_[f"{name}_test_score"] for name in ("mean", "std"))
    near_enough = means >= means.max() - spreads[means.argmax()] / np.sqrt(5 - 1)
    assert found.alpha_ == found.alphas_[near_enough].max() > found.alpha_min_
    assert found.plot(Figure().subplots()).get_ylabel().endswith("mean absolute error")


@pytest.mark.parametrize(("cv", "tolerance"), [(LeaveOneOut(), 1e-6), ("loo", 0.02)], ids=str)
@pytest.mark.parametrize("scoring", [None, "neg_mean_absolute_error"])
def test_leave_one_out_scores_the_fits_that_lack_each_row(cv, tolerance, scoring):
    found = GroupLassoCV(LABELS, alphas=ALPHAS, cv=cv, scoring=scoring).fit(X, y)
    held_out = cross_val_predict(GroupLasso(found.alpha_, LABELS), X, y, cv=LeaveOneOut())
    error = mean_absolute_error(y, held_out) if scoring else np.mean((y - held_out) ** 2)
    assert -found.best_score_ == pytest.approx(error, rel=tolerance)


def test_groups_in_fit_are_for_the_rows():
    people = np.arange(60) % 7
    found = GroupLassoCV(LABELS, alphas=ALPHAS).fit(X, y, WEIGHTS, groups=people)
    listed = GroupLassoCV(LABELS, alphas=ALPHAS, cv=list(GroupKFold(5).split(X, y, people)))
    assert_allclose(found.mse_path_, listed.fit(X, y, WEIGHTS).mse_path_)


def test_the_adaptive_fit_is_the_group_lasso_at_the_weights_that_it_reports():
    model = GroupLassoCV(LABELS, alphas=20, adaptive=True).fit(X, y)
    again = GroupLasso(model.alpha_, LABELS, group_weights=model.group_weights_).fit(X, y)
    assert_allclose(model.coef_, again.coef_, atol=1e-6)
    assert not hasattr(model, "penalty_factor_")
    assert not hasattr(model.set_params(adaptive=False).fit(X, y), "group_weights_")


def test_the_relaxed_fit_blends_in_least_squares_on_the_groups_kept():
    model = GroupLassoCV(LABELS, alphas=[0.2], relax=True).fit(X, y)
    plain, refit = GroupLasso(0.2, LABELS).fit(X, y).coef_, np.zeros(9)
    refit[plain != 0] = np.linalg.lstsq((X - X.mean(axis=0))[:, plain != 0], y, rcond=None)[0]
    assert model.gamma_ < 1
    assert_allclose(model.coef_, model.gamma_ * plain + (1 - model.gamma_) * refit, atol=1e-6)


def test_the_search_on_birth_weights_is_optimal_and_keeps_groups_whole(data_dir):
    data = np.load(data_dir / "matrices" / "birthwt_groups.npz")
    X, y, labels = data["X"], data["y"], data["groups"]
    model = GroupLassoCV(labels, standardize=True).fit(X, y)
    assert model.converged_
    assert_optimal(model, model.alpha_, X, y, labels, X.std(axis=0))
    for coefs in model.path_.coefs:
        assert not set(labels[coefs != 0]) & set(labels[coefs == 0])
