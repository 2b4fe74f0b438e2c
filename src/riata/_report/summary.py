"""The summary of a model that fits one screen of a terminal."""

from riata._model.fitted import TableModel
from riata._model.intervals import interval_words
from riata._report import facts, outcome_words
from riata._report.diagnostic_tables import diagnostic_lines
from riata._report.effect_table import effect_lines
from riata._report.evaluation import test_lines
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
from riata._response.families import Kind
from riata._runtime.numerals import number
from riata._tables.messages import counted, listed, quoted

# The effects take what the other parts leave of these.
SCREEN_LINES = 50
MOST_NOTE_LINES = 12
MOST_NOTES_OF_A_KIND = 4
# A note on the effects takes three or four lines, and must leave room for those on the data.
MOST_NOTES_ON_EFFECTS = 2


def summary_text(model: TableModel) -> str:
    """Return the summary as plain text."""
    return plain_text(_lines(model, NARROWEST))


def print_summary(model: TableModel) -> None:
    """Print the summary, in colour on a terminal."""
    print_lines(_lines(model, terminal_width()))


def _lines(model: TableModel, width: int) -> list[Line]:
    above = [_heading(model, width), _scores(model, width)]
    if model.validation:
        diagnostics = model.validation.diagnostics
        above.append(diagnostic_lines(model, diagnostics, model.target.classes, width))
    above.append(test_lines(model, width))
    notes = _notes(model, width)
    room = SCREEN_LINES - len(spaced([*above, notes])) - 1
    return spaced([*above, effect_lines(model, width, room), notes])


def _heading(model: TableModel, width: int) -> list[Line]:
    solution, loss = model.solution, outcome_words.loss(model)
    title = f"Model of {quoted(model.target.name)} from {model.source}, with {loss}"
    fit = f"{facts.method(model)}, alpha {number(solution.alpha)}, {facts.count_kept(model)}."
    proof = f"Fitted on {facts.rows(model)}. {facts.certificate(model)}."
    lines = wrapped(title, width, bold=True)
    for note in facts.loss_notes(model):
        lines += wrapped(note.message, width, "! ", colour="yellow")
    for paragraph in (outcome_words.subject(model), fit, facts.constraints(model)):
        lines += wrapped(paragraph, width)
    return lines + wrapped(proof, width, colour=None if solution.converged else "red")


def _scores(model: TableModel, width: int) -> list[Line]:
    validation, family = model.validation, model.target.family
    if validation is None:
        return [Line("No rows were held out, so the error on new rows is unknown.")]
    heading = "Held-out error" if family.kind is Kind.NUMBER else "Held-out scores"
    baseline = f"  Baseline: {outcome_words.baseline(model)}"
    lines = table(
        [
            (heading, *(metric.label for metric in family.metrics)),
            ("  This model", *facts.scores_text(model, validation.scores)),
            (baseline, *facts.scores_text(model, validation.baseline)),
        ]
    )
    lines += wrapped(f"Judged by {facts.scheme(validation)}.", width, "  ")
    if level := facts.interval_level(model):
        what = "set of labels" if family.kind is Kind.CLASSES else "interval around a prediction"
        lines += wrapped(f"{level:.0%} {what}: {interval_words(model, level)}.", width, "  ")
    return lines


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
            others = listed(dict.fromkeys(each.column or each.message for each in features[1:]), 3)
            messages = [*own, f"{features[0].message} Notes of the same kind on {others}."]
        blocks = [line for text in messages for line in wrapped(text, width, mark, colour=colour)]
        if grave or kind in facts.ADVICE_KINDS or len(lines) + len(blocks) <= MOST_NOTE_LINES:
            lines += blocks
        else:
            left_out += notes
    if left_out:
        kinds = ", ".join(facts.by_kind(left_out))
        more = f"{counted(len(left_out), 'more note')} ({kinds}): see --report or --json."
        lines += wrapped(f"... and {more}", width, "  ")
    return [Line("Notes", bold=True), *lines] if lines else []
