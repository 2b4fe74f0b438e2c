"""What every estimator shares: checking its input, storing a fit, and predicting."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn import get_config
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import metadata_routing
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from riata._api.arguments import Bounds, check_flags, warn_of_idle_weights
from riata._api.moments import Moments
from riata._arrays.frames import Names, column_names, name_differences, without_frame
from riata._arrays.prediction import LinearPredictor
from riata._estimators.frame_header import readable_header
from riata._estimators.r_squared import r_squared_by_moments
from riata._executors import collection_of
from riata._objective import Groups, Penalty
from riata._path import Fits, Settings, warn_unconverged
from riata._path.settings import EXACT_SOLVERS
from riata._runtime.arrays import Floats
from riata._runtime.errors import warn

# scikit-learn's order of coordinates, which has no bearing on the optimum.
SELECTION = ("selection", ("cyclic", "random"))

Option = tuple[str, tuple[str | None, ...]]
Method = TypeVar("Method", bound=Callable[..., Any])


def all_or_nothing(fit: Method) -> Method:
    """Make a fit that fails, or is interrupted, leave the estimator as it was."""

    @wraps(fit)
    def guarded(self: Any, *args: Any, **kwargs: Any) -> Any:
        before = dict(vars(self))
        try:
            return fit(self, *args, **kwargs)
        except BaseException:
            self.__dict__ = before
            raise

    return cast(Method, guarded)


def exact_only(settings: Settings, user: str) -> Settings:
    """Refuse a descent solver, for work that goes through moments and not through the rows."""
    if settings.descends:
        raise ValueError(
            f"{user} needs an exact solver: {', '.join(EXACT_SOLVERS)}. The descent solvers are "
            "for the fit method of Lasso, Ridge, ElasticNet, LogisticRegression and GLM."
        )
    return settings


class _NoAutoRequest:
    """Before scikit-learn 1.10, an estimator is routed `sample_weight` only if the user says so."""


_AutoRequest: Any = getattr(metadata_routing, "AutoRequestMixin", _NoAutoRequest)


class Estimator(_AutoRequest, BaseEstimator):  # type: ignore[misc]
    """A model that sees X only through its linear values, X @ coef_ + intercept_."""

    # The arguments that the engine does not check: those that are True or False, and those that are
    # one of a few values. Each class adds its own. Some have a default on the class, since a user's
    # subclass need not set them.
    _flags: tuple[str, ...] = ("fit_intercept", "standardize")
    _options: tuple[Option, ...] = ()
    _takes_several_targets = False
    _joins_targets = False  # Whether they are one multi-task fit, and not each a fit of its own.
    _lasso_argument = "l1_ratio=1"  # For messages.

    fit_intercept: bool
    standardize: bool
    penalty_factor: ArrayLike | None
    bounds: Bounds = None
    feature_groups: ArrayLike | None = None
    group_weights: ArrayLike | None = None
    within_ratio = 0.0
    solver: Any = "auto"
    tol: float
    max_iter: int | None

    coef_: Floats
    intercept_: Any
    dual_gap_: Any
    n_iter_: Any
    converged_: bool
    solver_: str
    n_features_in_: int

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "coef_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.target_tags.multi_output = self._takes_several_targets
        return tags

    def _keep_arguments(self, arguments: dict[str, Any]) -> None:
        """Store the `locals()` of `__init__` under their own names, as scikit-learn requires."""
        for name, value in arguments.items():
            if name != "self":
                setattr(self, name, value)

    def _forget(self, *names: str) -> None:
        """Drop attributes that only some fits have."""
        for name in names:
            if hasattr(self, name):
                delattr(self, name)

    def _check_options(self) -> None:
        check_flags(**{name: getattr(self, name) for name in self._flags})
        for name, allowed in self._options:
            if (given := getattr(self, name)) not in allowed:
                listed = ", ".join(map(repr, allowed))
                raise ValueError(f"{name} must be one of {listed}; not {given!r}.")

    def _penalties(
        self, l1_ratios: Sequence[float], positive: bool = False, against_sum: bool = False
    ) -> list[Penalty]:
        """Return the penalty at each l1_ratio, and warn once of arguments that cannot act."""
        labels, bounds = self.feature_groups, self.bounds
        names = None if labels is None else self._names
        groups = Groups(labels, self.group_weights, self.within_ratio, self._joins_outputs, names)
        if positive:
            bounds = 0.0, Penalty(bounds=bounds).limits(self.n_features_in_)[1]
        penalties = [
            Penalty(ratio, against_sum, self.standardize, self.penalty_factor, bounds, groups)
            for ratio in l1_ratios
        ]
        warn_of_idle_weights(penalties[0])
        self._warn_of_idle_groups(is_ridge=not any(l1_ratios))
        return penalties

    @property
    def _joins_outputs(self) -> bool:
        return self._joins_targets

    def _warn_of_idle_groups(self, is_ridge: bool) -> None:
        """Several estimators are ridge by default, which is easy to overlook."""
        if is_ridge and (argument := self._grouping_argument):
            warn(
                f"{argument} selects nothing here: with an l1_ratio of 0 the penalty is ridge, "
                f"which keeps every column. For the group lasso, give {self._lasso_argument}."
            )

    @property
    def _grouping_argument(self) -> str | None:
        """The argument by which the caller has asked for groups, if any."""
        return None if self.feature_groups is None else "feature_groups"

    def _search_settings(self, l1_ratios: Sequence[float], positive: bool) -> list[Settings]:
        """Return the settings of each path of an estimator that chooses alpha."""
        return [
            exact_only(Settings(penalty, self.solver, self.tol, self.max_iter), type(self).__name__)
            for penalty in self._penalties(l1_ratios, positive)
        ]

    @property
    def _names(self) -> Names:
        return tuple(self.feature_names_in_) if hasattr(self, "feature_names_in_") else None

    def _checked(self, X: Any, y: Any, *, reset: bool = True, fewest_rows: int = 1) -> Any:
        """Check the arguments, and the form of X and y. The engine checks their values."""
        self._check_options()
        if isinstance(X, Moments):
            raise TypeError(f"{type(self).__name__} takes rows. Fit Moments with riata.fit_path.")
        if y is None:  # In the words that scikit-learn's tools expect.
            raise ValueError(
                f"This {type(self).__name__} estimator requires y to be passed, but the target y "
                "is None."
            )
        X = self._checked_X(X, reset, fewest_rows)
        if collection_of(y).is_here:
            y = without_frame(y, "y")
            y = y.toarray() if sparse.issparse(y) else np.asanyarray(y)
        return X, y

    def _checked_X(self, X: Any, reset: bool, fewest_rows: int = 1) -> Any:
        """Record or check the columns, and return the numbers with no pass over them."""
        if reset and _is_plain(X):  # scikit-learn's bookkeeping is a tenth of a small fit's time.
            self.n_features_in_ = X.shape[1]
            self._forget("feature_names_in_")
            return X
        if (
            _is_plain(X)
            and self._names is None
            and X.shape[1] == getattr(self, "n_features_in_", 0)
        ):
            return X
        values, collection = without_frame(X), collection_of(X)
        if collection.is_here and not _is_plain(values):
            values = check_array(
                values,
                accept_sparse=True,
                ensure_all_finite=False,
                ensure_min_samples=fewest_rows,
                estimator=self,
                input_name="X",
            )
        try:
            validate_data(
                self, readable_header(collection.header), reset=reset, skip_check_array=True
            )
        except ValueError as error:  # scikit-learn does not name columns that are out of order.
            differences = "" if reset else name_differences(self._names, column_names(X))
            raise ValueError(f"{error}{differences}") from None
        return values

    def _one_target(self, y: Any) -> Any:
        """Return y flat, for the estimators that choose alpha for a single target."""
        if y.ndim != 2:
            return y
        if y.shape[1] != 1:
            raise ValueError(
                f"{type(self).__name__} takes one target, but y has {y.shape[1]}. Fit each by "
                "itself, as sklearn.multioutput.MultiOutputRegressor does. For squared loss, "
                "MultiTaskLassoCV and MultiTaskElasticNetCV fit them together."
            )
        return column_or_1d(y, warn=True) if collection_of(y).is_here else y

    def _store(self, fits: Fits, *others: Fits, flat_y: bool = True) -> None:
        """Keep a fit, and warn if it, or any of the `others` that chose it, has not converged."""
        self._set_attributes(fits, flat_y)
        self.converged_ &= all(each.converged.all() for each in others)
        warn_unconverged(fits, *others)

    def _set_attributes(self, fits: Fits, flat_y: bool) -> None:
        """Describe a fit that has one row for each target, in scikit-learn's shapes.

        A multi-task fit has one row, which holds all the targets.
        """
        one, flat_y = len(fits.alphas) == 1, flat_y or self._joins_targets
        self.coef_ = fits.coefs[0] if one else fits.coefs
        self.intercept_ = fits.intercepts[0] if one and flat_y else fits.intercepts
        if not self.fit_intercept:
            self.intercept_ = 0.0
        self.dual_gap_ = fits.gaps[0] if one else fits.gaps
        counts = np.maximum(fits.n_iter, 1).tolist()
        self.n_iter_ = counts[0] if one else counts
        self.converged_ = bool(fits.converged.all())
        self.solver_ = fits.solver
        self._forget("loss_history_")
        if fits.losses:
            self.loss_history_ = fits.losses[0] if one else list(fits.losses)


class LinearEstimator(RegressorMixin, Estimator):  # type: ignore[misc]
    """A model of squared loss, which predicts the linear values themselves."""

    def predict(self, X: Any) -> Any:
        """Return a prediction for each row of X. If X is on Dask, so is the result, uncomputed."""
        check_is_fitted(self)
        return LinearPredictor(self.coef_.T, self.intercept_)(self._checked_X(X, reset=False))

    def score(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return R squared, averaged over the targets. Rows on Dask stay on the workers."""
        if not all(collection_of(each).is_here for each in (X, y, sample_weight)):
            return r_squared_by_moments(self.predict(X), y, sample_weight)
        return float(super().score(X, y, sample_weight))


def as_csr(coefs: Floats) -> Any:
    """Return coefficients as rows of the sparse type that scikit-learn is set to give."""
    as_array = get_config().get("sparse_interface") == "sparray"
    return (sparse.csr_array if as_array else sparse.csr_matrix)(np.atleast_2d(coefs))


def _is_plain(X: Any) -> bool:
    """Tell whether X is a matrix of real numbers that the engine can take as it is."""
    return isinstance(X, np.ndarray) and X.ndim == 2 and X.size > 0 and X.dtype.kind in "biuf"
