"""One coding of a table, searched and scored. Its model is made only if it is wanted."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass

import numpy as np

from riata._design import Design
from riata._model.fitted import TableModel
from riata._runtime.arrays import Floats
from riata._workflow.candidates import Finalist
from riata._workflow.contest import Contest
from riata._workflow.passes import Table


@dataclass(frozen=True)
class Attempt:
    table: Table
    design: Design
    contest: Contest | None  # None if no rows could be held out.
    chosen: Finalist  # It has its path.
    model: Callable[[], TableModel]

    @property
    def coefficients(self) -> tuple[Floats, Floats]:
        """The chosen fit to all the rows: outputs x terms, and the intercepts."""
        assert self.chosen.path is not None
        fit = self.chosen.path.row(self.chosen.index)
        return fit.coefs.reshape(-1, fit.n_columns), fit.intercepts.ravel()

    def ranked_columns(self) -> list[str]:
        """Return the columns, from that whose terms have the largest effects."""
        coding = self.table.learned.coding
        sizes = np.abs(self.coefficients[0]).sum(axis=0) * self.design.scales
        return sorted(coding.by_name, key=lambda name: -sizes[coding.slices[name]].sum())


# Holds the table's rows or moments for as long as its attempt is in use.
Attempting = Callable[[Table], AbstractContextManager[Attempt]]


def only_model(attempting: Attempting, table: Table) -> TableModel:
    with attempting(table) as attempt:
        return attempt.model()
