"""The estimators' `path` methods: `fit_path` in scikit-learn's layout, which has no intercept."""

from __future__ import annotations

from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from riata._api.fit_path import fit_path
from riata._estimators.glossary import FIT
from riata._objective import DEFAULT_TOL
from riata._runtime.docstrings import documented

# These steer scikit-learn's coordinate descent, and have no bearing on the optimum.
WITHOUT_EFFECT = {
    *("precompute", "Xy", "copy_X", "coef_init", "verbose", "check_input"),
    *("max_iter", "random_state", "selection", "do_screening", "early_stopping"),
}
DEFAULT_COUNT = 100


def alphas_or_count(alphas: ArrayLike | None, n_alphas: int | str | None) -> ArrayLike:
    """Read `alphas` with `n_alphas`, which was scikit-learn's name for their count before 1.9.

    While it changes over, its defaults are the words "warn" and "deprecated", meaning "not given".
    """
    if isinstance(alphas, str) and alphas == "warn":
        alphas = None
    if isinstance(n_alphas, str) and n_alphas == "deprecated":
        n_alphas = None
    if n_alphas is not None and not isinstance(n_alphas, Integral):
        raise ValueError(f"n_alphas must be a whole number or None, not {n_alphas!r}.")
    if n_alphas is not None and (alphas is None or isinstance(alphas, Integral)):
        return n_alphas
    return DEFAULT_COUNT if alphas is None else alphas


@documented(FIT)
def enet_path(
    X: Any,
    y: ArrayLike,
    *,
    l1_ratio: float = 0.5,
    eps: float = 1e-3,
    n_alphas: int | str | None = None,
    alphas: ArrayLike | None = None,
    return_n_iter: bool = False,
    positive: bool = False,
    sample_weight: ArrayLike | None = None,
    tol: float = DEFAULT_TOL,
    **others: Any,
) -> tuple[Any, ...]:
    """Fit the elastic net at each alpha, as scikit-learn's function of this name does.

    Like that one it fits no intercept, so centre X and y first. `fit_path` does more.

    Parameters
    ----------
    n_alphas : int or None
        An older name for a count of `alphas`. With neither, there are 100.
    return_n_iter : bool
        Also return a list of each fit's passes.
    **others : any
        The arguments that steer scikit-learn's solver, such as `precompute`. They have no effect.

    Returns
    -------
    alphas : array of shape (alphas,)
        The strengths, falling.
    coefs : array of shape (features, alphas) or (targets, features, alphas)
        The coefficients. A y of rows x targets gets the multi-task penalty.
    gaps : array of shape (alphas,)
        The duality gaps.

    Examples
    --------
    >>> from riata import enet_path
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True)
    >>> alphas, coefs, gaps = enet_path(X, y - y.mean(), l1_ratio=0.8, alphas=20)
    >>> coefs.shape
    (10, 20)
    """
    if unknown := sorted(others.keys() - WITHOUT_EFFECT):
        raise TypeError(f"path() got an unexpected keyword argument {unknown[0]!r}")
    path = fit_path(
        X,
        y,
        l1_ratio=l1_ratio,
        alphas=alphas_or_count(alphas, n_alphas),
        eps=eps,
        sample_weight=sample_weight,
        fit_intercept=False,
        bounds=(0.0, None) if positive else None,
        tol=tol,
        multi_task=np.ndim(y) > 1,
    )
    result = path.alphas, np.moveaxis(path.coefs, 0, -1), path.gaps
    return (*result, path._fits[0].n_iter.tolist()) if return_n_iter else result


@documented(FIT)
def lasso_path(X: Any, y: ArrayLike, **options: Any) -> tuple[Any, ...]:
    """Fit the lasso at each alpha, as scikit-learn's function of this name does.

    Like that one it fits no intercept, so centre X and y first. `fit_path` does more.

    Parameters
    ----------
    **options : any
        The other arguments of `enet_path`, such as `alphas`, `eps` and `positive`.

    Returns
    -------
    tuple
        The alphas, coefficients and gaps, as `enet_path` gives them.

    Examples
    --------
    >>> from riata import lasso_path
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True)
    >>> alphas, coefs, gaps = lasso_path(X, y - y.mean(), alphas=[1, 0.1])
    >>> (coefs != 0).sum(axis=0).tolist()
    [3, 7]
    """
    return enet_path(X, y, l1_ratio=1.0, **options)
