"""What to try: every penalty on every scale of the target, each with its alphas."""

import math
from dataclasses import dataclass, replace

import numpy as np

from riata._design import Design
from riata._model.fitted import Target
from riata._objective import Groups, Penalty, Terms
from riata._path import Fits, Settings, alpha_grid
from riata._response.families import DEFAULT_POWER, Kind, family_of
from riata._response.links import IDENTITY, LINKS
from riata._runtime.arrays import Floats, Mask
from riata._selection.curve import Curve
from riata._selection.search import Choice
from riata._selection.trial import Candidate
from riata._tables.codings import CategoricalCoding
from riata._tables.learn.learned_table import LearnedTable
from riata._tables.messages import DataError, missing_flag, quoted
from riata._workflow.constraints import constrained
from riata._workflow.options import FitOptions

# Neighbouring alphas are then about 20% apart, and the error is flat on that scale.
ALPHAS_PER_DECADE = 12
# How far the path falls with at most so many rows to a term. More rows make the best alpha smaller.
DECADES_OF_ALPHA = ((1, 2), (20, 3), (math.inf, 4))
# The standard error of a squared error takes the target to the fourth power.
LARGEST_TARGET = 1e60
# No true log of a rate, of odds or of a hazard is this large.
LARGEST_LOG_OFFSET = 100


def targets_to_try(learned: LearnedTable, options: FitOptions) -> tuple[Target, ...]:
    """Return the target on each scale that cross-validation should judge."""
    column, loss = learned.outcome.target, learned.loss
    if isinstance(column, CategoricalCoding):
        return (Target(column.name, IDENTITY.name, 0.0, 1.0, loss, column.levels),)
    if max(-column.low, column.high) > LARGEST_TARGET:
        raise DataError(
            f"{quoted(column.name)} holds numbers beyond {LARGEST_TARGET:g}. Rescale it."
        )
    if loss != "squared":
        _check_offset(learned)
        power = float(options.power or DEFAULT_POWER) if loss == "tweedie" else None
        return (Target(column.name, IDENTITY.name, column.low, column.high, loss, power=power),)
    if options.transform != "auto":
        links = [LINKS[options.transform]]
    elif options.alpha is not None or learned.outcome.offset:
        # Either is in the units of the target, and so settles the scale.
        links = [IDENTITY]
    else:
        links = [link for link in LINKS.values() if column.low > link.lower_bound]
    if column.low <= links[0].lower_bound:
        raise DataError(
            f"--transform {links[0].name} needs a target above zero, but {quoted(column.name)} "
            f"goes down to {column.low:g}. Use --transform none, or "
            f"{missing_flag(column.name, column.low)} if that value is a code."
        )
    return tuple(Target(column.name, link.name, column.low, column.high) for link in links)


def _check_offset(learned: LearnedTable) -> None:
    offset = learned.outcome.offset
    if offset is None or family_of(learned.loss).kind is Kind.NUMBER:
        return
    furthest = max(offset.low, offset.high, key=abs)
    if abs(furthest) > LARGEST_LOG_OFFSET:
        raise DataError(
            f"--offset is added to a log, but {quoted(offset.name)} goes to {furthest:,.6g}. Give "
            "its log or, if it is the time or size at risk of a count, pass it as --exposure."
        )


def stacked(targets: tuple[Target, ...], y: Floats) -> Floats:
    """Return y on the scale of each target, one to a column."""
    return np.column_stack([LINKS[target.transform].apply(y) for target in targets])


@dataclass(frozen=True)
class Entry:
    """One penalty, on one scale of the target, with the alphas to try."""

    penalty: str
    target: Target
    candidate: Candidate


def decades_of_alpha(learned: LearnedTable) -> int:
    """Flexible terms are not counted: they are many, but much alike, and need as small an alpha."""
    rows_per_term = learned.rows_used / sum(len(c.straight.terms) for c in learned.coding.used)
    return next(span for most, span in DECADES_OF_ALPHA if rows_per_term <= most)


def penalties_to_try(
    learned: LearnedTable, design: Design, options: FitOptions, y_scale: float, barred: Mask | None
) -> dict[str, Penalty]:
    """Return them by name, simplest first. `y_scale` is the spread of a linear value's target.

    `barred` is as from `Table.barred_in`.
    """
    coding, ratios, penalties = learned.coding, options.penalties, {}
    if coding.is_flexible and len(ratios) > 1:  # Only the lasso chooses among the bends.
        ratios = {"lasso": ratios["lasso"]}
    groups = Groups(joins_outputs=options.whole_columns and learned.loss == "multinomial")
    for name, l1_ratio in ratios.items():
        if name == "elastic-net" and len(ratios) > 1:
            l1_ratio = _even_mix(y_scale)
        # Only for squared loss does ridge follow scikit-learn, in weighing against the sum.
        against_sum = name == "ridge" and learned.loss == "squared"
        plain = Penalty(l1_ratio, against_sum, options.standardize, groups=groups)
        whole, *by_fold = (
            constrained(plain, coding, design, options, own)
            for own in ([None] if barred is None else barred)
        )
        penalties[name] = replace(whole, by_fold=tuple(by_fold))
    return penalties


def entries_for(
    design: Design,
    learned: LearnedTable,
    targets: tuple[Target, ...],
    options: FitOptions,
    barred: Mask | None,
) -> list[Entry]:
    """Return what to try for squared loss, simplest first, so that a tie goes to the simpler."""
    decades = decades_of_alpha(learned)
    entries = []
    for column, target in enumerate(targets):
        y_scale = float(design.y_scales[column])
        for name, penalty in penalties_to_try(learned, design, options, y_scale, barred).items():
            if options.alpha is None:
                alphas = _alphas(design, penalty, decades, column)
            else:
                alphas = np.array([float(options.alpha)])
            # Every solver has the same optimum, so the fastest one does the choosing.
            entries.append(Entry(name, target, Candidate(Settings(penalty), alphas, column)))
    return entries


def _even_mix(y_scale: float) -> float:
    """Return the l1_ratio that mixes the two penalties about evenly, whatever the target's units.

    The L1 term grows with those units and the L2 term with their square. At 0.5, a price in
    dollars would get what is in effect ridge.
    """
    rounded = float(f"{y_scale:.0e}")
    return rounded / (1 + rounded)


def terms_apart(penalty: Penalty, design: Design, target: int = 0) -> Terms:
    """Return the penalty as if without groups, to tell how far its grid must fall.

    A group's weight only makes up for its size, and the best alpha is no smaller for it.
    """
    return replace(penalty, groups=Groups()).terms(design, target)


def unlike_decades(strengths: Floats) -> int:
    """Return the powers of ten between the most and the least that a column is penalised."""
    penalised = strengths[strengths > 0]
    return round(math.log10(penalised.max() / penalised.min())) if len(penalised) else 0


def _alphas(design: Design, penalty: Penalty, decades: int, target: int) -> Floats:
    """Return a grid that falls until the penalty has faded by `decades`, on every column.

    That is further when columns are penalised in unlike units, or the L2 term outweighs the L1.
    """
    terms = terms_apart(penalty, design, target)
    if terms.l1.any():
        top = alpha_grid(design, penalty, 1, target=target)[0]
        decades += max(unlike_decades(terms.l1), round(math.log10(max(top * terms.l2.max(), 1))))
    return alpha_grid(design, penalty, ALPHAS_PER_DECADE * decades + 1, 10.0**-decades, target)


@dataclass(frozen=True)
class Finalist:
    """An entry at its chosen alpha, which is at `index` among those that were tried."""

    entry: Entry
    index: int = 0
    curve: Curve | None = None  # None if there was one alpha.
    path: Fits | None = None  # Its fit to every row, if the search has made one.
    relaxation: float | None = None

    @classmethod
    def of(cls, entry: Entry, choice: Choice, rule: str) -> "Finalist":
        trial, index = choice.trial, choice.curve.index(rule)
        return cls(
            replace(entry, candidate=trial.candidate),
            index,
            choice.curve if len(choice.curve.alphas) > 1 else None,
            trial.path,
            None if trial.blends is None else float(trial.blends[index]),
        )

    @property
    def alpha(self) -> float:
        return float(self.entry.candidate.alphas[self.index])
