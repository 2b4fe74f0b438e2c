"""Dense rows, sparse rows and moments behind one small interface. Centring and scaling are lazy."""

from riata._design.base import Design, RowDesign
from riata._design.centred_moments import CentredMoments
from riata._design.choice import as_moments, as_rows, design_of, row_design, suits_moments
from riata._design.columns import Columns
from riata._design.gram import MomentDesign
from riata._design.rows import Rows

__all__ = [
    "CentredMoments",
    "Columns",
    "Design",
    "MomentDesign",
    "RowDesign",
    "Rows",
    "as_moments",
    "as_rows",
    "design_of",
    "row_design",
    "suits_moments",
]
