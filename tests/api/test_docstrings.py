"""Every public name explains its arguments and attributes, and its example is right."""

import doctest
import inspect
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import BaseEstimator

import riata
from riata._runtime.docstrings import documented, glossary
from tests.releases.interface import public_things

PUBLIC = {name: thing for name, thing in public_things().items() if callable(thing)}
each_name = pytest.mark.parametrize("name", PUBLIC)


def explained(thing):
    return set(re.findall(r"^\**(\w+) : .*\n    \S", inspect.getdoc(thing), re.MULTILINE))


def parameters(function):
    names = inspect.signature(function).parameters
    return {name for name in names if name[0] != "_"} - {"self"}


@pytest.mark.filterwarnings("ignore:.*no feature_groups")
@each_name
def test_the_example_prints_what_it_says_and_leaves_no_attribute_unexplained(
    name, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(PUBLIC[name].__doc__, {}, name, None, 0)
    failures = []
    result = doctest.DocTestRunner().run(example, out=failures.append, clear_globs=False)
    assert result.attempted
    assert not failures, "".join(failures)
    kind = PUBLIC[name]
    if inspect.isclass(kind) and issubclass(kind, BaseEstimator):
        fitted = kind().fit(np.asarray(example.globs["X"]), example.globs["y"])
        attributes = {each for each in vars(fitted) if each[-1] == "_" and each[0] != "_"}
        assert attributes <= explained(kind)


@each_name
def test_every_argument_and_member_is_explained(name):
    thing = PUBLIC[name]
    if thing is not riata.solvers.DivergenceError:
        assert parameters(thing) <= explained(thing)
    for member, value in inspect.getmembers(thing) if inspect.isclass(thing) else ():
        value = getattr(value, "fget", None) or getattr(value, "func", value)
        is_own = inspect.isroutine(value) and "riata" in (getattr(value, "__module__", "") or "")
        if is_own and member[0] != "_":
            assert value.__doc__, member
            assert parameters(value) <= explained(value), member


def test_the_site_lists_every_public_name():
    page = (Path(__file__).parents[2] / "docs/api/python.rst").read_text(encoding="utf-8")
    assert sorted(re.findall(r"^   ([\w.]+)$", page, re.MULTILINE)) == sorted(PUBLIC)


def test_an_entry_of_the_docstring_wins_over_the_last_glossary_and_that_over_the_first():
    first = glossary("a, b, c : int\n    First.")
    second = glossary("b, c : str\n    Second.")

    @documented(first, second)
    def function(a, b="x", *, c=None):
        """Do it.

        Parameters
        ----------
        c : list
            Own.
        """

    assert function.__doc__.splitlines()[4:] == [
        *("a : int", "    First."),
        *("b : str, default='x'", "    Second."),
        *("c : list, default=None", "    Own."),
    ]


def test_riata_imports_with_its_docstrings_stripped():
    program = "import riata; print(riata.Model.__doc__, riata.fit.__doc__)"
    assert subprocess.check_output([sys.executable, "-OO", "-c", program]) == b"None None\n"
