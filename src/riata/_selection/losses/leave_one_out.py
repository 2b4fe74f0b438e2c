"""Approximate leave-one-out deviance along a path, for a loss that sums over rows.

Without row i, one Newton step from the fit to all the rows moves that row's linear values to

    eta_i - (I - Q_i h_i)^-1 Q_i r_i,    Q_i = s_i z_i' H^-1 z_i,

where r_i and h_i are its residuals and curvature, and H is the Hessian on the active entries (Rad
and Maleki, 2020). With one output these are numbers, and Q_i h_i is the row's leverage. H includes
the curvature of the penalty: its L2 terms, and the norms of any groups.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

import numpy as np
from scipy import linalg

from riata._arrays.classes import named
from riata._arrays.sample import Sample
from riata._design import RowDesign, Rows, row_design
from riata._objective import GroupTerms
from riata._path import Fits
from riata._path.active_systems import DEPENDENT
from riata._path.newton import LossProblem
from riata._runtime.arrays import MEMORY_BLOCK_VALUES, Floats, Indices, Mask, slices
from riata._runtime.decompositions import eigh
from riata._runtime.memory import FLOAT_BYTES, memory_limit, over_the_limit
from riata._runtime.threads import parallel_map
from riata._selection.leave_one_out.approximate import NEAR_THE_GUARD, beyond_the_guard, least_room
from riata._selection.leave_one_out.group_ridges import Ridges, row_products
from riata._selection.losses.held_out import all_linear_values
from riata._selection.trial import Candidate, Holdout, Trial
from riata._solvers.newton.gram import gram_of

# A row whose leverage is this close to 1 is fitted by itself, and the step cannot say what it would
# get without that.
LEAST_SLACK = 1e-6


@dataclass(frozen=True, eq=False)
class ByNewtonStep(Holdout):
    """Its trials' errors are one column of mean deviances, with their standard errors."""

    whole: LossProblem
    sample: Sample

    def __post_init__(self) -> None:
        rows, loss = self.whole.pieces.rows, self.whole.loss
        if rows is None or not loss._sums_over_rows:
            raise ValueError(
                "cv='loo' needs rows in memory, and a loss other than Cox's. Give cv a number of "
                "folds."
            )
        if rows.n_rows < 2:
            raise ValueError("cv='loo' needs at least two rows of positive weight; n_samples=1.")

    def trials(self, candidates: Sequence[Candidate], keep: bool) -> Iterator[Trial]:
        return (self._trial(candidate, keep) for candidate in candidates)

    def _trial(self, candidate: Candidate, keep: bool) -> Trial:
        problem, rows = self.whole, self.whole.pieces.rows
        assert rows is not None
        (path,) = problem.solve(candidate.settings, candidate.alphas)
        steps = _Steps(row_design(rows, problem.fit_intercept), problem, candidate, path)
        scored = self.sample.for_scoring.rows
        assert scored is not None
        shares, n = scored.kept_weights / scored.kept_weights.sum(), scored.n_rows

        def summary(place: int) -> tuple[float, float, Floats | None] | None:
            linear = steps.held_out(place)
            if linear is None:
                return None
            if rows.n_rows < n:  # A class of weight 0 is held out already.
                assert rows.weights is not None
                trained, (linear,) = linear, all_linear_values(scored, path.row(place))
                linear[:, rows.weights[scored.index()] > 0] = trained
            observed = problem.loss._on(scored.y[scored.index()], np.ones((1, n)), np.ones(1))
            deviances = 2 * n * shares * observed.row_losses(linear)
            spread = deviances.std(ddof=1) / np.sqrt(n)
            return float(deviances.mean()), float(spread), linear if keep else None

        found = list(takewhile(bool, parallel_map(summary, range(len(path.alphas)))))
        if not found:
            raise ValueError(
                "Too many columns are active at every alpha for the leave-one-out deviance to be "
                "trusted. Give cv a number of folds."
            )
        means, spreads, linear = zip(*found, strict=True)
        warning, count = _lone_classes(self.sample, rows), len(means)
        if count < len(path.alphas) and np.argmin(means) >= int((1 - NEAR_THE_GUARD) * count):
            warning = " ".join(filter(None, [warning, beyond_the_guard(path.alphas[count - 1])]))
        return Trial(
            candidate,
            np.array(means)[:, None],
            standard_errors=np.array(spreads),
            path=path,
            linear=np.array(linear) if keep else None,
            warning=warning,
        )


def _lone_classes(sample: Sample, rows: Rows) -> str | None:
    if sample.classes is None:
        return None
    counts = np.bincount(rows.y[rows.index(), 0].astype(np.intp), minlength=len(sample.classes))
    if not (counts == 1).any():
        return None
    return (
        f"The class {named(sample.classes[counts == 1])} has only one row. A fit without it would "
        "not know the class, so leave-one-out scores it too well. Merge or drop rare classes."
    )


class _Steps:
    """The rows, on the columns that the path uses, scaled by the roots of their shares."""

    def __init__(
        self, design: RowDesign, problem: LossProblem, candidate: Candidate, path: Fits
    ) -> None:
        self.design, self._path, self._loss = design, path, problem.loss
        self._has_intercept, penalty = problem.fit_intercept, candidate.settings.penalty
        self._columns = design.take(path.columns)
        units, count = problem.walker.sets[0], self._loss._n_outputs
        if self._loss._joins_outputs:
            penalty = penalty.joining_outputs()
        self._terms = penalty.any_terms(units).take(path.columns)
        # Groups that join the outputs have their own terms, on each output's columns in turn.
        self._joined: GroupTerms | None = None
        if count > 1 and penalty.groups.joins_outputs and not penalty.is_separable:
            entries = design.n_columns * np.arange(count)[:, None] + path.columns
            self._joined = penalty.group_terms(units, 1.0, count).take(entries.ravel())
        self._limits = [each[path.columns] for each in penalty.limits(design.n_columns)]

    def held_out(self, place: int) -> Floats | None:
        """Return each row's linear values without it, or None if too little room is left."""
        rows, n, fits = self.design.rows, self.design.n_rows, self._path.row(place)
        (linear,) = all_linear_values(rows, fits)
        observed = self._loss._on(rows.y[rows.index()], np.ones((1, n)), np.ones(1))
        curvature, residuals = observed.curvature(linear), linear[None].copy()
        observed.evaluate(residuals, np.zeros(1, dtype=np.intp))
        alpha, values = fits.alphas[0], fits.values[0].reshape(len(linear), -1)
        free = (values != 0) & (values > self._limits[0]) & (values < self._limits[1])
        betas = values * self.design.scales[fits.columns]
        vectors, outputs, bends = self._active(alpha, betas, free)
        if not len(outputs):
            return np.asarray(linear)
        size, count = len(outputs), len(linear)
        parts = slices(n, max(MEMORY_BLOCK_VALUES // (size * count), size))
        hessian = sum(gram_of(curvature.of_rows(part), vectors[:, part], outputs) for part in parts)
        whitening = _whitening(np.asarray(hessian)[:-1] + bends)

        freedom, own = 0.0, [outputs == output for output in range(count)]
        for part in parts:
            whitened = np.array([whitening[:, each] @ vectors[each, part] for each in own])
            Q = np.einsum("kai,lai->ikl", whitened, whitened)
            bend, units = curvature.of_rows(part), np.eye(count)[:, :, None] * np.ones(len(Q))
            leverages = Q @ np.array([bend.times(unit) for unit in units]).T
            freedom += float(np.trace(leverages, axis1=1, axis2=2).sum())
            slack = (1 + LEAST_SLACK) * np.eye(count) - leverages
            pulls = Q @ residuals[0, :, part].T[:, :, None]
            linear[:, part] -= (pulls / slack if count == 1 else np.linalg.solve(slack, pulls))[
                ..., 0
            ].T
        observed_values = n * max(count - 1, 1)
        # Curvature makes room, by the freedom that it denies the entries.
        room = observed_values + len(whitening) - 2 * freedom
        if isinstance(self._terms, GroupTerms) and not self._terms.l2.any():
            room = min(room, observed_values - freedom)  # That of a norm does not.
        return np.asarray(linear) if room >= least_room(observed_values) else None

    def _active(self, alpha: float, betas: Floats, free: Mask) -> tuple[Floats, Indices, Floats]:
        """Return the active entries' vectors, their outputs, and the penalty's Hessian in them."""
        vectors, outputs, ridges = [], [], []
        for output, (beta, is_free) in enumerate(zip(betas, free, strict=True)):
            own, ridge = self._of_output(alpha, beta, np.flatnonzero(is_free))
            if self._has_intercept:
                own, ridge = np.vstack([own, self.design.roots]), np.append(ridge, 0.0)
            vectors.append(own)
            outputs.append(np.full(len(own), output))
            ridges.append(ridge)
        bends = np.diag(np.concatenate(ridges))
        if self._joined is not None:
            entries = np.flatnonzero(free)
            places = np.arange(len(entries)) + self._has_intercept * (entries // free.shape[1])
            bends[np.ix_(places, places)] = self._joined.hessian(alpha, betas.ravel(), entries)
        return np.vstack(vectors), np.concatenate(outputs), bends

    def _of_output(self, alpha: float, beta: Floats, places: Indices) -> tuple[Floats, Floats]:
        """Return vectors and L2 terms that act as one output's active entries and penalty do."""
        n, count = self.design.n_rows, self._loss._n_outputs
        needed = FLOAT_BYTES * n * min(len(places), 3 * n) * count
        if self._joined is not None:
            needed = FLOAT_BYTES * max(n, len(places) * count) * len(places) * count
        if needed > memory_limit():
            subject = f"Leave-one-out on {len(places):,} active columns needs"
            raise ValueError(over_the_limit(subject, needed, "Give cv a number of folds"))
        if self._joined is not None:
            return self._vectors(places, np.zeros(len(places)))
        if not isinstance(self._terms, GroupTerms):
            return self._vectors(places, alpha * self._terms.l2[places])
        ridges = Ridges.of(self._terms, alpha, beta)
        vectors, ridge = self._vectors(places, ridges.on_entries[places])
        vectors = np.vstack([vectors, ridges.group_vectors(self._columns)])
        return vectors, np.append(ridge, ridges.along_groups)

    def _vectors(self, places: Indices, ridge: Floats) -> tuple[Floats, Floats]:
        """More columns with an L2 term than rows act as the root of Z diag(1 / ridge) Z' does."""
        n, shrunk = self.design.n_rows, ridge > 0
        if shrunk.sum() <= n:
            return self._columns.select(places).block().T, ridge
        sizes, axes = eigh(row_products(self._columns, places[shrunk], ridge[shrunk]))
        root, free = (
            (axes * np.sqrt(sizes.clip(0))).T,
            self._columns.select(places[~shrunk]).block().T,
        )
        return np.vstack([root, free]), np.append(np.ones(n), np.zeros(len(free)))


def _whitening(hessian: Floats) -> Floats:
    """Return an M with M'M the inverse of the Hessian, on as many entries as are independent."""
    roots = np.sqrt(np.where(hessian.diagonal() > 0, hessian.diagonal(), 1.0))
    factor, order, rank, _ = linalg.lapack.dpstrf(
        hessian / roots / roots[:, None], DEPENDENT, lower=True
    )
    result = np.zeros((rank, len(roots)))
    result[:, order[:rank] - 1] = linalg.solve_triangular(
        factor[:rank, :rank], np.eye(rank), lower=True
    )
    return result / roots
