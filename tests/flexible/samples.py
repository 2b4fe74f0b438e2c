"""Made-up tables whose truth bends, and a model's terms worked out from their names alone."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl

import riata
from tests.workflow.synthetic import BY_LOSS, FEATURES

LOSSES = {"squared": {"target": "size"}, **BY_LOSS}


def tent(age):
    """Rises to 45, is flat to 60, and then falls."""
    return (np.minimum(age, 45) - np.maximum(age - 60, 0)) / 10


def people(n_rows=2000, seed=0, noise=0.3):
    """`pay` bends with age, and its slope in `hours` depends on `sector`. `truth` has no noise."""
    random = np.random.default_rng(seed)
    age, hours = random.uniform(18, 80, n_rows), random.normal(40, 8, n_rows)
    sector = random.choice(["farm", "shop", "mill"], n_rows)
    truth = tent(age) + (hours - 40) / 8 * np.select([sector == "farm", sector == "mill"], [1, -1])
    columns = {"age": age, "hours": hours, "sector": sector, "noise": random.normal(size=n_rows)}
    return pl.DataFrame(columns | {"pay": truth + random.normal(0, noise, n_rows), "truth": truth})


def outcomes(n_rows=1500, seed=0):
    """The outcomes of `tests.workflow.synthetic`, with a bend in x and a pair of z and area."""
    random = np.random.default_rng(seed)
    x, z, noise = random.uniform(-2, 2, (3, n_rows))
    area = random.choice(["east", "north", "south"], n_rows)
    eta = 1.5 * (1 - np.abs(x)) + 0.8 * z * np.select([area == "east", area == "south"], [1, -1])
    years, wait = random.uniform(0.2, 2, n_rows), random.exponential(np.exp(-eta))
    utilities = np.column_stack([2 * eta, z, np.zeros(n_rows)]) + random.gumbel(size=(n_rows, 3))
    claims = random.poisson(years * np.exp(eta))
    return pl.DataFrame(
        {
            "x": 2000 + x,
            "z": z,
            "noise": np.where(random.random(n_rows) < 0.1, np.nan, noise),
            "area": area,
            "years": years,
            "w": random.integers(0, 4, n_rows),
            "churn": np.where(2 * eta > random.logistic(size=n_rows), "yes", "no"),
            "plan": np.array(["gold", "basic", "silver"])[utilities.argmax(axis=1)],
            "claims": claims,
            "cost": random.gamma(3, np.exp(eta) / 3),
            "paid": random.gamma(claims, 2.0),
            "size": eta + random.standard_t(2, n_rows) / 3,
            "days": np.ceil(50 * np.minimum(wait, 3)),
            "died": wait < 3,
        }
    )


def fit_outcome(data, loss, **options):
    return riata.fit(data, features=FEATURES, penalty="lasso", folds=3, **LOSSES[loss], **options)


def rides(n_rows=3000, seed=0):
    """Hourly counts with a rush at 8 on working days alone."""
    when = [datetime(2021, 1, 1) + timedelta(hours=hour) for hour in range(n_rows)]
    truth = np.array([5.0 * (t.hour == 8 and t.isoweekday() < 6) + (t.hour > 12) for t in when])
    noise = np.random.default_rng(seed).normal(0, 0.3, n_rows)
    return pl.DataFrame({"when": when, "rides": truth + noise, "truth": truth})


def term_values(term, table):
    """Return a term of numbers with no gaps and of categories, as the manual states it."""
    if " * " in term:
        return np.prod([term_values(factor, table) for factor in term.split(" * ")], axis=0)
    if term.startswith("any "):
        return np.ones(len(table))
    if "=" in term:
        column, level = term.split("=")
        return (table[column] == level).to_numpy().astype(float)
    column, _, ends = term.partition(":")
    if not ends:
        return table[column].to_numpy()
    start, end, *is_open = ends.split("..")
    height = (table[column].to_numpy() - float(start)) / (float(end) - float(start))
    return height.clip(0, None if is_open else 1)


def rmse(model, table):
    return float(np.sqrt(np.mean((model.predict(table) - table["truth"].to_numpy()) ** 2)))
