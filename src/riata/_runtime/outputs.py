"""Output files, which appear whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from riata._runtime.errors import OptionError

PathLike = str | os.PathLike[str]


def check_output(path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse, before any work, a path that cannot be written or would replace one of `inputs`."""
    place = _checked_place(path)
    if _is_device(Path(path)):
        return
    for other in map(Path, inputs):
        if other.resolve() == place or (
            other.exists() and place.exists() and other.samefile(place)
        ):
            raise OptionError(
                f"Writing {path} would overwrite {other}, which this command also uses. "
                "Choose another name."
            )
    _check_folder(path, place)


def _checked_place(path: PathLike) -> Path:
    """Return the file that a path names, unless it plainly cannot be written."""
    try:
        place = Path(path).expanduser().resolve()
    except RuntimeError as error:  # A loop of links, or the home of a user who does not exist.
        raise OptionError(f"Cannot write {path}: {str(error).rstrip('.')}.") from error
    if path == "-":
        raise OptionError("Give the name of a file to write, not -.")
    if place.is_dir():
        raise OptionError(f"{path} is a folder. Give the name of a file to write.")
    if _is_device(Path(path)):
        return place
    if not place.parent.is_dir():
        raise OptionError(f"Cannot write {path}: the folder {place.parent} does not exist.")
    if not os.access(place.parent, os.W_OK):
        raise OptionError(f"Cannot write {path}: the folder {place.parent} is read-only.")
    return place


def _check_folder(path: PathLike, place: Path) -> None:
    """Try a draft, since permissions tell nothing of a full disk, a quota or a special folder."""
    try:
        with draft_of(place) as draft, draft.open("xb", buffering=0) as file:
            file.write(b"\n")
    except OSError as error:
        raise OptionError(
            f"Cannot write {path}: no file can be made in the folder {place.parent} "
            f"({error.strerror})."
        ) from error


@contextmanager
def draft_of(place: Path) -> Iterator[Path]:
    """Yield a new name beside `place`. A file that is left under that name is removed."""
    draft = place.with_name(f".riata-{uuid.uuid4().hex}.part")
    try:
        yield draft
    finally:
        with suppress(OSError):  # It is not there, or the error that matters is on its way already.
            draft.unlink()


def _is_device(path: Path) -> bool:
    return path.exists() and not path.is_file()


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `path` only once it has been written in full.

    An error in writing it names `path`, never the draft.
    """
    place = _checked_place(path)
    with draft_of(place) as draft:
        try:
            if _is_device(Path(path)):
                with Path(path).open("wb") as device:
                    yield device
                return
            with draft.open("xb") as file:
                if place.exists():
                    shutil.copymode(place, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(place)
        except OSError as error:
            if error.errno and error.filename in (None, str(draft), str(place)):
                raise OSError(error.errno, error.strerror, os.fspath(path)) from error
            raise


def write_text(path: PathLike, text: str) -> None:
    """Write UTF-8 text atomically."""
    with replacing(path) as file:
        file.write(text.encode())
