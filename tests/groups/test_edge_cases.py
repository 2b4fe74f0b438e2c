"""Awkward groups, and the cases in which a grouped fit is known by other means."""

import numpy as np
import pytest
from scipy import linalg, sparse

import riata
from riata._objective.penalties import GroupTerms, Terms
from tests.groups.samples import (
    EVERY_KIND,
    KINDS,
    MAIN_KINDS,
    assert_groups_are_whole,
    outcome,
    sample,
)
from tests.losses.oracle import assert_optimal
from tests.losses.samples import LOSSES, SHORT, assert_same

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

# Centred columns with X'X / n = I, on which a fit is one proximal step from X'y / n.
ORTHOGONAL = linalg.hadamard(8)[:, 1:5].astype(float)


def checked_path(X, y, options, alphas=8, eps=0.01):
    path = riata.fit_path(X, y, alphas=alphas, eps=eps, **options)
    assert_optimal(path, X, y, **options)
    assert_groups_are_whole(path, options["feature_groups"])
    return path


@EVERY_KIND
def test_scattered_labels_give_the_fit_of_the_columns_put_in_order(name):
    X, y, options = sample(name)
    order = np.random.default_rng(0).permutation(12)
    labels = np.array(["pear", "apple", "quince", "fig"])[options["feature_groups"]]
    expected = riata.fit_path(X, y, alphas=8, eps=0.01, group_weights=[3, 1, 4, 2], **options)

    scattered = {"feature_groups": list(labels[order]), "group_weights": [1, 2, 3, 4]}
    path = checked_path(X[:, order], y, options | scattered)

    np.testing.assert_allclose(path.coefs, expected.coefs[..., order], atol=2e-5)


@EVERY_KIND
def test_a_group_of_copies_shares_the_coefficient_of_one_column(name):
    """Three equal parts of w have the norm |w| / sqrt(3), which the group's weight undoes."""
    X, y, options = sample(name)
    X[:, 1] = X[:, 2] = X[:, 0]
    path = checked_path(X, y, options)
    options["feature_groups"] = options["feature_groups"][2:]
    single = riata.fit_path(X[:, 2:], y, alphas=path.alphas, **options)
    assert single.coefs[-1, ..., 0].any()
    for copy in range(3):
        np.testing.assert_allclose(3 * path.coefs[..., copy], single.coefs[..., 0], atol=2e-5)


@MAIN_KINDS
def test_a_copy_of_a_whole_group_leaves_predictions_unchanged(name):
    X, y, options = sample(name)
    expected = riata.fit_path(X, y, alphas=8, eps=0.01, **options)
    doubled = np.hstack([X, X[:, :3]])
    path = checked_path(doubled, y, options | {"feature_groups": np.arange(15) // 3})
    np.testing.assert_allclose(path.predict(doubled), expected.predict(X), atol=2e-5)


@EVERY_KIND
def test_a_group_of_more_columns_than_rows_enters_whole(name):
    X, y, options = sample(name, 20, 56)
    options["feature_groups"] = np.maximum(np.arange(56) - 48, 0) // 2
    assert checked_path(X, y, options).coefs[-1, ..., :50].any()


@EVERY_KIND
@pytest.mark.parametrize("layout", [np.asarray, sparse.csc_array])
def test_the_effects_of_a_full_set_of_dummies_sum_to_zero(name, layout):
    """Adding one number to them all changes only the intercept and their norm."""
    X, _, options = sample(name)
    levels = np.arange(90) % 7 % 6
    X[:, :6], options["feature_groups"] = np.eye(6)[levels], [0] * 6 + [1, 1, 1, 2, 2, 2]
    path = checked_path(layout(X), outcome(name, 0.3 * levels - 0.7 + 0.3 * X[:, 6]), options)
    assert path.coefs[-1, ..., :6].any()
    np.testing.assert_allclose(path.coefs[..., :6].sum(axis=-1), 0, atol=1e-5)


@pytest.mark.parametrize("name", ["squared", *LOSSES])
@pytest.mark.parametrize("within_ratio", [0, 0.3])
def test_groups_of_one_column_give_the_lasso(name, within_ratio):
    X, y, _ = sample(name)
    groups = {"feature_groups": np.arange(12)[::-1], "within_ratio": within_ratio}
    found = riata.fit_path(X, y, **groups, **SHORT, **KINDS[name])
    assert_same(found, riata.fit_path(X, y, **SHORT, **KINDS[name]), 1e-10)


def test_one_task_gives_the_lasso():
    X, y, _ = sample("squared")
    path = riata.fit_path(X, y[:, None], multi_task=True)
    assert path.coefs.shape == (100, 1, 12)
    np.testing.assert_allclose(path.coefs[:, 0], riata.fit_path(X, y).coefs, atol=2e-6)


def test_the_sparse_group_step_thresholds_columns_and_then_groups():
    terms = Terms(np.array([0.5, 0, 0.5, 0.5]), np.zeros(4), *np.outer([-1, 1], [np.inf] * 4))
    grouped = GroupTerms.of(terms, np.full(4, 0.5), np.array([0, 0, 1, 1]))
    step = grouped.best_response(2.0, np.array([1.0, 2, 1, 2]), 1.0)
    np.testing.assert_allclose(step, [0, 1, 0, 0], rtol=1e-15)


def test_a_sparse_group_fit_on_orthogonal_columns_is_that_step():
    path = riata.fit_path(
        ORTHOGONAL,
        ORTHOGONAL @ [1, 2, 1, 2],
        alphas=[2],
        feature_groups=[0, 0, 1, 1],
        group_weights=[1, 1],
        within_ratio=0.5,
        penalty_factor=[1, 0, 1, 1],
    )
    np.testing.assert_allclose(path.coefs[0], [0, 1, 0, 0], rtol=1e-9)


@pytest.mark.parametrize("l1_ratio", [1, 0.4])
def test_on_orthogonal_columns_each_group_shrinks_along_its_own_direction(l1_ratio):
    least_squares, norms, weight = np.array([3, 5, -4, 12]), np.array([5, 13, 5, 13]), np.sqrt(2)
    options = {"feature_groups": list("abab"), "l1_ratio": l1_ratio}
    path = riata.fit_path(ORTHOGONAL, ORTHOGONAL @ least_squares, **options)
    strengths = weight * path.alphas[:, None]
    kept = (1 - strengths * l1_ratio / norms).clip(0) / (1 + strengths * (1 - l1_ratio))
    assert path.alphas[0] == pytest.approx(13 / (weight * l1_ratio), rel=1e-12)
    np.testing.assert_allclose(path.coefs / strengths, kept * least_squares / strengths, atol=1e-6)


@EVERY_KIND
def test_a_weight_of_0_frees_a_group_and_infinity_leaves_one_out(name):
    X, y, options = sample(name)
    path = checked_path(X, y, options | {"group_weights": [np.inf, 0, 1, 1], "l1_ratio": 0.5})
    alone = riata.fit_path(X[:, 3:6], y, alphas=[0], **KINDS[name])
    np.testing.assert_allclose(path.predict(X)[:, 0], alone.predict(X[:, 3:6])[:, 0], atol=1e-5)
    assert not path.coefs[..., :3].any()
    assert not path.coefs[0, ..., 6:].any()
    assert path.coefs[1, ..., 6:].any()


@EVERY_KIND
@pytest.mark.parametrize("within_ratio", [0, 0.5])
def test_the_path_starts_exactly_where_the_first_group_enters(name, within_ratio):
    X, y, options = sample(name)
    options["within_ratio"] = within_ratio
    top = riata.fit_path(X, y, alphas=1, **options).alphas[0]
    at, below = riata.fit_path(X, y, alphas=[top, top * (1 - 1e-5)], **options).coefs
    assert not at.any()
    assert len(set(options["feature_groups"][np.nonzero(below)[-1]])) == 1


@MAIN_KINDS
def test_whole_number_weights_are_repeats(name):
    X, y, options = sample(name)
    options |= {"standardize": True, "within_ratio": 0.2, **SHORT}
    counts = np.arange(90) % 3
    expected = riata.fit_path(X.repeat(counts, 0), y.repeat(counts, 0), **options)
    assert_same(riata.fit_path(X, y, sample_weight=counts, **options), expected)


@MAIN_KINDS
def test_rotating_a_groups_columns_rotates_its_coefficients(name):
    X, y, options = sample(name)
    turns = np.linalg.qr(np.random.default_rng(0).standard_normal((4, 3, 3)))[0]
    rotation = linalg.block_diag(*turns)
    plain, rotated = (riata.fit_path(each, y, **SHORT, **options) for each in (X, X @ rotation))
    np.testing.assert_allclose(rotated.coefs, plain.coefs @ rotation, atol=2e-5)
