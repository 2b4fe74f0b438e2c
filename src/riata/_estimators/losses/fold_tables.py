"""What each fold of `LogisticRegressionCV` found, in each of scikit-learn's layouts."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from riata._arrays.classes import Classes
from riata._estimators.losses.classifier import coefs_by_class
from riata._estimators.losses.cv import Found
from riata._runtime.arrays import Floats, Indices
from riata._selection.curve import least_index


class FoldTables(NamedTuple):
    """Each is problems x folds x l1_ratios x Cs, where the Cs are in the caller's order.

    There is one problem, or one for each class that is fitted against the rest. Leave-one-out has
    one fold, with the path of all the rows. A fold that could not be used has NaN.
    """

    scores: Floats
    n_iter: NDArray[np.int32]
    coefs: Floats  # It has two more axes: the rows of `coef_`, and the columns with any intercept.

    @classmethod
    def of(cls, found: list[Found], alphas: Floats, width: int) -> Self:
        order = np.argsort(np.argsort(-alphas, kind="stable"))
        scores = np.array([np.moveaxis(each.scores[:, order], 2, 0) for each in found])
        n_iter = np.zeros(scores.shape, np.int32)
        n_vectors = coefs_by_class(found[0].path.row(0)).shape[1]
        coefs = np.full((*scores.shape, n_vectors, width), np.nan)
        for problem, each in enumerate(found):
            for ratio, trial in enumerate(each.trials):
                assert trial.path is not None
                for fold, fits in (trial.fold_paths or {0: trial.path}).items():
                    coefs[problem, fold, ratio] = coefs_by_class(fits)[order, :, :width]
                    n_iter[problem, fold, ratio] = np.maximum(fits.n_iter[order], 1)
        return cls(scores, n_iter, coefs)

    def best_of_each_fold(self, problem: int) -> tuple[Indices, Indices, Indices]:
        """Return the folds that were scored, with the places of their best l1_ratio and C."""
        scores = self.scores[problem]
        folds = np.flatnonzero(~np.isnan(scores).all(axis=(1, 2)))
        best = [least_index(-scores[fold].T.ravel()) for fold in folds]
        places, ratios = np.divmod(best, scores.shape[1])
        return folds, ratios, places

    def plain(self) -> tuple[Any, ...]:
        """Return the tables, with no axis for the problems if there is one."""
        return tuple(table[0] if len(table) == 1 else table for table in self)

    def legacy(self, labels: Classes, has_ratios: bool) -> tuple[Any, ...]:
        """Return them as folds x Cs (x l1_ratios), the scores and coefficients for each label."""
        scores = np.resize(self.scores, (len(labels), *self.scores.shape[1:]))
        coefs = np.concatenate(np.moveaxis(self.coefs, 4, 1))

        def turned(table: NDArray[Any]) -> NDArray[Any]:
            return np.swapaxes(table, 2, 3) if has_ratios else table[:, :, 0]

        def by_label(table: Floats) -> dict[Any, Floats]:
            return dict(zip(labels, turned(table), strict=True))

        return by_label(scores), turned(self.n_iter), by_label(coefs)
