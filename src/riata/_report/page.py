"""The HTML report: one file with no scripts, which loads nothing from anywhere."""

from dataclasses import dataclass
from functools import cache
from importlib.metadata import version

import jinja2
from markupsafe import Markup

from riata._model.fitted import TableModel
from riata._report import facts, wording
from riata._report.charts import HEIGHT, MOST_NAMED, WIDTH, charts_of
from riata._report.effects import ColumnEffect, Level, column_effects
from riata._response.links import LINKS
from riata._response.metrics import DECIDING_METRIC, METRICS
from riata._runtime.numerals import number
from riata._tables.codings import IgnoredCoding
from riata._tables.messages import counted

# The kept columns are what a reader came for. All are in view if their effects take so few lines,
# and otherwise the leading ones are.
MOST_OPEN_LINES = 100
LEADING_COLUMNS = 20
# These keep the page under a megabyte or so however wide the table. It says what it leaves out.
MOST_COLUMNS = 300
MOST_OPEN_LEVELS = 6
MOST_FOLDED_LEVELS = 2_000
MOST_LISTED = 500


@dataclass(frozen=True)
class _Entry:
    """A column as the page lists it: some levels in view, more behind a fold, the rest counted."""

    effect: ColumnEffect
    open_levels: list[Level]
    folded_levels: list[Level]

    @property
    def open_lines(self) -> int:
        return len(self.open_levels) + (1 if self.effect.step else 0)

    @property
    def unlisted(self) -> int:
        return len(self.effect.levels) - len(self.open_levels) - len(self.folded_levels)


def report_html(model: TableModel) -> str:
    """Return the whole page. Its size does not grow with the number of rows."""
    effects = column_effects(model)
    kept = [effect for effect in effects if effect.kept]
    entries = _entries(kept[:MOST_COLUMNS])
    all_fit = sum(entry.open_lines for entry in entries) <= MOST_OPEN_LINES
    frequency = model.stability.frequency if model.stability else {}
    removed = [effect.name for effect in effects if not effect.kept]
    metrics = [METRICS[key] for key in model.validation.scores] if model.validation else []
    terms = [
        (name, coef, coef * scale)
        for (name, coef), scale in zip(model.coefficients.items(), model.scales, strict=True)
        if coef
    ]
    return _template().render(
        model=model,
        link=model.target.link,
        metrics=sorted(metrics, key=lambda metric: metric is DECIDING_METRIC),
        charts=charts_of(model),
        notes=facts.ranked_notes(model),
        entries=entries,
        in_view=len(kept) if all_fit else LEADING_COLUMNS,
        kept=len(kept),
        stand_ins=_by_leader(model.stability.stand_ins if model.stability else ()),
        removed=sorted(removed, key=lambda name: -frequency.get(name, 0.0)),
        ignored=[coding for coding in model.coding.columns if isinstance(coding, IgnoredCoding)],
        terms=sorted(terms, key=lambda term: -abs(term[-1])),
    )


def _entries(effects: list[ColumnEffect]) -> list[_Entry]:
    crowded = sum(len(effect.levels) > MOST_OPEN_LEVELS for effect in effects)
    most_folded = MOST_FOLDED_LEVELS // max(crowded, 2)
    entries = []
    for effect in effects:
        in_view = set(effect.levels)
        if len(effect.levels) > MOST_OPEN_LEVELS:
            in_view &= {effect.reference, *effect.leading_levels(MOST_OPEN_LEVELS - 1)}
        shown = [level for level in effect.levels if level in in_view]
        rest = [level for level in effect.levels if level not in in_view]
        folded = set(sorted(rest, key=lambda level: -level.rows)[:most_folded])
        entries.append(_Entry(effect, shown, [level for level in rest if level in folded]))
    return entries


def _by_leader(groups: tuple[tuple[str, ...], ...]) -> list[list[str]]:
    """Join the groups that begin with the same column."""
    joined: dict[tuple[str, ...], list[str]] = {}
    for group in groups:
        joined.setdefault(group[:1], []).extend(group[1:])
    return [[*leader, *others] for leader, others in joined.items()]


def _as_text(value: object) -> object:
    return wording.visible(value) if isinstance(value, str) and type(value) is not Markup else value


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_as_text,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        number=number,
        share=wording.share,
        shortened=wording.shortened,
        counted=counted,
    )
    environment.globals.update(
        facts=facts,
        LINKS=LINKS,
        DECIDING_METRIC=DECIDING_METRIC,
        WIDTH=WIDTH,
        HEIGHT=HEIGHT,
        MOST_NAMED=MOST_NAMED,
        version=version("riata"),
        MOST_LISTED=MOST_LISTED,
    )
    return environment.get_template("report.html")
