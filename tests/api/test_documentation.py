import re
from pathlib import Path

import matplotlib
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose

import riata


def test_the_examples_on_the_api_page_run(tmp_path, monkeypatch, capsys):
    page = (Path(__file__).parents[2] / "docs/reference/arrays.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    matplotlib.use("agg")
    names = {}
    for example in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(example, names)
    pyplot.close("all")
    printed = capsys.readouterr().out.splitlines()
    for line in ("(100,) (100, 10) (442, 100)", "[2 3]", "(3, 3) [False  True False]"):
        assert line in printed
        assert f"# {line}" in page
    whole = riata.fit_path(names["X"], names["y"], standardize=True)
    assert_allclose(names["path"].coefs, whole.coefs, 1e-8)


@pytest.mark.parametrize("name", ["losses.md", "groups.md"])
def test_the_example_on_a_page_prints_what_it_says(name, capsys):
    page = (Path(__file__).parents[2] / "docs/reference" / name).read_text(encoding="utf-8")
    (example,) = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    exec(example, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"print\(.*# (.*)", example)
