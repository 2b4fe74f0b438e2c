"""What the user says each column is for."""

import re
from dataclasses import dataclass, replace

from ..messages import DataError, quoted
from ..read.source import Source

_CODE_WORDS = {"zip", "zipcode", "postcode", "postal", "postalcode", "plz", "fips", "code", "邮编"}
_DURATION_WORDS = {"duration", "elapsed", "took", "taken", "spent", "length", "runtime", "wait"}
# The last word of a name such as "Row", "Sr. No." or "column_1".
_INDEX_WORDS = {
    *("index", "idx", "row", "rows", "rowname", "rownames", "rownum", "rn", "line", "column"),
    *("no", "nr", "num", "number", "sno", "sn", "serial", "seq", "sequence", "order", "position"),
    *("pos", "place", "obs", "observation", "record", "entry", "item", "case", "sample", "subject"),
    *("key", "i"),
}
# What pandas, R and SAS call a column of row numbers, and short forms of "number".
_INDEX_NAME = re.compile(r"level_\d+|X(\.\d+)?|V1|_N_|(?i:s ?/ ?no?\.?|n\.? ?[º°].*)")
_IDENTIFIER_WORDS = {"id", "pid", "uid", "uuid", "rowid", "编号", "序号"}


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
        by_name = names_a_code(name) or names_an_identifier(name)
        return name in self.categorical or name == self.group or (by_name and name != self.target)


def column_and_code(source: Source, text: str) -> tuple[str, str] | None:
    """Split COL=VALUE, if COL names a column. Either side may hold an equals sign of its own."""
    for sign in reversed(list(re.finditer("(?<=.)=", text))):
        if (column := source.names.find(text[: sign.start()])) is not None:
            return column, text[sign.end() :]
    return None


def name_words(name: str) -> list[str]:
    """Split "zipCode", "zip_code", "Zip Code" or "IDpol" into lower-case words."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=^ID)(?=[A-Z]?[a-z])", " ", name)
    return re.findall(r"[^\W\d_]+", spaced.lower())


def names_a_code(name: str) -> bool:
    words = name_words(name)
    return bool(words) and words[-1] in _CODE_WORDS and words[-2:] != ["of", "code"]


def names_a_duration(name: str) -> bool:
    return not _DURATION_WORDS.isdisjoint(name_words(name))


def names_an_index(name: str) -> bool:
    """Say whether a column that runs 1, 2, 3 is named as a numbering or a ranking would be."""
    words = name_words(name)
    if not words or _INDEX_NAME.fullmatch(name):
        return True
    return words[-1] in _INDEX_WORDS or not {"rank", "ranking"}.isdisjoint(words)


def names_an_identifier(name: str) -> bool:
    words = name_words(name)
    if words in (["index"], ["idx"], ["unnamed"], ["no"], ["index", "level"]):
        return name != "NO"  # That is nitric oxide.
    return bool(words) and not _IDENTIFIER_WORDS.isdisjoint((words[0], words[-1]))
