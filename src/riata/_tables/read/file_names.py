"""What names say: which files a folder or glob stands for, and the columns in their paths."""

import glob
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath
from urllib.parse import unquote

from ..messages import DataError, Note, counted, listed
from .column_names import column_names

PARQUET = (".parquet", ".pq", ".parq")
FEATHER = (".feather", ".arrow", ".ipc")
JSON_LINES = (".jsonl", ".ndjson")
EXCEL = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
STATISTICAL = (".dta", ".sav", ".zsav", ".por", ".sas7bdat", ".xpt")
COMPRESSED = (".gz", ".bz2", ".xz", ".zip")

# A folder's table is in the first of these groups that it holds. The later ones are more often
# notes, logs and backups.
_TABLE_SUFFIXES = (
    (*PARQUET, ".csv", ".tsv", ".csv.gz", ".tsv.gz"),
    (".txt", ".txt.gz", ".dat", ".data", *EXCEL),
    (*FEATHER, *JSON_LINES, *STATISTICAL, ".jsonl.gz", ".ndjson.gz", ".bz2", ".xz", ".zip"),
)
_READ_ME = re.compile(r"(read.?me|licen[cs]e)(\.txt)?", re.IGNORECASE)
_NO_VALUE = ("", "__HIVE_DEFAULT_PARTITION__")

Keys = dict[str, str | None]


@dataclass(frozen=True)
class FoundFile:
    """A file, with the folders in the name that the user gave, and those found below that."""

    path: Path
    given_folders: tuple[str, ...] = ()
    found_folders: tuple[str, ...] = ()

    @property
    def keys(self) -> Keys:
        return folder_keys(self.given_folders + self.found_folders)


def folder_keys(folders: Iterable[str]) -> Keys:
    """Return the column and value of each folder such as shop=New%20York."""
    pairs = (folder.partition("=") for folder in folders)
    return {
        column_names([unquote(key)])[0]: None if value in _NO_VALUE else unquote(value)
        for key, sign, value in pairs
        if key and sign
    }


def find_files(name: str, notes: list[Note]) -> list[FoundFile]:
    """Return the files that the name of a file, folder or glob stands for."""
    root = Path(name).expanduser()
    if root.is_file():
        return [FoundFile(root, root.parts[:-1])]
    if root.is_dir():
        paths = [root / path for path in _tables_in(root, name, notes)]
        given = len(root.parts)
    else:
        matches = map(Path, glob.glob(str(root), recursive=True))  # noqa: PTH207
        if not (paths := [path for path in matches if path.is_file()]):
            raise DataError(
                f"No file matches {name}." if "*" in name else f"{name} does not exist."
            )
        given = next(i for i, part in enumerate(root.parts) if re.search(r"[*?[]", part))
    return [FoundFile(path, path.parts[:given], path.parts[given:-1]) for path in _in_order(paths)]


def is_hidden(path: PurePath) -> bool:
    return any(part.startswith((".", "_", "~$")) for part in path.parts)


def tables_among(names: Sequence[str]) -> list[str]:
    """Return the names that are likeliest to be the table's files."""
    names = [name for name in names if not _READ_ME.fullmatch(PurePath(name).name)]
    for suffixes in _TABLE_SUFFIXES:
        if tables := [name for name in names if name.lower().endswith(suffixes)]:
            return tables
    return []


def _tables_in(folder: Path, name: str, notes: list[Note]) -> list[str]:
    inside = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    visible = [str(path) for path in inside if not is_hidden(path)]
    if not (tables := tables_among(visible)):
        raise DataError(f"The folder {name} holds no CSV, Parquet, Excel or other table files.")
    others = [other for other in sorted(set(visible) - set(tables)) if not other.endswith(".txt")]
    if skipped := [other for other in others if tables_among([other])]:
        message = (
            f"Read {counted(len(tables), 'file')} in {name}, and skipped {listed(skipped)}."
            " Name the files, or give a glob, to read others."
        )
        notes.append(Note("layout", None, message))
    return tables


def _in_order(paths: list[Path]) -> list[Path]:
    """Sort part-2 before part-10, which is the order in which they were written."""
    return sorted(
        paths, key=lambda path: (re.sub(r"\d+", lambda n: n[0].zfill(20), str(path)), path)
    )
