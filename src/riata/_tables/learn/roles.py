"""What the user says each column is for."""

import re
from dataclasses import dataclass, replace

from ..messages import DataError, quoted
from ..read.source import Source
from .name_hints import names_a_label


@dataclass(frozen=True)
class Roles:
    """The target, the columns to use or leave out, and the codes that mean "no value".

    `resolved` fills in `columns`, those that have to be read, and moves each code of the form
    COL=VALUE from `missing` to `column_missing`, as a column and its code.
    """

    target: str
    features: tuple[str, ...] | None = None
    exclude: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    weight: str | None = None
    group: str | None = None
    time: str | None = None
    missing: tuple[str, ...] = ()
    keep_case: tuple[str, ...] = ()
    columns: tuple[str, ...] | None = None
    column_missing: tuple[tuple[str, str], ...] = ()
    loss: str | None = None  # As `--loss` names it, or None if the target is to decide.
    positive_class: str | None = None
    exposure: str | None = None
    offset: str | None = None
    event: str | None = None
    start: str | None = None
    strata: str | None = None
    force: tuple[str, ...] = ()
    increasing: tuple[str, ...] = ()
    decreasing: tuple[str, ...] = ()

    def resolved(self, source: Source) -> "Roles":
        """Return these roles with each name as the source spells it, having checked them."""

        def find_all(names: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(dict.fromkeys(source.find(name) for name in names))

        def find(name: str | None) -> str | None:
            return None if name is None else source.find(str(name))

        codes = {str(code): column_and_code(source, str(code)) for code in self.missing}
        roles = replace(
            self,
            target=source.find(self.target),
            features=None if self.features is None else find_all(self.features),
            exclude=find_all(self.exclude),
            categorical=find_all(self.categorical),
            keep_case=find_all(self.keep_case),
            weight=find(self.weight),
            group=find(self.group),
            time=find(self.time),
            missing=tuple(code for code, pair in codes.items() if pair is None),
            column_missing=(*self.column_missing, *filter(None, codes.values())),
        )
        others = {
            "--features": roles.features or (),
            "--categorical": roles.categorical,
            "--weight": (roles.weight,),
            "--group": (roles.group,),
            "--time": (roles.time,),
        }
        for flag, names in others.items():
            if roles.target in names:
                raise DataError(f"The target {quoted(roles.target)} cannot also be in {flag}.")
        special = (roles.target, roles.weight, roles.group, roles.time)
        needed = [name for name in source.columns if name in special or not roles.left_out(name)]
        asked_for = (*special, *(roles.features or ()), *roles.categorical)
        needed += [name for name in source.spare if name in asked_for]
        return replace(roles, columns=tuple(needed))

    def own_missing(self, name: str) -> tuple[str, ...]:
        """Return the codes that mean "no value" in this column alone."""
        return tuple(code for column, code in self.column_missing if column == name)

    def missing_in(self, name: str) -> tuple[str, ...]:
        return self.missing + self.own_missing(name)

    def left_out(self, name: str) -> str | None:
        """Return why a column other than the target is no feature, or None if it may be one."""
        if name in self.exclude:
            return "named in --exclude"
        if self.features is not None and name in self.features:
            return None
        if name == self.weight:
            return "the row weights"
        if name == self.group:
            return "the groups"
        return None if self.features is None else "not in --features"

    def may_be_code(self, name: str) -> bool:
        """Say whether a column's levels are worth counting even if they are numbers."""
        is_named = names_a_label(name) and name != self.target
        return name in self.categorical or name == self.group or is_named


def column_and_code(source: Source, text: str) -> tuple[str, str] | None:
    """Split COL=VALUE, if COL names a column. Either side may hold an equals sign of its own."""
    for sign in reversed(list(re.finditer("(?<=.)=", text))):
        if (column := source.names.find(text[: sign.start()])) is not None:
            return column, text[sign.end() :]
    return None
