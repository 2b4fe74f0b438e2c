"""`LogisticRegressionCV`."""

from __future__ import annotations

from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.metadata_routing import process_routing
from sklearn.utils.validation import check_is_fitted

from riata._api.arguments import Bounds, check_flags
from riata._arrays.classes import ClassWeight
from riata._estimators.base import all_or_nothing
from riata._estimators.cv_base import listed_ratios, refuse_unrouted, routing_enabled
from riata._estimators.frame_header import SCIKIT_LEARN
from riata._estimators.glossary import CLASSES, OTHER_LOSS, SEARCH
from riata._estimators.losses.base import LossEstimator
from riata._estimators.losses.classifier import Classifier, given_or
from riata._estimators.losses.cv import Found, LossCV
from riata._estimators.losses.fold_tables import FoldTables
from riata._estimators.losses.logistic import LogisticRegression
from riata._estimators.losses.scoring import is_own
from riata._estimators.scorer import scorer_of
from riata._estimators.splitting import is_loo
from riata._objective import DEFAULT_TOL, checked_alphas
from riata._runtime.arrays import Floats
from riata._runtime.docstrings import documented

# A count of Cs is spread over this many powers of ten on each side of 1.
DEFAULT_COUNT, DECADES = 10, 4
LEGACY_BY_DEFAULT = SCIKIT_LEARN < (1, 10)
CHOICES = ("C_", "C_min_", "C_1se_", "alpha_", "alpha_min_", "alpha_1se_", "l1_ratio_")


@documented(SEARCH, OTHER_LOSS, CLASSES)
class LogisticRegressionCV(LossCV, Classifier):
    """`LogisticRegression` with C, and the L1 ratio if several are given, chosen on folds.

    It takes the arguments of scikit-learn from 1.7 to 1.10.

    Parameters
    ----------
    Cs : int or list of floats
        The inverse strengths to try. A count spreads that many from 1e-4 to 1e4.
    alphas : int or list of floats
        The same grid as strengths, which are 1 / C. Give only one of the two.
    l1_ratios : list of floats or None
        The shares of L1 to try. None is ridge, and [1] is the lasso.
    cv : int, splitter, list of (train, test), "loo" or None
        A number, or None for 5, gives folds that are stratified by class and not shuffled. "loo"
        approximates leave-one-out from a single path.
    scoring : str, callable or None
        None is the accuracy. "deviance", twice the log loss, is steadier. The names and scorers of
        scikit-learn work too.
    refit : bool
        Fit all the rows at the choice. If false, average the folds' best fits, which is no optimum.
    use_legacy_attributes : bool or None
        Whether the attributes have scikit-learn's older shapes, with an entry for each class. None
        follows the installed version's default.

    Attributes
    ----------
    C_ : float
        The C that was chosen. In the older shapes each choice is an array, with an entry for each
        row of `coef_`.
    C_min_ : float
        The C of the best score.
    C_1se_ : float
        The smallest C within one standard error of that.
    alpha_, alpha_min_, alpha_1se_, l1_ratio_
    Cs_ : array
        The Cs that were tried, in the order given.
    alphas_ : array
        Their strengths, 1 / C.
    l1_ratios_ : array
        The ratios that were tried.
    scores_ : array of shape (folds, ratios, Cs)
        The held-out scores. In the older shapes, a dictionary by class.
    coefs_paths_ : array of shape (folds, ratios, Cs, classes, features + 1)
        The folds' coefficients, with the intercept last. In the older shapes, a dictionary by
        class.
    path_ : Path
        The fits of all the rows. Its alphas are 1 / C.
    classes_
    coef_, intercept_, dual_gap_, converged_, solver_, n_iter_
    n_features_in_, feature_names_in_

    Examples
    --------
    >>> from riata import LogisticRegressionCV
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> model = LogisticRegressionCV(scoring="deviance", standardize=True).fit(X, y)
    >>> model.predict(X[[0, 60, 120]]).tolist()
    [0, 1, 2]
    """

    _flags = (*Classifier._flags, "refit")
    _options = (*LossCV._options, *Classifier._options)
    _scores_by_scoring = _shows_fold_fits = True
    _alpha_label = "alpha = 1 / C"
    _lasso_argument = "l1_ratios=[1]"

    scores_: Any
    coefs_paths_: Any

    def __init__(
        self,
        *,
        Cs: ArrayLike = DEFAULT_COUNT,
        alphas: ArrayLike = DEFAULT_COUNT,
        l1_ratios: ArrayLike | None = None,
        fit_intercept: bool = True,
        cv: Any = None,
        dual: bool = False,
        penalty: str = "auto",
        scoring: Any = None,
        solver: str = "auto",
        tol: float = DEFAULT_TOL,
        max_iter: int | None = None,
        class_weight: ClassWeight = None,
        n_jobs: int | None = None,
        verbose: int = 0,
        refit: bool = True,
        intercept_scaling: float = 1.0,
        multi_class: str = "auto",
        random_state: Any = None,
        use_legacy_attributes: bool | None = None,
        standardize: bool = False,
        penalty_factor: ArrayLike | None = None,
        bounds: Bounds = None,
        rule: str = "min",
        feature_groups: ArrayLike | None = None,
        group_weights: ArrayLike | None = None,
        within_ratio: float = 0.0,
        grouped: bool = False,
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
        """Choose C and fit all the rows at it. Rows of one group share a fold."""
        if not self.refit and (is_loo(self.cv) or self.rule != "min"):
            raise ValueError(
                "refit=False averages each fold's best fit, so it takes neither cv='loo' nor "
                "rule='1se'."
            )
        is_legacy, (Cs, alphas), ratios = self._is_legacy(), self._grid(), self._l1_ratios()
        found = self._search(alphas, ratios, X, y, sample_weight, groups, params)
        self.Cs_, self.alphas_, self.l1_ratios_ = Cs, alphas, np.array(ratios, dtype=np.float64)
        tables = FoldTables.of(found, alphas, self.n_features_in_ + int(self.fit_intercept))
        self._keep_strengths(found)
        if not self.refit:
            self._average_folds(tables)
        self._lay_out(tables, is_legacy)
        return self

    def score(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None, **params: Any
    ) -> float:
        """Return the score by `scoring`, where more is better. A deviance is negated."""
        scoring = self._scoring
        if sample_weight is not None:
            params["sample_weight"] = sample_weight
        if routing_enabled() and not is_own(scoring):
            params = process_routing(self, "score", **params)["scorer"]["score"]
        else:
            refuse_unrouted("score", params.keys() - {"sample_weight"})
        if scoring == "accuracy":
            return super().score(X, y, sample_weight)
        if scoring in ("deviance", "neg_log_loss"):
            deviance = self._mean_deviance(X, y, sample_weight)
            return -deviance if scoring == "deviance" else -deviance / 2
        check_is_fitted(self)
        # Told of more classes, an average over them would count those that y lacks.
        scorer = scorer_of(scoring, self.classes_ if len(self.classes_) == 2 else None)
        return float(scorer(self, X, y, **params))

    @property
    def _scoring(self) -> Any:
        scoring = given_or(self.scoring, None)
        return "accuracy" if scoring is None else scoring

    def _fold_model(self) -> LossEstimator:
        return self._sharing_arguments(LogisticRegression)

    def _is_legacy(self) -> bool:
        wanted = given_or(self.use_legacy_attributes, None)
        if wanted is None:
            return LEGACY_BY_DEFAULT
        check_flags(use_legacy_attributes=wanted)
        return bool(wanted)

    def _grid(self) -> tuple[Floats, Floats]:
        """Return the Cs and their alphas, in the caller's order."""
        Cs = given_or(self.Cs, DEFAULT_COUNT)
        if not (_is_default(Cs) or _is_default(self.alphas)):
            raise ValueError("alphas are 1 / Cs, so give only one of them.")
        name, given = ("alphas", self.alphas) if _is_default(Cs) else ("Cs", Cs)
        if isinstance(given, Integral):
            if given < 1:
                raise ValueError(f"{name} must be a list, or a count from 1; not {given}.")
            Cs = np.logspace(-DECADES, DECADES, int(given))
        elif name == "alphas":
            alphas = checked_alphas(given, name)
            return _reciprocal(alphas), alphas
        Cs = np.atleast_1d(Cs)
        if not (Cs.dtype.kind in "iuf" and Cs.ndim == 1 and len(Cs) and (Cs > 0).all()):
            raise ValueError(f"Cs must be a count, or a list of numbers above 0; not {given!r}.")
        return Cs.astype(np.float64), 1 / Cs.astype(np.float64)

    def _l1_ratios(self) -> list[float]:
        given = given_or(self.l1_ratios, None)
        if self.penalty is None:
            raise ValueError("penalty=None leaves nothing to choose. Put np.inf among the Cs.")
        if given is None and self.penalty == "elasticnet":
            raise ValueError("penalty='elasticnet' needs l1_ratios, a list of numbers from 0 to 1.")
        ratios = [0.0] if given is None else listed_ratios(given, "l1_ratios")
        return self._ratios_under_penalty(ratios, "l1_ratios")

    def _keep_strengths(self, found: list[Found]) -> None:
        """Keep the choices, with one value for each problem."""

        def chosen(rule: str) -> tuple[Any, Any]:
            places = [self.alphas_.tolist().index(each.alpha(rule)) for each in found]
            return self.Cs_[places], self.alphas_[places]

        self.C_, self.alpha_ = chosen(self.rule)
        self.C_min_, self.alpha_min_ = chosen("min")
        self.C_1se_, self.alpha_1se_ = chosen("1se")
        self.l1_ratio_ = self.l1_ratios_[[each.best.place for each in found]]

    def _average_folds(self, tables: FoldTables) -> None:
        """Become the mean of each fold's best fit. That is no optimum, so it has no gap."""
        means = []
        for problem, coefs in enumerate(tables.coefs):
            folds, ratios, places = tables.best_of_each_fold(problem)
            means.append(coefs[folds, ratios, places].mean(axis=0))
            self.l1_ratio_[problem] = self.l1_ratios_[ratios].mean()
            self.C_[problem] = self.Cs_[places].mean()
            self.alpha_[problem] = self.alphas_[places].mean()
        if self._averages_alphas:
            self.C_ = _reciprocal(self.alpha_)
        else:
            self.alpha_ = _reciprocal(self.C_)
        table = np.vstack(means)
        self.coef_, self.dual_gap_ = table[:, : self.n_features_in_].copy(), np.nan
        if self.fit_intercept:
            self.intercept_ = table[:, -1].copy()

    @property
    def _averages_alphas(self) -> bool:
        """Whether the grid is one of alphas, as it is by default from scikit-learn 1.10."""
        if not _is_default(given_or(self.Cs, DEFAULT_COUNT)):
            return False
        return not (_is_default(self.alphas) and LEGACY_BY_DEFAULT)

    def _lay_out(self, tables: FoldTables, is_legacy: bool) -> None:
        """In the legacy shapes, each row of `coef_` has its own copy of the choices and scores."""
        count = len(self.coef_)
        for name in CHOICES:
            values = getattr(self, name)
            if is_legacy:
                setattr(self, name, np.resize(values, count))
            elif len(values) == 1:
                setattr(self, name, float(values[0]))
        has_ratios = given_or(self.l1_ratios, None) is not None or not LEGACY_BY_DEFAULT
        self.scores_, self.n_iter_, self.coefs_paths_ = (
            tables.legacy(self.classes_[-count:], has_ratios) if is_legacy else tables.plain()
        )


def _is_default(grid: Any) -> bool:
    return isinstance(grid, Integral) and int(grid) == DEFAULT_COUNT


def _reciprocal(values: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return 1 / values
