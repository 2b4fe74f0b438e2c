"""Choosing under another loss: the deviance picks each entry's alpha, and its score the entry."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import compress

import numpy as np

from riata._arrays.sample import Sample
from riata._design import Design
from riata._model.fitted import Target
from riata._objective import Penalty
from riata._objective.losses import Huber
from riata._path import Fits, Settings
from riata._path.newton import LossProblem
from riata._response.metrics import DEVIANCE
from riata._runtime.arrays import Floats
from riata._runtime.progress import PASSES
from riata._selection.losses.folds import FoldsInPasses, FoldsInTurn, LossFolds
from riata._selection.losses.leave_one_out import ByNewtonStep
from riata._selection.losses.problem import problem_of
from riata._selection.partition import Partition
from riata._selection.search import search
from riata._selection.trial import Candidate, Trial
from riata._tables.messages import Note, counted, listed
from riata._workflow.candidates import (
    Entry,
    Finalist,
    decades_of_alpha,
    penalties_to_try,
    terms_apart,
    unlike_decades,
)
from riata._workflow.contest import Contest
from riata._workflow.fold_data import RowData
from riata._workflow.fold_plan import no_folds_error
from riata._workflow.held_out_errors import (
    HeldOutErrors,
    Judge,
    PartFits,
    score_parts,
    score_single_rows,
)
from riata._workflow.losses.rows import TableRows
from riata._workflow.losses.splits import usable_splits
from riata._workflow.options import FitOptions

# Each alpha costs passes over the rows here. Neighbours are a third apart, and near its least the
# deviance is flat on that scale.
ALPHAS_PER_DECADE = 8
RARE_CLASS = "rare-class"  # The kind of a note.
# The fit in which no column takes part.
NULL_FIT = Candidate(Settings(Penalty(factors=np.inf)), np.ones(1))


class LossSearch:
    """The problem of all a table's rows, with the folds or the single rows that it holds out."""

    whole: LossProblem
    holdout: LossFolds | ByNewtonStep | None = None

    def __init__(
        self, rows: TableRows, design: Design, target: Target, options: FitOptions
    ) -> None:
        self._rows, self._design, self._options = rows, design, options
        with self.stage("Fitting the intercept"):
            sample = rows.sample(target)
            self._splits, self._skipped = usable_splits(rows, sample.loss, target)
            self._barred = rows.table.barred_in(self._splits)
            self._set_up(sample)
            self._null = next(self.holdout.trials([NULL_FIT], True)) if self.holdout else None
            null = self._null.path if self._null else self.whole.solve(*NULL_FIT[:2])[0]
        assert null is not None
        loss = self.whole.loss
        self.target = replace(
            target,
            baseline=tuple(null.intercepts.ravel().tolist()),
            delta=loss.delta if isinstance(loss, Huber) else None,
        )

    def _set_up(self, sample: Sample) -> None:
        rows, options, splits = self._rows, self._options, self._splits
        # Huber's delta comes from a fit of the first penalty: at the given alpha, or else at 0.
        penalties = penalties_to_try(rows.table.learned, self._design, options, 1.0, self._barred)
        pilot = Settings(next(iter(penalties.values())))
        alphas = ALPHAS_PER_DECADE if options.alpha is None else [options.alpha]
        is_by_single_rows = options.folds == "loo" and self._design.n_rows > 1
        if not (splits or is_by_single_rows) and options.alpha is None:
            raise no_folds_error(rows.table.learned, [note.message for note in self._skipped])
        if splits and not is_by_single_rows and rows.suit_passes(sample.loss, len(splits)):
            rows.pack()
            partition = Partition(rows.labels, rows.plan.n_parts, splits)
            self.holdout = FoldsInPasses(sample, partition, True, pilot, alphas)
            self.whole = self.holdout.whole
            return
        self.whole = problem_of(sample, True, pilot, alphas)
        if is_by_single_rows:
            self.holdout = ByNewtonStep(self.whole, sample)
        elif splits:
            pairs = [(rows.rows_in(train), rows.rows_in(test)) for train, test in splits]
            self.holdout = FoldsInTurn(sample, pairs, self.whole)

    def entries(self) -> list[Entry]:
        """Return what to try, simplest first."""
        learned, options, entries = self._rows.table.learned, self._options, []
        y_scale = self.target.delta or 1.0
        penalties = penalties_to_try(learned, self._design, options, y_scale, self._barred)
        for name, penalty in penalties.items():
            alphas = self._alphas(penalty)
            entries.append(Entry(name, self.target, Candidate(Settings(penalty), alphas)))
        return entries

    def _alphas(self, penalty: Penalty) -> Floats:
        """Return a grid that falls until the penalty has faded, on columns in any units."""
        if self._options.alpha is not None:
            return np.array([float(self._options.alpha)])
        decades = decades_of_alpha(self._rows.table.learned)
        decades += unlike_decades(terms_apart(penalty, self._design).l1)
        # Ridge's range ends at the square of eps, and goes a decade further than the lasso's.
        eps = 10.0 ** (-decades if penalty.l1_ratio else -(decades + 1) / 2)
        return self.whole.alpha_grid(penalty, ALPHAS_PER_DECADE * decades + 1, eps)

    def contest(self, entries: list[Entry]) -> Contest | None:
        """Score the entries on held-out rows, if there are any."""
        if self.holdout is None or self._null is None:
            return None
        if isinstance(self.holdout, LossFolds) and self._rows.table.stage:
            self.holdout.may_stop_below = self._rows.table.stage.known_alpha
        finalists, trials = [], []
        for number, entry in enumerate(entries, 1):
            with self.stage(f"Cross-validating {entry.penalty} ({number} of {len(entries)})"):
                (choice,) = search(self.holdout, [entry.candidate], DEVIANCE, keep_fits=True)
            finalists.append(Finalist.of(entry, choice, self._options.rule))
            trials.append(_at(choice.trial, finalists[-1].index))
        rows, warning = self._rows, next(filter(None, (each.warning for each in trials)), None)
        judge = Judge.of(rows.table.learned, finalists, self._options)
        if isinstance(self.holdout, ByNewtonStep):
            doubts = (Note("leave-one-out", None, warning),) if warning else ()
            errors = self._by_single_rows(judge, [*trials, self._null])
            return Contest(finalists, errors, "leave-one-out", self._design.n_rows, doubts)
        notes = (*self._skipped, *self._rare_class_notes(self.holdout))
        by_part = {
            part: PartFits.of(
                [self.centred(trial.fold_paths[fold]) for trial in trials],
                self._null.fold_paths[fold].intercepts.ravel(),
            )
            for fold, (_, (part,)) in enumerate(self._splits)
        }
        errors = score_parts(rows.table, rows.plan, judge, by_part)
        remarks = _untried_notes(entries, finalists)
        return Contest(finalists, errors, rows.plan.scheme, len(by_part), notes, remarks)

    def _rare_class_notes(self, folds: LossFolds) -> list[Note]:
        target, said = self.target, {note.kind for note in self._rows.table.learned.notes}
        if RARE_CLASS in said or not (target.classes and folds.untrained_classes.any()):
            return []
        names = listed(compress(target.classes, folds.untrained_classes))
        message = (
            f"Some folds have no rows of {names} to train on, and give it a probability near 0, "
            "which inflates the log loss."
        )
        return [Note(RARE_CLASS, target.name, message)]

    def _by_single_rows(self, judge: Judge, trials: list[Trial]) -> HeldOutErrors:
        data, rows = self._rows.data, self._rows.rows
        assert isinstance(data, RowData)
        assert rows is not None
        linear = np.zeros((len(trials), len(self.target.baseline), len(rows.y)))
        for own, trial in zip(linear, trials, strict=True):
            assert trial.linear is not None
            own[:, rows.index()] = trial.linear[0]
        return score_single_rows(data, judge, linear)

    def centred(self, fit: Fits) -> Fits:
        """Give a loss that has no intercept the one that puts the average row at 0."""
        if self.whole.fit_intercept:
            return fit
        return replace(fit, intercepts=0.0 - fit.coefs @ self._design.means)

    @contextmanager
    def stage(self, label: str) -> Iterator[None]:
        """Show the passes over the rows in the progress or, for folds in turn, their paths."""
        rows, folds = self._rows, self.holdout
        n_paths = len(folds.usable) + 1 if isinstance(folds, FoldsInTurn) else None
        with rows.table.progress.stage(label, n_paths, "paths" if n_paths else PASSES) as advance:
            if isinstance(folds, FoldsInTurn):
                folds.on_path = partial(advance, 1)
            else:
                rows.on_pass = partial(advance, 1)
            yield


def _untried_notes(entries: list[Entry], finalists: list[Finalist]) -> tuple[Note, ...]:
    untried = sum(len(entry.candidate.alphas) for entry in entries)
    untried -= sum(len(each.entry.candidate.alphas) for each in finalists)
    message = (
        f"The held-out error was rising, so the search left out {counted(untried, 'small alpha')}."
    )
    return (Note("search", None, message),) if untried else ()


def _at(trial: Trial, index: int) -> Trial:
    """Return a trial with only what it held out at one alpha, so that the rest can be freed."""
    return replace(
        trial,
        fold_paths={fold: path.row(index) for fold, path in trial.fold_paths.items()},
        linear=None if trial.linear is None else trial.linear[[index]],
    )
