import numpy as np
import polars as pl
import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import ElasticNet, Lasso, Ridge

import riata
from riata._selection import rows_or_moments
from tests.workflow.synthetic import (
    AREA_EFFECTS,
    assert_same_model,
    coefficients,
    growth,
    note_kinds,
    numbers,
    sales,
)

TIGHT = {"tol": 1e-14, "max_iter": 100_000}


@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize(
    ("options", "peer"),
    [
        ({}, Lasso(0.3, **TIGHT)),
        ({"penalty": "ridge"}, Ridge(0.3)),
        ({"l1_ratio": 0.2}, ElasticNet(0.3, l1_ratio=0.2, **TIGHT)),
    ],
)
def test_a_given_alpha_means_what_it_does_in_scikit_learn(options, peer, standardize):
    table = numbers(80, 5).with_columns(pl.col("x1") * 30, pl.col("y") + 50)
    X, y = table.drop("y").to_numpy(), table["y"].to_numpy()
    scales = X.std(axis=0) if standardize else 1.0
    peer.fit(X / scales, y)
    model = riata.fit(table, "y", alpha=0.3, standardize=standardize, **options)
    np.testing.assert_allclose(coefficients(model), peer.coef_ / scales, atol=1e-9)
    np.testing.assert_allclose(model.predict(table), peer.predict(X / scales), atol=1e-8)
    assert model.to_dict()["transform"] == "none"


def test_the_default_fit_finds_the_true_effects():
    found = riata.fit(sales(3000), "price").to_dict()
    effects = found["coefficients"]
    assert effects["size"] == pytest.approx(0.8, abs=0.02)
    assert effects["area=north"] - effects["area=south"] == pytest.approx(
        AREA_EFFECTS["north"] - AREA_EFFECTS["south"], abs=0.7
    )
    assert found["cv"]["rmse"] == pytest.approx(3, rel=0.05)
    assert next(iter(found["importance"])) == "size"
    assert found["converged"]


def test_importance_is_the_spread_of_what_each_column_adds():
    table = sales()
    found = riata.fit(table, "price").to_dict()
    effects = found["coefficients"]
    area = np.std([effects[f"area={level}"] for level in table["area"]])
    size = abs(effects["size"]) * table["size"].std(ddof=0)
    assert found["importance"]["area"] / found["importance"]["size"] == pytest.approx(area / size)
    assert sum(found["importance"].values()) == pytest.approx(1)


@pytest.mark.parametrize("transform", ["none", "log"])
def test_scores_are_those_of_refitting_without_each_group(transform):
    table = growth(120).with_columns(shop=np.arange(120) % 4, w=np.arange(120) % 3 + 0.5)
    X, (y, shop, w) = table.select("a", "b").to_numpy(), table.select("y", "shop", "w")
    y, shop, w = y.to_numpy(), shop.to_numpy(), w.to_numpy()
    predicted, means = np.empty((2, 120))
    for held in (shop == each for each in range(4)):
        fitted = np.log(y) if transform == "log" else y
        peer = Lasso(0.05, **TIGHT).fit(X[~held], fitted[~held], w[~held])
        predicted[held] = peer.predict(X[held])
        means[held] = np.average(y[~held], weights=w[~held])
    if transform == "log":
        predicted = np.exp(predicted).clip(y.min(), y.max())
    options = {"alpha": 0.05, "standardize": False, "transform": transform}
    found = riata.fit(table, "y", group="shop", weight="w", **options).to_dict()
    variance = np.cov(y, aweights=w, ddof=0)
    for scores, errors in [(found["cv"], predicted - y), (found["baseline"], means - y)]:
        squared = np.average(errors**2, weights=w)
        mae = np.average(abs(errors), weights=w)
        assert scores == pytest.approx(
            {"r2": 1 - squared / variance, "rmse": squared**0.5, "mae": mae}
        )


def test_forward_folds_train_only_on_the_past():
    table = numbers(90, 3).with_columns(day=np.arange(90) % 3 + 0.5)
    X, y, day = table.select("x0", "x1", "x2").to_numpy(), table["y"].to_numpy(), np.arange(90) % 3
    errors = [
        Ridge(2.0).fit(X[day < today], y[day < today]).predict(X[day == today]) - y[day == today]
        for today in (1, 2)
    ]
    options = {"penalty": "ridge", "alpha": 2.0, "standardize": False}
    found = riata.fit(table, "y", time="day", features="x0,x1,x2", **options).to_dict()
    assert found["cv"]["mae"] == pytest.approx(np.abs(errors).mean())


def test_a_log_target_is_chosen_only_when_it_predicts_better():
    assert riata.fit(growth(), "y").to_dict()["transform"] == "log"
    linear = sales().with_columns(pl.col("price") + 60)
    assert linear["price"].min() > 0
    assert riata.fit(linear, "price").to_dict()["transform"] == "none"


def test_whole_number_weights_are_the_same_as_repeated_rows():
    table = sales(150).drop("garden").with_columns(w=np.arange(150) % 3 + 1, row=np.arange(150))
    repeated = table[np.repeat(np.arange(150), table["w"])].drop("w")
    weighted = riata.fit(table, "price", weight="w", group="row")
    copied = riata.fit(repeated, "price", group="row")
    np.testing.assert_allclose(coefficients(weighted), coefficients(copied), atol=1e-8)
    assert weighted.to_dict()["cv"] == pytest.approx(copied.to_dict()["cv"])


def test_a_far_origin_of_the_target_changes_only_the_intercept():
    near = riata.fit(sales(), "price").to_dict()
    shifted = sales().with_columns(pl.col("price") + 1e9)
    far = riata.fit(shifted, "price", transform="none").to_dict()
    assert far["cv"] == pytest.approx(near["cv"], rel=1e-6)
    assert far["coefficients"] == pytest.approx(near["coefficients"], abs=1e-6)


@pytest.mark.parametrize("options", [{}, {"penalty": "elastic-net"}])
def test_every_penalty_reaches_a_good_fit_whatever_the_units_of_the_target(options):
    for unit in (1e-6, 1.0, 1e6):
        model = riata.fit(sales().with_columns(pl.col("price") * unit), "price", **options)
        for contender in model._fitted.validation.contenders:
            assert contender.scores["rmse"] / unit == pytest.approx(3, rel=0.1)


def test_an_unstandardised_lasso_reaches_columns_in_small_units():
    table = sales().with_columns(pl.col("size") * 1e6)
    found = riata.fit(table, "price", penalty="lasso", standardize=False).to_dict()
    assert found["cv"]["rmse"] == pytest.approx(3, rel=0.1)


def test_alpha_zero_recovers_an_ill_conditioned_polynomial():
    x = np.linspace(1.01, 2.01, 60)
    table = pl.DataFrame({f"x{power}": x**power for power in range(1, 9)})
    model = riata.fit(table.with_columns(y=table.sum_horizontal()), "y", alpha=0)
    np.testing.assert_allclose(coefficients(model), 1, rtol=1e-4)


def test_the_one_standard_error_rule_takes_a_larger_alpha():
    least, simple = (
        riata.fit(numbers(100, 20), "y", penalty="lasso", rule=rule).to_dict()["alpha"]
        for rule in ("min", "1se")
    )
    assert simple > least


@pytest.mark.parametrize("weighted", [False, True])
def test_leave_one_out_scores_are_those_of_refitting_without_each_row(weighted):
    table = numbers(40, 4).with_columns(w=1.0 + weighted * (np.arange(40) % 3))
    X, y, w = table.drop("y", "w").to_numpy(), table["y"].to_numpy(), table["w"].to_numpy()
    others = ~np.eye(40, dtype=bool)
    refits = [Ridge(3.0).fit(X[k], y[k], w[k]).predict(X[~k])[0] for k in others]
    means = [np.average(y[k], weights=w[k]) for k in others]
    options = {"penalty": "ridge", "alpha": 3.0, "standardize": False, "weight": "w"}
    found = riata.fit(table, "y", folds="loo", **options).to_dict()
    for scores, predicted in [(found["cv"], refits), (found["baseline"], means)]:
        assert scores["mae"] == pytest.approx(np.average(abs(y - predicted), weights=w))


def test_leave_one_out_chooses_the_scale_and_gives_intervals():
    model = riata.fit(growth(), "y", folds="loo")
    assert model.to_dict()["transform"] == "log"
    ends = model.predict({"a": 0.0, "b": 0.0}, interval=0.9)
    assert ends.row(0) == pytest.approx(np.exp(3 + 0.2 * np.array([0, -1.645, 1.645])), rel=0.05)


@pytest.mark.parametrize("flag", ["relax", "adaptive"])
def test_relaxed_and_adaptive_fits_keep_fewer_false_columns(flag):
    def false_columns(**options):
        fits = (riata.fit(numbers(120, 30, seed), "y", **options) for seed in range(4))
        return sum(np.count_nonzero(coefficients(model)[3:]) for model in fits)

    assert false_columns(**{flag: True}) < false_columns(penalty="lasso")


def test_a_relaxed_fit_is_the_blend_that_it_reports():
    table = numbers(120, 10)
    X, y = table.drop("y").to_numpy(), table["y"].to_numpy()
    model = riata.fit(table, "y", relax=True, standardize=False)
    share, lasso = model.to_dict()["relaxation"], Lasso(model.to_dict()["alpha"], **TIGHT).fit(X, y)
    kept, expected = lasso.coef_ != 0, share * lasso.coef_
    expected[kept] += (1 - share) * Ridge(0).fit(X[:, kept], y).coef_
    assert share < 1
    np.testing.assert_allclose(coefficients(model), expected, atol=1e-8)


def test_true_columns_are_always_chosen_and_a_near_copy_stands_in():
    jitter = np.random.default_rng(1).normal(0, 0.01, 400)
    table = numbers(400, 8).with_columns(copy=pl.col("x0") + jitter)
    stability = riata.fit(table, "y")._fitted.stability
    assert stability.frequency["x1"] == stability.frequency["x2"] == 1
    assert np.mean([stability.frequency[f"x{j}"] for j in range(3, 8)]) < 0.4
    assert [set(pair) for pair in stability.stand_ins] == [{"x0", "copy"}]


def test_the_seed_alone_decides_the_shuffle():
    first, again, other = (riata.fit(sales(), "price", seed=s).to_dict() for s in (1, 1, 2))
    assert first == again
    assert first["cv"] != other["cv"]


def test_pure_noise_is_called_no_better_than_the_mean():
    for seed in range(5):
        assert ("baseline", None) in note_kinds(riata.fit(numbers(200, 8, seed, signal=0), "y"))
    assert ("baseline", None) not in note_kinds(riata.fit(numbers(200, 8), "y"))


def test_a_target_that_is_a_sum_of_columns_is_called_a_leak():
    table = numbers(100, 5).with_columns(y=pl.col("x0") + pl.col("x1") + pl.col("x2"))
    assert "leakage" in dict(note_kinds(riata.fit(table, "y")))


def test_holding_the_rows_gives_the_model_that_moments_give(monkeypatch):
    table = numbers(30, 60)
    by_moments = riata.fit(table, "y")
    monkeypatch.setattr(rows_or_moments, "MOST_TERMS_ALWAYS_BY_MOMENTS", 0)
    assert_same_model(riata.fit(table, "y"), by_moments)


def test_a_column_of_many_levels_is_fitted_as_sparse_rows():
    random = np.random.default_rng(0)
    shop, x = random.integers(1200, size=12_000), random.normal(size=12_000)
    y = x + 2.0 * (shop % 10 == 0) + random.normal(0, 0.3, 12_000)
    table = pl.DataFrame({"shop": [f"s{i}" for i in shop], "x": x, "y": y})
    found = riata.fit(table, "y", penalty="lasso", folds=3).to_dict()
    assert found["coefficients"]["shop=s10"] == pytest.approx(2, abs=0.5)
    assert found["cv"]["rmse"] < 0.4


@pytest.mark.parametrize("solver", ["active-set", "cd", "gd", "minibatch", "sgd"])
def test_every_solver_reaches_the_same_fit(solver):
    table = numbers(120, 4)
    model = riata.fit(table, "y", alpha=0.1, solver=solver)
    assert model.to_dict()["solver"] == solver
    expected = coefficients(riata.fit(table, "y", alpha=0.1))
    np.testing.assert_allclose(coefficients(model), expected, atol=1e-3)


def test_an_unfinished_descent_warns_and_claims_no_scores():
    with pytest.warns(ConvergenceWarning):
        model = riata.fit(numbers(50, 4), "y", alpha=0.1, solver="gd", learning_rate=0.01, epochs=3)
    assert not model.to_dict()["converged"]
    assert model.to_dict()["cv"] is None
    assert ("convergence", None) in note_kinds(model)


@pytest.mark.parametrize("n_rows", [2, 3, 7])
def test_a_tiny_table_fits_with_fewer_folds(n_rows):
    model = riata.fit(numbers(n_rows, 3), "y")
    assert np.isfinite(model.predict(numbers(n_rows, 3))).all()


def test_one_group_cannot_choose_alpha_but_can_use_a_given_one():
    table = sales(50).with_columns(shop=pl.lit("only"))
    with pytest.raises(ValueError, match='"shop" has too few'):
        riata.fit(table, "price", group="shop")
    assert riata.fit(table, "price", group="shop", alpha=1).to_dict()["cv"] is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"transform": "log"}, "above zero"),
        ({"folds": 51}, "51 folds are too many for 50 rows"),
        ({"folds": 1}, "--folds"),
        ({"folds": 100_000}, "from 2 to 1,000"),
        ({"alpha": float("nan")}, "--alpha"),
        ({"penalty": "l1"}, "--penalty must be one of"),
        ({"penalty": "ridge", "l1_ratio": 0.5}, "elastic-net"),
        ({"penalty": "lasso", "solver": "normal"}, "active-set"),
        ({"folds": "loo", "group": "area"}, "single rows"),
        ({"relax": True, "penalty": "ridge"}, "--penalty lasso"),
        ({"epochs": 5}, "--solver"),
        ({"group": "area", "time": "age"}, "only one"),
        ({"missing": "-200,0"}, "one code or two"),
        ({"exclude": "sise"}, 'Did you mean "size"'),
    ],
)
def test_bad_options_are_refused_by_name(options, message):
    with pytest.raises(ValueError, match=message):
        riata.fit(sales(50), "price", **options)


def test_a_name_with_a_comma_is_one_name():
    table = sales(50).rename({"age": "age, years"})
    for features in ("age, years", ["age, years"], '"age, years"'):
        assert list(riata.fit(table, "price", features=features).to_dict()["importance"]) == [
            "age, years"
        ]


def test_columns_of_a_frame_may_be_named_by_numbers():
    frame = numbers(50, 4).with_columns(pl.col("x0").abs()).to_pandas()
    expected = riata.fit(frame, "y", weight="x0", exclude="x3", alpha=0.1)
    found = riata.fit(frame.set_axis(range(5), axis=1), 4, weight=0, exclude=3, alpha=0.1)
    np.testing.assert_array_equal(coefficients(found), coefficients(expected))


@pytest.mark.parametrize("option", [{"alpha": "1"}, {"alpha": [1, 2]}, {"l1_ratio": [0.1, 0.9]}])
def test_an_option_that_is_no_number_is_a_value_error(option):
    with pytest.raises(ValueError, match="number"):
        riata.fit(sales(), "price", **option)
