"""Files and frames to typed columns to a design.

A source is read in batches, by the same code whatever its size. The first pass merges each batch's
profile and concludes what every column means; later passes, and predictions, apply those codings.
"""

from .codings import (
    SECONDS_PER_YEAR,
    CategoricalCoding,
    Coding,
    DateCoding,
    IgnoredCoding,
    NumericCoding,
    TableCoding,
    UsedCoding,
)
from .messages import DataError, Note
from .new_rows import NewRows, open_for_prediction
from .pieces import FramePiece, Piece, ReadOptions, to_polars
from .profile import Profile, profile_piece
from .roles import Roles
from .source import Source, open_source
from .survey import Survey, conclude, survey_source
from .training import Outcome, TrainingBatch, training_batches

__all__ = [
    "SECONDS_PER_YEAR",
    "CategoricalCoding",
    "Coding",
    "DataError",
    "DateCoding",
    "FramePiece",
    "IgnoredCoding",
    "NewRows",
    "Note",
    "NumericCoding",
    "Outcome",
    "Piece",
    "Profile",
    "ReadOptions",
    "Roles",
    "Source",
    "Survey",
    "TableCoding",
    "TrainingBatch",
    "UsedCoding",
    "conclude",
    "open_for_prediction",
    "open_source",
    "profile_piece",
    "survey_source",
    "to_polars",
    "training_batches",
]
