"""Ridge on the sparse matrices that users bring: weighted words, and dummies."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks import peers, real_data, workloads
from benchmarks.jobs.targets import TO_THE_END
from benchmarks.problem import Problem
from benchmarks.race import DEFAULT_RULES, Race
from benchmarks.real_data import DataSet
from benchmarks.results import Row
from benchmarks.session import Session

TINY_ROWS = 200
# Riata takes the residual of the normal equations down to this share of their right-hand side.
EXACT = 1e-13
# scikit-learn's defaults, for `Ridge` and for `RidgeCV`.
ALPHA, ALPHAS = np.array([1.0]), np.array([0.1, 1.0, 10.0])
ONE_HOT_ROWS, LEVELS, TINY_LEVELS = 12_000, (50, 1_000, 8_000), (5, 20, 100)


def text(name: str, read: Callable[[], DataSet], session: Session) -> Iterator[Row]:
    counts = read().thinned(TINY_ROWS) if session.tiny else read()
    data = workloads.tf_idf(counts)
    race = Race(session, Problem(data.X, data.y, ALPHA, l1_ratio=0.0))
    label = f"one Ridge on {name}, {data.X.shape[0]:,} x {data.X.shape[1]:,}"
    yield Row(label, *race.run("ridge", peers.SPARSE_RIDGES), target=1)
    exact = [replace(peer, first_tolerance=EXACT, fixed=True) for peer in peers.SPARSE_RIDGES]
    yield Row(f"{label}, both to rounding", *race.run("ridge", exact), target=1)


def one_hot(session: Session) -> Iterator[Row]:
    size = (TINY_ROWS, TINY_LEVELS) if session.tiny else (ONE_HOT_ROWS, LEVELS)
    data = workloads.dummies(*size)
    problem = Problem(data.X.tocsr(), data.y, ALPHAS, l1_ratio=0.0)
    race = Race(session, problem, TO_THE_END if session.to_the_end else DEFAULT_RULES)
    label = f"RidgeCV on dummies, {data.X.shape[0]:,} x {data.X.shape[1]:,}"
    yield Row(label, *race.run("ridge_cv", [peers.RIDGE_CV]), target=1, headline=True)


JOBS = {
    "text-ridge": partial(text, "generated text", partial(workloads.word_counts, 5_000, 50_000)),
    "more-text-ridge": partial(
        text, "generated text", partial(workloads.word_counts, 20_000, 60_000)
    ),
    "newsgroups-ridge": partial(text, "20 newsgroups", real_data.newsgroups),
    "one-hot-ridge-cv": one_hot,
}
