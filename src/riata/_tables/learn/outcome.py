"""The target, weights and times: their codings, or why they cannot be used."""

import polars as pl

from ..codings import DateCoding, NumericCoding, Outcome
from ..messages import DataError, Note, counted, listed, missing_flag, quoted
from ..parse.durations import HOURS_FIRST
from .column_kinds import Meanings

# A target is not numbers if it has more cells of text than this for each number.
_MOST_STRAYS = 0.25


def learn_outcome(meanings: Meanings) -> tuple[Outcome, list[Note]]:
    roles = meanings.roles
    target, notes = _target(meanings)
    weight: NumericCoding | None = None
    time: NumericCoding | DateCoding | None = None
    if roles.weight:
        if meanings.kinds[roles.weight] != "numbers":
            raise DataError(f"--weight needs numbers, and {quoted(roles.weight)} holds none.")
        weight, said = meanings.numeric(roles.weight)
        notes += said
        if weight.low < 0 or weight.high == 0:
            fault = f"as low as {weight.low:g}" if weight.low < 0 else "that are all zero"
            raise DataError(f"{quoted(weight.name)} has weights {fault}. Weights are 0 or more.")
    if roles.time:
        kind = meanings.kinds[roles.time]
        if kind == "text":
            raise DataError(
                f"--time needs dates such as 2020-04-03 or numbers, and {quoted(roles.time)} is"
                " text."
            )
        time, said = meanings.date(roles.time) if kind == "dates" else meanings.numeric(roles.time)
        notes += said
    for flag, column in (("--weight", weight), ("--time", time)):
        if column and column.missing_rows:
            raise DataError(
                f"{quoted(column.name)} is missing or unreadable in"
                f" {counted(column.missing_rows, 'row')}, and {flag} needs it in every row that has"
                " a target. Fill it in, or delete those rows."
            )
    return Outcome(target, weight, roles.group, time, roles.group in roles.keep_case), notes


def _target(meanings: Meanings) -> tuple[NumericCoding, list[Note]]:
    profile, name, place = meanings.profile, meanings.roles.target, meanings.source.name
    dropped, counts = profile.dropped, meanings.counts(name)
    subject = f"The target {quoted(name)}"
    if not profile.rows_used + profile.rows_dropped:
        raise DataError(f"{place} has a header but no rows.")
    is_text = dropped.strays > _MOST_STRAYS * profile.rows_used
    if is_text and 2 * dropped.lengths(HOURS_FIRST).count > dropped.strays:
        raise DataError(
            f"{subject} holds times such as {quoted(dropped.stray_texts[0])}. Write them as numbers"
            " in one unit, such as minutes."
        )
    is_one_slip = dropped.strays == 1 and profile.rows_used > 0
    if is_text and not is_one_slip:
        word = dropped.stray_texts[0]
        advice = f" If {quoted(word)} means no value, pass {missing_flag(name, word)}."
        raise DataError(
            f"{subject} is not numbers: it holds {listed(dropped.stray_texts)}. Riata predicts"
            f" numbers.{advice if profile.rows_used else ''}"
        )
    if not profile.rows_used:
        raise DataError(f"{subject} has no number in any row of {place}.")
    if len(counts.units) > 1:
        raise DataError(
            f"{subject} has different words after its numbers: {listed(counts.units)}. Write it as"
            " numbers in one unit."
        )
    target, notes = meanings.numeric(name, any_unit=True)
    if target.low == target.high:
        raise DataError(
            f"{subject} is constant: {target.low:.10g} in {counted(profile.rows_used, 'row')}."
            " There is nothing to predict."
        )
    if meanings.sample.rows[name].dtype == pl.Duration:
        notes.append(Note("units", name, f"{subject} is a length of time, predicted in seconds."))
    if profile.rows_dropped:
        text = f", {dropped.strays:,} with text such as {listed(dropped.stray_texts)}"
        rows = counted(profile.rows_dropped, "row")
        message = f"Dropped {rows} with no {quoted(name)}{text if dropped.strays else ''}."
        notes.append(Note("missing", name, message))
    return target, notes
