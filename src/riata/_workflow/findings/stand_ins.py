"""Whole columns that can take one another's place.

That two columns share a term, such as a gap in the same rows, says little when each stays or goes
with all its terms. One stands in for another if its terms can give what the other adds.
"""

from collections.abc import Iterator

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from riata._design import Columns, Design
from riata._inference.halves import NEARLY_ALWAYS, STRONG_CORRELATION, StandIn, stand_ins_among
from riata._model.fitted import TableModel
from riata._runtime.arrays import EPSILON, Floats, Indices, Mask
from riata._workflow.findings.collinearity import MOST_COLUMNS
from riata._workflow.findings.explanation import main_contrast

# A column's terms are nearly orthogonal, so a regression on them takes only a few steps.
MOST_STEPS = 20
STEP_TOLERANCE = 1e-6


def whole_stand_ins(model: TableModel, design: Design, kept: Mask) -> list[StandIn]:
    """Return the pairs, given which columns were kept in each half (halves x columns)."""
    slices, scales = model.coding.slices, np.array(model.scales)
    terms = [np.arange(at.start, at.stop) for at in slices.values()]
    places = {name: place for place, name in enumerate(slices)}
    beta = scales * main_contrast(np.array([each.coefficients for each in model.outputs]), scales)
    is_frequent = kept.mean(axis=0) >= NEARLY_ALWAYS / 2
    leading = [places[name] for name in model.importance if is_frequent[places[name]]]
    pairs = [
        (place, other, correlation)
        for place in leading[:MOST_COLUMNS]
        for other, correlation in _replacements(design, beta, terms, place)
    ]
    return stand_ins_among(pairs, kept, {name: slice(at, at + 1) for name, at in places.items()})


def _replacements(
    design: Design, beta: Floats, terms: list[Indices], place: int
) -> Iterator[tuple[int, float]]:
    """Yield each column whose terms have a strong multiple correlation with what one adds."""
    own = beta[terms[place]]
    if not own.any():
        return
    own = own / np.abs(own).max()
    (products,) = design.gradients(design.take(terms[place]).combine(own[None]))
    correlations = products / np.sqrt(max(own @ products[terms[place]], EPSILON))
    for other, theirs in enumerate(terms):
        # The length is the multiple correlation of orthogonal terms, and above that of dummies.
        if other != place and np.linalg.norm(correlations[theirs]) >= STRONG_CORRELATION:
            multiple = _multiple_correlation(design.take(theirs), correlations[theirs])
            if multiple >= STRONG_CORRELATION:
                yield other, multiple


def _multiple_correlation(Z: Columns, correlations: Floats) -> float:
    """Return the root of c' (Z'Z)^+ c. That matrix is not formed: it may have thousands of rows."""
    gram = LinearOperator((len(correlations),) * 2, lambda v: Z.gradients(Z.combine(v)))
    slopes, _ = cg(gram, correlations, rtol=STEP_TOLERANCE, maxiter=MOST_STEPS)
    return float(np.sqrt(np.clip(correlations @ slopes, 0, 1)))
