"""A curve in a few words, such as "rises to 45, flat to 60, then falls", and a cycle likewise.

A curve is read at the quantiles of its column, so a stretch counts by the rows that lie on it. It
is cut at its corners, each piece is given a verb, and pieces that hardly move are passed over.
Heights are shares of the curve's whole span.
"""

from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from riata._report.shapes.labels import cycle_label
from riata._report.shapes.spread import ColumnSpread
from riata._runtime.arrays import Floats

FLAT, RISES, FALLS = "flat", "rises", "falls"
# A point is a corner if it is this far off the line between the corners on either side.
CORNER = 0.07
# A piece that moves less than this is flat or, if it is too short or too steep for that, a wiggle.
SMALLEST_MOVE = 0.18
FEWEST_FLAT_ROWS, STEEPEST_FLAT = 0.08, 0.4
# A flat top or bottom that is narrower than this share of the curve is a turn.
WIDEST_TURN = 0.15
# A piece that holds fewer rows than this must move twice as far to count.
FEW_ROWS = 0.05
# A curve of more stretches than this is jagged. It still has a direction if it follows the rows'
# ranks this closely.
MOST_STRETCHES, CLEAR_CORRELATION = 4, 0.65
# A curve is uneven if more pieces than this were passed over, and then is jagged sooner.
MOST_PASSED_OVER, MOST_UNEVEN_STRETCHES = 3, 3
# A curve of one stretch is lopsided if this much of it is done in under half of its width.
MOSTLY = 0.75
# The levels of a cycle within this of its top are high, and likewise low.
NEAR_AN_END, MOST_RUNS = 0.25, 2
PERIODS = {"hour": 24, "weekday": 7, "month": 12}


class _Stretch(NamedTuple):
    verb: str
    start: int
    end: int


def curve_words(spread: ColumnSpread, points: Floats, values: Floats) -> str:
    """Return the shape of the `values` at the rising `points`."""
    if not np.ptp(values):
        return FLAT
    heights, ranks = (values - values.min()) / np.ptp(values), spread.ranks(points)
    pieces = _pieces(points, heights, ranks)
    stretches = _without_wiggles(pieces, heights, ranks)
    is_uneven = len(pieces) - len(stretches) > MOST_PASSED_OVER
    if len(stretches) > (MOST_UNEVEN_STRETCHES if is_uneven else MOST_STRETCHES):
        return _jagged(spread, points, heights, ranks)
    *firsts, last = _with_plain_turns(stretches, points, heights)
    if not firsts and is_uneven:
        return f"{last.verb} overall, unevenly"
    if not firsts:
        return last.verb + _lopsidedness(spread, points, np.abs(heights - heights[0]))
    clauses = (f"{each.verb} to {spread.label(points[each.end])}" for each in firsts)
    return f"{', '.join(clauses)}, then {last.verb}"


def _pieces(points: Floats, heights: Floats, ranks: Floats) -> list[_Stretch]:
    def verb(start: int, end: int) -> str:
        change, rows = heights[end] - heights[start], ranks[end] - ranks[start]
        if rows >= FEWEST_FLAT_ROWS and abs(change) < min(SMALLEST_MOVE, STEEPEST_FLAT * rows):
            return FLAT
        return RISES if change > 0 else FALLS

    corners = [*_corners(points, heights, 0, len(points) - 1), len(points) - 1]
    return _joined([_Stretch(verb(*ends), *ends) for ends in pairwise(corners)])


def _without_wiggles(stretches: list[_Stretch], heights: Floats, ranks: Floats) -> list[_Stretch]:
    def move(stretch: _Stretch) -> float:
        change = float(abs(heights[stretch.end] - heights[stretch.start]))
        return change if ranks[stretch.end] - ranks[stretch.start] >= FEW_ROWS else change / 2

    while True:
        moving = [each for each in stretches if each.verb != FLAT]
        if len(moving) < 2 or move(least := min(moving, key=move)) >= SMALLEST_MOVE:
            return stretches
        stretches = _joined([each for each in stretches if each != least])


def _with_plain_turns(stretches: list[_Stretch], points: Floats, heights: Floats) -> list[_Stretch]:
    """A short level stretch between a rise and a fall is just the top, or the bottom."""
    plain = stretches[:1]
    for middle, after in pairwise(stretches[1:]):
        before, level = plain[-1], heights[middle.start : middle.end + 1]
        is_turn = middle.verb == FLAT and before.verb != after.verb
        if is_turn and points[middle.end] - points[middle.start] < WIDEST_TURN * np.ptp(points):
            turn = level.argmax() if before.verb == RISES else level.argmin()
            plain[-1] = before._replace(end=middle.start + int(turn))
        else:
            plain.append(middle)
    return plain + stretches[1:][-1:]


def _corners(points: Floats, heights: Floats, start: int, end: int) -> list[int]:
    """Return `start` and the corners before `end`, by the method of Douglas and Peucker."""
    ends, between = [start, end], slice(start, end + 1)
    gaps = np.abs(heights[between] - np.interp(points[between], points[ends], heights[ends]))
    if gaps.max() < CORNER:
        return [start]
    corner = start + int(gaps.argmax())
    return _corners(points, heights, start, corner) + _corners(points, heights, corner, end)


def _joined(stretches: list[_Stretch]) -> list[_Stretch]:
    runs = (list(run) for _, run in groupby(stretches, key=lambda each: each.verb))
    return [run[0]._replace(end=run[-1].end) for run in runs]


def _jagged(spread: ColumnSpread, points: Floats, heights: Floats, ranks: Floats) -> str:
    correlation = np.corrcoef(ranks, heights)[0, 1]
    if abs(correlation) >= CLEAR_CORRELATION:
        return f"{RISES if correlation > 0 else FALLS} overall, unevenly"
    return f"jagged, highest near {spread.label(points[heights.argmax()])}"


def _lopsidedness(spread: ColumnSpread, points: Floats, moved: Floats) -> str:
    """Return where most of a rise or a fall happens, if that is towards one end."""
    early, late = np.interp([1 - MOSTLY, MOSTLY], np.maximum.accumulate(moved), points)
    middle = (points[0] + points[-1]) / 2
    if late < middle:
        return f", mostly up to {spread.label(points[points.searchsorted(late)])}"
    if early > middle:
        return f", mostly from {spread.label(points[points.searchsorted(early) - 1])}"
    return ""


def cycle_words(cycle: str, levels: Sequence[int], values: Floats) -> str:
    """Return such as "high Sat-Sun, low Mon-Fri" or "high 7-9h and 17h, low 23-4h"."""
    if not np.ptp(values):
        return f"the same each {cycle}"
    return f"high {_top(cycle, levels, values)}, low {_top(cycle, levels, -values)}"


def _top(cycle: str, levels: Sequence[int], values: Floats) -> str:
    """Name the runs of levels near the top or, if they are scattered, just the highest."""
    near = np.compress(values >= values.max() - NEAR_AN_END * np.ptp(values), levels).tolist()
    runs: list[list[int]] = []
    for level in near:
        if runs and runs[-1][-1] == level - 1:
            runs[-1].append(level)
        else:
            runs.append([level])
    if len(runs) > 1 and near[-1] - near[0] == PERIODS[cycle] - 1:  # Over midnight, or Sunday.
        runs[0] = runs.pop() + runs[0]
    if len(runs) > MOST_RUNS:
        runs = [[levels[int(values.argmax())]]]
    return " and ".join(_run_label(cycle, run) for run in runs)


def _run_label(cycle: str, run: list[int]) -> str:
    first, last = cycle_label(cycle, run[0]), cycle_label(cycle, run[-1])
    return last if len(run) == 1 else f"{first.removesuffix('h')}-{last}"
