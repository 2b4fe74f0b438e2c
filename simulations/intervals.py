"""How large is this effect? The coverage of intervals for coefficients."""

from collections.abc import Iterator

import numpy as np

import riata
from simulations.data import World
from simulations.figures import Figure


def coefficients(quick: bool) -> Iterator[Figure]:
    """Coverage of 95% coefficient intervals at 200 x 500"""
    worlds = {
        "10 true columns": (World(200, 500, k=10), 30),
        "the same at correlation 0.9": (World(200, 500, k=10, rho=0.9), 10),
        "the same with one common factor": (World(200, 500, k=10, one_factor=True), 10),
        "40 weak columns": (World(200, 500, k=40, size=0.3), 10),
    }
    for name, (world, seeds) in list(worlds.items())[: 1 if quick else None]:
        covered, real, widths = [], [], []
        for seed in range(2 if quick else seeds):
            X, y, truth = world.draw(seed)
            result = riata.debias(X, y)
            covered.extend((result.lower <= truth) & (truth <= result.upper))
            real.extend(truth != 0)
            widths.extend(result.upper - result.lower)
        yield Figure(f"{name}: all coefficients", np.mean(covered), low=0.92, high=0.98)
        yield Figure(f"{name}: true non-zeros", np.mean(covered, where=real))
        yield Figure(f"{name}: mean width", np.mean(widths), ".2f")
