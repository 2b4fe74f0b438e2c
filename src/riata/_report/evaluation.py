"""A model's evaluation on new rows, as text for a terminal."""

from collections.abc import Sequence

from riata._model.assessment import Drift, Evaluation, Latest, Scores
from riata._model.evaluation.latest import latest_metrics
from riata._model.fitted import TableModel
from riata._report import facts, outcome_words
from riata._report.diagnostic_tables import diagnostic_lines
from riata._report.terminal import Line, print_lines, spaced, table, terminal_width, wrapped
from riata._response.families import Kind
from riata._runtime.numerals import number
from riata._tables.messages import Note, counted, listed, quoted

MOST_DRIFTED = 5
MOST_NOTES_OF_A_KIND = 3


def print_evaluation(model: TableModel, evaluation: Evaluation) -> None:
    print_lines(evaluation_lines(model, evaluation, terminal_width()))


def evaluation_lines(model: TableModel, evaluation: Evaluation, width: int) -> list[Line]:
    """Return what `riata evaluate` prints."""
    title = f"Model of {quoted(model.target.name)} from {model.source}, on {evaluation.source}"
    scored = f"Scored on {_rows(evaluation)}. {outcome_words.subject(model)}"
    notes = _notes(evaluation.notes, width)
    return spaced(
        [
            wrapped(title, width, bold=True) + wrapped(scored, width),
            _scores(model, evaluation),
            diagnostic_lines(model, evaluation.diagnostics, evaluation.classes, width),
            _latest(model, evaluation.latest, width) if evaluation.latest else [],
            _coverage(model, evaluation, width),
            _drift(model, evaluation.drift, width),
            [Line("Notes", bold=True), *notes] if notes else [],
        ]
    )


def test_lines(model: TableModel, width: int) -> list[Line]:
    """Return the short section that `--test` adds to the summary of a fit, if it was given."""
    test = model.test
    if test is None:
        return []
    rows = [
        ("Test scores", *(metric.label for metric in model.target.family.metrics)),
        ("  This model", *facts.scores_text(model, test.scores)),
        (f"  Baseline: {outcome_words.baseline(model)}", *facts.scores_text(model, test.baseline)),
    ]
    sentences = [f"On {_rows(test)} of {test.source}.", coverage_text(model, test)]
    if test.latest and all(note.kind != "latest-wins" for note in test.notes):
        sentences.append("The model is no worse than repeating the latest value.")
    if test.drift:
        sentences.append(f"Drifted: {listed((drift.column for drift in test.drift), most=3)}.")
    # Those on the features may be many, and say less than those on the scores and the target.
    features = {coding.name for coding in model.coding.used}
    shown = [note for note in test.notes if _is_grave(note) or note.column not in features]
    if others := len(test.notes) - len(shown):
        sentences.append(f"--report and --json have {counted(others, 'note')} on its columns.")
    return (
        table(rows) + wrapped(" ".join(filter(None, sentences)), width, "  ") + _notes(shown, width)
    )


def _rows(evaluation: Evaluation) -> str:
    weighted = f" weighted by {quoted(evaluation.weight)}" if evaluation.weight else ""
    dropped = f" ({evaluation.rows_dropped:,} dropped)" if evaluation.rows_dropped else ""
    return counted(evaluation.rows_used, "row") + weighted + dropped


def _scores(model: TableModel, evaluation: Evaluation) -> list[Line]:
    named = {
        "These rows": evaluation.scores,
        "Cross-validation": evaluation.cv,
        f"Baseline: {outcome_words.baseline(model)}": evaluation.baseline,
    }
    heading = ("Scores", *(metric.label for metric in model.target.family.metrics))
    rows = [(f"  {k}", *facts.scores_text(model, v)) for k, v in named.items() if v is not None]
    return table([heading, *rows])


def _latest(model: TableModel, latest: Latest, width: int) -> list[Line]:
    metrics = latest_metrics(model.target)

    def cells(scores: Scores) -> list[str]:
        return [m.text(scores[m.key]) if m.key in scores else facts.UNDEFINED for m in metrics]

    rows = [
        ("Against the latest value", *(metric.label for metric in metrics)),
        ("  This model", *cells(latest.model)),
        ("  Repeating the latest value", *cells(latest.scores)),
    ]
    where = f"On the {counted(latest.rows, 'row')} with an earlier {quoted(latest.column)}."
    return table(rows) + wrapped(where, width, "  ")


def coverage_text(model: TableModel, evaluation: Evaluation) -> str:
    """Return the sentence that says how often the intervals held, or nothing if there are none."""
    coverage = evaluation.coverage
    if coverage is None:
        return ""
    level, covered = f"{100 * coverage.level:g}%", f"{coverage.covered:.1%} of rows"
    if model.target.classes:
        size = f"with {coverage.size:.2f} labels on average"
        return f"The {level} sets of labels held the right one in {covered}, {size}."
    size = f"with a mean width of {number(coverage.size)}"
    return f"The {level} intervals held the target in {covered}, {size}."


def _coverage(model: TableModel, evaluation: Evaluation, width: int) -> list[Line]:
    if evaluation.coverage is None:
        return []
    lines = [Line("Coverage", bold=True), *wrapped(coverage_text(model, evaluation), width, "  ")]
    if fifths := evaluation.coverage.fifths:
        rows = [
            ("  Mean prediction, by fifth", *(number(fifth.predicted) for fifth in fifths)),
            ("  Covered", *(f"{fifth.covered:.0%}" for fifth in fifths)),
            ("  Mean width", *(number(fifth.size) for fifth in fifths)),
        ]
        lines += [Line(line.text) for line in table(rows)]
    return lines


def drift_effect(model: TableModel, drift: Drift) -> str:
    """Return what a column's drift does to the typical prediction, such as "predictions +4.1%"."""
    target = model.target
    if not drift.effect:
        return "no effect on the average prediction"
    amount = target.link.effect(drift.effect)
    match target.family.kind:
        case Kind.NUMBER:
            return f"predictions {amount}"
        case Kind.CLASSES:
            return f"odds of {quoted(drift.label or target.classes[-1])} x{amount}"
        case Kind.AMOUNT:
            return f"predictions x{amount}"
        case Kind.SURVIVAL:
            return f"hazard x{amount}"


def _drift(model: TableModel, drifts: Sequence[Drift], width: int) -> list[Line]:
    lines = [Line("Drift from training", bold=True)]
    if not drifts:
        return [*lines, Line("  None that these rows show, in the columns that the model uses.")]
    for drift in drifts[:MOST_DRIFTED]:
        text = f"{quoted(drift.column)}: {'; '.join(drift.changes)}."
        lines += wrapped(f"{text} Effect: {drift_effect(model, drift)}.", width, "  - ")
    if rest := drifts[MOST_DRIFTED:]:
        names = listed((drift.column for drift in rest), most=3)
        lines += wrapped(f"... and, with less effect, {names}: see --json.", width, "  ")
    return lines


def _is_grave(note: Note) -> bool:
    return note.kind in facts.TEST_WARNING_KINDS


def _notes(notes: Sequence[Note], width: int) -> list[Line]:
    """Return the warnings, and then a few of each other kind of note."""
    lines = []
    for kind, alike in facts.by_kind(sorted(notes, key=lambda note: not _is_grave(note))).items():
        mark, colour = ("! ", "yellow") if _is_grave(alike[0]) else ("- ", None)
        for note in alike[:MOST_NOTES_OF_A_KIND]:
            lines += wrapped(note.message, width, mark, colour=colour)
        if rest := alike[MOST_NOTES_OF_A_KIND:]:
            others = listed(dict.fromkeys(note.column or kind for note in rest), most=3)
            lines += wrapped(f"... and notes of the same kind on {others}.", width, "  ")
    return lines
