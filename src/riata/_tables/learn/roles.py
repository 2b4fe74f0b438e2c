"""What the user says each column is for."""

import re
from dataclasses import dataclass, replace
from itertools import chain, combinations, product

from ..flexible_terms import Side
from ..messages import DataError, quoted
from ..parse.cells import NO_LABEL
from ..read.source import Source
from .name_hints import names_a_label

# The columns that are a part of the outcome, by their flags, with why each is no feature.
_OUTCOME_PARTS = {
    "exposure": "the exposure",
    "offset": "the offset",
    "event": "the event",
    "start": "the start times",
    "strata": "the strata",
}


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
    curve: tuple[str, ...] = ()
    interact: tuple[tuple[Side, Side], ...] = ()  # As the source spells them.
    target_is_text: bool = False  # The first pass finds this out, if there is no `loss`.
    counted: frozenset[str] = frozenset()  # Columns whose spellings that pass must not pass over.

    @property
    def has_classes(self) -> bool:
        """Whether the target's cells are labels, and not numbers."""
        if self.loss is None:
            return self.target_is_text or self.target in self.categorical
        return self.loss in ("logistic", "multinomial")

    @property
    def outcome_parts(self) -> dict[str, str]:
        """The columns that complete the target, by the names of their flags."""
        names = {part: getattr(self, part) for part in _OUTCOME_PARTS}
        return {part: name for part, name in names.items() if name is not None}

    @property
    def term_lists(self) -> dict[str, tuple[str, ...]]:
        """The columns of whose terms something is asked, by their flags."""
        return {
            "--force": self.force,
            "--increasing": self.increasing,
            "--decreasing": self.decreasing,
            "--curve": self.curve,
            "--interact": tuple(side.column for sides in self.interact for side in sides),
        }

    @property
    def asked_for(self) -> tuple[str, ...]:
        """The columns that the user has named as features, in one way or another."""
        return tuple(dict.fromkeys(chain(self.features or (), *self.term_lists.values())))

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
            exposure=find(self.exposure),
            offset=find(self.offset),
            event=find(self.event),
            start=find(self.start),
            strata=find(self.strata),
            force=find_all(self.force),
            increasing=find_all(self.increasing),
            decreasing=find_all(self.decreasing),
            curve=find_all(self.curve),
            missing=tuple(code for code, pair in codes.items() if pair is None),
            column_missing=(*self.column_missing, *filter(None, codes.values())),
        )
        roles._refuse_clashes()
        if roles.features is not None:
            roles = replace(roles, features=roles.asked_for)
        parts = roles.outcome_parts.values()
        special = (roles.target, roles.weight, roles.group, roles.time, *parts)
        needed = [name for name in source.columns if name in special or not roles.left_out(name)]
        asked_for = (*special, *roles.asked_for, *roles.categorical)
        needed += [name for name in source.spare if name in asked_for]
        return replace(roles, columns=tuple(needed))

    def _refuse_clashes(self) -> None:
        """Raise if a column is named in two flags that contradict each other."""
        parts = {f"--{part}": (name,) for part, name in self.outcome_parts.items()}
        named = {
            "--features": self.features or (),
            "--categorical": () if self.has_classes else self.categorical,
            "--weight": (self.weight,),
            "--group": (self.group,),
            "--time": (self.time,),
            **parts,
            **self.term_lists,
        }
        for flag, names in named.items():
            if self.target in names:
                raise DataError(f"The target {quoted(self.target)} cannot also be in {flag}.")
        named["--exclude"] = self.exclude
        clashes = [
            *combinations(parts, 2),
            *product(parts, ["--features"]),
            *product([*parts, "--exclude", "--weight", "--group"], self.term_lists),
            # A pair could turn a direction round.
            *combinations(["--increasing", "--decreasing", "--interact"], 2),
        ]
        for first, second in clashes:
            if both := [name for name in named[first] if name and name in named[second]]:
                raise DataError(
                    f"{quoted(both[0])} cannot be in both {first} and {second}. Take it out of one."
                )

    def own_missing(self, name: str) -> tuple[str, ...]:
        """Return the codes that mean "no value" in this column alone."""
        is_label = name == self.event or (name == self.target and self.has_classes)
        has_markers = is_label and name not in self.categorical
        return self._own_codes(name) + (NO_LABEL if has_markers else ())

    def _own_codes(self, name: str) -> tuple[str, ...]:
        return tuple(code for column, code in self.column_missing if column == name)

    def missing_in(self, name: str) -> tuple[str, ...]:
        return self.missing + self.own_missing(name)

    def given_missing(self, name: str) -> tuple[str, ...]:
        """Return those of a column's codes for "no value" that the user gave."""
        return self.missing + self._own_codes(name)

    def left_out(self, name: str) -> str | None:
        """Return why a column other than the target is no feature, or None if it may be one."""
        for part, column in self.outcome_parts.items():
            if name == column:
                return _OUTCOME_PARTS[part]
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
        if name == self.target:
            return self.has_classes
        holds_labels = name in (*self.categorical, self.group, self.event, self.strata)
        return holds_labels or names_a_label(name)


def column_and_code(source: Source, text: str) -> tuple[str, str] | None:
    """Split COL=VALUE, if COL names a column. Either side may hold an equals sign of its own."""
    for sign in reversed(list(re.finditer("(?<=.)=", text))):
        if (column := source.names.find(text[: sign.start()])) is not None:
            return column, text[sign.end() :]
    return None
