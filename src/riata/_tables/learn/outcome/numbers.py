"""A target of numbers, and the values that each loss allows it."""

from collections.abc import Sequence

import polars as pl

from ...codings import NumericCoding
from ...messages import DataError, Note, counted, listed, missing_flag, quoted
from ...parse.durations import HOURS_FIRST
from ..cell_counts import CellCounts
from ..column_kinds import Meanings
from ..profile import Profile
from ..roles import Roles

# A target is not numbers if it has more cells of text than this for each number.
_MOST_STRAYS = 0.25

_AS_CLASSES = "If they are classes, pass --loss multinomial."
_NEVER_NEGATIVE = {
    "poisson": "Poisson loss needs counts or amounts of 0 or more",
    "tweedie": "Tweedie loss needs amounts of 0 or more",
    "gamma": "Gamma loss needs amounts above 0",
    "cox": "with --event it is a length of time, which is 0 or more",
}


def is_mostly_text(profile: Profile) -> bool:
    """Say whether a target that was read as numbers has more words than it has numbers."""
    return _has_many_words(profile) and profile.dropped.strays > profile.rows_used


def _has_many_words(profile: Profile) -> bool:
    strays = profile.dropped.strays
    is_one_slip = strays == 1 and profile.rows_used > 0
    return strays > _MOST_STRAYS * profile.rows_used and not is_one_slip


def learn_numbers(meanings: Meanings, notes: list[Note]) -> NumericCoding:
    profile, roles, place = meanings.profile, meanings.roles, meanings.source.name
    name, dropped, counts = roles.target, profile.dropped, meanings.counts(roles.target)
    subject = f"The target {quoted(name)}"
    if dropped.strays > _MOST_STRAYS * profile.rows_used:
        refuse_times(name, dropped)
    if _has_many_words(profile):
        raise not_numbers(roles, dropped.stray_texts, has_numbers=profile.rows_used > 0)
    if not profile.rows_used:
        raise DataError(f"{subject} has no number in any row of {place}.")
    if len(counts.units) > 1:
        raise DataError(
            f"{subject} has different words after its numbers: {listed(counts.units)}. Write it as"
            f" numbers in one unit.{'' if roles.loss else ' ' + _AS_CLASSES}"
        )
    target, said = meanings.numeric(name, any_unit=True)
    notes += said
    if target.low == target.high:
        raise DataError(
            f"{subject} is constant: {target.low:.10g} in {counted(profile.rows_used, 'row')}."
            " There is nothing to predict."
        )
    _check_range(target, roles.loss)
    if meanings.sample.rows[name].dtype == pl.Duration:
        notes.append(Note("units", name, f"{subject} is a length of time, predicted in seconds."))
    if profile.rows_dropped:
        text = f", {dropped.strays:,} with text such as {listed(dropped.stray_texts)}"
        rows = counted(profile.rows_dropped, "row")
        message = f"Dropped {rows} with no {quoted(name)}{text if dropped.strays else ''}."
        notes.append(Note("missing", name, message))
    return target


def refuse_times(name: str, counts: CellCounts) -> None:
    """Raise if most of a target's words are times."""
    if 2 * counts.lengths(HOURS_FIRST).count > counts.strays > 0:
        raise DataError(
            f"The target {quoted(name)} holds times such as {quoted(counts.stray_texts[0])}. Write"
            " them as numbers in one unit, such as minutes."
        )


def not_numbers(roles: Roles, words: Sequence[str], has_numbers: bool) -> DataError:
    """Return the error for a target that should be numbers, but holds these words."""
    name, advice = roles.target, []
    if has_numbers:
        advice.append(f"If {quoted(words[0])} means no value, pass {missing_flag(name, words[0])}.")
    if roles.event:
        advice.append("With --event, the target is the time until the event, as a number.")
    elif roles.loss is None:
        advice.append(_AS_CLASSES)
    else:
        advice.append(
            f"The {roles.loss} loss needs numbers: to predict classes, use riata fit with no"
            " --loss or --exposure."
        )
    return DataError(
        f"The target {quoted(name)} is not numbers: it holds {listed(words)}. {' '.join(advice)}"
    )


def _check_range(target: NumericCoding, loss: str | None) -> None:
    if loss not in _NEVER_NEGATIVE or target.low > 0 or (target.low == 0 and loss != "gamma"):
        return
    other_way = "use --loss tweedie, which allows zeros" if target.low == 0 else "mend those rows"
    raise DataError(
        f"The target {quoted(target.name)} is as low as {target.low:.10g}, and"
        f" {_NEVER_NEGATIVE[loss]}. If {target.low:.10g} means no value, pass"
        f" {missing_flag(target.name, target.low)}; otherwise {other_way}."
    )
