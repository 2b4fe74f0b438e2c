"""Sending a small problem down the routes that only large ones take unaided."""

from contextlib import contextmanager

import pytest

ROUTES = ("usual", "passes", "conjugate")


def whenever_possible(pieces, loss):
    return pieces.rows is None or loss._sums_over_rows


@contextmanager
def taking(route):
    with pytest.MonkeyPatch.context() as patch:
        if route == "passes":
            patch.setattr("riata._path.newton.problem.suits_passes", whenever_possible)
        elif route == "conjugate":
            patch.setattr("riata._solvers.newton.columns.FEWEST_PRODUCTS", 0)
        yield
