"""Who is at risk at each event, as a graph that is summed in one sweep.

Cox's loss needs log sum_i s_i e^eta_i over each event's risk set. Running sums would need rows to
be subtracted as they leave, which cancels, and one shift to keep e^eta in range, which fails when
the fit is sharp. So each sum is a node that only adds up earlier nodes, with its own shift.

The nodes, in order:

- the rows;
- a binary tree over the event times, if some rows enter late. Such a row feeds the few nodes that
  cover its interval, and each node feeds its two halves;
- a chain over each stratum's event times, from the last to the first. Any other row feeds the last
  time at which it is at risk;
- for Efron's rule, the events of each tied time, and the steps in which they leave its risk set.

There are about rows + 2 x events edges, or rows x log(events) with late entry.
"""

from typing import NamedTuple

import numpy as np

from riata._objective.losses.ties import Steps, steps_of
from riata._runtime.arrays import Floats, Indices


class Graph(NamedTuple):
    """The sum at node `targets[e]` includes e^`logs[e]` times that at `sources[e]`.

    An edge comes after every edge into its source.
    """

    sources: Indices
    targets: Indices
    logs: Floats
    ends: Indices  # The nodes whose logs are in the likelihood,
    end_weights: Floats  # and the weight of events that each stands for.


class EventTimes(NamedTuple):
    """The distinct times of events, by stratum and then rising, and each row's run of them."""

    strata: Floats
    times: Floats
    weights: Floats  # Of the events at each time.
    first: Indices  # A row is at risk from this one,
    stop: Indices  # up to but not at this one.
    opening: Indices  # The first of the row's stratum.

    @classmethod
    def of(cls, y: Floats, weights: Floats) -> "EventTimes":
        """`y` has the columns start, stop, event and stratum. A row is at risk in (start, stop]."""
        start, stop, event, stratum = y.T
        happened = event * weights > 0
        times = np.unique(stop[happened])
        base, span = stratum.astype(np.intp) * (len(times) + 1), len(times) + 1
        ends = base + np.searchsorted(times, stop, side="right")
        keys, which = np.unique(ends[happened], return_inverse=True)
        return cls(
            strata=(keys // span).astype(np.float64),
            times=times[keys % span - 1],
            weights=np.bincount(which, weights[happened], len(keys)).astype(np.float64),
            first=np.searchsorted(keys, base + np.searchsorted(times, start, "right"), "right"),
            stop=np.searchsorted(keys, ends, side="right"),
            opening=np.searchsorted(keys, base, side="right"),
        )


def risk_graph(
    y: Floats, weights: Floats, efron: bool, as_repeats: bool
) -> tuple[Graph, EventTimes, Steps]:
    """Return the graph, the event times, and the step that each of its ends stands for."""
    events, n = EventTimes.of(y, weights), len(y)
    count, happened = len(events.times), np.flatnonzero(y[:, 2] * weights > 0)
    own = events.stop[happened] - 1
    n_rows = np.bincount(own, minlength=count)
    sizes = (
        np.ones(count) if not efron else events.weights if as_repeats else n_rows.astype(np.float64)
    )
    steps, is_tied = steps_of(sizes, n_rows), sizes[own] > 1
    stop = events.stop.copy()
    stop[happened[is_tied]] -= 1  # At its own time, a tied event is counted with the others.
    at_risk = (weights > 0) & (events.first < stop)
    late = np.flatnonzero(at_risk & (events.first > events.opening))
    early = np.flatnonzero(at_risk & (events.first == events.opening))
    log_weights = np.log(np.where(weights > 0, weights, 1.0))

    edges = _Edges(n)
    chain = edges.nodes(count)
    edges.add(early, chain[stop[early] - 1], log_weights[early])
    later = np.flatnonzero(events.strata[1:] == events.strata[:-1])[::-1] + 1
    edges.add(chain[later], chain[later - 1])
    risk = chain
    if len(late):
        risk = _through_tree(edges, late, events.first[late], stop[late], log_weights[late], count)
        edges.add(chain, risk)

    tied, stepped = np.flatnonzero(sizes > 1), np.flatnonzero(sizes[steps.times] > 1)
    together, ends = np.zeros(count, dtype=np.intp), risk[steps.times]
    together[tied] = edges.nodes(len(tied))
    edges.add(happened[is_tied], together[own[is_tied]], log_weights[happened[is_tied]])
    ends[stepped], time = edges.nodes(len(stepped)), steps.times[stepped]
    edges.add(risk[time], ends[stepped])
    edges.add(together[time], ends[stepped], np.log(steps.remaining[stepped]))
    return Graph(*edges.joined(), ends, events.weights[steps.times] * steps.shares), events, steps


class _Edges:
    def __init__(self, n_rows: int) -> None:
        self._n_nodes = n_rows
        self._parts: list[tuple[Indices, Indices, Floats]] = []

    def nodes(self, count: int) -> Indices:
        self._n_nodes += count
        return np.arange(self._n_nodes - count, self._n_nodes)

    def add(self, sources: Indices, targets: Indices, logs: Floats | None = None) -> None:
        self._parts.append((sources, targets, np.zeros(len(sources)) if logs is None else logs))

    def joined(self) -> tuple[Indices, Indices, Floats]:
        sources, targets, logs = map(np.concatenate, zip(*self._parts, strict=True))
        return sources, targets, logs


def _through_tree(
    edges: _Edges, rows: Indices, first: Indices, stop: Indices, logs: Floats, count: int
) -> Indices:
    """Feed each row to the times from `first` to `stop`, and return the node of each time.

    Node k of the tree has the halves 2k and 2k + 1, and time t is the leaf count + t.
    """
    tree, low, high = edges.nodes(2 * count), first + count, stop + count
    while len(rows):
        odd_low, odd_high = low % 2 == 1, high % 2 == 1
        edges.add(rows[odd_low], tree[low[odd_low]], logs[odd_low])
        edges.add(rows[odd_high], tree[high[odd_high] - 1], logs[odd_high])
        low, high = (low + 1) // 2, high // 2
        left = low < high
        rows, logs, low, high = rows[left], logs[left], low[left], high[left]
    halves = np.arange(2, 2 * count)
    edges.add(tree[halves // 2], tree[halves])
    return tree[count:]
