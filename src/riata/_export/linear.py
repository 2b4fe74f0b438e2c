"""A linear value in SQL: the intercept, plus the parts of the columns and pairs that were kept."""

from collections.abc import Mapping, Sequence

from sqlglot import exp

from riata._export import syntax
from riata._export.columns import column_part, kept_codings
from riata._export.dialects import Dialect, Sql
from riata._export.numbers import product
from riata._export.staged_terms import StagedTerms
from riata._export.stages import Stages
from riata._model.assessment import Numbers
from riata._model.fitted import Limits, Linear, TableModel
from riata._model.limits import detrended_range


def linear_value(model: TableModel, stages: Stages) -> Sql:
    """Return the model's one linear value, before any offset.

    A straight model uses each cell in one part, and so needs no stage.
    """
    dialect, limits = stages.dialect, model.limits
    if model.coding.is_flexible:
        if limits:
            return _flexible_under_limits(model, limits, stages)
        (linear,) = linear_values(model, stages)
        return linear
    if limits:
        return _straight_under_limits(model, limits, dialect)
    coefs, slices = model.solution.coefficients, model.coding.slices
    parts = (column_part(model, c, coefs[slices[c.name]], dialect) for c in kept_codings(model))
    return _sum([_constant(model.solution.intercept), *parts], dialect)


def linear_values(model: TableModel, stages: Stages) -> list[Sql]:
    """Return the linear value of each output, from cells that are read once for all of them."""
    terms = StagedTerms(model, stages)

    def of_output(output: Linear) -> Sql:
        coefs = dict(zip(model.coding.terms, output.coefficients, strict=True))
        return _sum([_constant(output.intercept), *terms.parts(coefs)], stages.dialect)

    return [of_output(output) for output in model.outputs]


def _constant(value: float) -> Sql:
    return exp.cast(syntax.double(value), "DOUBLE")


def _straight_under_limits(model: TableModel, limits: Limits, dialect: Dialect) -> Sql:
    intercept = _constant(model.solution.intercept)
    trends, full, tame = [], [intercept], [intercept]
    for coding in kept_codings(model):
        coefs, term = model.solution.coefficients[model.coding.slices[coding.name]], coding.terms[0]
        if term in limits.trends:
            only_slope = (coefs[0], *(0.0 for _ in coefs[1:]))
            trends.append(column_part(model, coding, only_slope, dialect))
            coefs = (0.0, *coefs[1:])
        if term in limits.usual:
            full.append(column_part(model, coding, coefs, dialect, limits.utmost[term]))
            tame.append(column_part(model, coding, coefs, dialect, limits.usual[term]))
        elif any(coefs):
            full.append(part := column_part(model, coding, coefs, dialect))
            tame.append(part)
    return _limited(model, limits, trends, full, tame, dialect)


def _flexible_under_limits(model: TableModel, limits: Limits, stages: Stages) -> Sql:
    """The terms on which no limit acts are most of the query, so a stage sums them just once."""
    dialect, terms, coefs = stages.dialect, StagedTerms(model, stages), model.coefficients
    watched = {*limits.usual, *limits.trends}
    parts = terms.parts({term: coef for term, coef in coefs.items() if term not in watched})
    others = stages.add_one("others", _sum([_constant(model.solution.intercept), *parts], dialect))

    def held_to(ranges: Mapping[str, Numbers]) -> list[Sql]:
        return [
            product(coefs[term], terms.first_terms[term], dialect, bounds)
            for term, bounds in ranges.items()
            if coefs[term]
        ]

    full, tame = [others, *held_to(limits.utmost)], [others, *held_to(limits.usual)]
    trends = terms.parts({term: coefs[term] for term in limits.trends}, is_whole=False)
    return _limited(model, limits, trends, full, tame, dialect)


def _limited(
    model: TableModel,
    limits: Limits,
    trends: Sequence[Sql],
    full: Sequence[Sql],
    tame: Sequence[Sql],
    dialect: Dialect,
) -> Sql:
    """Return a log model's linear value by the rule of `Limits`, whose r is `full` and t `tame`."""
    rest, by_term, leeway = _sum(full, dialect), model.coefficients, limits.linear_leeway
    low, high = detrended_range(limits, [by_term[term] for term in limits.trends])
    if limits.usual != limits.utmost:
        anchor = _sum(tame, dialect)
        rest = dialect.fill(
            dialect.clamp,
            x=rest,
            low=dialect.fill(dialect.least, x=anchor, y=syntax.double(low)),
            high=dialect.fill(dialect.greatest, x=anchor, y=syntax.double(high)),
        )
    rest = syntax.held(rest, low - leeway, high + leeway, dialect)
    return exp.Add(this=_sum(trends, dialect), expression=rest) if trends else rest


def _sum(parts: Sequence[Sql], dialect: Dialect) -> Sql:
    # A line for each column reads far better than sqlglot's layout, with one for each bracket.
    return syntax.chained(exp.Add, [exp.Var(this=dialect.written(p) + "\n ") for p in parts])
