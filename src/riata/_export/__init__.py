"""A fitted model as one SQL SELECT over the raw columns."""

from riata._export.query import to_sql

__all__ = ["to_sql"]
