"""Store what this version writes, and what it predicts from that, for later versions to match.

Run `python -m tests.releases.freeze` once, at a release. Every row here is made up.
"""

import json
import pickle
import warnings
from pathlib import Path

import numpy as np
import polars as pl

import riata
from tests.releases.interface import command_interface, promised_interface

LEVEL = 0.9
TRAINING_ROWS, NEW_ROWS = 240, 12
MANY_TARGETS = 40
MODELS = {
    "raw": {"target": "margin", "exclude": "price,sold", "missing": "-999", "weight": "weight"},
    "log": {"target": "price", "exclude": "margin,sold,weight", "transform": "log"},
    "dates": {"target": "price", "exclude": "margin,weight", "time": "sold", "transform": "log"},
    "ridge": {"target": "margin", "exclude": "price,weight", "penalty": "ridge", "alpha": 3.0},
}


def shop_table(n_rows, seed):
    random = np.random.default_rng(seed)
    size, day = random.normal(100, 20, n_rows), random.integers(0, 1_400, n_rows)
    area = random.integers(0, 3, n_rows)
    garden, noise = random.normal(size=(2, n_rows))
    linear = 0.01 * size + 0.2 * area + day / 2_000 + 0.1 * garden + 0.05 * noise
    return pl.DataFrame(
        {
            "size": size.round(1),
            "area": np.array(["east", "North", "南区"])[area],
            "garden": [None if i % 9 == 0 else f"{x:.2f}" for i, x in enumerate(garden)],
            "rooms": np.where(np.arange(n_rows) % 11, random.integers(1, 6, n_rows), -999),
            "fee": [f"${fee:,}" for fee in random.integers(900, 3_000, n_rows)],
            "load": [f"{load} kg" for load in random.integers(10, 90, n_rows)],
            "lift": random.choice(["yes", "no"], n_rows),
            "sold": (np.datetime64("2019-01-01") + day).astype(str),
            "weight": random.integers(1, 4, n_rows),
            "price": np.exp(9 + linear).round(),
            "margin": (50 * linear - 80).round(2),
        }
    )


def new_rows():
    """Return ordinary rows, and rows with a wild value, an unseen level and a later date."""
    rows = shop_table(NEW_ROWS, seed=1).drop("price", "margin", "weight")
    rows[0, "size"], rows[1, "size"], rows[2, "area"] = 5_000.0, -5_000.0, "west"
    rows[3, "sold"], rows[4, "sold"], rows[5, "area"] = "2035-06-01", None, " NORTH "
    return rows


def freeze_models(folder):
    new_rows().write_csv(folder / "new-rows.csv")
    expected = {}
    for name, options in MODELS.items():
        model = riata.fit(shop_table(TRAINING_ROWS, seed=0), **options)
        model.save(folder / f"{name}.model.json")
        predicted = model.predict(folder / "new-rows.csv", LEVEL).to_dict(as_series=False)
        expected[name] = {"predicted": predicted, "overview": model.to_dict()}
    return expected


OUTCOME_MODELS = {
    "uneven": {"target": "cost", "transform": "none"},
    "offset": {"target": "margin", "offset": "years"},
    "huber": {"target": "margin", "loss": "huber", "increasing": "size"},
    "logistic": {"target": "churn", "positive_class": "left", "force": "area"},
    "multinomial": {"target": "plan"},
    "whole-columns": {"target": "plan", "whole_columns": True},
    "curves": {"target": "churn", "curve": "size", "interact": "garden:area", "alpha": 0.005},
    "poisson": {"target": "claims", "exposure": "years"},
    "gamma": {"target": "cost", "loss": "gamma"},
    "tweedie": {"target": "paid", "power": 1.4, "exposure": "years"},
    "cox": {"target": "days", "event": "died", "strata": "lift"},
}
TIMES = [5, 20]


def outcome_table(n_rows, seed):
    """Return the shops with an outcome of every kind."""
    table, random = shop_table(n_rows, seed), np.random.default_rng(seed + 100)
    eta, years = table["margin"].to_numpy() / 20, random.uniform(0.2, 2, n_rows).round(2)
    claims, wait = random.poisson(years * np.exp(eta)), random.exponential(20 * np.exp(-eta))
    plans = (np.outer(eta, [-1, 0, 1]) + random.gumbel(size=(n_rows, 3))).argmax(axis=1)
    return table.with_columns(
        years=years,
        churn=np.where(eta > random.logistic(size=n_rows), "left", "stayed"),
        plan=np.array(["basic", 'O\'Neil "plus"', "金"])[plans],
        claims=claims,
        cost=random.gamma(4, np.exp(eta)).round(3),
        paid=random.gamma(claims, 2.0).round(2),
        days=np.ceil(np.minimum(wait, 30)),
        died=wait < 30,
    )


def outcome_predictions(model, rows):
    is_cox = model.to_dict()["loss"] == "cox"
    frame = model.predict(rows, at=TIMES) if is_cox else model.predict(rows, LEVEL)
    return frame.to_dict(as_series=False)


def freeze_outcome_models(folder):
    """Store a file of format 2 for each loss."""
    rows, expected = outcome_table(NEW_ROWS, seed=1), {}
    rows.write_csv(folder / "outcome-rows.csv")
    for name, options in OUTCOME_MODELS.items():
        shared = {"features": "size,area,garden", "penalty": "lasso", "folds": 3}
        test = rows if name == "logistic" else None
        model = riata.fit(outcome_table(2 * TRAINING_ROWS, seed=0), test=test, **shared, **options)
        model.save(folder / f"{name}.model.json")
        (folder / f"{name}.model.pickle").write_bytes(pickle.dumps(model))
        predicted = outcome_predictions(model, folder / "outcome-rows.csv")
        expected[name] = {"predicted": predicted, "overview": model.to_dict()}
    write_json(folder / "outcomes.json", expected)


def arrays(n_rows, n_columns):
    random = np.random.default_rng(n_columns)
    X = random.normal(size=(n_rows, n_columns))
    Y = X[:, :3] @ [[3.0, 1.0], [-2.0, 0.0], [1.5, -1.0]] + random.normal(size=(n_rows, 2))
    return X.round(3), Y.round(3)


def fitted_objects(X, Y):
    """Return each kind of object that a user may pickle, in each state that it may hold."""
    y, descent = Y[:, 0], riata.solvers
    frame = pl.DataFrame(X, schema=[f"x{j}" for j in range(X.shape[1])], orient="row")
    return {
        "lasso": riata.Lasso(0.1).fit(X, y),
        "lasso-of-a-frame": riata.Lasso(0.1, standardize=True).fit(frame, y),
        "lasso-in-batches": riata.Lasso(0.1).partial_fit(X[:20], y[:20]),
        "lasso-by-descent": riata.Lasso(0.1, solver=descent.GradientDescent()).fit(X, y),
        "ridge": riata.Ridge(2.0).fit(X, Y),
        "elastic-net": riata.ElasticNet(0.1, bounds=(-1.0, None)).fit(X, y),
        "lasso-cv": riata.LassoCV(alphas=8, cv=4, rule="1se").fit(X, y),
        "lasso-cv-relaxed": riata.LassoCV(alphas=8, cv=4, relax=True).fit(X, y),
        "lasso-cv-loo": riata.LassoCV(alphas=8, cv="loo").fit(X, y),
        "elastic-net-cv": riata.ElasticNetCV(l1_ratio=[0.3, 0.9], alphas=8, cv=4).fit(X, y),
        "ridge-cv": riata.RidgeCV(store_cv_results=True).fit(X, y),
        "ridge-cv-of-targets": riata.RidgeCV(cv=4).fit(X, Y),
        "lasso-ic": riata.LassoIC(alphas=8).fit(X, y),
        "path": riata.fit_path(X, y, alphas=8),
        "path-of-targets": riata.fit_path(frame, Y, l1_ratio=0.5, alphas=8),
    }


def loss_objects(X, Y):
    """Return each estimator of groups or of another loss, unfitted, with the target it takes."""
    y, groups, losses = Y[:, 0], [0, 0, 1, 1, 2, 2], riata.losses
    counts, labels = np.abs(y).round(), np.array(["a", "b", "c"])[np.digitize(y, [-1.5, 1.5])]
    times = np.column_stack([np.exp(-y / 4), Y[:, 1] > -1])
    search = {"alphas": 5, "eps": 0.05, "cv": 3}
    return {
        "group-lasso": (riata.GroupLasso(0.3, groups, within_ratio=0.2), y),
        "group-lasso-cv": (riata.GroupLassoCV(groups, adaptive=True, **search), y),
        "multi-task-lasso": (riata.MultiTaskLasso(0.1), Y),
        "multi-task-net": (riata.MultiTaskElasticNet(0.1), Y),
        "multi-task-lasso-cv": (riata.MultiTaskLassoCV(**search), Y),
        "multi-task-net-cv": (riata.MultiTaskElasticNetCV(**search), Y),
        "logistic": (riata.LogisticRegression(), y > 0),
        "multinomial": (riata.LogisticRegression(l1_ratio=1, grouped=True), labels),
        "logistic-cv": (riata.LogisticRegressionCV(Cs=[0.1, 1.0], cv=3), labels),
        "poisson": (riata.PoissonRegressor(), counts),
        "gamma": (riata.GammaRegressor(), counts + 1),
        "tweedie": (riata.TweedieRegressor(power=3), counts + 1),
        "huber": (riata.GLM(losses.Huber()), y),
        "glm-cv": (riata.GLMCV(losses.Tweedie(1.3), **search), counts),
        "glm-cv-squared": (riata.GLMCV(**search), y),
        "cox": (riata.CoxRegressor(0.05), times),
        "cox-cv": (riata.CoxRegressorCV(**search), times),
    }


def freeze_loss_pickles(folder, X, Y):
    things = {name: (each.fit(X, y), y) for name, (each, y) in loss_objects(X, Y).items()}
    grouped, times = riata.losses.Multinomial(grouped=True), things["cox"][1]
    things["path-of-classes"] = riata.fit_path(X, Y[:, 0] > 0, loss=grouped, alphas=4), None
    things["path-of-times"] = riata.fit_path(X, times, loss="cox", alphas=4, eps=0.1), None
    expected = {}
    for name, (thing, y) in things.items():
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(thing))
        expected[name] = {
            "y": None if y is None else y.tolist(),
            "predicted": thing.predict(X[:NEW_ROWS]).tolist(),
            "attributes": public_values(thing),
        }
    return expected


def freeze_inference(folder, X, Y):
    results = {
        "debiased": riata.debias(X, Y[:, 0]),
        "stable": riata.stability_selection(X, Y[:, 0], random_state=0),
    }
    for name, result in results.items():
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(result))
    return {
        name: {field: np.asarray(value).tolist() for field, value in vars(result).items()}
        for name, result in results.items()
    }


def public_values(thing):
    """Return the fitted attributes that are numbers, or arrays of them."""
    names = ("alphas", "coefs", "intercepts", "gaps", "converged")
    if not isinstance(thing, riata.Path):
        names = [name for name in vars(thing) if name.endswith("_") and name[0] != "_"]
    values = {name: np.asarray(getattr(thing, name)) for name in names}
    return {name: value.tolist() for name, value in values.items() if value.dtype.kind in "bif"}


def freeze_pickles(folder, X, Y):
    expected = {}
    for name, thing in fitted_objects(X, Y).items():
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(thing))
        predicted = thing.predict(X[:NEW_ROWS]).tolist()
        expected[name] = {"predicted": predicted, "attributes": public_values(thing)}
    return expected


def freeze_results(folder, X, Y):
    """Store the other things that a user may pickle, each with what it shows."""
    model = riata.fit(shop_table(TRAINING_ROWS, seed=0), **MODELS["log"])
    comparison = riata.compare(X, Y[:, 0], alpha=0.1, max_iter=5)
    many_targets = X @ np.random.default_rng(0).normal(size=(X.shape[1], MANY_TARGETS))
    ridge = riata.RidgeCV().fit(X, many_targets)  # Its path is solved on first use.
    results = {
        "model": (pickle.dumps(model), model.to_dict()),
        "comparison": (pickle.dumps(comparison), comparison.to_json()),
        "unsolved-path": (pickle.dumps(ridge), ridge.path_.predict(X[:1]).tolist()),
    }
    for name, (pickled, _) in results.items():
        (folder / f"{name}.pickle").write_bytes(pickled)
    return {name: shown for name, (_, shown) in results.items()}


def freeze_moments(folder, X, Y):
    moments = riata.Moments.of(X, Y[:, 0], np.arange(len(X)) % 3 + 1)
    moments.save(folder / "moments.npz")
    (folder / "moments.pickle").write_bytes(pickle.dumps(moments))
    path = riata.fit_path(moments, alphas=5)
    return {"n_rows": moments.n_rows, "predicted": path.predict(X[:NEW_ROWS]).tolist()}


def write_json(path, entries):
    """Write one entry to a line."""
    lines = [f"{json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items()]
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def main():
    folder = Path(__file__).with_name(riata.__version__)
    folder.mkdir()  # A release that is frozen stays as it is.
    warnings.simplefilter("ignore", UserWarning)
    X, Y = arrays(40, 6)
    write_json(folder / "arrays.json", {"X": X.tolist(), "Y": Y.tolist()})
    write_json(folder / "models.json", freeze_models(folder))
    freeze_outcome_models(folder)
    write_json(folder / "pickles.json", freeze_pickles(folder, X, Y))
    write_json(folder / "loss-pickles.json", freeze_loss_pickles(folder, X, Y))
    write_json(folder / "inference.json", freeze_inference(folder, X, Y))
    write_json(folder / "results.json", freeze_results(folder, X, Y))
    write_json(folder / "moments.json", freeze_moments(folder, X, Y))
    write_json(folder / "python.json", promised_interface())
    write_json(folder / "command.json", command_interface())


if __name__ == "__main__":
    main()
