"""Cross-validation of a loss: all folds in the same passes if the data is tall, or else in turn."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from riata._arrays.classes import Classes, named
from riata._arrays.sample import Sample, class_totals
from riata._arrays.training import HeldArrays
from riata._design import Rows
from riata._objective.losses import Loss
from riata._path import Fits, Settings
from riata._path.newton import LossProblem, Parts, suits_passes
from riata._response.concordance import concordance
from riata._runtime.arrays import Floats, Indices, Mask
from riata._runtime.threads import parallel_map
from riata._selection.cross_validation import NO_USABLE_FOLD, OnPath
from riata._selection.folds import checked_splits, training_rows
from riata._selection.losses.held_out import (
    Measure,
    all_linear_values,
    deviance,
    measured,
    misclassified,
    partial_deviance,
)
from riata._selection.losses.problem import problem_of
from riata._selection.partition import (
    Partition,
    RowSplit,
    Runs,
    finest_partition,
    partition_by_tests,
)
from riata._selection.rows_or_moments import MOST_PARTS
from riata._selection.trial import Candidate, Holdout, Trial

# With fewer held-out rows than this for each class, nobody expects every class among them.
ROWS_PER_CLASS = 2
# A path that may stop is walked this many alphas at a time. Its error has turned if it has risen
# at each of the last few, and so given back this share of all that it had gained.
STRETCH, RISES_TO_STOP, GIVEN_BACK = 4, 3, 0.01
# The path on all the rows, and on each usable fold's training set.
Paths = tuple[Fits, dict[int, Fits]]


class LossFolds(Holdout):
    """Its trials' errors are mean deviances, and each has its path on all the rows."""

    whole: LossProblem
    usable: list[int]  # The folds that have weight both to train on and to test on.
    # Below this alpha a path is left once its error has clearly turned, since its end is dearest.
    may_stop_below = 0.0

    def __init__(self, sample: Sample, n_folds: int) -> None:
        self.sample, self.n_folds = sample, n_folds
        self.on_path: OnPath | None = None  # Called for each path, if they are solved in turn.

    @abstractmethod
    def _paths(self, candidate: Candidate, earlier: Paths | None) -> Paths:
        """Return them, carrying on from any `earlier` ones at larger alphas."""

    @abstractmethod
    def _sums(self, measure: Measure, paths: dict[int, Fits]) -> Floats:
        """Return `measured` on each usable fold's held-out rows."""

    @property
    @abstractmethod
    def _totals(self) -> Floats:
        """Each usable fold's `class_totals`, in training and then held out."""

    def trials(self, candidates: Sequence[Candidate], keep: bool) -> Iterator[Trial]:
        for candidate in candidates:
            path, paths, errors = self._followed(candidate)
            yield Trial(
                candidate._replace(alphas=candidate.alphas[: len(errors)]),
                errors,
                tuple(fits for fits in paths.values() if not fits.converged.all()),
                path=path,
                fold_paths=paths if keep else {},
                warning=self._warning,
            )

    def _followed(self, candidate: Candidate) -> tuple[Fits, dict[int, Fits], Floats]:
        """Return the paths and their errors, as far as they are worth following."""
        alphas, walked, errors = candidate.alphas, list[Paths](), np.empty((0, self.n_folds))
        surely = max(int((alphas >= self.may_stop_below).sum()), STRETCH) + STRETCH
        for start, end in pairwise([0, *range(surely, len(alphas), STRETCH), len(alphas)]):
            stretch = candidate._replace(alphas=alphas[start:end])
            walked.append(self._paths(stretch, walked[-1] if walked else None))
            errors = np.vstack([errors, self._means(self._sums(deviance, walked[-1][1]))])
            if _has_turned(errors[:, self.usable].mean(axis=1)):
                break
        if len(walked) == 1:
            return *walked[0], errors
        paths = {fold: Fits.stacked([each[fold] for _, each in walked]) for fold in self.usable}
        return Fits.stacked([path for path, _ in walked]), paths, errors

    def error_rates(self, trials: Sequence[Trial]) -> Floats:
        """A `Scorer`: the share of each fold's weight whose class is mistaken."""
        return self._means(self._sums(misclassified, trials[0].fold_paths))

    def _means(self, sums: Floats) -> Floats:
        means = np.full((sums.shape[1] - 1, self.n_folds), np.nan)
        means[:, self.usable] = (sums[:, :-1] / sums[:, -1:]).T
        return means

    @property
    def untrained_classes(self) -> Mask:
        """The classes that have rows, but none in some training set."""
        trained, tested = np.moveaxis(self._totals, 1, 0)
        return np.asarray((trained + tested).any(axis=0) & ~trained.all(axis=0))

    @cached_property
    def _warning(self) -> str | None:
        classes = self.sample.classes
        if classes is None:
            return None
        trained, tested = np.moveaxis(self._totals, 1, 0)
        seen = (trained + tested).any(axis=0)
        if (missing := self.untrained_classes).any():
            return (
                f"Some folds have no rows of the class {named(classes[missing])} to train on, and "
                "give it a probability near 0. Merge or drop rare classes, or use fewer folds."
            )
        is_roomy = self.sample.data.shape[0] >= ROWS_PER_CLASS * len(classes) * self.n_folds
        if is_roomy and (missing := seen & ~tested.all(axis=0)).any():
            return (
                f"Some folds hold out no rows of the class {named(classes[missing])}, so their "
                "scores say nothing of it. Merge or drop rare classes, or use fewer folds."
            )
        return None


def _has_turned(errors: Floats) -> bool:
    is_rising = (np.diff(errors[-RISES_TO_STOP - 1 :]) > 0).all()
    return bool(is_rising and errors[-1] - errors.min() > GIVEN_BACK * (errors[0] - errors.min()))


class FoldsInTurn(LossFolds):
    """Each training set is a problem of its own, and they run on threads."""

    def __init__(self, sample: Sample, splits: Sequence[RowSplit], whole: LossProblem) -> None:
        super().__init__(sample, len(splits))
        self.whole, self.splits = whole, splits
        self.usable = [
            fold
            for fold in range(len(splits))
            if self._training(fold).n_rows and self._test(fold).n_rows
        ]

    def _training(self, fold: int) -> Rows:
        rows = self.sample.data.rows
        assert rows is not None
        return training_rows(rows, self.splits[fold])

    def _test(self, fold: int) -> Rows:
        rows = self.sample.for_scoring.rows
        assert rows is not None
        return rows.subset(self.splits[fold][1])

    def _paths(self, candidate: Candidate, earlier: Paths | None) -> Paths:
        def solve(fold: int | None) -> Fits:
            problem = whole = self.whole
            if fold is not None:
                problem = LossProblem(
                    HeldArrays(self._training(fold)), whole.loss, whole.fit_intercept
                )
            own = candidate if fold is None else candidate.in_fold(fold)
            if earlier:
                before = earlier[0] if fold is None else earlier[1][fold]
                return problem.solve_on(own.settings, own.alphas, [before])[0]
            (path,) = problem.solve(own.settings, own.alphas)
            if self.on_path:
                self.on_path()
            return path

        path, *others = parallel_map(solve, [None, *self.usable])
        return path, dict(zip(self.usable, others, strict=True))

    def _sums(self, measure: Measure, paths: dict[int, Fits]) -> Floats:
        loss = self.whole.loss

        def of_fold(fold: int) -> Floats:
            if loss._sums_over_rows:
                return measured(measure, loss, paths[fold], self._test(fold))
            return partial_deviance(loss, paths[fold], self._training(fold), self._test(fold))

        return np.array(parallel_map(of_fold, self.usable))

    @cached_property
    def _totals(self) -> Floats:
        sides = ((self._training(fold), self._test(fold)) for fold in self.usable)
        return np.array(
            [[class_totals(self.sample.classes, rows) for rows in pair] for pair in sides]
        )

    def discordances(self, trials: Sequence[Trial]) -> Floats:
        """A `Scorer` for Cox's loss: 1 - concordance, or NaN for a fold with no pair to compare."""
        result = np.full(trials[0].errors.shape, np.nan)
        for fold, fits in trials[0].fold_paths.items():
            test = self._test(fold)
            risks = all_linear_values(test, fits)[:, 0]
            result[:, fold] = 1 - concordance(test.y[test.index()], test.kept_weights, risks)
        return result


class FoldsInPasses(LossFolds):
    """The whole and every training set are made of the same parts, and share each pass."""

    def __init__(
        self,
        sample: Sample,
        partition: Partition,
        fit_intercept: bool,
        settings: Settings,
        alphas: ArrayLike,
    ) -> None:
        super().__init__(sample, len(partition.splits))
        self._labels, n_parts = partition.labels, partition.n_parts
        sides = [
            [np.bincount(side, minlength=n_parts) for side in pair] for pair in partition.splits
        ]
        counts = np.array(sides, dtype=np.float64)  # (folds, 2, parts)
        totals = counts @ sample.data.merge(
            partial(_part_totals, sample.classes, n_parts), self._labels
        )
        self.usable = np.flatnonzero((totals.sum(axis=2) > 0).all(axis=1)).tolist()
        self._of_usable, self._tests = totals[self.usable], counts[self.usable, 1]
        parts = Parts(self._labels, np.vstack([np.ones(n_parts), counts[self.usable, 0]]))
        self.whole = problem_of(sample, fit_intercept, settings, alphas, parts)

    @property
    def _totals(self) -> Floats:
        return np.asarray(self._of_usable)

    def _paths(self, candidate: Candidate, earlier: Paths | None) -> Paths:
        assert not candidate.settings.penalty.by_fold or len(self.usable) == self.n_folds
        settings, alphas, _ = candidate
        if earlier:
            path, *others = self.whole.solve_on(
                settings, alphas, [earlier[0], *earlier[1].values()]
            )
        else:
            path, *others = self.whole.solve(settings, alphas)
        return path, dict(zip(self.usable, others, strict=True))

    def _sums(self, measure: Measure, paths: dict[int, Fits]) -> Floats:
        fits = [paths[fold] for fold in self.usable]
        job = partial(_on_tests, measure, self.whole.loss, fits, self._tests)
        return self.sample.for_scoring.merge_packed(job, self._labels)


def _part_totals(classes: Classes | None, n_parts: int, rows: Rows, labels: Indices) -> Floats:
    return np.array([class_totals(classes, rows.where(labels == part)) for part in range(n_parts)])


def _on_tests(
    measure: Measure, loss: Loss, paths: list[Fits], tests: Floats, rows: Rows, labels: Indices
) -> Floats:
    def of_fold(place: int) -> Floats:
        return measured(measure, loss, paths[place], rows.where(tests[place, labels]))

    return np.array(parallel_map(of_fold, range(len(paths))))


def loss_folds(
    sample: Sample,
    splits: Runs | Iterable[tuple[ArrayLike, ArrayLike]],
    fit_intercept: bool,
    settings: Settings,
    alphas: ArrayLike,
) -> LossFolds:
    """Return folds for (training, test) pairs of rows. The rest is as for `problem_of`."""
    data, partition, pairs = sample.data, None, []
    if data.rows is None:
        partition = finest_partition(splits, data)
    else:
        n = data.shape[0]
        pairs = splits.row_splits() if isinstance(splits, Runs) else checked_splits(splits, n)
        if len(pairs) <= MOST_PARTS and suits_passes(data, sample.loss, len(pairs)):
            partition = partition_by_tests(pairs, n)
    folds: LossFolds
    if partition is None:
        folds = FoldsInTurn(sample, pairs, problem_of(sample, fit_intercept, settings, alphas))
    else:
        folds = FoldsInPasses(sample, partition, fit_intercept, settings, alphas)
    if not folds.usable:
        raise ValueError(NO_USABLE_FOLD)
    return folds
