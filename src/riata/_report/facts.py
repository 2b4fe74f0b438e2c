"""The sentences and the order of notes that the summary and the report share."""

from riata._model.fitted import TableModel, Validation
from riata._model.intervals import offsets
from riata._runtime.numerals import number, short_of_one
from riata._tables.messages import Note, counted, quoted

# Notes of these kinds put the whole fit in doubt, so they come first, in this order.
WARNING_KINDS = ("leakage", "baseline", "convergence", "sentinel")
# Notes of these kinds say how to read the effects, so they come next, and beside the effects.
EFFECT_KINDS = ("correlated",)
# Notes of these kinds tell of routine tidying, so they come last.
ROUTINE_KINDS = ("search", "missing")
INTERVAL_LEVELS = (0.9, 0.8, 0.5)


def penalty_name(penalty: str, l1_ratio: float) -> str:
    """Return "lasso", "ridge" or "elastic net (L1 share 0.5)"."""
    if penalty != "elastic-net":
        return penalty
    return f"elastic net (L1 share {short_of_one(l1_ratio, 3).rstrip('0').rstrip('.')})"


def method(model: TableModel) -> str:
    """Return the kind of fit, such as "Relaxed lasso on the log of the target"."""
    solution = model.solution
    name = penalty_name(solution.penalty, solution.l1_ratio)
    if solution.adaptive:
        name = f"adaptive {name}"
    if solution.relaxation is not None:
        name = f"relaxed {name}"
    return name[0].upper() + name[1:] + model.target.link.mention(" on the {} of the target")


def rows(model: TableModel) -> str:
    """Return how many rows were used and dropped, and their weights."""
    weighted = f" weighted by {quoted(model.weight)}" if model.weight else ""
    dropped = f" ({model.rows_dropped:,} dropped)" if model.rows_dropped else ""
    return counted(model.rows_used, "row") + weighted + dropped


def terms_kept(model: TableModel) -> str:
    """Return "12 of 30 terms kept"."""
    coefs = model.solution.coefficients
    return f"{sum(coef != 0 for coef in coefs):,} of {counted(len(coefs), 'term')} kept"


def certificate(model: TableModel) -> str:
    """Return whether the fit is proved to be the optimum."""
    gap = f"duality gap {number(model.solution.gap, digits=2)}"
    return f"Optimum certified ({gap})" if model.solution.converged else f"NOT CONVERGED ({gap})"


def scheme(validation: Validation) -> str:
    """Return how rows were held out, such as "10 shuffled folds"."""
    column = quoted(validation.column or "")
    return {
        "shuffled": f"{validation.folds} shuffled folds",
        "grouped": f"{validation.folds} folds grouped by {column}",
        "forward": f"{counted(validation.folds, 'fold')} running forward in {column}",
    }.get(validation.scheme, validation.scheme)


def interval_level(model: TableModel) -> float | None:
    """Return the level of the interval to show: 90%, unless too few rows were held out."""
    supported = max(model.calibration.levels, default=0.0) if model.calibration else 0.0
    return next((level for level in INTERVAL_LEVELS if level <= supported), None)


def interval(model: TableModel, level: float) -> str:
    """Return the reach of an interval around its prediction, such as "-13% to +15%"."""
    return " to ".join(model.target.link.effect(end) for end in offsets(model, level))


def ranked_notes(model: TableModel) -> list[Note]:
    """Return the notes, the gravest first."""
    leading = WARNING_KINDS + EFFECT_KINDS

    def rank(note: Note) -> int:
        if note.kind in leading:
            return leading.index(note.kind)
        return len(leading) + 1 if note.kind in ROUTINE_KINDS else len(leading)

    return sorted(model.notes, key=rank)


def by_kind(notes: list[Note]) -> dict[str, list[Note]]:
    """Return the notes of each kind, in the order given."""
    kinds: dict[str, list[Note]] = {}
    for note in notes:
        kinds.setdefault(note.kind, []).append(note)
    return kinds
