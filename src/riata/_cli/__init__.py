"""The `riata` command: arguments in, text out."""

import atexit
import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import click

from riata import __version__
from riata._cli.messages import plain_messages

COMMANDS = ("fit", "predict", "evaluate", "show", "export", "compare", "demo")

# Python's own threshold is near a thousand, and importing the solvers makes some 100,000 objects.
OBJECTS_PER_COLLECTION = 50_000


@contextmanager
def _rare_collections() -> Iterator[None]:
    """Spare a short run the garbage collector's sweeps of modules, at import and at exit."""
    before = gc.get_threshold()
    gc.set_threshold(OBJECTS_PER_COLLECTION)
    atexit.register(gc.freeze)
    try:
        yield
    finally:
        gc.set_threshold(*before)


class _Commands(click.Group):
    """Each command lives in the module of its name, which is imported only when it is needed."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(import_module(f"riata._cli.{cmd_name}"), cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        # No command opens a window. Matplotlib refuses to load if this names a backend that it
        # lacks, as it may when a notebook starts the command.
        os.environ.pop("MPLBACKEND", None)
        with _rare_collections(), plain_messages():
            return super().invoke(ctx)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="riata")
def main() -> None:
    """Exact ridge, lasso and elastic-net regression on a table.

    \b
    Try:  riata demo
    Then: riata fit houses.csv --target price -o model.json --report report.html
    """
