"""Accuracy at the defaults, with every fifth row held out. Adult has its own test file."""

import os

import pytest

import riata
from benchmarks.jobs.curves import TASKS, write_split

SLOW = pytest.mark.skipif(not os.environ.get("RIATA_FULL_SEARCH"), reason="takes minutes")


@pytest.mark.usefixtures("data_dir")
@pytest.mark.parametrize(
    ("name", "least"),
    [
        ("california", 0.82),
        ("ames", 0.865 - 0.01),
        ("wine", 0.371 - 0.01),
        ("telco", 0.836 - 0.01),
        pytest.param("adult", 0.924, marks=SLOW),
        pytest.param("claims", 0.075, marks=SLOW),
    ],
)
def test_flexible_terms_come_near_boosting_and_lose_little_to_straight_ones(tmp_path, name, least):
    task = TASKS[name]
    train, test = write_split(task, tmp_path)
    found = riata.fit(
        train, task.target, exposure=task.exposure, test=test, flexible=True
    ).to_dict()
    assert found["converged"]
    assert found["test"][task.metric] >= least
