"""One problem through every solver that applies, and through scikit-learn."""

from riata._compare.contest import compare
from riata._compare.results import Comparison, Result

__all__ = ["Comparison", "Result", "compare"]
