import errno
import importlib
import io
import os
import sys
from pathlib import Path

import numba
import pytest

import riata
from riata._runtime import compiled, kernel_cache, lanes, progress

SOURCES = {
    "constants": """
from typing import NamedTuple
NAMED, DOTTED = 10, 100
class Pair(NamedTuple):
    first: int
    second: int
""",
    "callee": """
from riata._runtime.compiled import subkernel
from riata.made_constants import NAMED
@subkernel
def inner(x):
    return x + NAMED
""",
    "caller": """
from riata import made_constants
from riata._runtime.compiled import kernel
from riata._runtime.lanes import zero_lanes
from riata.made_callee import inner
@kernel
def outer(pair):
    zero_lanes()
    return inner(pair.first) + made_constants.DOTTED
""",
}


class Install:
    """Three modules of Riata's, which each `run` imports anew, as a new process would."""

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        for name, source in SOURCES.items():
            (folder / f"made_{name}.py").write_text(source)

    def edit(self, name, old, new):
        (self.folder / f"made_{name}.py").write_text(SOURCES[name].replace(old, new))

    def forget(self):
        kernel_cache.source_hash.cache_clear()
        for name in SOURCES:
            sys.modules.pop(f"riata.made_{name}", None)
            vars(riata).pop(f"made_{name}", None)

    def imported(self):
        self.forget()
        return importlib.import_module("riata.made_caller")

    def run(self, caller=None):
        caller = caller or self.imported()
        value = caller.outer(caller.made_constants.Pair(first=1, second=2))
        return value, "loaded" if caller.outer.stats.cache_hits else "compiled"

    def files(self):
        return list(self.folder.parent.rglob("*.nbc"))


@pytest.fixture
def install(tmp_path, monkeypatch):
    install = Install(tmp_path / "install")
    monkeypatch.setattr(riata, "__path__", [*riata.__path__, str(install.folder)])
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "home"))
    assert install.run() == (111, "compiled")
    yield install
    install.forget()


def refuse_writes(monkeypatch, under, number):
    """Permissions do not stop root, so the refusal is made here."""
    write_bytes = Path.write_bytes

    def refusing(path, content):
        if not path.is_relative_to(under):
            return write_bytes(path, content)
        write_bytes(path, content[:10])
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr(Path, "write_bytes", refusing)


@pytest.mark.parametrize(
    ("name", "old", "new", "expected"),
    [
        ("caller", "+ made", "- made", -89),
        ("callee", "x + NAMED", "x - NAMED", 91),
        ("constants", "10, 100", "20, 100", 121),
        ("constants", "10, 100", "10, 200", 211),
        ("constants", "first: int\n    second", "second: int\n    first", 111),
    ],
)
def test_an_upgrade_runs_the_new_code(install, name, old, new, expected):
    install.edit(name, old, new)
    assert install.run() == (expected, "compiled")
    assert install.run() == (expected, "loaded")
    assert len(install.files()) == 1


@pytest.mark.parametrize("module", [compiled, lanes])
def test_new_options_or_intrinsics_are_compiled_in(install, module, tmp_path, monkeypatch):
    (tmp_path / "upgraded.py").write_text("# Another version.")
    monkeypatch.setattr(module, "__file__", str(tmp_path / "upgraded.py"))
    assert install.run() == (111, "compiled")


def test_a_program_that_outlives_an_upgrade_does_not_pass_its_code_off_as_new(install):
    install.files()[0].unlink()
    running = install.imported()
    install.edit("callee", "x + NAMED", "x - NAMED")
    assert install.run(running) == (111, "compiled")
    assert install.run() == (91, "compiled")


def test_a_change_that_no_kernel_reads_compiles_nothing(install):
    install.edit("constants", "class", "UNUSED = 1\nclass")
    assert install.run() == (111, "loaded")


def test_a_damaged_file_is_replaced(install):
    (file,) = install.files()
    whole = file.read_bytes()
    flipped = bytearray(whole)
    flipped[len(whole) // 3] ^= 1
    for damaged in (b"", whole[:-100], flipped):
        file.write_bytes(damaged)
        assert install.run() == (111, "compiled")
    assert install.run() == (111, "loaded")


def test_a_full_disk_is_named_once_and_ends_nothing(install, tmp_path, monkeypatch, caplog):
    install.files()[0].unlink()
    refuse_writes(monkeypatch, tmp_path, errno.ENOSPC)
    kernel_cache._say_unsaved.cache_clear()
    assert [install.run(), install.run()] == [(111, "compiled")] * 2
    assert caplog.text.count(os.strerror(errno.ENOSPC)) == 1
    assert not list(tmp_path.rglob("*.part"))


def test_a_read_only_install_is_read_and_new_code_goes_home(install, tmp_path, monkeypatch):
    refuse_writes(monkeypatch, install.folder, errno.EROFS)
    assert install.run() == (111, "loaded")
    install.edit("callee", "x + NAMED", "x - NAMED")
    assert [install.run(), install.run()] == [(91, "compiled"), (91, "loaded")]
    assert list((tmp_path / "home").rglob("*.nbc"))


def test_a_chosen_folder_is_the_only_one(install, tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "chosen"))
    assert [install.run(), install.run()] == [(111, "compiled"), (111, "loaded")]
    assert list((tmp_path / "chosen").rglob("*.nbc"))


def test_compiling_is_announced_once_and_loading_never(install, monkeypatch):
    monkeypatch.setattr(progress.compilation, "_announced", False)
    stream = io.StringIO()
    with progress.Progress(stream).announcing_compilation():
        install.run()
        numba.njit(lambda: 0)()  # The user's own.
        assert not stream.getvalue()
        install.files()[0].unlink()
        install.run()
    assert stream.getvalue() == progress.COMPILING + "\n"
