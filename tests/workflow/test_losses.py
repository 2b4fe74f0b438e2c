"""Each loss through the table workflow, against the arithmetic of its definition."""

import json

import numpy as np
import polars as pl
import pytest
from scipy import special
from sklearn import metrics

import riata
from riata._workflow.fold_plan import FoldPlan
from riata._workflow.losses import hazards
from tests.workflow.synthetic import BY_LOSS, FEATURES, design, fit_outcome, note_kinds, outcomes

TABLE = outcomes()
X = design(TABLE)
POWERS = {"poisson": 1.0, "gamma": 2.0, "tweedie": 1.3}


def parameters(model):
    """Return the intercepts, and the coefficients as outputs x terms."""
    found = model.to_dict()
    if found["loss"] != "multinomial":
        return np.array([found["intercept"]]), np.array([[*found["coefficients"].values()]])
    by_class = [[*found["coefficients"][label].values()] for label in found["classes"]]
    return np.array([found["intercept"][label] for label in found["classes"]]), np.array(by_class)


def residuals(model, table, offsets=0.0):
    """Return minus the loss's slope in each linear value, as outputs x rows."""
    found, (intercepts, coefs) = model.to_dict(), parameters(model)
    loss, y = found["loss"], table[found["target"]].to_numpy()
    eta = intercepts[:, None] + coefs @ design(table).T + offsets
    if "exposure" in BY_LOSS.get(loss, ()):
        eta += np.log(table["years"].to_numpy())
    if loss == "logistic":
        return (y == found["classes"][1]) - special.expit(eta)
    if loss == "multinomial":
        return (y == np.array(found["classes"])[:, None]) - special.softmax(eta, axis=0)
    if loss in POWERS:
        return (y - np.exp(eta)) * np.exp(eta) ** (1 - POWERS[loss])
    if loss == "cox":
        return efron_residuals(y, table["died"].to_numpy(), np.exp(eta[0]))[None]
    delta = found.get("delta", np.inf)
    return np.clip(y - eta, -delta, delta)


def efron_residuals(times, events, risks):
    result = events.astype(float)
    for time in np.unique(times[events]):
        tied = events & (times == time)
        for gone in range(tied.sum()):
            at_risk = risks * ((times >= time) - tied * gone / tied.sum())
            result -= at_risk / at_risk.sum()
    return result


def pulls(model, table, weights=None, offsets=0.0):
    """Return minus the gradient of the smooth part, for standardised terms, in units of alpha."""
    found, coefs, terms = model.to_dict(), parameters(model)[1], design(table)
    shares = np.ones(len(terms)) if weights is None else weights
    shares = shares / shares.sum()
    centred = terms - shares @ terms
    scales, weighted = np.sqrt(shares @ centred**2), residuals(model, table, offsets) * shares
    np.testing.assert_allclose(weighted.sum(axis=1), 0, atol=1e-7)
    return weighted @ centred / scales / found["alpha"] - (1 - found["l1_ratio"]) * coefs * scales


def assert_optimal(model, table, weights=None, offsets=0.0):
    coefs, l1_ratio = parameters(model)[1], model.to_dict()["l1_ratio"]
    pull = pulls(model, table, weights, offsets)
    assert coefs.any()
    np.testing.assert_allclose(pull[coefs != 0], l1_ratio * np.sign(coefs[coefs != 0]), atol=1e-4)
    assert (np.abs(pull[coefs == 0]) <= l1_ratio + 1e-4).all()


@pytest.mark.parametrize("penalty", ["lasso", "elastic-net", "ridge"])
@pytest.mark.parametrize("loss", BY_LOSS)
def test_the_chosen_model_is_the_optimum_of_its_objective(loss, penalty):
    model = fit_outcome(TABLE, loss, penalty=penalty)
    assert (model.to_dict()["loss"], model.to_dict()["converged"]) == (loss, True)
    assert_optimal(model, TABLE)


@pytest.mark.parametrize("loss", ["logistic", "multinomial", "poisson", "huber"])
def test_weights_are_in_the_objective(loss):
    model = fit_outcome(TABLE, loss, weight="w", alpha=0.01)
    assert_optimal(model, TABLE, TABLE["w"].to_numpy())


@pytest.mark.parametrize("loss", ["logistic", "poisson", "huber", "cox"])
def test_an_offset_is_added_to_the_linear_value(loss):
    model = fit_outcome(TABLE, loss, offset="shift", alpha=0.01)
    assert_optimal(model, TABLE, offsets=TABLE["shift"].to_numpy())


@pytest.mark.parametrize("folds", [3, "loo"])
def test_under_squared_loss_an_offset_comes_off_the_target(folds):
    options = {"features": FEATURES, "penalty": "lasso", "folds": folds, "transform": "none"}
    model = riata.fit(TABLE, "cost", offset="shift", **options)
    plain = riata.fit(TABLE.with_columns(pl.col("cost") - pl.col("shift")), "cost", **options)
    np.testing.assert_allclose(model.predict(TABLE), plain.predict(TABLE) + TABLE["shift"])
    for key in ("cv", "baseline"):
        assert model.to_dict()[key]["rmse"] == pytest.approx(plain.to_dict()[key]["rmse"])


def held_out_predictions(loss, alpha, predict):
    """Return each row's fold, and its prediction by a model of the other folds."""
    batch = type("Batch", (), {"rows": np.arange(len(TABLE))})
    folds = FoldPlan("shuffled", 3, 0).parts(batch)
    parts = [
        predict(fit_outcome(TABLE.filter(folds != k), loss, alpha=alpha), TABLE.filter(folds == k))
        for k in range(3)
    ]
    return folds, np.concatenate(parts)[np.argsort(np.argsort(folds, kind="stable"))]


@pytest.mark.parametrize("loss", ["logistic", "multinomial"])
def test_held_out_scores_of_classes_are_those_of_refits(loss):
    model = fit_outcome(TABLE, loss)
    found = model.to_dict()
    folds, chances = held_out_predictions(loss, found["alpha"], riata.Model.predict_proba)
    y = np.searchsorted(found["classes"], TABLE[found["target"]].to_numpy())
    expected = {
        "log_loss": metrics.log_loss(y, chances),
        "accuracy": metrics.accuracy_score(y, chances.argmax(axis=1)),
    }
    if loss == "logistic":
        trained_shares = np.array([y[folds != fold].mean() for fold in folds])
        added = special.logit(chances[:, 1]) - special.logit(trained_shares)
        expected["auc"] = metrics.roc_auc_score(y, added)
        expected["brier"] = metrics.brier_score_loss(y, chances[:, 1])
        assert found["baseline"]["auc"] == 0.5
    assert found["cv"] == pytest.approx(expected, rel=1e-6)
    shares = np.bincount(y) / len(y)
    assert found["baseline"]["log_loss"] == pytest.approx(special.entr(shares).sum(), rel=0.02)
    confusion = model._fitted.validation.diagnostics.confusion
    np.testing.assert_array_equal(confusion, metrics.confusion_matrix(y, chances.argmax(axis=1)))


@pytest.mark.parametrize("loss", POWERS)
def test_held_out_scores_of_amounts_are_those_of_refits(loss):
    found, power = fit_outcome(TABLE, loss).to_dict(), POWERS[loss]
    _, means = held_out_predictions(loss, found["alpha"], riata.Model.predict)
    y = TABLE[found["target"]].to_numpy()
    years = TABLE["years"].to_numpy() if "exposure" in BY_LOSS[loss] else np.ones(len(y))
    rate = y @ years ** (1 - power) / (years ** (2 - power)).sum()
    own, null = (metrics.mean_tweedie_deviance(y, m, power=power) for m in (means, rate * years))
    expected = {"deviance": own, "d2": 1 - own / null, "mae": np.abs(y - means).mean()}
    assert found["cv"] == pytest.approx(expected, rel=1e-6)


def test_held_out_concordance_compares_rows_of_one_fold():
    found = fit_outcome(TABLE, "cox").to_dict()
    folds, risks = held_out_predictions("cox", found["alpha"], riata.Model.predict)
    days, died = TABLE["days"].to_numpy(), TABLE["died"].to_numpy()
    outlasts = (days > days[:, None]) | ((days == days[:, None]) & ~died)
    pairs = died[:, None] & outlasts & (folds == folds[:, None])
    assert found["cv"]["concordance"] == pytest.approx((risks[:, None] > risks)[pairs].mean())
    assert found["baseline"] == {"concordance": 0.5}


@pytest.mark.parametrize("loss", [loss for loss in BY_LOSS if loss != "cox"])
def test_leaving_one_out_scores_much_as_ten_folds_do(loss):
    by_rows, by_folds = (fit_outcome(TABLE, loss, folds=k).to_dict() for k in ("loo", 10))
    assert by_rows["cv"] == pytest.approx(by_folds["cv"], rel=0.08)
    key = next(key for key in ("log_loss", "deviance", "mae") if key in by_rows["cv"])
    assert by_rows["baseline"][key] == pytest.approx(by_folds["baseline"][key], rel=0.02)


def test_survival_follows_from_the_hazard_of_the_average_row():
    table = TABLE.with_columns(pl.col("days") + np.linspace(0, 0.5, len(TABLE)))  # No ties.
    model = fit_outcome(table, "cox", offset="shift", features=["x", "z"], strata="area")
    risks, days, died = model.predict(table), table["days"].to_numpy(), table["died"].to_numpy()
    assert np.log(risks).mean() == pytest.approx(table["shift"].mean())
    together = table["area"].to_numpy() == table["area"].to_numpy()[:, None]
    steps = died * (days <= 30) / ((together & (days >= days[:, None])) @ risks)
    survival = model.predict(table, at=[30])["survival:30"]
    np.testing.assert_allclose(survival, np.exp(-risks * (together @ steps)))


def test_a_long_hazard_is_thinned_and_says_so(monkeypatch):
    table = TABLE.with_columns(pl.col("days") + np.linspace(0, 0.5, len(TABLE)))
    whole = fit_outcome(table, "cox", alpha=0.01)
    monkeypatch.setattr(hazards, "MOST_STEPS", 100)
    thinned = fit_outcome(table, "cox", alpha=0.01)
    assert note_kinds(thinned) - note_kinds(whole) == {("hazard", "days")}
    ours, exact = (each.predict(table, at=[30])["survival:30"] for each in (thinned, whole))
    np.testing.assert_allclose(ours, exact, atol=0.02)


def test_the_positive_class_reverses_the_coefficients():
    usual, other = (fit_outcome(TABLE, "logistic", positive_class=c) for c in (None, "NO"))
    assert (usual.to_dict()["classes"], other.to_dict()["classes"]) == (
        ["no", "yes"],
        ["yes", "no"],
    )
    np.testing.assert_allclose(parameters(other)[1], -parameters(usual)[1], atol=1e-6)


@pytest.mark.parametrize("loss", ["logistic", "multinomial", "poisson", "cox"])
def test_noise_is_said_to_be_no_better_than_the_baseline(loss):
    assert ("baseline", None) in note_kinds(fit_outcome(TABLE, loss, features=["noise"], folds=10))
    assert ("baseline", None) not in note_kinds(fit_outcome(TABLE, loss, folds=10))


@pytest.mark.parametrize("loss", BY_LOSS)
def test_halves_keep_real_columns_and_seldom_noise(loss):
    model = fit_outcome(TABLE, loss, folds=6)
    frequency = model._fitted.stability.frequency
    assert frequency["x"] == frequency["z"] == 1 > 0.6 > frequency["noise"]
    assert next(iter(model.to_dict()["importance"])) in ("x", "z")


def test_a_class_of_one_row_has_finite_scores_and_a_note():
    table = TABLE.with_columns(TABLE["plan"].scatter(7, "tin"))
    model = fit_outcome(table, "multinomial")
    json.dumps(model.to_dict(), allow_nan=False)
    assert any("tin" in note["message"] for note in model.to_dict()["notes"])


@pytest.mark.parametrize("options", [{"time": "row"}, {}, {"folds": "loo"}], ids=str)
def test_a_model_with_no_column_has_an_auc_of_a_half(options):
    rising = np.random.default_rng(0).random(len(TABLE)) < np.linspace(0.1, 0.9, len(TABLE))
    table = TABLE.with_row_index("row").with_columns(churn=rising)
    assert fit_outcome(table, "logistic", alpha=10.0, **options).to_dict()["cv"]["auc"] == 0.5


@pytest.mark.parametrize("loss", ["logistic", "poisson", "tweedie", "cox"])
def test_a_fold_with_nothing_to_learn_from_is_skipped_and_said(loss):
    late = pl.col("row") >= len(TABLE) // 4
    table = TABLE.with_row_index("row").with_columns(
        pl.col("claims", "paid") * late,
        pl.col("died") & late,
        churn=late & (pl.col("churn") == "yes"),
    )
    model = fit_outcome(table, loss, time="row")
    assert ("folds", BY_LOSS[loss]["target"]) in note_kinds(model)
    assert model._fitted.validation.folds == 2
    assert model.to_dict()["cv"].get("d2", 1) > 0
    assert model.to_dict()["cv"].get("log_loss", 0) < 1


def test_matched_pairs_stay_in_one_fold():
    table = TABLE.with_columns(pair=np.arange(len(TABLE)) // 2)
    model = fit_outcome(table, "cox", strata="pair", folds=None)
    assert 'grouped by "pair"' in model.summary()
    assert 0.6 < model.to_dict()["cv"]["concordance"] < 0.9


def test_few_cases_alone_bring_no_note_on_the_folds():
    table = TABLE.head(200).with_columns(churn=pl.col("x") > 14)
    assert (
        not {"rare-class", "folds"}
        & dict(note_kinds(fit_outcome(table, "logistic", folds=10))).keys()
    )


def test_a_long_exposure_is_not_taken_for_a_wrong_value():
    model = fit_outcome(TABLE, "poisson")
    with pytest.warns(UserWarning, match='"years" is far outside') as caught:
        model.predict(TABLE.with_columns(years=1_000))
    assert len(caught) == 1


def test_an_offset_that_is_no_log_is_refused():
    with pytest.raises(ValueError, match=r'"days" goes to .*--exposure'):
        fit_outcome(TABLE.with_columns(pl.col("days") + 100), "poisson", offset="days")


def test_gradient_descent_reaches_the_same_model():
    exact, descended = (fit_outcome(TABLE, "logistic", solver=s) for s in ("auto", "gd"))
    assert descended.to_dict()["solver"] == "gd"
    np.testing.assert_allclose(
        descended.predict_proba(TABLE), exact.predict_proba(TABLE), atol=2e-3
    )


def test_one_group_and_a_given_alpha_still_have_a_fit():
    table = TABLE.with_columns(shop=pl.lit("a"))
    model = fit_outcome(table, "poisson", group="shop", alpha=0.01, folds=None)
    assert model.to_dict()["cv"] is None
    assert_optimal(model, table)


@pytest.mark.parametrize("loss", BY_LOSS)
def test_a_saved_model_is_the_same_model(tmp_path, loss):
    model = fit_outcome(TABLE, loss, test=outcomes(100, seed=1))
    model.save(tmp_path / "model.json")
    loaded = riata.load(tmp_path / "model.json")
    assert json.loads((tmp_path / "model.json").read_text())["version"] == 2
    assert (loaded.to_dict(), loaded.summary()) == (model.to_dict(), model.summary())
    np.testing.assert_array_equal(loaded.predict(TABLE), model.predict(TABLE))
    assert loaded.to_dict()["test"] == model.evaluate(outcomes(100, seed=1))


def test_a_fault_in_the_test_table_is_found_early_or_costs_no_fit():
    with pytest.raises(ValueError, match="years"):
        fit_outcome(TABLE, "poisson", test=TABLE.drop("years"))
    with pytest.warns(UserWarning, match='not scored.*"x"'):
        model = fit_outcome(TABLE, "poisson", test=TABLE.drop("x"))
    assert ("test", None) in note_kinds(model)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"loss": "probit"}, "--loss must be one of"),
        ({"loss": "huber", "exposure": "years"}, "--exposure belongs to --loss poisson"),
        ({"event": "died", "exposure": "years"}, "cannot go with --event"),
        ({"loss": "cox"}, "needs --event"),
        ({"strata": "area"}, "--strata needs --event"),
        ({"loss": "poisson", "power": 1.5}, "--power belongs to --loss tweedie"),
        ({"power": 3}, "--power must be a number from 1"),
        ({"loss": "poisson", "transform": "log"}, "--transform log is for squared loss"),
        ({"target": "churn", "relax": True}, "--relax is for squared loss only.*logistic"),
        ({"target": "plan", "increasing": "x"}, "one for each class"),
        ({"event": "died", "folds": "loo"}, "--folds loo cannot score"),
        ({"offset": "shift", "transform": "log"}, "--offset cannot go with"),
    ],
)
def test_flags_that_contradict_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        riata.fit(TABLE, **{"target": "days", "features": ["x", "z"]} | options)


class TestConstraints:
    @pytest.mark.parametrize("loss", BY_LOSS)
    def test_forced_columns_have_no_gradient_left(self, loss):
        model = fit_outcome(TABLE, loss, force=["noise", "area"], alpha=0.05)
        pull, coefs = pulls(model, TABLE), parameters(model)[1]
        np.testing.assert_allclose(pull[:, 2:], 0, atol=1e-4)
        assert coefs[:, 2].all()
        assert np.abs(pull[:, 0]).max() == pytest.approx(1, abs=1e-4)

    @pytest.mark.parametrize("folds", [3, "loo"])
    @pytest.mark.parametrize("penalty", ["lasso", "ridge"])
    def test_a_huge_alpha_leaves_least_squares_on_the_forced_columns(self, penalty, folds):
        options = {"features": FEATURES, "force": "z,area", "penalty": penalty, "folds": folds}
        model = riata.fit(TABLE, "size", alpha=1e12, **options)
        forced = X[:, [1, 3, 4, 5, 6]]
        expected = forced @ np.linalg.lstsq(forced, TABLE["size"].to_numpy())[0]
        np.testing.assert_allclose(model.predict(TABLE), expected, atol=1e-7)

    @pytest.mark.parametrize("penalty", [None, "ridge"])
    @pytest.mark.parametrize(
        "target", [{"target": "size"}, BY_LOSS["logistic"], BY_LOSS["cox"]], ids=str
    )
    def test_a_wrong_direction_removes_an_effect_and_a_right_one_keeps_it(self, target, penalty):
        model = riata.fit(
            TABLE, features=FEATURES, increasing="x,z", penalty=penalty, folds=3, **target
        )
        coefs = model.to_dict()["coefficients"]
        assert coefs["x"] > 0 == coefs["z"]
        assert {column for kind, column in note_kinds(model) if kind == "direction"} == {"z"}

    def test_decreasing_bounds_from_above(self):
        coefs = fit_outcome(TABLE, "poisson", decreasing=["x", "z"]).to_dict()["coefficients"]
        assert coefs["z"] < 0 == coefs["x"]

    def test_a_forced_column_that_separates_is_no_silent_large_number(self, tmp_path):
        table = TABLE.with_columns(
            z=pl.col("z").abs() * (2 * (pl.col("churn") == "yes").cast(int) - 1)
        )
        with pytest.warns(Warning, match="separation"):
            model = fit_outcome(table, "logistic", force="z")
        model.save(tmp_path / "model.json")
        assert not model.to_dict()["converged"]
        assert "separation" in " ".join(note["message"] for note in model.to_dict()["notes"])

    @pytest.mark.parametrize("loss", ["logistic", "multinomial", "poisson", "cox"])
    def test_a_forced_level_of_one_outcome_is_named_and_spoils_no_other_effect(self, loss):
        confounded = TABLE.with_columns(pl.col("x") + 6 * (pl.col("area") == "south"))
        lone = confounded.head(1).with_columns(
            area=pl.lit("zoo"), claims=pl.col("claims") * 0, died=False
        )
        options = {"force": "area", "features": ["x", "area"], "alpha": 1e-5}
        with pytest.warns(Warning, match="separation"):
            model = fit_outcome(pl.concat([confounded, lone]), loss, **options)
        predict = riata.Model.predict_proba if model.classes else riata.Model.predict
        ours, clean = (
            predict(m, confounded) for m in (model, fit_outcome(confounded, loss, **options))
        )
        np.testing.assert_allclose(ours / ours.mean(), clean / clean.mean(), rtol=1e-3)
        assert 'separation: "area=zoo" all' in " ".join(
            n["message"] for n in model.to_dict()["notes"]
        )
