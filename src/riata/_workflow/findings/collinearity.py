"""Columns that move together while their effects pull opposite ways.

Let u_c = Z_c beta_c be what column c adds to the prediction. Two columns are *opposed* when their
u correlate near -1: the columns rise together and their signs differ, or one falls as the other
rises and their signs agree. A column is also opposed to a few others that all but determine it
between them, as parts do their total, if its u runs against that of one of them.

Few rows then show one column moving without the rest. Its effect "with the others held fixed"
describes a change that hardly happens, and its sign may be the reverse of what the eye sees.
"""

import numpy as np

from riata._design import Design
from riata._runtime.arrays import EPSILON, Floats, Indices
from riata._tables.codings import CategoricalCoding, TableCoding, UsedCoding
from riata._tables.messages import Note, listed, quoted

# Two columns this correlated share four fifths of their variance.
PAIR_CORRELATION = 0.9
# Several columns explain more by chance, so they must leave less: a variance inflation of 20.
UNEXPLAINED_SHARE = 0.05
# A column helps to determine another if it explains this share of what is still unexplained.
SMALLEST_HELP = 0.05
# A total correlates with each of ten equal and independent parts at 0.32.
MOST_PARTS = 10
PART_CORRELATION = 0.25
# With fewer rows to each part, any column can be made from a pick of the others.
ROWS_PER_PART = 20
# A reader looks no further down the list than this, and the work grows with its square.
MOST_COLUMNS = 100
MOST_NAMED = 8


def collinearity_notes(
    coding: TableCoding, design: Design, coefs: Floats, importance: dict[str, float]
) -> list[Note]:
    """Return a note on each group of opposed columns. `importance` has the largest first."""
    used = {column.name: column for column in coding.used}
    leading = [name for name in importance if name in used][:MOST_COLUMNS]
    terms = {name: _kept_terms(coding, used[name], coefs) for name in leading}
    names = [name for name in leading if len(terms[name])]
    if len(names) < 2:
        return []
    correlations = _correlations(design, coefs, [terms[name] for name in names])
    notes = []
    for group in _opposed_groups(correlations, min(MOST_PARTS, design.n_rows // ROWS_PER_PART)):
        members = [names[place] for place in group]
        of_values = None
        if len(members) == 2 and all(_is_a_line(used[name]) for name in members):
            signs = np.sign([coefs[terms[name][0]] for name in members])
            of_values = float(correlations[group[0], group[1]] * signs.prod())
        notes.append(Note("correlated", members[0], _message(members, of_values)))
    return notes


def _is_a_line(column: UsedCoding) -> bool:
    return not (isinstance(column, CategoricalCoding) or column.ramps)


def _kept_terms(coding: TableCoding, column: UsedCoding, coefs: Floats) -> Indices:
    """Return the non-zero terms among a category's levels, or of a number's or a date's curve."""
    start = coding.slices[column.name].start
    is_category = isinstance(column, CategoricalCoding)
    count = len(column.terms) - bool(column.missing_rows) if is_category else 1 + len(column.ramps)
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


def _opposed_groups(correlations: Floats, most_parts: int) -> list[list[int]]:
    """Return the groups that chains of opposed columns form, in the order of their leaders."""
    groups: list[set[int]] = []
    for column, row in enumerate(correlations):
        others = np.flatnonzero(row <= -PAIR_CORRELATION).tolist()
        if not others:
            parts = _determining_columns(correlations, column, most_parts)
            others = parts if (row[parts] < 0).any() else []
        if others:
            found = {column, *others}
            joined = found.union(*(group for group in groups if group & found))
            groups = [group for group in groups if not group & found] + [joined]
    return sorted(sorted(group) for group in groups)


def _determining_columns(correlations: Floats, column: int, most: int) -> list[int]:
    """Return a few columns that all but determine one, by forward selection, or else none."""
    unrelated = np.abs(correlations[column]) < PART_CORRELATION
    # The covariances that are left once the chosen columns are regressed out.
    left, chosen = correlations, []
    for _ in range(most):
        gains = left[column] ** 2 / np.maximum(left.diagonal(), np.sqrt(EPSILON))
        gains[unrelated] = gains[column] = 0.0
        best = int(gains.argmax())
        if gains[best] <= SMALLEST_HELP * left[column, column]:
            break
        chosen.append(best)
        left = left - np.outer(left[best], left[best]) / left[best, best]
        if left[column, column] <= UNEXPLAINED_SHARE:
            return chosen
    return []


def _message(names: list[str], correlation: float | None) -> str:
    if len(names) > MOST_NAMED:
        subject = listed(names, MOST_NAMED)
    else:
        subject = f"{listed(names[:-1], MOST_NAMED)} and {quoted(names[-1])}"
    how = " as a group" if len(names) > 2 else ""
    if correlation is not None:
        how = f" ({correlation:.3f})"
    return (
        f"{subject} are strongly correlated{how}, and their effects offset one another. "
        "Only their joint effect is known, so do not read one alone."
    )
