"""Folds of one row each, by whichever shortcut applies."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from riata._arrays.training import Arrays
from riata._design import Design
from riata._selection.leave_one_out.approximate import leave_one_out
from riata._selection.leave_one_out.refits import exact_leave_one_out
from riata._selection.leave_one_out.ridge import ridge_leave_one_out
from riata._selection.trial import Candidate, Holdout, Trial


@dataclass(frozen=True, eq=False)
class SingleRows(Holdout):
    whole: Design


class ByLeverage(SingleRows):
    """From one path: approximate, but for ridge."""

    def trials(self, candidates: Sequence[Candidate], keep: bool) -> Iterator[Trial]:
        return (leave_one_out(self.whole, each, keep) for each in candidates)


class ByRefits(SingleRows):
    """Exact, for any penalty. It keeps no residuals."""

    def trials(self, candidates: Sequence[Candidate], keep: bool) -> Iterator[Trial]:
        return (exact_leave_one_out(self.whole, each) for each in candidates)


@dataclass(frozen=True, eq=False)
class ByRidgeFormula(SingleRows):
    """Exact, for candidates that differ only in their target. The rows may be anywhere."""

    data: Arrays

    def trials(self, candidates: Sequence[Candidate], keep: bool) -> Iterator[Trial]:
        penalty, alphas = candidates[0].settings.penalty, candidates[0].alphas
        found = ridge_leave_one_out(self.whole, penalty, alphas, keep, self.data)
        for candidate in candidates:
            target = candidate.target
            yield Trial(
                candidate,
                found.errors[:, target, None],
                standard_errors=found.standard_errors[:, target],
                residuals=None if found.residuals is None else found.residuals[:, target],
            )
