"""Run the code of the guides. `python -m tools.guides` rewrites their outputs and pictures.

A guide runs from top to bottom, in an empty folder:

- An `sh` block has `riata` commands, whose output is not shown.
- A `console` block has one, after `$ `, and then its output.
- A `python` block's output is in the `text` block that follows it.
- An output that ends in a line of `...` is cut there.
- A picture under `images/guides` is of the figure that the code drew last.
"""

import contextlib
import io
import re
import shlex
import sys
import tempfile
from pathlib import Path

import matplotlib
from click.testing import CliRunner
from matplotlib import pyplot

from riata._cli import main

GUIDES = sorted((Path(__file__).parents[1] / "docs" / "guides").glob("*.md"))
PART = re.compile(
    r"^```(?P<language>\w+)\n(?P<body>.*?)^```$|\]\((?P<picture>\.\./images/guides/.*?)\)",
    re.MULTILINE | re.DOTALL,
)
CUT = "...\n"
STYLE = {"figure.figsize": (6.4, 3.6), "figure.constrained_layout.use": True, "savefig.dpi": 110}


class _Run:
    def __init__(self, guide: Path, saves_pictures: bool) -> None:
        self._guide, self._saves_pictures = guide, saves_pictures
        self._names: dict[str, object] = {}
        self._printed = ""

    def refreshed(self, part: re.Match[str]) -> str:
        """Run a part of the page, and return it with today's output."""
        if part["picture"]:
            self._take_picture(self._guide.parent / part["picture"])
            return part[0]
        language, body = part["language"], part["body"]
        if language == "sh":
            for command in body.splitlines():
                _output_of(command)
        elif language == "console":
            command, shown = body.split("\n", 1)
            body = f"{command}\n{_cut_like(shown, _output_of(command.removeprefix('$ ')))}"
        elif language == "python":
            with contextlib.redirect_stdout(io.StringIO()) as printed:
                exec(body, self._names)
            self._printed = printed.getvalue()
        elif language == "text":
            body = _cut_like(body, self._printed)
        return f"```{language}\n{body}```"

    def _take_picture(self, path: Path) -> None:
        if not pyplot.get_fignums():
            raise ValueError(f"{self._guide.name} draws nothing before {path.name}.")
        if self._saves_pictures:
            pyplot.savefig(path)
        pyplot.close("all")


def _output_of(command: str) -> str:
    program, *arguments = shlex.split(command, comments=True)
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    if program != "riata" or result.exit_code:
        raise ValueError(f"{command} failed: {result.stderr}")
    return result.stdout


def _cut_like(shown: str, output: str) -> str:
    if not shown.endswith(CUT):
        return output
    return "".join(output.splitlines(keepends=True)[: shown.count("\n") - 1]) + CUT


def refreshed(guide: Path, saves_pictures: bool = False) -> str:
    """Return the text of a guide, with the outputs that its code gives today."""
    text = guide.read_text(encoding="utf-8")
    matplotlib.use("agg")
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.chdir(folder),
        matplotlib.rc_context(STYLE),
    ):
        return PART.sub(_Run(guide, saves_pictures).refreshed, text)


if __name__ == "__main__":
    for each in [Path(name).resolve() for name in sys.argv[1:]] or GUIDES:
        each.write_text(refreshed(each, saves_pictures=True), encoding="utf-8")
