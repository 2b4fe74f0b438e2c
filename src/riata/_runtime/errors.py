"""The error that the command reports as bad usage, and warnings that point at the caller."""

import sys
import warnings
from pathlib import Path


class OptionError(ValueError):
    """An option is out of range, or contradicts another."""


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn from the nearest line of the program that is outside this package."""
    package, frame, depth = str(Path(__file__).parents[1]), sys._getframe(), 1
    while frame.f_back and frame.f_code.co_filename.startswith(package):
        frame, depth = frame.f_back, depth + 1
    warnings.warn(message, category, stacklevel=depth)
