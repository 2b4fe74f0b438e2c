"""The report's charts as plain geometry, which a template turns into SVG."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from riata._model.fitted import HeldOut, TableModel
from riata._model.intervals import offsets
from riata._report import facts
from riata._report.axes import Axis

# The plot's frame inside a picture of 520 x 340, which leaves room for ticks and titles.
ACROSS, UP = (68.0, 508.0), (292.0, 22.0)
SMALLEST_RADIUS, LARGEST_RADIUS = 2.3, 7.0
# The style sheet has this many colours for lines.
MOST_NAMED = 8


@dataclass(frozen=True)
class Shape:
    """A line or a filled band through `points`, drawn in a `style` of the style sheet."""

    points: str
    style: str
    name: str = ""


@dataclass(frozen=True)
class Chart:
    """`dots` are (x, y, radius) and `rules` are upright lines (x, label), all in pixels."""

    x: Axis
    y: Axis
    bands: tuple[Shape, ...] = ()
    lines: tuple[Shape, ...] = ()
    dots: tuple[tuple[float, float, float], ...] = ()
    rules: tuple[tuple[float, str], ...] = ()

    def shape(self, xs: Iterable[float], ys: Iterable[float], style: str, name: str = "") -> Shape:
        pixels = (f"{self.x.pixel(x):g},{self.y.pixel(y):g}" for x, y in zip(xs, ys, strict=True))
        return Shape(" ".join(pixels), style, name)

    def band(self, xs: list[float], lower: list[float], upper: list[float]) -> Shape:
        return self.shape(xs + xs[::-1], lower + upper[::-1], "band")


def charts_of(model: TableModel) -> dict[str, Chart | None]:
    """Return each chart by name, or None where the model has nothing to draw."""
    held_out = model.held_out if model.held_out and model.held_out.counts else None
    return {
        "agreement": _agreement(model, held_out) if held_out else None,
        "residuals": _residuals(model, held_out) if held_out else None,
        "curve": _curve(model),
        "path": _path(model),
    }


def _agreement(model: TableModel, held_out: HeldOut) -> Chart:
    """Actual against predicted values, with the interval as a band about the diagonal."""
    values = held_out.predicted + held_out.actual
    log = model.target.link.axis_scale == "log" and min(values) > 0
    scale = " (log scale)" * log
    chart = Chart(
        Axis.spanning("Predicted" + scale, values, ACROSS, log),
        Axis.spanning("Actual" + scale, values, UP, log),
    )
    ends = [chart.x.low, chart.x.high]
    bands: tuple[Shape, ...] = ()
    if (level := facts.interval_level(model)) and log == (model.target.link.axis_scale == "log"):

        def moved(value: float, offset: float) -> float:
            return value * math.exp(offset) if log else value + offset

        # Each edge of the band bends where it meets the frame.
        below, above = offsets(model, level)
        xs = sorted([*ends, moved(ends[0], -below), moved(ends[1], -above)])
        bands = (chart.band(xs, [moved(x, below) for x in xs], [moved(x, above) for x in xs]),)
    return replace(
        chart,
        bands=bands,
        lines=(chart.shape(ends, ends, "guide"),),
        dots=_dots(chart, held_out, held_out.actual),
    )


def _residuals(model: TableModel, held_out: HeldOut) -> Chart:
    errors = [y - fit for y, fit in zip(held_out.actual, held_out.predicted, strict=True)]
    log = model.target.link.axis_scale == "log" and min(held_out.predicted) > 0
    chart = Chart(
        Axis.spanning("Predicted" + " (log scale)" * log, held_out.predicted, ACROSS, log),
        Axis.spanning("Actual minus predicted", [0.0, *errors], UP),
    )
    zero = chart.shape([chart.x.low, chart.x.high], [0, 0], "guide")
    return replace(chart, lines=(zero,), dots=_dots(chart, held_out, errors))


def _dots(
    chart: Chart, held_out: HeldOut, heights: Iterable[float]
) -> tuple[tuple[float, float, float], ...]:
    """Return a dot for each point, whose area grows with the rows that it stands for."""
    most = max(held_out.counts)
    growth = min(SMALLEST_RADIUS**2, (LARGEST_RADIUS**2 - SMALLEST_RADIUS**2) / most)
    return tuple(
        (
            chart.x.pixel(x),
            chart.y.pixel(y),
            round(math.sqrt(SMALLEST_RADIUS**2 + growth * (count - 1)), 1),
        )
        for x, y, count in zip(held_out.predicted, heights, held_out.counts, strict=True)
    )


def _alpha_chart(model: TableModel, alphas: Sequence[float], y: Axis) -> Chart:
    x = Axis.spanning("alpha (a stronger penalty to the right)", alphas, ACROSS, min(alphas) > 0)
    return Chart(x, y, rules=((x.pixel(model.solution.alpha), "chosen"),))


def _curve(model: TableModel) -> Chart | None:
    curve = model.curve
    if curve is None:
        return None
    finite = [
        (alpha, mean, mean - error, mean + error)
        for alpha, mean, error in zip(curve.alphas, curve.mean, curve.standard_error, strict=True)
        if math.isfinite(mean + error)
    ]
    if len(finite) < 2:
        return None
    alphas, means, lower, upper = map(list, zip(*finite, strict=True))
    title = "Mean squared error" + model.target.link.mention(" of the {}")
    chart = _alpha_chart(model, alphas, Axis.spanning(title, lower + upper, UP))
    choices = {curve.alpha_1se: "one standard error", curve.alpha_min: "least error"}
    choices.pop(model.solution.alpha, None)
    return replace(
        chart,
        bands=(chart.band(alphas, lower, upper),),
        lines=(chart.shape(alphas, means, "line-0"),),
        rules=(*chart.rules, *((chart.x.pixel(alpha), text) for alpha, text in choices.items())),
    )


def _path(model: TableModel) -> Chart | None:
    path = model.path
    if path is None or not path.effects:
        return None
    title = "Effect of one standard deviation" + model.target.link.mention(", on the {}")
    heights = (effect for line in path.effects.values() for effect in line)
    chart = _alpha_chart(model, path.alphas, Axis.spanning(title, heights, UP))
    lines = [
        chart.shape(path.alphas, effects, f"line-{rank}" if rank < MOST_NAMED else "minor", name)
        for rank, (name, effects) in enumerate(path.effects.items())
    ]
    return replace(chart, lines=tuple(reversed(lines)))
