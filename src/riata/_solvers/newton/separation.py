"""Telling when unpenalised entries have no finite optimum.

The loss then falls for ever along some direction, like e^-t. That shows in one of three ways: the
loss all but reaches a 0 that no finite fit can; Newton's steps keep their length while their gains
dwindle; or one long step lands where the curvature in that direction has gone.
"""

from collections.abc import Sequence

import numpy as np
from scipy import linalg

from riata._runtime.arrays import Floats
from riata._runtime.decompositions import eigh

# Shares of the null objective. Below the first, each step's promised gain is watched. Below the
# second, the loss or a step's gain counts as nothing.
WATCHED, NEGLIGIBLE = 1e-7, 1e-11
# Each Newton step on e^-t adds 1 to t, and promises 1 / e of what the last did. Towards a finite
# optimum that ratio goes to 0.
ENDLESS_RATIOS, ENDLESS_STEPS = (0.1, 0.8), 3
# Curvature below the first share of the mean has vanished. A pivot below the second suggests that.
VANISHED, SUSPECT = 1e-10, 1e-7
# Directions in which the columns have less spread than this are copies, and are not looked at.
COPIES = 1e-9


def dwindles(promises: Sequence[float], null_value: float) -> bool:
    """Tell whether the gains that the latest steps promised are those of an endless fall."""
    latest = np.array(promises[-ENDLESS_STEPS - 1 :])
    if len(latest) <= ENDLESS_STEPS or not 0 < latest[-1] <= NEGLIGIBLE * null_value:
        return False
    low, high = ENDLESS_RATIOS
    return bool(((latest[1:] > low * latest[:-1]) & (latest[1:] < high * latest[:-1])).all())


def is_suspect(hessian: Floats) -> bool:
    """Each Hessian here is of the unpenalised entries, over the rows' mean curvature."""
    return bool(linalg.lapack.dpstrf(hessian, SUSPECT)[2] < len(hessian) or hessian.max() < SUSPECT)


def has_vanished(hessian: Floats, at_null: Floats) -> bool:
    """Tell whether some direction has lost the curvature that it had at the null fit."""
    sizes, axes = eigh(at_null)
    whitening = axes[:, sizes > COPIES] / np.sqrt(sizes[sizes > COPIES])
    return bool(eigh(whitening.T @ hessian @ whitening)[0].min(initial=1.0) < VANISHED)
