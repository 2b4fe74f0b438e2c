"""Paths of the losses other than squared error."""

from riata._path.newton.problem import LossProblem, suits_passes
from riata._path.newton.together import Parts

__all__ = ["LossProblem", "Parts", "suits_passes"]
