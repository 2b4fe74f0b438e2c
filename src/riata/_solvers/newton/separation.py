"""Telling when unpenalised entries have no finite optimum.

The loss then falls for ever along some direction, like e^-t. That shows in one of three ways: the
loss all but reaches a 0 that no finite fit can; Newton's steps keep their length while their gains
dwindle; or the curvature has gone in some directions, and twice as far along them is no worse.
"""

from collections.abc import Sequence

import numpy as np
from scipy import linalg

from riata._runtime.arrays import Floats
from riata._runtime.decompositions import eigh

# A step that promises less than the first share of the null objective is watched. The second share
# of a loss counts as nothing.
WATCHED, NEGLIGIBLE = 1e-7, 1e-11
# Each Newton step on e^-t adds 1 to t, and promises 1 / e of what the last did. Towards a finite
# optimum that ratio goes to 0.
ENDLESS_RATIOS, ENDLESS_STEPS = (0.1, 0.8), 3
# Curvature below the first share of the mean has gone. A pivot below the second suggests that.
VANISHED, SUSPECT = 1e-5, 1e-4
# An escape moves the linear values by at least this, as a root mean square.
SHORTEST_ESCAPE = 1e-3
# Directions in which the columns have less spread than this are copies, and are not looked at.
COPIES = 1e-9


def dwindles(promises: Sequence[float], loss: float) -> bool:
    """Tell whether the gains that the latest steps promised are those of an endless fall."""
    latest = np.array(promises[-ENDLESS_STEPS - 1 :])
    if len(latest) <= ENDLESS_STEPS or not 0 < latest[-1] <= NEGLIGIBLE * loss:
        return False
    low, high = ENDLESS_RATIOS
    return bool(((latest[1:] > low * latest[:-1]) & (latest[1:] < high * latest[:-1])).all())


def is_suspect(hessian: Floats) -> bool:
    """Each Hessian here is of the unpenalised entries, over the rows' mean curvature."""
    return bool(linalg.lapack.dpstrf(hessian, SUSPECT)[2] < len(hessian) or hessian.max() < SUSPECT)


def escape(hessian: Floats, at_null: Floats, beta: Floats) -> Floats | None:
    """Return the part of `beta` in directions that have lost the curvature of the null fit."""
    sizes, axes = eigh(at_null)
    roots, axes = np.sqrt(sizes[sizes > COPIES]), axes[:, sizes > COPIES]
    shares, turns = eigh((axes / roots).T @ hessian @ (axes / roots))
    lost = turns[:, shares < VANISHED]
    whitened = lost @ (lost.T @ (roots * (beta @ axes)))
    return axes @ (whitened / roots) if np.linalg.norm(whitened) > SHORTEST_ESCAPE else None
