"""A file's bytes, taken out of gzip, bz2, xz or zip where its first bytes show one of those."""

import atexit
import gzip
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Any

from ..messages import DataError, damaged, first_line, listed
from .file_names import COMPRESSED, is_hidden, tables_among

ZIP_START = b"PK\x03\x04"
_STARTS = {
    "gzip": (b"\x1f\x8b",),
    "bz2": tuple(b"BZh%d1AY&SY" % level for level in range(1, 10)),
    "xz": (b"\xfd7zXZ\0",),
    "zip": (ZIP_START, b"PK\x05\x06"),
}
# A workbook is a zip file too, and has one of these.
_WORKBOOK_PARTS = {"[Content_Types].xml", "xl/workbook.xml", "xl/workbook.bin", "mimetype"}


def compression_of(path: Path) -> str | None:
    """Return "gzip", "bz2", "xz" or "zip", or None for a plain file or a workbook."""
    with path.open("rb") as file:
        start = file.read(10)
    kind = next((kind for kind, starts in _STARTS.items() if start.startswith(starts)), None)
    if kind != "zip" or path.suffix.lower() == ".zip":
        return kind
    if not zipfile.is_zipfile(path):
        return None
    with zipfile.ZipFile(path) as archive:
        return kind if _WORKBOOK_PARTS.isdisjoint(archive.namelist()) else None


@contextmanager
def binary_stream(path: Path, name: str) -> Iterator[Any]:
    """Open a file's unpacked bytes. A fault met while they are read is a DataError."""
    with errors_named(name):
        match compression_of(path):
            case "gzip":
                with gzip.open(path) as stream:
                    yield stream
            case "bz2":
                import bz2  # Python is sometimes built without this module and lzma.

                with bz2.open(path) as stream:
                    yield stream
            case "xz":
                import lzma

                try:
                    with lzma.open(path) as stream:
                        yield stream
                except lzma.LZMAError as error:
                    raise damaged(name, error) from None
            case "zip":
                with zipfile.ZipFile(path) as archive, _open_member(archive, name) as member:
                    yield member
            case _:
                with path.open("rb") as file:
                    yield file


def unpacked_suffix(path: Path, name: str) -> str:
    """Return the suffix of what a file holds: ".csv" for a.csv, a.csv.gz or a zip of a.csv."""
    with errors_named(name):
        if compression_of(path) == "zip":
            with zipfile.ZipFile(path) as archive:
                return PurePosixPath(_table_member(archive, name)).suffix.lower()
    is_compressed = path.suffix.lower() in COMPRESSED
    return (Path(path.stem) if is_compressed else path).suffix.lower()


def temporary_copy(stream: IO[bytes] | Any, suffix: str = "") -> Path:
    """Copy a stream to a file that goes when the process ends."""
    folder = tempfile.mkdtemp(prefix="riata-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    path = Path(folder, f"input{suffix}")
    with path.open("wb") as copy:
        shutil.copyfileobj(stream, copy)
    return path


def _table_member(archive: zipfile.ZipFile, name: str) -> str:
    files = [member.filename for member in archive.infolist() if not member.is_dir()]
    files = [file for file in files if not is_hidden(PurePosixPath(file))] or files
    tables = tables_among(files) or files
    if not tables:
        raise DataError(f"{name} is empty.")
    if len(tables) > 1:
        raise DataError(
            f"{name} holds several files ({listed(tables)}). Unpack it, and name the file or"
            " folder to read."
        )
    return tables[0]


def _open_member(archive: zipfile.ZipFile, name: str) -> IO[bytes]:
    try:
        return archive.open(_table_member(archive, name))
    except RuntimeError as error:  # A password, or a method of compression that Python lacks.
        raise DataError(
            f"{name} cannot be unpacked ({first_line(error)}). Unpack it with another program."
        ) from None


@contextmanager
def errors_named(name: str) -> Iterator[None]:
    """Turn a fault in reading or unpacking into a DataError that names the file."""
    try:
        yield
    except (EOFError, zlib.error, zipfile.BadZipFile) as error:
        raise damaged(name, error) from None
    except OSError as error:
        # The system's errors have a number, and those of gzip and bz2 have none.
        if error.errno is None:
            raise damaged(name, error) from None
        raise DataError(f"{name} cannot be read: {error.strerror}.") from None
