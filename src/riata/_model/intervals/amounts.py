"""Intervals for a count or an amount: a chance of 0, and residuals for the rows above it.

Under Tweedie loss of power p, a row expects events in proportion to exposure x rate^(2 - p), and
has none with the chance e^-events. Held-out rows correct that. A positive value is divided by what
a positive one is expected to be, and the cube root of the ratio, which is nearly normal for a Gamma
variable, gets a shape as a number's residual does.

A whole number y is first spread evenly over (y - 1, y), so that its quantiles move smoothly with
the prediction. Rounding them up undoes that.

Beyond the held-out predictions and offsets no fitted line can be trusted. There the positive values
are taken to be Gamma, with the variance that the loss's law gives.
"""

import math
from bisect import bisect_left
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from riata._model.assessment import Numbers
from riata._model.calibration import Amounts, Calibration, Polyline, Shape
from riata._model.intervals.dispersion import fit_dispersion, relative_variances
from riata._model.intervals.polylines import Likelihood, Places, Smoother
from riata._model.intervals.quantiles import LEVELS, equal_tails, extent
from riata._model.intervals.shapes import Residuals, Side, fit_shape
from riata._response.families import GAMMA_POWER, POISSON_POWER
from riata._runtime.arrays import Floats

# Knots are further apart than this in the log of the mean.
KNOT_GAP = 0.2
# Beyond these logs of the expected events, a 0 is as good as certain or as good as impossible.
LOG_EVENTS_RANGE = (-30.0, 6.0)
# A level is raised in steps of this share of its misses.
RAISING_STEPS = 50
# Multiples of it, less their whole part, are spread as evenly as can be.
GOLDEN_RATIO = (1 + math.sqrt(5)) / 2
# The law takes over gradually, up to this far beyond the held-out rows on the log scale.
MARGIN = math.log(1.25)
# The cube root of a Gamma variable is far from normal if its relative variance is above this.
LARGEST_VARIANCE, SMALLEST_VARIANCE = 4.0, 1e-24


@dataclass(frozen=True)
class Rows:
    """Rows with positive means, as a calibration sees them."""

    amounts: Amounts
    means: Floats
    places: Places
    log_events: Floats  # As the loss expects them, but for a constant.

    @classmethod
    def of(cls, amounts: Amounts, power: float, means: Floats, offsets: Floats) -> "Rows":
        places = Places(
            _within(amounts.log_means, np.log(means)),
            _within(amounts.offsets, offsets) - amounts.typical_offset,
        )
        return cls(amounts, means, places, _log_events(power, means, offsets))

    def hurdle(self) -> tuple[Floats, Floats]:
        """Return the chance that each row is above 0, and what it is then expected to be."""
        chances = np.ones(len(self.means))
        if self.amounts.zeros:
            chances = -np.expm1(-_events(self.log_events + self.places.values(self.amounts.zeros)))
        expected = self.means / chances
        return chances, np.maximum(expected, 1) - 0.5 if self.amounts.whole else expected


class Distribution:
    """The distribution of each row's target."""

    def __init__(self, rows: Rows, roots: Residuals, shares: Floats, standard: Floats) -> None:
        """`standard` holds the quantiles of the roots' standard residual, at these shares."""
        self.roots, self.shares, self.standard = roots, shares, standard
        self.positive, self.expected = rows.hurdle()
        self.whole = rows.amounts.whole
        self.centres = np.rint(rows.means) if self.whole else rows.means

    @classmethod
    def as_seen(cls, calibration: Calibration, shape: Shape, rows: Rows) -> "Distribution":
        standard = np.array([*reversed(calibration.below), *calibration.above])
        return cls(rows, Residuals.of(shape, rows.places), _shares(calibration.levels), standard)

    @classmethod
    def by_law(cls, rows: Rows) -> "Distribution":
        """By Wilson and Hilferty, the cube root of a Gamma variable is nearly normal.

        If the variable has the mean 1 and the variance v, its root has 1 - v / 9 and v / 9.
        """
        chances, expected = rows.hurdle()
        # Of the positive values alone, relative to their own squared mean.
        variances = chances * (1 + relative_variances(rows.amounts.dispersion, rows.log_events)) - 1
        if rows.amounts.whole:  # Spreading takes a half from the mean, and adds a variance of 1/12.
            variances = variances.clip(0) * (1 + 0.5 / expected) ** 2 + (1 / expected) ** 2 / 12
        ninths = variances.clip(SMALLEST_VARIANCE, LARGEST_VARIANCE) / 9
        side, shares = Side(1 - ninths, np.sqrt(ninths)), _shares(LEVELS)
        standard = np.array([NormalDist().inv_cdf(share) for share in shares])
        return cls(rows, Residuals(side, side), shares, standard)

    def ends(self, level: float) -> tuple[Floats, Floats]:
        """Return ends that hold the prediction, or for whole numbers the nearest to it.

        The lower end may miss half of what the level allows. Zeros and whole numbers often keep it
        from that, and the upper end then takes the misses that are left.
        """
        lower = np.minimum(self._quantile((1 - level) / 2), self.centres)
        upper = self._quantile(level + self._share_under(lower))
        return lower, np.maximum(upper, self.centres)

    def _quantile(self, shares: Floats | float) -> Floats:
        among_positive = 1 - (1 - shares) / self.positive
        roots = self.roots.at(np.interp(among_positive, self.shares, self.standard))
        values = self.expected * np.maximum(roots, 0) ** 3
        values = np.maximum(np.ceil(values), 1) if self.whole else values
        return np.where(among_positive > 0, values, 0.0)

    def _share_under(self, lower: Floats) -> Floats:
        roots = np.cbrt((lower - 1 if self.whole else lower) / self.expected)
        standard = np.minimum((roots - self.roots.below.start) / self.roots.below.reach, 0)
        among_positive = np.where(roots > 0, np.interp(standard, self.standard, self.shares, 0), 0)
        return np.where(lower > 0, 1 - self.positive * (1 - among_positive), 0.0)


def calibrate_amounts(
    power: float, levels: Numbers, actual: Floats, means: Floats, offsets: Floats
) -> Calibration:
    """Return the distribution's parts, and the levels at which it covers the held-out rows."""
    is_positive = actual > 0
    if not is_positive.any():
        return Calibration(())
    whole = bool(np.all(actual == np.rint(actual)))
    log_events = _log_events(power, means, offsets)
    amounts = Amounts(
        whole,
        typical_mean=float(np.median(means)),
        typical_offset=float(np.median(offsets)),
        zeros=None,
        raised=levels,
        log_means=extent(np.log(means)),
        offsets=extent(offsets),
        dispersion=fit_dispersion(actual / means - 1, log_events, power == GAMMA_POWER),
    )
    rows = Rows.of(amounts, power, means, offsets)
    # Counts that were all large may still be 0 in a new row of little exposure.
    if not is_positive.all() or (whole and power == POISSON_POWER):
        amounts = replace(amounts, zeros=_fit_zeros(rows, actual))
        rows = replace(rows, amounts=amounts)
    spread = actual - np.arange(len(actual)) * GOLDEN_RATIO % 1 if whole else actual
    roots, places = np.cbrt(spread / rows.hurdle()[1])[is_positive], rows.places[is_positive]
    shape, standard = fit_shape(places, roots, places.knots(KNOT_GAP))
    below, above = equal_tails(standard, levels)
    calibration = Calibration(levels, tuple(below.tolist()), tuple(above.tolist()), shape)
    distribution = Distribution.as_seen(calibration, shape, rows)
    raised = np.maximum.accumulate([_raised(distribution, actual, level) for level in levels])
    return replace(calibration, amounts=replace(amounts, raised=tuple(raised.tolist())))


def amount_ends(
    calibration: Calibration, power: float, level: float, means: Floats, offsets: Floats
) -> tuple[Floats, Floats]:
    amounts, shape = calibration.amounts, calibration.shape
    assert amounts is not None
    assert shape is not None
    lower = np.where(np.isnan(means), np.nan, 0.0)  # A row with no exposure can only be 0.
    upper, known = lower.copy(), (means > 0) & np.isfinite(offsets)
    rows = Rows.of(amounts, power, means[known], offsets[known])
    raised = float(np.interp(level, calibration.levels, amounts.raised))
    lower[known], upper[known] = Distribution.as_seen(calibration, shape, rows).ends(raised)
    law_shares = _law_shares(amounts, means, offsets)
    beyond = law_shares > 0
    law = Distribution.by_law(Rows.of(amounts, power, means[beyond], offsets[beyond]))
    for ends, law_ends in zip((lower, upper), law.ends(level), strict=True):
        mixed = (1 - law_shares[beyond]) * ends[beyond] + law_shares[beyond] * law_ends
        ends[beyond] = np.rint(mixed) if amounts.whole else mixed
    return lower, upper


def follow_the_law(amounts: Amounts, means: Floats, offsets: Floats) -> NDArray[np.bool_]:
    """Return which rows are so far from the held-out ones that only the law gives their ends."""
    return _law_shares(amounts, means, offsets) >= 1


def _law_shares(amounts: Amounts, means: Floats, offsets: Floats) -> Floats:
    """Return the law's share in each row's ends, which is 0 among the held-out rows."""
    shares, known = np.zeros(len(means)), (means > 0) & np.isfinite(offsets)
    linear, offsets = np.log(means[known]), offsets[known]
    distances = np.maximum(
        np.abs(linear - _within(amounts.log_means, linear)),
        np.abs(offsets - _within(amounts.offsets, offsets)),
    )
    shares[known] = np.minimum(distances / MARGIN, 1)
    return shares


def _within(seen: Numbers, values: Floats) -> Floats:
    least, greatest = seen
    return values.clip(least, greatest)


def _log_events(power: float, means: Floats, offsets: Floats) -> Floats:
    return np.asarray(offsets + (2 - power) * (np.log(means) - offsets))


def _shares(levels: Numbers) -> Floats:
    """Return the share of rows below each level's lower end, and then below each upper end."""
    return np.asarray(np.concatenate([1 - np.array(levels[::-1]), 1 + np.array(levels)]) / 2)


def _raised(distribution: Distribution, actual: Floats, level: float) -> float:
    """Return the least level, from this one up, whose intervals cover this share of the rows."""

    def suffices(trial: float) -> bool:
        lower, upper = distribution.ends(trial)
        return bool(np.mean((lower <= actual) & (actual <= upper)) >= level)

    trials = np.linspace(level, 1, RAISING_STEPS + 1).tolist()
    if suffices(level):
        return level
    return float(trials[bisect_left(trials, True, hi=RAISING_STEPS, key=suffices)])


def _fit_zeros(rows: Rows, actual: Floats) -> Polyline:
    share = float(np.mean(actual == 0))
    # The number of events is known only up to a factor, which depends on the target's units.
    start = math.log(-math.log(share)) - float(np.median(rows.log_events)) if share else 0.0
    smoother = Smoother(rows.places, rows.places.knots(KNOT_GAP))
    coefs, _ = smoother.fit(_zeros_likelihood(actual, rows.log_events + start))
    return smoother.polyline(coefs, start)


def _zeros_likelihood(actual: Floats, log_events: Floats) -> Likelihood:
    """Return the loss of seeing which rows are 0, when each is so with the chance e^-events."""
    is_zero = actual == 0

    def likelihood(values: Floats) -> tuple[Floats, Floats, Floats]:
        events = _events(log_events + values)
        pull = events / np.expm1(events)
        return (
            np.where(is_zero, events, -np.log(-np.expm1(-events))),
            np.where(is_zero, events, -pull),
            np.where(is_zero, events, pull * (events + pull - 1)),
        )

    return likelihood


def _events(log_events: Floats) -> Floats:
    return np.asarray(np.exp(log_events.clip(*LOG_EVENTS_RANGE)))
