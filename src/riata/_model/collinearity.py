"""Columns that are near-copies of one another, and whose effects pull opposite ways.

Let u_c = Z_c beta_c be what column c adds to the prediction. Two columns are *opposed* when u_a and
u_b correlate near -1: the columns rise together and their signs differ, or one falls as the other
rises and their signs agree. More generally u_a is opposed to a few others when a combination of
them, with positive weights, all but reproduces -u_a, as the parts of a total do.

Few rows then show one column moving without the rest, so its effect "with the others held fixed"
describes a change that hardly happens, and its sign may be the reverse of what the eye sees.
"""

import numpy as np

from riata._design import Design
from riata._runtime.arrays import EPSILON, Floats, Indices
from riata._tables import Note, TableCoding
from riata._tables.codings import CategoricalCoding, UsedCoding
from riata._tables.messages import quoted

# The usual bar for collinearity: the others explain nine tenths of a column's variance.
STRONG_CORRELATION = 0.9**0.5
# A reader looks no further down the list than this, and the work grows with its square.
MOST_COLUMNS = 50


def collinearity_notes(
    coding: TableCoding, design: Design, coefs: Floats, importance: dict[str, float]
) -> list[Note]:
    """Return a note on each pair of leading columns whose effects offset one another."""
    used = {column.name: column for column in coding.used}
    kept = {
        name: _kept_terms(coding, used[name], coefs) for name in list(importance)[:MOST_COLUMNS]
    }
    names = [name for name, terms in kept.items() if len(terms)]
    if len(names) < 2:
        return []
    correlations = _correlations(design, coefs, [kept[name] for name in names])
    pairs = np.argwhere(np.triu(correlations <= -STRONG_CORRELATION))
    return [
        Note(
            "correlated",
            names[second],
            f"{quoted(names[first])} and {quoted(names[second])} are strongly correlated, and "
            "their effects pull opposite ways. Only their joint effect is known.",
        )
        for first, second in pairs[:1]
    ]


def _kept_terms(coding: TableCoding, column: UsedCoding, coefs: Floats) -> Indices:
    """Return the non-zero terms among a category's levels, or of a number's or a date's slope."""
    start = coding.slices[column.name].start
    count = len(column.coded_levels) if isinstance(column, CategoricalCoding) else 1
    return np.asarray(start + np.flatnonzero(coefs[start : start + count]))


def _correlations(design: Design, coefs: Floats, terms_by_column: list[Indices]) -> Floats:
    """Return the correlations between what the columns add to the prediction."""
    terms = np.concatenate(terms_by_column)
    owners = np.repeat(np.arange(len(terms_by_column)), [len(each) for each in terms_by_column])
    betas = np.zeros((len(terms_by_column), len(terms)))
    betas[owners, np.arange(len(terms))] = coefs[terms] * design.scales[terms]
    betas /= np.abs(betas).max(axis=1, keepdims=True)
    Z = design.take(terms)
    covariances = np.array([betas @ Z.gradients(Z.combine(beta)) for beta in betas])
    # Equal coefficients on every level of a category add a constant, which correlates with nothing.
    deviations = np.sqrt(np.maximum(covariances.diagonal(), EPSILON))
    return np.asarray(covariances / np.outer(deviations, deviations))
