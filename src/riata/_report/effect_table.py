"""The summary's table of effects, cut to the lines and the width that there are."""

from itertools import zip_longest

from rich.cells import cell_len

from riata._model.fitted import TableModel
from riata._report import facts, outcome_words
from riata._report.effects import PAIR, ColumnEffect, Contrast, column_effects, count_of
from riata._report.terminal import Line, fits, table, wrapped
from riata._report.wording import GUTTER, share, shortened
from riata._tables.messages import listed

MOST_LINES, FEWEST_LINES = 20, 8
# A category shows this many levels, and more if every column still fits.
FEWEST_LEVELS = 3
NAME_WIDTH = 20
NARROWEST_LABEL = 10
BAR_WIDTH = 8
# The words of curves need the room of longer bars.
SHORT_BAR_WIDTH = 5
NARROWEST_WORDS = 18
VERSUS = " vs "


def effect_lines(model: TableModel, width: int, room: int) -> list[Line]:
    """Return the leading effects and a count of the rest, in about `room` lines."""
    effects = column_effects(model)
    kept = [effect for effect in effects if effect.kept]
    if not kept:
        return wrapped(outcome_words.nothing_kept(model), width)
    below = wrapped(outcome_words.reading(model), width, "  ")
    if any(effect.shapes for effect in kept):
        below += wrapped(outcome_words.SPAN_READING, width, "  ")
    if removed := [effect.name for effect in effects if not effect.kept]:
        below += wrapped(f"{facts.removed_by(model)}: {listed(removed, most=3)}.", width, "  ")
    # The heading takes a line, and so does the count of further columns.
    most = min(max(room - len(below) - 2, FEWEST_LINES), MOST_LINES)
    words_width = _room_for_words(model, kept, width)
    for levels in range(most, FEWEST_LEVELS - 1, -1):
        shown = _leading(model, kept, levels, words_width, most)
        if len(shown) == len(kept):
            break
    # The labels of the levels take the room that is left.
    for label_width in range(width // 2, NARROWEST_LABEL - 1, -1):
        lines = _table(model, shown, levels, label_width, words_width)
        if fits(lines, width):
            break
    if len(shown) < len(kept):
        names = {effect.name for effect in shown}
        rest = [effect for effect in kept if effect.name not in names]
        more, together = count_of(rest, "more"), share(sum(effect.importance for effect in rest))
        lines.append(Line(f"  ... and {more} ({together}): --report shows them."))
    return lines + below


def _by_claim(effects: list[ColumnEffect]) -> list[ColumnEffect]:
    """A column that the user constrained has the first claim on the lines."""
    return sorted(effects, key=lambda effect: not effect.constraint)


def _room_for_words(model: TableModel, effects: list[ColumnEffect], width: int) -> int:
    """Return what the names, the importances and the sizes leave of a line."""
    rows = [
        row[:3]
        for effect in _by_claim(effects)[:MOST_LINES]
        for row in _rows(model, effect, MOST_LINES, NAME_WIDTH, width)
    ]
    heading = table([_heading(model), *rows])[0]
    return max(width - cell_len(heading.text + GUTTER), NARROWEST_WORDS)


def _leading(
    model: TableModel, effects: list[ColumnEffect], levels: int, words_width: int, most_lines: int
) -> list[ColumnEffect]:
    """Return the columns that fit."""
    names = set()
    for effect in _by_claim(effects):
        most_lines -= len(_rows(model, effect, levels, NAME_WIDTH, words_width))
        if most_lines < 0:
            break
        names.add(effect.name)
    return [effect for effect in effects if effect.name in names]


def _heading(model: TableModel) -> tuple[str, ...]:
    return "Column", "Importance", outcome_words.effect_heading(model)


def _table(
    model: TableModel, effects: list[ColumnEffect], levels: int, label_width: int, words_width: int
) -> list[Line]:
    names_classes = len(model.outputs) > 1
    rows = [row for each in effects for row in _rows(model, each, levels, label_width, words_width)]
    has_last = any(any(row[4:]) for row in rows)
    last = ("Favours" if names_classes else "Rows") if has_last else ""
    heading = (*_heading(model), "", last)
    return table([heading, *rows], to_left=(0, 1, 3, 4) if names_classes else (0, 1, 3))


def _rows(
    model: TableModel, effect: ColumnEffect, levels: int, label_width: int, words_width: int
) -> list[tuple[str, ...]]:
    """Return the lines of one column. The words of a shape run on over the last two cells."""
    link = model.target.link
    cells: list[tuple[str, ...]] = []
    for shape in effect.shapes:
        words = [line.text for line in wrapped(shape.text, words_width)]
        cells += zip_longest([shape.size(link)], words, fillvalue="")
    others = _cells(model, effect, levels, label_width)
    # A straight trend comes before its date's cycles, and a curve before its months.
    cells = [*others, *cells] if effect.step else [*cells, *others]
    cells = cells or [(link.effect(0.0), "", "")]
    names = _name_lines(model, effect, min(NAME_WIDTH, label_width))
    cells += [("", "")] * (len(names) - len(cells))
    leads = zip_longest(names, [_importance(model, effect)], cells, fillvalue="")
    return [(name, importance, *rest) for name, importance, rest in leads]


def _name_lines(model: TableModel, effect: ColumnEffect, width: int) -> list[str]:
    """A pair whose name is too long for a line has one for each side."""
    if effect.kind == PAIR and cell_len(effect.name) > NAME_WIDTH:
        pair = next(pair for pair in model.coding.pairs if pair.name == effect.name)
        first, second = (shortened(side.name, width - 1) for side in pair.sides)
        return [f"  {first}:", f"   {second}"]
    asked = f" ({effect.constraint})" if effect.constraint else ""
    return [f"  {shortened(effect.name, width)}{asked}"]


def _importance(model: TableModel, effect: ColumnEffect) -> str:
    largest = next(iter(model.importance.values()), 0.0) or 1.0  # They are in falling order.
    longest = SHORT_BAR_WIDTH if model.coding.is_flexible else BAR_WIDTH
    # The names of the classes need the room of the bars.
    bar = "" if len(model.outputs) > 1 else "#" * round(longest * effect.importance / largest)
    return f"{share(effect.importance):>4} {bar}"


def _cells(
    model: TableModel, effect: ColumnEffect, levels: int, width: int
) -> list[tuple[str, str, str]]:
    """Return the size, label and rows or classes of the column's slope and its leading levels."""
    link, cells = model.target.link, []
    if effect.slope:
        step = shortened(f"per {effect.step}", max(width, NAME_WIDTH))
        cells.append((link.effect(effect.slope), step, _classes(effect.contrast, width)))
    leading, against = effect.leading_levels(levels if effect.has_only_levels else 1), ""
    if effect.reference and leading:
        # The reference gets half the room, or whatever the levels leave.
        room = width - len(VERSUS)
        spare = room - max(cell_len(level.label) for level in leading)
        against = VERSUS + shortened(effect.reference.label, max(spare, room // 2))
    for level in leading:
        label = shortened(level.label, width - cell_len(against)) + against
        last = _classes(level.contrast, width) or f"{level.rows:,}"
        cells.append((link.effect(level.amount), label, last))
    return cells


def _classes(contrast: Contrast | None, width: int) -> str:
    if contrast is None:
        return ""
    return " over ".join(shortened(name, width // 2) for name in (contrast.gains, contrast.loses))
