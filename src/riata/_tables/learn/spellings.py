"""From the spellings that the first pass counted to each column's levels."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from ..parse.cells import level_key, trimmed
from ..parse.columns import by_rule
from ..parse.level_aliases import THREE_DECIMALS
from ..parse.levels import with_keys
from .bare_numbers import ZERO_PADDED
from .profile import Profile
from .roles import Roles

# How a workbook's number with three decimals is written among text.
_WITH_ADDED_ZERO = f"^({THREE_DECIMALS})0$"


@dataclass(frozen=True)
class Spellings:
    """How the cells of each counted column are written."""

    profile: Profile
    roles: Roles
    from_workbook: bool

    def levels(self, name: str) -> dict[str, int]:
        """Return a column's levels with their rows, or nothing if they were not counted."""
        labels: dict[str, str] = {}
        levels = Counter[str]()
        if name in self._by_column:
            for key, label, count, _ in self._by_column[name].iter_rows():
                levels[labels.setdefault(key, label)] += count
        return levels

    def merged_by_case(self, name: str) -> list[list[str]]:
        """Return the spellings of each level that is written in more than one case."""
        written = self._by_column[name]
        if written["key"].n_unique() == written.height:
            return []
        cases: dict[str, set[str]] = {}
        for key, cased in written.select("key", level_key(pl.col("cell"), keep_case=True)).rows():
            cases.setdefault(key, set()).add(cased)
        return [sorted(spellings) for spellings in cases.values() if len(spellings) > 1]

    @cached_property
    def zero_padded(self) -> set[str]:
        """The columns that have a whole number with a leading zero."""
        padded = self.profile.levels.rows.filter(pl.col("cell").str.contains(ZERO_PADDED))
        return {self.profile.names[j] for j in padded["column"].unique()}

    @cached_property
    def _by_column(self) -> dict[str, pl.DataFrame]:
        """Each counted column's spellings by level key, the commonest of a level first."""
        names, levels, roles = self.profile.names, self.profile.levels.rows, self.roles
        if self.from_workbook:
            levels = levels.with_columns(pl.col("cell").str.replace(_WITH_ADDED_ZERO, "${1}"))
        groups = by_rule(
            range(len(names)), lambda j: (roles.missing_in(names[j]), names[j] in roles.keep_case)
        )
        spellings = pl.concat(
            with_keys(levels.filter(pl.col("column").is_in(alike)), missing, keep_case)
            for (missing, keep_case), alike in groups.items()
        ).drop_nulls("key")
        is_plain = pl.col("key").str.contains("^(true|false|-?[0-9]+)$")
        label = trimmed(pl.when(is_plain).then("key").otherwise("cell")).alias("label")
        ordered = spellings.select("column", "key", label, "count", "cell").sort(
            "key", "count", "label", descending=[False, True, False]
        )
        parts = ordered.partition_by("column", as_dict=True, include_key=False)
        return {names[j]: part for (j,), part in parts.items()}
