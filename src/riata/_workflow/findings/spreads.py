"""Where the training rows lie, for the pictures of a flexible model."""

from dataclasses import replace
from itertools import product

import numpy as np

from riata._model.fitted import GridShares, Spreads, TableModel
from riata._model.scoring.ranking import plotted
from riata._tables.codings import CategoricalCoding
from riata._tables.encode.grids import Grid
from riata._tables.flexible_terms import Pair, Side
from riata._workflow.flexible.sample import SampledRows

# Percentiles, but never so many that they would give back the column.
MOST_QUANTILES, ROWS_PER_QUANTILE = 100, 5
# More than any heat map shows.
MOST_POINTS = 2_500


def with_spreads(model: TableModel, sample: SampledRows) -> TableModel:
    """Return the model with the spread of each kept number and date, and of each pair."""
    quantiles = {}
    for name in model.kept_columns:
        if not isinstance(model.coding.by_name[name], CategoricalCoding):
            values = sample.values(Side(name))
            if len(values := values[np.isfinite(values)]):
                count = int(np.clip(len(values) // ROWS_PER_QUANTILE, 1, MOST_QUANTILES))
                shares = np.linspace(0, 1, count + 1)
                quantiles[name] = tuple(np.quantile(values, shares, method="nearest").tolist())
    pairs = {pair.name: _shares(model, pair, sample) for pair in model.coding.pairs}
    return replace(model, spreads=Spreads(quantiles, pairs))


def _shares(model: TableModel, pair: Pair, sample: SampledRows) -> GridShares:
    grids = [Grid.of_side(model.coding, side) for side in pair.sides]
    values = np.array([sample.values(side) for side in pair.sides])
    present = values[:, np.isfinite(values).all(axis=0)]
    counts = np.zeros([grid.size for grid in grids])
    for (i, first), (j, second) in product(*map(Grid.blends, grids, present)):
        np.add.at(counts, (i, j), first * second / values.shape[1])
    largest = np.argsort(-counts, axis=None, kind="stable")[
        : min(np.count_nonzero(counts > 0), MOST_POINTS)
    ]
    points = np.sort(largest)
    return GridShares(tuple(points.tolist()), plotted(counts.ravel()[points]))
