"""`LogisticRegression`."""

from __future__ import annotations

from numbers import Real
from typing import Any, Self

from numpy.typing import ArrayLike

from riata._api.arguments import Bounds
from riata._arrays.classes import ClassWeight
from riata._arrays.sample import Sample, sample_of
from riata._estimators.base import all_or_nothing
from riata._estimators.glossary import CLASSES, FIT, OTHER_LOSS
from riata._estimators.losses.classifier import Classifier, given_or
from riata._objective import DEFAULT_TOL
from riata._runtime.docstrings import documented


@documented(FIT, OTHER_LOSS, CLASSES)
class LogisticRegression(Classifier):
    """A model of two or more classes, at one strength. By default its penalty is ridge.

    It finds the exact minimum of the summed log loss plus `ElasticNet`'s penalty at a strength of
    1 / C. It takes the arguments of scikit-learn from 1.7 to 1.10. `LogisticRegressionCV` chooses
    the strength for you.

    Parameters
    ----------
    C : float
        The inverse of the penalty's strength. Infinity means no penalty.
    alpha : float
        The strength, which is 1 / C. Give only one of the two.
    solver : str or an object from riata.solvers
        "auto" and all of scikit-learn's names give the optimum. Two classes also take the descent
        solvers: "gd", "minibatch", "sgd" or an object.

    Attributes
    ----------
    classes_
    coef_, intercept_, dual_gap_, converged_, solver_, n_iter_
    loss_history_, n_features_in_, feature_names_in_

    Examples
    --------
    >>> from riata import LogisticRegression
    >>> from sklearn.datasets import load_breast_cancer
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> model = LogisticRegression(C=0.1, l1_ratio=1, standardize=True).fit(X, y)
    >>> int((model.coef_ != 0).sum())
    8
    >>> model.predict_proba(X[-1:]).round(3).tolist()
    [[0.002, 0.998]]
    """

    alpha: float

    def __init__(
        self,
        penalty: str | None = "auto",
        *,
        C: float = 1.0,
        alpha: float = 1.0,
        l1_ratio: float | None = 0.0,
        dual: bool = False,
        tol: float = DEFAULT_TOL,
        fit_intercept: bool = True,
        intercept_scaling: float = 1,
        class_weight: ClassWeight = None,
        random_state: Any = None,
        solver: Any = "auto",
        max_iter: int | None = None,
        multi_class: str = "auto",
        verbose: int = 0,
        warm_start: bool = False,
        n_jobs: int | None = None,
        standardize: bool = False,
        penalty_factor: ArrayLike | None = None,
        bounds: Bounds = None,
        feature_groups: ArrayLike | None = None,
        group_weights: ArrayLike | None = None,
        within_ratio: float = 0.0,
        grouped: bool = False,
    ) -> None:
        self._keep_arguments(locals())

    @all_or_nothing
    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the rows. y may have labels of any one kind."""
        return self._fit_at(self._alpha(), self._l1_ratio(), X, y, sample_weight)

    def _alpha(self) -> float:
        C = given_or(self.C, 1.0)
        if not (isinstance(C, Real) and float(C) > 0):
            raise ValueError(f"C must be a number above 0, or infinity for no penalty; not {C!r}.")
        if C != 1 and self.alpha != 1:
            raise ValueError(f"alpha is 1 / C, so give only one; not C={C} and alpha={self.alpha}.")
        if self.penalty is None:
            return 0.0
        return 1 / float(C) if C != 1 else self.alpha

    def _l1_ratio(self) -> float:
        if self.l1_ratio is None and self.penalty == "elasticnet":
            raise ValueError("penalty='elasticnet' needs an l1_ratio from 0 to 1.")
        ratio = 0.0 if self.l1_ratio is None else self.l1_ratio
        return self._ratios_under_penalty([ratio], "l1_ratio")[0]

    def _set_penalty(self, alpha: float, l1_ratio: float) -> None:
        self.C, self.l1_ratio = 1 / alpha if alpha else float("inf"), l1_ratio

    def _against_rest(self, sample: Sample, place: int) -> Sample:
        """As in scikit-learn 1.7, "balanced" then weighs the one class equally with the rest."""
        own = super()._against_rest(sample, place)
        if self.class_weight != "balanced" or (rows := own.for_scoring.rows) is None:
            return own
        return sample_of(rows.X, rows.y, own.loss, rows.weights, class_weight="balanced")
