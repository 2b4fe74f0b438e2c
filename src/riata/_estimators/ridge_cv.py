"""`RidgeCV`."""

from __future__ import annotations

from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.model_selection import LeaveOneOut
from sklearn.utils.validation import check_is_fitted

from riata._api.arguments import Bounds
from riata._api.path import Path
from riata._arrays.frames import Names
from riata._arrays.training import Arrays, arrays_of
from riata._design import CentredMoments, Design, Rows, as_moments, design_of, suits_moments
from riata._estimators.base import all_or_nothing, exact_only
from riata._estimators.glossary import SEARCH
from riata._estimators.ridge import Ridge
from riata._estimators.scorer import GivenScorer
from riata._estimators.single_rows import single_row_losses, stacked_residuals
from riata._estimators.splitting import is_loo
from riata._estimators.squared_cv import SquaredCV
from riata._objective import checked_alphas
from riata._path import Settings, solve_once, solve_path, warn_unconverged
from riata._response.metrics import MSE, Metric
from riata._runtime.arrays import Floats
from riata._runtime.docstrings import documented
from riata._selection.folds import Folds
from riata._selection.leave_one_out.single_rows import ByRidgeFormula, SingleRows
from riata._selection.path_source import SquaredSource
from riata._selection.search import Choice, Scorer, search
from riata._selection.trial import Candidate

# Through the columns, this many paths cost little. Solved at once, they can go back to the rows.
FEW_TARGETS = 10


@documented(SEARCH)
class RidgeCV(SquaredCV):
    """`Ridge` with alpha chosen by exact leave-one-out, or on folds.

    Parameters
    ----------
    alphas : list of floats
        The strengths to try. A hundred cost little more than three.
    scoring : str, callable or None
        The name of a scikit-learn scorer, or a callable. None is the squared error for
        leave-one-out, and R squared on folds.
    cv : int, splitter, list of (train, test), "loo" or None
        None or "loo" is exact leave-one-out. A number gives that many runs of adjacent rows.
    store_cv_results : bool
        With leave-one-out, keep each row's result in `cv_results_`.
    alpha_per_target : bool
        With leave-one-out, choose an alpha for each target. The choices are then arrays.
    solver : "auto", "normal", "active-set" or "cd"
        The exact method. "auto" picks the fastest.

    Attributes
    ----------
    alpha_, alpha_min_, alpha_1se_, alphas_, best_score_, path_
    mse_path_ : array of shape (alphas, folds)
        The held-out squared errors, averaged over the targets. Leave-one-out has one column, the
        mean. With `alpha_per_target` there is a first axis for the targets.
    cv_results_ : array of shape (rows, alphas) or (rows, targets, alphas)
        Each row's held-out squared error or, with a `scoring`, its prediction. The alphas are in
        the order given.
    coef_, intercept_, dual_gap_, converged_, solver_, n_iter_
    n_features_in_, feature_names_in_

    Examples
    --------
    >>> from riata import RidgeCV
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True)
    >>> print(RidgeCV([0.001, 0.01, 0.1, 1]).fit(X, y).alpha_)
    0.01
    """

    _flags = (*SquaredCV._flags, "alpha_per_target", "store_cv_results")
    _options = (("gcv_mode", (None, "auto", "svd", "eigen")), *SquaredCV._options)
    _takes_several_targets = True
    _fold_kind = Ridge
    gcv_mode = None

    def __init__(
        self,
        alphas: ArrayLike = (0.1, 1.0, 10.0),
        *,
        fit_intercept: bool = True,
        scoring: Any = None,
        cv: Any = None,
        gcv_mode: str | None = None,
        store_cv_results: bool = False,
        alpha_per_target: bool = False,
        standardize: bool = False,
        penalty_factor: ArrayLike | None = None,
        bounds: Bounds = None,
        solver: str = "auto",
        rule: str = "min",
    ) -> None:
        self._keep_arguments(locals())

    @all_or_nothing
    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        **params: Any,
    ) -> Self:
        """Choose alpha and fit all the rows at it. With `groups`, folds replace leave-one-out."""
        values, targets = self._checked(X, y)
        self._forget("cv_results_")
        (penalty,) = self._penalties([0.0], against_sum=True)
        settings = exact_only(Settings(penalty, self.solver), "RidgeCV")
        given = checked_alphas(self.alphas, "alphas")
        order = np.argsort(-given, kind="stable")
        to_split, to_score = self._routed(sample_weight, groups, params)
        data, alphas = arrays_of(values, targets, sample_weight), given[order]
        folds: Folds | SingleRows
        if by_formula := self._has_closed_form(sample_weight, groups):
            folds, metric = self._single_rows(data, to_score)
        else:
            folds, metric = self._folds(data, X, y, to_split, to_score)
        design, shared = folds.whole, not self.alpha_per_target
        candidates = [Candidate(settings, alphas, target) for target in range(design.n_targets)]
        choices = list(
            search(folds, candidates, metric, shared_alpha=shared, keep_fits=self.store_cv_results)
        )

        self._store_choices(choices, alphas)
        if by_formula and self.scoring is None:  # That score is of weight times squared error.
            self.best_score_ *= design.total_weight / data.shape[0]
        if self.store_cv_results and data.rows:
            results = self._row_results(choices, data.rows)[np.argsort(order)].T
            self.cv_results_ = results[:, 0] if targets.ndim == 1 else results
        fits = solve_once(design, settings, self.alpha_)
        self._path: Path | _RidgePath | None = _RidgePath.of(design, settings, alphas, self._names)
        unconverged = (each for choice in choices for each in choice.trial.unconverged)
        self._store(fits, *unconverged, flat_y=targets.ndim == 1)
        return self

    @property
    def path_(self) -> Path:
        """The fits of all the rows at `alphas_`."""
        check_is_fitted(self)
        if self._path is None:
            raise AttributeError(
                "This model's path_ was still to be solved from X, which a pickle or copy leaves "
                "out. Read path_ before pickling, or fit again."
            )
        if isinstance(self._path, _RidgePath):
            self._path = self._path.solved()
        return self._path

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the training rows, which nobody expects to hand on with a linear model."""
        state = dict(super().__getstate__())
        path = state.get("_path")
        if isinstance(path, _RidgePath) and isinstance(path.source, Rows):
            state["_path"] = None
        return state

    def _has_closed_form(self, sample_weight: ArrayLike | None, groups: ArrayLike | None) -> bool:
        if isinstance(self.cv, LeaveOneOut):  # Here the closed form must equal the refits.
            extras = sample_weight, self.bounds, self.penalty_factor, self.scoring
            return all(extra is None for extra in extras) and not self.standardize
        return is_loo(self.cv) or (self.cv is None and groups is None)

    def _single_rows(
        self, data: Arrays, to_score: dict[str, Any]
    ) -> tuple[SingleRows, Metric | Scorer]:
        if self.scoring is not None or self.store_cv_results:
            rows = data.require_rows(
                f"On {data.place}, leave-one-out keeps no result for each row, so it takes neither "
                "scoring nor store_cv_results. Drop them, or give cv a number of folds."
            )
        folds = ByRidgeFormula(design_of(data.source(), self.fit_intercept), data)
        if self.scoring is None:
            return folds, MSE
        return folds, partial(single_row_losses, GivenScorer.of(self.scoring, rows, to_score))

    def _folds(
        self, data: Arrays, X: Any, y: Any, to_split: dict[str, Any], to_score: dict[str, Any]
    ) -> tuple[Folds, Metric | Scorer]:
        """Return the folds, and how to score them. X and y are as the caller gave them."""
        for name in ("store_cv_results", "alpha_per_target"):
            if getattr(self, name):
                raise ValueError(f"{name}=True needs leave-one-out: cv=None, and no groups.")
        return self._scored_folds(self.scoring, data, X, y, to_split, to_score)

    def _store_choices(self, choices: list[Choice], alphas: Floats) -> None:
        """Keep the one choice, or an array of each target's."""

        def gathered(values: list[Any]) -> Any:
            return values[0] if len(values) == 1 else np.array(values)

        self.alpha_min_, self.alpha_1se_, self.alpha_ = (
            gathered([alphas[choice.curve.index(rule)] for choice in choices])
            for rule in ("min", "1se", self.rule)
        )
        self.best_score_ = gathered([-each.losses[each.curve.index(self.rule)] for each in choices])
        self.alphas_, self.mse_path_ = alphas, gathered([each.trial.errors for each in choices])
        self._curves = [choice.trial.curve for choice in choices]

    def _row_results(self, choices: list[Choice], rows: Rows) -> Floats:
        """Return each row's error or, for a scorer, prediction (alphas x targets x rows)."""
        residuals = stacked_residuals([trial for choice in choices for trial in choice.members])
        if self.scoring is not None:
            return rows.y.T - residuals
        return residuals**2 if rows.weights is None else rows.weights * residuals**2


@dataclass(frozen=True, eq=False)
class _RidgePath:
    """A path that is solved on first use. With many targets it dwarfs what it is solved from."""

    source: Rows | CentredMoments
    fit_intercept: bool
    settings: Settings
    alphas: Floats
    names: Names

    @classmethod
    def of(
        cls, design: Design, settings: Settings, alphas: Floats, names: Names
    ) -> Path | _RidgePath:
        """Return the path, or what it takes to solve it if that is smaller."""
        rows = design.rows
        few = design.n_targets <= (FEW_TARGETS if suits_moments(rows) else 1)
        if few or len(alphas) * design.n_targets <= min(design.n_rows, design.n_columns):
            return _solved(design, settings, alphas, names)
        source: Rows | CentredMoments
        if rows is None or suits_moments(rows):
            source = as_moments(design).moments
        else:
            source = Rows(rows.X.copy(), rows.y.copy(), rows.weights)
        return cls(source, design.fit_intercept, deepcopy(settings), alphas, names)

    def solved(self) -> Path:
        design = design_of(self.source, self.fit_intercept)
        path = _solved(design, self.settings, self.alphas, self.names)
        warn_unconverged(*path._fits)
        return path


def _solved(design: Design, settings: Settings, alphas: Floats, names: Names) -> Path:
    fits = [solve_path(design, settings, alphas, target) for target in range(design.n_targets)]
    return Path(fits, names, _source=SquaredSource(design, settings))
