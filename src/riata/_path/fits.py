"""Fits in the caller's units, with their certificates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from riata._design import Design
from riata._objective import DEFAULT_TOL, NULL_OBJECTIVE, Penalty
from riata._path.settings import Settings
from riata._runtime.arrays import FEW_ROUNDINGS, Floats, Indices, Mask
from riata._runtime.errors import warn
from riata._solvers.solutions import Solutions

# These finish exactly whatever `tol` is, so a gap that is only rounding counts as met.
FINISHING_SOLVERS = ("active-set", "normal", "block")
# The fields of `Fits` that have a row for each fit.
PER_FIT = ("alphas", "values", "intercepts", "gaps", "relative_gaps", "converged", "n_iter")
NEAR_COPIES = "Some columns are near-copies of others, and alpha is too small to tell them apart."


@dataclass(frozen=True, eq=False)
class Fits:
    """One row for each alpha of a path, or for each target of a single fit.

    Only the columns that some row may use are stored; `coefs` has them all.
    """

    alphas: Floats
    n_columns: int
    columns: Indices  # Rising.
    values: Floats  # (fits, len(columns)), or (fits, classes, len(columns))
    intercepts: Floats
    gaps: Floats  # On the scale of P.
    relative_gaps: Floats  # As a share of the null objective, which is the scale of `tol`.
    converged: Mask
    n_iter: Indices
    solver: str
    likely_cause: str = ""  # Of any fit that has not converged.
    losses: tuple[Floats, ...] = ()  # From a descent solver: each fit's P after each epoch.

    @cached_property
    def coefs(self) -> Floats:
        return self._values_on(np.arange(self.n_columns))

    @property
    def n_used(self) -> Indices:
        """How many columns each fit uses, for any of its classes or targets."""
        is_used = self.values != 0
        return np.asarray((is_used.any(axis=1) if is_used.ndim > 2 else is_used).sum(axis=1))

    def _values_on(self, columns: Indices) -> Floats:
        """Return the coefficients of some rising columns, among which are all that are stored."""
        if len(columns) == len(self.columns):
            return self.values
        values = np.zeros((*self.values.shape[:-1], len(columns)))
        values[..., np.searchsorted(columns, self.columns)] = self.values
        return values

    def select(self, rows: Indices | slice) -> "Fits":
        """Return some of the fits."""
        chosen = {name: getattr(self, name)[rows] for name in PER_FIT}
        if self.losses:
            chosen["losses"] = tuple(self.losses[i] for i in np.arange(len(self.losses))[rows])
        return replace(self, **chosen)

    def row(self, index: int) -> "Fits":
        """Return a copy of one of the fits, which does not keep the others in memory."""
        return self.select(np.array([index]))

    @staticmethod
    def stacked(parts: Sequence["Fits"]) -> "Fits":
        """Join fits end to end. The solver and cause are those of the first unconverged part."""
        if len(parts) == 1:
            return parts[0]
        worst = min(parts, key=lambda part: bool(part.converged.all()))
        columns = _stored_in_any(parts)
        parts = [replace(part, columns=columns, values=part._values_on(columns)) for part in parts]
        joined: dict[str, Any] = {
            name: np.concatenate([getattr(part, name) for part in parts]) for name in PER_FIT
        }
        losses = tuple(history for part in parts for history in part.losses)
        return replace(worst, columns=columns, losses=losses, **joined)

    @staticmethod
    def side_by_side(parts: Sequence["Fits"], design: Design) -> "Fits":
        """Join a path for each of the design's targets into one, whose objective is their sum."""
        worst = min(parts, key=lambda part: bool(part.converged.all()))
        columns = _stored_in_any(parts)
        values = np.stack([part._values_on(columns) for part in parts], axis=1)
        gaps = np.sum([part.gaps for part in parts], axis=0)
        null = NULL_OBJECTIVE * float(design.y_scales**2 @ ~design.y_constant)
        return replace(
            worst,
            columns=columns,
            values=values,
            intercepts=np.column_stack([part.intercepts for part in parts]),
            gaps=gaps,
            relative_gaps=gaps / (null or 1.0),
            converged=np.all([part.converged for part in parts], axis=0),
            n_iter=np.max([part.n_iter for part in parts], axis=0),
            losses=(),
        )

    @classmethod
    def of(
        cls,
        design: Design,
        settings: Settings,
        alphas: Floats,
        targets: Indices,
        columns: Indices,
        solutions: Solutions,
    ) -> "Fits":
        """Put solutions, which are in standard units and for `columns`, in the caller's units."""
        y_scales, varies = design.y_scales[targets], ~design.y_constant[targets]
        values = solutions.betas  # Changed in place, since a wide path is large.
        values /= design.scales[columns]
        values *= y_scales[:, None]
        values = within_bounds(values, columns, settings.penalty, design.n_columns)
        gaps, tol = solutions.gaps * varies, settings.tol
        if solutions.solver in FINISHING_SOLVERS or settings.max_iter is None:
            tol = max(tol, DEFAULT_TOL)
        cause = NEAR_COPIES
        if design.rows is None:
            cause += " A fit from the rows in memory can resolve more than one from moments."
        if settings.max_iter is not None and solutions.n_iter.max() >= settings.max_iter:
            cause = out_of_iterations(settings.max_iter)
        return cls(
            alphas=alphas,
            n_columns=design.n_columns,
            columns=columns,
            values=values,
            intercepts=design.y_means[targets]
            - np.einsum("ij,j->i", values, design.means[columns]),
            gaps=gaps * y_scales**2,
            relative_gaps=gaps / NULL_OBJECTIVE,
            converged=gaps <= tol * NULL_OBJECTIVE,
            n_iter=solutions.n_iter,
            solver=solutions.solver,
            likely_cause=cause,
        )


def _stored_in_any(parts: Sequence[Fits]) -> Indices:
    is_stored = np.zeros(parts[0].n_columns, dtype=bool)
    for part in parts:
        is_stored[part.columns] = True
    return np.flatnonzero(is_stored)


def within_bounds(values: Floats, columns: Indices, penalty: Penalty, n_columns: int) -> Floats:
    """Undo the rounding of a change of units at the bounds. `values` is used up."""
    if penalty.bounds is not None:
        lower, upper = (each[columns] for each in penalty.limits(n_columns))
        values = np.where(values <= lower * (1 - FEW_ROUNDINGS), lower, values)
        values = np.where(values >= upper * (1 - FEW_ROUNDINGS), upper, values)
    values += 0.0  # Makes -0.0 plain 0.
    return values


def out_of_iterations(max_iter: int) -> str:
    return f"It stopped at max_iter={max_iter}; raise that, or leave it at None."


def warn_unconverged(*results: Fits) -> None:
    """Give one warning, with the worst gap and its likely cause, if any fit has not converged."""
    failed = [fits for fits in results if not fits.converged.all()]
    if not failed:
        return
    from sklearn.exceptions import ConvergenceWarning  # Costly, so imported only to warn.

    def badness(fits: Fits) -> Floats:  # A fit that has no gap counts as infinitely far off.
        return np.where(fits.converged, -1.0, np.nan_to_num(fits.relative_gaps, nan=np.inf))

    worst = max(failed, key=lambda fits: badness(fits).max())
    row = int(badness(worst).argmax())
    place = f" at alpha={worst.alphas[row]:.6g}"
    if np.isfinite(worst.relative_gaps[row]):
        place = (
            f":{place} the duality gap is {worst.gaps[row]:.3g}, which is "
            f"{worst.relative_gaps[row]:.3g} of the null objective"
        )
    warn(f"The fit did not converge{place}. {worst.likely_cause}", ConvergenceWarning)
