"""Docstrings in NumPy's layout, completed from entries that are written once."""

import inspect
import re
from collections import ChainMap
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeVar

Documented = TypeVar("Documented", bound=Callable[..., Any])

HEADING = re.compile(r"^([A-Z][\w ]+)\n-{3,}\n", re.MULTILINE)
ENTRY = re.compile(r"^(\S.*?)(?: : (.*))?\n((?:    .*\n)*)", re.MULTILINE)


class Entry(NamedTuple):
    kind: str
    text: str  # Indented lines.


Glossary = Mapping[str, Entry]


def glossary(text: str) -> dict[str, Entry]:
    """Return the entries of a section by name. One heading may list several names."""
    return {
        name.lstrip("*"): Entry(kind, lines)
        for names, kind, lines in ENTRY.findall(f"{text.strip()}\n")
        for name in names.split(", ")
    }


def documented(*glossaries: Glossary) -> Callable[[Documented], Documented]:
    """Complete the docstring of a function, or those of a class and its public methods.

    Each parameter gets an entry with its default: the docstring's own, or else that of the last
    glossary to have one. So does each name that stands under "Attributes" with no text.
    """
    shared = ChainMap(*map(dict, reversed(glossaries)))

    def complete(thing: Documented) -> Documented:
        parts: list[Callable[..., Any]] = [thing, *_public_methods(thing)]
        for each in parts:
            # A method may have been completed for another class. Python's -OO leaves no docstrings.
            if each.__doc__ and each not in _COMPLETED:
                each.__doc__ = _completed(each, shared)
                _COMPLETED.add(each)
        return thing

    return complete


_COMPLETED: set[Callable[..., Any]] = set()


def _public_methods(thing: Callable[..., Any]) -> list[Callable[..., Any]]:
    own = (base for base in getattr(thing, "__mro__", ()) if base.__module__.startswith("riata"))
    members = (each for base in own for name, each in vars(base).items() if name[0] != "_")
    functions = (getattr(each, "__func__", each) for each in members)
    return [each for each in functions if inspect.isfunction(each) and "riata" in each.__module__]


def _completed(thing: Callable[..., Any], shared: Glossary) -> str:
    summary, *rest = HEADING.split(inspect.cleandoc(thing.__doc__ or ""))
    sections = {"Parameters": "", **dict(zip(rest[::2], rest[1::2], strict=True))}
    own = glossary(sections["Parameters"])
    sections["Parameters"] = "".join(
        _parameter(each, own.get(name) or shared[name])
        for name, each in inspect.signature(thing).parameters.items()
        if name[0] != "_" and name not in ("self", "cls")
    )
    if "Attributes" in sections:
        sections["Attributes"] = "".join(
            _written(name, entry if entry.text else shared[name])
            for name, entry in glossary(sections["Attributes"]).items()
        )
    parts = (f"{title}\n{'-' * len(title)}\n{text}" for title, text in sections.items() if text)
    return "\n\n".join(part.rstrip() for part in (summary, *parts)) + "\n"


def _parameter(parameter: inspect.Parameter, entry: Entry) -> str:
    if parameter.kind is parameter.VAR_KEYWORD:
        return _written(f"**{parameter.name}", entry)
    if parameter.default is not parameter.empty:
        entry = entry._replace(kind=f"{entry.kind}, default={parameter.default!r}")
    return _written(parameter.name, entry)


def _written(name: str, entry: Entry) -> str:
    return f"{name} : {entry.kind}\n{entry.text}"
