"""Cross-validation: folds, scores and the rules that choose an alpha."""

from riata._selection.curve import Candidate, Curve, cross_validate
from riata._selection.folds import Folds, MomentFolds, RowFolds, folds_of
from riata._selection.race import race

__all__ = [
    "Candidate",
    "Curve",
    "Folds",
    "MomentFolds",
    "RowFolds",
    "cross_validate",
    "folds_of",
    "race",
]
