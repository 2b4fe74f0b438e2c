"""The HTML report: one file with no scripts, which loads nothing from anywhere."""

import math
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version

import jinja2
from markupsafe import Markup

from riata._model.evaluation.latest import latest_metrics
from riata._model.fitted import Contender, TableModel
from riata._model.intervals import interval_words
from riata._report import class_tables, diagnostic_tables, facts, outcome_words, wording
from riata._report.charts import charts_of, diagnostic_charts
from riata._report.charts.classes import largest_first
from riata._report.charts.frame import HEIGHT, MOST_NAMED, WIDTH
from riata._report.charts.scatter import band_level
from riata._report.effects import ColumnEffect, Level, column_effects, commonest_first, count_of
from riata._report.evaluation import drift_effect
from riata._report.pictures import galleries
from riata._response.links import LINKS
from riata._response.metrics import AUC
from riata._runtime.numerals import number
from riata._tables.codings import IgnoredCoding
from riata._tables.messages import counted, listed, quoted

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
        return len(self.open_levels) + (1 if self.effect.step else 0) + len(self.effect.shapes)

    @property
    def unlisted(self) -> int:
        return len(self.effect.levels) - len(self.open_levels) - len(self.folded_levels)


@dataclass(frozen=True)
class _Term:
    name: str
    label: str | None  # Of its class, if each has its own coefficients.
    coefficient: float
    effect: float  # Of one standard deviation.


def report_html(model: TableModel) -> str:
    """Return the whole page. Its size does not grow with the number of rows."""
    effects = column_effects(model)
    kept = [effect for effect in effects if effect.kept]
    entries = _entries(kept[:MOST_COLUMNS])
    all_fit = sum(entry.open_lines for entry in entries) <= MOST_OPEN_LINES
    frequency = model.stability.frequency if model.stability else {}
    removed = [effect.name for effect in effects if not effect.kept]
    column_gallery, pair_gallery = galleries(model, kept)
    return _template().render(
        model=model,
        link=model.target.link,
        family=model.target.family,
        metrics=model.target.family.metrics,
        contenders=_best_first(model),
        charts=charts_of(model),
        notes=facts.ranked_notes(model),
        entries=entries,
        in_view=len(kept) if all_fit else LEADING_COLUMNS,
        kept=kept,
        stand_ins=_by_leader(model.stability.stand_ins if model.stability else ()),
        removed=sorted(removed, key=lambda name: -frequency.get(name, 0.0)),
        ignored=_ignored(model),
        terms=_terms(model),
        heat_map=class_tables.heat_map(model, kept),
        column_gallery=column_gallery,
        pair_gallery=pair_gallery,
    )


def _ignored(model: TableModel) -> list[IgnoredCoding]:
    """Return the columns that give no terms, but for the exposure and its like, which count."""
    used = set()
    if outcome := model.outcome:
        parts = (outcome.exposure, outcome.offset, outcome.event, outcome.start, outcome.strata)
        used = {part.name for part in parts if part}
    ignored = (coding for coding in model.coding.columns if isinstance(coding, IgnoredCoding))
    return [coding for coding in ignored if coding.name not in used]


def _best_first(model: TableModel) -> list[Contender]:
    metric = model.target.family.deciding
    sign = -1 if metric.greater_is_better else 1

    def rank(tried: Contender) -> float:
        return sign * tried.scores[metric.key] if metric.key in tried.scores else math.inf

    return sorted(model.validation.contenders, key=rank) if model.validation else []


def _terms(model: TableModel) -> list[_Term]:
    """Return the coefficients that are not 0, the largest in standard units first."""
    labels = model.target.classes if len(model.outputs) > 1 else (None,)
    terms = [
        _Term(name, label, coef, coef * scale)
        for label, output in zip(labels, model.outputs, strict=True)
        for name, coef, scale in zip(
            model.coding.terms, output.coefficients, model.scales, strict=True
        )
        if coef
    ]
    return sorted(terms, key=lambda term: -abs(term.effect))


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
        quoted=quoted,
    )
    environment.globals.update(
        facts=facts,
        outcome_words=outcome_words,
        class_tables=class_tables,
        diagnostic_tables=diagnostic_tables,
        diagnostic_charts=diagnostic_charts,
        largest_first=largest_first,
        latest_metrics=latest_metrics,
        drift_effect=drift_effect,
        count_of=count_of,
        commonest_first=commonest_first,
        listed=listed,
        band_level=band_level,
        interval_words=interval_words,
        LINKS=LINKS,
        AUC=AUC,
        WIDTH=WIDTH,
        HEIGHT=HEIGHT,
        MOST_NAMED=MOST_NAMED,
        version=version("riata"),
        MOST_LISTED=MOST_LISTED,
    )
    return environment.get_template("report.html")
