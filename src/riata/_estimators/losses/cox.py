"""`CoxRegressor` and `CoxRegressorCV`."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from riata._api.arguments import Bounds
from riata._arrays.baseline_hazard import BaselineHazard
from riata._arrays.classes import Classes, named
from riata._arrays.sample import Sample, checked_strata, sample_of
from riata._estimators.base import all_or_nothing
from riata._estimators.glossary import FIT, LOSS_SEARCH, OTHER_LOSS, SEARCH, SURVIVAL
from riata._estimators.losses.base import LossEstimator
from riata._estimators.losses.cv import GridCV
from riata._executors import collection_of
from riata._objective import DEFAULT_TOL
from riata._objective.losses import Cox
from riata._path import Fits
from riata._response.concordance import concordance
from riata._runtime.arrays import Floats, Indices
from riata._runtime.docstrings import documented


class _OfSurvival(LossEstimator):
    fit_intercept = False

    ties: str
    strata_: Classes | None

    def predict(self, X: Any) -> Any:
        """Return each row's hazard, relative to a row of zeros in the same stratum."""
        check_is_fitted(self)
        return self._predicted(X, self._coefs, 0.0, Cox()._mean)

    def predict_survival(self, X: Any, times: ArrayLike, strata: ArrayLike | None = None) -> Floats:
        """Return the chance that each row has had no event by each time, as rows x times.

        A fit that had strata needs each row's. After a stratum's last event its curves are flat.
        """
        linear = collection_of(self._linear(X)).fetched()
        numbers = self._stratum_numbers(self._strata(strata), len(linear))
        return self._baseline.survival(linear, numbers, _checked_times(times))

    def score(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        strata: ArrayLike | None = None,
    ) -> float:
        """Return Harrell's concordance, or NaN if no two rows can be compared.

        That is the share of pairs in which the row of higher hazard has its event first. With
        `strata`, only pairs within a stratum count.
        """
        linear, strata = self._linear(X)[:, None], self._strata(strata)
        rows = sample_of(linear, y, Cox(), sample_weight, strata=strata).data.rows
        assert rows is not None
        kept = rows.index()
        return float(concordance(rows.y[kept], rows.kept_weights, linear[kept].T)[0])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def _strata(self, given: ArrayLike | None) -> Any:
        return self._held_out.get("strata") if given is None else given

    def _linear(self, X: Any) -> Any:
        check_is_fitted(self)
        return self._predicted(X, self._coefs, 0.0)

    def _sample(self, X: Any, y: Any, sample_weight: ArrayLike | None, **beside: Any) -> Sample:
        return sample_of(X, y, Cox(self.ties), sample_weight, strata=beside["strata"])

    def _keep(self, fits: Fits, sample: Sample) -> None:
        super()._keep(fits, sample)
        self.strata_, rows = sample.strata, sample.data.rows
        assert rows is not None
        count = 1 if sample.strata is None else len(sample.strata)
        self._baseline = BaselineHazard.of(Cox(self.ties), rows, self.coef_, count)

    def _stratum_numbers(self, strata: ArrayLike | None, n_rows: int) -> Indices:
        known = self.strata_
        if known is None:
            if strata is not None:
                raise ValueError("This fit had no strata, so it has one baseline for every row.")
            return np.zeros(n_rows, dtype=np.intp)
        if strata is None:
            raise ValueError(f"This fit had strata, so each row needs its own: {named(known)}.")
        labels = checked_strata(np.full(n_rows, strata) if np.isscalar(strata) else strata, n_rows)
        places = {label: place for place, label in enumerate(known.tolist())}
        try:
            return np.array([places[label] for label in labels.tolist()], dtype=np.intp)
        except KeyError as error:
            raise ValueError(
                f"The fit has no baseline for the stratum {error}. It had {named(known)}."
            ) from None


def _checked_times(times: ArrayLike) -> Floats:
    values = np.atleast_1d(times)
    if values.ndim != 1 or values.dtype.kind not in "iuf" or np.isnan(values).any():
        raise ValueError(f"times must be a number or a flat list of numbers, not {times!r}.")
    return values.astype(np.float64)


@documented(FIT, OTHER_LOSS, SURVIVAL)
class CoxRegressor(_OfSurvival):
    """Cox's proportional hazards, for the time to an event that may not have been seen.

    It finds the exact minimum of minus the log partial likelihood, over the total weight, plus
    `ElasticNet`'s penalty. `alpha` and `l1_ratio` are glmnet's lambda and alpha.

    Attributes
    ----------
    coef_, intercept_, dual_gap_, converged_, solver_, n_iter_
    strata_, n_features_in_, feature_names_in_

    Examples
    --------
    >>> import numpy as np
    >>> from riata import CoxRegressor
    >>> random = np.random.default_rng(0)
    >>> X = random.normal(size=(2000, 3))
    >>> wait = random.exponential(np.exp(-X[:, 0]))
    >>> y = np.column_stack([np.minimum(wait, 2), wait < 2])  # time, event
    >>> model = CoxRegressor(alpha=0.05).fit(X, y)
    >>> model.coef_.round(2).tolist()
    [0.88, 0.0, 0.0]
    >>> model.predict_survival(X[:1], times=[0.5, 1]).round(2).tolist()
    [[0.53, 0.29]]
    """

    def __init__(
        self,
        alpha: float = 0.01,
        l1_ratio: float = 1.0,
        *,
        ties: str = "efron",
        standardize: bool = False,
        penalty_factor: ArrayLike | None = None,
        bounds: Bounds = None,
        tol: float = DEFAULT_TOL,
        warm_start: bool = False,
        feature_groups: ArrayLike | None = None,
        group_weights: ArrayLike | None = None,
        within_ratio: float = 0.0,
    ) -> None:
        self._keep_arguments(locals())

    @all_or_nothing
    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        strata: ArrayLike | None = None,
    ) -> Self:
        """Fit the rows. `strata` gives each a label, and each label has its own baseline hazard."""
        return self._fit_at(self.alpha, self.l1_ratio, X, y, sample_weight, strata=strata)


@documented(SEARCH, OTHER_LOSS, LOSS_SEARCH, SURVIVAL)
class CoxRegressorCV(GridCV, _OfSurvival):
    """`CoxRegressor` with alpha, and the L1 ratio if several are given, chosen on folds.

    Parameters
    ----------
    cv : int, splitter, list of (train, test) or None
        A number, or None for 5, deals the rows out at random, and the events evenly.
    scoring : "deviance", "concordance" or callable
        What chooses alpha. A fold's deviance is what its rows add to that of the training rows.

    Attributes
    ----------
    alpha_, alpha_min_, alpha_1se_, alphas_, best_score_, path_
    l1_ratio_, scores_, deviance_path_, strata_
    coef_, intercept_, dual_gap_, converged_, solver_, n_iter_
    n_features_in_, feature_names_in_

    Examples
    --------
    >>> import numpy as np
    >>> from riata import CoxRegressorCV
    >>> random = np.random.default_rng(0)
    >>> X = random.normal(size=(2000, 3))
    >>> wait = random.exponential(np.exp(-X[:, 0]))
    >>> y = np.column_stack([np.minimum(wait, 2), wait < 2])  # time, event
    >>> round(CoxRegressorCV().fit(X, y).score(X, y), 2)  # the concordance
    0.73
    """

    def __init__(
        self,
        *,
        l1_ratio: ArrayLike = 1.0,
        alphas: ArrayLike = 100,
        eps: float = 1e-3,
        cv: Any = None,
        scoring: Any = "deviance",
        rule: str = "min",
        ties: str = "efron",
        standardize: bool = False,
        penalty_factor: ArrayLike | None = None,
        bounds: Bounds = None,
        tol: float = DEFAULT_TOL,
        random_state: Any = None,
        feature_groups: ArrayLike | None = None,
        group_weights: ArrayLike | None = None,
        within_ratio: float = 0.0,
    ) -> None:
        self._keep_arguments(locals())

    @all_or_nothing
    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        *,
        strata: ArrayLike | None = None,
        **params: Any,
    ) -> Self:
        """Choose alpha and fit all the rows at it. Give one person's rows the same group."""
        self._search_grid(X, y, sample_weight, groups, params, strata=strata)
        return self

    def _fold_model(self) -> LossEstimator:
        return self._sharing_arguments(CoxRegressor)
