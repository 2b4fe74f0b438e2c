"""Columns that a fit needs in every row: weights, times, exposures, offsets, starts and strata.

Each function returns None if no column has that role, and appends to `notes`.
"""

from ...codings import CategoricalCoding, DateCoding, NumericCoding, UsedCoding
from ...messages import DataError, Note, counted, quoted
from ...parse.values import read_values
from ..batch_counts import MOST_LEVELS
from ..column_kinds import Meanings
from .labels import learn_labels


def refuse_gaps(flag: str, column: UsedCoding) -> None:
    if column.missing_rows:
        raise DataError(
            f"{quoted(column.name)} is missing or unreadable in"
            f" {counted(column.missing_rows, 'row')}, and {flag} needs it in every row that has"
            " a target. Fill it in, or delete those rows."
        )


def _numbers(meanings: Meanings, flag: str, name: str, notes: list[Note]) -> NumericCoding:
    if (kind := meanings.kinds[name]) != "numbers":
        holds = "dates" if kind == "dates" else "text" if meanings.counts(name).forms else "none"
        raise DataError(f"{flag} needs numbers, and {quoted(name)} holds {holds}.")
    column, said = meanings.numeric(name)
    notes += said
    refuse_gaps(flag, column)
    return column


def _refuse_negatives(column: NumericCoding, noun: str) -> None:
    if column.low < 0 or column.high == 0:
        fault = f"as low as {column.low:g}" if column.low < 0 else "that are all zero"
        raise DataError(f"{quoted(column.name)} has {noun} {fault}. {noun.title()} are 0 or more.")


def learn_weight(meanings: Meanings, notes: list[Note]) -> NumericCoding | None:
    if not (name := meanings.roles.weight):
        return None
    weight = _numbers(meanings, "--weight", name, notes)
    _refuse_negatives(weight, "weights")
    return weight


def learn_time(meanings: Meanings, notes: list[Note]) -> NumericCoding | DateCoding | None:
    if not (name := meanings.roles.time):
        return None
    if (kind := meanings.kinds[name]) == "text":
        raise DataError(
            f"--time needs dates such as 2020-04-03 or numbers, and {quoted(name)} is text."
        )
    time, said = meanings.date(name) if kind == "dates" else meanings.numeric(name)
    notes += said
    refuse_gaps("--time", time)
    return time


def learn_exposure(meanings: Meanings, notes: list[Note]) -> NumericCoding | None:
    if not (name := meanings.roles.exposure):
        return None
    exposure = _numbers(meanings, "--exposure", name, notes)
    _refuse_negatives(exposure, "exposures")
    if exposure.low == 0:
        (values,) = read_values(meanings.sample.rows, [exposure], ())
        copies = meanings.sample.copies.to_numpy()
        is_exact = copies.sum() == meanings.profile.rows_used
        rows = counted(int(copies[values == 0].sum()), "row") if is_exact else "some rows"
        message = f"{quoted(name)} is 0 in {rows}. Such a row shows no rate, and has no weight."
        notes.append(Note("exposure", name, message))
    return exposure


def learn_offset(meanings: Meanings, notes: list[Note]) -> NumericCoding | None:
    name = meanings.roles.offset
    return _numbers(meanings, "--offset", name, notes) if name else None


def learn_start(meanings: Meanings, notes: list[Note]) -> NumericCoding | None:
    if not (name := meanings.roles.start):
        return None
    start, target = _numbers(meanings, "--start", name, notes), meanings.roles.target
    units = meanings.counts(target).units
    if start.unit and units and start.unit != units[0]:
        raise DataError(
            f"{quoted(name)} is in {quoted(start.unit)}, but {quoted(target)} is in"
            f" {quoted(units[0])}. Write both in one unit."
        )
    return start


def learn_strata(meanings: Meanings, notes: list[Note]) -> CategoricalCoding | None:
    if not (name := meanings.roles.strata):
        return None
    strata, counts = learn_labels(meanings, name, notes), meanings.counts(name)
    is_uncounted = not strata.levels and (counts.forms or counts.strays)
    if is_uncounted or len(strata.levels) == meanings.profile.rows_used:
        extent = f"has over {MOST_LEVELS:,} values" if is_uncounted else "differs in every row"
        raise DataError(
            f"{quoted(name)} {extent}, and --strata needs levels that rows share, since a row is"
            " only compared with others of its level. Group its values first."
        )
    refuse_gaps("--strata", strata)
    return strata
