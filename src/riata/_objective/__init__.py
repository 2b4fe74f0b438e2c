"""The objective: its penalty, its value and its duality gap.

With row weights s (total W) and penalty factors v, Riata minimises

    P(w, b) = 1/(2W) sum_i s_i (y_i - b - x_i.w)^2 + sum_j v_j (l1 |w_j| + l2/2 w_j^2).

Solvers see it in standard units, where y and each column z_j are centred, weighted and of length 1:

    1/2 |y - Z beta|^2 + alpha sum_j (l1_j |beta_j| + l2_j/2 beta_j^2),  lower <= beta <= upper.

There the null objective is 1/2, and "gradient" means Z'(y - Z beta), the downhill direction of the
loss alone. The other losses are in `losses`; they share the penalty and the gap. With groups,
the penalty also has the norm of each group; see `penalties/grouped.py`.
"""

from riata._objective.certificate import (
    CLEAR_PULL,
    DEFAULT_TOL,
    NULL_OBJECTIVE,
    closeness,
    projected_gap,
    rounding_error,
)
from riata._objective.groups import Groups
from riata._objective.penalties import AnyTerms, GroupTerms, Terms
from riata._objective.penalties.separable import duality_gap
from riata._objective.penalty import Penalty, checked_alphas

__all__ = [
    "CLEAR_PULL",
    "DEFAULT_TOL",
    "NULL_OBJECTIVE",
    "AnyTerms",
    "GroupTerms",
    "Groups",
    "Penalty",
    "Terms",
    "checked_alphas",
    "closeness",
    "duality_gap",
    "projected_gap",
    "rounding_error",
]
