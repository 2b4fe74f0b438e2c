"""What a fit says about itself: which columns matter, and what its scores should warn of."""

import numpy as np

from riata._model.assessment import HeldOut, Scores
from riata._model.fitted import CoefficientPath, TableModel
from riata._path import Fits
from riata._response.metrics import DECIDING_METRIC, R2
from riata._runtime.arrays import Floats
from riata._tables.codings import TableCoding
from riata._tables.messages import Note, listed
from riata._workflow.fold_data import FoldData
from riata._workflow.held_out_errors import BASELINE, HeldOutErrors, HeldOutSample

# More lines or dots than these make a plot harder to read, and a report heavier.
PLOTTED_TERMS = 20
PLOTTED_ROWS = 2_000
PLOTTED_DIGITS = 4

# Measured things are rarely predicted this well, except by a copy or a sum of their parts.
SUSPICIOUS_R2 = 0.9995
LEADING_SHARE = 0.02
# The share of the baseline's squared error that a model must remove to be of any use,
# and the share past which luck in the folds is no explanation.
SMALLEST_USEFUL_GAIN = 0.01
CERTAIN_GAIN = 0.25


def importance_of(
    coding: TableCoding, coefs: Floats, scales: Floats, data: FoldData
) -> dict[str, float]:
    """Return each column's share: the standard deviation of what it adds to the prediction."""
    spreads = {}
    for name, terms in coding.slices.items():
        if np.count_nonzero(coefs[terms]) > 1:
            spreads[name] = data.spread(terms, coefs[terms])
        else:
            spreads[name] = float(np.abs(coefs[terms]) @ scales[terms])
    total = sum(spreads.values()) or 1.0
    return {name: spreads[name] / total for name in sorted(spreads, key=lambda n: -spreads[n])}


def leading_paths(
    coding: TableCoding, fits: Fits, index: int, scales: Floats
) -> CoefficientPath | None:
    """Return the paths of the terms with the largest effects at the chosen alpha."""
    if len(fits.alphas) == 1:
        return None
    effects = fits.coefs * scales
    largest = np.abs(effects).max(axis=0)
    leading = np.lexsort((-largest, -np.abs(effects[index])))[:PLOTTED_TERMS]
    return CoefficientPath(
        tuple(fits.alphas.tolist()),
        {
            coding.terms[term]: tuple(float(f"{x:.{PLOTTED_DIGITS}g}") for x in effects[:, term])
            for term in leading
            if largest[term] > 0
        },
        tuple(np.count_nonzero(fits.coefs, axis=1).tolist()),
    )


def plotted_rows(sample: HeldOutSample, finalist: int) -> HeldOut:
    """Return as many of the sampled rows as a plot can show."""
    actual = sample.actual[:PLOTTED_ROWS].tolist()
    predicted = sample.predicted[finalist, :PLOTTED_ROWS].tolist()
    return HeldOut(tuple(predicted), tuple(actual), (1,) * len(actual))


def score_notes(errors: HeldOutErrors, finalist: int, model: TableModel) -> list[Note]:
    """Return a note if the model is too good to be true, or no better than the mean."""
    scores = errors.scores(finalist)
    if scores[R2.key] >= SUSPICIOUS_R2 and all(note.kind != "leakage" for note in model.notes):
        importance = model.importance
        leading = [name for name, share in importance.items() if share >= LEADING_SHARE]
        message = (
            f"The target is reproduced almost exactly (held-out R2 {scores[R2.key]:.4f}) from "
            f"{listed(leading or importance)}. If a column is computed from the target, or is "
            "not known in advance, leave it out with --exclude."
        )
        return [Note("leakage", None, message)]
    if _beats_the_mean(errors, finalist):
        return []
    return [Note("baseline", None, _no_better_message(scores, errors.scores(BASELINE)))]


def _beats_the_mean(errors: HeldOutErrors, finalist: int) -> bool:
    """Return whether the gain over the baseline is of use, and twice its standard error."""
    losses = errors.losses[DECIDING_METRIC.row_loss]
    gains, baseline = losses[BASELINE] - losses[finalist], losses[BASELINE].sum()
    if gains.sum() <= SMALLEST_USEFUL_GAIN * baseline:
        return False
    if gains.sum() >= CERTAIN_GAIN * baseline or len(gains) == 1:
        return True
    return bool(gains.mean() > 2 * gains.std(ddof=1) / np.sqrt(len(gains)))


def _no_better_message(scores: Scores, baseline: Scores) -> str:
    own, plain = scores[DECIDING_METRIC.key], baseline[DECIDING_METRIC.key]
    chance = ", a difference within chance or too small to use" if own < plain else ""
    return (
        f"The model is no better than predicting the mean: its held-out {DECIDING_METRIC.label} is "
        f"{own:,.4g} against {plain:,.4g}{chance}. Do not rely on its coefficients."
    )
