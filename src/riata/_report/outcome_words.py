"""What a model of each loss predicts and how its effects are read, in the words of its field."""

from riata._model.fitted import TableModel
from riata._response.families import Kind
from riata._runtime.numerals import number
from riata._tables.codings import CategoricalCoding, NumericCoding
from riata._tables.messages import counted, quoted

SPAN_READING = "The size of a curve or a pair is its highest effect against its lowest."


def exposure(model: TableModel) -> NumericCoding | None:
    return model.outcome.exposure if model.outcome else None


def offset(model: TableModel) -> NumericCoding | None:
    return model.outcome.offset if model.outcome else None


def class_rows(model: TableModel) -> tuple[int, ...]:
    """Return the training rows of each class."""
    labels = model.outcome.target if model.outcome else None
    return labels.counts if isinstance(labels, CategoricalCoding) else ()


def loss(model: TableModel) -> str:
    """Return "squared loss", or "Tweedie loss (power 1.5)"."""
    target = model.target
    name = "squared" if target.loss == "squared" else target.family.title
    settings = {"power": target.power, "delta": target.delta}
    given = "".join(f" ({key} {number(value)})" for key, value in settings.items() if value)
    return f"{name} loss{given}"


def subject(model: TableModel) -> str:
    """Return the sentences that say what is modelled, or nothing if it is just the target."""
    classes, sentences = model.target.classes, []
    if len(model.outputs) > 1:
        sentences.append(f"It models the probability of each of {len(classes):,} classes.")
    elif classes:
        other, modelled = map(quoted, classes)
        sentences.append(f"It models the probability of {modelled}, as against {other}.")
    if outcome := model.outcome:
        if outcome.exposure:
            sentences.append(f"It models the rate per unit of {quoted(outcome.exposure.name)}.")
        if outcome.event:
            event = f"{quoted(outcome.event.name)} is {quoted(outcome.event.levels[-1])}"
            sentences.append(f"It models the hazard of the event that {event}.")
        if outcome.start:
            sentences.append(f"A row is at risk from {quoted(outcome.start.name)} on.")
        if outcome.strata:
            levels = counted(len(outcome.strata.levels), "level")
            sentences.append(f"{quoted(outcome.strata.name)} ({levels}) gives the strata.")
        if outcome.offset:
            scale = f" to the {linear_scale(model)}" if linear_scale(model) else ""
            sentences.append(f"{quoted(outcome.offset.name)} is added{scale} as an offset.")
    return " ".join(sentences)


def linear_scale(model: TableModel) -> str | None:
    """Return the name of the linear value, unless that is the prediction itself."""
    target = model.target
    match target.family.kind:
        case Kind.NUMBER:
            return target.link.noun
        case Kind.CLASSES:
            return "class's score" if len(model.outputs) > 1 else "log odds"
        case Kind.AMOUNT:
            return "log rate" if exposure(model) else "log mean"
        case Kind.SURVIVAL:
            return "log hazard"


def baseline(model: TableModel) -> str:
    """Return what the model is compared with, such as "always the mean"."""
    if offset(model):
        is_survival = model.target.family.kind is Kind.SURVIVAL
        return "the offset alone" if is_survival else "a constant and the offset"
    return "the same rate for all" if exposure(model) else model.target.family.baseline


def scores_reading(model: TableModel) -> str:
    """Return what a reader from another field needs in order to read the scores."""
    match model.target.family.kind:
        case Kind.NUMBER:
            return ""
        case Kind.CLASSES if len(model.outputs) > 1:
            return "Log loss judges the probabilities, and lower is better."
        case Kind.CLASSES:
            other, modelled = map(quoted, model.target.classes)
            return (
                "Log loss and the Brier score judge the probabilities, and lower is better. "
                f"AUC is how often a row of {modelled} is ranked above one of {other}."
            )
        case Kind.AMOUNT:
            return "Lower deviance is better. D² is the share of it that the columns remove."
        case Kind.SURVIVAL:
            alike = " of one stratum" if model.strata else ""
            return (
                f"Concordance is how often, of two rows{alike}, the one whose event came first "
                "had the higher predicted hazard."
            )


def effect_heading(model: TableModel) -> str:
    """Return "Effect", "Odds ratio" or the like."""
    return (model.target.family.ratio or "effect").capitalize()


def reading(model: TableModel) -> str:
    """Return how to read an effect that is a ratio."""
    match model.target.family.kind:
        case Kind.NUMBER:
            return ""
        case Kind.CLASSES if len(model.outputs) > 1:
            return "A ratio multiplies the odds of the most favoured class over the least."
        case Kind.CLASSES:
            what = f"the odds of {quoted(model.target.classes[-1])}"
        case Kind.AMOUNT if exposure(model):
            what = "the expected rate"
        case Kind.AMOUNT:
            what = f"the expected {'count' if model.target.loss == 'poisson' else 'amount'}"
        case Kind.SURVIVAL:
            what = "the hazard at every time"
    return f"A ratio multiplies {what}: 1 is no change, 1.2 is 20% more."


def prediction_steps(model: TableModel) -> str:
    """Return how the linear value is made a prediction, as a clause that follows its formula."""
    target = model.target
    added = ", plus the offset" if offset(model) else ""
    match target.family.kind:
        case Kind.NUMBER:
            verb = target.link.inverse_verb
            return f"{added}, then {verb}" if verb else added
        case Kind.CLASSES if len(model.outputs) > 1:
            return ", taken for each class and turned into probabilities by the softmax"
        case Kind.CLASSES:
            return f"{added}, then turned from log odds into a probability"
        case Kind.AMOUNT:
            scaled = " and multiplied by the exposure" if exposure(model) else ""
            return f"{added}, then exponentiated{scaled}"
        case Kind.SURVIVAL:
            return f"{added}, then exponentiated: a hazard relative to the average training row's"


def nothing_kept(model: TableModel) -> str:
    """Return what follows when no column has an effect."""
    parts = {"exposure": exposure(model), "offset": offset(model)}
    given = " and ".join(name for name, coding in parts.items() if coding)
    apart = f", but for its {given}" if given else ""
    return f"The penalty removed every column: each prediction is the same{apart}."
