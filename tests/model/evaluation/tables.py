"""Small tables with an outcome of each kind, and models of them."""

from functools import cache

import numpy as np
import polars as pl

import riata

FEATURES = ["x", "z", "shop"]
OUTCOMES = {
    "amount": {},
    "bought": {},
    "grade": {},
    "claims": {"exposure": "years"},
    "days": {"event": "died", "strata": "site"},
}


def table(rows=400, seed=1):
    rng = np.random.default_rng(seed)
    x, z = rng.normal(size=(2, rows))
    shop = rng.choice(["east", "north", "west"], rows, p=[0.5, 0.3, 0.2])
    linear, years = x + 0.2 * z + (shop == "west"), rng.uniform(0.5, 2, rows)
    return pl.DataFrame(
        {
            "x": x,
            "z": z,
            "shop": shop,
            "amount": 10 + 3 * linear + rng.normal(size=rows),
            "bought": np.where(2 * linear > rng.logistic(size=rows), "Yes", "No"),
            "grade": np.array(["A", "B", "C"])[np.digitize(linear + rng.normal(size=rows), [0, 1])],
            "years": years,
            "claims": rng.poisson(years * np.exp(linear / 2)),
            "days": rng.exponential(np.exp(-linear)),
            "died": (rng.random(rows) < 0.7).astype(int),
            "site": rng.choice(["one", "two"], rows),
            "w": rng.integers(1, 4, rows),
            "week": rng.integers(0, 60, rows),
        }
    )


@cache
def model_of(target, **options):
    options = {"features": FEATURES, "penalty": "lasso", "folds": 3} | OUTCOMES[target] | options
    return riata.fit(table(600, seed=0), target, **options)


def notes(result):
    return {note["kind"]: note["message"] for note in result["notes"]}
