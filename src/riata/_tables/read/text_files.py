"""Opening a text file: its encoding, separator and header, found from its beginning."""

import csv
import itertools
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from ..messages import DataError, quoted
from .compression import binary_stream, compression_of
from .layout import HEAD_ROWS, Layout, find_layout, looks_like_number, usual_width
from .pieces import Opened, ReadOptions
from .text_encoding import find_encoding, not_text
from .text_rows import SPACES, TextPiece, row_reader, text_stream

_HEAD_BYTES = 1_000_000
_FEWEST_HEAD_ROWS = 16
# A name may be wrapped over a few lines. With more, it has swallowed rows.
_MOST_BREAKS_IN_A_NAME = 3
# Those that a reader of model format 1 is sure to find.
_FORMAT_1_ENCODINGS = ("utf", "cp1252", "gb")
# Text has no use for these, and pictures and archives are full of them.
_CONTROL = re.compile(r"[\x01-\x08\x0e-\x19]|\x1a\n\0")
# On a tie the earlier wins: commas and spaces also occur inside cells, and tabs seldom do.
_SEPARATORS = ("\t", ";", ",", "|", SPACES)
_SEPARATOR_NAMES = {
    "tab": "\t",
    "\\t": "\t",
    "space": SPACES,
    "whitespace": SPACES,
    "\\s+": SPACES,
}


def open_text(path: Path, name: str, options: ReadOptions) -> Opened:
    """Find a text file's encoding, separator and header from its beginning."""
    with binary_stream(path, name) as binary:
        head = binary.read(_HEAD_BYTES)
        binary.seek(0)
        encoding, notes = (
            (options.encoding, ()) if options.encoding else find_encoding(binary, name)
        )
    is_new_guess = not (options.encoding or encoding.lower().startswith(_FORMAT_1_ENCODINGS))
    above = (options.header_row or 1) - 1
    with text_stream(path, name, encoding) as stream:
        first = stream.readline()
        lines = _head(itertools.islice(itertools.chain([first], stream), above, None))
    if _CONTROL.search("".join(lines[:3])) and not options.sep:
        raise not_text(name)

    declared = re.fullmatch(r'"?sep=(.)"?[,;\s]*', first)
    if declared and not above:
        lines[0] = "\n"
    separator = _checked(options.sep or (declared[1] if declared else _find_separator(lines)))
    rows, starts = _split_rows(lines, separator, name)
    numbers = [above + start + 1 for start in starts[:-1]]
    row_names = _may_have_row_names(lines, rows, separator)
    layout = find_layout(rows, numbers, name, options.no_header, options.header_row, row_names)
    if not options.no_header:
        _check_quotes(lines[: starts[layout.start]], above + 1, layout, name)

    piece = TextPiece(path, name, encoding, separator, layout, above + starts[layout.start])
    whole_rows = [row for row in rows[layout.start :] if len(row) == len(layout.names)]
    return Opened(
        name,
        layout.names,
        (piece,),
        _estimated_rows(path, head),
        notes + layout.notes,
        separator,
        layout.header_is_data,
        layout.rows_by_name,
        layout.names[0] if layout.has_row_names else None,
        newly_read=frozenset((column, "categorical") for column in layout.names if is_new_guess),
        first_cells=dict(zip(layout.names, zip(*whole_rows, strict=True), strict=False)),
    )


def _head(lines: Iterable[str]) -> list[str]:
    """Return the lines that show the layout. A few long ones do, if they outvote the short."""
    head, size, lead = [], 0, 0
    for line in itertools.islice(lines, HEAD_ROWS):
        head.append(line)
        size += len(line)
        lead += 1 if len(line) > _HEAD_BYTES / HEAD_ROWS else -2
        if size > _HEAD_BYTES and lead >= _FEWEST_HEAD_ROWS:
            break
    return head


def _split_rows(lines: list[str], separator: str, name: str) -> tuple[list[list[str]], list[int]]:
    """Return the rows, and the index of the line on which each starts, and the next one would."""
    reader, rows, starts = row_reader(lines, separator), [], [0]
    try:
        for row in reader:
            rows.append(row)
            starts.append(reader.line_num)
    except csv.Error:
        raise not_text(name) from None
    return rows, starts


def _estimated_rows(path: Path, head: bytes) -> int | None:
    breaks = max(head.count(b"\n"), head.count(b"\r"))
    if len(head) < _HEAD_BYTES:
        return breaks
    return None if compression_of(path) else round(breaks * path.stat().st_size / len(head))


def _may_have_row_names(
    lines: Sequence[str], rows: Sequence[Sequence[str]], separator: str
) -> bool:
    """Say whether the first cells are like R's row names: quoted, rising counts, or all different.

    With commas, an extra cell is more often a decimal comma, so only 1, 2, 3 and so on will do.
    """
    if len(lines) > 2 and all(line.startswith('"') for line in lines):
        return True
    width = usual_width(rows)
    firsts = [row[0] for row in rows if row and len(row) == width]
    if separator == ",":
        return len(firsts) > 2 and firsts == [str(i + 1) for i in range(len(firsts))]
    if len(set(firsts)) < max(len(firsts), 2):
        return False
    if all(map(str.isdecimal, firsts)):
        return firsts == sorted(firsts, key=lambda count: (len(count), count))
    return not any(map(looks_like_number, firsts))


def _check_quotes(lines: Sequence[str], first: int, layout: Layout, name: str) -> None:
    """Refuse a header whose unclosed quote has swallowed the rows below it."""
    breaks = max(column.count("\n") for column in layout.names)
    if breaks > _MOST_BREAKS_IN_A_NAME or (breaks and "".join(lines).count('"') % 2):
        line = next(i for i, text in enumerate(lines, start=first) if text.count('"') % 2)
        raise DataError(f"{name}, line {line}: a quote in the header is not closed. Close it.")


def _checked(separator: str) -> str:
    separator = _SEPARATOR_NAMES.get(separator.lower(), separator)
    if len(separator.encode()) != 1 or separator in '"\r\n':
        raise DataError(f'--sep takes one character, "tab" or "space", not {quoted(separator)}.')
    return separator


def _find_separator(lines: Sequence[str]) -> str:
    """Return the separator that gives the most rows the same number of cells."""
    scores: dict[str, float] = {}
    widths: dict[str, int] = {}
    for separator in _SEPARATORS:
        if separator != SPACES and not any(separator in line for line in lines):
            continue
        try:
            rows = [row for row in row_reader(lines, separator) if any(row)]
        except csv.Error:
            continue
        width = widths[separator] = usual_width(rows)
        regular = [row for row in rows if len(row) == width]
        if width < 2 or (separator == SPACES and not _is_spaced_table(regular, rows)):
            continue
        # One column of decimal commas splits evenly too, but its header does not.
        if separator == "," and len(rows[0]) == 1 and all(map(looks_like_number, regular[0])):
            scores[";"] = scores.get(";", 0.0)
            if width == 2:
                continue
        scores[separator] = len(regular) / len(rows)
    best = max(scores, key=scores.__getitem__, default=",")
    is_aligned = all(re.search(r"\d  +[\d?-]", line) for line in lines[1:] if line.strip())
    if best == "\t" and is_aligned and scores.get(SPACES) == 1 and widths[SPACES] > widths[best]:
        return SPACES
    return best


def _is_spaced_table(regular: Sequence[Sequence[str]], rows: Sequence[Sequence[str]]) -> bool:
    """Tell columns set apart by spaces from cells that merely hold spaces."""
    has_other_separator = any(re.search(r"[;|]|,\D|\D,|,$", cell) for cell in regular[0])
    if has_other_separator and len(rows[0]) != len(regular[0]):
        return False
    has_numbers = any(re.fullmatch(r"[-+]?[0-9.,]+([eE].*)?", cell) for cell in regular[-1])
    has_header = len(rows[0]) > 1 or not any(map(looks_like_number, regular[0]))
    return has_numbers and has_header and 2 * len(regular) > len(rows)
