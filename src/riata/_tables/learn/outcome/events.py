"""The column that says whether each row ended in the event, or was censored."""

from dataclasses import replace

from ...codings import CategoricalCoding
from ...messages import MOST_CHOICES, DataError, Note, listed, quoted
from ...parse.events import COUNTERPARTS, event_word, says_censored, says_happened
from ...parse.levels import truth_of
from ..column_kinds import Meanings
from ..name_hints import names_censoring
from .companions import refuse_gaps
from .labels import learn_labels, named_level, with_last


def learn_event(meanings: Meanings, notes: list[Note]) -> CategoricalCoding | None:
    """Return a coding of two levels or more, of which the last is that the event happened."""
    name, positive_class = meanings.roles.event, meanings.roles.positive_class
    if name is None:
        return None
    event = learn_labels(meanings, name, notes)
    if len(event.levels) > MOST_CHOICES or (not event.levels and meanings.counts(name).forms):
        raise DataError(
            f"--event needs a column such as 0 or 1 that says whether the event happened, and"
            f" {quoted(name)} has many different values. The time until the event is the --target."
        )
    refuse_gaps("--event", event)
    if positive_class is None:
        happened = _recognised(event, notes)
    else:
        happened = named_level(event, positive_class)
    event = with_last(event, happened)
    if len(event.levels) > 2:
        message = (
            f"In {quoted(name)}, {quoted(happened)} is the event, and {listed(event.levels[:-1])}"
            " were all taken as censored."
        )
        notes.append(Note("event", name, message))
    if len(event.levels) == 1:
        message = f"{quoted(name)} is {quoted(happened)} in every row, so no row is censored."
        notes.append(Note("event", name, message))
        other = COUNTERPARTS.get(event_word(happened), f"not {happened}")
        event = replace(event, levels=(other, happened), counts=(0, *event.counts))
    return event


def _recognised(event: CategoricalCoding, notes: list[Note]) -> str:
    """Return the level that means the event, if the levels leave no doubt."""
    name, levels = quoted(event.name), event.levels
    words = [event_word(level) for level in levels]
    happened = [level for level in levels if says_happened(level)]
    censored = [level for level in levels if says_censored(level)]
    # Under a heading such as "censored", yes may mean either.
    is_plain = not names_censoring(event.name) or all(truth_of(word) is None for word in words)
    if is_plain and words == ["1", "2"]:
        message = (
            f"{name} holds 1 and 2, which were read as R's survival package does: 1 is censored"
            " and 2 is the event. If 1 is the event, pass --positive-class 1."
        )
        notes.append(Note("event", event.name, message))
        return levels[1]
    if is_plain and len(happened) == 1 and len(censored) == len(levels) - 1:
        return happened[0]
    if is_plain and len(censored) == len(levels):
        raise DataError(
            f"{name} is {listed(levels)} in every row, so there is no event to learn from. Check"
            " that --event is the right column."
        )
    other_way = " If several mean it, spell them alike." if len(levels) > 2 else ""
    raise DataError(
        f"{name} holds {listed(levels, MOST_CHOICES)}, and it is not clear which means that the"
        " event happened. Name that one in --positive-class, and every other row is taken as"
        f" censored.{other_way}"
    )
