"""What a fit has left unexplained in each row, in one form for every loss."""

import numpy as np

from riata._model.fitted import Target
from riata._runtime.arrays import Floats
from riata._workflow.answers import Answers

# The rows of a table of residuals. Each is outputs x rows, and its sums over bins add up.
RESIDUAL, CURVATURE, EXPECTED_SQUARE, SQUARE, COUNT = range(5)


def residual_table(target: Target, linear: Floats, answers: Answers) -> Floats:
    """Return minus the loss's slope in each linear value, its curvature, two squares, and a count.

    One square is in proportion to the curvature, as the loss expects. The other is as observed.
    """
    weights = np.ones(len(answers.y)) if answers.weights is None else answers.weights
    weights = weights / weights.max()
    if target.loss == "squared":
        residuals, curvatures = (target.link.apply(answers.y) - linear) * weights, weights[None]
    else:
        residuals, curvatures = _from_the_loss(target, linear, answers, weights)
    # The units cancel in the evidence, and could overflow on the way.
    residuals = residuals / (np.abs(residuals).max() or 1.0)
    squares, expected = residuals**2, curvatures * weights
    expected *= (squares.sum(axis=1) / np.maximum(expected.sum(axis=1), 1e-300))[:, None]
    return np.array([residuals, curvatures, expected, squares, np.ones_like(squares)])


def _from_the_loss(
    target: Target, linear: Floats, answers: Answers, weights: Floats
) -> tuple[Floats, Floats]:
    from riata._workflow.losses.rows import loss_of  # Squared loss need not import it.

    y = answers.y[:, None] if answers.spells is None else answers.spells
    observed = loss_of(target)._for_weights(weights)._on(y, weights[None], np.ones(1))
    linear = np.ascontiguousarray(linear)
    curvature, residuals = observed.curvature(linear.copy()), linear[None].copy()
    observed.evaluate(residuals, np.zeros(1, dtype=np.intp))
    coupling = 0.0 if curvature.within_rows is None else curvature.within_rows**2
    return residuals[0], np.maximum(curvature.diagonal - coupling, 0.0)
