"""What a reader finds in a summary, in a page and in its charts."""

import html
import re
from xml.etree import ElementTree

import numpy as np
from rich.cells import cell_len


def words(text):
    return " ".join(text.split())


def assert_fits_a_screen(summary):
    lines = summary.splitlines()
    assert len(lines) <= 50
    assert max(map(cell_len, lines)) <= 80


def charts(page):
    found = map(ElementTree.fromstring, re.findall("<svg.*?</svg>", page, re.DOTALL))
    return {svg.get("aria-label"): svg for svg in found}


def shown(page):
    return words(html.unescape(re.sub("<[^>]*>", " ", page[page.index("<body>") :])))


def read_off(svg, attribute, pixels):
    """Return values as a reader would find them, from the grid's labels on a linear axis."""
    ticks = []
    for tick in svg.findall(".//g[@class='grid']/.."):
        x, y, other_x, _ = map(float, re.findall(r"[\d.]+", tick.find(".//path").get("d")))
        value = float(tick.find(".//text").text.replace("k", "e3").replace("M", "e6"))
        if (x == other_x) == (attribute == "x"):
            ticks.append((x if attribute == "x" else y, value))
    return np.polyval(np.polyfit(*zip(*ticks, strict=True), 1), pixels)


def points_of(svg, style):
    """Return the x and y of the line or band of this class, in the units of the axes."""
    path = svg.find(f".//g[@class='{style}']/path").get("d")
    x, y = np.array(re.findall(r"-?[\d.]+", path), float).reshape(-1, 2).T
    return read_off(svg, "x", x), read_off(svg, "y", y)
