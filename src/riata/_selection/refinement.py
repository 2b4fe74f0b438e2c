"""Cross-validation of the relaxed and the adaptive lasso, which shrink what they keep less.

The relaxed fit is gamma times the lasso plus 1 - gamma times least squares on the lasso's columns
(Meinshausen, 2007; Hastie, Tibshirani and Tibshirani, 2020). The adaptive lasso divides each
column's penalty by the size of its coefficient in a first lasso, the pilot (Zou, 2006). With
groups it divides each group's weight by its norm there.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from riata._design import Design
from riata._objective import Penalty
from riata._path import Fits, Settings, alpha_grid, solve_path
from riata._path.active_systems import ActiveSets, FactoredRun
from riata._runtime.arrays import Floats, Mask
from riata._runtime.threads import parallel_map, serial_blas
from riata._selection.cross_validation import OnPath, cross_validate, usable_folds
from riata._selection.curve import TIE
from riata._selection.folds import Folds
from riata._selection.trial import Candidate, Trial

# The values of gamma that glmnet tries. A tie goes to the first, which is the lasso itself.
BLENDS = np.array([1.0, 0.75, 0.5, 0.25, 0.0])


class Refinement(NamedTuple):
    relax: bool = False
    adaptive: bool = False
    # Adaptive factors change the useful range of alpha, so the alphas may be laid out afresh.
    regrid: bool = True


def refine(
    folds: Folds,
    candidate: Candidate,
    refinement: Refinement,
    keep_paths: bool = False,
    on_path: OnPath | None = None,
) -> Trial:
    """Cross-validate a path whose every step of learning is repeated inside each fold.

    Each alpha is at its best blend. The path's gaps are those of the penalised fits.
    """
    if not candidate.settings.penalty.l1_ratio:
        raise ValueError("relax and adaptive need an L1 penalty: ridge keeps every column.")
    if candidate.is_multi_task:
        raise ValueError("relax and adaptive are for one target, and not for a multi-task fit.")
    relax, usable = refinement.relax, usable_folds(folds)
    settings = {fold: candidate.in_fold(fold).settings for fold in usable}
    unconverged: list[Fits] = []
    if refinement.adaptive:
        candidate, settings, unconverged = _adapted(folds, candidate, refinement.regrid)
    blends = BLENDS if relax else BLENDS[:1]
    errors = np.full((len(blends), len(candidate.alphas), len(folds)), np.nan)
    kept: dict[int, _Ends] = {}

    def score(fold: int) -> None:
        ends = _Ends.of(folds.training(fold), candidate._replace(settings=settings[fold]), relax)
        for place, blend in enumerate(blends):
            errors[place, :, fold] = folds.errors(fold, ends.blended(blend), candidate.target)
        if not ends.penalised.converged.all():
            unconverged.append(ends.penalised)
        if keep_paths:
            kept[fold] = ends
        if on_path:
            on_path()

    parallel_map(score, usable)
    means = errors[:, :, usable].mean(axis=2)
    best = (means <= means.min(axis=0) * (1 + TIE)).argmax(axis=0)
    return Trial(
        candidate,
        errors[best, np.arange(len(best))],
        tuple(unconverged),
        path=_Ends.of(folds.whole, candidate, relax).blended(blends[best]),
        fold_paths={fold: ends.blended(blends[best]) for fold, ends in kept.items()},
        blends=blends[best] if relax else None,
    )


@dataclass(frozen=True, eq=False)
class _Ends:
    """A path, and what least squares on each fit's columns would add to it."""

    penalised: Fits
    steps: Floats
    means: Floats

    @classmethod
    def of(cls, design: Design, candidate: Candidate, relax: bool) -> "_Ends":
        fits = solve_path(design, *candidate)
        values = least_squares_refits(design, candidate, fits) if relax else fits.values
        return cls(fits, values - fits.values, design.means[fits.columns])

    def blended(self, gamma: float | Floats) -> Fits:
        fits, steps = self.penalised, self.steps * np.reshape(1 - gamma, (-1, 1))
        return replace(
            fits, values=fits.values + steps, intercepts=fits.intercepts - steps @ self.means
        )


def least_squares_refits(design: Design, candidate: Candidate, fits: Fits) -> Floats:
    """Return `fits.values` refitted with no penalty on each fit's own columns, within the bounds.

    A fit with as many columns as there are rows would merely pass through them, and is left alone.
    Groups often have dependent columns, such as a full set of dummies, and take the shortest step.
    """
    penalty, values = candidate.settings.penalty, fits.values.copy()
    chosen = np.flatnonzero(np.count_nonzero(values, axis=1) + design.fit_intercept < design.n_rows)
    sets = ActiveSets(design, penalty, fits, candidate.target, chosen)
    with serial_blas():
        for run in sets.runs(penalised=False):
            steps = run.unwhitened(run.projected(sets.gradients[run.fits][:, run.places]))
            places, free = run.places, np.flatnonzero(sets.free[run.fits[0]])
            if not penalty.is_separable and run.ranks[0] < len(free):
                steps, places = _shortest(steps, sets.gram[np.ix_(places, free)], run), free
            steps *= sets.free[run.fits][:, places] * sets.units[places]
            values[np.ix_(chosen[run.fits], sets.kept[places])] += steps
    if penalty.bounds is not None:
        lower, upper = (each[fits.columns] for each in penalty.limits(design.n_columns))
        outside = ((values <= lower) | (values >= upper)) & (fits.values != 0)
        for fit in chosen[outside[chosen].any(axis=1)]:
            values[fit] = _bounded_refit(design, candidate, fits, fits.values[fit] != 0)
    return values


def _shortest(steps: Floats, products: Floats, run: FactoredRun) -> Floats:
    """Spread a step on independent columns over all those that they have `products` with.

    Those are Z M, for the independent Z. The shortest s that fits the same has M s = step.
    """
    mixtures = run.unwhitened(run.whitened(products.T)).T
    return np.asarray(np.linalg.solve(mixtures @ mixtures.T, steps.T).T @ mixtures)


def _bounded_refit(design: Design, candidate: Candidate, fits: Fits, active: Mask) -> Floats:
    factors = np.full(design.n_columns, np.inf)
    factors[fits.columns[active]] = 0.0
    settings = Settings(Penalty(factors=factors, bounds=candidate.settings.penalty.bounds))
    refit = solve_path(design, settings, np.zeros(1), candidate.target)
    return np.asarray(refit.coefs[0, fits.columns])


def _adapted(
    folds: Folds, candidate: Candidate, regrid: bool
) -> tuple[Candidate, dict[int, Settings], list[Fits]]:
    """Return the adaptive candidate of all the rows, each fold's settings, and unconverged pilots.

    The pilots share one alpha, the one that plain cross-validation picks. Each fold's factors come
    from the pilot fitted to its own training rows.
    """
    settings, alphas, target = candidate
    (plain,) = cross_validate(folds, [candidate], keep_paths=True)
    whole, paths, index = folds.whole, plain.fold_paths, plain.curve.index()
    pilot = solve_path(whole, settings, alphas[: index + 1], target)

    def adapted(design: Design, fits: Fits, own: Settings) -> Settings:
        sizes = np.zeros(design.n_columns)
        sizes[fits.columns] = np.abs(fits.values[index])
        sizes *= design.scales if settings.penalty.standardize else 1.0
        return replace(own, penalty=_reweighted(own.penalty, sizes))

    def adapted_in(fold: int) -> Settings:
        design = folds.training(fold) if settings.penalty.standardize else whole
        return adapted(design, paths[fold], candidate.in_fold(fold).settings)

    final = adapted(whole, pilot, settings)
    if regrid and alphas[-1] > 0:
        # A column now enters at an alpha that goes as the square of its effect.
        span = float(alphas[-1] / alphas[0]) ** 2
        alphas = alpha_grid(whole, final.penalty, len(alphas), span, target)
    by_fold = dict(zip(paths, parallel_map(adapted_in, paths), strict=True))
    return Candidate(final, alphas, target), by_fold, [pilot, *plain.unconverged]


def _reweighted(penalty: Penalty, sizes: Floats) -> Penalty:
    """Divide the weight of each term by its size in the pilot, given that of each coefficient."""
    groups, factors = penalty.groups, penalty.factors
    if groups.labels is None or groups.within_ratio:
        factors = _divided(np.asarray(1.0 if factors is None else factors, float), sizes)
    if groups.labels is not None:
        numbers = groups.numbers(len(sizes))
        weights, norms = np.zeros((2, numbers.max() + 1))
        weights[numbers] = groups.column_weights(len(sizes))
        np.hypot.at(norms, numbers, sizes)
        groups = replace(groups, weights=_divided(weights, norms))
    return replace(penalty, factors=factors, groups=groups)


def _divided(given: Floats, sizes: Floats) -> Floats:
    """What the pilot left out stays out, unless it is not penalised at all."""
    return np.divide(given, sizes, out=np.where(given + sizes, np.inf, 0.0), where=sizes > 0)
