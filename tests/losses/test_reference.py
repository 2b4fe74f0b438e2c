"""Values from glmnet 5.0 at a tight tolerance, and from R's survival 3.5.3."""

import numpy as np
import pandas as pd
import pytest

import riata
from riata.losses import Cox, Multinomial

COLUMNS = ["age", "lwt", "smoke", "ptl", "ht", "ui"]
AS_GLMNET = {"standardize": True, "l1_ratio": 0.5}


@pytest.fixture(scope="module")
def births(data_dir):
    return pd.read_csv(data_dir / "tables/birthwt.csv")


def assert_printed(found, expected):
    """The values were printed to five or six digits, and their zeros are exact."""
    np.testing.assert_allclose(found, expected, rtol=3e-5, atol=1e-7)
    np.testing.assert_array_equal(found == 0, np.equal(expected, 0))


def test_logistic_matches_glmnet(births):
    path = riata.fit_path(births[COLUMNS], births.low, loss="logistic", alphas=[0.05], **AS_GLMNET)
    assert_printed(path.intercepts, [0.22236])
    assert_printed(path.coefs[0], [-0.0174376, -0.0074872, 0.314544, 0.380792, 1.00897, 0.441997])


def test_poisson_with_an_offset_matches_glmnet(births):
    options = {"offset": np.log(births.bwt / 3000), "alphas": [0.05], **AS_GLMNET}
    path = riata.fit_path(births[COLUMNS], births.ftv, loss="poisson", **options)
    assert_printed(path.intercepts, [-1.35806])
    assert_printed(path.coefs[0], [0.0338471, 0.00259169, 0.000521769, 0, -0.177206, 0])


def test_gamma_matches_glmnet(births):
    path = riata.fit_path(births[COLUMNS], births.bwt, loss="gamma", alphas=[0.02], **AS_GLMNET)
    assert_printed(path.intercepts, [7.89602])
    assert_printed(path.coefs[0], [0, 0.00113672, -0.0598109, -0.00906855, -0.176282, -0.167689])


def test_multinomial_matches_glmnet(births):
    options = {"alphas": [0.05], **AS_GLMNET}
    path = riata.fit_path(births[COLUMNS], births.race, loss="multinomial", **options)
    assert path.classes.tolist() == [1, 2, 3]
    assert_printed(path.intercepts[0], [-0.758543, -1.411, 2.16954])
    expected = [
        [0.0529318, 0, 0.582783, 0, -0.0253991, 0],
        [-0.0116694, 0.00813041, 0, 0, 0, 0],
        [0, -0.0123186, -0.811808, 0.0160055, 0, 0.0180477],
    ]
    assert_printed(path.coefs[0], expected)


def test_grouped_multinomial_matches_glmnet(births):
    options = {"loss": Multinomial(grouped=True), "alphas": [0.05], **AS_GLMNET}
    path = riata.fit_path(births[COLUMNS], births.race, **options)
    assert_printed(path.intercepts[0], [-0.890991, -1.37259, 2.26358])
    expected = [
        [0.045284, 0.00133907, 0.713165, -0.0415507, -0.0589523, -0.0226493],
        [-0.0350321, 0.010863, 0.0839907, -0.00451988, 0.0360886, -0.017419],
        [-0.0102519, -0.0122021, -0.797155, 0.0460706, 0.0228637, 0.0400684],
    ]
    assert_printed(path.coefs[0], expected)


@pytest.mark.parametrize(
    ("loss", "expected"),
    [
        ("cox", [0.0239208, -0.133261, -0.554239, 0]),
        (Cox("breslow"), [0.0238895, -0.133031, -0.552937, 0]),
    ],
)
def test_cox_on_start_stop_rows_matches_glmnet(data_dir, loss, expected):
    table = pd.read_csv(data_dir / "tables/stanford_heart.csv")
    X, y = table[["age", "year", "surgery", "transplant"]], table[["start", "stop", "event"]]
    path = riata.fit_path(X, y, loss=loss, alphas=[0.02], **AS_GLMNET)
    assert_printed(path.coefs[0], expected)
    assert path.intercepts[0] == 0


@pytest.mark.parametrize(("ties", "slope"), [("efron", 0.4514636641), ("breslow", 0.4583300288)])
def test_cox_with_fractional_weights_matches_coxph(ties, slope):
    y = np.column_stack([[1, 1, 1, 2, 2, 2, 3, 4], [1, 1, 1, 1, 0, 1, 1, 0]])
    X, weights = np.c_[[1, 1, 0, 1, 0, 0, 2, 0]], [0.5, 1.5, 2.25, 1, 3, 0.75, 1, 2]
    path = riata.fit_path(X, y, loss=Cox(ties), alphas=[0], sample_weight=weights)
    assert path.coefs.item() == pytest.approx(slope, abs=1e-9)
