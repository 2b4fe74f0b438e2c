"""Cross-validation that stops spending time on what has clearly lost.

Two folds, the scouts, run every candidate at every alpha. A point has clearly lost if in both its
error is well above that of the leader, the best point for the same target. The other folds skip
each path's tail of such points, which is also its dearest part, and any path that has no others.
"""

from collections.abc import Callable, Sequence

import numpy as np

from riata._path import Fits
from riata._runtime.arrays import Floats
from riata._selection.curve import Candidate, Curve, cross_validate
from riata._selection.folds import Folds

SCOUTS = 2
# If one fit's squared error exceeds another's by the share d, then on m rows that share has a
# standard error of about 2 sqrt(d / m). So d is z standard errors from 0 once d > 4 z^2 / m.
STANDARD_ERRORS = 3
# However many rows show it, a smaller excess than this is no clear loss.
SMALLEST_MARGIN = 0.02


def race(
    folds: Folds,
    candidates: Sequence[Candidate],
    test_rows: float,
    on_path: Callable[[int, int, Fits], None],
) -> list[Curve | None]:
    """Return each candidate's curve as far as it was followed, or None if it was dropped.

    The folds must be alike, each with about `test_rows` independent held-out rows. `on_path` is
    as for `cross_validate`.
    """
    scouts, others = range(SCOUTS), range(SCOUTS, len(folds))
    scouted = cross_validate(folds, candidates, on_path, scouts)
    margin = max(4 * STANDARD_ERRORS**2 / test_rows, SMALLEST_MARGIN)
    errors = [curve.errors[:, :SCOUTS] for curve in scouted]
    running: dict[int, Candidate] = {}
    for place, candidate in enumerate(candidates):
        rivals = [
            own for own, c in zip(errors, candidates, strict=True) if c.target == candidate.target
        ]
        if length := _length_in_the_running(errors[place], np.vstack(rivals), margin):
            running[place] = candidate._replace(alphas=candidate.alphas[:length])

    places = list(running)
    finished = cross_validate(
        folds, list(running.values()), lambda i, fold, fits: on_path(places[i], fold, fits), others
    )
    curves: list[Curve | None] = [None] * len(candidates)
    for place, curve in zip(places, finished, strict=True):
        curve.errors[:, :SCOUTS] = errors[place][: len(curve.alphas)]
        unconverged = scouted[place].unconverged + curve.unconverged
        curves[place] = Curve(curve.alphas, curve.errors, unconverged)
    return curves


def _length_in_the_running(errors: Floats, rivals: Floats, margin: float) -> int:
    """Return how many alphas to keep: to the last that has not lost, and one to show the rise."""
    leader = rivals[rivals.mean(axis=1).argmin()]
    alive = np.flatnonzero(~(errors > leader * (1 + margin)).all(axis=1))
    return int(alive[-1]) + 2 if len(alive) else 0
