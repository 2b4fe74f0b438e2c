"""What the cross-validated estimators share: their splitter, its metadata, and the curve's plot."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any, TypeVar

import numpy as np
from sklearn import get_config
from sklearn.metrics import get_scorer
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing
from sklearn.utils.validation import check_is_fitted

from riata._api.arguments import checked_target
from riata._estimators.base import Estimator, Option
from riata._estimators.splitting import refuse_split_groups
from riata._response.metrics import MSE
from riata._runtime.arrays import Floats
from riata._selection.curve import RULES, Curve

Model = TypeVar("Model", bound=Estimator)


def routing_enabled() -> bool:
    return bool(get_config()["enable_metadata_routing"])


def refuse_unrouted(method: str, names: Collection[str]) -> None:
    if names:
        raise ValueError(
            f"{method} got {', '.join(names)}. Beyond its own arguments it takes metadata only for "
            "a splitter or scorer, after sklearn.set_config(enable_metadata_routing=True)."
        )


def listed_ratios(given: Any, name: str = "l1_ratio") -> list[float]:
    ratios = np.atleast_1d(given)
    if ratios.ndim != 1 or not len(ratios):
        raise ValueError(f"{name} must be a number or a flat list, not {given!r}.")
    return list(ratios.tolist())


def stacked_losses(losses: Sequence[Floats], n_alphas: int) -> Floats:
    """Return l1_ratios x alphas x folds, with infinity where a trial stops short."""
    stacked = np.full((len(losses), n_alphas, losses[0].shape[1]), np.inf)
    for padded, each in zip(stacked, losses, strict=True):
        padded[: len(each)] = each
    return stacked


class CrossValidated(Estimator):
    # Under routing, groups come when the splitter asks, or after set_fit_request(groups=True).
    __metadata_request__fit = {"groups": False}  # noqa: RUF012
    _options: tuple[Option, ...] = (("rule", RULES),)
    _scores_by_scoring = False  # Whether the method `score` uses it too.

    cv: Any
    rule: str
    alpha_: Any
    alpha_min_: Any
    alpha_1se_: Any
    alphas_: Floats
    _curves: list[Curve]  # One, or one for each target that has its own alpha.
    _curve_label, _alpha_label = MSE.title.lower(), "alpha"

    def plot(self, ax: Any = None, *, target: int = 0) -> Any:
        """Draw the held-out error against alpha, and return the Matplotlib axes.

        `target` picks the curve where each target has its own alpha.
        """
        from riata._report.plots import plot_curve

        check_is_fitted(self)
        place = checked_target(target, len(self._curves))
        least, simplest = np.reshape([self.alpha_min_, self.alpha_1se_], (2, -1))[:, place]
        curve = self._curves[place]
        alphas, mean, spread = np.array([curve.alphas, curve.mean, curve.standard_error])
        ax = plot_curve(alphas, mean, spread, least, simplest, ax, self._curve_label)
        ax.set_xlabel(self._alpha_label)
        return ax

    def get_metadata_routing(self) -> Any:
        """Return where `fit` sends its metadata, for scikit-learn's meta-estimators."""
        router = MetadataRouter(owner=self).add_self_request(self)
        if hasattr(self.cv, "get_n_splits"):
            mapping = MethodMapping().add(caller="fit", callee="split")
            router.add(splitter=self.cv, method_mapping=mapping)
        if self._routed_scoring is not None:
            mapping = MethodMapping().add(caller="fit", callee="score")
            if self._scores_by_scoring:
                mapping.add(caller="score", callee="score")
            router.add(scorer=get_scorer(self._routed_scoring), method_mapping=mapping)
        return router

    def _sharing_arguments(self, kind: type[Model]) -> Model:
        """Return an estimator of that kind, with those of its arguments that this one has too."""
        return kind(
            **{name: getattr(self, name) for name in kind._get_param_names() if name in vars(self)}
        )

    @property
    def _routed_scoring(self) -> Any:
        """`scoring`, if it is scikit-learn's or the caller's, and so asks for its own metadata."""
        return None

    def _routed(
        self, sample_weight: Any, groups: Any, params: dict[str, Any]
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        """Return the keyword arguments for the splitter, and those routed to the scorer."""
        refuse_split_groups(self.cv, groups)
        given = {"sample_weight": sample_weight, "groups": groups}
        given = {name: value for name, value in given.items() if value is not None}
        to_split: dict[str, Any] = {} if groups is None else {"groups": groups}
        if not routing_enabled():
            refuse_unrouted("fit", params)
            return to_split, {}
        routed = process_routing(self, "fit", **given, **params)
        to_split |= routed.get("splitter", {}).get("split", {})
        return to_split, dict(routed.get("scorer", {}).get("score", {}))
