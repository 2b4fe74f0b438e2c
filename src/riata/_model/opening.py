"""From a caller's data and column names to a table that is ready for its passes."""

import csv
import itertools
import re
from collections.abc import Iterable, Mapping
from dataclasses import fields, replace
from typing import Any

import polars as pl

from riata._distributed import is_dask
from riata._distributed.frames import source_of
from riata._model.options import OptionError
from riata._tables import DataError, ReadOptions, Roles, Source, open_source
from riata._tables.messages import missing_flag, quoted, typed_flag
from riata._tables.roles import column_and_code

Names = str | Iterable[str] | None
Values = str | float | Iterable[str | float] | None
Codes = Values | Mapping[str, Values]

# "-200,0" is one code in a file with decimal commas, and two anywhere else.
DECIMAL_OR_LIST = re.compile(r"-?\d+,0+")


def reading_from(flags: dict[str, Any]) -> ReadOptions:
    """Take the flags that say how to read a file out of `flags`, and return them."""
    names = [field.name for field in fields(ReadOptions) if field.name in flags]
    return ReadOptions(**{name: flags.pop(name) for name in names})


def opened(data: Any, reading: ReadOptions) -> Source:
    """Return the source of a path, a glob, a folder or a frame. A source is left as it is."""
    return source_of(data) if is_dask(data) else open_source(readable(data), reading)


def readable(data: Any) -> Any:
    """Return a dictionary of cells or columns, or a list of rows, as a frame. Leave the rest."""
    if isinstance(data, list) and data and all(isinstance(row, Mapping) for row in data):
        names = dict.fromkeys(name for row in data for name in row)
        data = {name: [row.get(name) for row in data] for name in names}
    if not isinstance(data, Mapping):
        return data
    try:
        return pl.DataFrame({str(name): cells for name, cells in data.items()}, strict=False)
    except pl.exceptions.ShapeError:
        raise DataError("The dictionary's columns must all have the same length.") from None


def roles_of(
    source: Source,
    target: str,
    features: Names = None,
    exclude: Names = None,
    categorical: Names = None,
    weight: str | None = None,
    group: str | None = None,
    time: str | None = None,
    missing: Codes = None,
    keep_case: Names = None,
) -> Roles:
    """Return the role of each column, from lists given as sequences or as text with commas."""
    if group is not None and time is not None:
        raise OptionError("--group and --time each decide the folds. Give only one of them.")
    roles = Roles(
        str(target),
        exclude=column_names(source, exclude),
        categorical=column_names(source, categorical),
        keep_case=column_names(source, keep_case),
        weight=weight,
        group=group,
        time=time,
        missing=_missing_codes(source, missing),
    )
    return roles if features is None else replace(roles, features=column_names(source, features))


def column_names(source: Source, names: Names) -> tuple[str, ...]:
    """Return each name once. Text is split at commas, unless it is itself a column's name."""
    lists = ([text] if text in source.columns else _split(text) for text in _texts(names))
    return tuple(dict.fromkeys(name for names in lists for name in names))


def _missing_codes(source: Source, missing: Codes) -> tuple[str, ...]:
    """Return each code as VALUE or COL=VALUE."""
    if isinstance(missing, Mapping):
        own = {source.find(str(name)): _texts(codes) for name, codes in missing.items()}
        return tuple(f"{name}={code}" for name, codes in own.items() for code in codes)
    texts = _texts(missing)
    for text in filter(DECIMAL_OR_LIST.fullmatch, texts):
        first = text.partition(",")[0]
        raise OptionError(
            f"--missing={text} could be one code or two. Write --missing={first} for one, and "
            "add --missing=0 for two."
        )
    return tuple(code for text in texts for code in _split_codes(source, text))


def _split_codes(source: Source, text: str) -> list[str]:
    """Split a list of codes at its commas, but not at those in the name of its first column."""
    if pair := column_and_code(source, text):
        column, rest = pair
        values = _split(rest)
        codes = [f"{column}={value}" for value in values[:1]] + values[1:]
    else:
        codes = _split(text)
    for code, following in itertools.pairwise(codes):
        if (pair := column_and_code(source, code)) and not column_and_code(source, following):
            raise OptionError(
                f"In {typed_flag('--missing', text)}, {quoted(following)} could be for one column "
                f"or for all. Give it a flag of its own: {missing_flag(pair[0], following)} or "
                f"{typed_flag('--missing', following)}."
            )
    return codes


def _texts(given: Values) -> list[str]:
    if isinstance(given, Iterable) and not isinstance(given, str):
        return [str(each) for each in given]
    return [] if given is None else [str(given)]


def _split(text: str) -> list[str]:
    cells = next(csv.reader([" ".join(text.splitlines())], skipinitialspace=True), [])
    return [cell for cell in cells if cell]
