"""A target of classes."""

from ...codings import CategoricalCoding
from ...messages import (
    MOST_CHOICES,
    DataError,
    Note,
    counted,
    listed,
    missing_flag,
    quoted,
    typed_flag,
)
from ...parse.cells import MARKERS
from ...parse.dates import DATE_STYLES, DAY_FIRST
from ...parse.levels import truth_of
from ..batch_counts import MOST_LEVELS
from ..column_kinds import Meanings, too_varied
from .labels import learn_labels, named_level, numbers_of, with_last
from .numbers import not_numbers, refuse_times

# Each class has a coefficient for every term, and a probability in every row.
MOST_CLASSES = 500
# More different numbers than a rating has are amounts, unless they are whole and recur as codes do.
_RATING_VALUES, _ROWS_PER_CODE = 20, 5
# A class is rare if it has fewer rows than this, and than this share of a usual class's.
_RARE_ROWS, _RARE_SHARE = 5, 0.1


def learn_classes(meanings: Meanings, notes: list[Note]) -> CategoricalCoding:
    """Return the classes in sorted order, but with the one that --positive-class names last."""
    roles, rows = meanings.roles, meanings.profile.rows_used
    subject = f"The target {quoted(roles.target)}"
    if not rows:
        raise DataError(f"{subject} has no label in any row of {meanings.source.name}.")
    target = learn_labels(meanings, roles.target, notes)
    if roles.loss is None and roles.target not in roles.categorical:
        _refuse_miswritten_numbers(meanings, target)
    _refuse_too_many(meanings, target)
    dropped = _dropped_notes(meanings)
    if len(target.levels) == 1:
        advice = [f" {note.message} If they are the other class, label them." for note in dropped]
        raise DataError(
            f"{subject} has one class: {quoted(target.levels[0])} in {counted(rows, 'row')}. There"
            f" is nothing to predict.{''.join(advice)}"
        )
    if len(target.levels) > 2 and (roles.loss == "logistic" or roles.positive_class is not None):
        raise _more_than_two(target, roles.positive_class)
    if roles.positive_class is not None:
        target = with_last(target, named_level(target, roles.positive_class))
    notes += dropped + _rare_notes(target) + _synonym_notes(target)
    if roles.target not in roles.categorical:
        notes += _doubtful_notes(target)
    return target


def _refuse_miswritten_numbers(meanings: Meanings, target: CategoricalCoding) -> None:
    """Raise if text that nobody called classes is times, dates, or amounts among a few words."""
    name, counts = target.name, meanings.counts(target.name)
    refuse_times(name, counts)
    if 2 * counts.summary(DATE_STYLES, DAY_FIRST).count > meanings.profile.rows_used:
        raise DataError(
            f"The target {quoted(name)} is not numbers: it holds dates. Write it as a number, such"
            " as the days since a start. If the dates are classes, pass --loss multinomial."
        )
    numbers = sum(value is not None for value in numbers_of(target.levels))
    are_amounts = numbers > _RATING_VALUES and 2 * numbers > len(target.levels)
    if counts.stray_texts and (are_amounts or (counts.numbers(units=False) and not target.levels)):
        raise not_numbers(meanings.roles, counts.stray_texts, has_numbers=True)


def _refuse_too_many(meanings: Meanings, target: CategoricalCoding) -> None:
    rows, count = meanings.profile.rows_used, len(target.levels)
    subject = f"The target {quoted(target.name)}"
    different = f"{count:,}" if count else f"over {MOST_LEVELS:,}"
    extent = f"{different} different values in {counted(rows, 'row')}"
    if not meanings.counts(target.name).strays and (count > _RATING_VALUES or not count):
        are_whole = not any(value % 1 for value in numbers_of(target.levels) if value)
        if not (are_whole and 0 < count * _ROWS_PER_CODE <= rows):
            raise DataError(
                f"{subject} holds continuous numbers and not classes: {extent}. To predict the"
                " number, leave out --loss and --positive-class; or add a column of classes."
            )
    if too_varied(dict(zip(target.levels, target.counts, strict=True)), rows):
        raise DataError(
            f"{subject} is nearly unique, like a name or free text: {extent}, such as"
            f" {listed(target.levels[:3])}. Classes must recur. Is --target the right column?"
        )
    if not 0 < count <= MOST_CLASSES:
        raise DataError(
            f"{subject} has {extent}, and Riata takes at most {MOST_CLASSES} classes. Merge the"
            " rare ones, or check that --target is the right column."
        )


def _more_than_two(target: CategoricalCoding, positive_class: str | None) -> DataError:
    flag = "--loss logistic" if positive_class is None else "--positive-class"
    other_way = "pass --loss multinomial" if positive_class is None else "leave that flag out"
    rarest = target.levels[target.counts.index(min(target.counts))]
    return DataError(
        f"{flag} needs two classes, and {quoted(target.name)} has {len(target.levels)}:"
        f" {listed(target.levels, MOST_CHOICES)}. To model them all, {other_way}. To drop the rows"
        f" of one, pass a flag such as {missing_flag(target.name, rarest)}."
    )


def _dropped_notes(meanings: Meanings) -> list[Note]:
    profile, name = meanings.profile, meanings.roles.target
    if not profile.rows_dropped:
        return []
    message = f"Dropped {counted(profile.rows_dropped, 'row')} with no {quoted(name)}"
    if marked := profile.dropped.strays:
        message += (
            f", {marked:,} marked {listed(profile.dropped.stray_texts)}. To keep those as a class,"
            f" pass {typed_flag('--categorical', name)}"
        )
    return [Note("missing", name, f"{message}.")]


def _rare_notes(target: CategoricalCoding) -> list[Note]:
    """Note classes with too few rows to learn from, which are often slips of the pen."""
    fewest = min(_RARE_ROWS, _RARE_SHARE * max(target.counts))
    rare = {level: n for level, n in zip(target.levels, target.counts, strict=True) if n < fewest}
    if not rare:
        return []
    first, most = next(iter(rare)), counted(max(rare.values()), "row")
    size = f"has only {most}" if len(rare) == 1 else f"have at most {most} each"
    message = (
        f"In {quoted(target.name)}, {listed(rare)} {size}, too few to learn a class from. If that"
        " is a typo or a stray line, mend it; to drop such rows, pass"
        f" {missing_flag(target.name, first)}."
    )
    return [Note("rare-class", target.name, message)]


def _synonym_notes(target: CategoricalCoding) -> list[Note]:
    """Note classes such as Y and yes, among others that all say yes or no."""
    truths = [truth_of(level) for level in target.levels]
    if len(truths) == 2 or None in truths:
        return []
    message = (
        f"In {quoted(target.name)}, {listed(target.levels)} were taken as {len(truths)} classes. If"
        " they only say yes or no, spell them alike."
    )
    return [Note("spelling", target.name, message)]


def _doubtful_notes(target: CategoricalCoding) -> list[Note]:
    """Note a third class such as "unknown", which among numbers would mean no value."""
    words = [level for level in target.levels if level.lower() in MARKERS]
    if not words or len(target.levels) == 2:
        return []
    message = (
        f"In {quoted(target.name)}, {quoted(words[0])} was taken as a class. If it means no label,"
        f" pass {missing_flag(target.name, words[0])}."
    )
    return [Note("sentinel", target.name, message)]
