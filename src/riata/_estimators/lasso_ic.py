"""`LassoIC`."""

from __future__ import annotations

from typing import Any, Self

from numpy.typing import ArrayLike

from riata._api.arguments import Bounds
from riata._api.path import Path
from riata._arrays.training import arrays_of
from riata._design import design_of
from riata._estimators.base import LinearEstimator, all_or_nothing
from riata._estimators.glossary import SEARCH
from riata._inference.criteria import CRITERIA, choose_by_criterion
from riata._objective import DEFAULT_TOL
from riata._path import alpha_grid
from riata._runtime.docstrings import documented
from riata._selection.path_source import SquaredSource
from riata._selection.trial import Candidate


@documented(SEARCH)
class LassoIC(LinearEstimator):
    """`Lasso` with alpha chosen from one path by an information criterion, with no held-out rows.

    Parameters
    ----------
    criterion : "aic", "bic" or "ebic"
        "aic" is for prediction, "bic" for finding the true columns among a few, and the extended
        "ebic" for finding them among more columns than rows.
    noise_variance : float or None
        The variance of the noise in y. By default it is estimated, on wide data too.

    Attributes
    ----------
    alpha_, alphas_, path_
    criterion_ : array of shape (alphas,)
        The criterion at each alpha. The least wins.
    degrees_of_freedom_ : array of shape (alphas,)
        The degrees of freedom that it counted.
    noise_variance_ : float
        The variance that it used.
    coef_, intercept_, dual_gap_, converged_, solver_, n_iter_
    n_features_in_, feature_names_in_

    Examples
    --------
    >>> from riata import LassoIC
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True)
    >>> LassoIC("bic").fit(X, y).coef_.nonzero()[0].tolist()
    [1, 2, 3, 4, 6, 8, 9]
    """

    _flags = (*LinearEstimator._flags, "positive")
    _options = (("criterion", CRITERIA),)
    positive = False

    def __init__(
        self,
        criterion: str = "bic",
        *,
        noise_variance: float | None = None,
        eps: float = 1e-3,
        alphas: ArrayLike = 100,
        fit_intercept: bool = True,
        max_iter: int | None = None,
        tol: float = DEFAULT_TOL,
        positive: bool = False,
        standardize: bool = False,
        penalty_factor: ArrayLike | None = None,
        bounds: Bounds = None,
        solver: str = "auto",
        feature_groups: ArrayLike | None = None,
        group_weights: ArrayLike | None = None,
        within_ratio: float = 0.0,
    ) -> None:
        self._keep_arguments(locals())

    @all_or_nothing
    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the path and keep the point of least criterion. Weights count as repeats."""
        X, y = self._checked(X, y)
        (settings,) = self._search_settings([1.0], self.positive)
        data = arrays_of(X, self._one_target(y), sample_weight)
        design = design_of(data.source(), self.fit_intercept)
        self.alphas_ = alpha_grid(design, settings.penalty, self.alphas, self.eps)
        candidate = Candidate(settings, self.alphas_)
        choice = choose_by_criterion(design, candidate, self.criterion, self.noise_variance)
        self.alpha_ = self.alphas_[choice.index]
        self.criterion_ = choice.values
        self.degrees_of_freedom_ = choice.degrees_of_freedom
        self.noise_variance_ = choice.noise_variance
        self.path_ = Path([choice.path], self._names, _source=SquaredSource(design, settings))
        self._store(choice.path.row(choice.index), choice.path)
        return self
