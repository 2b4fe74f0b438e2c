"""Survival at given times, S(t) = exp(-H(t) * relative hazard), for prediction and for SQL."""

import math
import re
from collections.abc import Iterable, Sequence
from numbers import Real

import numpy as np

from riata._model.assessment import Numbers
from riata._model.fitted import TableModel
from riata._response.families import Kind
from riata._runtime.arrays import Floats
from riata._runtime.errors import OptionError, warn
from riata._tables.codings import NumericCoding
from riata._tables.messages import Note, listed, quoted

# One time, several, or text such as "365,730".
Times = str | float | Iterable[str | float] | None
# Two times that could be one number with a comma in it.
_THOUSANDS = re.compile(r"(?<![0-9.])(?=(([1-9][0-9]{0,2})(?:,[0-9]{3})+)(?![0-9]))")
_DECIMAL_COMMA = re.compile(r"[0-9]+,[0-9]+")


def survival_times(model: TableModel, at: Times) -> Numbers:
    """Return each time that `--at` names once, in the order given. None names no time."""
    if at is None:
        return ()
    target = model.target
    if target.family.kind is not Kind.SURVIVAL:
        raise OptionError(
            f"--at gives survival at some times, and this is a {target.family.title} model. Leave "
            "it out, or fit with --event."
        )
    given = list(at) if isinstance(at, Iterable) and not isinstance(at, str) else [at]
    parts = [p for each in given for p in (each.split(",") if isinstance(each, str) else [each])]
    if not parts:
        raise OptionError("--at needs at least one time, such as 365.")
    times = tuple(dict.fromkeys(_time(part, target.name) for part in parts))
    for text in (each for each in given if isinstance(each, str)):
        if doubt := _as_one_number(model, text):
            written, number = doubt
            warn(
                f"In --at, a comma parts two times, so {written} was not read as one number. For"
                f" that, write {number}. For separate times, {quoted(written.replace(',', ', '))}"
                " avoids this warning."
            )
    return times


def _as_one_number(model: TableModel, text: str) -> tuple[str, str] | None:
    """Return a part of the text that may be meant as one number, and that number written plainly.

    1,500 always may. 365,730 may only if the training rows were followed about so long.
    """
    coding = model.outcome.target if model.outcome else None
    has_commas = isinstance(coding, NumericCoding) and coding.decimal == ","
    if has_commas and _DECIMAL_COMMA.fullmatch(text):
        return text, text.replace(",", ".")
    for written, lead in _THOUSANDS.findall(text):
        number = written.replace(",", "")
        if (len(lead) == 1 and written.count(",") == 1) or float(number) <= 2 * model.target.high:
            return written, number
    return None


def _time(given: object, target: str) -> float:
    try:
        is_readable = isinstance(given, str | Real) and not isinstance(given, bool)
        time = float(str(given)) if is_readable else math.nan
    except ValueError:
        time = math.nan
    if not 0 <= time < math.inf:
        raise OptionError(
            f"--at takes times of 0 or more in the unit of {quoted(target)}, such as 365,730, not "
            f"{quoted(str(given))}."
        )
    # 1,000 would be read as the times 1 and 0.
    if isinstance(given, str) and len(given) > 1 and given.isdigit() and given.startswith("0"):
        raise OptionError(
            f"In --at, a comma parts two times, and {quoted(given)} does not look like one. Write "
            "1000 for 1,000."
        )
    return abs(time)  # Not -0.


def survival_name(time: float) -> str:
    """Return the name of the column for one time, such as survival:365."""
    return f"survival:{_time_text(time)}"


def _time_text(time: float) -> str:
    return repr(float(time)).removesuffix(".0")


def cumulative_hazards(model: TableModel, times: Sequence[float]) -> Floats:
    """Return H as strata x times. It takes each step at that step's own time, and then is flat."""
    return np.array(
        [
            np.array([0.0, *hazard.cumulative])[np.searchsorted(hazard.times, times, side="right")]
            for hazard in model.hazards
        ]
    )


def follow_up_notes(
    model: TableModel, times: Sequence[float], strata: Iterable[int] | None = None
) -> list[Note]:
    """Name the times to which no training row was followed, in some strata or else in any."""
    coding = model.strata
    places = range(len(model.hazards)) if strata is None or not coding else sorted(strata)
    notes = []
    for time in times:
        lasts = {j: model.hazards[j].last for j in places if model.hazards[j].last < time}
        if not lasts:
            continue
        beyond = f"beyond {max(lasts.values()):.10g}"
        if coding:
            beyond += f" where {quoted(coding.name)} is {listed(coding.levels[j] for j in lasts)}"
        message = (
            f"No training row was followed {beyond}. Survival is taken to stay level from its last "
            f"time, so {survival_name(time)} is probably too high."
        )
        notes.append(Note("follow-up", model.target.name, message))
    return notes
