"""How several predictors did on the same rows, as sums that merge."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from riata._model.assessment import Diagnostics, Scores
from riata._model.fitted import Target
from riata._model.scoring.ranking import Ranking
from riata._response.families import Kind
from riata._response.metrics import AUC, RowLoss, UnitDeviance, box_cox
from riata._runtime.arrays import Floats

# The last predictor is the baseline, which uses no column.
BASELINE = -1
# More curves than this cannot be told apart.
MOST_RANKED_CLASSES = 12
TINY = 1e-300


class Errors(ABC):
    """The rows are in parts, such as folds. Adding merges each part with the same part."""

    @classmethod
    @abstractmethod
    def side_by_side(cls, parts: Sequence[Self]) -> Self:
        """Return the errors that have all the parts of these."""

    @abstractmethod
    def __add__(self, other: Self) -> Self: ...

    @property
    @abstractmethod
    def deciding(self) -> Floats:
        """The sum of the loss by which a model is chosen, as predictors x parts."""

    @abstractmethod
    def scores(self, predictor: int) -> Scores: ...

    @abstractmethod
    def diagnostics(self, predictor: int) -> Diagnostics | None: ...


@dataclass(frozen=True)
class RowErrors(Errors):
    """Those of any loss but Cox's, in memory that does not grow with the rows."""

    target: Target
    totals: Floats  # (sums, parts) The weight, and then what `_null_loss` needs.
    losses: dict[RowLoss, Floats]  # (predictors, parts)
    rankings: tuple[tuple[Ranking, ...], ...]  # For each predictor: of amounts, or by class.
    confusion: Floats  # (predictors, classes, classes)

    @classmethod
    def of(
        cls,
        target: Target,
        actual: Floats,
        predicted: Floats,
        weights: Floats | None = None,
        offsets: Floats | None = None,
    ) -> "RowErrors":
        """Score one part. `predicted` is predictors x rows (x classes), and includes `offsets`."""
        if weights is None:
            weights = np.ones(len(actual))
        elif not (kept := weights > 0).all():
            offsets = None if offsets is None else offsets[kept]
            actual, predicted, weights = actual[kept], predicted[:, kept], weights[kept]
        row_losses = dict.fromkeys(filter(None, (each.row_loss for each in target.family.metrics)))
        shifts = np.zeros(len(actual)) if offsets is None else offsets
        return cls(
            target,
            np.array([weights.sum(), *_null_sums(target, actual, weights, shifts)])[:, None],
            {loss: (loss(actual, predicted) @ weights)[:, None] for loss in row_losses},
            _rankings(target, actual, predicted, weights, shifts),
            _confusion(len(target.classes), actual, predicted, weights),
        )

    @classmethod
    def side_by_side(cls, parts: Sequence["RowErrors"]) -> "RowErrors":
        totals = np.hstack([part.totals for part in parts])
        losses = {key: np.hstack([part.losses[key] for part in parts]) for key in parts[0].losses}
        return cls._joined(parts, totals, losses)

    def __add__(self, other: "RowErrors") -> "RowErrors":
        losses = {loss: sums + other.losses[loss] for loss, sums in self.losses.items()}
        return self._joined([self, other], self.totals + other.totals, losses)

    @classmethod
    def _joined(
        cls, each: Sequence["RowErrors"], totals: Floats, losses: dict[RowLoss, Floats]
    ) -> "RowErrors":
        by_predictor = zip(*(errors.rankings for errors in each), strict=True)
        rankings = tuple(tuple(map(Ranking.joined, zip(*own, strict=True))) for own in by_predictor)
        confusion = np.sum([errors.confusion for errors in each], axis=0)
        return cls(each[0].target, totals, losses, rankings, confusion)

    @property
    def deciding(self) -> Floats:
        loss = self.target.family.deciding.row_loss
        assert loss is not None
        return self.losses[loss]

    def scores(self, predictor: int) -> Scores:
        weight, *sums = self.totals.sum(axis=1)
        if not weight:
            return {}
        null_loss = np.asarray(_null_loss(self.target, *np.divide(sums, weight)) if sums else 0.0)
        scores = {}
        for metric in self.target.family.metrics:
            if metric.row_loss is not None:
                mean = self.losses[metric.row_loss][predictor].sum() / weight
                scores[metric.key] = float(metric.value(mean, null_loss))
            elif (auc := self.rankings[predictor][0].auc()) is not None:
                scores[AUC.key] = auc
        return scores

    def diagnostics(self, predictor: int) -> Diagnostics | None:
        target, rankings = self.target, self.rankings[predictor]
        if not (rankings and len(rankings[0].risks)):
            return None
        if not target.classes:
            return Diagnostics(tenths=rankings[0].tenths())
        labels = (target.classes[place] for place in _ranked_classes(target))
        curves = filter(None, map(Ranking.curves, rankings, labels))
        return Diagnostics(tuple(map(tuple, self.confusion[predictor].tolist())), tuple(curves))


def _null_sums(target: Target, actual: Floats, weights: Floats, offsets: Floats) -> list[Floats]:
    """Return the sums for `_null_loss`. They are about the baseline, which saves their digits."""
    kind, power = target.family.kind, target.family.power
    if kind is Kind.NUMBER:
        centred = actual - target.baseline[0]
        return [weights @ centred, weights @ centred**2]
    if power is None:
        return []
    means = target.link.inverse(target.baseline[0] + offsets)
    scaled = weights * means ** (1 - power)
    return [scaled @ actual, scaled @ means, weights @ UnitDeviance(power)(actual, means)]


def _null_loss(target: Target, first: float, second: float, deviance: float = 0.0) -> float:
    """Return the mean loss of the best constant on the scored rows, or the best constant rate.

    Scaling every mean m by c adds 2 sum [m^q (c^q - 1) / q - y m^(q-1) (c^(q-1) - 1) / (q - 1)] to
    Tweedie's deviance, where q = 2 - power. That is least at c = `first` / `second`.
    """
    power = target.family.power
    if power is None:
        return second - first**2
    if not first:
        return 0.0
    q, log_c = 2 - power, np.log(np.array(first / second))
    return float(deviance + 2 * (second * box_cox(log_c, q) - first * box_cox(log_c, q - 1)))


def _ranked_classes(target: Target) -> list[int]:
    """Return the modelled class, or the largest of several."""
    if target.loss == "logistic":
        return [1]
    return sorted(np.argsort(np.negative(target.baseline), stable=True)[:MOST_RANKED_CLASSES])


def _rankings(
    target: Target, actual: Floats, predicted: Floats, weights: Floats, offsets: Floats
) -> tuple[tuple[Ranking, ...], ...]:
    """Rank each predictor's rows by what it adds to the baseline.

    Each fold has a baseline of its own, and that of a fold with many cases is low. Ranking by the
    predictions themselves would credit a model with those differences, or blame it for them.
    """
    if target.family.kind is Kind.AMOUNT:  # By rate, in groups of equal exposure.
        exposures, logs = target.link.inverse(offsets), np.log(predicted)
        return tuple(
            (Ranking.of(log - logs[BASELINE], weights * np.array([exposures, actual, means])),)
            for log, means in zip(logs, predicted, strict=True)
        )

    places = _ranked_classes(target) if target.classes else []
    baselines = {place: _log_odds(predicted[BASELINE], place) for place in places}

    def of_class(chances: Floats, place: int) -> Ranking:
        sums = np.array([weights, weights * (actual == place), weights * chances[:, place]])
        return Ranking.of(_log_odds(chances, place) - baselines[place] + offsets, sums)

    return tuple(tuple(of_class(chances, place) for place in places) for chances in predicted)


def _log_odds(chances: Floats, place: int) -> Floats:
    own, others = chances[:, place], np.delete(chances, place, axis=1).sum(axis=1)
    return np.asarray(np.log(np.maximum(own, TINY)) - np.log(np.maximum(others, TINY)))


def _confusion(count: int, actual: Floats, predicted: Floats, weights: Floats) -> Floats:
    if not count:
        return np.zeros((len(predicted), 0, 0))
    cells = count * actual.astype(np.intp) + predicted.argmax(axis=-1)
    tables = [np.bincount(each, weights, count**2) for each in cells]
    return np.array(tables, dtype=float).reshape(-1, count, count)
