"""The objective and a duality gap of any fit, worked out with no solver's help.

Both classes have `null`, the objective with no coefficients, and `evaluate`, which takes an answer
and each fit's L1 and L2 weights, and returns each fit's objective and gap.
"""

from __future__ import annotations

import numpy as np
from scipy import sparse

from benchmarks.losses import LOSSES
from benchmarks.problem import Answer, Problem

# Past this many rows per column, judging through X'X is far quicker than through residuals.
GRAM_ASPECT = 20
# Fits are judged together until their linear predictors hold this many numbers.
BLOCK_SIZE = 4_000_000


class SquaredObjective:
    """Penalised least squares, with row weights and any number of targets."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        weights = np.ones(len(problem.y)) if problem.weights is None else problem.weights
        self._shares = weights / weights.sum()
        self._X = problem.X.astype(float, copy=False)
        self._means = self._shares @ self._X
        targets = problem.y.reshape(len(weights), -1).T
        self._y_means = targets @ self._shares
        self._y = targets - self._y_means[:, None]
        self._variances = self._y**2 @ self._shares
        self._covariances = (self._y * self._shares) @ self._X
        self._gram = None
        if problem.suits_gram and len(weights) >= GRAM_ASPECT * len(self._means):
            centred = self._X - self._means
            centred *= np.sqrt(self._shares)[:, None]
            self._gram = centred.T @ centred
        self.null = self._over_tasks(self._variances) / 2

    def evaluate(
        self, answer: Answer, l1: np.ndarray, l2: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Take the gap at a multiple of the residual.

        With residual r and c = X'r / W, the dual point s r is worth
        s r.y / W - s^2 r.r / 2W - |soft_threshold(s c, l1)|^2 / (2 l2). Without an L2 term the
        last part is a constraint, which the factor s <= 1 is chosen to meet.
        """
        coefs = answer.coefs
        squares, correlations = self._residual_products(coefs)
        offsets = self._y_means - answer.intercepts - coefs @ self._means
        with_target = self._variances - (coefs * self._covariances).sum(axis=-1)
        squares, with_target = self._over_tasks(squares), self._over_tasks(with_target)
        losses = (squares + self._over_tasks(offsets**2)) / 2
        objectives = losses + _penalties(self._problem, coefs, l1, l2)

        if self._problem.l1_ratio == 0 and self._gram is not None:
            duals = np.array([self._least_ridge_objective(*fit) for fit in enumerate(l2)])
        else:
            factors, conjugates = _dual_terms(self._problem, correlations, l1, l2)
            duals = factors * with_target - factors**2 * squares / 2 - conjugates
        return objectives, objectives - duals

    def _over_tasks(self, each: np.ndarray) -> np.ndarray:
        return each.sum(axis=-1) if self._problem.multi_task else each

    def _least_ridge_objective(self, target: int, l2: float) -> float:
        """Return the minimum itself, a far closer bound than the dual's when l2 is tiny."""
        covariances = self._covariances[target]
        coefs = np.linalg.solve(self._gram + l2 * np.eye(len(covariances)), covariances)
        return (self._variances[target] - covariances @ coefs) / 2

    def _residual_products(self, coefs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return r.r / W and X'r / W for the centred residual of each row of `coefs`."""
        if self._gram is not None:
            correlations = self._covariances - coefs @ self._gram
            explained = (coefs * (self._covariances + correlations)).sum(axis=-1)
            return self._variances - explained, correlations
        residuals = self._y - _products(coefs, self._X) + (coefs @ self._means)[..., None]
        return residuals**2 @ self._shares, (residuals * self._shares) @ self._X


class LikelihoodObjective:
    """One of `LOSSES`, penalised."""

    def __init__(self, problem: Problem) -> None:
        self._problem, self._X, self._outputs = problem, problem.X, problem.outputs
        self._loss = LOSSES[problem.loss](problem.y)
        self._offset = np.zeros(len(problem.y)) if problem.offset is None else problem.offset
        self.null = self._loss.values(self._loss.null_eta(self._offset))

    def evaluate(
        self, answer: Answer, l1: np.ndarray, l2: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Take the gap from convexity, at the fit's own intercepts.

        Let F >= 0 be the loss, g minus its gradient in w, and h the penalty. For s in [0, 1],
        F(v) >= s (F(w) - g.(v - w)), so no v has an objective below s (F(w) + g.w) - h*(s g).
        """
        fits = len(answer.coefs)
        step = max(1, BLOCK_SIZE // (self._outputs * len(self._offset)))
        blocks = [
            self._losses_and_slopes(answer.intercepts[at : at + step], answer.coefs[at : at + step])
            for at in range(0, fits, step)
        ]
        losses, slopes = map(np.concatenate, zip(*blocks, strict=True))
        coefs = answer.coefs.reshape(fits, -1)
        objectives = losses + _penalties(self._problem, coefs, l1, l2)
        factors, conjugates = _dual_terms(self._problem, slopes, l1, l2)
        duals = factors * (losses + (slopes * coefs).sum(axis=1)) - conjugates
        return objectives, objectives - duals

    def _losses_and_slopes(
        self, intercepts: np.ndarray, coefs: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        fits, (rows, columns) = len(coefs), self._X.shape
        eta = _products(coefs.reshape(-1, columns), self._X) + intercepts.reshape(-1, 1)
        eta = eta.reshape(fits, self._outputs, rows) + self._offset
        slopes = self._loss.residuals(eta).reshape(-1, rows) @ self._X / rows
        return self._loss.values(eta), slopes.reshape(fits, -1)


def _products(coefs: np.ndarray, X) -> np.ndarray:
    """Return X w for each row w of `coefs`."""
    if sparse.issparse(X):
        return (sparse.csr_matrix(coefs) @ X.T).toarray()
    return coefs @ X.T


def _penalties(problem: Problem, coefs: np.ndarray, l1: np.ndarray, l2: np.ndarray) -> np.ndarray:
    norms = problem.group_norms(coefs)
    return problem.group_weight * (l1 * norms.sum(axis=1) + l2 / 2 * (norms**2).sum(axis=1))


def _dual_terms(
    problem: Problem, slopes: np.ndarray, l1: np.ndarray, l2: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Return the largest s <= 1 that keeps the penalty's conjugate h*(s g) finite, and h*(s g)."""
    norms = problem.group_norms(slopes)
    l1, l2 = problem.group_weight * l1, problem.group_weight * l2
    if l2.any():
        beyond = np.maximum(norms - l1[:, None], 0)
        return np.ones_like(l1), (beyond**2).sum(axis=1) / (2 * l2)
    return l1 / np.maximum(norms.max(axis=1), l1), np.zeros_like(l1)
