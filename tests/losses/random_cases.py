"""Random awkward problems for every loss. A seed fixes one."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from riata.losses import Cox, Huber, Tweedie
from tests.losses.routes import ROUTES

KINDS = ("logistic", "multinomial", "poisson", "gamma", "tweedie", "huber", "cox")
SHAPES = [(2, 1), (5, 5), (8, 30), (30, 3), (30, 8), (40, 39), (200, 12), (25, 300), (260, 210)]
SHAPE_ODDS = np.array([1, 4, 8, 10, 12, 5, 12, 3, 0.5])
LAYOUTS = [np.asarray, np.asfortranarray, np.float32, sparse.csr_array, sparse.csc_matrix]


class Case(NamedTuple):
    X: object
    y: np.ndarray
    options: dict  # For `fit_path` and the oracle alike.
    grid: dict
    shares_of_top: list | None  # If given, the alphas are these times the grid's largest.
    route: str
    as_moments: bool = False


class Dice:
    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)

    def sometimes(self, odds=0.3):
        return bool(self.rng.random() < odds)

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]


def draw_columns(dice, n, p):
    rng, kind = dice.rng, dice.pick("normal", "correlated", "binary", "thin", "dummies", "skewed")
    X = rng.standard_normal((n, p))
    if kind == "correlated":
        X = dice.pick(0.3, 0.01) * X + rng.standard_normal((n, 1))
    elif kind == "binary":
        X = (X > 0).astype(float)
    elif kind == "thin":
        X *= rng.random((n, p)) < 0.1
    elif kind == "dummies":
        X = np.eye(p)[rng.integers(p, size=n)]
    elif kind == "skewed":
        X = np.exp(1.5 * X)
    for _ in range(rng.integers(3) * (1 + p // 30)):
        a, b, c = rng.integers(p, size=3)
        near = X[:, b] + dice.pick(1e-3, 1e-6, 1e-9) * rng.standard_normal(n)
        X[:, a] = dice.pick(X[:, b], -X[:, b], X[:, b] + X[:, c], near, 0.0, 0.1)
    return X


def draw_signal(dice, X, count):
    """Return rows x count linear values, from noise alone to nearly deterministic."""
    shape = X.shape[1], count
    signal = X @ (dice.rng.standard_normal(shape) * (dice.rng.random(shape) < 0.4))
    signal -= signal.mean(axis=0)
    return dice.pick(0, 0.5, 1, 1, 3, 10) * signal / max(signal.std(), 1e-3)


def draw_classes(dice, eta):
    rarity = dice.pick(0, 0, 3) * dice.rng.standard_normal(eta.shape[1])
    y = (eta + rarity + dice.rng.gumbel(size=eta.shape)).argmax(axis=1)
    y[dice.rng.choice(len(y), eta.shape[1], replace=False)] = np.arange(eta.shape[1])
    return y


def draw_amounts(dice, kind, eta):
    rng, mean = dice.rng, np.exp(eta.clip(-12, 12) + dice.pick(-2.5, 0, 0, 2, 8))
    unit = 10.0 ** (dice.sometimes() * rng.integers(-8, 9))
    if kind == "gamma":
        return "gamma", unit * mean * rng.gamma(dice.pick(0.5, 2, 100), size=len(eta))
    y = rng.poisson(mean).astype(float)
    y[y.argmax()] += 1
    if kind == "poisson":
        return "poisson", y * (unit if dice.sometimes() else 1)
    return Tweedie(dice.pick(1.01, 1.2, 1.5, 1.9, 1.99)), unit * rng.gamma(2 * y)


def draw_numbers(dice, eta, options):
    y = eta + dice.pick(0, 0.1, 1, 1) * dice.rng.standard_t(dice.pick(1, 3, 30), eta.shape)
    y = np.round(y) if dice.sometimes(0.2) else y
    unit = 10.0 ** (dice.sometimes() * dice.rng.integers(-8, 9))
    if "offset" in options:
        options["offset"] = options["offset"] * unit
    loss = "huber" if dice.sometimes(0.5) else Huber(unit * dice.pick(0.01, 0.3, 1.345, 100))
    return loss, unit * (y + 150 * dice.sometimes())


def draw_targets(dice, eta, options):
    """Return y for squared loss. Of several targets, one may be constant, a copy or far larger."""
    y = draw_numbers(dice, eta, options)[1]
    if y.shape[1] > 1 and dice.sometimes():
        y[:, -1] = dice.pick(0.0, y[0, 0], y[:, 0], 1e4 * y[:, -1], 1e-6 * y[:, -1])
    return y


def draw_times(dice, eta, options):
    rng, n = dice.rng, len(eta)
    time = (-eta - rng.gumbel(size=n)).argsort().argsort() // dice.pick(1, 1, 3, 1 + n // 3)
    event = rng.random(n) < dice.pick(0.1, 0.6, 0.6, 1)
    event[rng.integers(n)] = True
    if dice.sometimes():
        options["strata"] = rng.integers(dice.pick(2, 5), size=n)
    columns = [time, event]
    if dice.sometimes():
        columns.insert(0, rng.integers(-1, time) * (rng.random(n) < 0.7) - (time == 0))
    return Cox(dice.pick("efron", "breslow")), np.column_stack(columns).astype(float)


def draw_response(dice, kind, X):
    """Return y, the options that go with it, and the rows that must keep some weight."""
    n, options = len(X), {}
    count = {"logistic": 2, "multinomial": min(dice.pick(2, 3, 3, 4, 5), n)}.get(kind, 1)
    count = dice.pick(1, 2, 3, 3, 6) if kind == "multi-task" else count
    count = min(count, 3) if X.shape[1] > 100 else count
    eta = draw_signal(dice, X, count)
    if dice.sometimes():
        offset = dice.pick(0.3, 2) * dice.rng.standard_normal(eta.shape)
        eta, offset = eta + offset, offset + dice.pick(0, 0, 5)
        options["offset"] = offset if kind in ("multinomial", "multi-task") else offset[:, -1]
    if kind in ("squared", "multi-task"):
        y, options["multi_task"] = draw_targets(dice, eta, options), kind == "multi-task"
        return y if options["multi_task"] else y[:, 0], options, 0
    if count > 1:
        options["loss"], y = kind, draw_classes(dice, eta)
        return y, options, np.unique(y, return_index=True)[1]
    if kind == "cox":
        options["loss"], y = draw_times(dice, eta[:, 0], options)
        return y, options, y[:, -1].argmax()
    if kind == "huber":
        options["loss"], y = draw_numbers(dice, eta[:, 0], options)
    else:
        options["loss"], y = draw_amounts(dice, kind, eta[:, 0])
    return y, options, y.argmax()


def draw_shape(dice):
    return SHAPES[dice.rng.choice(len(SHAPES), p=SHAPE_ODDS / SHAPE_ODDS.sum())]


def draw_case(seed):
    dice = Dice(seed)
    return draw_case_on(dice, KINDS[seed % len(KINDS)], draw_columns(dice, *draw_shape(dice)))


def draw_case_on(dice, kind, X):
    rng, (n, p) = dice.rng, X.shape
    y, options, needed = draw_response(dice, kind, X)
    options["fit_intercept"], options["standardize"] = dice.sometimes(0.8), dice.sometimes(0.5)
    options["l1_ratio"] = dice.pick(1, 1, 1, 0.9, 0.5, 0.02, 0)
    if dice.sometimes(0.15) and options["fit_intercept"]:
        X[:, rng.integers(p)] += dice.pick(1e3, 1e6, 1e9)
    scales = 10.0 ** (dice.sometimes() * dice.pick(rng.integers(-6, 7), rng.integers(-6, 7, p)))
    X *= scales
    if dice.sometimes():
        weights = dice.pick(rng.integers(4, size=n), rng.lognormal(0, 2, n) * (rng.random(n) < 0.9))
        weights[needed] += 1
        options["sample_weight"] = weights
    if dice.sometimes():
        factors = [0, 0.5, 1, 1, 1, 1, 3, np.inf] + [1e-6, 1e6] * dice.sometimes()
        options["penalty_factor"] = rng.choice(factors, size=p)
    if dice.sometimes():
        unit = (y.std() or 1) if kind == "huber" else 1
        sizes = rng.choice([0, 0.1, 1, np.inf], size=(2, p)) * unit / scales
        options["bounds"] = (0, np.inf) if dice.sometimes() else (-sizes[0], sizes[1])
    grid = {"alphas": dice.pick(2, 5, 20), "eps": dice.pick(0.1, 1e-2, 1e-3, 1e-3, 1e-6)}
    shares = dice.pick([0.3], [1e-2], [1e-4], [1e-9], [0.0], [0.0], [0.5, 0.05, 0.0])
    route = dice.pick("usual", *ROUTES)
    layouts = [np.asarray, *LAYOUTS]
    return Case(
        dice.pick(*layouts)(X), y, options, grid, shares if dice.sometimes(0.45) else None, route
    )
