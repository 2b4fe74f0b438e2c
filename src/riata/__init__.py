"""Ridge, lasso and elastic-net linear models: the exact optimum, with proof."""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING

from riata import _old_names  # noqa: F401  (It lets released pickles open.)

__version__ = "0.2.0"

__all__ = [
    "GLM",
    "GLMCV",
    "Comparison",
    "CoxRegressor",
    "CoxRegressorCV",
    "Debiased",
    "ElasticNet",
    "ElasticNetCV",
    "GammaRegressor",
    "GroupLasso",
    "GroupLassoCV",
    "Lasso",
    "LassoCV",
    "LassoIC",
    "LogisticRegression",
    "LogisticRegressionCV",
    "Model",
    "Moments",
    "MultiTaskElasticNet",
    "MultiTaskElasticNetCV",
    "MultiTaskLasso",
    "MultiTaskLassoCV",
    "Path",
    "PoissonRegressor",
    "Ridge",
    "RidgeCV",
    "StabilitySelection",
    "TweedieRegressor",
    "compare",
    "debias",
    "enet_path",
    "fit",
    "fit_path",
    "from_glmnet",
    "lasso_path",
    "load",
    "losses",
    "solvers",
    "stability_selection",
]

# Each name is imported on first use, so that a program pays only for the parts it needs.
_HOMES = {
    "Comparison": "_compare",
    "CoxRegressor": "_estimators.losses.cox",
    "CoxRegressorCV": "_estimators.losses.cox",
    "Debiased": "_api.inference",
    "ElasticNet": "_estimators.elastic_net",
    "ElasticNetCV": "_estimators.elastic_net_cv",
    "GLM": "_estimators.losses.glm",
    "GLMCV": "_estimators.losses.glm",
    "GammaRegressor": "_estimators.losses.tweedie",
    "GroupLasso": "_estimators.grouped.group_lasso",
    "GroupLassoCV": "_estimators.grouped.group_lasso",
    "Lasso": "_estimators.elastic_net",
    "LassoCV": "_estimators.elastic_net_cv",
    "LassoIC": "_estimators.lasso_ic",
    "LogisticRegression": "_estimators.losses.logistic",
    "LogisticRegressionCV": "_estimators.losses.logistic_cv",
    "Model": "_api.model",
    "Moments": "_api.moments",
    "MultiTaskElasticNet": "_estimators.grouped.multi_task",
    "MultiTaskElasticNetCV": "_estimators.grouped.multi_task",
    "MultiTaskLasso": "_estimators.grouped.multi_task",
    "MultiTaskLassoCV": "_estimators.grouped.multi_task",
    "Path": "_api.path",
    "PoissonRegressor": "_estimators.losses.tweedie",
    "Ridge": "_estimators.ridge",
    "RidgeCV": "_estimators.ridge_cv",
    "StabilitySelection": "_api.inference",
    "TweedieRegressor": "_estimators.losses.tweedie",
    "compare": "_compare",
    "debias": "_api.inference",
    "enet_path": "_estimators.path_methods",
    "fit": "_api.fit",
    "fit_path": "_api.fit_path",
    "from_glmnet": "_api.glmnet",
    "lasso_path": "_estimators.path_methods",
    "load": "_api.model",
    "stability_selection": "_api.inference",
}

if TYPE_CHECKING:
    from riata import losses, solvers
    from riata._api.fit import fit
    from riata._api.fit_path import fit_path
    from riata._api.glmnet import from_glmnet
    from riata._api.inference import Debiased, StabilitySelection, debias, stability_selection
    from riata._api.model import Model, load
    from riata._api.moments import Moments
    from riata._api.path import Path
    from riata._compare import Comparison, compare
    from riata._estimators.elastic_net import ElasticNet, Lasso
    from riata._estimators.elastic_net_cv import ElasticNetCV, LassoCV
    from riata._estimators.grouped.group_lasso import GroupLasso, GroupLassoCV
    from riata._estimators.grouped.multi_task import (
        MultiTaskElasticNet,
        MultiTaskElasticNetCV,
        MultiTaskLasso,
        MultiTaskLassoCV,
    )
    from riata._estimators.lasso_ic import LassoIC
    from riata._estimators.losses.cox import CoxRegressor, CoxRegressorCV
    from riata._estimators.losses.glm import GLM, GLMCV
    from riata._estimators.losses.logistic import LogisticRegression
    from riata._estimators.losses.logistic_cv import LogisticRegressionCV
    from riata._estimators.losses.tweedie import GammaRegressor, PoissonRegressor, TweedieRegressor
    from riata._estimators.path_methods import enet_path, lasso_path
    from riata._estimators.ridge import Ridge
    from riata._estimators.ridge_cv import RidgeCV
else:  # Hidden from type checkers, which would otherwise accept any misspelt name.

    def __getattr__(name: str) -> object:
        if name in ("losses", "solvers"):
            return _import_module(f"riata.{name}")
        if name not in _HOMES:
            raise AttributeError(f"module 'riata' has no attribute {name!r}")
        value = globals()[name] = getattr(_import_module(f"riata.{_HOMES[name]}"), name)
        return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
