"""Random awkward problems with groups, for every loss. A seed fixes one."""

import numpy as np

from riata.losses import Multinomial
from tests.losses import random_cases
from tests.losses.random_cases import Dice, draw_case_on, draw_columns, draw_shape

# Squared loss has a solver of its own, and so as many cases as the other losses together.
KINDS = (*random_cases.KINDS, *["grouped multinomial"] * 2, *["squared"] * 6, *["multi-task"] * 4)


def draw_numbers(dice, p):
    """Return each column's group: even or uneven, up to one group for all, and often scattered."""
    rng = dice.rng
    even = np.arange(p) // dice.pick(2, 3, 5, 12)
    uneven = np.cumsum(rng.random(p) < dice.pick(0.1, 0.4, 0.7))
    one_wide = np.maximum(np.arange(p) - 2 * p // 3, 0) // 2
    numbers = dice.pick(even, even, even, uneven, uneven, uneven, one_wide, np.zeros(p, int))
    numbers = np.unique(numbers, return_inverse=True)[1]
    return rng.permutation(numbers) if dice.sometimes(0.5) else numbers


def draw_group_columns(dice, n, numbers):
    """Turn a few groups into dummies, powers, constants, or copies of a column or of a group."""
    rng, X = dice.rng, draw_columns(dice, n, len(numbers))
    for _ in range(rng.integers(4) * (1 + len(numbers) // 100)):
        own, other = (np.flatnonzero(numbers == each) for each in rng.choice(numbers, 2))
        size = len(own)
        dummies = np.eye(size)[rng.integers(size, size=n)]
        powers = rng.uniform(0, 2, (n, 1)) ** (1 + np.arange(size) % 5)
        copies = dice.pick(X[:, own[:1]], X[:, np.resize(other, size)])
        near = copies + dice.pick(1e-3, 1e-6, 1e-9) * rng.standard_normal((n, size))
        X[:, own] = dice.pick(dummies, dummies, powers, copies, copies, near, 0.1)
    return X


def draw_labels(dice, numbers):
    shuffled = dice.rng.permutation(numbers.max() + 1)[numbers]
    return dice.pick(numbers, 7 * shuffled - 20, [f"g{each}" for each in shuffled])


def draw_case(seed):
    dice, kind = Dice(seed), KINDS[seed % len(KINDS)]
    n, p = draw_shape(dice)
    numbers = draw_numbers(dice, p)
    X = draw_group_columns(dice, n, numbers)
    case = draw_case_on(dice, kind.removeprefix("grouped "), X)
    options = case.options
    options.pop("bounds", None)
    if kind == "grouped multinomial":
        options["loss"] = Multinomial(grouped=True)
    options["within_ratio"] = dice.pick(0, 0, 0, 0, 0, 0.05, 0.5, 0.5, 0.95, 1)
    if kind in ("grouped multinomial", "multi-task") and dice.sometimes(0.6):
        numbers = np.arange(p)
    else:
        options["feature_groups"] = draw_labels(dice, numbers)
        if "penalty_factor" in options and not options["within_ratio"]:
            # Any finite factor would be idle, and draw a warning.
            options["penalty_factor"] = np.where(np.isinf(options["penalty_factor"]), np.inf, 1)
    if dice.sometimes(0.35):
        weights = [0, 0.5, 1, 1, 1, 2, 3, np.inf] + [1e-6, 1e6] * dice.sometimes()
        options["group_weights"] = dice.rng.choice(weights, size=numbers.max() + 1)
        if options["within_ratio"] == options.get("l1_ratio", 1) == 1:
            del options["group_weights"]  # They would be idle too.
    if dice.sometimes(0.1):
        case = case._replace(shares_of_top=dice.pick([3.0], [1.5, 1.0, 0.999], [1 - 1e-7], [0.9]))
    suits_moments = kind in ("squared", "multi-task") and "offset" not in options
    return case._replace(as_moments=suits_moments and dice.sometimes(0.25))
