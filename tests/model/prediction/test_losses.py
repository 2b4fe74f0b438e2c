import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, softmax

from riata._model.predictor import Predictor
from riata._tables.codings import DateCoding
from riata._tables.read.pieces import ReadOptions
from tests.model.prediction.by_hand import (
    SHIFT,
    WARD,
    YEARS,
    X,
    in_oslo,
    model_of,
    of_classes,
    of_survival,
    with_warnings,
)

pytestmark = pytest.mark.filterwarnings("error")
ROWS = {"x": [-3.0, 0.25, 2.0], "town": ["Oslo", "Rome", "Rome"]}
LINEAR = np.array([-2.5, -1.25, 0.5])


def test_two_classes_get_the_sigmoid_and_a_tie_goes_to_the_first():
    model = of_classes("no", "yes")
    assert_allclose(model.predict_proba(ROWS), np.column_stack([expit(-LINEAR), expit(LINEAR)]))
    assert model.predict(ROWS).tolist() == ["no", "no", "yes"]
    assert model.predict(in_oslo(-0.5)).tolist() == ["no"]


def test_many_classes_get_the_softmax_even_if_they_differ_only_in_case():
    model, x, k = of_classes("AA", "Aa", "aa"), np.array([0.0, 1.0, 2.0]), np.arange(3)
    assert_allclose(model.predict_proba(in_oslo(*x)), softmax(np.outer(x, k) - k * k / 2, axis=1))
    assert model.predict(in_oslo(*x)).tolist() == model.classes == ["AA", "Aa", "aa"]


@pytest.mark.parametrize(
    ("classes", "values", "kind"),
    [
        (("-1", "1"), [-1, 1], "i"),
        (("False", "TRUE"), [False, True], "b"),
        (("007", "8"), ["007", "8"], "O"),
        (("-0", "1"), ["-0", "1"], "O"),
        (("1", "1.5"), ["1", "1.5"], "O"),
        (("1", "9" * 20), ["1", "9" * 20], "O"),
        (("TRUE", "true"), ["TRUE", "true"], "O"),
    ],
)
def test_labels_are_numbers_or_booleans_only_if_nothing_is_lost(classes, values, kind):
    model, rows = of_classes(*classes), pl.DataFrame(in_oslo(-9.0, 9.0))
    assert model.classes == values
    for data in (rows, rows.to_pandas()):
        labels = model.predict(data)
        assert (labels.tolist(), labels.dtype.kind, labels.flags.writeable) == (values, kind, True)
    assert model.predict_proba(rows.head(0)).shape == (0, 2)


def test_other_models_have_no_probabilities():
    assert model_of("huber").classes is None
    with pytest.raises(ValueError, match="Huber model has no classes"):
        model_of("huber").predict_proba(ROWS)


@pytest.mark.parametrize("loss", ["poisson", "gamma", "tweedie"])
def test_a_mean_is_in_proportion_to_its_exposure(loss):
    rows = ROWS | {"YEARS": [0.5, 2.0, 0.0], "shift": [1.0, -1.0, 3.0]}
    found = model_of(loss, exposure=YEARS, offset=SHIFT).predict(rows)
    assert_allclose(found, np.exp(LINEAR + rows["shift"]) * rows["YEARS"], atol=0)


def test_an_offset_is_added_on_the_links_scale():
    rows = ROWS | {"shift": [3.0, 2.0, 1.0]}
    assert_allclose(model_of("squared", offset=SHIFT).predict(rows), LINEAR + rows["shift"])
    found = model_of("logistic", ("a", "b"), offset=SHIFT).predict_proba(rows)
    assert_allclose(found[:, 1], expit(LINEAR + rows["shift"]))


def test_a_row_without_a_usable_exposure_or_offset_has_no_prediction():
    model = model_of("poisson", exposure=YEARS)
    with pytest.raises(ValueError, match=r'no column "years".*needs it as the exposure'):
        model.predict(ROWS)
    found, said = with_warnings(model.predict, in_oslo(0, 0, 0, 0, years=[None, "?!", "-1", "1"]))
    assert_allclose(found, [np.nan, np.nan, np.nan, np.exp(0.5)])
    assert "missing or unreadable in 2 rows" in said
    assert 'negative in 1 row ("-1")' in said
    labelled = model_of("logistic", ("a", "b"), offset=SHIFT)
    labels, _ = with_warnings(labelled.predict, in_oslo(0, 0, shift=[None, 1.0]))
    assert labels.tolist() == [None, "b"]


def test_an_exposure_is_read_in_the_style_of_its_file(tmp_path):
    (tmp_path / "rows.csv").write_text("Years;town;x\n1,250;Oslo;0\n0,5;Oslo;0\n")
    found = model_of("poisson", exposure=YEARS).predict(tmp_path / "rows.csv")
    assert_allclose(found, np.exp(0.5) * np.array([1.25, 0.5]))


def test_columns_beside_the_features_may_be_features_too_or_be_optional(tmp_path):
    (tmp_path / "rows.csv").write_text("x,town,day\n5000,Oslo,01/02/1970\n1,Oslo,01/13/1970\n")
    beside = {"start": X, "time": DateCoding("day", 0, 0, 1, (), ()), "weight": YEARS}
    fitted, notes = model_of("huber")._fitted, []
    predictor = Predictor.opened(fitted, tmp_path / "rows.csv", ReadOptions(), beside, ["weight"])
    (batch,) = predictor.batches(notes)
    found = {role: values.tolist() for role, values in batch.beside.items()}
    assert found == {"start": [5000, 1], "time": [86_400, 12 * 86_400]}
    assert [note.column for note in notes if "in 1 row" in note.message] == ["x"]


def test_huge_linear_values_do_not_overflow_and_a_cap_is_pointed_out():
    rows = in_oslo(-800.0, 800.0)
    assert_array_equal(of_classes("a", "b").predict_proba(rows), [[1, 0], [0, 1]])
    assert_array_equal(of_classes("a", "b", "c").predict_proba(rows), [[1, 0, 0], [0, 0, 1]])
    for model, far in ((model_of("poisson"), "10 times beyond"), (of_survival(), "1,000,000")):
        found, said = with_warnings(model.predict, rows)
        assert_allclose(found, [1e-300, 1e70])
        assert "capped in 2 rows" in said
        assert far in said
    labels, said = with_warnings(of_classes("a", "b", "c").predict, in_oslo(1e308, 0.0))
    assert labels.tolist() == [None, "a"]
    assert "no prediction in 1 row" in said


def test_survival_steps_down_at_each_time_of_an_event():
    found = of_survival().predict(ROWS, at=[0, 9.5, 10, 20, "30"])
    assert found.columns == ["prediction", *(f"survival:{t}" for t in (0, 9.5, 10, 20, 30))]
    assert_allclose(found["prediction"], np.exp(LINEAR))
    assert_allclose(found[:, 1:], np.exp(-np.outer(np.exp(LINEAR), [0, 0, 0.1, 0.3, 0.3])))


def test_each_stratum_has_its_own_hazard_and_its_own_last_time():
    model = of_survival(WARD)
    assert_allclose(model.predict(ROWS), np.exp(LINEAR))
    with pytest.raises(ValueError, match='no column "ward"'):
        model.predict(ROWS, at=50)
    assert_allclose(model.predict(in_oslo(-0.5, ward=["b"]), at=50)[0, 1], np.exp(-1))
    found, said = with_warnings(model.predict, in_oslo(*[-0.5] * 3, ward=["A", "c", None]), at=50)
    assert found.rows() == [(1, pytest.approx(np.exp(-0.3))), (1, None), (1, None)]
    for words in ('beyond 30 where "ward" is "a"', 'unseen in training in 1 row ("c")', "missing"):
        assert words in said


@pytest.mark.parametrize("at", [-1, "soon", "nan", np.inf, [], "", "1,,2", True, "1,000", [None]])
def test_bad_times_are_refused(at):
    with pytest.raises(ValueError, match="--at"):
        of_survival().predict(ROWS, at=at)


@pytest.mark.parametrize(("at", "number"), [("1,500", "1500"), ("30,1,825", "1825")])
def test_times_that_may_be_one_number_get_a_warning(at, number):
    found, said = with_warnings(of_survival().predict, ROWS, at=at)
    assert found.columns[1:] == [f"survival:{time}" for time in at.split(",")]
    assert f"write {number}." in said


@pytest.mark.parametrize("at", ["365,730", "1, 500", "1,5", "1,5000", "0.1,500", [1, 500]])
def test_times_that_are_plainly_two_get_none(at):
    assert "one number" not in with_warnings(of_survival().predict, ROWS, at=at)[1]


def test_an_empty_list_has_no_predictions():
    assert of_classes("a", "b").predict([]).shape == (0,)
    assert of_survival(WARD).predict([], at=10).shape == (0, 2)


def test_only_a_cox_model_has_survival():
    with pytest.raises(ValueError, match="this is a Poisson model"):
        model_of("poisson").predict(ROWS, at=365)


@pytest.mark.filterwarnings("default")
def test_a_dask_frame_gets_the_same_lazily_and_in_the_promised_types():
    dask_frames = pytest.importorskip("dask.dataframe")
    rows = pl.DataFrame(ROWS | {"ward": ["a", "b", "a"], "years": [1, 2, 0]}).to_pandas()
    lazy = dask_frames.from_pandas(rows.set_axis([5, 6, 7]), npartitions=2)
    for method, options in [
        (of_classes("a", "b", "c").predict, {}),
        (of_classes("0", "1").predict, {}),
        (of_classes("a", "b").predict_proba, {}),
        (of_survival(WARD).predict, {"at": [10, 20]}),
        (model_of("poisson", exposure=YEARS).explain, {}),
    ]:
        result = method(lazy, **options)
        found = result.compute(scheduler="sync")
        assert list(found.index) == [5, 6, 7]
        assert np.all(found.dtypes == result._meta.dtypes)
        assert_array_equal(found, method(rows, **options))
