"""The exponentials and logarithm inside the losses, against NumPy in extended precision."""

from functools import cache

import numba
import numpy as np
import pytest

from riata._runtime import elementary

SIZES = np.concatenate([np.geomspace(1e-300, 1e-3, 300), np.geomspace(1e-3, 708, 10_000)])
# Where the reduction of the argument changes its power of two.
SEAMS = np.outer((np.arange(1020) + 0.5) * np.log(2), [1 - 1e-15, 1, 1 + 1e-15]).ravel()
POWERS = np.concatenate([SIZES, -SIZES, SEAMS, -SEAMS, [0]])
ABOVE_MINUS_ONE = np.concatenate(
    [SIZES, -SIZES[SIZES < 1], np.geomspace(1e-16, 1e300, 5_000) - 1, np.expm1(SEAMS), [0]]
)


@cache
def over_an_array(name):
    """They can be called only from a compiled loop, whose own sums may be reordered."""
    function = getattr(elementary, name)

    @numba.njit(fastmath={"reassoc", "contract"}, error_model="numpy")
    def loop(points, out):
        for i in range(len(points)):
            out[i] = function(points[i])

    return loop


def values(name, points):
    out = np.empty(len(points))
    over_an_array(name)(np.array(points), out)
    return out


@pytest.mark.parametrize(
    ("name", "points"), [("exp", POWERS), ("expm1", POWERS), ("log1p", ABOVE_MINUS_ONE)]
)
def test_each_is_good_to_two_units_in_the_last_place(name, points):
    found = values(name, points)
    exact = getattr(np, name)(points.astype(np.longdouble))
    errors = abs(found - exact) / np.spacing(abs(exact).astype(float))
    assert errors.max() <= 2, f"at {points[errors.argmax()]!r}"


@pytest.mark.parametrize("x", [709.0, 1e300, np.inf])
def test_exp_stays_finite_and_positive_beyond_its_range(x):
    np.testing.assert_allclose(values("exp", [x, -x]), np.exp([708, -708]), rtol=1e-15)
    assert values("expm1", [-x]) == -1


@pytest.mark.parametrize("name", ["exp", "expm1"])
def test_nan_is_passed_on(name):
    assert np.isnan(values(name, [np.nan])).all()
