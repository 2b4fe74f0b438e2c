"""The generated workloads, and the problems posed on them and on real data."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from scipy import signal, sparse, special

from benchmarks.losses import LOSSES
from benchmarks.problem import Problem
from benchmarks.real_data import DataSet

SIGNAL_TO_NOISE = 3.0
# The standard deviation of the true linear predictor, for each loss that has no added noise.
SIGNAL_DEVIATION = {"logistic": 2.0, "poisson": 0.7, "cox": 1.0}
LOGISTIC_INTERCEPT = -1.0
# Against a baseline hazard of 1, this censors about a third of the rows.
CENSORING_RATE = 0.45
PATH_LENGTH = 100
FOLDS = 10
# The default of `MultiTaskLassoCV`.
MULTI_TASK_FOLDS = 5
GROUP_SIZE = 5
FLOAT_BYTES = 8
# The median length of a generated text, and how many topics there are.
TEXT_WORDS, TOPICS = 120, 20
# Correlating this many rows at a time needs no second copy of a matrix of gigabytes.
CHUNK_ROWS = 10_000
NO_ALPHAS = np.empty(0)


@dataclass(frozen=True)
class Workload:
    """Gaussian columns with correlation rho^|i-j|, of which `k` carry the signal.

    Those come in whole groups, and with `multi_task` are the same for every target.
    """

    rows: int
    columns: int
    rho: float
    k: int
    eps: float
    density: float = 1.0
    l1_ratio: float = 1.0
    targets: int = 1
    dtype: str = "float64"
    order: str = "C"
    weighted: bool = False
    seed: int = 0
    loss: str = "squared"
    group_size: int = 1
    multi_task: bool = False

    def shrunk(self) -> Workload:
        """Return a workload of the same character that any solver finishes at once."""
        rows, columns = (min(size, 2 * round(size**0.5)) for size in (self.rows, self.columns))
        return replace(
            self,
            rows=rows,
            columns=columns - columns % self.group_size,
            k=min(self.k, 5),
            eps=max(self.eps, 1e-2),
            density=max(self.density, 0.05),
            targets=min(self.targets, 3),
        )


SMALL = Workload(442, 10, rho=0.5, k=5, eps=1e-3)
TALL = Workload(200_000, 200, rho=0.5, k=40, eps=1e-4)
CORRELATED = Workload(2_000, 1_000, rho=0.95, k=50, eps=1e-4)
WIDE = Workload(500, 20_000, rho=0.5, k=40, eps=1e-2)
SPARSE = Workload(20_000, 50_000, rho=0.0, k=300, eps=5e-2, density=0.002)
MANY_TARGETS = Workload(3_000, 1_000, rho=0.5, k=50, eps=1e-3, targets=500)
DENSE = {"small": SMALL, "tall": TALL, "correlated": CORRELATED, "wide": WIDE}
LOGISTIC = {
    "small": replace(SMALL, loss="logistic"),
    "tall": replace(TALL, loss="logistic"),
    "correlated": replace(CORRELATED, loss="logistic", eps=1e-3),
    "wide": replace(WIDE, loss="logistic"),
    "sparse": replace(SPARSE, loss="logistic"),
}
POISSON_TALL = replace(TALL, loss="poisson")
COX_WIDE = replace(WIDE, loss="cox")
GROUPED_WIDE = replace(WIDE, group_size=GROUP_SIZE)
GROUPED_CORRELATED = replace(CORRELATED, group_size=GROUP_SIZE)
GROUPED_LOGISTIC = replace(GROUPED_WIDE, loss="logistic")
MULTI_TASK = Workload(2_000, 1_000, rho=0.5, k=50, eps=1e-3, targets=20, multi_task=True)


def correlated_columns(rng: np.random.Generator, rows: int, columns: int, rho: float) -> np.ndarray:
    """Return unit-variance columns with x_j = rho x_(j-1) + sqrt(1 - rho^2) z_j."""
    X = rng.standard_normal((rows, columns))
    innovation = np.sqrt(1 - rho**2)
    X[:, 0] /= innovation
    for start in range(0, rows, CHUNK_ROWS):
        chunk = X[start : start + CHUNK_ROWS]
        chunk[:] = signal.lfilter([innovation], [1, -rho], chunk, axis=1)
    return X


def outcomes(rng: np.random.Generator, eta: np.ndarray, loss: str) -> np.ndarray:
    """Draw y from the loss's own model. `eta` is the signal, rows x targets, at any scale."""
    if loss == "squared":
        noise = rng.standard_normal(eta.shape) * eta.std(axis=0) / np.sqrt(SIGNAL_TO_NOISE)
        return (eta + noise).squeeze()
    eta = eta[:, 0] * SIGNAL_DEVIATION[loss] / eta.std()
    if loss == "logistic":
        return rng.binomial(1, special.expit(eta + LOGISTIC_INTERCEPT)).astype(float)
    if loss == "poisson":
        return rng.poisson(np.exp(eta)).astype(float)
    deaths = rng.exponential(np.exp(-eta))
    departures = rng.exponential(1 / CENSORING_RATE, len(eta))
    return np.column_stack([np.minimum(deaths, departures), deaths <= departures])


def true_coefficients(rng: np.random.Generator, workload: Workload) -> np.ndarray:
    """Return columns x targets."""
    size, count = workload.group_size, workload.k // workload.group_size
    tasks = workload.targets if workload.multi_task else 1
    by_group = np.zeros((workload.columns // size, size, workload.targets))
    for first in range(0, workload.targets, tasks):
        values = rng.normal(size=(count, size, tasks))
        by_group[rng.choice(len(by_group), count, replace=False), :, first : first + tasks] = values
    return by_group.reshape(workload.columns, workload.targets)


@lru_cache(maxsize=1)
def path_problem(workload: Workload) -> Problem:
    """Generate the workload's arrays, with the alphas of its path."""
    rng = np.random.default_rng(workload.seed)
    shape = (workload.rows, workload.columns)
    if workload.density < 1:
        X = sparse.random(*shape, workload.density, "csc", rng=rng, data_rvs=rng.standard_normal)
    else:
        X = correlated_columns(rng, *shape, workload.rho)
        X = np.asarray(X, dtype=workload.dtype, order=workload.order)
    y = outcomes(rng, X @ true_coefficients(rng, workload), workload.loss)
    weights = rng.uniform(0.2, 2.0, workload.rows) if workload.weighted else None
    problem = Problem(X, y, NO_ALPHAS, workload.l1_ratio, weights, loss=workload.loss)
    problem = replace(problem, group_size=workload.group_size, multi_task=workload.multi_task)
    return _with_grid(problem, workload.eps)


def lasso_problem(workload: Workload) -> Problem:
    """Pose one lasso, at the alpha half way along the path."""
    problem = path_problem(workload)
    return replace(problem, alphas=problem.alphas[:1] * np.sqrt(workload.eps))


def _by_rank(count: int) -> np.ndarray:
    """Return shares that go as 1 / rank, as those of words and of levels do."""
    shares = 1 / np.arange(1, count + 1)
    return shares / shares.sum()


def dummies(rows: int, counts: tuple[int, ...], seed: int = 0) -> DataSet:
    """Return a full set of dummies for each count of levels. Every level has an effect."""
    rng = np.random.default_rng(seed)
    blocks, y = [], rng.standard_normal(rows)
    for count in counts:
        levels = rng.choice(count, rows, p=_by_rank(count))
        y += rng.standard_normal(count)[levels]
        blocks.append(sparse.csc_matrix((np.ones(rows), (np.arange(rows), levels)), (rows, count)))
    return DataSet(sparse.hstack(blocks, format="csc"), y)


def word_counts(documents: int, words: int, seed: int = 0) -> DataSet:
    """Return texts of varied length. Half of a text's words are common, and half its topic's."""
    rng = np.random.default_rng(seed)
    lengths = np.ceil(rng.lognormal(np.log(TEXT_WORDS), 0.8, documents)).astype(int)
    owners = np.repeat(np.arange(documents), lengths)
    topics = rng.integers(TOPICS, size=documents)
    used = rng.choice(words, len(owners), p=_by_rank(words))
    vocabularies = np.array([rng.permutation(words) for _ in range(TOPICS)])
    used = np.where(rng.random(len(used)) < 0.5, used, vocabularies[topics[owners], used])
    X = sparse.csr_matrix((np.ones(len(used)), (owners, used)), (documents, words))
    return DataSet(X, rng.standard_normal(TOPICS)[topics] + rng.standard_normal(documents))


def tf_idf(counts: DataSet) -> DataSet:
    """Weigh the words as scikit-learn's vectoriser does, which gives its texts by rows."""
    from sklearn.feature_extraction.text import TfidfTransformer

    return replace(counts, X=TfidfTransformer().fit_transform(counts.X).tocsr())


def one_hot_problem(rows: int, seed: int) -> Problem:
    data = dummies(rows, (10, 100, 500), seed)
    return Problem(data.X, data.y, np.array([1e-4]))


def ridge_problem(workload: Workload, count: int = 1) -> Problem:
    """Pose ridge at scikit-learn's default alpha or C, or at `count` alphas to choose among."""
    alphas = np.geomspace(1e-2, 1e6, count) if count > 1 else np.ones(1)
    return replace(path_problem(workload), alphas=alphas, l1_ratio=0.0)


def folded_problem(workload: Workload) -> Problem:
    """Pose the path with the contiguous folds that scikit-learn makes from a count."""
    count = MULTI_TASK_FOLDS if workload.multi_task else FOLDS
    folds = np.arange(workload.rows) * count // workload.rows
    return replace(path_problem(workload), folds=folds.astype(np.int32))


def real_problem(data: DataSet, eps: float, loss: str = "squared") -> Problem:
    return _with_grid(Problem(data.X, data.y, NO_ALPHAS, loss=loss, offset=data.offset), eps)


def _with_grid(problem: Problem, eps: float) -> Problem:
    """Start the alphas at the largest slope of the loss at the null fit."""
    y, weights = problem.y, problem.weights
    shares = np.full(len(y), 1 / len(y)) if weights is None else weights / weights.sum()
    if problem.loss == "squared":
        residuals = (y - shares @ y).T
    else:
        loss = LOSSES[problem.loss](y)
        offset = np.zeros(len(y)) if problem.offset is None else problem.offset
        (residuals,) = loss.residuals(loss.null_eta(offset))
    slopes = (residuals * shares) @ problem.X
    largest = problem.group_norms(slopes[None]).max() / (problem.group_weight * problem.l1_ratio)
    return replace(problem, alphas=largest * np.geomspace(1, eps, PATH_LENGTH))
