"""From a caller's data and column names to a table that is ready for its passes."""

import csv
import itertools
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, replace
from functools import partial
from typing import Any

from riata._executors import collection_of
from riata._executors.base import Partitioned
from riata._runtime.errors import OptionError
from riata._tables.codings import CYCLES
from riata._tables.flexible_terms import Side
from riata._tables.learn.roles import Roles, column_and_code
from riata._tables.messages import missing_flag, quoted, typed_flag
from riata._tables.read.pieces import FramePiece, ReadOptions, readable, to_polars
from riata._tables.read.source import Source, open_source

NameList = str | Iterable[str] | None
PairList = str | Iterable[str | Sequence[str]] | None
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
    collection = collection_of(data)
    if not isinstance(collection, Partitioned):
        return open_source(readable(data), reading)
    name = f"the {collection.executor.name} frame"
    pieces = collection.partitions(partial(_frame_piece, name))
    return Source(name, tuple(to_polars(collection.header).columns), pieces, options=reading)


def _frame_piece(name: str, frame: Any) -> FramePiece:
    return FramePiece(to_polars(frame), name)


def roles_of(
    source: Source,
    target: str,
    features: NameList = None,
    exclude: NameList = None,
    categorical: NameList = None,
    weight: str | None = None,
    group: str | None = None,
    time: str | None = None,
    missing: Codes = None,
    keep_case: NameList = None,
    *,
    loss: str | None = None,
    positive_class: str | float | None = None,
    exposure: str | None = None,
    offset: str | None = None,
    event: str | None = None,
    start: str | None = None,
    strata: str | None = None,
    force: NameList = None,
    increasing: NameList = None,
    decreasing: NameList = None,
    curve: NameList = None,
    interact: PairList = None,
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
        loss=loss,
        positive_class=None if positive_class is None else str(positive_class),
        exposure=exposure,
        offset=offset,
        event=event,
        start=start,
        strata=strata,
        force=column_names(source, force),
        increasing=column_names(source, increasing),
        decreasing=column_names(source, decreasing),
        curve=column_names(source, curve),
        interact=_pairs(source, interact),
    )
    return roles if features is None else replace(roles, features=column_names(source, features))


def column_names(source: Source, names: NameList) -> tuple[str, ...]:
    """Return each name once. Text is split at commas, unless it is itself a column's name."""
    lists = ([text] if text in source.columns else _split(text) for text in _texts(names))
    return tuple(dict.fromkeys(name for names in lists for name in names))


def _pairs(source: Source, given: PairList) -> tuple[tuple[Side, Side], ...]:
    """Return each pair once, from text such as "A:B,C:D" or from pairs of names."""
    pairs: dict[frozenset[Side], tuple[Side, Side]] = {}
    for each in [given] if isinstance(given, str) else given or ():
        if isinstance(each, str):
            texts = [each] if _readings(source, each) else _split(each)
            named = [_two_names(source, text) for text in texts]
        elif isinstance(each, Sequence) and len(each) == 2:
            named = [(str(each[0]), str(each[1]))]
        else:
            raise OptionError(f'interact takes pairs such as "A:B" or ("A", "B"), not {each!r}.')
        for names in named:
            first, second = (_side(source, name) or Side(source.find(name)) for name in names)
            if first == second:
                raise OptionError(
                    f"--interact pairs {quoted(first.name)} with itself. For a bend, use --curve."
                )
            pairs.setdefault(frozenset((first, second)), (first, second))
    return tuple(pairs.values())


def _two_names(source: Source, text: str) -> tuple[str, str]:
    """Split A:B. Either name may hold a colon of its own."""
    readings, flag = _readings(source, text), typed_flag("--interact", text)
    if len(readings) > 1:
        raise OptionError(f"{flag} could be split at more than one colon. Rename a column.")
    if not readings and text.count(":") != 1:
        raise OptionError(f"{flag} must name two columns of the table, as A:B.")
    first, _, second = text.partition(":")
    return readings[0] if readings else (first, second)


def _readings(source: Source, text: str) -> list[tuple[str, str]]:
    splits = ((text[: colon.start()], text[colon.end() :]) for colon in re.finditer(":", text))
    return [names for names in splits if all(_side(source, name) for name in names)]


def _side(source: Source, name: str) -> Side | None:
    """Return the column that has this name, or the cycle of one, as in "when:hour"."""
    if (column := source.names.find(name)) is not None:
        return Side(column)
    date, _, cycle = name.rpartition(":")
    column = source.names.find(date) if cycle in CYCLES else None
    return None if column is None else Side(column, cycle)


def _missing_codes(source: Source, missing: Codes) -> tuple[str, ...]:
    """Return each code as VALUE or COL=VALUE."""
    if isinstance(missing, Mapping):
        own = {source.find(str(name)): _texts(codes) for name, codes in missing.items()}
        return tuple(f"{name}={code}" for name, codes in own.items() for code in codes)
    texts = _texts(missing)
    if doubtful := next(filter(DECIMAL_OR_LIST.fullmatch, texts), None):
        first = doubtful.partition(",")[0]
        raise OptionError(
            f"--missing={doubtful} could be one code or two. Write --missing={first} for one, "
            "and add --missing=0 for two."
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
