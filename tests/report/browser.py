"""Headless Chromium, which opens a report from its file and says what it made of it."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--allow-file-access-from-files",
]
# The report forbids scripts, so a page around it does the measuring.
FRAME = """<!DOCTYPE html><meta charset="utf-8"><body>
<script>
function measure(frame) {
  const page = frame.contentDocument, all = selector => [...page.querySelectorAll(selector)];
  const inside = (inner, outer) => inner.left >= outer.left - 16 && inner.right <= outer.right + 16
    && inner.top >= outer.top - 1 && inner.bottom <= outer.bottom + 1;
  const glyph = character => {
    const context = document.createElement("canvas").getContext("2d");
    context.font = "20px " + getComputedStyle(page.body).fontFamily;
    context.fillText(character, 0, 20);
    return context.canvas.toDataURL();
  };
  const found = document.createElement("output");
  found.textContent = JSON.stringify({
    text: page.body.innerText,
    tags: [...new Set(all("*").map(element => element.localName))],
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    chart_widths: all("svg").map(svg => svg.getBoundingClientRect().width),
    strays: all("svg text, svg use, svg .line, svg .minor").filter(mark =>
      !inside(mark.getBoundingClientRect(), mark.ownerSVGElement.getBoundingClientRect())).length,
    requests: frame.contentWindow.performance.getEntriesByType("resource").length,
    draws_chinese: glyph("面") != glyph("积"),
  });
  document.body.append(found);
}
</script>"""


def open_in_chromium(report, widths):
    """Return what the browser finds in the report at each width of window."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("Chromium is not installed")
    frames = (
        f'<iframe src="{report.name}" width={w} onload="measure(this)"></iframe>' for w in widths
    )
    outer = report.with_name("outer.html")
    outer.write_text(FRAME + "".join(frames), encoding="utf-8")
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0
    profile = f"--user-data-dir={report.with_name('profile')}"
    command = [chromium, *FLAGS, *["--no-sandbox"] * as_root, profile, "--dump-dom", outer.as_uri()]
    page = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=True)
    found = re.findall("<output>(.*?)</output>", page.stdout, re.DOTALL)
    assert len(found) == len(widths), page.stderr
    return [json.loads(html.unescape(text)) for text in found]
