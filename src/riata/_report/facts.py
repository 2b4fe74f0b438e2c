"""The sentences and the order of notes that the summary and the report share."""

from riata._model.assessment import Scores
from riata._model.fitted import Contender, TableModel, Validation
from riata._response.families import Kind
from riata._response.metrics import Metric
from riata._runtime.numerals import number, short_of_one
from riata._tables.messages import Note, counted, listed, quoted

# A note of this kind says that another loss would suit the target, so it stands under the title.
LOSS_KIND = "loss"
# Notes of these kinds put the whole fit in doubt, so they come first, in this order.
WARNING_KINDS = ("leakage", "baseline", "convergence", "sentinel", "rare-class", "test")
# Notes of these kinds say how to read the effects, so they come next, and beside the effects.
EFFECT_KINDS = ("separation", "direction", "correlated")
# Notes of these kinds say whether curves help, which may matter more than anything in the data.
ADVICE_KINDS = ("bends", "flexible")
# Notes of these kinds tell of routine tidying, so they come last.
ROUTINE_KINDS = ("search", "missing")
# Among the notes on new rows, these are the warnings.
TEST_WARNING_KINDS = ("worse", "latest-wins", "unknown-label", "coverage", "baseline")
UNDEFINED = "n/a"
INTERVAL_LEVELS = (0.9, 0.8, 0.5)


def penalty_name(name: str, l1_ratio: float) -> str:
    """Return "lasso", "group lasso", "ridge" or "elastic net (L1 share 0.5)"."""
    share = short_of_one(l1_ratio, 3).rstrip("0").rstrip(".")
    return name.replace("elastic-net", f"elastic net (L1 share {share})")


def contender_name(model: TableModel, tried: Contender) -> str:
    kind = "group " if model.solution.whole_columns else ""
    name = penalty_name(kind + tried.penalty, tried.l1_ratio)
    # The stage of pairs keeps the curves, if there was a stage of those.
    stages = {each.terms for each in model.validation.contenders} if model.validation else set()
    if tried.terms == "pairs" and "curves" in stages:
        return f"{name} with curves and pairs"
    return f"{name} with {tried.terms}" if tried.terms else name


def chosen_contender(model: TableModel) -> Contender | None:
    """Each stage of `--flexible` tries the same penalties, so the scores must tell them apart."""
    validation, solution = model.validation, model.solution
    if validation is None:
        return None
    chosen = solution.penalty, solution.l1_ratio, model.target.transform
    return min(
        (c for c in validation.contenders if (c.penalty, c.l1_ratio, c.transform) == chosen),
        key=lambda c: (c.scores != validation.scores, abs(c.alpha - solution.alpha)),
        default=None,
    )


def method(model: TableModel) -> str:
    """Return the kind of fit, such as "Relaxed lasso on the log of the target"."""
    name = penalty_name(model.solution.method, model.solution.l1_ratio)
    return name[0].upper() + name[1:] + model.target.link.mention(" on the {} of the target")


def rows(model: TableModel) -> str:
    """Return how many rows were used and dropped, and their weights."""
    weighted = f" weighted by {quoted(model.weight)}" if model.weight else ""
    dropped = f" ({model.rows_dropped:,} dropped)" if model.rows_dropped else ""
    return counted(model.rows_used, "row") + weighted + dropped


def count_kept(model: TableModel) -> str:
    """Return "12 of 30 terms kept", or the same of columns if they were chosen whole.

    Of many classes, a term is kept if any of them has it. A flexible model has dropped its idle
    terms, so it counts columns, curves and pairs.
    """
    coding = model.coding
    if model.solution.whole_columns or coding.is_flexible:
        kept = f"{len(model.kept_columns):,} of {counted(len(coding.used), 'column')} kept"
        counts = {"curve": sum(each.is_curved for each in coding.used), "pair": len(coding.pairs)}
        shapes = " and ".join(counted(count, noun) for noun, count in counts.items() if count)
        return f"{kept}, with {shapes}" if shapes else kept
    terms = list(zip(*(output.coefficients for output in model.outputs), strict=True))
    return f"{sum(map(any, terms)):,} of {counted(len(terms), 'term')} kept"


def _constrained(model: TableModel) -> dict[str, tuple[str, ...]]:
    solution = model.solution
    return {
        "forced": solution.forced,
        "increasing": solution.increasing,
        "decreasing": solution.decreasing,
    }


def constraint(model: TableModel, column: str) -> str:
    """Return what was asked of a column's effect, such as "forced, increasing", or nothing."""
    return ", ".join(word for word, columns in _constrained(model).items() if column in columns)


def constraints(model: TableModel) -> str:
    """Return the sentences that name the forced columns and the fixed directions, if any."""
    leads = {"forced": "Forced in, with no penalty"}
    return " ".join(
        f"{leads.get(word, f'Held {word}')}: {listed(columns)}."
        for word, columns in _constrained(model).items()
        if columns
    )


def removed_by(model: TableModel) -> str:
    """Return the heading of the columns that have no effect."""
    directed = {*model.solution.increasing, *model.solution.decreasing}
    is_either = bool(directed - set(model.kept_columns))
    return "Removed by the penalty" + (" or a fixed direction" if is_either else "")


def score(metric: Metric, scores: Scores) -> str:
    return metric.text(scores[metric.key]) if metric.key in scores else UNDEFINED


def scores_text(model: TableModel, scores: Scores) -> list[str]:
    """Return the value of each of the model's metrics, as text."""
    return [score(metric, scores) for metric in model.target.family.metrics]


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


def interval_noun(model: TableModel) -> str:
    """Return what `--interval` gives."""
    return "set of labels" if model.target.family.kind is Kind.CLASSES else "prediction interval"


def loss_notes(model: TableModel) -> list[Note]:
    return [note for note in model.notes if note.kind == LOSS_KIND]


def ranked_notes(model: TableModel) -> list[Note]:
    """Return the notes, the gravest first, but for the `loss_notes`."""
    leading = WARNING_KINDS + EFFECT_KINDS + ADVICE_KINDS

    def rank(note: Note) -> int:
        if note.kind in leading:
            return leading.index(note.kind)
        return len(leading) + 1 if note.kind in ROUTINE_KINDS else len(leading)

    return sorted((note for note in model.notes if note.kind != LOSS_KIND), key=rank)


def by_kind(notes: list[Note]) -> dict[str, list[Note]]:
    """Return the notes of each kind, in the order given."""
    kinds: dict[str, list[Note]] = {}
    for note in notes:
        kinds.setdefault(note.kind, []).append(note)
    return kinds
