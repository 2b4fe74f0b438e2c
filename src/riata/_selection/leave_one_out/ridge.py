"""Exact leave-one-out for ridge, at every alpha and target from one decomposition.

A large sparse X may instead have its dummies eliminated at each alpha.

Ridge is linear in y, so leaving row i out turns its residual r_i into r_i / (1 - h_i), where h_i is
the row's leverage. Scales, where the penalty is standardised, are those of all the rows.
"""

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial

import numpy as np

from riata._arrays.standard_units import StandardPiece, StandardUnits
from riata._arrays.training import Arrays
from riata._design import Design, RowDesign, Rows, as_rows, suits_moments
from riata._objective import Penalty, Terms
from riata._path.quadratic import ridge_terms
from riata._runtime.arrays import EPSILON, Floats, Indices, slices
from riata._runtime.threads import blas_for, parallel_map, serial_blas
from riata._selection.leave_one_out.filtering import filtered
from riata._solvers.ridge.dummies import Dummies, dummies_of
from riata._solvers.ridge.row_system import RowSystem, row_system_of
from riata._solvers.ridge.spectrum import (
    REFINEMENTS,
    Spectrum,
    can_be_careful,
    careful_spectrum,
    is_trusted,
    spectrum_of,
)

# With 1 - h below this, subtracting has lost too many digits, and the row is worked out apart.
NEAR_ONE = 1e-6
# A row that is this close to the span of the columns lies in it: it can be fitted exactly.
INSIDE_SPAN = 1e-11
# Beyond this condition number, a Gram matrix gives leverages less precisely than that. It is not
# used if some row's 1 - h is then below SUSPECT.
PRECISE_CONDITION = 1e3
SUSPECT = 1e-2
# A block of rows has this many residuals or basis values at most, but this many rows at least.
RESIDUALS_PER_BLOCK = 1 << 17
FEWEST_ROWS_PER_BLOCK = 128
# The rows x rows matrix of this many rows takes 3 GB.
MOST_WIDE_ROWS = 20_000
# The rounding of a careful decomposition, for each unit of its condition number.
BASIS_ROUNDING = 100 * EPSILON
# Of matrices with one side, an eigendecomposition costs as much as this many eliminations.
ELIMINATIONS_PER_EIGEN = 5
# BLAS's own threads pay for an elimination from this side.
THREADED_ELIMINATION = 2_500
# An elimination gives 1 - h to about 1e-14, so below this fewer than six digits are left.
LEAST_ELIMINATED_REMAINDER = 1e-8

# The held-out residuals of a run of rows (rows x alphas x targets), in standard units.
Residuals = Callable[[slice], Floats]


@dataclass(frozen=True, eq=False)
class RidgeErrors:
    errors: Floats  # (alphas, targets) Weighted mean squared errors.
    standard_errors: Floats
    residuals: Floats | None  # (alphas, targets, rows), and 0 on rows of weight 0.


def ridge_leave_one_out(
    design: Design,
    penalty: Penalty,
    alphas: Floats,
    keep_residuals: bool = False,
    data: Arrays | None = None,
) -> RidgeErrors:
    """Return the leave-one-out errors. At alpha = 0 each fit is the one of least norm.

    If the design has only moments, a second pass over the `data` gives each row's error.
    """
    if design.n_rows < 2:
        raise ValueError("Leave-one-out needs at least 2 rows of positive weight, not 1 sample.")
    if not penalty.terms(design).is_quadratic(1.0):
        raise ValueError("Exact leave-one-out is for ridge with no bounds. Give a number of folds.")
    terms, share = ridge_terms(design, penalty)
    alphas, shape, kept = alphas * share, (len(alphas), design.n_targets), None
    if design.rows is None:
        assert data is not None
        # The quick decomposition loses the digits of 1 - h if columns differ in scale.
        spectrum = careful_spectrum(design, terms, alphas.max())
        totals, fourths = data.merge(
            partial(_sums_of_piece, StandardUnits.of(design), spectrum, alphas)
        )
    else:
        if keep_residuals:
            kept = np.zeros((*shape, len(design.rows.y)))
        totals, fourths = sums = np.empty((2, *shape))
        for places, residuals_of, rank in _by_alphas(design, terms, alphas):
            if kept is not None:
                residuals_of = partial(_keeping, kept, places, as_rows(design), residuals_of)
            sums[:, places] = _power_sums(
                residuals_of, design.n_rows, rank, (len(places), shape[1])
            )
    n, units = design.n_rows, design.y_scales**2
    spread = np.sqrt(np.maximum(n * fourths - totals**2, 0.0) / (n - 1))
    return RidgeErrors(totals * units, spread * units, kept)


def _power_sums(residuals_of: Residuals, n_rows: int, rank: int, shape: tuple[int, int]) -> Floats:
    """Return the sums over the rows of the residuals squared, and to the fourth power."""

    def of_block(part: slice) -> Floats:
        residuals = residuals_of(part)
        squares = np.square(residuals, out=residuals).reshape(len(residuals), -1)
        return np.array([squares.sum(axis=0), np.einsum("ij,ij->j", squares, squares)])

    sums = parallel_map(of_block, _blocks(n_rows, max(rank, shape[0] * shape[1])))
    return np.asarray(np.reshape(sums, (-1, 2, *shape)).sum(axis=0))


def _blocks(n_rows: int, width: int) -> list[slice]:
    return slices(n_rows, max(RESIDUALS_PER_BLOCK // width, FEWEST_ROWS_PER_BLOCK))


def _keeping(
    kept: Floats, places: Indices, rows: RowDesign, residuals_of: Residuals, part: slice
) -> Floats:
    """Return some rows' residuals, and store them in the caller's units."""
    residuals = residuals_of(part)
    plain = residuals * rows.y_scales / rows.roots[part, None, None]
    for place, each in zip(places, plain.transpose(1, 2, 0), strict=True):
        kept[place][:, rows.rows.index(part)] = each
    return residuals


def _sums_of_piece(units: StandardUnits, spectrum: Spectrum, alphas: Floats, rows: Rows) -> Floats:
    residuals_of = _through_columns(StandardPiece(rows, units), spectrum, alphas, from_moments=True)
    return _power_sums(residuals_of, rows.n_rows, rows.X.shape[1], (len(alphas), rows.y.shape[1]))


def _by_alphas(
    design: Design, terms: Terms, alphas: Floats
) -> Iterator[tuple[Indices, Residuals, int]]:
    """Yield the places of some alphas with the result of `_decomposed`, until all are served."""
    left = np.ones(len(alphas), dtype=bool)
    if dummies := _dummies_if_cheaper(design, terms, len(alphas)):
        for place in np.flatnonzero(alphas):
            with serial_blas() if dummies.side < THREADED_ELIMINATION else nullcontext():
                residuals = _through_dummies(dummies, as_rows(design), alphas[place])
            if residuals is not None:
                left[place] = False
                yield np.array([place]), residuals.__getitem__, 1
        if left.any() and design.n_rows > MOST_WIDE_ROWS:
            raise ValueError(
                f"On {design.n_rows:,} rows and {design.n_columns:,} sparse columns, leave-one-out "
                f"cannot be exact at alpha={alphas[left].max():.3g}, where columns are nearly "
                "dependent or fit a row exactly. Use larger alphas, or give a number of folds."
            )
    if left.any():
        with blas_for(min(design.n_rows, design.n_columns)):
            decomposed = _decomposed(design, terms, alphas[left])
        yield np.flatnonzero(left), *decomposed


def _dummies_if_cheaper(design: Design, terms: Terms, n_alphas: int) -> Dummies | None:
    """Weigh an elimination for each alpha against one eigendecomposition of the rows' system."""
    if can_be_careful(design) or not terms.movable.any():
        return None
    dummies, n = dummies_of(as_rows(design), terms), min(design.n_rows, MOST_WIDE_ROWS)
    is_cheaper = n_alphas * dummies.side**3 <= ELIMINATIONS_PER_EIGEN * n**3
    return dummies if is_cheaper and dummies.can_be_eliminated else None


def _through_dummies(dummies: Dummies, rows: RowDesign, alpha: float) -> Floats | None:
    """Return the held-out residuals (rows x 1 x targets), unless they would be imprecise."""
    if not (elimination := dummies.eliminated(alpha)):
        return None
    remainders = 1 - elimination.leverages()
    if remainders.min() < LEAST_ELIMINATED_REMAINDER:
        return None
    return np.asarray(elimination.residuals(rows.targets, REFINEMENTS) / remainders).T[:, None]


def _decomposed(design: Design, terms: Terms, alphas: Floats) -> tuple[Residuals, int]:
    """Return the function that gives a run of rows' residuals, and the size of its basis."""
    rows = as_rows(design)
    if not suits_moments(design.rows):
        if design.n_rows > MOST_WIDE_ROWS:
            raise ValueError(
                f"Leave-one-out on {design.n_rows:,} rows and {design.n_columns:,} columns is past "
                f"the limit of {MOST_WIDE_ROWS:,} rows for so many columns. Give a number of folds."
            )
        system = row_system_of(rows, terms)
        if is_trusted(system.eigen[0], alphas.min()):
            return _through_rows(system, alphas), design.n_rows
    spectrum = spectrum_of(design, terms, alphas)
    loss = spectrum.loss if spectrum.is_quick and len(spectrum.loss) else np.ones(1)
    imprecise = loss[-1] > PRECISE_CONDITION * (loss[0] + alphas.min())
    if imprecise and _has_leverage_near_one(rows, spectrum, alphas.min()):
        spectrum = careful_spectrum(design, terms, alphas.max())
    return _through_columns(rows, spectrum, alphas), len(spectrum.loss)


def _has_leverage_near_one(rows: RowDesign, spectrum: Spectrum, alpha: float) -> bool:
    """Tell whether some row's 1 - h is within reach of a quick decomposition's rounding."""
    if alpha > NEAR_ONE * spectrum.loss[-1]:
        return False
    basis = spectrum.basis / np.sqrt(spectrum.loss + alpha)

    def least(part: slice) -> float:
        free = 1 - rows.shares[part] * rows.fit_intercept
        return float((free - np.square(rows.block(part) @ basis).sum(axis=1)).min())

    return min(parallel_map(least, _blocks(rows.n_rows, len(basis)))) < SUSPECT


def _ratios(residuals: Floats, remainders: Floats) -> Floats:
    """Divide by 1 - h. A row that an unpenalised column fits alone says nothing about alpha."""
    residuals *= np.divide(1, remainders, out=np.zeros_like(remainders), where=remainders > 0)
    return residuals


def _through_columns(
    rows: RowDesign | StandardPiece, spectrum: Spectrum, alphas: Floats, from_moments: bool = False
) -> Residuals:
    """With Q = Z W and filters f, the fit is Q diag(f) Q'y and the leverage is sum_k Q_ik^2 f_k."""
    filters, loads = spectrum.filters(alphas), spectrum.origins @ spectrum.to_basis
    fitted, leverage = filtered(filters, loads), filtered(filters, np.ones_like(loads[:1]))
    condition = 0.0 if spectrum.is_quick else np.abs(spectrum.basis).max(initial=0)
    rounding = max(INSIDE_SPAN, BASIS_ROUNDING * condition ** (2 if from_moments else 1))
    # The same, split into what no alpha fits and what alpha gives up, which is alpha times `lost`.
    real = spectrum.loss > INSIDE_SPAN * spectrum.loss.max(initial=0.0)
    inverse = np.divide(1, spectrum.loss, out=np.zeros_like(spectrum.loss), where=real)
    lost = filters * spectrum.penalty * inverse

    def residuals_of(part: slice) -> Floats:
        Q, y = rows.block(part) @ spectrum.basis, rows.targets[:, part].T
        free, squares = 1 - rows.shares[part] * rows.fit_intercept, Q * Q
        residuals, remainders = fitted(Q), free[:, None, None] - leverage(squares)
        np.subtract(y[:, None], residuals, out=residuals)
        near = np.flatnonzero(remainders.min(axis=(1, 2)) < NEAR_ONE)
        inside = near[free[near] - squares[near] @ inverse < rounding]
        if len(inside):  # Nothing is left unfitted, so alpha cancels and may be 0.
            residuals[inside] = (Q[inside, None] * lost) @ loads.T
            remainders[inside, :, 0] = squares[inside] @ lost.T
            alone = squares[inside] @ (inverse * (spectrum.penalty > 0)) < INSIDE_SPAN
            remainders[inside[alone]] = 0.0
        return _ratios(residuals, remainders)

    return residuals_of


def _through_rows(system: RowSystem, alphas: Floats) -> Residuals:
    """With M = (K + alpha I)^-1 off the fixed directions, the residual is (M y)_i / M_ii."""
    values, vectors = system.eigen
    vectors = vectors - system.fixed @ (system.fixed.T @ vectors)
    filters = 1 / (values + alphas[:, None])
    duals = filtered(filters, system.targets @ vectors)

    def residuals_of(part: slice) -> Floats:
        squares = vectors[part] ** 2
        diagonal = squares @ filters.T * (squares.sum(axis=1) > INSIDE_SPAN)[:, None]
        return _ratios(duals(vectors[part]), diagonal[..., None])

    return residuals_of
