"""The Poisson, Gamma and Tweedie losses: large counts, zeros and exposures."""

import numpy as np
import pytest

import riata
from riata.losses import Tweedie
from tests.losses.oracle import assert_optimal
from tests.losses.samples import SHORT, assert_same, sample

LEVEL, COUNTS = np.c_[[0, 0, 1, 1]], [1, 2, 3, 6]
WITH_ZEROS = pytest.mark.parametrize("loss", ["poisson", Tweedie(1.5)])


def test_a_column_in_thousands_does_not_overflow():
    path = riata.fit_path(LEVEL * 1000, [1, 3, 300, 500], loss="poisson", alphas=[0])
    assert path.intercepts.item() == pytest.approx(np.log(2), abs=1e-9)
    assert path.coefs.item() == pytest.approx(0.00529832, abs=5e-9)


def test_an_exposure_gives_rates_and_is_needed_to_predict():
    offset = np.log([1, 2, 1, 2])
    path = riata.fit_path(LEVEL, COUNTS, loss="poisson", alphas=[0], offset=offset)
    assert path.coefs.item() == pytest.approx(np.log(3), abs=1e-9)
    assert path.intercepts.item() == pytest.approx(0, abs=1e-9)
    np.testing.assert_allclose(path.predict(LEVEL, offset)[:, 0], COUNTS)
    with pytest.raises(ValueError, match="was given an offset"):
        path.predict(LEVEL)


@pytest.mark.parametrize(("offset", "top"), [(np.log([1, 1, 2, 2]), 0.25), (None, 0.75)])
def test_the_largest_alpha_allows_for_the_offset(offset, top):
    path = riata.fit_path(LEVEL, COUNTS, loss="poisson", offset=offset)
    assert path.alphas[0] == pytest.approx(top)


@WITH_ZEROS
def test_a_level_of_zeros_has_a_finite_penalised_fit(loss):
    y = [2, 3, 0, 0]
    assert_optimal(riata.fit_path(LEVEL, y, loss=loss), LEVEL, y)


@pytest.mark.parametrize(
    ("loss", "y", "offset", "message"),
    [
        ("poisson", [0, 0, 0, 0], None, "y is 0 in every row"),
        (Tweedie(1.5), [0, 0, 0, 0], None, "y is 0 in every row"),
        ("poisson", [1, 2, -1, -3], None, "0 or more, but row 2 has -1"),
        (Tweedie(1.5), [1, -2, -1, 3], None, "0 or more, but row 1 has -2"),
        ("gamma", [1, 0, 0, 3], None, "above 0, but row 1 has 0"),
        ("poisson", [1, 0, 2, 3], [0, -np.inf, -np.inf, 0], "exposure is 0.* row 2 has 2"),
        ("poisson", COUNTS, [1, 1, 5000, 1], "goes in as its log.* row 2"),
    ],
)
def test_an_impossible_amount_is_named(loss, y, offset, message):
    with pytest.raises(ValueError, match=message):
        riata.fit_path(LEVEL, y, loss=loss, offset=offset)


@WITH_ZEROS
def test_a_row_with_no_exposure_and_no_count_is_dropped(loss):
    X, y, _ = sample("poisson")
    kept, options = (y > 0) | (X[:, 3] > 0), {"loss": loss, "standardize": True, **SHORT}
    with pytest.warns(UserWarning, match=f"Dropped: {(~kept).sum()}"):
        path = riata.fit_path(X, y, offset=np.where(kept, 0, -np.inf), **options)
    assert_same(path, riata.fit_path(X[kept], y[kept], **options))
    np.testing.assert_array_equal(path.predict(X[:1], [-np.inf]), 0)


@pytest.mark.parametrize(("power", "loss"), [(1 + 1e-9, "poisson"), (2 - 1e-9, "gamma")])
def test_tweedie_tends_to_its_ends(power, loss):
    X, y, _ = sample("gamma")
    found = riata.fit_path(X, y, loss=Tweedie(power), **SHORT)
    assert_same(found, riata.fit_path(X, y, loss=loss, **SHORT))


@pytest.mark.parametrize("power", [1, 1.5, 2])
@pytest.mark.parametrize("unit", [1e-30, 1e30])
def test_the_unit_of_y_moves_only_the_intercept_and_the_alphas(power, unit):
    X, y, _ = sample("gamma")
    found, plain = (riata.fit_path(X, y * u, loss=Tweedie(power), **SHORT) for u in (unit, 1))
    np.testing.assert_allclose(found.alphas, plain.alphas * unit ** (2 - power), rtol=1e-9)
    np.testing.assert_allclose(found.coefs, plain.coefs, atol=1e-5)
    np.testing.assert_allclose(found.intercepts, plain.intercepts + np.log(unit), atol=1e-5)


@pytest.mark.parametrize("power", [0.5, 2.5, np.nan, "1.5"])
def test_a_power_outside_one_to_two_is_refused(power):
    with pytest.raises(ValueError, match="power must be a number from 1 to 2"):
        Tweedie(power)
