"""What the lasso picks on complementary halves of the rows, and which columns swap places."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from riata._design import CentredMoments, Design, Rows, design_of
from riata._path import solve_path
from riata._runtime.arrays import MEMORY_BLOCK_VALUES, Floats, Indices, Mask, slices
from riata._runtime.threads import parallel_map
from riata._selection.trial import Candidate

# Terms that correlate this much share two thirds of their variance.
STRONG_CORRELATION = 0.8
# Terms this alike can take each other's place, even if every half breaks the tie the same way.
NEAR_COPY = 0.95
# A choice made in this share of the halves is made "nearly always".
NEARLY_ALWAYS = 0.8
MOST_STAND_INS = 10
# Each block of terms costs a pass over X, however few it holds.
FEWEST_TERMS_PER_PASS = 16


class StandIn(NamedTuple):
    """Two columns of which one is needed. `first` is the one chosen more often."""

    first: str
    second: str
    correlation: float  # Of their most correlated terms.


def on_halves(
    choose: Callable[[Any], Mask],
    source: Sequence[CentredMoments] | Rows,
    pairs: int,
    rng: np.random.Generator,
    parts: Indices | None = None,
    kinds: Floats | None = None,
) -> Mask:
    """Return `choose` of the rows or the moments of each half of `pairs` random splits.

    What is split is the given moments, or the rows by their `parts`, or else single rows. If the
    count is odd, one is left out of each split. With fewer than two there are no halves.
    If single rows have `kinds`, such as classes, each kind is shared evenly between the halves.
    """
    if isinstance(source, Rows):
        labels = np.arange(len(source.y)) if parts is None else parts
        units, width = np.unique(labels[source.index()]), source.X.shape[1]
    else:
        units, width = np.flatnonzero([part.n_rows for part in source]), source[0].n_columns

    def of_half(half: Indices) -> Mask:
        if isinstance(source, Rows):
            return choose(source.subset(np.flatnonzero(np.isin(labels, half))))
        return choose(CentredMoments.merged([source[part] for part in half]))

    halves = random_halves(units, pairs, rng, kinds)
    return np.array(parallel_map(of_half, halves), dtype=bool).reshape(len(halves), width)


def random_halves(
    units: Indices, pairs: int, rng: np.random.Generator, kinds: Floats | None = None
) -> list[Indices]:
    """Return both halves of each split, as `on_halves` makes them."""
    size = len(units) // 2
    splits = [rng.permutation(units)[: 2 * size] for _ in range(pairs if size else 0)]
    if kinds is not None:
        by_kind = (split[np.argsort(kinds[split], kind="stable")] for split in splits)
        splits = [np.concatenate([split[::2], split[1::2]]) for split in by_kind]
    return [np.sort(half) for split in splits for half in np.split(split, 2)]


def choices_by_halves(
    source: Sequence[CentredMoments] | Rows,
    candidate: Candidate,
    pairs: int = 10,
    seed: int = 0,
    parts: Indices | None = None,
) -> Mask:
    """Return which coefficients are not zero at the candidate's last alpha, in each half."""
    last = candidate._replace(alphas=candidate.alphas[-1:])

    def choose(half: Rows | CentredMoments) -> Mask:
        return np.asarray(solve_path(design_of(half), *last).coefs[0] != 0)

    return on_halves(choose, source, pairs, np.random.default_rng(seed), parts)


def stand_ins(design: Design, choices: Mask, columns: Mapping[str, slice]) -> list[StandIn]:
    """Return correlated pairs of which the halves nearly always keep one, but not both.

    Unless they are near-copies, each must be kept without the other in some half. `columns` gives
    the terms of each original column.
    """
    if not len(choices):
        return []
    frequent = np.flatnonzero(choices.mean(axis=0) >= NEARLY_ALWAYS / 2)
    return stand_ins_among(_strong_pairs(design, frequent), choices, columns)


def stand_ins_among(
    pairs: Sequence[tuple[int, int, float]], choices: Mask, columns: Mapping[str, slice]
) -> list[StandIn]:
    """Return the `stand_ins` among some pairs of terms, each given with its correlation."""
    names, owners = list(columns), np.full(choices.shape[1], -1)
    for number, terms in enumerate(columns.values()):
        owners[terms] = number
    kept = [choices[:, terms].any(axis=1) for terms in columns.values()]
    found: dict[frozenset[int], StandIn] = {}
    for term, other, correlation in sorted(pairs, key=lambda pair: abs(pair[2])):
        a, b = sorted((owners[term], owners[other]), key=lambda each: (-kept[each].sum(), each))
        one_needed = (choices[:, term] | choices[:, other]).mean() >= NEARLY_ALWAYS
        swap = (kept[b] & ~kept[a]).any() or abs(correlation) >= NEAR_COPY
        if min(a, b) >= 0 and one_needed and swap and (kept[a] & kept[b]).mean() < NEARLY_ALWAYS:
            found[frozenset((a, b))] = StandIn(names[a], names[b], correlation)
    return sorted(found.values(), key=lambda pair: -abs(pair.correlation))[:MOST_STAND_INS]


def _strong_pairs(design: Design, terms: Indices) -> list[tuple[int, int, float]]:
    """Return each of `terms` with every term that it correlates strongly with, itself included."""
    pairs = []
    step = MEMORY_BLOCK_VALUES // max(design.n_columns, design.n_rows)
    for part in slices(len(terms), max(step, FEWEST_TERMS_PER_PASS)):
        correlations = design.gradients(design.take(terms[part]).block().T)
        for row, other in np.argwhere(np.abs(correlations) >= STRONG_CORRELATION):
            value = float(np.clip(correlations[row, other], -1, 1))
            pairs.append((int(terms[part][row]), int(other), value))
    return pairs
