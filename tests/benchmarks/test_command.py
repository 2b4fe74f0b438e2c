import json
from pathlib import Path

import pytest

from benchmarks import environments, workloads
from benchmarks.__main__ import main
from benchmarks.accuracy import ACCURATE
from benchmarks.jobs import commands, scale
from benchmarks.processes import Finished, program, run_once
from benchmarks.report import summary_cells
from benchmarks.results import load_records
from benchmarks.session import Session, staged

JOBS = ["tall-path", "tall-cv", "wide-ridge-cv", "sweep-sparse-l1-0.1", "tenfold-columns"]


def test_tiny_run_writes_results_and_a_second_run_replaces_only_its_job(tmp_path, monkeypatch):
    monkeypatch.setitem(environments.INSTALLED_PEERS, "celer", (tmp_path / "absent", []))
    options = ["--tiny", "--out", str(tmp_path)]

    assert main([*JOBS, "--peers", "scikit-learn,glmnet,celer", *options]) == 0

    first = load_records(tmp_path)
    assert set(first) == set(JOBS)
    rows = [row for record in first.values() for row in record.rows]
    assert all(row.riata.status == "measured" for row in rows)
    assert all(entry.status != "failed" for row in rows for entry in row.others)
    path = first["tall-path"].rows[1]
    assert path.riata.gap <= ACCURATE
    assert [(e.status, e.note) for e in path.others if e.name == "celer"] == [
        ("skipped", "not installed")
    ]
    report = (tmp_path / "results.md").read_text()
    assert all(row.label in report for row in rows)
    assert (tmp_path / "speed.png").read_bytes().startswith(b"\x89PNG")

    assert main(["wide-ridge-cv", "--riata-only", *options]) == 0

    second = load_records(tmp_path)
    assert second.pop("wide-ridge-cv").rows[0].least() is None
    assert second == {job: first[job] for job in JOBS if job != "wide-ridge-cv"}


@pytest.mark.parametrize(
    "group",
    ["logistic", "poisson", "multinomial", "cox", "loss-resources", "groups", "sparse-ridge"],
)
def test_riata_runs_every_job_on_the_other_losses_and_penalties(group, tmp_path):
    assert main([group, "--tiny", "--riata-only", "--out", str(tmp_path)]) == 0

    entries = [row.riata for record in load_records(tmp_path).values() for row in record.rows]
    assert all(entry.status in ("measured", "skipped") for entry in entries)
    assert all(entry.gap < 1e-5 for entry in entries if entry.gap is not None)


def test_the_flexible_job_scores_riata_beside_straight_terms_and_boosting(data_dir, tmp_path):
    options = ["--tiny", "--peers", "scikit-learn", "--out", str(tmp_path)]
    assert main(["flexible-wine", *options]) == 0

    scores = [row for row in load_records(tmp_path)["flexible-wine"].rows if row.unit == "score"]
    assert [row.others[0].status for row in scores] == ["measured", "measured", "skipped"]
    assert all(0.1 < entry.amount < 0.6 for row in scores[:2] for entry in (row.riata, *row.others))


def test_the_jobs_on_awkward_tables_are_judged(tmp_path):
    jobs = ["wide-file", "many-files", "sweep-text-logistic", "sweep-dummies-squared"]
    assert main([*jobs, "--tiny", "--riata-only", "--out", str(tmp_path)]) == 0

    rows = [row for record in load_records(tmp_path).values() for row in record.rows]
    assert all(row.riata.status == "measured" for row in rows)
    assert [row.target for row in rows if row.verdict] == [3, 1, 5]


def test_the_logistic_streaming_job_judges_memory_and_growth(tmp_path):
    assert main(["logistic-streaming", "--tiny", "--rows", "8000", "--out", str(tmp_path)]) == 0

    rows = load_records(tmp_path)["logistic-streaming"].rows
    assert [(row.unit, row.target) for row in rows] == [("MB", 1), ("s", 12), ("MB", 1.3)]
    assert all(row.riata.status == "measured" for row in rows)


@pytest.mark.parametrize("to_the_end", [False, True])
def test_the_claims_peer_runs_long_enough_to_decide_the_target(to_the_end, tmp_path, monkeypatch):
    def finished(seconds, deviance):
        return Finished(seconds, output=json.dumps({"cv": {"deviance": deviance}, "versions": {}}))

    def slow_peer(_, deadline):
        return finished(900.0, 0.3124) if deadline is None else Finished(deadline)

    monkeypatch.setattr(commands, "data_file", Path)
    monkeypatch.setattr(commands, "interpreter", str)
    monkeypatch.setattr(commands, "run_best_of", lambda *_, **__: finished(50.0, 0.3123))
    monkeypatch.setattr(commands, "run_once", slow_peer)

    seconds, deviance = commands.claims(Session(("glum",), False, 0, tmp_path, to_the_end))

    assert seconds.verdict == "met"
    assert seconds.least().status == ("measured" if to_the_end else "more than")
    beside = ["pandas and glum: 0.31240", "-0.00010"] if to_the_end else ["", ""]
    assert summary_cells(deviance)[1:4] == ["0.31230", *beside]


def test_a_worker_serves_again_after_a_run_is_stopped(tmp_path):
    session = Session(("scikit-learn",), True, 0, tmp_path)
    endless = workloads.path_problem(workloads.Workload(200, 400, rho=0.999, k=50, eps=1e-6))
    try:
        worker = session.worker("scikit-learn")
        with staged(endless) as folder:
            assert worker.measure("path", folder, 0.0, "time", deadline=0.01) is None
            assert worker.measure("ridge", folder, 1e-4, "time", deadline=60) is not None
    finally:
        session.close()


def test_an_unknown_job_is_named(capsys):
    with pytest.raises(SystemExit):
        main(["wide-pth"])
    assert "wide-pth" in capsys.readouterr().err


def test_the_moments_pass_still_runs_on_the_workflows_private_steps(tmp_path):
    scale.write_part(tmp_path, rows=200, part=0)
    assert float(run_once(program("moments_pass", tmp_path)).output) > 0
