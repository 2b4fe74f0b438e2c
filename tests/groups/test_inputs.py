"""Bad groups get an error that names the cause, and the column where there is one."""

import numpy as np
import pandas as pd
import pytest

import riata
from riata.losses import Multinomial
from tests.groups.samples import sample
from tests.losses.samples import SHORT, assert_same

NAMES = ["age", "may", "june", "price"]
GOOD = [0, 1, 1, 2]


@pytest.fixture(params=["squared", "logistic"])
def fit(request):
    X, y, options = sample(request.param)
    table = pd.DataFrame(X[:, :4], columns=NAMES)
    return lambda **given: riata.fit_path(table, y, **options | SHORT | given)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([0, 1, 1], r"4 columns .* has 3: column 3 \('price'\) has none"),
        ([], r"4 columns .* has 0: column 0 \('age'\) has none"),
        ([0, 1, 1, 2, 2], "4 columns .* has 5"),
        ([0, None, 1, 2], r"column 1 \('may'\) has None"),
        (np.array([0, 1, np.nan, 2]), r"column 2 \('june'\) has nan"),
        (pd.array([0, 1, 1, None], "Int64"), r"column 3 \('price'\) has <NA>"),
        (pd.Categorical(["a", None, "b", "b"]), r"column 1 \('may'\) has nan"),
        ([0, "month", "month", 2], r"mixes text and numbers.* column 1 \('may'\) has 'month'"),
        ([[0], [1, 2], [3]], r"one label.* column 0 \('age'\) has \[0\]"),
        (np.zeros((2, 2)), r"one label for each column, not the shape \(2, 2\)"),
        (2, "a list of one label for each column"),
        ("abbc", "a list of one label for each column"),
        (dict(zip(NAMES, GOOD, strict=True)), "a list of one label for each column"),
        (pd.Series(GOOD, NAMES[::-1]), r"'price' in the place of 'age'"),
    ],
)
def test_bad_labels_are_refused(fit, labels, message):
    with pytest.raises(ValueError, match=f"feature_groups.*{message}"):
        fit(feature_groups=labels)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"group_weights": [1, -1, 1]}, r"0 or more, but the group of column 1 \('may'\) has -1"),
        ({"group_weights": [1, 1, np.nan]}, r"the group of column 3 \('price'\) has nan"),
        ({"group_weights": [1, 1, 1, 1]}, "group_weights .* 3 groups"),
        ({"group_weights": ["a", "b", "c"]}, "group_weights"),
        ({"within_ratio": 1.5}, "within_ratio must be a number from 0 to 1, not 1.5"),
        ({"within_ratio": np.nan}, "within_ratio must be a number from 0 to 1"),
        ({"within_ratio": 0.5, "penalty_factor": [1, 1, -1, 1]}, "penalty_factor .* column 2"),
        ({"bounds": (0, None)}, "bounds .* cannot be used with groups"),
        ({"solver": "sgd"}, "groups"),
        ({"feature_groups": None, "group_weights": [1] * 4}, "group_weights needs feature_groups"),
        ({"feature_groups": None, "within_ratio": 0.5}, "within_ratio needs feature_groups"),
    ],
)
def test_settings_that_do_not_suit_the_groups_are_refused(fit, given, message):
    with pytest.raises(ValueError, match=message):
        fit(**{"feature_groups": GOOD} | given)


@pytest.mark.parametrize(
    "labels",
    [
        (-5, 40, 40, 10**12),
        [0.5, 1.5, 1.5, 2.5],
        ["age", "month", "month", "price"],
        np.array(["age", "month", "month", "price"], object),
        pd.Series(GOOD, NAMES),
        pd.Categorical(["a", "b", "b", "c"]),
        pd.Index(["a", "b", "b", "c"]),
    ],
    ids=lambda labels: type(labels).__name__,
)
def test_labels_of_any_kind_give_the_same_fit(fit, labels):
    weights = {"group_weights": [1, 2, 0.5]}
    assert_same(fit(feature_groups=labels, **weights), fit(feature_groups=GOOD, **weights), 0)


def test_penalty_factors_that_can_have_no_effect_draw_a_warning(fit):
    with pytest.warns(UserWarning, match="penalty_factor acts only through within_ratio"):
        path = fit(feature_groups=GOOD, penalty_factor=[0, 1, 2, 1])
    assert_same(path, fit(feature_groups=GOOD), 0)


def test_several_targets_share_their_groups_only_as_tasks():
    X, Y, options = sample("multi-task")
    options |= {"multi_task": False, "alphas": [0.5, 0.05]}
    together = riata.fit_path(X, Y, **options)
    for target, y in enumerate(Y.T):
        alone = riata.fit_path(X, y, **options)
        np.testing.assert_allclose(together.coefs[:, target], alone.coefs, atol=2e-6)


def test_tasks_of_another_loss_are_pointed_to_the_grouped_multinomial():
    X, y, _ = sample("multinomial")
    with pytest.raises(ValueError, match=r"Multinomial\(grouped=True\)"):
        riata.fit_path(X, y, loss="multinomial", multi_task=True)


def test_the_grouped_multinomial_takes_no_bounds():
    X, y, _ = sample("multinomial")
    with pytest.raises(ValueError, match=r"bounds .* cannot be used with groups"):
        riata.fit_path(X, y, loss=Multinomial(grouped=True), bounds=(0, None))


def test_weights_may_be_given_by_label_and_the_rest_keep_their_default(fit):
    by_label = fit(feature_groups=["b", "a", "a", "c"], group_weights={"c": 0, "b": 3})
    listed = fit(feature_groups=["b", "a", "a", "c"], group_weights=[np.sqrt(2), 3, 0])
    assert (by_label.coefs == listed.coefs).all()
    with pytest.raises(ValueError, match="'d', which is not in feature_groups"):
        fit(feature_groups=["b", "a", "a", "c"], group_weights={"d": 0})


def test_a_list_of_weights_is_refused_if_the_categories_have_an_order_of_their_own(fit):
    labels = pd.Categorical(["low", "high", "high", "mid"], ["low", "mid", "high"], ordered=True)
    with pytest.raises(ValueError, match="Give a dict of label to weight"):
        fit(feature_groups=labels, group_weights=[np.inf, 1, 1])
    assert not fit(feature_groups=labels, group_weights={"low": np.inf}).coefs[:, 0].any()


def test_weights_that_cannot_act_draw_a_warning(fit):
    with pytest.warns(UserWarning, match="group_weights have no effect"):
        fit(feature_groups=GOOD, group_weights=[100, 0, 0], within_ratio=1)
