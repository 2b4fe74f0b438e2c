"""Any loss's objective and optimality conditions, with or without groups, in extended precision."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from tests.losses.formulas import Cox, Squared, formula_of

EPSILON = np.finfo(float).eps
# The conditions hold to this share of alpha, or to this share of the terms that cancel in them.
CONDITIONS, ROUNDING = 1e-6, 200 * EPSILON
# Where no norm acts, squared loss takes the separable route, and is held to that one's standard.
SEPARABLE_ROUNDING = 2e-9


class Fit(NamedTuple):
    alpha: float
    theta: np.ndarray  # Outputs x (columns + 1), on centred columns of scale 1, and then ones.
    blur: float  # How far eta may be moved by rounding.


class Problem:
    """It takes the arguments of `fit_path`, with Huber's delta known.

    At alpha 1 the penalty is l1 |theta| + l2 theta^2 / 2 for each entry, and |norms * theta| for
    the entries that have the same one of `numbers`.
    """

    def __init__(
        self,
        X,
        y,
        loss="squared",
        l1_ratio=1.0,
        sample_weight=None,
        fit_intercept=True,
        standardize=False,
        penalty_factor=None,
        bounds=None,
        offset=None,
        strata=None,
        feature_groups=None,
        group_weights=None,
        within_ratio=0.0,
        multi_task=False,
    ):
        weights = np.ones(len(y)) if sample_weight is None else np.asarray(sample_weight, float)
        kept, p = weights > 0, np.shape(X)[1]
        weights, strata = weights[kept], None if strata is None else np.asarray(strata)[kept]
        self.formula = formula_of(loss, np.asarray(y)[kept], weights, strata)
        is_cox = isinstance(self.formula, Cox)
        self.has_intercept = fit_intercept and not is_cox
        self.offset = np.zeros((1, 1))
        if offset is not None:
            self.offset = np.asarray(offset)[kept].reshape(len(weights), -1)

        X = (X.toarray() if sparse.issparse(X) else np.asarray(X))[kept].astype(np.longdouble)
        shares, row = weights / weights.sum(dtype=np.longdouble), weights.argmax()
        self.means = X[row] + shares @ (X - X[row]) if fit_intercept or is_cox else np.zeros(p)
        scales = np.sqrt(shares @ (X - self.means) ** 2)
        self.scales = np.where(scales > 0, scales, 1)
        self.Z = np.column_stack([(X - self.means) / self.scales, np.ones(len(X))])

        factors = np.broadcast_to(1.0 if penalty_factor is None else penalty_factor, p)
        joins_outputs = multi_task or getattr(loss, "grouped", False)
        within = within_ratio if joins_outputs or feature_groups is not None else 1.0
        numbers, group_factors = _groups(feature_groups, group_weights, factors)
        firsts = np.arange(self.formula.n_outputs) * (0 if joins_outputs else p + 1)
        self.numbers = np.add.outer(firsts, np.append(numbers, p))
        is_held = np.isinf(factors) | np.isinf(group_factors) | (scales == 0)
        factors, group_factors = np.where(is_held, 0, [factors, group_factors])
        unit = 1.0 if standardize else 1 / self.scales
        self.l1 = np.append(within * factors * unit * l1_ratio, 0)
        self.norms = np.append((1 - within) * group_factors * unit * l1_ratio, 0)
        self.l2 = np.append(group_factors * unit**2 * (1 - l1_ratio), 0)
        whole_factors = group_factors + within * (factors - group_factors).clip(0)
        strengths = np.maximum(whole_factors, 1) * unit
        self.strengths = np.append(strengths, strengths[~is_held].max(initial=1))
        self.limits = [np.where(is_held, 0.0, each) for each in bounds or (-np.inf, np.inf)]
        reach = np.inf if self.has_intercept else 0.0
        self.lower = np.append(self.limits[0] * self.scales, -reach)
        self.upper = np.append(self.limits[1] * self.scales, reach)

    def fit(self, path, row):
        coefs, intercepts = np.atleast_2d(path.coefs[row]), np.atleast_1d(path.intercepts[row])
        assert (coefs >= self.limits[0]).all()
        assert (coefs <= self.limits[1]).all()
        assert self.has_intercept or not intercepts.any()
        middles = (intercepts + coefs.astype(np.longdouble) @ self.means) * self.has_intercept
        theta = np.column_stack([coefs * self.scales, middles])
        size = abs(theta).sum() + abs(self.offset).max() + (not hasattr(self.formula, "delta"))
        # With far means the intercept is a large number, and has only its own last place.
        far = (abs(coefs) @ abs(self.means)).max() * self.has_intercept
        return Fit(path.alphas[row], theta, ROUNDING * size + 8 * EPSILON * far)

    def eta(self, theta):
        return self.Z @ theta.T + self.offset

    def lengths(self, entries):
        """Return each group's norm, by its number."""
        squares = np.zeros(self.numbers.max() + 1, np.longdouble)
        np.add.at(squares, self.numbers, entries**2)
        return np.sqrt(squares)

    def bends(self, theta):
        """Return the norms' slopes over theta, or 0 in a group that is at zero."""
        return _over(self.norms**2, self.lengths(self.norms * theta)[self.numbers])

    def objective(self, alpha, theta):
        penalty = (self.l1 * abs(theta) + self.l2 * theta**2 / 2).sum()
        penalty += self.lengths(self.norms * theta).sum()
        with np.errstate(over="ignore", invalid="ignore"):
            return self.formula.at(self.eta(theta)).value + alpha * penalty

    def without_columns(self, fit):
        """Return the objective of a fit's intercepts alone, which is at least the null's."""
        return self.objective(0, np.pad(fit.theta[:, -1:], [(0, 0), (len(self.scales), 0)]))

    def descents(self, alpha, theta, residuals, rounding=0.0):
        """Return how fast the objective falls as each entry rises, or minus that as it falls.

        A group at zero absorbs any slopes within the ellipsoid whose axes are its alpha * norms.
        Only what is beyond `rounding` counts against that.
        """
        bends = self.bends(theta)
        pull, l1 = residuals.T @ self.Z - alpha * (self.l2 + bends) * theta, alpha * self.l1
        near = 1 - 4 * EPSILON  # A bound has been through a change of units.
        rising = np.where(theta < near * self.upper, pull - np.where(theta >= 0, l1, -l1), 0)
        falling = np.where(theta > near * self.lower, -pull - np.where(theta <= 0, l1, -l1), 0)
        slopes, axes = rising.clip(0) - falling.clip(0), alpha * self.norms * (bends == 0)
        reach = self.lengths(_over((abs(slopes) - rounding).clip(0), axes))[self.numbers]
        return slopes * np.where(axes > 0, 1 - 1 / np.maximum(reach, 1), 1)

    def rounding(self, fit, at):
        """Return how far each column's slope may be moved by rounding."""
        errors = (ROUNDING * abs(at.residuals) + at.bends * fit.blur).sum(axis=1)
        return np.maximum(errors @ abs(self.Z), errors.sum())

    def violation(self, fit):
        """Return the worst optimality condition over what is allowed it: 1 or less will do."""
        at = self.formula.at(self.eta(fit.theta))
        rounding = self.rounding(fit, at)
        if isinstance(self.formula, Squared) and not (fit.alpha and self.norms.any()):
            rounding *= SEPARABLE_ROUNDING / ROUNDING
        allowed = CONDITIONS * fit.alpha * self.strengths + rounding
        descents = abs(self.descents(fit.alpha, fit.theta, at.residuals, rounding))
        return float(
            (descents[descents > 0] / (allowed + 0 * descents)[descents > 0]).max(initial=0)
        )

    def value_rounding(self, fit):
        at = self.formula.at(self.eta(fit.theta))
        size = at.terms + abs(self.objective(fit.alpha, fit.theta))
        return ROUNDING * size + fit.blur * (abs(at.residuals).sum() + at.bends.sum() * fit.blur)

    def penalty_hessian(self, theta, entries):
        """A norm bends across its group's direction, and not along it."""
        bends, numbers = self.bends(theta), self.numbers[entries]
        lengths = self.lengths(self.norms * theta)[numbers]
        slopes = _over((bends * theta)[entries], np.sqrt(lengths))
        along = np.outer(slopes, slopes) * (numbers[:, None] == numbers)
        return np.diag((self.l2 + bends)[entries]) - along

    def improved(self, alpha, theta, most_steps=4):
        """Return the least objective that Newton's steps reach, with no entry changing sign."""
        best = self.objective(alpha, theta)
        for _ in range(most_steps):
            eta = self.eta(theta)
            descents = self.descents(alpha, theta, self.formula.at(eta).residuals)
            is_inside = (theta != 0) & (theta > self.lower) & (theta < self.upper)
            outputs, columns = np.nonzero(is_inside | (descents != 0))
            hessian = self.formula.hessian(eta, self.Z[:, columns].astype(float), outputs)
            hessian += (alpha * self.penalty_hessian(theta, (outputs, columns))).astype(float)
            roots = np.sqrt(np.where(hessian.diagonal() > 0, hessian.diagonal(), 1))
            scaled, units = hessian / roots / roots[:, None], np.eye(len(roots))
            slopes, step = descents[outputs, columns].astype(float) / roots, np.zeros(theta.shape)
            side = np.sign(np.where(theta != 0, theta, descents)) * (alpha * self.l1 > 0)
            lower, upper = np.where(side > 0, 0, self.lower), np.where(side < 0, 0, self.upper)
            for damping in (1e-13, 1e-9, 1e-5, 1e-2, 10):
                step[outputs, columns] = np.linalg.solve(scaled + damping * units, slopes) / roots
                trial = (theta + step).clip(lower, upper)
                if (value := self.objective(alpha, trial)) < best:
                    theta, best = trial, value
                    break
            else:
                break
        return best


def _groups(labels, weights, factors):
    """Return each column's group, and that group's weight."""
    if labels is None:
        weights = 1.0 if weights is None else np.asarray(weights)
        is_out = np.isinf(factors + weights)
        return np.arange(len(factors)), np.where(is_out, np.inf, factors) * np.where(
            is_out, 1, weights
        )
    distinct = sorted(set(labels))
    numbers = np.array([distinct.index(label) for label in labels])
    weights = np.sqrt(np.bincount(numbers)) if weights is None else np.asarray(weights, float)
    return numbers, weights[numbers]


def _over(above, below):
    """Divide, with 0 wherever that would be by 0."""
    return above / np.where(below > 0, below, np.inf)


def assert_optimal(path, X, y, every=1, **options):
    """Where X is large, `every` checks only one alpha in so many, from the last."""
    problem = Problem(X, y, **{**options, "loss": path.loss})
    assert path.converged.all()
    for row in range(len(path.alphas))[::-every]:
        assert problem.violation(problem.fit(path, row)) <= 1, f"at alpha {path.alphas[row]}"
