"""`GLM` and its kin: their fits, offsets and scores."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import log_loss, mean_poisson_deviance, r2_score

import riata
from riata import GLM, GLMCV, ElasticNet, GammaRegressor, PoissonRegressor, TweedieRegressor
from riata.losses import Huber, Tweedie
from tests.estimators.losses.outcomes import AMOUNTS, BINARY, COUNTS, NUMBERS, OFFSET, WEIGHTS, X

LOSSES = [
    ("squared", NUMBERS),
    ("logistic", BINARY),
    ("poisson", COUNTS),
    ("gamma", AMOUNTS),
    (Tweedie(1.3), COUNTS),
    (Huber(0.8), NUMBERS),
]
each_loss = pytest.mark.parametrize(("loss", "y"), LOSSES, ids=[str(loss) for loss, _ in LOSSES])
STEP = np.array([[0.0], [0], [1], [1]])


@each_loss
def test_glm_is_one_point_of_the_path(loss, y):
    model = GLM(loss, 0.03, 0.6).fit(X, y, WEIGHTS, offset=OFFSET)
    options = {"l1_ratio": 0.6, "sample_weight": WEIGHTS, "offset": OFFSET}
    path = riata.fit_path(X, y, loss=loss, alphas=[0.03], **options)
    assert_allclose(model.predict(X, OFFSET), path.predict(X, OFFSET)[:, 0])
    assert (model.loss_, model.dual_gap_) == (loss, path.gaps[0])


@each_loss
@pytest.mark.parametrize("kind", [GLM, GLMCV])
def test_a_fit_with_an_offset_needs_one_to_predict_or_score(kind, loss, y):
    model = kind(loss).set_params(**{"alphas": 3} if kind is GLMCV else {})
    model.fit(X, y, offset=OFFSET)
    with pytest.raises(ValueError, match="was given an offset"):
        model.predict(X)
    with pytest.raises(ValueError, match="was given an offset"):
        model.score(X, y)
    assert_allclose(model.predict(X, offset=0), model.predict(X, np.zeros(len(X))))
    assert model.fit(X, y).predict(X).shape == y.shape


def test_squared_loss_with_an_offset_is_the_elastic_net_of_what_is_left():
    model = GLM("squared", 0.1, 0.5).fit(X, NUMBERS, offset=OFFSET)
    expected = ElasticNet(0.1).fit(X, NUMBERS - OFFSET).predict(X) + OFFSET
    assert_allclose(model.predict(X, OFFSET), expected)
    assert model.score(X, NUMBERS, offset=OFFSET) == pytest.approx(r2_score(NUMBERS, expected))


def test_squared_loss_takes_a_descent_and_a_warm_start():
    model = GLM(solver="gd", tol=1e-14, warm_start=True).fit(X, NUMBERS)
    epochs = len(model.loss_history_)
    assert_allclose(model.fit(X, NUMBERS).coef_, GLM().fit(X, NUMBERS).coef_, atol=1e-6)
    assert len(model.loss_history_) < epochs


def test_an_exposure_scales_the_predicted_count():
    exposure = np.log([1, 2, 1, 2])
    model = PoissonRegressor(alpha=0).fit(STEP, [1, 2, 3, 6], offset=exposure)
    assert (model.coef_[0], model.intercept_) == pytest.approx((np.log(3), 0), abs=1e-7)
    assert_allclose(model.predict(STEP, exposure), [1, 2, 3, 6], rtol=1e-6)
    assert model.predict(STEP, np.full(4, -np.inf)).tolist() == [0] * 4


def test_the_score_of_counts_is_beyond_what_the_exposure_explains():
    model = PoissonRegressor(alpha=0.1).fit(X, COUNTS, offset=OFFSET)
    rate = (WEIGHTS @ COUNTS) / (WEIGHTS @ np.exp(OFFSET))
    own, null = (
        mean_poisson_deviance(COUNTS, means, sample_weight=WEIGHTS)
        for means in (model.predict(X, OFFSET), rate * np.exp(OFFSET))
    )
    assert model.score(X, COUNTS, WEIGHTS, offset=OFFSET) == pytest.approx(1 - own / null)


def test_the_score_of_probabilities_is_the_share_of_log_loss_explained():
    model = GLM("logistic").fit(X, BINARY)
    own, null = (log_loss(BINARY, p) for p in (model.predict(X), np.full(len(X), BINARY.mean())))
    assert model.score(X, BINARY) == pytest.approx(1 - own / null)


@pytest.mark.parametrize(
    ("loss", "y", "constant"),
    [("poisson", COUNTS, 0), ("poisson", COUNTS, 3), ("logistic", BINARY, 1)],
)
def test_a_constant_y_leaves_nothing_to_explain(loss, y, constant):
    assert GLM(loss).fit(X, y).score(X, np.full(len(X), constant)) == 0


def test_huber_reports_the_delta_that_gives_its_fit():
    model = GLM("huber").fit(X, NUMBERS)
    spread = np.median(np.abs(NUMBERS - model.predict(X))) / 0.67449
    assert model.loss_.delta == pytest.approx(1.345 * spread, rel=0.01)
    assert_allclose(GLM(model.loss_).fit(X, NUMBERS).coef_, model.coef_, atol=1e-6)
    assert model.score(X, NUMBERS) == pytest.approx(r2_score(NUMBERS, model.predict(X)))
    assert model.loss == "huber"


@pytest.mark.parametrize(("loss", "y"), [("logistic", BINARY), ("poisson", COUNTS)])
@pytest.mark.filterwarnings("error")
def test_linear_values_of_800_give_finite_means(loss, y):
    low, high = GLM(loss).fit(X, y).predict(X[:2], offset=[-800, 800])
    assert low == 0
    assert 1 <= high < np.inf


def test_changing_the_power_after_a_fit_leaves_its_predictions():
    model = TweedieRegressor(power=1).fit(X, COUNTS)
    before = model.predict(X)
    assert_allclose(model.set_params(power=0).predict(X), before)


@pytest.mark.parametrize(
    ("model", "y", "message"),
    [
        (PoissonRegressor(), [1, -1, 2, 3], "row 1 has -1"),
        (PoissonRegressor(), [0, 0, 0, 0], "y is 0 in every row"),
        (GammaRegressor(), [1, 2, 0, 3], "above 0, but row 2"),
        (TweedieRegressor(power=np.nan), [1, 2, 3, 4], "power must be a finite number"),
        (TweedieRegressor(link="logit"), [1, 2, 3, 4], "link must be one of"),
        (GLM("cox"), [1, 2, 3, 4], "use CoxRegressor"),
        (GLM("probit"), [1, 2, 3, 4], "loss must be one of"),
        (GLM(), np.ones((4, 2)), "takes one target"),
    ],
)
def test_bad_input_is_named(model, y, message):
    with pytest.raises(ValueError, match=message):
        model.fit(STEP, y)
