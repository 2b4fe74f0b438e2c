"""The linear system of each active set along a path.

While its active set A stays the same, a fit is linear in y, through G_AA + alpha diag(l2).
Leverages, degrees of freedom and least-squares refits all come from that matrix's Cholesky factor.
With groups a fit is only smooth in y, and the matrix also has the curvature of their norms.

Along a lasso path columns mostly enter. Put in order of entry, the active sets of a run of alphas
are leading parts of one list, less the few columns that have left. So one factor serves the run.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg

from riata._design import Design
from riata._objective import AnyTerms, GroupTerms, Penalty
from riata._path import Fits
from riata._runtime.arrays import Floats, Indices, Mask
from riata._runtime.threads import stop_if_cancelled

# A column whose squared distance from the span of the others is below this adds no direction.
DEPENDENT = 1e-12
# A factor with a smaller squared pivot than this is too delicate to take columns back out of.
DELICATE = 1e-7
# Each column that has left costs work at every later alpha of its run. On average there may be
# this many for each column of the run, before a fresh factor is cheaper.
MOST_ABSENCES = 2.0


@dataclass(frozen=True, eq=False)
class FactoredRun:
    """The systems of consecutive fits, from one factor L L' of the columns at `places`.

    In the coordinates L^-1 v, a fit's active columns span the first `size` axes, less the
    orthonormal directions in `absent`.
    """

    fits: Indices
    places: Indices
    factor: Floats
    sizes: Indices
    absent: list[Floats]  # One (places, columns that have left) array for each fit.

    @classmethod
    def of_one(cls, fit: int, places: Indices, system: Floats) -> "FactoredRun":
        """Factorise one fit's system, on as many of its places as are independent."""
        factor = sound_factor(system)
        if factor is None:
            pivoted, order, rank, _ = linalg.lapack.dpstrf(system, DEPENDENT, lower=True)
            places, factor = places[order[:rank] - 1], np.tril(pivoted[:rank, :rank])
        size = len(places)
        return cls(np.array([fit]), places, factor, np.array([size]), [np.empty((size, 0))])

    @property
    def ranks(self) -> Indices:
        return np.asarray(self.sizes - [directions.shape[1] for directions in self.absent])

    def whitened(self, vectors: Floats) -> Floats:
        """Return L^-1 v for each row v, which has an entry for every place."""
        return _triangular(self.factor, vectors, "N")

    def unwhitened(self, vectors: Floats) -> Floats:
        """Return L'^-1 v for each row v. Whitening, projecting and this solve a fit's system."""
        return _triangular(self.factor, vectors, "T")

    def within(self, member: int, whitened: Floats) -> Floats:
        """Project whitened vectors on the span of the run's `member`-th fit."""
        result, directions = whitened.copy(), self.absent[member]
        result[..., self.sizes[member] :] = 0.0
        return np.asarray(result - result @ directions @ directions.T)

    def projected(self, vectors: Floats) -> Floats:
        """Whiten one vector for each fit, and keep what lies in that fit's span."""
        return np.array([self.within(*each) for each in enumerate(self.whitened(vectors))])

    def inverse(self) -> Floats:
        """Return the inverse of the system on all the places."""
        roots = self.whitened(np.eye(len(self.places)))
        return np.asarray(roots @ roots.T)


def _triangular(factor: Floats, vectors: Floats, trans: str) -> Floats:
    solution = linalg.solve_triangular(factor, vectors.T, trans, lower=True, check_finite=False)
    return np.asarray(solution.T)


def free_columns(design: Design, penalty: Penalty, fits: Fits) -> Mask:
    """Return the coefficients (fits x fits.columns) that a small change in y would move."""
    lower, upper = (each[fits.columns] for each in penalty.limits(design.n_columns))
    return np.asarray((fits.values != 0) & (fits.values > lower) & (fits.values < upper))


class ActiveSets:
    """Some fits of a path, in standard units, on the columns that any of them uses."""

    def __init__(
        self, design: Design, penalty: Penalty, fits: Fits, target: int, chosen: slice | Indices
    ) -> None:
        self.design, self.target, self.alphas = design, target, fits.alphas[chosen]
        self.kept = np.flatnonzero(fits.values[chosen].any(axis=0))  # Places in fits.columns.
        self.columns = fits.columns[self.kept]
        self.terms: AnyTerms = penalty.any_terms(design, target).take(self.columns)
        self.units = design.y_scales[target] / design.scales[self.columns]
        self.betas: Floats = fits.values[chosen][:, self.kept] / self.units
        self.free: Mask = free_columns(design, penalty, fits)[chosen][:, self.kept]

    @cached_property
    def gram(self) -> Floats:
        if not len(self.columns):
            return np.empty((0, 0))
        taken = self.design.take(self.columns)
        return taken.gram(taken)

    @cached_property
    def gradients(self) -> Floats:
        correlations = self.design.correlations[self.target, self.columns]
        return np.asarray(correlations - self.betas @ self.gram)

    def squared_errors(self) -> Floats:
        """Return |y - Z beta|^2 = y'y - beta.(Z'y + gradient) for each fit."""
        total = 0.0 if self.design.y_constant[self.target] else 1.0
        correlations = self.design.correlations[self.target, self.columns]
        explained = (self.betas * (correlations + self.gradients)).sum(axis=1)
        return np.asarray(np.maximum(total - explained, 0.0))

    def degrees_of_freedom(self) -> Floats:
        """Return the trace of each fit's hat matrix, less the intercept.

        For the lasso that is the rank of the active columns (Tibshirani and Taylor, 2012). The
        curvature of an L2 term, or of a group's norm, takes some of it away.
        """
        result = np.zeros(len(self.alphas))
        for run in self.runs():
            result[run.fits] = run.ranks
            if isinstance(self.terms, GroupTerms):
                result[run.fits] = np.vdot(run.inverse(), self.gram[np.ix_(run.places, run.places)])
            elif self.terms.l2.any():
                ridge = self.alphas[run.fits[0]] * self.terms.l2[run.places]
                result[run.fits] -= ridge @ run.inverse().diagonal()
        return result

    def runs(self, penalised: bool = True) -> Iterator[FactoredRun]:
        """Factorise every fit's system, or with no penalty that of its least-squares refit."""
        every = np.arange(len(self.alphas))
        if penalised and (isinstance(self.terms, GroupTerms) or self.terms.l2.any()):
            yield from map(self._alone, every.tolist())
        elif len(every):
            yield from self._nested(every)

    def _alone(self, fit: int, penalised: bool = True) -> FactoredRun:
        stop_if_cancelled()
        places = np.flatnonzero(self.free[fit])
        system = self.gram[np.ix_(places, places)]
        if penalised and isinstance(self.terms, GroupTerms):
            system += self.terms.hessian(self.alphas[fit], self.betas[fit], places)
        elif penalised:
            system[np.diag_indices(len(places))] += self.alphas[fit] * self.terms.l2[places]
        return FactoredRun.of_one(fit, places, system)

    def _nested(self, fits: Indices) -> Iterator[FactoredRun]:
        """Serve these fits with one factor if that is cheap and sound, or else halve them."""
        if len(fits) == 1:
            yield self._alone(fits[0], penalised=False)
            return
        stop_if_cancelled()
        free = self.free[fits]
        places = np.flatnonzero(free.any(axis=0))
        places = places[np.argsort(free[:, places].argmax(axis=0), kind="stable")]
        entered = np.logical_or.accumulate(free[:, places])
        left = entered & ~free[:, places]
        factor = None
        if left.sum() <= MOST_ABSENCES * len(places):
            factor = sound_factor(self.gram[np.ix_(places, places)])
        if factor is None:
            for half in np.array_split(fits, 2):
                yield from self._nested(half)
            return
        # Column j of L^-1 is orthogonal to every column of L' but the j-th.
        sizes, ever = entered.sum(axis=1), np.flatnonzero(left.any(axis=0))
        axes = (ever[:, None] == np.arange(len(places))).astype(np.float64)
        normals = _triangular(factor, axes, "N").T
        absent = [np.zeros((len(places), count)) for count in left.sum(axis=1)]
        for directions, size, gone in zip(absent, sizes, left[:, ever], strict=True):
            if gone.any():
                directions[:size] = np.linalg.qr(normals[:size, gone])[0]
        yield FactoredRun(fits, places, factor, sizes, absent)


def sound_factor(system: Floats) -> Floats | None:
    """Return the lower Cholesky factor, unless some column nearly depends on those before it."""
    if not len(system):
        return system
    factor, failed = linalg.lapack.dpotrf(system, lower=True)
    return None if failed or factor.diagonal().min() ** 2 < DELICATE else np.asarray(factor)
