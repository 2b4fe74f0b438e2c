"""What to say of the rows that were left out of an evaluation, or were read with some latitude."""

from riata._model.evaluation.labelled_rows import OddRows
from riata._model.evaluation.sums import TableSums
from riata._model.fitted import TableModel
from riata._tables.messages import MOST_CHOICES, DataError, Note, counted, listed, percent, quoted

# Scores that leave out more of the rows than this would mislead, whatever a note said.
MOST_UNKNOWN_LABELS = 0.05

# For each way in which a row may be dropped, the kind of its note and the message.
_DROPPED = {
    "unknown-label": (
        "unknown-label",
        "Dropped {rows} whose {target} is no class of the model ({cells}). The model cannot get"
        " such rows right, so the scores flatter it.",
    ),
    "no-target": ("missing", "Dropped {rows} with no {target}."),
    "no-exposure": ("exposure", "Dropped {rows} with an exposure of 0."),
    "no-stratum": ("strata", "Dropped {rows} whose stratum is missing."),
    "no-prediction": ("overflow", "Dropped {rows} whose values are too large for a prediction."),
}
_MATCHED = {
    "punctuation": (
        "label-punctuation",
        "{target} was matched to a class without its trailing punctuation in {rows} ({cells}).",
    ),
    "new-stratum": (
        "new-strata",
        "The stratum of {rows} was unseen in training ({cells}). Each was scored as a stratum of"
        " its own, since concordance needs no baseline hazard.",
    ),
}


def dropped_rows(odd: OddRows) -> int:
    return sum(odd.rows[way] for way in _DROPPED)


def row_notes(model: TableModel, sums: TableSums) -> list[Note]:
    """Return a note on each way in which rows were odd. Refuse many labels that are unknown."""
    target, odd = model.target, sums.odd
    unknown = odd.rows["unknown-label"]
    if unknown > MOST_UNKNOWN_LABELS * (labelled := unknown + sums.rows_used):
        raise DataError(
            f"In {sums.source}, {quoted(target.name)} has labels that the model never saw, such as"
            f" {listed(odd.cells['unknown-label'])}, in {counted(unknown, 'row')}"
            f" ({percent(unknown, labelled)}). Its classes are"
            f" {listed(target.classes, MOST_CHOICES)}. Write the labels so, or delete the rows."
        )
    notes = []
    for way, (kind, message) in (_DROPPED | _MATCHED).items():
        if odd.rows[way]:
            rows, cells = counted(odd.rows[way], "row"), listed(odd.cells.get(way, ()))
            said = message.format(rows=rows, target=quoted(target.name), cells=cells)
            notes.append(Note(kind, target.name, said))
    return notes


def weight_notes(model: TableModel, sums: TableSums) -> list[Note]:
    """Say if the model was fitted with weights that the new rows lack."""
    if model.weight is None or sums.weight is not None:
        return []
    message = (
        f"The model was fitted with the weights {quoted(model.weight)}, which {sums.source} lacks."
        " Every row counts alike here, unlike in cross-validation."
    )
    return [Note("weight", model.weight, message)]
