"""The results as Markdown tables."""

from __future__ import annotations

from pathlib import Path
from string import Template

from benchmarks.results import Entry, Record, Row

TEMPLATE = Path(__file__).with_name("report.md.in")


def figure(number: float) -> str:
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"


def amount_text(entry: Entry, unit: str) -> str:
    if entry.amount is None:
        return f"{entry.status}: {entry.note}"
    if unit == "score":
        return f"{entry.amount:.5f}"
    in_milliseconds = unit == "s" and entry.amount < 0.1
    text = (
        f"{figure(1e3 * entry.amount)} ms" if in_milliseconds else f"{figure(entry.amount)} {unit}"
    )
    if entry.status == "inaccurate":
        return (
            f"{text}, stopping {max(entry.excess, entry.gap * (entry.name == 'riata')):.0e} short"
        )
    return f"more than {text}" if entry.status == "more than" else text


def ratio_text(row: Row, other: Entry | None) -> str:
    ratio = row.ratio(other)
    if ratio is None:
        return ""
    if row.unit == "score":
        return f"{row.riata.amount - other.amount:+.5f}"
    if row.kind == "cost":
        return f"{'less than ' * (other.status == 'more than')}{ratio:.2f}x as much"
    return f"{'more than ' * (other.status == 'more than')}{figure(ratio)}x as fast"


def summary_cells(row: Row) -> list[str]:
    """Return the job, Riata, its rival, their ratio, the target, and the ratio to scikit-learn."""
    rival = row.least()
    shown = [rival] if rival else [entry for entry in row.others if entry.amount is not None]
    limit = "at most" if row.kind == "cost" else "at least"
    scikit_learn = row.least("scikit-learn")
    return [
        row.label,
        amount_text(row.riata, row.unit),
        "; ".join(f"{entry.name}: {amount_text(entry, row.unit)}" for entry in shown),
        ratio_text(row, rival),
        f"{limit} {row.target:g}x: {row.verdict or 'not judged'}" if row.target else "",
        ratio_text(row, scikit_learn) if scikit_learn != rival else "",
    ]


def detail_cells(entry: Entry, unit: str) -> list[str]:
    numbers = (entry.tolerance, entry.excess, entry.gap)
    return [
        entry.name,
        amount_text(entry, unit),
        str(entry.runs or ""),
        *("" if number is None else f"{number:.0e}" for number in numbers),
        entry.note if entry.amount is not None else "",
    ]


def table(header: list[str], lines: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *lines]
    escaped = ([cell.replace("|", r"\|") for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in escaped)


def markdown(records: dict[str, Record]) -> str:
    groups: dict[str, list[Row]] = {}
    for record in records.values():
        groups.setdefault(record.group, []).extend(record.rows)
    header = ["Job", "Riata", "Against", "Ratio", "Target", "Against scikit-learn"]
    summaries = [
        f"## {group.capitalize()}\n\n{table(header, [summary_cells(row) for row in rows])}"
        for group, rows in groups.items()
    ]
    details = [
        [row.label if entry is row.riata else "", *detail_cells(entry, row.unit)]
        for rows in groups.values()
        for row in rows
        if row.riata.gap is not None
        for entry in (row.riata, *row.others)
    ]
    versions = {f"{name} {number}" for r in records.values() for name, number in r.versions.items()}
    return Template(TEMPLATE.read_text()).substitute(
        dates=", ".join(sorted({record.date for record in records.values()})),
        machines="; ".join(sorted({record.machine for record in records.values()})),
        versions=", ".join(sorted(versions, key=str.lower)),
        summaries="\n\n".join(summaries),
        details=table(
            ["Job", "Who", "Time", "Runs", "Tolerance", "Excess", "Gap", "Note"], details
        ),
    )
