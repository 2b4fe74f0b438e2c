"""The names of columns: making a header's distinct, and finding the one that a user means."""

import difflib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence


def column_names(header: Iterable[object]) -> tuple[str, ...]:
    """Return trimmed, distinct names: `column_3` for an empty one, and `x_2` for a second `x`."""
    given = [
        unicodedata.normalize("NFC", str(name)).strip().strip("\ufeff") or f"column_{position}"
        for position, name in enumerate(header, start=1)
    ]
    # Polars takes * and ^a$ for patterns wherever they name a column; a space makes them literal.
    given = [f"{name} " if re.fullmatch(r"(?s)\*|\^.*\$", name) else name for name in given]
    names: dict[str, None] = {}
    reserved, copies = set(given), Counter[str]()
    for name in given:
        distinct = name
        while distinct in names or (distinct != name and distinct in reserved):
            copies[name] += 1
            distinct = f"{name}_{copies[name] + 1}"
        names[distinct] = None
    return tuple(names)


def _loose(name: str) -> str:
    """Return a name without what a new export may change: "Lot Area" is lot_area or Lot.Area."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r"(?<![\d\s_.])[\s_.]+|[\s_.]+(?![\d\s_.])", "", folded)


class NameFinder:
    """Finds a column or sheet by its name, or by that name in another case or spacing."""

    def __init__(self, names: Sequence[str]) -> None:
        self._exact = set(names)
        self._alike: dict[str, list[str]] = {}
        for name in names:
            self._alike.setdefault(_loose(name), []).append(name)

    def find(self, name: str) -> str | None:
        if name in self._exact:
            return name
        alike = self._alike.get(_loose(name), [])
        return alike[0] if len(alike) == 1 else None

    def nearest(self, name: str) -> str | None:
        close = difflib.get_close_matches(_loose(name), self._alike, n=1)
        return self._alike[close[0]][0] if close else None
