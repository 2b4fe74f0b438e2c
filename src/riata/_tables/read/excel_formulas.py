"""Formulas that a program wrote and no spreadsheet has calculated, which calamine does not show."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

# A cell's row and column, from 0.
Place = tuple[int, int]

_BLOCK_BYTES = 4_000_000
_FORMULA_CELL = re.compile(
    rb'<c (?P<attributes>[^<>]*\br="(?P<column>[A-Z]{1,3})(?P<row>[0-9]{1,7})"[^<>]*)>\s*'
    rb"<f\b[^<>]*(?:/>|>[^<]*</f>)\s*(?:<v>(?P<value>[^<]*)</v>|(?P<empty><v ?/>))?"
)


def unsaved_formulas(path: Path, sheet: str) -> list[Place]:
    """Return the places of an .xlsx sheet's formulas that have no saved value.

    openpyxl saves none. XlsxWriter saves 0 for all, and asks for a calculation on opening.
    """
    try:
        with zipfile.ZipFile(path) as archive:
            workbook = ElementTree.fromstring(archive.read("xl/workbook.xml"))
            formulas = list(_formulas(archive, _sheet_part(archive, workbook, sheet)))
    except (zipfile.BadZipFile, zlib.error, KeyError, ElementTree.ParseError):
        return []  # It is a workbook of another kind.
    is_due = workbook.find("{*}calcPr[@fullCalcOnLoad='1']") is not None
    if is_due and all(value in (None, b"0") for _, value in formulas):
        return [place for place, _ in formulas]
    return [place for place, value in formulas if value is None]


def _sheet_part(archive: zipfile.ZipFile, workbook: ElementTree.Element, sheet: str) -> str:
    tabs = {tab.get("name"): tab.attrib for tab in workbook.iterfind("{*}sheets/{*}sheet")}
    link = {key.rpartition("}")[2]: value for key, value in tabs[sheet].items()}["id"]
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = {each.get("Id"): each.attrib["Target"] for each in links}[link]
    return target[1:] if target.startswith("/") else f"xl/{target}"


def _formulas(archive: zipfile.ZipFile, part: str) -> Iterator[tuple[Place, bytes | None]]:
    """Yield each formula's place and saved value. Parsing the XML would triple the time."""
    with archive.open(part) as stream:
        rest = b""
        while block := stream.read(_BLOCK_BYTES):
            rows, _, rest = (rest + block).rpartition(b"</row>")
            if b"<f" not in rows:
                continue
            for cell in _FORMULA_CELL.finditer(rows):
                has_value_tag = cell["value"] is not None or cell["empty"]
                is_empty_text = has_value_tag and b't="str"' in cell["attributes"]
                place = int(cell["row"]) - 1, _column_index(cell["column"])
                yield place, cell["value"] or (b"" if is_empty_text else None)


def _column_index(letters: bytes) -> int:
    """Return 0 for A and 26 for AA."""
    return sum((letter - ord("A") + 1) * 26**i for i, letter in enumerate(reversed(letters))) - 1
