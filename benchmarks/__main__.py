"""The command: run jobs, save the results and the report after each, and draw the chart."""

from __future__ import annotations

import argparse
import signal
import sys
import time
from contextlib import closing
from datetime import date
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks import chart, machine, report
from benchmarks.environments import PEERS, ROOT
from benchmarks.jobs import GROUPS
from benchmarks.results import Record, Row, Unmeasured, load_records, save_records
from benchmarks.session import Session, scratch_folder

GROUP_OF = {job: group for group, jobs in GROUPS.items() for job in jobs}
DEFAULT_GROUPS = [group for group in GROUPS if group not in ("sweep", "scale")]
SCALE_ROWS, TINY_SCALE_ROWS = 20_000_000, 20_000


def parse(arguments: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description="Time Riata beside its peers. `python -m benchmarks.environments` installs "
        "them, and RIATA_DATA names the folder of real data.",
        epilog=" ".join(f"{group.upper()}: {', '.join(jobs)}." for group, jobs in GROUPS.items()),
    )
    add = parser.add_argument
    add("names", nargs="*", metavar="JOB or GROUP", help=f"default: {' '.join(DEFAULT_GROUPS)}")
    add("--tiny", action="store_true", help="shrink the workloads, to check that the jobs run")
    add("--peers", default=",".join(PEERS), help="default: %(default)s")
    add("--riata-only", action="store_const", const="", dest="peers", help="run no peer")
    add(
        "--to-the-end", action="store_true", help="await slow peers: glum, dask-ml, EBM, multi-task"
    )
    add("--out", type=Path, help="default: build/benchmarks, or build/benchmarks-tiny")
    add("--rows", type=int, help=f"rows in scale (half, if logistic); default: {SCALE_ROWS:,}")
    options = parser.parse_args(arguments)
    options.names = options.names or DEFAULT_GROUPS
    options.peers = tuple(filter(None, options.peers.split(",")))
    options.out = options.out or ROOT / "build" / f"benchmarks{'-tiny' * options.tiny}"
    options.rows = options.rows or (TINY_SCALE_ROWS if options.tiny else SCALE_ROWS)
    unknown = (set(options.names) - {*GROUPS, *GROUP_OF}) | (set(options.peers) - set(PEERS))
    if unknown:
        parser.error(f"unknown name: {', '.join(sorted(unknown))}. --help lists the names.")
    return options


def run_job(job: str, session: Session) -> Record:
    start, rows = time.perf_counter(), []
    try:
        for row in GROUPS[GROUP_OF[job]][job](session):
            rows.append(row)
    except Unmeasured as error:
        rows.append(Row(job, error.entry("riata")))
    seconds = time.perf_counter() - start
    print(f"{job} ({seconds:.0f} s)")
    for row in rows:
        print("  " + " | ".join(filter(None, report.summary_cells(row))))
        for entry in row.others:
            if entry.status == "failed":
                print(f"  {entry.name} failed: {entry.note}")
    versions = machine.versions() | session.versions
    today = date.today().isoformat()
    hardware = machine.hardware() + " (tiny workloads)" * session.tiny
    return Record(GROUP_OF[job], tuple(rows), today, seconds, hardware, versions)


def main(arguments: list[str] | None = None) -> int:
    """Return 1 if a job could not be run on Riata. A missed target is only reported."""
    options = parse(arguments)
    options.out.mkdir(parents=True, exist_ok=True)
    jobs = dict.fromkeys(job for name in options.names for job in GROUPS.get(name, [name]))
    records = load_records(options.out)
    with (
        # BLAS threads spin for a while after a call, which would slow the next contestant.
        threadpool_limits(1),
        scratch_folder() as scratch,
        closing(
            Session(options.peers, options.tiny, options.rows, scratch, options.to_the_end)
        ) as session,
    ):
        for job in jobs:
            records[job] = run_job(job, session)
            records = {name: records[name] for name in GROUP_OF if name in records}
            save_records(records, options.out)
            (options.out / "results.md").write_text(report.markdown(records), encoding="utf-8")
    chart.draw(records, options.out / "speed.png")
    print(f"Results are in {options.out}")
    return int(any(row.riata.status == "failed" for job in jobs for row in records[job].rows))


if __name__ == "__main__":
    # Being terminated should also remove the generated files, which can be gigabytes.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.exit(main())
