"""The logistic and multinomial losses: labels, rare classes and probabilities."""

import numpy as np
import pandas as pd
import pytest
from scipy import special

import riata
from tests.losses.oracle import assert_optimal
from tests.losses.samples import SHORT, assert_same, sample

BOTH = pytest.mark.parametrize("name", ["logistic", "multinomial"])


def test_the_last_label_in_sorted_order_is_modelled():
    X, y = np.c_[[-2, -1, 1, 2]], ["good", "good", "bad", "bad"]
    path = riata.fit_path(X, y, loss="logistic", l1_ratio=0, alphas=[1 / 4])
    assert path.classes.tolist() == ["bad", "good"]
    assert path.coefs.item() == pytest.approx(-1.0066, abs=5e-5)


def test_renaming_labels_only_permutes_the_probabilities():
    X, y, options = sample("multinomial")
    plain = riata.fit_path(X, y, **SHORT, **options)
    renamed = riata.fit_path(X, np.array(["z", "a", "m"])[y], **SHORT, **options)
    np.testing.assert_allclose(renamed.predict(X), plain.predict(X)[..., [1, 2, 0]], atol=1e-6)


@BOTH
@pytest.mark.parametrize(
    "labelled",
    [
        lambda y: y * 2.0 - 1,
        lambda y: y.astype(np.uint8),
        lambda y: y.astype(str).tolist(),
        lambda y: y.astype(str).astype(object),
        lambda y: pd.Series(y.astype(str), dtype="category"),
        lambda y: pd.Series(y, dtype="Int64"),
        lambda y: y[:, None],
    ],
)
def test_labels_of_any_type_give_the_same_fit(name, labelled):
    X, y, options = sample(name)
    found = riata.fit_path(X, labelled(y), **SHORT, **options)
    assert_same(found, riata.fit_path(X, y, **SHORT, **options), 1e-12)


@BOTH
@pytest.mark.parametrize(("y", "weights"), [(["a"] * 3, None), (["a", "a", "b"], [1, 1, 0])])
def test_one_class_is_refused(name, y, weights):
    with pytest.raises(ValueError, match="only one class"):
        riata.fit_path(np.eye(3), y, loss=name, sample_weight=weights)


def test_a_class_of_one_row_is_fitted():
    X, y, options = sample("multinomial")
    y[7] = 3
    path = riata.fit_path(X, y, **options)
    assert path.coefs.shape == (100, 4, 6)
    assert_optimal(path, X, y, **options)


@pytest.mark.parametrize("absent", [0, 2])
def test_a_class_with_no_weight_keeps_its_place_and_changes_no_other(absent):
    X, y, options = sample("multinomial")
    kept, others = y != absent, np.arange(3) != absent
    found = riata.fit_path(X, y, sample_weight=kept * 1.0, **SHORT, **options).predict(X)
    expected = riata.fit_path(X[kept], y[kept], **SHORT, **options).predict(X)
    np.testing.assert_allclose(found[..., others], expected, atol=1e-6)
    assert found[..., absent].max() < 1e-9


def test_a_lasso_on_four_classes_is_the_same_on_every_run():
    X, y, _ = sample("multinomial", 200)
    y[X[:, 3] + X[:, 0] > 1] = 3
    first, second = (riata.fit_path(X, y, loss="multinomial", alphas=20) for _ in range(2))
    np.testing.assert_array_equal(first.coefs, second.coefs)
    np.testing.assert_allclose(first.intercepts.sum(axis=1), 0, atol=1e-12)
    assert_optimal(first, X, y)
    alone = riata.fit_path(X, y, loss="multinomial", alphas=first.alphas[-1:])
    np.testing.assert_allclose(alone.predict(X)[:, 0], first.predict(X)[:, -1], atol=1e-6)


def test_a_multinomial_lasso_on_two_classes_is_the_logistic_lasso():
    X, y, _ = sample("logistic")
    found = riata.fit_path(X, y, loss="multinomial", **SHORT).predict(X)[..., 1]
    expected = riata.fit_path(X, y, loss="logistic", **SHORT).predict(X)
    np.testing.assert_allclose(found, expected, atol=1e-6)


@BOTH
@pytest.mark.filterwarnings("error")
def test_huge_linear_values_give_probabilities(name):
    X, y, options = sample(name)
    path = riata.fit_path(X[:, :1], y, alphas=[0.01], **options)
    far = np.c_[[-800, 800, -1e6, 1e6]] / abs(path.coefs).max()
    found, eta = path.predict(far)[:, 0], far @ path.coefs[0].T + path.intercepts[0]
    expected = special.expit(eta) if name == "logistic" else special.softmax(eta, axis=1)
    np.testing.assert_allclose(found, expected, atol=1e-300)
    assert ((found >= 0) & (found <= 1)).all()


@pytest.mark.parametrize(
    ("loss", "y", "message"),
    [
        ("logistic", [0, 1, 2], "takes two classes, but y has 3.*multinomial"),
        ("logistic", [0, np.nan, 1], "nan for a label at row 1"),
        ("logistic", ["a", "b", None], "None for a label at row 2"),
        ("logistic", np.array(["a", 1, 1], dtype=object), "mixes text and numbers"),
        ("multinomial", [0.5, 1.25, 2], "continuous values"),
        ("multinomial", np.eye(3), "one label for each row"),
    ],
)
def test_bad_labels_are_named(loss, y, message):
    with pytest.raises(ValueError, match=message):
        riata.fit_path(np.eye(3), y, loss=loss)
