"""Made-up tables with a known truth."""

from dataclasses import is_dataclass

import numpy as np
import polars as pl

import riata

AREA_EFFECTS = {"east": 0.0, "north": 12.0, "south": -7.0, "west": 4.0}


def sales(n_rows=400, seed=0, noise=3.0):
    """Return numbers, a category and gaps, with a price that is linear in them."""
    random = np.random.default_rng(seed)
    size, age = random.normal(100, 20, n_rows), random.uniform(0, 50, n_rows)
    area = random.choice(list(AREA_EFFECTS), n_rows)
    effect = np.array([AREA_EFFECTS[name] for name in area])
    price = 0.8 * size - 0.5 * age + effect - 60 + random.normal(0, noise, n_rows)
    garden = np.where(random.random(n_rows) < 0.1, np.nan, random.normal(size=n_rows))
    columns = {"size": size, "age": age, "area": area, "garden": garden, "price": price}
    return pl.DataFrame(columns).fill_nan(None)


def growth(n_rows=600, seed=0):
    """Return a table whose target is linear on the log scale."""
    random = np.random.default_rng(seed)
    a, b = random.normal(size=(2, n_rows))
    return pl.DataFrame(
        {"a": a, "b": b, "y": np.exp(3 + a - b / 2 + random.normal(0, 0.2, n_rows))}
    )


def numbers(n_rows, n_columns, seed=0, signal=1.0):
    """Return Gaussian columns x0, x1, ... and a target y that depends on the first three."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(n_rows, n_columns))
    y = signal * (X[:, :3] @ [3.0, -2.0, 1.5]) + random.normal(size=n_rows)
    return pl.DataFrame(X, schema=[f"x{j}" for j in range(n_columns)], orient="row").with_columns(
        y=y
    )


def coefficients(model):
    return np.array(list(model.to_dict()["coefficients"].values()))


def note_kinds(model):
    return {(note["kind"], note["column"]) for note in model.to_dict()["notes"]}


def assert_same_model(model, expected):
    """Check that two routes through the same data made the same choices and the same fit."""
    found, wanted = model.to_dict(), expected.to_dict()
    for key in ("penalty", "transform", "rows_used", "rows_dropped", "columns"):
        assert found[key] == wanted[key]
    assert list(found["coefficients"]) == list(wanted["coefficients"])
    np.testing.assert_allclose(found["alpha"], wanted["alpha"], rtol=1e-10)
    np.testing.assert_allclose(found["intercept"], wanted["intercept"], rtol=1e-8, atol=1e-8)
    np.testing.assert_allclose(coefficients(model), coefficients(expected), rtol=1e-8, atol=1e-8)
    np.testing.assert_allclose([*found["cv"].values()], [*wanted["cv"].values()], rtol=1e-8)
    assert model._fitted.stability == expected._fitted.stability
    for part in ("calibration", "held_out"):
        ours, theirs = (numbers_in(getattr(each._fitted, part)) for each in (model, expected))
        np.testing.assert_allclose(ours, theirs, rtol=1e-7, atol=1e-7)


def numbers_in(data):
    """Return every number in some plain data, however it is nested."""
    if is_dataclass(data):
        data = vars(data)
    if isinstance(data, dict):
        data = list(data.values())
    if isinstance(data, tuple | list):
        return [number for part in data for number in numbers_in(part)]
    return [] if data is None or isinstance(data, str) else [data]


def outcomes(n_rows=400, seed=0):
    """Return features, and an outcome of each kind that is linear in them on its own scale."""
    random = np.random.default_rng(seed)
    x, z, noise = random.normal(size=(3, n_rows))
    area = random.choice(list(AREA_EFFECTS), n_rows)
    eta = 0.8 * x - 0.5 * z + np.array([AREA_EFFECTS[name] for name in area]) / 15
    years, wait = random.uniform(0.2, 2, n_rows), random.exponential(np.exp(-eta))
    cut_off = random.exponential(2, n_rows)
    utilities = np.column_stack([eta, z, np.zeros(n_rows)]) + random.gumbel(size=(n_rows, 3))
    claims = random.poisson(years * np.exp(eta))
    return pl.DataFrame(
        {
            "x": 10 + 3 * x,
            "z": z,
            "noise": noise,
            "area": area,
            "years": years,
            "shift": random.normal(0, 0.3, n_rows),
            "w": random.integers(0, 4, n_rows),
            "churn": np.where(eta > random.logistic(size=n_rows), "yes", "no"),
            "plan": np.array(["gold", "basic", "silver"])[utilities.argmax(axis=1)],
            "claims": claims,
            "cost": random.gamma(3, np.exp(eta) / 3),
            "paid": random.gamma(claims, 2.0),
            "size": eta + random.standard_t(2, n_rows) / 3,
            "days": np.ceil(50 * np.minimum(wait, cut_off)),
            "died": wait < cut_off,
        }
    )


FEATURES = ["x", "z", "noise", "area"]
# For each loss, the arguments that fit its outcome.
BY_LOSS = {
    "logistic": {"target": "churn"},
    "multinomial": {"target": "plan"},
    "poisson": {"target": "claims", "exposure": "years"},
    "gamma": {"target": "cost", "loss": "gamma"},
    "tweedie": {"target": "paid", "power": 1.3, "exposure": "years"},
    "huber": {"target": "size", "loss": "huber"},
    "cox": {"target": "days", "event": "died"},
}


def fit_outcome(data, loss, **options):
    options = {"features": FEATURES, "penalty": "lasso", "folds": 3} | BY_LOSS[loss] | options
    return riata.fit(data, **options)


def design(table):
    """Return the terms of `FEATURES`."""
    dummies = [table["area"].to_numpy() == area for area in AREA_EFFECTS]
    return np.column_stack([table.select("x", "z", "noise").to_numpy(), *dummies])
