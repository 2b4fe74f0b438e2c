"""Matplotlib's SVG, made fit to stand among other charts in a page that has a style sheet."""

import io
import re
from collections import defaultdict
from html import escape

from matplotlib.figure import Figure

from riata._report.wording import visible


def inline_svg(figure: Figure, prefix: str, tooltips: dict[str, str], names: dict[str, str]) -> str:
    """Return the content of a figure's <svg> element, with no colours or fonts of its own.

    Each artist's gid becomes its class, and `tooltips` gives text by gid. Ids begin with `prefix`.
    `names` has the text that each stand-in gives way to.
    """
    figure.savefig(file := io.StringIO(), format="svg")
    whole = file.getvalue()
    svg = " ".join(whole[whole.index("<g ") : whole.rindex("</svg>")].split()).replace("> <", "><")
    svg = re.sub(r' style="[^"]*(text-anchor: \w+)[^"]*"', r" style='\1'", svg)
    svg = re.sub(r' style="[^"]*"', "", svg)
    # A group with no gid has an id such as "line2d_3", the same in every chart.
    svg = re.sub(r' id="[\w.]+_\d+"', "", svg).replace("<g id=", "<g class=")
    # Markers and clipping paths have random ids.
    ids: dict[str, str] = defaultdict(lambda: f"{prefix}{len(ids)}")
    svg = re.sub(r"\b[mp][0-9a-f]{10}\b", lambda found: ids[found[0]], svg).replace("xlink:", "")
    # A tenth of a pixel is enough. The lookahead keeps to numbers inside tags, and spares labels.
    svg = re.sub(r"\d+\.\d+(?=[^<>]*>)", lambda found: f"{float(found[0]):.1f}", svg)
    if names:
        svg = re.sub("|".join(names), lambda found: escape(names[found[0]]), svg)
    for gid, text in tooltips.items():
        group = f'<g class="{gid}">'
        svg = svg.replace(group, f"{group}<title>{escape(visible(text))}</title>")
    return svg
