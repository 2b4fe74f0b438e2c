"""The cells of a few dictionaries, or of a short frame, as Python's own values."""

import math
import sys
from collections.abc import Callable, Hashable, Mapping, Sequence
from datetime import date
from numbers import Number
from typing import Any

import numpy as np
import polars as pl

NUMBERS = frozenset({int, float, np.int64, np.int32, np.float64})
_SCALARS = (str, Number, date, type(None), np.generic)

# Gives the cells of a column by its place, or None if their types alone do not say what they mean.
CellsAt = Callable[[int], Sequence[Any] | None]


def cells_of(data: Any, most_rows: int) -> tuple[tuple[Hashable, ...], int, CellsAt] | None:
    """Return the names, the number of rows and the cells of dictionaries or of a frame."""
    if isinstance(data, Mapping | list):
        rows = [data] if isinstance(data, Mapping) else data
        return _of_dictionaries(rows) if 0 < len(rows) <= most_rows else None
    pandas = sys.modules.get("pandas")
    is_pandas = pandas and isinstance(data, pandas.DataFrame)
    if not (is_pandas or isinstance(data, pl.DataFrame)) or not 0 < len(data) <= most_rows:
        return None
    return tuple(data.columns), len(data), _of_pandas(data) if is_pandas else _of_polars(data)


def _of_dictionaries(rows: list[Any]) -> tuple[tuple[Hashable, ...], int, CellsAt] | None:
    header = tuple(rows[0]) if isinstance(rows[0], Mapping) else ()
    if not all(isinstance(row, Mapping) and tuple(row) == header for row in rows):
        return None
    kinds = {kind for row in rows for kind in set(map(type, row.values()))}
    if set(map(type, header)) != {str} or not all(issubclass(kind, _SCALARS) for kind in kinds):
        return None
    columns = list(zip(*(row.values() for row in rows), strict=True))

    def of_one_type(place: int) -> Sequence[Any] | None:
        kinds = set(map(type, columns[place])) - {type(None)}
        return columns[place] if len(kinds) <= 1 or kinds <= NUMBERS else None

    return header, len(rows), of_one_type if len(rows) > 1 else columns.__getitem__


def _of_pandas(frame: Any) -> CellsAt:
    columns, dtypes = frame.to_numpy(dtype=object).T.tolist(), frame.dtypes.tolist()

    def cells_at(place: int) -> Sequence[Any] | None:
        """Objects are read as text, so they must be text already."""
        cells, kind = columns[place], dtypes[place].kind
        if kind == "O":
            is_simple = all(map(_is_text_or_gap, cells))
        else:
            is_simple = kind in "iubU" or (kind == "f" and dtypes[place].itemsize == 8)
        return cells if is_simple else None

    return cells_at


def _is_text_or_gap(cell: Any) -> bool:
    return cell is None or type(cell) is str or (type(cell) is float and math.isnan(cell))


def _of_polars(frame: pl.DataFrame) -> CellsAt:
    def cells_at(place: int) -> Sequence[Any] | None:
        column = frame.to_series(place)
        dtype = column.dtype
        is_simple = dtype.is_integer() or dtype in (pl.String, pl.Float64, pl.Boolean, pl.Null)
        return column.to_list() if is_simple else None

    return cells_at
