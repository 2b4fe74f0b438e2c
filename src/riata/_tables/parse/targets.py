"""A target's column as numbers or the places of its classes, and an event's as 0 and 1.

`missing` is the table's codes for "no value". Each coding adds its own.
"""

import numpy as np
import polars as pl

from riata._runtime.arrays import Floats

from ..codings import CategoricalCoding, NumericCoding, Outcome
from .columns import as_text
from .events import says_censored, says_happened
from .levels import UNSEEN, read_levels
from .values import read_values


def read_target(frame: pl.DataFrame, outcome: Outcome, missing: tuple[str, ...]) -> Floats:
    """Return each row's number or the place of its class: not finite if missing or unseen."""
    if isinstance(outcome.target, NumericCoding):
        return read_values(frame, [outcome.target], missing)[0]
    (places,) = read_levels(frame, [outcome.target], missing)
    return np.where(places >= 0, places, np.nan)


def read_events(frame: pl.DataFrame, event: CategoricalCoding, missing: tuple[str, ...]) -> Floats:
    """Return 1 where the event happened, 0 where it did not, and NaN where the cell is neither."""
    (places,) = read_levels(frame, [event], missing)
    events = np.where(places >= 0, places == len(event.levels) - 1, np.nan)
    if not event.counts[0]:
        # Training had only events, so its word for a censored row is a guess. Take any such word
        # or, beside an event that --positive-class had to name, any word at all.
        unseen, was_named = places == UNSEEN, not says_happened(event.levels[-1])
        words = as_text(frame[event.name]).filter(unseen)
        events[unseen] = [0.0 if was_named or says_censored(word) else np.nan for word in words]
    return events
