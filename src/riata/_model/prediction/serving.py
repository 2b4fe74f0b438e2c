"""What a model keeps between calls, so that a few rows need no set-up of their own."""

from collections.abc import Collection, Mapping
from functools import cached_property, partial
from typing import Any

from riata._model.fitted import TableModel
from riata._model.formula import Formula
from riata._model.predictor import Predictor, offset_columns
from riata._tables.codings import TableCoding, UsedCoding
from riata._tables.encode.few_rows import FewRows, FewRowsReader
from riata._tables.encode.new_rows import NewRows, open_for_prediction
from riata._tables.read.pieces import readable


class Server:
    def __init__(self, model: TableModel) -> None:
        self._model, self._readers = model, dict[tuple[str, ...], FewRowsReader]()

    @cached_property
    def _coding(self) -> TableCoding:
        return self._model.coding.only(self._model.kept_columns)

    @cached_property
    def _formula(self) -> Formula:
        return Formula(self._model, self._coding.terms)

    def opened(self, data: Any, beside: Mapping[str, UsedCoding]) -> Predictor[FewRows] | None:
        """Do as `Predictor.opened` does, if the rows are few."""
        model, roles = self._model, tuple(beside)
        if roles not in self._readers:
            beside = {**offset_columns(model), **beside}
            opener = partial(_opened, model.coding, beside)
            self._readers[roles] = FewRowsReader(self._coding, beside, opener)
        rows = self._readers[roles].opened(data)
        return Predictor(model, rows, self._formula) if rows else None


def _opened(
    coding: TableCoding,
    beside: Mapping[str, UsedCoding],
    data: Any,
    needed: Collection[str],
    roles: Collection[str],
) -> NewRows:
    wanted = {role: beside[role] for role in roles}
    return open_for_prediction(readable(data), coding, needed=needed, beside=wanted)
