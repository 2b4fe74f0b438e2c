"""The report's charts. Matplotlib lays them out, and the page's style sheet colours them.

The `gid` of an artist is its class in that sheet, and only text shows without one. No name of the
user's reaches Matplotlib: keys and tooltips are the page's text, set by the browser in any script,
and a name on an axis is put there afterwards (see `Names`).
"""

from riata._model.assessment import Diagnostics
from riata._model.fitted import TableModel
from riata._report.charts import classes, penalty, risk, scatter
from riata._report.charts.frame import report_style

# The content of each chart's <svg> by name, or None where there is nothing to draw.
Charts = dict[str, str | None]


def charts_of(model: TableModel) -> Charts:
    """Return the charts of the held-out points and of the penalty."""
    held_out = model.held_out if model.held_out and model.held_out.counts else None
    with report_style():
        return {
            "agreement": scatter.agreement(model, held_out) if held_out else None,
            "residuals": scatter.residuals(model, held_out) if held_out else None,
            "curve": penalty.curve_chart(model),
            "path": penalty.path_chart(model),
        }


def diagnostic_charts(model: TableModel, diagnostics: Diagnostics, prefix: str) -> Charts:
    """Return the charts of held-out or of new rows. Their ids begin with `prefix`."""
    curves, tenths, groups = diagnostics.classes, diagnostics.tenths, diagnostics.risk_groups
    with report_style():
        return {
            "roc": classes.roc(curves, prefix + "o") if curves else None,
            "precision": classes.precision_recall(curves, prefix + "p") if curves else None,
            "calibration": classes.calibration(curves, prefix + "c") if curves else None,
            "tenths": risk.by_tenth(model, tenths, prefix + "t") if tenths else None,
            "survival": risk.survival(groups, prefix + "s") if groups else None,
        }
