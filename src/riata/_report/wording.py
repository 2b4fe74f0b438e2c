"""Shares, names and tables as a reader sees them."""

import sys
import unicodedata
from collections.abc import Sequence
from itertools import zip_longest

from rich.cells import cell_len, set_cell_size

# Control characters, the marks that reverse the direction of text, and line separators.
HIDDEN_CATEGORIES = ("Cc", "Cf", "Cs", "Zl", "Zp")
# Persian, Indic scripts and emoji are spelled with these two.
JOINERS = "\N{ZERO WIDTH NON-JOINER}\N{ZERO WIDTH JOINER}"
GUTTER = "  "


def share(fraction: float) -> str:
    """Return a whole percentage that does not pass off a little as nothing."""
    return "<1%" if 0 < fraction <= 0.005 else f"{fraction:.0%}"


def visible(text: str) -> str:
    """Spell out the characters that would move the cursor, or hide or reorder other text."""
    if text.isprintable():
        return text
    return "".join(
        repr(c)[1:-1] if unicodedata.category(c) in HIDDEN_CATEGORIES and c not in JOINERS else c
        for c in text
    )


def shortened(text: str, width: int) -> str:
    """Return `visible` text in at most `width` cells, of which a Chinese character takes two.

    The middle goes, since names that begin alike tend to differ at the end.
    """
    text = visible(text)
    if cell_len(text) <= width:
        return text
    tail = set_cell_size(text[::-1], width // 3).rstrip()[::-1]
    return set_cell_size(text, width - cell_len(tail) - 2).rstrip() + ".." + tail


def printable(text: str) -> str:
    """Spell out the characters that standard output cannot encode."""
    encoding = sys.stdout.encoding or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)


def aligned(rows: Sequence[Sequence[str]], to_left: Sequence[int] = (0,)) -> list[str]:
    """Return the lines of a table. The columns `to_left` are set left, and the others right.

    The last cell of a row that is shorter than the first runs on over the columns that it lacks.
    """
    bounded = (row if len(row) == len(rows[0]) else row[:-1] for row in rows)
    widths = [max(map(cell_len, column)) for column in zip_longest(*bounded, fillvalue="")]

    def padded(column: int, cell: str) -> str:
        padding = " " * (widths[column] - cell_len(cell))
        return cell + padding if column in to_left else padding + cell

    return [GUTTER.join(padded(*cell) for cell in enumerate(row)).rstrip() for row in rows]
