"""What Riata tells the user about a table: errors that stop the work, and notes that do not."""

import re
import shlex
from collections.abc import Iterable
from dataclasses import dataclass

# A message stays on one line of a terminal however long the cell that it quotes.
LONGEST_QUOTE = 60
LONGEST_LIBRARY_ERROR = 160
MOST_LISTED = 5
# A list from which the user has to pick a name may be longer.
MOST_CHOICES = 12


class DataError(ValueError):
    """The data cannot be used as asked. The message names the place, cause and way out."""


@dataclass(frozen=True)
class Note:
    """Something a careful analyst would remark on, about one column or the whole table."""

    kind: str
    column: str | None
    message: str


def quoted(text: str) -> str:
    """Return a name or cell in quotes, shortened, with control characters spelled out."""
    if len(text) > LONGEST_QUOTE:
        text = text[: LONGEST_QUOTE - 3] + "..."
    return f'"{_printable(text)}"'


def _printable(text: str) -> str:
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def typed_flag(flag: str, argument: str) -> str:
    """Return a flag and its argument as they would be typed in a shell, on one line."""
    one_line = re.sub(r"\s", " ", argument)
    return f"{flag} {shlex.quote(_printable(one_line))}"


def missing_flag(column: str, code: str | float) -> str:
    """Return the flag that makes a word or a number missing in one column, and in no other."""
    text = code.strip() if isinstance(code, str) else str(float(code)).removesuffix(".0")
    if "," in text or text.startswith('"'):
        text = '"' + text.replace('"', '""') + '"'
    return typed_flag("--missing", f"{column}={text}")


def listed(texts: Iterable[str], most: int = MOST_LISTED) -> str:
    """Return the first few texts in quotes, and how many more there are."""
    every = list(texts)
    shown = ", ".join(quoted(text) for text in every[:most])
    return shown if len(every) <= most else f"{shown} and {len(every) - most:,} more"


def counted(count: int, noun: str) -> str:
    """Return "1 row" or "2,500 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def percent(part: float, whole: float) -> str:
    """Return a share to two figures."""
    return f"{float(f'{100 * part / whole:.2g}'):g}%"


def first_line(error: BaseException) -> str:
    """Return what a library's error says, short enough to quote."""
    return str(error).strip().partition("\n")[0][:LONGEST_LIBRARY_ERROR].rstrip(".")


def damaged(name: str, error: BaseException) -> DataError:
    return DataError(
        f"{name} is truncated or damaged ({first_line(error)}). Write or copy it again."
    )
