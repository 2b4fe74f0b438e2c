"""Cross-validation of every penalty on every scale of the target, each at its best alpha."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from riata._design import Design
from riata._model.fitted import ErrorCurve, Target
from riata._objective import Penalty
from riata._path import Fits, Settings, alpha_grid
from riata._runtime.arrays import Floats
from riata._runtime.progress import Progress
from riata._selection import Candidate, Curve, Folds, cross_validate, race
from riata._workflow.options import FitOptions

# Neighbouring alphas are then about 20% apart, and the error is flat on that scale.
ALPHAS_PER_DECADE = 12
# With this many rows to a term the best alpha is tiny, and the path must reach it.
PLENTY_OF_ROWS = 20


@dataclass(frozen=True)
class Entry:
    """One penalty, on one scale of the target, with the alphas to try."""

    penalty: str
    target: Target
    candidate: Candidate


@dataclass(frozen=True)
class Finalist:
    """An entry at its chosen alpha. `path` is its fit to every row, if choosing has made one."""

    entry: Entry
    index: int
    curve: ErrorCurve | None
    path: Fits | None = None
    relaxation: float | None = None

    @property
    def alpha(self) -> float:
        return float(self.entry.candidate.alphas[self.index])


class FoldFits(NamedTuple):
    """A finalist's fit to each training set, one to a row."""

    coefs: Floats
    intercepts: Floats

    @classmethod
    def at(cls, index: int, paths: dict[int, Fits]) -> "FoldFits":
        fits = [paths[fold] for fold in sorted(paths)]
        coefs = np.zeros((len(fits), fits[0].n_columns))
        for row, fit in zip(coefs, fits, strict=True):
            row[fit.columns] = fit.values[index]
        return cls(coefs, np.array([fit.intercepts[index] for fit in fits]))


def entries_for(
    design: Design, n_rows: int, targets: tuple[Target, ...], options: FitOptions
) -> list[Entry]:
    """Return what to try, simplest first, so that a tie goes to the simpler model."""
    n_terms = len(design.scales)
    decades = 2 + (n_rows > n_terms) + (n_rows > PLENTY_OF_ROWS * n_terms)
    entries = []
    for column, target in enumerate(targets):
        for name, l1_ratio in options.penalties.items():
            if name == "elastic-net" and len(options.penalties) > 1:
                l1_ratio = _even_mix(float(design.y_scales[column]))
            penalty = Penalty(l1_ratio, name == "ridge", options.standardize)
            if options.alpha is None:
                alphas = _alphas(design, penalty, decades, column)
            else:
                alphas = np.array([float(options.alpha)])
            # Every solver has the same optimum, so the fastest one does the choosing.
            entries.append(Entry(name, target, Candidate(Settings(penalty), alphas, column)))
    return entries


def _even_mix(y_scale: float) -> float:
    """Return the l1_ratio that mixes the two penalties about evenly, whatever the target's units.

    The L1 term grows with those units and the L2 term with their square. At 0.5, a price in
    dollars would get what is in effect ridge.
    """
    rounded = float(f"{y_scale:.0e}")
    return rounded / (1 + rounded)


def _alphas(design: Design, penalty: Penalty, decades: int, target: int) -> Floats:
    """Return a grid that falls until the penalty has faded by `decades`, on every column.

    That is further when columns are penalised in unlike units, or the L2 term outweighs the L1.
    """
    terms = penalty.terms(design, target)
    if terms.l1.any():
        top = alpha_grid(design, penalty, 1, target=target)[0]
        excess = max(terms.l1.max() / terms.l1[terms.l1 > 0].min(), top * terms.l2.max())
        decades += round(math.log10(excess))
    return alpha_grid(design, penalty, ALPHAS_PER_DECADE * decades + 1, 10.0**-decades, target)


def finalists_of(
    entries: list[Entry],
    folds: Folds,
    options: FitOptions,
    progress: Progress,
    race_rows: float | None = None,
) -> list[tuple[Finalist, FoldFits]]:
    """Return each entry at the alpha that the rule picks from its held-out error.

    Given `race_rows`, the rows in a fold, alphas and entries that have clearly lost are dropped.
    """
    candidates = [entry.candidate for entry in entries]
    finalists: list[Finalist | None]
    paths: list[dict[int, Fits]] = [{} for _ in entries]
    with progress.stage("Cross-validating", len(entries) * len(folds), "paths") as advance:

        def keep(entry: int, fold: int, fits: Fits) -> None:
            paths[entry][fold] = fits
            advance(1)

        if options.relax or options.adaptive:
            finalists = [
                _tuned(entry, folds, options, partial(keep, number))
                for number, entry in enumerate(entries)
            ]
        else:
            curves = (
                race(folds, candidates, race_rows, keep)
                if race_rows
                else cross_validate(folds, candidates, keep)
            )
            finalists = [
                _on_curve(entry, curve, options.rule) if curve else None
                for entry, curve in zip(entries, curves, strict=True)
            ]
    return [
        (finalist, FoldFits.at(finalist.index, its_paths))
        for finalist, its_paths in zip(finalists, paths, strict=True)
        if finalist
    ]


def _on_curve(entry: Entry, curve: Curve, rule: str) -> Finalist:
    entry = replace(entry, candidate=entry.candidate._replace(alphas=curve.alphas))
    return Finalist(entry, curve.index(rule), error_curve(curve))


def _tuned(
    entry: Entry, folds: Folds, options: FitOptions, on_path: Callable[[int, Fits], None]
) -> Finalist:
    from riata._selection.refinement import tune

    tuned = tune(folds, entry.candidate, options.relax, options.adaptive, on_path=on_path)
    index = tuned.curve.index(options.rule)
    relaxation = float(tuned.blends[index]) if options.relax else None
    entry = replace(entry, candidate=tuned.candidate)
    return Finalist(entry, index, error_curve(tuned.curve), tuned.path, relaxation)


def error_curve(curve: Curve) -> ErrorCurve | None:
    """Return the engine's curve as plain data, or None if it is a single point."""
    if len(curve.alphas) == 1:
        return None
    return ErrorCurve(
        tuple(curve.alphas.tolist()),
        tuple(curve.mean.tolist()),
        tuple(curve.standard_error.tolist()),
        float(curve.alphas[curve.index("min")]),
        float(curve.alphas[curve.index("1se")]),
    )
