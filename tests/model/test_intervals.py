"""Intervals and sets of labels, calibrated on rows whose true distribution is known."""

import json
import warnings
from dataclasses import replace
from itertools import product

import numpy as np
import polars as pl
import pytest
from scipy import stats
from scipy.special import softmax

import riata
from riata._model.fitted import Target
from riata._model.intervals import (
    calibrate,
    check_level,
    interval_ends,
    interval_words,
    label_sets,
)
from simulations.coverage import covered
from simulations.fresh_rows import means_by_rank, predicted, splits

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

NORMAL_END = stats.norm.ppf(0.95)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="module")
def fanned():
    """A fitted model whose noise is a tenth of its prediction."""
    random = np.random.default_rng(0)
    x = random.uniform(10, 100, 3000)
    frame = pl.DataFrame({"x": x, "y": x * random.normal(1, 0.1, len(x))})
    return riata.fit(frame, "y", transform="none", penalty="lasso", folds=3)


@pytest.fixture(scope="module")
def calibrated(fanned):
    """Return a model with the calibration of the given held-out rows."""

    def model(loss, actual, means, offsets=None, transform="none"):
        target = Target("y", transform, 0.0, 1.0, loss)
        calibration = calibrate(target, np.asarray(actual, float), means, offsets)
        return replace(fanned._fitted, target=target, calibration=calibration)

    return model


def coverage(model, level, actual, means, offsets=None):
    lower, upper = interval_ends(model, level, means, offsets)
    return (lower <= actual) & (actual <= upper)


def assert_fifths_near(level, hits, ranked_by):
    np.testing.assert_allclose(means_by_rank(hits, ranked_by, 5), level, atol=0.03)


def test_the_width_follows_the_noise_and_its_trend_carries_on(fanned):
    x = np.array([15.0, 30, 60, 95, 300])
    with pytest.warns(UserWarning, match="outside"):
        ends = fanned.predict({"x": np.append(x, 1e4)}, interval=0.9)[:-1]
    np.testing.assert_allclose(ends["upper"] - ends["lower"], 0.2 * NORMAL_END * x, rtol=0.15)
    assert interval_words(fanned._fitted, 0.9).endswith("(wider for the highest)")


def test_a_narrowing_trend_returns_to_the_typical_width_past_the_last_rows(fanned):
    lower, upper = interval_ends(fanned._fitted, 0.9, np.array([-10.0, -1000.0]))
    np.testing.assert_allclose(upper - lower, 0.2 * NORMAL_END * 55, rtol=0.15)


def test_ends_are_continuous_nested_and_around_the_prediction(fanned):
    means = np.linspace(-50, 200, 25_001)
    ends = np.array([interval_ends(fanned._fitted, each, means) for each in (0.1, 0.5, 0.9, 0.99)])
    fine, coarse = (np.abs(np.diff(ends[..., ::stride])).max() for stride in (1, 10))
    assert fine == pytest.approx(coarse / 10, rel=0.05)  # A jump would not shrink with the step.
    assert np.all(np.diff([*ends[::-1, 0], means, *ends[:, 1]], axis=0) >= 0)


@pytest.mark.parametrize(
    ("world", "level"),
    # A cap changes the form of the residuals, which a shape matches at its own level only.
    [*product(["both ends", "heavy tails", "log"], [0.8, 0.9, 0.95]), ("capped", 0.9)],
)
def test_every_fifth_of_the_predictions_is_covered(calibrated, rng, world, level):
    x, errors = rng.normal(size=(2, 40_000))
    means, actual = {
        "both ends": (3 * x, 3 * x + (0.5 + x**2) * errors),
        "capped": (x.clip(max=1.4), np.minimum(x + errors / 2, 1.8)),
        "heavy tails": (3 * x, 3 * x + np.exp(x / 2) * rng.standard_t(2, len(x))),
        "log": (np.exp(x), np.exp(x + 0.2 * np.exp(-x / 2) * errors)),
    }[world]
    transform = "log" if world == "log" else "none"
    model = calibrated("squared", actual[:10_000], means[:10_000], transform=transform)
    hits = coverage(model, level, actual[10_000:], means[10_000:])
    assert_fifths_near(level, hits, means[10_000:])


@pytest.mark.parametrize("n_rows", [30, 1000])
def test_constant_noise_keeps_the_pooled_quantiles(calibrated, rng, n_rows):
    pooled = 0
    for means, errors in rng.normal(size=(50, 2, n_rows)):
        model = calibrated("huber", 5 * means + errors, 5 * means)
        if not model.calibration.needs_format_2:
            pooled += 1
            expected = np.quantile(errors, [0.05, 0.95], method="weibull")
            np.testing.assert_allclose(np.ravel(interval_ends(model, 0.9, np.zeros(1))), expected)
    assert pooled >= 46


def test_a_left_out_rows_own_pull_on_its_prediction_is_not_learned(calibrated, rng):
    actual = rng.exponential(size=200)
    means = (actual.sum() - actual) / (len(actual) - 1)
    assert not calibrated("squared", actual, means).calibration.needs_format_2


@pytest.mark.parametrize("loss", ["squared", "poisson", "gamma", "tweedie"])
@pytest.mark.parametrize("n_rows", [2, 5, 40])
def test_few_wild_or_exact_rows_give_finite_ends_and_missing_means_none(
    calibrated, rng, loss, n_rows
):
    means = np.exp(3 * rng.normal(size=n_rows))
    for actual in (means, np.ones(n_rows), means * np.exp(3 * rng.normal(size=n_rows))):
        model = calibrated(loss, actual, means)
        level = model.calibration.levels[-1]
        lower, upper = interval_ends(model, level, np.array([1e-300, 1, 1e70, np.nan]))
        assert np.all(lower[:-1] <= upper[:-1])
        assert np.isfinite([lower[:-1], upper[:-1]]).all()
        assert np.isnan([lower[-1], upper[-1]]).all()


@pytest.mark.parametrize("level", [0.8, 0.9, 0.99])
@pytest.mark.parametrize("rate", [0.05, 3, 300])
def test_counts_are_covered_as_closely_as_by_the_true_quantiles(calibrated, rng, rate, level):
    offsets = rng.uniform(-3, 1, 10_000)
    means = rate * np.exp(offsets + rng.normal(0, 0.5, len(offsets)))
    model = calibrated("poisson", rng.poisson(means), means, offsets)
    lower, upper = interval_ends(model, level, means, offsets)
    assert lower.min() >= 0
    np.testing.assert_array_equal([lower, upper], np.rint([lower, upper]))
    truth = stats.poisson(means)
    found, exact = (
        truth.cdf(high) - truth.cdf(low - 1)
        for low, high in [(lower, upper), truth.interval(level)]
    )
    assert level - 0.002 <= found.mean() <= exact.mean() + 0.005
    assert means_by_rank(found, offsets, 5).min() > level - 0.015


def test_counts_that_were_all_large_may_be_zero_with_little_exposure(calibrated, rng):
    means = rng.uniform(50, 500, 1000)
    model = calibrated("poisson", rng.poisson(means), means, np.log(means))
    new = np.array([0.01, 1.0])
    lower, upper = interval_ends(model, 0.9, new, np.log(new))
    assert (*lower, upper[0]) == (0, 0, 0)
    assert stats.poisson.cdf(upper[1], 1) >= 0.9
    assert np.ravel(interval_ends(model, 0.9, np.zeros(1), np.array([-np.inf]))).tolist() == [0, 0]


# The loss, the rate, and how to draw a target from its mean and its exposure.
TRUTHS = {
    "Poisson": ("poisson", 1, lambda rng, mean, years: rng.poisson(mean)),
    "rare": ("poisson", 0.1, lambda rng, mean, years: rng.poisson(mean)),
    "clustered": ("poisson", 3, lambda rng, mean, years: rng.poisson(rng.gamma(mean / 3, 3))),
    "shared noise": ("poisson", 5, lambda rng, mean, years: rng.poisson(rng.gamma(3, mean / 3))),
    "Gamma": ("gamma", 100, lambda rng, mean, years: rng.gamma(2, mean / 2)),
    "Gamma sums": ("gamma", 100, lambda rng, mean, years: rng.gamma(20 * years, mean / years / 20)),
    "Tweedie": (
        "tweedie",
        1,
        lambda rng, mean, years: rng.gamma(
            rng.poisson((mean * years) ** 0.5), (mean / years) ** 0.5
        ),
    ),
}


@pytest.mark.parametrize("truth", TRUTHS)
def test_far_beyond_the_held_out_rows_intervals_are_near_the_true_ones(calibrated, truth):
    loss, rate, draw = TRUTHS[truth]
    far_years = np.array([0.01, 12, 365, 1, 1])
    far_means = far_years * rate * np.array([1, 1, 1, 0.01, 300])
    for rng in map(np.random.default_rng, range(5)):
        years = rng.uniform(0.1, 2, 2000)
        means = years * rate * np.exp(rng.normal(0, 0.5, len(years)))
        model = calibrated(loss, draw(rng, means, years), means, np.log(years))
        lower, upper = interval_ends(model, 0.9, far_means, np.log(far_years))
        actual = draw(rng, np.tile(far_means, (4000, 1)), far_years)
        assert np.mean((lower <= actual) & (actual <= upper), axis=0).min() > 0.85
        low, high = np.quantile(actual, [0.05, 0.95], axis=0)
        assert np.all(upper - lower <= 1.3 * (high - low) + 1)


def test_a_year_predicted_from_months_has_poissons_interval_and_a_warning(rng, tmp_path):
    x, months = rng.normal(size=400), np.append([0.1, 2], rng.uniform(0.1, 2, 398))
    frame = pl.DataFrame({"x": x, "months": months, "y": rng.poisson(months * np.exp(x))})
    riata.fit(frame, "y", exposure="months", penalty="lasso", folds=3).save(tmp_path / "model.json")
    model, rows = riata.load(tmp_path / "model.json"), {"x": [0.0] * 3, "months": [1, 12, 365]}
    with warnings.catch_warnings(record=True, action="always") as caught:
        ends = model.predict(rows, interval=0.9)
        model.predict(rows)
        model.predict(frame, interval=0.9)
    (said,) = (str(each.message) for each in caught if "not calibrated" in str(each.message))
    assert "in 2 rows" in said
    assert "exposures of 0.1 to 2." in said
    exact = stats.poisson(ends["prediction"]).interval(0.9)
    np.testing.assert_allclose([ends["lower"], ends["upper"]], exact, rtol=0.01, atol=1)


def test_a_bias_is_kept_as_far_as_the_last_held_out_row(calibrated, rng):
    means = np.append(-5, rng.normal(size=2000))
    model = calibrated("squared", means + means.clip(-2.5, 0) ** 2 + rng.normal(size=2001), means)
    lower, _ = interval_ends(model, 0.9, np.array([-5.0, -50.0]))
    assert lower[0] == -5
    assert lower[1] < -51


def test_rare_counts_are_just_zero_until_the_level_needs_more(calibrated, rng):
    means = np.full(5000, 0.05)
    model = calibrated("poisson", rng.poisson(means), means)
    assert interval_words(model, 0.9) == "just 0 for a typical prediction of 0.05"
    assert interval_words(model, 0.99) == "0 to 1 for a typical prediction of 0.05"


@pytest.mark.parametrize("loss", ["poisson", "gamma", "tweedie"])
def test_amounts_are_covered_at_every_exposure(calibrated, rng, loss):
    years, rates = np.exp(rng.uniform(-2, 2, 40_000)), np.exp(rng.normal(0, 0.5, 40_000))
    means, offsets = 200 * years * rates, np.log(years)
    actual = {
        "poisson": rng.poisson(rng.exponential(means)),
        "gamma": rng.gamma(5 * years, 40 * rates),  # More exposure sums more claims.
        "tweedie": rng.gamma(rng.poisson(2 * years), 100 * rates),
    }[loss]
    old, new = slice(10_000), slice(10_000, None)
    model = calibrated(loss, actual[old], means[old], offsets[old])
    hits = coverage(model, 0.9, actual[new], means[new], offsets[new])
    assert_fifths_near(0.9, hits, years[new])
    assert_fifths_near(0.9, hits, rates[new])
    assert interval_ends(model, 0.999, means, offsets)[0].min() >= 0


@pytest.mark.parametrize("level", [0.83, 0.9, 0.99])
@pytest.mark.parametrize(("n_classes", "boldness"), [(2, 1), (5, 1), (5, 2)])
def test_label_sets_cover_even_if_probabilities_are_too_bold(
    calibrated, rng, n_classes, boldness, level
):
    linear = rng.normal(size=(30_000, n_classes))
    actual = rng.multinomial(1, softmax(linear, axis=1)).argmax(axis=1)
    stated = softmax(boldness * linear, axis=1)
    model = calibrated("multinomial", actual[:10_000], stated[:10_000])
    sets, rows = label_sets(model, level, stated[10_000:]), np.arange(20_000)
    assert sets[rows, actual[10_000:]].mean() == pytest.approx(level, abs=0.012)
    assert sets[rows, linear[10_000:].argmax(axis=1)].all()
    size = float(interval_words(model, level).removesuffix(" labels on average"))
    assert size == pytest.approx(sets.sum(axis=1).mean(), abs=0.05)


def test_a_set_is_one_label_where_that_is_enough_and_empty_for_a_missing_row(calibrated, rng):
    stated = np.tile([0.05, 0.95], (1000, 1))
    model = calibrated("logistic", rng.random(1000) < 0.95, stated)
    sets = label_sets(model, 0.9, np.array([[0.55, 0.45], [np.nan, np.nan]]))
    assert sets.tolist() == [[True, False], [False, False]]
    assert interval_words(model, 0.9) == "1 label on average"


def test_rows_that_are_alike_keep_a_label_that_the_folds_disagree_on(calibrated):
    actual, folds = np.arange(500) < 100, np.random.default_rng(0).permutation(500) % 10
    shares = np.array([actual[folds != fold].mean() for fold in range(10)])[folds]
    model = calibrated("logistic", actual, np.column_stack([1 - shares, shares]))
    assert label_sets(model, 0.85, np.array([[0.8, 0.2]])).all()


def test_a_cox_model_points_to_survival(calibrated):
    model = calibrated("cox", np.ones(50), np.ones(50))
    assert model.calibration is None
    with pytest.raises(ValueError, match="--at"):
        check_level(model, 0.9)


def test_a_shape_is_saved_in_format_2_and_gives_the_same_ends(fanned, tmp_path):
    fanned.save(tmp_path / "model.json")
    plain, rows = json.loads((tmp_path / "model.json").read_text()), {"x": [12.0, 50.0, 99.0]}
    assert plain["version"] == 2
    assert len(json.dumps(plain["calibration"])) < 2500
    assert riata.load(tmp_path / "model.json").predict(rows, 0.9).equals(fanned.predict(rows, 0.9))


@pytest.mark.parametrize(
    "damage",
    [
        lambda calibration: calibration["levels"].reverse(),
        lambda calibration: calibration["below"].pop(),
        lambda calibration: calibration.pop("above"),
        lambda calibration: calibration["shape"]["above"]["values"].pop(),
        lambda calibration: calibration["shape"]["centre"]["knots"].reverse(),
        lambda calibration: calibration["shape"].pop("below"),
        lambda calibration: calibration["shape"]["seen"].pop(),
        lambda calibration: calibration.update(labels={"least": [0.5], "sizes": [1]}),
    ],
)
def test_a_damaged_calibration_is_refused(fanned, tmp_path, damage):
    path = tmp_path / "model.json"
    fanned.save(path)
    plain = json.loads(path.read_text())
    damage(plain["calibration"])
    path.write_text(json.dumps(plain))
    with pytest.raises(ValueError, match="damaged model file"):
        riata.load(path)


def test_a_calibration_of_another_loss_is_refused(fanned):
    model = replace(fanned._fitted, target=Target("y", "none", 0.0, 1.0, "poisson"))
    with pytest.raises(ValueError, match="damaged"):
        check_level(model, 0.9)


@pytest.mark.parametrize(
    ("file", "separator", "target"),
    [("AmesHousing.txt", "\t", "SalePrice"), ("california_housing.csv", ",", "median_house_value")],
)
def test_every_fifth_of_house_prices_is_covered(data_dir, file, separator, target):
    frame = pl.read_csv(data_dir / "tables" / file, separator=separator, infer_schema=False)
    rows = pl.concat(predicted(*split, target, quick=True) for split in splits(frame, 1))
    assert_fifths_near(0.9, covered(rows, target), rows["prediction"])
