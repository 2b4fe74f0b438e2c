"""Telling a file's format from its first bytes and its suffix, and opening it accordingly."""

from collections.abc import Callable
from pathlib import Path

from ..messages import DataError
from .compression import ZIP_START, binary_stream, compression_of, temporary_copy, unpacked_suffix
from .excel import open_excel
from .file_names import FEATHER, JSON_LINES, PARQUET, STATISTICAL
from .pieces import Opened, ReadOptions
from .statistical_files import open_statistical
from .text_files import open_text
from .typed_files import open_feather, open_json, open_parquet

_OLD_EXCEL_START = b"\xd0\xcf\x11\xe0"
_NOT_READ = {
    **dict.fromkeys((".7z", ".rar", ".tar", ".tgz", ".zst"), "Unpack it first."),
    **dict.fromkeys((".rds", ".rda", ".rdata"), "Save the table from R with write.csv."),
    **dict.fromkeys(
        (".pkl", ".pickle", ".npy", ".npz", ".h5", ".mat", ".orc", ".avro", ".sqlite", ".db"),
        "Save the table as CSV, Parquet or Excel.",
    ),
}

Opener = Callable[[Path, str, ReadOptions], Opened]


def open_file(path: Path, name: str, options: ReadOptions) -> Opened:
    """Open a file of any format. Text is unpacked as it is read, and other formats to a copy."""
    path, suffix = path.absolute(), unpacked_suffix(path, name)
    if suffix in _NOT_READ:
        raise DataError(
            f"{name} is a {suffix} file, which Riata does not read. {_NOT_READ[suffix]}"
        )
    with binary_stream(path, name) as stream:
        if not (start := stream.read(8)):
            raise DataError(f"{name} is empty.")
        opener = _opener(start, suffix)
        if opener is not open_text and compression_of(path):
            stream.seek(0)
            path = temporary_copy(stream, suffix)
    return opener(path, name, options)


def _opener(start: bytes, suffix: str) -> Opener:
    if start.startswith(b"PAR1") or suffix in PARQUET:
        return open_parquet
    if start.startswith(b"ARROW1") or suffix in FEATHER:
        return open_feather
    if start.startswith(b'{"') or suffix in (*JSON_LINES, ".json"):
        return open_json
    if suffix in STATISTICAL:
        return open_statistical
    return open_excel if start.startswith((ZIP_START, _OLD_EXCEL_START)) else open_text
