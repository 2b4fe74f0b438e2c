"""Fitted models for the tests of the summary and the report."""

from functools import cache
from importlib.resources import files

import numpy as np
import polars as pl

import riata

HOUSES = files("riata._cli") / "houses.csv"
HOSTILE = ["<script>alert(1)</script>", "a\"b'; --", "$x^2$", "[bold]", "=1+1", "{{ 7*7 }}"]
ESCAPE = "\x1b[2Jwipe\u202e"


@cache
def houses(**options):
    return riata.fit(HOUSES, "price", **options)


@cache
def exact():
    """Least squares on y = 10 + 0.5 size + 7 (city is Rome) - 3 (city is Bern), with no noise."""
    size = np.arange(60.0) % 41
    city = np.array(["Oslo"] * 30 + ["Rome"] * 20 + ["Bern"] * 10)
    y = 10 + 0.5 * size + 7 * (city == "Rome") - 3 * (city == "Bern")
    return riata.fit(pl.DataFrame({"size": size, "city": city, "y": y}), "y", alpha=0)


@cache
def hostile():
    rng = np.random.default_rng(0)
    columns = {name: rng.normal(size=120) for name in [*HOSTILE, ESCAPE, "建筑面积" * 8]}
    levels = ["</td><img src=x>", "海淀区" * 9, ESCAPE]
    level = rng.integers(3, size=120)
    y = sum(columns.values()) + 3 * level + rng.normal(size=120)
    others = {"区域": np.array(levels)[level], "<b>same</b>": 1, "</title><i>总价": y}
    return riata.fit(pl.DataFrame(columns | others), "</title><i>总价")


@cache
def crowded():
    """Hundreds of columns with gaps, and one with thousands of levels."""
    rng = np.random.default_rng(1)
    X = rng.normal(size=(4_000, 320))
    y = X.sum(axis=1) + np.repeat(rng.normal(0, 20, size=len(X) // 2), 2)
    X[0] = np.nan
    frame = pl.DataFrame(X).with_columns(y=y, shop=pl.Series(f"s{k // 2}" for k in range(len(X))))
    return riata.fit(frame, "y", categorical="shop", penalty="ridge", alpha=1.0, folds=2)


QUICK = {"penalty": "lasso", "folds": 3}
CITIES = {"Oslo": 0.0, "Rome": 0.9, "Bern": -0.7}


@cache
def outcomes(seed=0, rows=600):
    """An outcome of each kind, which rises with `age`, falls with `dose` and depends on `city`."""
    rng = np.random.default_rng(seed)
    age, dose = rng.normal(50, 12, rows), rng.normal(5, 2, rows)
    city = rng.choice(list(CITIES), rows, p=[0.5, 0.3, 0.2])
    risk = 0.06 * (age - 50) - 0.2 * (dose - 5) + np.array([CITIES[name] for name in city])
    years, wait = rng.uniform(0.5, 2, rows), 400 * rng.exponential(np.exp(-risk))
    scores = np.array([risk + 0.5, 0 * risk + 1, -risk]) + rng.gumbel(size=(3, rows))
    return pl.DataFrame(
        {
            "age": age,
            "dose": dose,
            "city": city,
            "left": np.where(risk + rng.logistic(size=rows) > 0.5, "yes", "no"),
            "plan": np.array(["gold", "silver", "tin"])[scores.argmax(axis=0)],
            "years": years,
            "claims": rng.poisson(0.5 * years * np.exp(risk)),
            "cost": rng.gamma(2, 100 * np.exp(risk)),
            "score": 10 * risk + rng.standard_t(2, rows),
            "days": np.minimum(wait, 900),
            "died": (wait < 900).astype(int),
        }
    )


LOSSES = {
    "logistic": {"target": "left"},
    "multinomial": {"target": "plan"},
    "poisson": {"target": "claims", "exposure": "years"},
    "gamma": {"target": "cost", "loss": "gamma"},
    "tweedie": {"target": "cost", "loss": "tweedie", "power": 1.3},
    "huber": {"target": "score", "loss": "huber"},
    "cox": {"target": "days", "event": "died"},
}


@cache
def of_loss(name, **options):
    return riata.fit(outcomes(), features="age,dose,city", **(QUICK | LOSSES[name] | options))


@cache
def many_classes(count):
    """Classes with long, wide and hostile names, which lie around a circle."""
    rng = np.random.default_rng(0)
    names = [*HOSTILE, ESCAPE, "海淀区" * 9, *(f"a long name {'x' * 70} {k}" for k in range(count))]
    place = np.arange(12 * max(count, 20)) % count
    angle = 2 * np.pi * place / count + rng.normal(0, 0.5, len(place))
    half = np.where(np.sin(angle + 1) > 0, "north " * 9, "</td><img src=x>")
    columns = {"across " * 9: np.cos(angle), "<i>up": np.sin(angle), "区域" * 20: half}
    frame = pl.DataFrame(columns | {"y": np.array(names)[place]})
    return riata.fit(frame, "y", loss="multinomial", alpha=0.002, **QUICK)
