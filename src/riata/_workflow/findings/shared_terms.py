"""Terms of different columns that are the same, as "No internet service" is in several columns.

The lasso keeps one of them. With whole columns all are kept, and they share the effect.
"""

import numpy as np

from riata._design import Design
from riata._runtime.arrays import Floats
from riata._tables.codings import TableCoding
from riata._tables.messages import Note, listed

# Two terms are the same if their correlation is within this of 1 or -1.
SAME = 1e-9
MOST_NAMED = 3


def shared_term_notes(coding: TableCoding, design: Design, coefs: Floats) -> list[Note]:
    """Return a note for each set of columns that have a kept term in common."""
    kept, names = np.flatnonzero(coefs), coding.terms
    if len(kept) < 2:
        return []
    owners = [column.name for column in coding.used for _ in column.terms]
    Z = design.take(kept)
    # Copies have the same product with any vector, so they are neighbours when sorted by one.
    probe = np.random.default_rng(0).standard_normal(len(kept)) / np.sqrt(len(kept))
    products = np.abs(Z.gradients(Z.combine(probe)))
    order = np.argsort(products)
    notes: dict[frozenset[str], Note] = {}
    runs = np.split(order, np.flatnonzero(np.diff(products[order]) > SAME) + 1)
    for places in sorted((np.sort(run) for run in runs if len(run) > 1), key=min):
        (correlations,) = Z.select(places[:1]).gram(Z.select(places))
        terms = kept[places[np.abs(correlations) > 1 - SAME]].tolist()
        if len(columns := frozenset(owners[term] for term in terms)) > 1:
            message = (
                f"{listed((names[term] for term in terms), MOST_NAMED)} say the same of every row, "
                "and share one effect. Do not read one alone."
            )
            notes.setdefault(columns, Note("correlated", owners[terms[0]], message))
    return list(notes.values())
