"""Small models to export, and the comparison of a database with `predict`."""

from datetime import date, timedelta
from functools import cache

import numpy as np
import polars as pl

import riata
from tests.export.engines import predict_in


def fitted(columns, **options):
    """Return a ridge fit to random numbers, in which every term has a coefficient of its own."""
    frame = pl.DataFrame(columns)
    y = np.random.default_rng(0).lognormal(3, 0.5, frame.height)
    options = {"penalty": "ridge", "alpha": 1.0, "features": frame.columns} | options
    return riata.fit(frame.with_columns(y=y), "y", **options)


def of_levels(levels, **options):
    return fitted({"level": list(levels) * 4}, categorical="level", **options)


@cache
def of_numbers(gaps, **options):
    values = [*np.random.default_rng(2).normal(5, 3, 40), *[None, -200.0] * gaps]
    return fitted({"size": values}, missing="-200", **options)


@cache
def of_dates(first_year, **options):
    days = [date(first_year, 1, 1) + timedelta(days=11 * k) for k in range(80)]
    return fitted({"sold": [*days, None, None]}, **options)


def assert_agrees(dialect, model, columns):
    frame = pl.DataFrame(columns)
    found = predict_in(dialect, model, frame)
    np.testing.assert_allclose(found, model.predict(frame), rtol=1e-9, equal_nan=False)
    return found


def assert_agrees_or_null(dialect, model, columns):
    """Check that each row gets the number of `predict` or NULL, and return which are NULL."""
    frame = pl.DataFrame(columns)
    found = predict_in(dialect, model, frame)
    is_null = np.isnan(found)
    differs = ~is_null & ~np.isclose(found, model.predict(frame), rtol=1e-9, atol=0)
    assert not differs.any(), frame.filter(differs).rows()
    return is_null
