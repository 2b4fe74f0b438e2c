"""The conversion of glmnet's settings."""

from __future__ import annotations

from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from riata._api.glossary import ARRAYS
from riata._arrays.training import arrays_of
from riata._design import design_of
from riata._runtime.docstrings import documented


@documented(ARRAYS)
def from_glmnet(
    lambda_: float, mix: float, y: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> dict[str, float]:
    """Return the `alpha` and `l1_ratio` of glmnet's fit at `lambda` and `alpha = mix`.

    glmnet divides y by its standard deviation (ddof 0), which leaves the L1 strength at
    lambda * mix but makes the L2 strength lambda * (1 - mix) / sd(y). It also standardises X by
    default, so use the result as `ElasticNet(standardize=True, **from_glmnet(...))`.

    This is for glmnet's Gaussian family with an intercept. In its other families lambda is alpha
    as it stands. With no intercept it scales X and y in other ways, for which the manual's page on
    the objective has the conversion.

    Parameters
    ----------
    lambda_ : float
        glmnet's `lambda`.
    mix : float
        glmnet's `alpha`: 1 for the lasso, and 0 for ridge.
    y : array of shape (rows,)
        The target that is to be fitted.

    Returns
    -------
    dict
        `alpha` and `l1_ratio`, for `ElasticNet`.

    Examples
    --------
    >>> import riata
    >>> riata.from_glmnet(0.1, 0.5, y=[0.0, 8.0])
    {'alpha': 0.0625, 'l1_ratio': 0.8}
    """
    if not (isinstance(lambda_, Real) and 0 <= lambda_ < np.inf):
        raise ValueError(f"lambda_ must be a finite number, 0 or more, not {lambda_!r}.")
    if not (isinstance(mix, Real) and 0 <= mix <= 1):
        raise ValueError(f"mix must be a number from 0 to 1, not {mix!r}.")
    y = np.atleast_1d(y)
    design = design_of(arrays_of(np.zeros((len(y), 1)), y, sample_weight).source())
    if design.n_targets > 1 or (design.y_constant[0] and mix < 1):
        raise ValueError("y must be one target whose values vary, as glmnet requires.")
    strength = mix + (1 - mix) / design.y_scales[0]
    return {"alpha": float(lambda_ * strength), "l1_ratio": float(mix / strength)}
