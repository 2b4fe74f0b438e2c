"""Values that a query works out once for each row, and then uses by name."""

from collections.abc import Mapping

from riata._export import syntax
from riata._export.dialects import Dialect, Sql
from riata._tables.messages import DataError

# No table is likely to have such a column. If one does, ours comes first and hides it.
PREFIX = "riata:"


class Stages:
    """The subqueries between the table and the SELECT.

    The table's own columns stay in reach as `t`, so that any stage can read a cell, and a user can
    add a key to the SELECT.
    """

    def __init__(self, table: str, dialect: Dialect) -> None:
        self._table, self.dialect = syntax.table(table), dialect
        self._stages: list[Mapping[str, Sql]] = []

    def add(self, values: Mapping[str, Sql]) -> dict[str, Sql]:
        """Add a stage, and return what stands for each of its values from then on."""
        if not values:
            return {}
        self._stages.append({PREFIX + name: value for name, value in values.items()})
        is_lateral = self.dialect.joins_laterally
        source = _stage_name(len(self._stages)) if is_lateral else syntax.TABLE_ALIAS
        return {name: syntax.cell(PREFIX + name, source) for name in values}

    def add_one(self, name: str, value: Sql) -> Sql:
        return self.add({name: value})[name]

    def select(self, columns: Mapping[str, Sql]) -> str:
        """Return the whole query, with these columns."""
        self._check_width(len(columns))
        syntax.check_output_names(list(columns), self.dialect)
        if self.dialect.joins_laterally or not self._stages:
            source = self._joined()
        else:
            source = self._nested()
        return f"SELECT {self._listed(columns)} FROM {source}"

    def _joined(self) -> str:
        joins = (
            f"\nCROSS JOIN LATERAL (SELECT {self._listed(values)}{self.dialect.fence})"
            f" AS {_stage_name(number)}"
            for number, values in enumerate(self._stages, 1)
        )
        return self.dialect.written(self._table) + "".join(joins)

    def _nested(self) -> str:
        """Name the stages in a WITH. Brackets within brackets would overflow SQLite's parser."""
        source, named = self.dialect.written(self._table), []
        alias, fence = syntax.TABLE_ALIAS, self.dialect.fence
        for number, values in enumerate(self._stages, 1):
            name = _stage_name(number)
            named.append(
                f"\n{name} AS (SELECT {self._listed(values)}, {alias}.* FROM {source}{fence})"
            )
            source = f"{name} AS {alias}"
        return f"(WITH{','.join(named)}\nSELECT * FROM {source}) AS {alias}"

    def _listed(self, values: Mapping[str, Sql]) -> str:
        aliases = (syntax.aliased(value, name) for name, value in values.items())
        return ",\n  ".join(map(self.dialect.written, aliases))

    def _check_width(self, outputs: int) -> None:
        widths, most = [len(values) for values in self._stages], self.dialect.most_columns
        needed = max(outputs, *(widths if self.dialect.joins_laterally else [sum(widths)]), 0)
        if most is not None and needed > most:
            raise DataError(
                f"The query needs {needed:,} columns, and {self.dialect.name} allows {most:,}. "
                "Use --sql duckdb, or a model with fewer classes, columns or pairs."
            )


def _stage_name(number: int) -> str:
    return f"riata_stage_{number}"
