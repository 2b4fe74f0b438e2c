"""The summary's table of effects, cut to the lines and the width that there are."""

from rich.cells import cell_len

from riata._model.fitted import TableModel
from riata._report import facts, outcome_words
from riata._report.effects import ColumnEffect, Contrast, column_effects
from riata._report.terminal import Line, fits, table, wrapped
from riata._report.wording import share, shortened
from riata._tables.messages import counted, listed

MOST_LINES, FEWEST_LINES = 20, 8
# A category shows this many levels, and more if every column still fits.
FEWEST_LEVELS = 3
NAME_WIDTH = 20
NARROWEST_LABEL = 10
BAR_WIDTH = 8
VERSUS = " vs "


def effect_lines(model: TableModel, width: int, room: int) -> list[Line]:
    """Return the leading effects and a count of the rest, in about `room` lines."""
    effects = column_effects(model)
    kept = [effect for effect in effects if effect.kept]
    if not kept:
        return wrapped(outcome_words.nothing_kept(model), width)
    below = wrapped(outcome_words.reading(model), width, "  ")
    if removed := [effect.name for effect in effects if not effect.kept]:
        below += wrapped(f"{facts.removed_by(model)}: {listed(removed, most=3)}.", width, "  ")
    # The heading takes a line, and so does the count of further columns.
    most = min(max(room - len(below) - 2, FEWEST_LINES), MOST_LINES)
    for levels in range(most, FEWEST_LEVELS - 1, -1):
        shown = _leading(model, kept, levels, most)
        if len(shown) == len(kept):
            break
    # The labels of the levels take the room that is left.
    for label_width in range(width // 2, NARROWEST_LABEL - 1, -1):
        lines = _table(model, shown, levels, label_width)
        if fits(lines, width):
            break
    if len(shown) < len(kept):
        names = {effect.name for effect in shown}
        together = share(sum(effect.importance for effect in kept if effect.name not in names))
        more = counted(len(kept) - len(shown), "more column")
        lines.append(Line(f"  ... and {more} ({together}): --report shows them."))
    return lines + below


def _leading(
    model: TableModel, effects: list[ColumnEffect], levels: int, most_lines: int
) -> list[ColumnEffect]:
    """Return the columns that fit. One that the user constrained has the first claim."""
    names = set()
    for effect in sorted(effects, key=lambda effect: not effect.constraint):
        most_lines -= len(_cells(model, effect, levels, NAME_WIDTH))
        if most_lines < 0:
            break
        names.add(effect.name)
    return [effect for effect in effects if effect.name in names]


def _table(
    model: TableModel, effects: list[ColumnEffect], levels: int, label_width: int
) -> list[Line]:
    names_classes = len(model.outputs) > 1
    largest = max(model.importance.values(), default=0.0) or 1.0
    rows: list[tuple[str, ...]] = []
    for effect in effects:
        first, *others = _cells(model, effect, levels, label_width)
        # The names of the classes need the room of the bars.
        bar = "" if names_classes else "#" * round(BAR_WIDTH * effect.importance / largest)
        name = "  " + shortened(effect.name, min(NAME_WIDTH, label_width))
        name += f" ({effect.constraint})" if effect.constraint else ""
        rows.append((name, f"{share(effect.importance):>4} {bar}", *first))
        rows += (("", "", *other) for other in others)
    last = "Favours" if names_classes else "Rows" if any(r[-1] for r in rows) else ""
    heading = ("Column", "Importance", outcome_words.effect_heading(model), "", last)
    return table([heading, *rows], to_left=(0, 1, 3, 4) if names_classes else (0, 1, 3))


def _cells(
    model: TableModel, effect: ColumnEffect, levels: int, width: int
) -> list[tuple[str, str, str]]:
    """Return the size, label and rows or classes of the column's slope and its leading levels."""
    link, cells = model.target.link, []
    if effect.slope:
        step = shortened(f"per {effect.step}", max(width, NAME_WIDTH))
        cells.append((link.effect(effect.slope), step, _classes(effect.contrast, width)))
    leading, against = effect.leading_levels(1 if effect.step else levels), ""
    if effect.reference and leading:
        # The reference gets half the room, or whatever the levels leave.
        room = width - len(VERSUS)
        spare = room - max(cell_len(level.label) for level in leading)
        against = VERSUS + shortened(effect.reference.label, max(spare, room // 2))
    for level in leading:
        label = shortened(level.label, width - cell_len(against)) + against
        last = _classes(level.contrast, width) or f"{level.rows:,}"
        cells.append((link.effect(level.amount), label, last))
    return cells or [(link.effect(0.0), "", "")]


def _classes(contrast: Contrast | None, width: int) -> str:
    if contrast is None:
        return ""
    return " over ".join(shortened(name, width // 2) for name in (contrast.gains, contrast.loses))
