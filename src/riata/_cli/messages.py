"""Errors and warnings as single lines on standard error, with the right exit status."""

import signal
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from riata._runtime.errors import OptionError


class _BadUsage(click.ClickException):
    exit_code = 2


@contextmanager
def plain_messages() -> Iterator[None]:
    """Turn bad data into exit status 1 and bad usage into 2, with no traceback."""
    with warnings.catch_warnings(), _tidy_termination():
        warnings.showwarning = _show_warning
        warnings.simplefilter("default", UserWarning)
        try:
            yield
        except OptionError as error:
            raise _BadUsage(str(error)) from error
        except BrokenPipeError:
            raise  # The reader has left, as `head` does. Click exits quietly.
        except (OSError, ValueError, ArithmeticError) as error:
            raise click.ClickException(error_text(error)) from error
        except MemoryError as error:
            raise click.ClickException(
                "This machine ran out of memory. Use fewer --folds or fewer --features."
            ) from error


def error_text(error: Exception) -> str:
    """Return an error as a sentence, which for one of the system's names the file."""
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    return str(error)


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    # Given no file, click would go round the wrapper that prints above a progress bar.
    click.echo(f"Warning: {message}", file=sys.stderr, err=True)


@contextmanager
def _tidy_termination() -> Iterator[None]:
    """Make `kill` unwind the stack as Ctrl-C does, so that drafts and workers are cleared away."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)
