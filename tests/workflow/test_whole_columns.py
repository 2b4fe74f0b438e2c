"""`whole_columns`: the optimum by its own conditions, the same by every route, and its findings."""

import json
import warnings
from datetime import date, timedelta
from functools import cache

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, softmax

import riata
from riata._workflow.losses import rows
from tests.workflow import test_streamed_losses
from tests.workflow.synthetic import BY_LOSS, assert_same_model, coefficients, numbers, outcomes

OUTCOMES = BY_LOSS | {"squared": {"target": "score"}}
COLUMNS = ["x", "z", "area", "noise", "shade", "sold"]


def _table(n_rows=400):
    """Return outcomes of x, z and area. z has gaps, and noise, shade and sold say nothing."""
    random, row = np.random.default_rng(1), pl.int_range(pl.len())
    days = random.integers(0, 900, n_rows).tolist()
    return outcomes(n_rows).with_columns(
        z=pl.when(row % 11 > 0).then("z"),
        shade=pl.Series(random.choice(list("abcdef"), n_rows)),
        sold=pl.Series([date(2020, 1, 1) + timedelta(day) for day in days]),
        shop=row % 17,
        score=pl.col("cost").log(),
    )


TABLE = _table()


def fit(loss, data=TABLE, **options):
    options = {"features": COLUMNS, "whole_columns": True, "folds": 3} | OUTCOMES[loss] | options
    return riata.fit(data, **options)


def terms_by_column(table=TABLE):
    """Return each column's terms, in the order of the table."""

    def dummies(values):
        return values.to_numpy()[:, None] == np.unique(values.to_numpy())

    z, sold = table["z"], table["sold"]
    trend = (sold - sold.min()).dt.total_days().to_numpy() / 365.25
    return {
        "x": table.select("x").to_numpy(),
        "z": np.column_stack([z.fill_null(z.mean()), z.is_null()]),
        "noise": table.select("noise").to_numpy(),
        "area": dummies(table["area"]),
        "shade": dummies(table["shade"]),
        "sold": np.column_stack([trend, dummies(sold.dt.month())]),
    }


def residuals(found, linear):
    """Return minus the slope of each row's loss in its linear values (rows x outputs)."""
    y = TABLE[found["target"]].to_numpy()[:, None]
    match found["loss"]:
        case "squared":
            return y - linear
        case "huber":
            return np.clip(y - linear, -found["delta"], found["delta"])
        case "logistic":
            return (y == "yes") - expit(linear)
        case "multinomial":
            return (y == np.array(found["classes"])) - softmax(linear, axis=1)
        case "cox":
            return efron_residuals(y[:, 0], TABLE["died"].to_numpy(), np.exp(linear[:, 0]))[:, None]
    power = {"poisson": 1, "gamma": 2}.get(found["loss"]) or found["power"]
    mean = np.exp(linear) * (1 if power == 2 else TABLE.select("years").to_numpy())
    return (y - mean) * mean ** (1 - power)


def efron_residuals(days, died, hazards):
    result = died.astype(float)
    for day in np.unique(days[died]):
        tied = died & (days == day)
        for gone in np.arange(tied.sum()) / tied.sum():
            at_risk = hazards * ((days >= day) - gone * tied)
            result -= at_risk / at_risk.sum()
    return result


def assert_optimal(model, weights=None, forced=()):
    """Check the group lasso's conditions, column by column, and return the kept columns."""
    found, blocks, outputs = model.to_dict(), terms_by_column(), model._fitted.outputs
    assert list(model._fitted.coding.slices) == list(blocks)
    shares = np.ones(TABLE.height) if weights is None else TABLE[weights].to_numpy()
    shares = shares / shares.sum()
    coefs = np.transpose([output.coefficients for output in outputs])
    linear = np.hstack(list(blocks.values())) @ coefs + [output.intercept for output in outputs]
    pulls = shares[:, None] * residuals(found, linear)
    alpha, ratio, kept = found["alpha"], found["l1_ratio"], []
    assert_allclose(pulls.sum(axis=0), 0, atol=1e-5 * alpha)
    ends = np.cumsum([X.shape[1] for X in blocks.values()])
    for (name, X), own in zip(blocks.items(), np.split(coefs, ends[:-1]), strict=True):
        centred = X - shares @ X
        scales = np.sqrt(shares @ centred**2)[:, None] if found["standardize"] else 1.0
        gradient, beta = centred.T @ pulls / scales, own * scales
        n_counted = X.shape[1] - bool(TABLE[name].null_count())
        strength = 0.0 if name in forced else alpha * np.sqrt(n_counted)
        if beta.any():
            kept.append(name)
            assert name in forced or beta.all()
            wanted = strength * beta * (ratio / np.linalg.norm(beta) + 1 - ratio)
            assert_allclose(gradient, wanted, rtol=0, atol=1e-4 * alpha)
        else:
            assert np.linalg.norm(gradient) <= strength * ratio
    assert found["converged"]
    assert found["kept_columns"] == kept
    return kept


@pytest.mark.parametrize("loss", OUTCOMES)
def test_every_loss_is_at_the_optimum_and_keeps_the_true_columns_whole(loss):
    model = fit(loss, rule="1se")
    assert {"x", "z"} <= set(assert_optimal(model)) <= {"x", "z", "area", "noise"}
    assert model.to_dict()["method"] == "group lasso"


@pytest.mark.parametrize("loss", ["squared", "multinomial"])
@pytest.mark.parametrize(
    "options",
    [
        {"alpha": 0.01},
        {"penalty": "elastic-net"},
        {"standardize": False},
        {"weight": "w"},
        {"time": "sold"},
        {"group": "shop"},
        {"folds": "loo"},
    ],
    ids=str,
)
def test_it_is_at_the_optimum_under_the_other_options(loss, options):
    assert {"x", "z"} <= set(assert_optimal(fit(loss, **options), options.get("weight")))


@pytest.mark.parametrize("loss", ["squared", "logistic", "multinomial", "cox"])
def test_forced_columns_are_unpenalised(loss):
    forced = ["noise", "shade", "sold"]
    assert set(assert_optimal(fit(loss, force=forced), forced=forced)) >= {"x", *forced}
    assert fit(loss, force=forced, alpha=100).to_dict()["kept_columns"] == forced


def test_with_every_column_forced_it_is_least_squares():
    found = fit("squared", force=COLUMNS)
    assert_allclose(
        coefficients(found), coefficients(fit("squared", force=COLUMNS, whole_columns=False))
    )


def test_a_relaxed_fit_is_its_blend_with_least_squares_on_the_kept_columns():
    relaxed = fit("squared", relax=True)
    found, blocks = relaxed.to_dict(), terms_by_column()
    X = np.column_stack([np.ones(TABLE.height), *map(blocks.get, found["kept_columns"])])
    refit = X @ np.linalg.lstsq(X, TABLE["score"].to_numpy())[0]
    penalised, share = fit("squared", alpha=found["alpha"]).predict(TABLE), found["relaxation"]
    assert share < 1
    assert_allclose(relaxed.predict(TABLE), share * penalised + (1 - share) * refit, atol=1e-6)


def test_columns_of_one_term_each_give_the_lasso():
    table = numbers(200, 8)
    assert_same_model(
        riata.fit(table, "y", whole_columns=True), riata.fit(table, "y", penalty="lasso")
    )


def test_a_level_of_weightless_rows_does_not_add_to_its_columns_penalty():
    table = TABLE.with_columns(area=pl.when(pl.col("w") > 0).then("area").otherwise("shade"))
    options = {"features": ["x", "area"], "weight": "w", "alpha": 0.05}
    found = fit("squared", table, **options).to_dict()["coefficients"]
    without = fit("squared", table.filter(pl.col("w") > 0), **options).to_dict()["coefficients"]
    assert without["area=north"] > 0
    assert found == pytest.approx(dict.fromkeys(found, 0.0) | without, rel=1e-5)


def test_noise_of_many_levels_is_kept_no_more_often_than_noise_of_two():
    random, n_rows = np.random.default_rng(0), 1000
    table = {
        f"{levels} {copy}": np.char.add("v", random.integers(0, levels, n_rows).astype(str))
        for levels in (2, 50)
        for copy in range(12)
    }
    table = pl.DataFrame(table | {"y": random.normal(size=n_rows)})
    model = riata.fit(table, "y", whole_columns=True, alpha=1.2 / np.sqrt(n_rows), folds=2)
    kept = [name.split()[0] for name in model.to_dict()["kept_columns"]]
    assert kept.count("50") < kept.count("2")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"increasing": "x"}, "--increasing cannot go with --whole-columns"),
        ({"decreasing": "z"}, "--decreasing cannot go with --whole-columns"),
        ({"penalty": "ridge"}, "ridge .* keeps them all"),
        ({"l1_ratio": 0}, "ridge .* keeps them all"),
        ({"solver": "sgd"}, "Leave out --solver"),
        ({"solver": "normal"}, "Leave out --solver"),
    ],
)
def test_what_cannot_choose_whole_columns_is_refused(options, cause):
    with pytest.raises(ValueError, match=cause):
        fit("squared", **options)


@pytest.fixture
def parts(tmp_path):
    for number, part in enumerate((TABLE[:1], TABLE[1:150], TABLE[150:])):
        part.write_parquet(tmp_path / f"part-{number}.parquet")
    return tmp_path


@cache
def in_memory(loss):
    return fit(loss, folds=6)


@pytest.mark.parametrize("loss", ["squared", "logistic", "multinomial"])
def test_a_stream_gives_the_model_of_rows_in_memory(parts, monkeypatch, loss):
    held = in_memory(loss)
    monkeypatch.setattr(rows, "MOST_HELD_BYTES", 0)
    test_streamed_losses.assert_same_model(fit(loss, parts, folds=6), held)


@pytest.mark.parametrize("loss", ["squared", "logistic"])
def test_a_dask_frame_gives_the_model_of_rows_in_memory(loss):
    dask = pytest.importorskip("dask")
    frame = pytest.importorskip("dask.dataframe").from_pandas(TABLE.to_pandas(), npartitions=2)
    with dask.config.set(scheduler="synchronous"):
        test_streamed_losses.assert_same_model(fit(loss, frame, folds=6), in_memory(loss))


@pytest.mark.parametrize("loss", ["squared", "logistic"])
def test_sparse_rows_give_the_model_of_dense_ones(monkeypatch, loss):
    dense = in_memory(loss)
    monkeypatch.setattr("riata._tables.codings.MOST_DENSE_LEVELS", 2)
    monkeypatch.setattr("riata._workflow.fold_data.worth_holding_rows", lambda *_: True)
    test_streamed_losses.assert_same_model(fit(loss, folds=6), dense)


@pytest.mark.parametrize("loss", ["squared", "logistic", "multinomial"])
def test_halves_choose_the_true_columns_and_seldom_noise(loss):
    frequency = in_memory(loss)._fitted.stability.frequency
    assert min(frequency["x"], frequency["z"]) >= 0.9
    assert max(frequency["noise"], frequency["shade"], frequency["sold"]) < 0.5


def test_halves_seldom_choose_noise_of_many_levels_where_the_best_alpha_is_small():
    random, n_rows = np.random.default_rng(0), 1000
    codes = random.integers(0, 20, (12, n_rows))
    y = (codes[:10] % 2).sum(axis=0) + random.normal(size=n_rows)
    table = {f"c{j}": np.char.add("v", own.astype(str)) for j, own in enumerate(codes)}
    stability = riata.fit(pl.DataFrame(table | {"y": y}), "y", whole_columns=True)._fitted.stability
    frequencies = list(stability.frequency.values())
    assert min(frequencies[:10]) >= 0.9
    assert max(frequencies[10:]) < 0.5


def test_a_column_stands_in_for_another_by_its_effect_and_not_by_a_shared_gap():
    gap = pl.int_range(pl.len()) % 11 == 0
    table = TABLE.with_columns(
        noise=pl.when(~gap).then("noise"), zone=pl.col("area").str.slice(0, 2)
    )
    model = fit("squared", table, features=["x", "z", "noise", "area", "zone"], folds=6)
    assert list(map(set, model._fitted.stability.stand_ins)) == [{"area", "zone"}]


def test_the_path_follows_what_each_column_adds():
    model = in_memory("squared")
    fitted, blocks = model._fitted, terms_by_column()
    index = fitted.path.alphas.index(fitted.solution.alpha)
    assert next(iter(fitted.path.effects)) == "x"
    for name, terms in fitted.coding.slices.items():
        added = blocks[name] @ fitted.solution.coefficients[terms]
        assert fitted.path.effects[name][index] == pytest.approx(added.std(), rel=1e-3)


def notes_of(model, kind):
    return [note["message"] for note in model.to_dict()["notes"] if note["kind"] == kind]


def test_a_note_says_what_was_tried_and_how_few_columns_would_do():
    least, simplest = fit("gamma"), fit("gamma", rule="1se", penalty="lasso")
    assert {each.penalty for each in least._fitted.validation.contenders} == {"lasso"}
    (note,) = notes_of(least, "penalty")
    assert note.startswith("Only the group lasso was tried")
    assert f"A fit of {len(simplest.to_dict()['kept_columns'])} columns" in note
    assert not notes_of(simplest, "penalty")


def test_the_advice_for_a_shorter_list_keeps_the_scale_and_is_never_for_no_columns():
    rng = np.random.default_rng(0)
    table = pl.DataFrame({name: rng.standard_normal(300) for name in "abcdef"})
    noise = rng.standard_normal(300)
    clear = table.with_columns(y=(pl.col("a") + (pl.col("b") + pl.col("c")) / 8 + noise).exp())
    (advice,) = notes_of(riata.fit(clear, "y", whole_columns=True, penalty="lasso"), "penalty")
    assert advice.endswith("--rule 1se --transform log.")
    faint = table.with_columns(y=pl.col("a") / 6 + noise)
    least, simplest = (
        riata.fit(faint, "y", whole_columns=True, penalty="lasso", rule=rule)
        for rule in ("min", "1se")
    )
    assert least.to_dict()["kept_columns"]
    assert not simplest.to_dict()["kept_columns"]
    assert not notes_of(least, "penalty")


def test_one_blank_cell_does_not_hand_a_numbers_effect_to_its_proxy():
    a, blur, noise = np.random.default_rng(0).standard_normal((3, 400))
    table = pl.DataFrame({"a": [None, *a[1:]], "b": a + 0.45 * blur, "y": a + noise})
    model = riata.fit(table, "y", whole_columns=True, alpha=0.2)
    assert model.to_dict()["kept_columns"] == ["a"]


def test_a_note_names_the_terms_that_several_columns_share():
    rng = np.random.default_rng(0)
    has_garage = rng.random(400) < 0.7
    kind, finish = (
        np.where(has_garage, rng.choice(levels, 400), "no garage")
        for levels in (["attached", "detached"], ["rough", "smooth"])
    )
    y = 2 * has_garage + (kind == "attached") + (finish == "rough") + rng.standard_normal(400)
    table = pl.DataFrame({"kind": kind, "finish": finish, "x": rng.standard_normal(400), "y": y})
    (note,) = notes_of(riata.fit(table, "y", whole_columns=True), "correlated")
    assert note.startswith('"kind=no garage", "finish=no garage" say the same of every row')
    assert not notes_of(riata.fit(table.drop("finish"), "y", whole_columns=True), "correlated")


def test_the_file_remembers_whole_columns_in_the_format_that_its_predictions_need(tmp_path):
    model = fit("squared", TABLE[:40], alpha=0.1)
    model.save(tmp_path / "model.json")
    plain = json.loads((tmp_path / "model.json").read_bytes())
    assert (plain["version"], plain["solution"]["whole_columns"]) == (1, True)
    loaded = riata.load(tmp_path / "model.json")
    assert (loaded.to_dict(), loaded.summary()) == (model.to_dict(), model.summary())
    assert "group lasso" in repr(loaded)


def test_ames_grouped_by_column_converges_with_no_warning(data_dir):
    with warnings.catch_warnings(action="error"):
        model = riata.fit(data_dir / "tables/AmesHousing.txt", "SalePrice", whole_columns=True)
    found, fitted = model.to_dict(), model._fitted
    assert found["converged"]
    assert {"Neighborhood", "Overall Qual", "Gr Liv Area"} <= set(found["kept_columns"])
    assert len(found["kept_columns"]) < 79
    for name, terms in fitted.coding.slices.items():
        assert set(coefficients(model)[terms] != 0) == {name in found["kept_columns"]}
    assert f"{len(found['kept_columns'])} of 79 columns kept" in " ".join(model.summary().split())
