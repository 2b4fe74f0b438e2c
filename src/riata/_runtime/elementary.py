"""Exponentials and logarithms that vectorise.

A call to the C library stops a kernel's loop from using vector registers, and then these functions
are most of the cost of a loss. Each is good to two units in the last place.
"""

import math

import numpy as np

from riata._runtime.compiled import elementwise

# log 2 in two parts, the first so short that its product with an exponent is exact.
LOG_2_HIGH, LOG_2_LOW = 0.6931471803691238, 1.9082149292705877e-10
LOG_2_INVERSE = 1 / math.log(2)
# Arguments of exp are held to where its value is a normal number.
EXP_LIMIT = 708.0
MANTISSA_BITS, EXPONENT_BIAS = 52, 1023
# A whole number that is added to this can be read from the low bits of the sum.
WHOLE = float(1 << MANTISSA_BITS)
WHOLE_BITS = int(np.float64(WHOLE).view(np.int64))
ROOT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))
# The series of e^r - 1 and of atanh s, from the last term to the second. The terms are in pairs, so
# that two sums of half the length can run side by side.
EXP_SERIES = tuple((1 / math.factorial(k), 1 / math.factorial(k - 1)) for k in range(13, 1, -2))
ATANH_SERIES = tuple((1 / k, 1 / (k - 2)) for k in range(21, 1, -4))


@elementwise
def _exp_parts(x: float) -> tuple[float, float]:
    """Return 2^k and e^r - 1, where x = k log 2 + r and r is as small as can be."""
    x = EXP_LIMIT if x > EXP_LIMIT else x
    x = -EXP_LIMIT if x < -EXP_LIMIT else x
    k = np.rint(x * LOG_2_INVERSE)
    r = (x - k * LOG_2_HIGH) - k * LOG_2_LOW
    odd = even = 0.0
    for pair in EXP_SERIES:
        odd, even = odd * (r * r) + pair[0], even * (r * r) + pair[1]
    bits = np.float64(k + (WHOLE + EXPONENT_BIAS)).view(np.int64) << MANTISSA_BITS
    return np.int64(bits).view(np.float64), r + (odd * r + even) * (r * r)


@elementwise
def exp(x: float) -> float:
    power, rest = _exp_parts(x)
    return power * rest + power


@elementwise
def expm1(x: float) -> float:
    power, rest = _exp_parts(x)
    return power * rest + (power - 1)


@elementwise
def log(x: float) -> float:
    """Return it for a finite x above 0."""
    return _log(x, x - 1)


@elementwise
def log1p(x: float) -> float:
    """Return log(1 + x), for a finite x above -1."""
    return _log(1 + x, x)


@elementwise
def _log(x: float, less_one: float) -> float:
    """With x = 2^k m and m near 1, log m = 2 atanh((m - 1) / (m + 1))."""
    bits = np.float64(x).view(np.int64)
    exponent = (bits - ROOT_HALF_BITS) >> MANTISSA_BITS
    m = np.int64(bits - (exponent << MANTISSA_BITS)).view(np.float64)
    k = np.int64(WHOLE_BITS + EXPONENT_BIAS + exponent).view(np.float64) - (WHOLE + EXPONENT_BIAS)
    above_one = less_one if exponent == 0 else m - 1
    s = above_one / (2 + above_one)
    square, high, low = s * s, 0.0, 0.0
    for pair in ATANH_SERIES:
        high, low = high * (square * square) + pair[0], low * (square * square) + pair[1]
    # 2 s is above_one (1 - s). In that form the rounding of s touches only the smaller terms.
    rest = s * (above_one - 2 * square * (high * square + low))
    lost = (less_one - (x - 1)) / x if exponent != 0 else 0.0  # In rounding x, if that was done.
    return float(k * LOG_2_HIGH + (above_one - (rest - (k * LOG_2_LOW + lost))))
