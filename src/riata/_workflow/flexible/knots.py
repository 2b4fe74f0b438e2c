"""Where a number's effect may bend, and the ramps between those knots.

Knots are at quantiles, so a skewed column gets them where its rows are. The ramp between two
neighbours is one free step of the curve, and a longer one is a change of slope. The lasso takes
whichever says the effect more cheaply: long ramps for a smooth rise, and short ones for a jump.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from riata._runtime.arrays import Floats
from riata._tables.flexible_terms import Ramp

# A value with this share of the rows, and so many times its neighbour's, is a spike. It often
# stands for "none", so the effect may jump beside it.
SPIKE_SHARE, SPIKE_HEIGHT = 0.05, 4
MOST_LONG_RAMPS = 12
# A trend has no knot in this last share of its times, from which a forecast takes its slope.
LAST_STRETCH = 0.2


@dataclass(frozen=True, eq=False)
class Distribution:
    """The distinct values of a column, rising, with the number of rows at each."""

    values: Floats
    counts: Floats

    @classmethod
    def of(cls, cells: Floats) -> "Distribution":
        values, counts = np.unique(cells[np.isfinite(cells)], return_counts=True)
        return cls(values, counts.astype(np.float64))

    def knots(self, segments: int) -> Floats:
        """Return the ends, the values that cut the rest into equal parts, and each spike."""
        values, counts, last = self.values, self.counts, len(self.values) - 1
        if last <= segments:
            return values
        masses = self._masses(segments)
        places = [0, last, *_quantile_places(masses, np.arange(1, segments) / segments)]
        places += np.flatnonzero(masses < counts).tolist()
        for spike in np.flatnonzero(counts >= SPIKE_SHARE * counts.sum()).tolist():
            beside = (place for place in (spike - 1, spike + 1) if 0 <= place <= last)
            if lower := [each for each in beside if counts[spike] >= SPIKE_HEIGHT * counts[each]]:
                places += [spike, *lower]
        return values[np.unique(places)]

    def _masses(self, segments: int) -> Floats:
        """Return the counts, cut so that no value has more than one segment's share of them."""
        largest = np.sort(self.counts)[::-1][:segments]
        caps = (self.counts.sum() - np.cumsum(largest) + largest) / np.arange(segments, 0, -1)
        return np.asarray(np.minimum(self.counts, caps[np.argmax(largest <= caps)]))

    @cached_property
    def median(self) -> float:
        return float(self.values[_quantile_places(self.counts, np.array([0.5]))[0]])

    def fences(self, widths: float) -> tuple[float, float]:
        """Return the values that are so many times their width beyond the middle four fifths."""
        masses = self._masses(min(10, len(self.values)))
        low, high = self.values[_quantile_places(masses, np.array([0.1, 0.9]))].tolist()
        return low - widths * (high - low), high + widths * (high - low)


def _quantile_places(masses: Floats, shares: Floats) -> list[int]:
    totals = np.cumsum(masses)
    places: list[int] = np.searchsorted(totals, shares * totals[-1]).tolist()
    return places


class Knots:
    """The knots of a curve that is flat beyond its ends.

    Values beyond the `fences` are wild, and have knots of their own: the furthest, the second, the
    fourth and so on. So no ramp takes its slope from rows near its start, to carry it far out.
    """

    def __init__(self, cells: Distribution, segments: int, fences: tuple[float, float]) -> None:
        values, (low, high) = cells.values, fences
        tame = values[(values >= low) & (values <= high)]
        tails = values[values < low], values[values > high][::-1]
        far = (tail[2 ** np.arange(len(tail).bit_length()) - 1] for tail in tails)
        self._cells, self._tame_ends = cells, (float(tame[0]), float(tame[-1]))
        self._all = np.unique([*self._tame_ends, *cells.knots(segments), *np.hstack(list(far))])
        self._centre = float(self._nearest([cells.median]).clip(*self._tame_ends)[0])

    def ramps(self) -> tuple[Ramp, ...]:
        """Return a ramp between each two neighbours, and long ones from some to the tame ends."""
        return self._outward(self._all, -(-len(self._all) // MOST_LONG_RAMPS))

    def coarse_ramps(self, segments: int) -> tuple[Ramp, ...]:
        """Return the same for a pair: on fewer knots, none wild, and a long one each way."""
        knots = self._nearest([self._centre, *self._cells.knots(segments)]).clip(*self._tame_ends)
        return self._outward(np.unique(knots), len(knots))

    def _outward(self, knots: Floats, stride: int) -> tuple[Ramp, ...]:
        ramps: list[Ramp] = []
        sides = knots[knots <= self._centre][::-1].tolist(), knots[knots >= self._centre].tolist()
        for side, end in zip(sides, self._tame_ends, strict=True):
            ramps += (Ramp(*neighbours) for neighbours in pairwise(side))
            if end in side:
                ramps += (Ramp(start, end) for start in side[: side.index(end) : stride])
        return tuple(dict.fromkeys(ramps))

    def _nearest(self, values: list[float]) -> Floats:
        return np.asarray(self._all[np.abs(np.subtract.outer(values, self._all)).argmin(axis=1)])


class TrendKnots:
    """The knots of a trend in time, whose ramps are open, so that its last slope carries on.

    All of them lead forward. A fit to the earlier rows alone then forecasts as the whole fit will.
    """

    def __init__(self, cells: Distribution, segments: int) -> None:
        times = Distribution(cells.values, np.ones(len(cells.values)))
        latest = times.values[int((1 - LAST_STRETCH) * (len(times.values) - 1))]
        knots = times.knots(segments)
        self._starts, self._end = knots[knots <= latest].tolist(), float(knots[-1])

    def ramps(self) -> tuple[Ramp, ...]:
        return tuple(Ramp(start, self._end, True) for start in self._starts[1:])

    def steps(self) -> tuple[Ramp, ...]:
        """Return the ramps between neighbours, by which a trend of one direction can slow down."""
        return tuple(Ramp(*neighbours) for neighbours in pairwise(self._starts))

    def coarse_ramps(self, segments: int) -> tuple[Ramp, ...]:
        stride = -(-2 * len(self._starts) // segments)
        return tuple(Ramp(start, self._end, True) for start in self._starts[::stride])
