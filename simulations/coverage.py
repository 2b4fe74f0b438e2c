"""How wrong might this prediction be? The coverage of intervals for numbers, counts and amounts."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
import polars as pl

from simulations.figures import Figure
from simulations.fresh_rows import LEVEL, means_by_rank, predicted, read, splits

FIFTHS = ("lowest", "second", "middle", "fourth", "highest")
LOW, HIGH = 0.87, 0.93
# Each table's file, separator and target, and how many times its rows are shuffled.
TABLES = {
    "Ames": ("AmesHousing.txt", "\t", "SalePrice", 3),
    "California": ("california_housing.csv", ",", "median_house_value", 3),
}


def covered(rows: pl.DataFrame, target: str) -> np.ndarray:
    return rows[target].cast(float).is_between(rows["lower"], rows["upper"]).to_numpy()


def predictions(quick: bool) -> Iterator[Figure]:
    """Coverage of 90% intervals on public tables, with each fifth of the rows held out in turn"""
    for name, (file, separator, target, repeats) in TABLES.items():
        some = islice(splits(read(file, separator), repeats), 1 if quick else None)
        rows = pl.concat(predicted(*split, target, quick) for split in some)
        hits = covered(rows, target)
        yield Figure(f"{name}: all rows", hits.mean(), low=LOW, high=HIGH)
        if not quick:  # One split leaves too few rows in a fifth to tell 87% from 90%.
            for fifth, share in zip(
                FIFTHS, means_by_rank(hits, rows["prediction"], len(FIFTHS)), strict=True
            ):
                yield Figure(f"{name}: {fifth} fifth of the predictions", share, low=LOW, high=HIGH)


def unevenness(quick: bool) -> Iterator[Figure]:
    """Coverage by fifth of the predictions where it is less even: at 80%, and of whole scores"""
    cases = {
        "red wine at 90%": (("winequality-red.csv", ";", "quality"), LEVEL),
        "California at 80%": (TABLES["California"][:3], 0.8),
    }
    for name, ((file, separator, target), level) in list(cases.items())[: 1 if quick else None]:
        some = splits(read(file, separator), 1)
        rows = pl.concat(predicted(*split, target, quick, level) for split in some)
        hits = covered(rows, target)
        shares = means_by_rank(hits, rows["prediction"], len(FIFTHS))
        yield Figure(f"{name}: all rows", hits.mean(), low=level - 0.03, high=level + 0.03)
        yield Figure(f"{name}: least covered fifth", shares.min())
        yield Figure(f"{name}: most covered fifth", shares.max())


def noise(quick: bool) -> Iterator[Figure]:
    """Coverage of 90% intervals for numbers, in the worst and the best fifth of the predictions"""
    worlds = {
        "noise that grows, 2,000 rows": (2000, lambda x: np.exp(0.6 * x), 10),
        "noise that grows, 200 rows": (200, lambda x: np.exp(0.6 * x), 40),
        "noise largest at both ends, 2,000 rows": (2000, lambda x: 0.5 + x**2, 10),
        "constant noise, 50 rows": (50, np.ones_like, 40),
    }
    for name, (n_rows, spread, seeds) in list(worlds.items())[: 1 if quick else None]:
        parts = []
        for seed in range(3 if quick else seeds):
            x, errors = np.random.default_rng(seed).normal(size=(2, n_rows + 5000))
            frame = pl.DataFrame({"x": x, "y": 3 * x + spread(x) * errors})
            parts.append(predicted(frame[:n_rows], frame[n_rows:], "y", quick))
        rows = pl.concat(parts)
        yield from _extreme_fifths(name, covered(rows, "y"), [rows["prediction"]], HIGH)


def amounts(quick: bool) -> Iterator[Figure]:
    """Coverage of 90% intervals for counts and amounts, by fifth of prediction and of exposure"""
    # The loss, how to draw a target with a given mean, and the most that a fifth may be covered.
    # Where most rows are 0, or a few whole numbers, no interval can come close to its level.
    worlds = {
        "Poisson counts, mostly 0": ("poisson", lambda rng, mean: rng.poisson(mean / 20), np.inf),
        "Poisson counts in hundreds": ("poisson", lambda rng, mean: rng.poisson(500 * mean), HIGH),
        "overdispersed counts": ("poisson", _overdispersed, HIGH),
        "Gamma amounts": ("gamma", lambda rng, mean: rng.gamma(2, 50 * mean), HIGH),
        "sums of skewed claims": ("tweedie", _summed_claims, HIGH),
    }
    n_rows = 4000
    for name, (loss, draw, high) in list(worlds.items())[-1 if quick else None :]:
        parts = []
        for seed in range(2 if quick else 5):
            rng = np.random.default_rng(seed)
            x, years = rng.normal(size=5 * n_rows), np.exp(rng.uniform(-3, 1, 5 * n_rows))
            frame = pl.DataFrame({"x": x, "years": years, "y": draw(rng, np.exp(x / 2) * years)})
            split = frame[:n_rows], frame[n_rows:]
            parts.append(predicted(*split, "y", quick, loss=loss, exposure="years"))
        rows = pl.concat(parts)
        hits = covered(rows, "y")
        yield Figure(f"{name}: all rows", hits.mean())
        yield from _extreme_fifths(name, hits, [rows["prediction"], rows["years"]], high)


def exposures(quick: bool) -> Iterator[Figure]:
    """Coverage of 90% intervals far beyond training exposures of 0.1 to 2, from 2,000 rows"""
    worlds = {
        "Poisson counts": ("poisson", lambda rng, mean: rng.poisson(mean)),
        "rare claims": ("poisson", lambda rng, mean: rng.poisson(mean / 10)),
        "overdispersed counts": ("poisson", _overdispersed),
        "Gamma amounts": ("gamma", lambda rng, mean: rng.gamma(2, 50 * mean)),
        "sums of skewed claims": ("tweedie", _summed_claims),
    }
    # The least coverage at each exposure. At the last, the prediction's own error is what counts.
    n_rows, n_fresh, lows = 2000, 1000, {0.01: 0.85, 12: 0.85, 365: -np.inf}
    for name, (loss, draw) in list(worlds.items())[: 1 if quick else None]:
        parts = []
        for seed in range(2 if quick else 10):
            rng = np.random.default_rng(seed)
            years = np.append(rng.uniform(0.1, 2, n_rows), np.repeat(list(lows), n_fresh))
            x = rng.normal(size=len(years))
            frame = pl.DataFrame({"x": x, "years": years, "y": draw(rng, np.exp(x / 2) * years)})
            split = frame[:n_rows], frame[n_rows:]
            parts.append(predicted(*split, "y", quick, loss=loss, exposure="years"))
        for exposure, low in lows.items():
            hits = covered(pl.concat(parts).filter(years=exposure), "y")
            yield Figure(f"{name}: exposure {exposure}", hits.mean(), low=low)


def claims(quick: bool) -> Iterator[Figure]:
    """Coverage of 90% intervals for the French claims, of which 95% are 0"""
    frame = read("freMTPL2freq.csv.gz").sample(fraction=1.0, shuffle=True, seed=0)
    training, fresh = (
        (frame[:10_000], frame[-20_000:]) if quick else (frame[:100_000], frame[100_000:])
    )
    rows = predicted(training, fresh, "ClaimNb", quick, exposure="Exposure")
    hits, rankings = covered(rows, "ClaimNb"), [rows["prediction"], rows["Exposure"].cast(float)]
    yield Figure("all rows", hits.mean(), low=LEVEL)
    yield Figure("rows that are 0", (rows["ClaimNb"].cast(float) == 0).mean())
    yield from _extreme_fifths("by prediction and by exposure", hits, rankings, np.inf)


def _extreme_fifths(
    name: str, hits: np.ndarray, rankings: list[pl.Series], high: float
) -> Iterator[Figure]:
    shares = np.concatenate([means_by_rank(hits, each, len(FIFTHS)) for each in rankings])
    yield Figure(f"{name}: least covered fifth", shares.min(), low=LOW)
    yield Figure(f"{name}: most covered fifth", shares.max(), high=high)


def _overdispersed(rng: np.random.Generator, mean: np.ndarray) -> np.ndarray:
    return rng.poisson(rng.exponential(100 * mean))


def _summed_claims(rng: np.random.Generator, mean: np.ndarray) -> np.ndarray:
    """Return the sum of a Poisson number of lognormal claims."""
    owners = np.repeat(np.arange(len(mean)), rng.poisson(5 * mean))
    return np.bincount(owners, rng.lognormal(6, 1.2, len(owners)), len(mean))
