"""What a column's straight terms add to the prediction, in SQL that reads the table's cell."""

from riata._export.categories import category_part
from riata._export.dates import date_part
from riata._export.dialects import Dialect, Sql
from riata._export.numbers import numeric_part
from riata._model.assessment import Numbers
from riata._model.fitted import TableModel
from riata._tables.codings import CategoricalCoding, DateCoding, NumericCoding, UsedCoding


def kept_codings(model: TableModel) -> list[UsedCoding]:
    names = set(model.kept_columns)
    return [coding for coding in model.coding.used if coding.name in names]


def column_part(
    model: TableModel,
    coding: UsedCoding,
    coefs: Numbers,
    dialect: Dialect,
    bounds: Numbers | None = None,
) -> Sql:
    """Return the part for the coefficients of the straight terms. A number is held to `bounds`."""
    coefs, absent = (coefs[:-1], coefs[-1]) if coding.missing_rows else (coefs, 0.0)
    missing = model.coding.missing + coding.missing
    match coding:
        case NumericCoding():
            return numeric_part(coding, coefs, absent, missing, dialect, bounds)
        case DateCoding():
            return date_part(coding, coefs, absent, missing, dialect)
        case CategoricalCoding():
            return category_part(coding, coefs, absent, missing, dialect)
