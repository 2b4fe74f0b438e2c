"""One ordinary problem with groups for each loss."""

import numpy as np
import pytest

from riata.losses import Multinomial
from tests.losses.samples import LOSSES, response
from tests.oracle import correlated

KINDS = {
    "squared": {},
    "multi-task": {"multi_task": True},
    "grouped multinomial": {"loss": Multinomial(grouped=True)},
    **{name: {"loss": loss} for name, loss in LOSSES.items()},
}
EVERY_KIND = pytest.mark.parametrize("name", KINDS)
# One for each shape of coefficients in each solver.
MAIN_KINDS = pytest.mark.parametrize(
    "name", ["squared", "multi-task", "logistic", "grouped multinomial"]
)


def outcome(name, eta):
    return response(name.removeprefix("grouped "), eta, seed=1)


def sample(name, n=90, p=12, size=3, rho=0.3):
    """Return X, y and options, with groups of `size` neighbours. The first columns matter."""
    X, _ = correlated(n, p, rho)
    y = outcome(name, X[:, :5] @ [0.7, -0.7, 0.5, 0, 0.3])
    return X, y, KINDS[name] | {"feature_groups": np.arange(p) // size}


def assert_groups_are_whole(path, labels):
    """A group's columns are all in or all out, at each alpha and for each output."""
    for label in set(labels):
        is_in = path.coefs[..., np.asarray(labels) == label] != 0
        assert (is_in.any(axis=-1) == is_in.all(axis=-1)).all(), f"group {label}"
