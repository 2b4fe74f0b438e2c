"""The report's pictures of a flexible model: which are drawn, and what is said under each."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from riata._model.fitted import TableModel
from riata._model.shapes import category_table, cycle_table, polyline_of
from riata._report.charts import pairs
from riata._report.charts.effects import EffectChart, leading, line_points
from riata._report.charts.frame import MOST_NAMED, report_style
from riata._report.charts.rulers import Ruler
from riata._report.effects import PAIR, ColumnEffect, commonest_first
from riata._report.shapes.descriptions import describe_curve, describe_cycle
from riata._report.shapes.pairs import PairTable
from riata._report.shapes.spread import ColumnSpread
from riata._runtime.arrays import Floats
from riata._tables.codings import CYCLES, CategoricalCoding, DateCoding, NumericCoding
from riata._tables.flexible_terms import Pair
from riata._tables.messages import counted, quoted

# These keep the pictures to some half a megabyte and a few seconds.
MOST_OF_COLUMNS, MOST_OF_PAIRS = 30, 12
MOST_LEVELS = 14
# The table of effects says all that there is to say of fewer levels.
FEWEST_LEVELS = 3
# The caption names a value that holds this share of the rows, since its bar may be cut.
NOTABLE_SPIKE = 0.25


@dataclass(frozen=True)
class Picture:
    """`keys` name its lines. A heat map has `shades`: each one's class, and any label."""

    title: str
    chart: str
    remarks: Sequence[str]
    keys: Sequence[str] = ()
    shades: Sequence[tuple[str, str]] = ()
    importance: float | None = None


@dataclass(frozen=True)
class Gallery:
    """`left_out` names the columns or pairs for which there was no room."""

    pictures: list[Picture] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)


Drawing = Callable[[EffectChart], Picture]


def galleries(model: TableModel, effects: Sequence[ColumnEffect]) -> tuple[Gallery, Gallery]:
    """Return the pictures of the columns and of the pairs, in the order of the kept `effects`."""
    columns, of_pairs = Gallery(), Gallery()
    if not model.coding.is_flexible:
        return columns, of_pairs
    ratio = model.target.family.ratio
    heading = ratio.capitalize() if ratio else "Effect on the prediction"
    with report_style():
        for effect in effects:
            gallery, most = (
                (of_pairs, MOST_OF_PAIRS) if effect.kind == PAIR else (columns, MOST_OF_COLUMNS)
            )
            drawings = list(_drawings(model, effect))
            if len(gallery.pictures) + len(drawings) > most:
                gallery.left_out.append(effect.name)
                continue
            # A date's importance is that of all its charts together.
            importance = effect.importance if len(drawings) == 1 else None
            for draw in drawings:
                prefix = f"e{len(columns.pictures) + len(of_pairs.pictures)}-"
                picture = draw(EffectChart(model.target.link, heading, prefix))
                gallery.pictures.append(replace(picture, importance=importance))
    return columns, of_pairs


def _drawings(model: TableModel, effect: ColumnEffect) -> Iterator[Drawing]:
    if effect.kind == PAIR:
        yield from (
            partial(_of_pair, model, p) for p in model.coding.pairs if p.name == effect.name
        )
        return
    column = model.coding.by_name[effect.name]
    if isinstance(column, CategoricalCoding):
        if len(column.levels) >= FEWEST_LEVELS and category_table(model, column).values.any():
            yield partial(_of_category, model, column)
        return
    if polyline_of(model, column).values.any():
        yield partial(_of_curve, model, column)
    if isinstance(column, DateCoding):
        for cycle in CYCLES:
            if column.cycles[cycle] and cycle_table(model, column, cycle).values.any():
                yield partial(_of_cycle, model, column, cycle)


def _by_class(model: TableModel, values: Floats) -> tuple[Floats, list[str]]:
    """Return the lines and their names: of many classes, each against the commonest."""
    if len(values) == 1:
        return values, []
    reference, *others = commonest_first(model)
    shown = others[:MOST_NAMED]
    return values[shown] - values[reference], [model.target.classes[k] for k in shown]


def _of_curve(model: TableModel, column: NumericCoding | DateCoding, chart: EffectChart) -> Picture:
    spread, polyline = ColumnSpread.of(model, column), polyline_of(model, column)
    ruler = Ruler.of(spread)
    points = line_points(ruler, polyline.knots)
    values, keys = _by_class(model, polyline.at(points))
    remarks = [
        _sentence(describe_curve(model, column).text, keys) if column.is_curved else "Straight."
    ]
    shares = spread.share_at(spread.values)
    if shares.max() >= NOTABLE_SPIKE and not spread.is_discrete:
        commonest = spread.label(spread.values[shares.argmax()])
        remarks.append(f"About {shares.max():.0%} of the rows are at {commonest}.")
    remarks += _trimming(ruler)
    if any(ramp.is_open for ramp in column.ramps):
        remarks.append("Beyond the last row it carries on at its last slope.")
    unit = f" ({column.unit})" if isinstance(column, NumericCoding) and column.unit else ""
    drawn = chart.along(ruler, column.name + unit, points, values, keys)
    return Picture(column.name, drawn, remarks, keys)


def _of_cycle(model: TableModel, column: DateCoding, cycle: str, chart: EffectChart) -> Picture:
    table = cycle_table(model, column, cycle)
    values, keys = _by_class(model, table.values)
    drawn = chart.around(cycle, np.array(table.levels, float), table.shares, values, keys)
    words = _sentence(describe_cycle(model, column, cycle).text, keys)
    return Picture(f"{column.name} by {cycle}", drawn, [words], keys)


def _of_category(model: TableModel, column: CategoricalCoding, chart: EffectChart) -> Picture:
    table = category_table(model, column)
    values, keys = _by_class(model, table.values)
    shown = leading(table.shares * (values**2).sum(axis=0), table.shares, MOST_LEVELS)
    shown = shown[np.argsort(-values[0, shown], kind="stable")]
    labels = [column.levels[level] for level in shown]
    drawn = chart.by_level(labels, table.shares[shown], values[:, shown])
    return Picture(column.name, drawn, _unshown(len(column.levels) - len(shown)), keys)


def _of_pair(model: TableModel, pair: Pair, chart: EffectChart) -> Picture:
    table, remarks = PairTable.of(model, pair), []
    if table.classes:
        odds = " over ".join(map(quoted, table.classes))
        remarks.append(f"The odds of {odds}, which it moves the most.")
    if lined := pairs.as_lines(table):
        drawn, keys = pairs.lines(chart, lined)
        remarks.append(f"A line for each value of {quoted(lined.second.title)}.")
        if lined.first.spread:
            remarks += _trimming(Ruler.of(lined.first.spread))
        return Picture(pair.name, drawn, remarks, keys)
    table, across, up = pairs.heat_map_sides(table)
    for cells in (across, up):
        remarks += _unshown(cells.unshown, quoted(cells.margin.title))
    if any(cells.ruler and cells.ruler.left_out for cells in (across, up)):
        remarks.append("A few rows lie off the chart.")
    deepest = float(f"{max(map(abs, table.bulk_range)):.2g}") or 1.0
    drawn = pairs.heat_map(chart, table, across, up, deepest, model.rows_used)
    return Picture(pair.name, drawn, remarks, shades=_colour_key(model, deepest))


def _colour_key(model: TableModel, deepest: float) -> list[tuple[str, str]]:
    """Label the middle shade and the two ends."""
    shades, effect = range(-pairs.SHADES, pairs.SHADES + 1), model.target.link.effect
    labels = {shade: effect(deepest * shade / pairs.SHADES) for shade in shades[:: pairs.SHADES]}
    return [(pairs.shade_class(shade), labels.get(shade, "")) for shade in shades]


def _sentence(words: str, keys: Sequence[str]) -> str:
    """Of many classes, the words begin with a name, which keeps its case."""
    return f"Odds of {words}." if keys else f"{words[0].upper()}{words[1:]}."


def _trimming(ruler: Ruler) -> list[str]:
    beyond = " and ".join(ruler.left_out)
    return [f"Off the chart, a few rows go {beyond}."] if beyond else []


def _unshown(count: int, name: str = "") -> list[str]:
    whose = f" of {name}" if name else ""
    return [f"Not shown: {counted(count, 'lesser level')}{whose}."] if count else []
