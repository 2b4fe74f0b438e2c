"""The command names its choices again, so that its help need not import what they name."""

from riata._path import settings
from riata._response.links import LINKS
from riata._selection import curve
from riata._workflow import options


def test_the_choices_of_the_command_are_those_of_the_engine():
    assert options.RULES == curve.RULES
    assert options.EXACT_SOLVERS == settings.EXACT_SOLVERS
    assert sorted(options.SOLVERS) == sorted(settings.SOLVERS)
    assert set(options.TRANSFORMS) == {"auto", *LINKS}
