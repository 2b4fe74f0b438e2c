"""Numbers as a reader sees them."""

import math

# Between these sizes a number is easier to read without an exponent.
SMALLEST_PLAIN, LARGEST_PLAIN = 1e-4, 1e12


def number(value: float, digits: int = 3, sign: str = "") -> str:
    """Return at least `digits` significant figures, with thousands marked: 12,346 or 0.0123."""
    if value == 0:
        return "0"
    if not SMALLEST_PLAIN <= abs(value) < LARGEST_PLAIN:
        return f"{value:{sign}.{digits}g}"
    decimals = max(0, digits - 1 - math.floor(math.log10(abs(value))))
    text = f"{value:{sign},.{decimals}f}"
    return text.rstrip("0").rstrip(".") if decimals else text


def short_of_one(value: float, places: int) -> str:
    """Return a number to so many places, or to twice as many if that would round it up to 1."""
    return f"{value:z.{2 * places if value < 1 == round(value, places) else places}f}"
