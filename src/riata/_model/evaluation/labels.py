"""The labels of new rows that are no class as they are written."""

from collections import Counter
from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from riata._tables.codings import CategoricalCoding
from riata._tables.parse.cells import NO_LABEL, level_key
from riata._tables.parse.columns import as_text
from riata._tables.parse.levels import MISSING, UNSEEN, read_levels

# Only what ends a sentence or a clause: the grade A- is not A, nor is 5% the class 5.
TRAILING_PUNCTUATION = r"[.,;:!?。，；：！？\s]+$"


def match_loosely(written: pl.Series, coding: CategoricalCoding) -> NDArray[np.int32]:
    """Return the place of the one class that each label equals but for trailing punctuation.

    It is MISSING for a mark such as NA, and UNSEEN if no class, or more than one, is so.
    """
    labels = as_text(written).alias(coding.name)
    bare = pl.Series(coding.levels).str.replace(TRAILING_PUNCTUATION, "")
    keys = pl.select(level_key(pl.lit(bare), coding.keep_case)).to_series().to_list()
    sharing = Counter(keys)
    distinct = [place for place, key in enumerate(keys) if key and sharing[key] == 1]
    places = np.full(len(labels), UNSEEN, dtype=np.int32)
    if distinct:
        loose = replace(coding, levels=tuple(bare.gather(distinct)), missing=())
        stripped = labels.str.replace(TRAILING_PUNCTUATION, "").to_frame()
        (found,) = read_levels(stripped, [loose], ())
        places[found >= 0] = np.array(distinct)[found[found >= 0]]
    places[labels.str.strip_chars().is_in(NO_LABEL).fill_null(True).to_numpy()] = MISSING
    return places
