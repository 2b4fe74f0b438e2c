"""The likeliest label and each class's probability, in SQL."""

from collections.abc import Sequence

from sqlglot import exp

from riata._export import syntax
from riata._export.dialects import Sql
from riata._export.stages import Stages
from riata._model.fitted import TableModel
from riata._model.prediction.columns import PREDICTION, Request

# A sum that has overflowed gives no prediction.
FINITE = "CASE WHEN ABS(x) < 1e308 THEN x END"


def class_columns(model: TableModel, linear: Sequence[Sql], stages: Stages) -> dict[str, Sql]:
    """Return the softmax of a linear value for each class. A logistic model's first is 0.

    With the greatest taken from each, the weights lie in [0, 1] and the likeliest class has 1.
    If any linear value is NULL, so is their total, and with it every column.
    """
    dialect, target = stages.dialect, model.target
    linear = list(stages.add({f"linear {k}": value for k, value in enumerate(linear)}).values())
    greatest = stages.add_one("greatest", dialect.fill(FINITE, x=syntax.greatest(linear, dialect)))
    below = (dialect.fill("x - y", x=value, y=greatest) for value in linear)
    unscaled = (dialect.fill(target.link.inverse_sql, x=value) for value in below)
    weights = stages.add({f"weight {k}": value for k, value in enumerate(unscaled)}).values()
    total = stages.add_one("total", syntax.chained(exp.Add, [each.copy() for each in weights]))

    shares = {
        label: dialect.fill("x / y", x=weight, y=total)
        for label, weight in zip(target.classes, weights, strict=True)
    }
    # CASE takes the first that matches, as `predict` does on a tie.
    likeliest = syntax.case(
        [(share.copy(), syntax.text(label)) for label, share in shares.items()],
        of=dialect.fill("1 / x", x=total),
    )
    names = Request(model).probability_names
    return {PREDICTION: likeliest} | dict(zip(names, shares.values(), strict=True))
