import itertools

import numpy as np
import pytest

from riata._response.concordance import concordance


def counted(y, weights, risk):
    concordant = compared = 0.0
    for i, j in itertools.permutations(range(len(y)), 2):
        (_, time, event, stratum), (start, stop, other_event, other_stratum) = y[i], y[j]
        outlasts = start < time and (stop > time or (stop == time and not other_event))
        if event and outlasts and stratum == other_stratum:
            compared += weights[i] * weights[j]
            concordant += weights[i] * weights[j] * (np.sign(risk[i] - risk[j]) + 1) / 2
    return concordant / compared if compared else np.nan


@pytest.mark.parametrize("seed", range(40))
def test_concordance_equals_a_count_of_all_pairs(seed):
    rng = np.random.default_rng(seed)
    n = rng.choice([1, 2, 6, 40])
    stop = rng.integers(rng.choice([3, 10, 1000]), size=n)
    start = rng.integers(-1, stop) if seed % 2 else np.full(n, -1)
    y = np.column_stack([start, stop, rng.random(n) < 0.6, rng.integers(1 + seed % 3, size=n)])
    weights = rng.choice([0, 0.1, 1, 2.7], n) if seed % 5 else np.ones(n)
    risks = np.array([rng.normal(size=n), rng.integers(3, size=n), np.zeros(n), -stop])
    expected = [counted(y, weights, risk) for risk in risks]
    np.testing.assert_allclose(concordance(y.astype(float), weights, risks), expected, atol=1e-12)


def test_rows_that_have_left_leave_no_pair_behind_through_rounding():
    y = np.array([[2, 5, 0, 0], [3, 5, 0, 0], [0, 2, 0, 0], [0, 1, 1, 0]], dtype=float)
    found = concordance(y, np.array([0.1, 0.2, 0, 1]), np.array([[1.0, 2, 3, 4]]))
    assert np.isnan(found).all()
