"""What a fit says about itself: which columns matter, and what its scores should warn of."""

import math

import numpy as np

from riata._model.assessment import HeldOut, Scores
from riata._model.fitted import CoefficientPath, TableModel
from riata._model.scoring.errors import BASELINE, Errors
from riata._model.scoring.ranking import plotted
from riata._path import Fits
from riata._response.families import Family, Kind
from riata._response.metrics import ACCURACY, AUC, CONCORDANCE, R2
from riata._runtime.arrays import Floats, Indices
from riata._runtime.decompositions import eigh
from riata._tables.codings import TableCoding
from riata._tables.messages import Note, listed
from riata._workflow.fold_data import FoldData
from riata._workflow.held_out_errors import HeldOutSample

# More lines or dots than these make a plot harder to read, and a report heavier.
PLOTTED_TERMS = 20
PLOTTED_ROWS = 2_000

# Measured things are rarely predicted this well, except by a copy or a sum of their parts.
SUSPICIOUS_SCORE = 0.9995
TELLING_SCORES = (R2.key, "d2", AUC.key, ACCURACY.key, CONCORDANCE.key)
LEADING_SHARE = 0.02
# Fewer pairs of rows than this may all be put in order by luck.
FEWEST_PAIRS = 50
# The share of the baseline's error that a model must remove to be of any use, and the share past
# which luck in the folds is no explanation. Most of the deviance of a rare event is chance, so that
# a model of claims that explains under a hundredth of it may still set their prices.
SMALLEST_USEFUL_GAIN, SMALLEST_USEFUL_DEVIANCE = 0.01, 0.001
CERTAIN_GAIN = 0.25


def importance_of(
    coding: TableCoding, coefs: Floats, scales: Floats, data: FoldData
) -> dict[str, float]:
    """Return each column's share of the sum of their spreads. `coefs` is outputs x terms."""
    return shares_of(
        {
            name: spread_of_terms(at, coefs[:, at], scales, data)
            for name, at in coding.slices.items()
        }
    )


def shares_of(spreads: dict[str, float]) -> dict[str, float]:
    """Return each spread as a share of their sum, the largest first."""
    total = sum(spreads.values()) or 1.0
    return {name: spreads[name] / total for name in sorted(spreads, key=lambda n: -spreads[n])}


def spread_of_terms(terms: slice | Indices, coefs: Floats, scales: Floats, data: FoldData) -> float:
    """Return the standard deviation of what some terms add, given their own `coefs`.

    What they add to every class alike changes no probability.
    """

    def of_output(own: Floats) -> float:
        if np.count_nonzero(own) > 1:
            return data.spread(terms, own)
        return float(np.abs(own) @ scales[terms])

    return math.hypot(*map(of_output, coefs - coefs.mean(axis=0) if len(coefs) > 1 else coefs))


def main_contrast(coefs: Floats, scales: Floats) -> Floats:
    """Return one output's coefficients: of many classes, the blend in which they differ most."""
    if len(coefs) == 1:
        return np.asarray(coefs[0])
    effects = coefs * scales
    centred = effects - effects.mean(axis=0)
    return np.asarray(eigh(centred @ centred.T)[1][:, -1] @ coefs)


def leading_paths(
    model: TableModel, data: FoldData, fits: Fits, index: int
) -> CoefficientPath | None:
    """Return the paths of the terms, or whole columns, whose effects lead at the chosen alpha."""
    if len(fits.alphas) == 1:
        return None
    coding, scales, names = model.coding, np.array(model.scales), model.coding.terms
    coefs = fits.coefs.reshape(len(fits.alphas), -1, len(scales))
    if model.solution.whole_columns:
        # Of the columns that are removed, those that a weaker penalty would keep come first.
        enters = {name: coefs[..., at].any(axis=(1, 2)).sum() for name, at in coding.slices.items()}
        ranked = sorted(enters, key=lambda name: (-model.importance[name], -enters[name]))
        names = tuple(ranked[:PLOTTED_TERMS])
        slices = [coding.slices[name] for name in names]
        effects = np.array(
            [[spread_of_terms(at, fit[:, at], scales, data) for at in slices] for fit in coefs]
        )
    else:
        effects = (coefs * scales).reshape(len(coefs), -1)
        if len(model.outputs) > 1:
            names = tuple(f"{term} ({label})" for label in model.target.classes for term in names)
    largest = np.abs(effects).max(axis=0)
    leading = np.lexsort((-largest, -np.abs(effects[index])))[:PLOTTED_TERMS]
    return CoefficientPath(
        tuple(fits.alphas.tolist()),
        {names[term]: plotted(effects[:, term]) for term in leading if largest[term] > 0},
        tuple(coefs.any(axis=1).sum(axis=1).tolist()),
    )


def plotted_rows(sample: HeldOutSample, finalist: int) -> HeldOut:
    """Return as many of the sampled rows as a plot can show."""
    actual = sample.actual[:PLOTTED_ROWS].tolist()
    predicted = sample.predicted[finalist, :PLOTTED_ROWS].tolist()
    return HeldOut(tuple(predicted), tuple(actual), (1,) * len(actual))


def score_notes(errors: Errors, finalist: int, model: TableModel) -> list[Note]:
    """Return a note if the model is too good to be true, or no better than the baseline."""
    scores, baseline, family = errors.scores(finalist), errors.scores(BASELINE), model.target.family
    if family.deciding.key not in scores:
        message = (
            "No fold holds two rows that can be compared, so the model is untested. Use fewer "
            "--folds."
        )
        return [Note("baseline", None, message)]
    telling = next(each for each in family.metrics if each.key in TELLING_SCORES)
    is_perfect = scores.get(telling.key, 0.0) >= SUSPICIOUS_SCORE > baseline.get(telling.key, 0.0)
    if family.kind is Kind.SURVIVAL and 2 * errors.deciding[BASELINE].sum() < FEWEST_PAIRS:
        is_perfect = False
    if is_perfect and all(note.kind != "leakage" for note in model.notes):
        importance = model.importance
        leading = [name for name, share in importance.items() if share >= LEADING_SHARE]
        message = (
            f"The target is reproduced almost exactly (held-out {telling.label} "
            f"{scores[telling.key]:.4f}) from {listed(leading or importance)}. If a column is "
            "computed from the target, or is not known in advance, leave it out with --exclude."
        )
        return [Note("leakage", None, message)]
    if _beats_the_baseline(errors.deciding, finalist, family):
        return []
    return [Note("baseline", None, _no_better_message(scores, baseline, family))]


def _beats_the_baseline(losses: Floats, finalist: int, family: Family) -> bool:
    """Return whether the gain over the baseline is of use, and twice its standard error."""
    gains, baseline = losses[BASELINE] - losses[finalist], losses[BASELINE].sum()
    is_deviance = family.kind in (Kind.CLASSES, Kind.AMOUNT)
    if gains.sum() <= baseline * (
        SMALLEST_USEFUL_DEVIANCE if is_deviance else SMALLEST_USEFUL_GAIN
    ):
        return False
    # Pairs of rows share their rows, so even many of them say less than it seems.
    is_certain = gains.sum() >= CERTAIN_GAIN * baseline and family.kind is not Kind.SURVIVAL
    if is_certain or len(gains) == 1:
        return True
    return bool(gains.mean() > 2 * gains.std(ddof=1) / np.sqrt(len(gains)))


def _no_better_message(scores: Scores, baseline: Scores, family: Family) -> str:
    metric = family.deciding
    own, plain = scores[metric.key], baseline[metric.key]
    is_ahead = own > plain if metric.greater_is_better else own < plain
    chance = ", a difference within chance or too small to use" if is_ahead else ""
    label = metric.label if metric.label.isupper() else metric.label.lower()
    return (
        f"The model is no better than predicting {family.baseline.removeprefix('always ')}: its "
        f"held-out {label} is {own:,.4g} against {plain:,.4g}{chance}. Do not rely on its "
        "coefficients."
    )
