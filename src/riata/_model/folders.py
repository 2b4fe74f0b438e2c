"""Folders are private, so what goes into a model file or a report names a file without them."""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import PurePath

from riata._tables.messages import Note
from riata._tables.read.source import Source


def named_paths(source: Source) -> frozenset[str]:
    """Return the paths by which a message may name a table, its files or their folders."""
    folders = (str(folder) for path in source.paths for folder in path.parents)
    return frozenset([source.name, *(file.name for file in source.by_file()), *folders])


def file_name(path: str) -> str:
    return PurePath(path).name or path


def without_folders(text: str, paths: Collection[str]) -> str:
    """Return a message with each of these paths cut down to its last part."""
    found = [path for path in paths if path in text and file_name(path) != path]
    longest_first = "|".join(map(re.escape, sorted(found, key=len, reverse=True)))
    return re.sub(longest_first, lambda path: file_name(path[0]), text) if found else text


def notes_without_folders(notes: Iterable[Note], paths: Collection[str]) -> tuple[Note, ...]:
    return tuple(replace(note, message=without_folders(note.message, paths)) for note in notes)
