"""`RidgeCV`."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics import get_scorer
from sklearn.model_selection import LeaveOneOut
from sklearn.utils.metadata_routing import MethodMapping
from sklearn.utils.validation import check_is_fitted

from riata._api.arrays import Names, rows_of, source_of
from riata._api.path import Bounds, Path
from riata._design import CentredMoments, Design, Rows, as_moments, design_of, suits_moments
from riata._estimators import ridge_scores
from riata._estimators.base import all_or_nothing, exact_only
from riata._estimators.cross_validated import CrossValidated
from riata._estimators.ridge import Ridge
from riata._estimators.ridge_on_dask import leave_one_out_on_dask
from riata._estimators.ridge_scorer import RidgeScorer, models_along
from riata._estimators.ridge_scores import MOMENT_SCORINGS, Scores
from riata._estimators.splitting import Splitting, is_loo
from riata._executors.dask import is_dask
from riata._objective import checked_alphas
from riata._path import Fits, Settings, solve_once, solve_path, warn_unconverged
from riata._runtime.arrays import Floats
from riata._selection import folds_of
from riata._selection.leave_one_out.ridge import ridge_leave_one_out

# Through the columns, this many paths cost little. Solved at once, they can go back to the rows.
FEW_TARGETS = 10


class RidgeCV(CrossValidated):
    """`Ridge` with alpha chosen by exact leave-one-out, or on the folds of `cv`.

    The arguments and attributes are scikit-learn's, with `standardize`, `penalty_factor`, `bounds`
    and `solver` as in `ElasticNet`, and `rule` as in `ElasticNetCV`. `alphas_` has the alphas in
    falling order, which is the order of `mse_path_` and `path_`.
    """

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
        self.alphas = alphas
        self.fit_intercept = fit_intercept
        self.scoring = scoring
        self.cv = cv
        self.gcv_mode = gcv_mode
        self.store_cv_results = store_cv_results
        self.alpha_per_target = alpha_per_target
        self.standardize = standardize
        self.penalty_factor = penalty_factor
        self.bounds = bounds
        self.solver = solver
        self.rule = rule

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
        as_given = X, y
        X, targets = self._checked(X, y)
        self._forget("cv_results_")
        penalty = self._penalty(0.0, against_sum=True)
        settings = exact_only(Settings(penalty, self.solver), "RidgeCV")
        given = checked_alphas(self.alphas, "alphas")
        order = np.argsort(-given, kind="stable")
        to_split, to_score = self._routed(sample_weight, groups, params)
        data, alphas = (X, targets, sample_weight), given[order]
        if self._has_closed_form(sample_weight, groups):
            design, scores, results = self._by_leave_one_out(data, settings, alphas, to_score)
            if results is not None:
                results = results[np.argsort(order)].T
                self.cv_results_ = results[:, 0] if targets.ndim == 1 else results
        else:
            splitting = Splitting.of(self.cv, to_split)
            design, scores = self._by_folds(data, as_given, settings, alphas, splitting, to_score)

        choices = 0 if len(scores.scores) == 1 else slice(None)
        least, simplest = scores.indices("min"), scores.indices("1se")
        chosen = least if self.rule == "min" else simplest
        self.alphas_, self.mse_path_ = alphas, scores.errors[choices]
        self.alpha_min_, self.alpha_1se_ = alphas[least][choices], alphas[simplest][choices]
        self.alpha_ = alphas[chosen][choices]
        self.best_score_ = scores.scores[np.arange(len(chosen)), chosen][choices]
        self._curves = scores.error_curves(alphas)
        fits = solve_once(design, settings, self.alpha_)
        self._path: Path | _RidgePath | None = _RidgePath.of(design, settings, alphas, self._names)
        self._store(fits, *scores.unconverged, flat_y=targets.ndim == 1)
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

    def get_metadata_routing(self) -> Any:
        router = super().get_metadata_routing()
        if self.scoring is not None:
            mapping = MethodMapping().add(caller="fit", callee="score")
            router.add(scorer=get_scorer(self.scoring), method_mapping=mapping)
        return router

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _has_closed_form(self, sample_weight: ArrayLike | None, groups: ArrayLike | None) -> bool:
        if isinstance(self.cv, LeaveOneOut):  # Here the closed form must equal the refits.
            extras = sample_weight, self.bounds, self.penalty_factor, self.scoring
            return all(extra is None for extra in extras) and not self.standardize
        return is_loo(self.cv) or (self.cv is None and groups is None)

    def _by_leave_one_out(
        self, data: tuple[Any, ...], settings: Settings, alphas: Floats, to_score: dict[str, Any]
    ) -> tuple[Design, Scores, Floats | None]:
        """Return the design, the scores, and what `cv_results_` holds (alphas x targets x rows)."""
        scored = self.scoring is not None
        if is_dask(data[0]):
            if scored or self.store_cv_results:
                raise ValueError(
                    "On Dask, leave-one-out keeps no result for each row, so it takes neither "
                    "scoring nor store_cv_results. Drop them, or give cv a number of folds."
                )
            design = design_of(source_of(*data), self.fit_intercept)
            found, mean_weight = leave_one_out_on_dask(design, settings.penalty, alphas, *data)
            per_target = self.alpha_per_target
            return design, ridge_scores.leave_one_out_scores(found, per_target, mean_weight), None
        rows = rows_of(*data)
        design = design_of(rows, self.fit_intercept)
        found = ridge_leave_one_out(
            design, settings.penalty, alphas, keep_residuals=scored or self.store_cv_results
        )
        mean_weight = design.total_weight / len(rows.y)
        scores = ridge_scores.leave_one_out_scores(found, self.alpha_per_target, mean_weight)
        if found.residuals is None:
            return design, scores, None
        if not scored:
            weights = 1.0 if rows.weights is None else rows.weights
            return design, scores, weights * found.residuals**2
        predictions = rows.y.T - found.residuals
        scorer = RidgeScorer.of(self.scoring, rows, to_score)
        values = scorer.of_predictions(predictions, self.alpha_per_target)
        return (
            design,
            replace(scores, scores=values),
            predictions if self.store_cv_results else None,
        )

    def _by_folds(
        self,
        data: tuple[Any, ...],
        as_given: tuple[Any, Any],
        settings: Settings,
        alphas: Floats,
        splitting: Splitting,
        to_score: dict[str, Any],
    ) -> tuple[Design, Scores]:
        for name in ("store_cv_results", "alpha_per_target"):
            if getattr(self, name):
                raise ValueError(f"{name}=True needs leave-one-out: cv=None, and no groups.")
        X, y, _ = data
        # A scorer that is given by name takes the weights, or else routing has refused them.
        if self.scoring in MOMENT_SCORINGS:
            folds = self._folds(splitting, *data)
            return folds.whole(), ridge_scores.fold_scores(folds, settings, alphas, self.scoring)
        if is_dask(X):
            raise ValueError(f"On Dask, scoring must be one of {MOMENT_SCORINGS}.")
        rows = rows_of(*data)
        splits = list(splitting.splits(X, y))
        scorer, template = RidgeScorer.of(self.scoring, rows, to_score), self._unfitted_ridge()
        if isinstance(self.scoring, str):  # It sees only predictions, and arrays are quicker.
            as_given = None, None
        elif self._names is not None:
            template.feature_names_in_ = self.feature_names_in_

        def score_fold(fold: int, paths: list[Fits]) -> Floats:
            return scorer.of_fold(*as_given, splits[fold][1], models_along(template, paths))

        folds = folds_of(rows, splits, self.fit_intercept)
        return folds.whole(), ridge_scores.scorer_fold_scores(folds, settings, alphas, score_fold)

    def _unfitted_ridge(self) -> Ridge:
        """Return the `Ridge` that each fold fits, but for its alpha."""
        shared = ("fit_intercept", "standardize", "penalty_factor", "bounds", "solver")
        ridge = Ridge(**{name: getattr(self, name) for name in shared})
        ridge.n_features_in_ = self.n_features_in_
        return ridge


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
    ) -> "Path | _RidgePath":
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
        return cls(source, design.fit_intercept, settings, alphas, names)

    def solved(self) -> Path:
        design = design_of(self.source, self.fit_intercept)
        path = _solved(design, self.settings, self.alphas, self.names)
        warn_unconverged(*path._fits)
        return path


def _solved(design: Design, settings: Settings, alphas: Floats, names: Names) -> Path:
    return Path([solve_path(design, settings, alphas, t) for t in range(design.n_targets)], names)
