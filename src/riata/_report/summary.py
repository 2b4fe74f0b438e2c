"""The summary of a model that fits one screen of a terminal."""

from itertools import accumulate, takewhile

from rich.cells import cell_len

from riata._model.assessment import Scores
from riata._model.fitted import TableModel
from riata._report import facts
from riata._report.effects import ColumnEffect, column_effects
from riata._report.terminal import (
    NARROWEST,
    Line,
    plain_text,
    print_lines,
    spaced,
    table,
    terminal_width,
    wrapped,
)
from riata._report.wording import share, shortened
from riata._response.links import Link
from riata._response.metrics import METRICS
from riata._runtime.numerals import number
from riata._tables.messages import counted, listed, quoted

# With the scores and headings these make some 45 lines.
MOST_EFFECT_LINES = 20
MOST_NOTE_LINES = 12
# A category shows this many levels, and more if every column still fits.
FEWEST_LEVELS = 3
MOST_NOTES_OF_A_KIND = 4
# A note on the effects takes three or four lines, and must leave room for those on the data.
MOST_NOTES_ON_EFFECTS = 2
NAME_WIDTH = 20
NARROWEST_LABEL = 12
BAR_WIDTH = 8


def summary_text(model: TableModel) -> str:
    """Return the summary as plain text."""
    return plain_text(_lines(model, NARROWEST))


def print_summary(model: TableModel) -> None:
    """Print the summary, in colour on a terminal."""
    print_lines(_lines(model, terminal_width()))


def _lines(model: TableModel, width: int) -> list[Line]:
    return spaced(section(model, width) for section in (_heading, _scores, _effects, _notes))


def _heading(model: TableModel, width: int) -> list[Line]:
    solution = model.solution
    title = f"Model of {quoted(model.target.name)} from {model.source}"
    fit = f"{facts.method(model)}, alpha {number(solution.alpha)}, {facts.terms_kept(model)}."
    proof = f"Fitted on {facts.rows(model)}. {facts.certificate(model)}."
    return [
        *wrapped(title, width, bold=True),
        *wrapped(fit, width),
        *wrapped(proof, width, colour=None if solution.converged else "red"),
    ]


def _scores(model: TableModel, width: int) -> list[Line]:
    validation = model.validation
    if validation is None:
        return [Line("No rows were held out, so the error on new rows is unknown.")]

    def cells(scores: Scores) -> list[str]:
        return [METRICS[key].text(value) for key, value in scores.items()]

    lines = table(
        [
            ("Held-out error", *(METRICS[key].label for key in validation.scores)),
            ("  This model", *cells(validation.scores)),
            ("  Baseline: always the mean", *cells(validation.baseline)),
        ]
    )
    lines += wrapped(f"Judged by {facts.scheme(validation)}.", width, "  ")
    if level := facts.interval_level(model):
        reach = facts.interval(model, level)
        lines.append(Line(f"  {level:.0%} interval around a prediction: {reach}."))
    return lines


def _effects(model: TableModel, width: int) -> list[Line]:
    effects = column_effects(model)
    kept, link = [effect for effect in effects if effect.kept], model.target.link
    if not kept:
        return [Line("The penalty removed every column: each prediction is the same.")]
    for levels in range(MOST_EFFECT_LINES, FEWEST_LEVELS - 1, -1):
        lengths = accumulate(len(_effect_cells(effect, link, levels, width)) for effect in kept)
        shown = len(list(takewhile(lambda length: length <= MOST_EFFECT_LINES, lengths)))
        if shown == len(kept):
            break
    # The labels of the levels take the room that is left.
    for label_width in range(width // 2, NARROWEST_LABEL, -1):
        lines = _effect_table(kept[:shown], link, levels, label_width)
        if max(cell_len(line.text) for line in lines) <= width:
            break
    if rest := kept[shown:]:
        together = share(sum(effect.importance for effect in rest))
        more = f"{counted(len(rest), 'more column')} ({together}): --report shows them."
        lines.append(Line(f"  ... and {more}"))
    if removed := [effect.name for effect in effects if not effect.kept]:
        lines += wrapped(f"Removed by the penalty: {listed(removed, most=3)}.", width, "  ")
    return lines


def _effect_table(
    effects: list[ColumnEffect], link: Link, levels: int, label_width: int
) -> list[Line]:
    rows: list[tuple[str, ...]] = []
    for effect in effects:
        first, *others = _effect_cells(effect, link, levels, label_width)
        bar = "#" * round(BAR_WIDTH * effect.importance / (effects[0].importance or 1.0))
        name = "  " + shortened(effect.name, NAME_WIDTH)
        rows.append((name, f"{share(effect.importance):>4} {bar}", *first))
        rows += (("", "", *other) for other in others)
    heading = ("Column", "Importance", "Effect", "", "Rows" if any(row[-1] for row in rows) else "")
    return table([heading, *rows], to_left=(0, 1, 3))


def _effect_cells(
    effect: ColumnEffect, link: Link, levels: int, width: int
) -> list[tuple[str, str, str]]:
    """Return the size, label and rows of the column's slope and of its leading levels."""
    cells = [(link.effect(effect.slope), f"per {effect.step}", "")] if effect.slope else []
    against = f" vs {shortened(effect.reference.label, width // 3)}" if effect.reference else ""
    for level in effect.leading_levels(1 if effect.step else levels):
        label = shortened(level.label, width - cell_len(against)) + against
        cells.append((link.effect(level.amount), label, f"{level.rows:,}"))
    return cells or [("0", "", "")]


def _notes(model: TableModel, width: int) -> list[Line]:
    """Return the notes that fit, a few of each kind. No kind of warning is ever left out."""
    lines: list[Line] = []
    left_out = []
    for kind, notes in facts.by_kind(facts.ranked_notes(model)).items():
        grave = kind in facts.WARNING_KINDS + facts.EFFECT_KINDS
        most = MOST_NOTES_ON_EFFECTS if kind in facts.EFFECT_KINDS else MOST_NOTES_OF_A_KIND
        mark, colour = ("! ", "yellow") if grave else ("- ", None)
        messages = [note.message for note in notes]
        # A note on the target says something else than its kind says of a feature.
        own = [note.message for note in notes if note.column == model.target.name]
        features = [note for note in notes if note.column != model.target.name]
        if len(features) > most:
            others = listed((note.column or note.message for note in features[1:]), most=3)
            messages = [*own, f"{features[0].message} Notes of the same kind on {others}."]
        blocks = [line for text in messages for line in wrapped(text, width, mark, colour=colour)]
        if grave or len(lines) + len(blocks) <= MOST_NOTE_LINES:
            lines += blocks
        else:
            left_out += notes
    if left_out:
        kinds = ", ".join(facts.by_kind(left_out))
        more = f"{counted(len(left_out), 'more note')} ({kinds}): see --report or --json."
        lines += wrapped(f"... and {more}", width, "  ")
    return [Line("Notes", bold=True), *lines] if lines else []
