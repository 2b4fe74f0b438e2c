import numpy as np
import pytest

from riata._arrays.sample import sample_of
from riata._objective import Groups, Penalty
from riata._path import Settings
from riata._selection.losses.problem import problem_of
from riata.losses import Huber


@pytest.mark.parametrize("shape", [(400, 20), (200, 400)])
@pytest.mark.parametrize("weight", [None, 0.1])
def test_delta_measures_the_noise_whatever_the_groups_weigh(shape, weight):
    rng, labels = np.random.default_rng(0), np.arange(shape[1]) // 20
    X = rng.standard_normal(shape)
    y = X[:, :3] @ [3, -3, 3] + 2 * rng.standard_normal(shape[0])
    groups = Groups(labels, None if weight is None else np.full(labels[-1] + 1, weight))
    data = sample_of(X, y, Huber(), None, None)
    delta = problem_of(data, True, Settings(Penalty(groups=groups)), 100).loss.delta
    assert delta == pytest.approx(1.345 * 2, rel=0.2)
