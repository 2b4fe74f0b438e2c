"""Cross-validation that stops spending time on what has clearly lost.

Two folds, the scouts, run every candidate at every alpha. A point has clearly lost if in both its
error is well above that of the leader, the best point for the same target. The other folds skip
each path's tail of such points, which is also its dearest part, and any path that has no others.
"""

from collections.abc import Sequence

import numpy as np

from riata._runtime.arrays import Floats
from riata._selection.cross_validation import OnPath, cross_validate
from riata._selection.folds import Folds
from riata._selection.trial import Candidate, Trial

SCOUTS = 2
# If one fit's squared error exceeds another's by the share d, then on m rows that share has a
# standard error of about 2 sqrt(d / m). So d is z standard errors from 0 once d > 4 z^2 / m.
STANDARD_ERRORS = 3
# However many rows show it, a smaller excess than this is no clear loss.
SMALLEST_MARGIN = 0.02


def race(
    folds: Folds, candidates: Sequence[Candidate], keep_paths: bool, on_path: OnPath | None
) -> dict[int, Trial]:
    """Return the trial of each candidate that finished, by its place, as far as it was followed.

    The folds must be alike, and their rows independent.
    """
    scouts, others = range(SCOUTS), range(SCOUTS, len(folds))
    scouted = cross_validate(folds, candidates, keep_paths, on_path, scouts)
    test_rows = sum(map(folds.test_size, range(len(folds)))) / len(folds)
    margin = max(4 * STANDARD_ERRORS**2 / test_rows, SMALLEST_MARGIN)
    running: dict[int, Candidate] = {}
    for place, candidate in enumerate(candidates):
        rivals = np.vstack([t.errors for t in scouted if t.candidate.target == candidate.target])
        own = scouted[place].errors
        if length := _length_in_the_running(own[:, :SCOUTS], rivals[:, :SCOUTS], margin):
            running[place] = candidate._replace(alphas=candidate.alphas[:length])
    finished = cross_validate(folds, list(running.values()), keep_paths, on_path, others)
    return {
        place: _joined(scouted[place], rest) for place, rest in zip(running, finished, strict=True)
    }


def _joined(scouted: Trial, rest: Trial) -> Trial:
    errors = np.hstack([scouted.errors[: len(rest.errors), :SCOUTS], rest.errors[:, SCOUTS:]])
    paths = scouted.fold_paths | rest.fold_paths
    return Trial(rest.candidate, errors, scouted.unconverged + rest.unconverged, fold_paths=paths)


def _length_in_the_running(errors: Floats, rivals: Floats, margin: float) -> int:
    """Return how many alphas to keep: to the last that has not lost, and one to show the rise."""
    leader = rivals[rivals.mean(axis=1).argmin()]
    alive = np.flatnonzero(~(errors > leader * (1 + margin)).all(axis=1))
    return int(alive[-1]) + 2 if len(alive) else 0
