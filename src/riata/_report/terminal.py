"""Lines of text for a terminal: wrapped, set in tables, and printed in colour."""

import shutil
import sys
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import click
from rich.cells import cell_len

from riata._report.wording import aligned, printable, visible

NARROWEST, WIDEST = 80, 100


@dataclass(frozen=True)
class Line:
    text: str = ""
    bold: bool = False
    colour: str | None = None


def terminal_width() -> int:
    """Return the width to write for. A file or a pipe gets the narrowest."""
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else NARROWEST
    return min(max(width, NARROWEST), WIDEST)


def wrapped(
    text: str, width: int, indent: str = "", bold: bool = False, colour: str | None = None
) -> list[Line]:
    """Return a paragraph, with hidden characters spelled out. `indent` begins its first line."""
    # textwrap counts characters, so each wide one is followed by a filler while it works.
    lines = textwrap.wrap(
        "".join(c + "\0" if cell_len(c) == 2 else c for c in visible(text)),
        width,
        initial_indent=indent,
        subsequent_indent=" " * len(indent),
        break_on_hyphens=False,
    )
    return [Line(line.replace("\0", ""), bold, colour) for line in lines]


def table(rows: Sequence[Sequence[str]], to_left: Sequence[int] = (0,)) -> list[Line]:
    """Return a table whose first row is its heading. A user's text must be `shortened` first."""
    heading, *body = aligned(rows, to_left)
    return [Line(heading, bold=True), *map(Line, body)]


def fits(lines: Iterable[Line], width: int) -> bool:
    return all(cell_len(line.text) <= width for line in lines)


def spaced(sections: Iterable[list[Line]]) -> list[Line]:
    """Join the sections that are not empty, with a blank line between each two."""
    return [line for section in sections if section for line in (Line(), *section)][1:]


def plain_text(lines: Iterable[Line]) -> str:
    return "\n".join(line.text for line in lines)


def print_lines(lines: Iterable[Line]) -> None:
    """Print in colour on a terminal, and in whatever the output can encode."""
    text = "\n".join(click.style(line.text, bold=line.bold, fg=line.colour) for line in lines)
    click.echo(printable(text))
