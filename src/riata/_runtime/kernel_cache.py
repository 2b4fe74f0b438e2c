"""The machine code of kernels, on disk.

Numba's own cache looks only at a kernel's file, though the code of its callees and the values of
its constants are compiled into it. That cache also raises when it is damaged or full, and reads
only folders that it can write. This one takes its place.

There is one file for each kernel, signature and processor. It starts with a checksum of the
machine code and of all that went into it, so a stale file and a damaged one are alike: the kernel
is compiled again, and the file is replaced.
"""

import hashlib
import logging
import pickle
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import llvmlite
import numba
from numba.core import caching, compiler, config, serialize
from numba.core.types.containers import BaseTuple
from numba.misc.appdirs import AppDirs

from riata._runtime.outputs import draft_of

CHECKSUM_BYTES = hashlib.sha256().digest_size


class KernelCache(caching.NullCache):  # type: ignore[misc]
    """What a kernel's dispatcher asks for machine code, before it compiles any."""

    def __init__(self, kernel: Any) -> None:
        self._kernel = kernel

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        target_context.refresh()
        for path in self._paths(sig, target_context.codegen()):
            with suppress(Exception):  # Whatever is wrong with the file, compiling will do.
                stored = path.read_bytes()
                checksum, code = stored[:CHECKSUM_BYTES], stored[CHECKSUM_BYTES:]
                if checksum == self._checksum(sig, code):
                    return compiler.CompileResult._rebuild(target_context, *pickle.loads(code))
        return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        if cres.library.has_dynamic_globals:  # It holds addresses in this process's memory.
            return
        code = serialize.dumps(cres._reduce())
        for path in self._paths(sig, cres.codegen):
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                with draft_of(path) as draft:  # Not synced to disk: the checksum finds any damage.
                    draft.write_bytes(self._checksum(sig, code) + code)
                    draft.replace(path)
            except OSError as error:
                reason = error.strerror
            else:
                return
        _say_unsaved(reason)

    def _paths(self, sig: Any, codegen: Any) -> list[Path]:
        function = self._kernel.py_func
        variant = _short_hash(f"{sig} {codegen.magic_tuple()} {sys.implementation.cache_tag}")
        name = f"{function.__module__}.{function.__name__}-{variant}.nbc"
        return [folder / name for folder in _folders(function.__globals__["__file__"])]

    def _checksum(self, sig: Any, code: bytes) -> bytes:
        return hashlib.sha256(self._fingerprint + repr(_field_names(sig)).encode() + code).digest()

    @cached_property
    def _fingerprint(self) -> bytes:
        tools = f"{numba.__version__} {llvmlite.__version__} {sys.version_info[:2]}".encode()
        parts = [tools, source_hash(__name__), *_ingredients(self._kernel, set())]
        return hashlib.sha256(b"".join(parts)).digest()


@cache
def source_hash(module_name: str) -> bytes:
    """Return the hash of a module's file, as it was at the first call."""
    module: Any = sys.modules[module_name]
    return hashlib.sha256(module.__loader__.get_data(module.__file__)).digest()


def _ingredients(value: Any, seen: set[Any]) -> Iterator[bytes]:
    """Yield all that is compiled into a kernel which uses `value`."""
    if numba.extending.is_jitted(value):
        if value not in seen:
            seen.add(value)
            function = value.py_func
            yield source_hash(function.__module__) + source_hash("riata._runtime.compiled")
            yield f"{function.__qualname__}:{function.__code__.co_firstlineno}".encode()
            for used in _values_read_by(function):
                yield from _ingredients(used, seen)
    elif callable(value):
        # An intrinsic or a named tuple. NumPy's functions are implemented by Numba itself.
        if _is_ours(getattr(value, "__module__", None) or ""):
            yield source_hash(value.__module__)
    elif not isinstance(value, ModuleType):
        yield pickle.dumps(value)


def _values_read_by(function: Any) -> list[Any]:
    """Return the values that a function names, as `CONSTANT` or `module.CONSTANT`, or holds."""
    names = _names_in(function.__code__)
    values = [function.__globals__[name] for name in names if name in function.__globals__]
    ours = [
        vars(each) for each in values if isinstance(each, ModuleType) and _is_ours(each.__name__)
    ]
    dotted = [module[name] for module in ours for name in names if name in module]
    enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
    return [*values, *dotted, *enclosed, *(function.__defaults__ or ())]


def _names_in(code: CodeType) -> list[str]:
    inner = (_names_in(each) for each in code.co_consts if isinstance(each, CodeType))
    return [*code.co_names, *(name for names in inner for name in names)]


def _is_ours(module_name: str) -> bool:
    return module_name.partition(".")[0] == "riata"


def _field_names(kinds: Any) -> list[Any]:
    """Return the fields of the named tuples among some types. Kernels read them by position."""
    tuples = (kind for kind in kinds if isinstance(kind, BaseTuple))
    return [(getattr(kind, "fields", ()), _field_names(kind)) for kind in tuples]


def _folders(source: str) -> list[Path]:
    """Return where a file's kernels may be. All are read, and the first that allows it written."""
    beside = Path(source).absolute().parent
    # Two installs must not replace each other's files.
    own = f"{beside.name}_{_short_hash(str(beside))}"
    if config.CACHE_DIR:
        return [Path(config.CACHE_DIR, own)]
    return [beside / "__pycache__", Path(AppDirs("numba", appauthor=False).user_cache_dir, own)]


def _short_hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()[:16]


@cache  # Once is enough.
def _say_unsaved(reason: str | None) -> None:
    # Not a warning, which a filter could turn into the end of the fit.
    logging.getLogger("riata").warning(
        "Riata cannot save its compiled code (%s), so the next run will compile it again. "
        "Set NUMBA_CACHE_DIR to a folder that can be written.",
        reason,
    )
