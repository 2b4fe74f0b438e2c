"""Time to an event: minus the log of Cox's partial likelihood, less its least possible value.

Each end of the graph in `risk_sets.py` adds its weight times log sum s_i e^eta_i, and each event
takes away s_i eta_i. Going back through the graph shares each end's weight among the rows at risk,
which gives their expected events. The residual is a row's events less those.
"""

import math
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from riata._objective.losses.base import N_SUMS, Curvature, Loss, Observed, Start, refuse_rows
from riata._objective.losses.risk_sets import Graph, risk_graph
from riata._runtime.arrays import CACHE_BLOCK_VALUES, Floats, Indices, Matrix, slices
from riata._runtime.compiled import kernel
from riata._runtime.docstrings import documented
from riata._runtime.elementary import EXP_LIMIT, exp, log

TIES = ("efron", "breslow")
# The shift of a node that no row feeds. It is finite, so that two of them can be subtracted.
EMPTY = -1e300
FEWEST_COLUMNS_PER_SWEEP = 16
# A part that has underflowed stays negligible while no eta moves farther than this.
NEAR_ANCHOR = 100.0
EDGES_PER_ROUNDING = 2_000


@kernel
def _sweep(graph: Graph, linear: Floats, nodes: Floats, parts: Floats, logs: Floats) -> None:
    """Set `logs` for each end, and `parts` to the share of its target that each edge brings."""
    sources, targets, n = graph.sources, graph.targets, len(linear)
    shifts, totals = nodes[0], nodes[1]
    for i in range(n):
        shifts[i], totals[i] = linear[i], 1.0
    for i in range(n, len(shifts)):
        shifts[i], totals[i] = EMPTY, 0.0
    for e in range(len(parts)):
        parts[e] = height = shifts[np.uintp(sources[e])] + graph.logs[e]
        target = np.uintp(targets[e])
        shifts[target] = height if height > shifts[target] else shifts[target]
    for e in range(len(parts)):
        parts[e] -= shifts[np.uintp(targets[e])]
    for e in range(len(parts)):
        parts[e] = exp(parts[e])
    for e in range(len(parts)):
        parts[e] *= totals[np.uintp(sources[e])]
        totals[np.uintp(targets[e])] += parts[e]
    for e in range(len(parts)):
        total = totals[np.uintp(targets[e])]
        parts[e] /= total if total > 0 else 1.0
    for end in range(len(logs)):
        node = np.uintp(graph.ends[end])
        logs[end] = shifts[node] + log(totals[node])


@kernel
def _share_back(graph: Graph, parts: Floats, amounts: Floats, held: Floats) -> None:
    """Share an amount at each end among the nodes that feed it. `held` starts at 0."""
    for end in range(len(amounts)):
        held[np.uintp(graph.ends[end])] += amounts[end]
    for e in range(len(parts) - 1, -1, -1):
        held[np.uintp(graph.sources[e])] += parts[e] * held[np.uintp(graph.targets[e])]


@kernel
def _carry_means(graph: Graph, parts: Floats, means: Floats) -> None:
    """Given values for the rows (nodes x columns, 0 elsewhere), fill in each node's mean."""
    for e in range(len(parts)):
        source, target, part = means[graph.sources[e]], means[graph.targets[e]], parts[e]
        for j in range(len(source)):
            target[j] += part * source[j]


@kernel
def _near_anchor(
    graph: Graph,
    anchor: Floats,
    parts: Floats,
    events: Floats,
    linear: Floats,
    nodes: Floats,
) -> float:
    """Return how far the loss is above the anchor's, and overwrite `linear` by the residuals.

    Each sum is the anchor's times the mean of e^(eta - anchor), under the anchor's own `parts`.
    That takes two sweeps and no shifts. It gives NaN if eta is too far away for that.
    """
    sources, targets, n = graph.sources, graph.targets, len(linear)
    means, held, at_ends = nodes[0], nodes[1], nodes[2, : len(graph.ends)]
    rise, is_far = 0.0, False
    for i in range(n):
        change = linear[i] - anchor[i]
        is_far |= not abs(change) < NEAR_ANCHOR
        means[i] = exp(change)
        rise -= events[i] * change
    if is_far:
        return np.nan
    for i in range(n, len(means)):
        means[i] = 0.0
    for i in range(len(held)):
        held[i] = 0.0
    for e in range(len(parts)):
        means[np.uintp(targets[e])] += parts[e] * means[np.uintp(sources[e])]
    for end in range(len(at_ends)):
        at_ends[end] = means[np.uintp(graph.ends[end])]
    for end in range(len(at_ends)):
        rise += graph.end_weights[end] * log(at_ends[end])
        at_ends[end] = graph.end_weights[end] / at_ends[end]
    _share_back(graph, parts, at_ends, held)
    for i in range(n):
        linear[i] = events[i] - means[i] * held[i]
    return rise


@dataclass(frozen=True, eq=False)
class RiskCurvature(Curvature):
    """Each end adds its weight times the covariance within its risk set: E[v^2] - E[v]^2."""

    graph: Graph
    parts: Floats
    n_nodes: int
    sums_over_rows = False

    def _means(self, vectors: Floats) -> Floats:
        means = np.zeros((self.n_nodes, len(vectors)))
        means[: vectors.shape[1]] = vectors.T
        _carry_means(self.graph, self.parts, means)
        return np.asarray(means[self.graph.ends].T)

    def times(self, change: Floats) -> Floats:
        held = np.zeros(self.n_nodes)
        _share_back(self.graph, self.parts, self._means(change)[0] * self.graph.end_weights, held)
        return np.asarray(self.diagonal * change - held[: change.shape[1]])

    def between_rows(self, vectors: Matrix) -> Floats:
        vectors = vectors.tocsr() if sparse.issparse(vectors) else vectors
        result = np.empty((vectors.shape[0], len(self.graph.ends)))
        step = max(CACHE_BLOCK_VALUES // self.n_nodes, FEWEST_COLUMNS_PER_SWEEP)
        for part in slices(len(result), step):
            block = vectors[part]
            result[part] = self._means(block.toarray() if sparse.issparse(block) else block)
        result *= np.sqrt(self.graph.end_weights)
        return result


class Anchor(NamedTuple):
    """The result of `_sweep` at some linear values, and the loss there."""

    linear: Floats
    parts: Floats
    logs: Floats
    value: float


class ObservedEvents(Observed):
    """It has one set of weights, since the graph depends on them."""

    def __init__(
        self, y: Floats, weights: Floats, total: float, efron: bool, as_repeats: bool
    ) -> None:
        graph, self.times, steps = risk_graph(y, weights, efron, as_repeats)
        self._time_of_end = steps.times
        self._graph = graph._replace(end_weights=graph.end_weights / total)
        self._events, self._total = y[:, 2] * weights / total, total
        self._n_nodes = max(int(graph.targets.max(initial=0)) + 1, len(y))
        self._scratch = np.empty((3, self._n_nodes))
        # The loss is least if each time's events are equally likely, and all other rows are not.
        self._least_logs = np.log(steps.remaining * self.times.weights[steps.times])
        self._size = float(self._graph.end_weights.sum())
        # The size of the residuals says what is rounding, and long running sums have more of that.
        self._roundings = max(len(graph.logs) / EDGES_PER_ROUNDING, 1.0)
        self._anchor: Anchor | None = None

    def _anchored(self, linear: Floats) -> Anchor:
        graph = self._graph
        parts, logs = np.empty(len(graph.logs)), np.empty(len(graph.ends))
        _sweep(graph, linear, self._scratch, parts, logs)
        value = graph.end_weights @ (logs - self._least_logs) - self._events @ linear
        self._anchor = Anchor(linear.copy(), parts, logs, float(value))
        return self._anchor

    def _value(self, anchor: Anchor, etas: Floats) -> float:
        given = (self._graph, anchor.linear, anchor.parts, self._events)
        return anchor.value + _near_anchor(*given, etas, self._scratch)

    def evaluate(self, linear: Floats, sets: Indices) -> Floats:
        sums = np.empty((len(linear), N_SUMS))
        for model in range(len(linear)):
            etas = linear[model, 0]
            value = np.nan if self._anchor is None else self._value(self._anchor, etas)
            if math.isnan(value):
                value = self._value(self._anchored(etas), etas)
            sums[model] = value, self._size, self._size * self._roundings, np.inf
        return sums

    def curvature(self, linear: Floats, weights: int = 0, damping: float = 0.0) -> Curvature:
        parts, held = self._anchored(linear[0]).parts, np.zeros(self._n_nodes)
        _share_back(self._graph, parts, self._graph.end_weights, held)
        expected = held[None, : linear.shape[1]]
        return RiskCurvature(expected * (1 + damping), self._graph, parts, self._n_nodes)

    def log_hazards(self, linear: Floats) -> Floats:
        """Return the log of the hazard at each event time, for a row whose eta is 0."""
        logs = np.log(self._graph.end_weights * self._total) - self._anchored(linear).logs
        firsts = np.flatnonzero(np.diff(self._time_of_end, prepend=-1))
        return np.asarray(np.logaddexp.reduceat(logs, firsts))


@documented()
@dataclass(frozen=True)
class Cox(Loss):
    """The loss for the time to an event, which for some rows has not yet been seen.

    y has rows of (time, event) or (start, stop, event), or is scikit-survival's structured array.

    Parameters
    ----------
    ties : "efron" or "breslow"
        The rule for events at the same time.

    Examples
    --------
    >>> import riata
    >>> X, y = [[0.0], [1.0], [0.5], [2.0]], [[9, 0], [3, 1], [3, 1], [5, 1]]
    >>> riata.fit_path(X, y, loss=riata.losses.Cox("breslow"), alphas=5).coefs.shape
    (5, 1)
    """

    ties: str = "efron"
    # Whether weights count as repeated rows. It is decided once, so that all folds agree.
    _as_repeats: bool = field(default=True, init=False, repr=False, compare=False)

    _name = "Cox"
    _has_intercept = False
    _sums_over_rows = False

    def __post_init__(self) -> None:
        if self.ties not in TIES:
            raise ValueError(f"ties must be 'efron' or 'breslow', not {self.ties!r}.")

    @property
    def _separation(self) -> str:
        return "separate some events from all the rows that outlast them"

    def _numbers(self, y: Any) -> Any:
        """scikit-survival's fields are the event and then the time, under any names."""
        names = getattr(getattr(y, "dtype", None), "names", None)
        if names is None:
            return y
        events = [name for name in names if y.dtype[name].kind == "b"]
        if len(events) != 1:
            raise ValueError("A structured y must have one True or False field, for the event.")
        return np.column_stack([y[name] for name in names if name not in events] + [y[events[0]]])

    def _checked(self, y: Floats) -> Floats:
        """Return the columns start, stop, event and stratum, which is 0 until one is given."""
        if y.shape[1] not in (2, 3):
            raise ValueError(
                "The Cox loss needs y with the columns (time, event) or (start, stop, event), "
                f"but it has {y.shape[1]}."
            )
        stop, event = y[:, -2], y[:, -1]
        refuse_rows(
            (event != 0) & (event != 1), y, "The last column of y, the event, must be 0 or 1"
        )
        if y.shape[1] == 2:
            refuse_rows(stop < 0, y, "A time in y must be 0 or more")
            start = np.full(len(y), -1.0)  # So that a row is at risk at a time of 0.
        else:
            refuse_rows(y[:, 0] >= stop, y, "Each start in y must be before its stop")
            start = y[:, 0]
        return np.column_stack([start, stop, event, np.zeros(len(y))])

    def _for_weights(self, weights: Floats) -> "Cox":
        loss = replace(self)
        object.__setattr__(loss, "_as_repeats", bool((weights == np.rint(weights)).all()))
        return loss

    def _kinds(self, y: Floats) -> Floats:
        return y[:, 2]

    def _totals(self, y: Floats, weights: Floats, offsets: Floats | None) -> Floats:
        return np.array([weights @ y[:, 2]])

    def _start(self, totals: Floats) -> Start:
        return Start(np.zeros(1), totals > 0)

    def _refusal(self, start: Start) -> str | None:
        if start.present.all():
            return None
        return "y has no events among the rows of positive weight; a Cox fit needs at least one."

    def _on(self, y: Floats, weights: Floats, totals: Floats) -> ObservedEvents:
        (own,), (total,) = weights, totals
        return ObservedEvents(y, own, float(total), self.ties == "efron", self._as_repeats)

    def _mean(self, linear: Floats) -> Floats:
        return np.asarray(np.exp(np.minimum(linear, EXP_LIMIT)))
