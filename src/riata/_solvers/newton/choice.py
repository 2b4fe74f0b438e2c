"""Which steering suits which penalty."""

from riata._objective import GroupTerms
from riata._objective.losses import Curvature
from riata._solvers.newton.conjugate import Budget, ConjugateSteering
from riata._solvers.newton.entries import Entries
from riata._solvers.newton.goal import Goal, Point
from riata._solvers.newton.groups import GroupSteering
from riata._solvers.newton.hessian import Hessian, HessianSteering
from riata._solvers.newton.steering import Steering


def steering_by(hessian: Hessian, goal: Goal, point: Point) -> Steering:
    if isinstance(goal.terms, GroupTerms):
        return GroupSteering.explicit(hessian)
    return HessianSteering(hessian, goal, point)


def steering_by_products(
    entries: Entries, curvature: Curvature, goal: Goal, point: Point, budget: Budget
) -> Steering:
    if isinstance(goal.terms, GroupTerms):
        return GroupSteering.by_products(entries, curvature, point, budget)
    return ConjugateSteering(entries, curvature, point, budget)
