"""The finalists of a search, with their errors on held-out rows, and the one that wins."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from riata._model.fitted import Contender, Validation
from riata._model.scoring.errors import BASELINE, Errors
from riata._tables.messages import Note
from riata._workflow.candidates import Finalist
from riata._workflow.held_out_errors import HeldOutErrors
from riata._workflow.options import FitOptions

# Errors this close differ by rounding, which must not let the batch size pick the model.
TIED = 1e-9


@dataclass(frozen=True)
class Contest:
    """The finalists, and their errors on held-out rows."""

    finalists: Sequence[Finalist]
    held_out: HeldOutErrors
    scheme: str
    folds: int
    notes: tuple[Note, ...] = ()  # Warnings about the scores.
    remarks: tuple[Note, ...] = ()  # Lesser notes, on how the search went.

    @property
    def errors(self) -> Errors:
        return self.held_out.errors

    @property
    def winner(self) -> int:
        """The first finalist with the least error, to within rounding."""
        *losses, baseline = self.errors.deciding.sum(axis=1)
        return int(np.argmax(np.array(losses) <= min(losses) + TIED * baseline))

    def contenders(self, terms: str = "") -> tuple[Contender, ...]:
        return tuple(
            Contender(
                finalist.entry.penalty,
                finalist.entry.candidate.settings.penalty.l1_ratio,
                finalist.entry.target.transform,
                finalist.alpha,
                self.errors.scores(number),
                terms,
            )
            for number, finalist in enumerate(self.finalists)
        )

    def validation(self, column: str | None, options: FitOptions) -> Validation:
        contenders = self.contenders()
        scores, baseline = self.errors.scores(self.winner), self.errors.scores(BASELINE)
        seed, rule = int(options.seed), options.rule
        plotted = self.errors.diagnostics(self.winner)
        return Validation(
            self.scheme, column, self.folds, seed, rule, scores, baseline, contenders, plotted
        )
