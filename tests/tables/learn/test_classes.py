import io
import itertools

import numpy as np
import polars as pl
import pytest

from riata._executors.local import LocalExecutor
from riata._runtime.progress import Progress
from riata._tables.learn.roles import Roles
from riata._tables.messages import DataError
from riata._tables.parse.targets import read_target
from riata._tables.read.pieces import FramePiece
from riata._tables.read.source import Source
from riata._workflow.learning import learn_table
from tests.tables.making import Read, as_csv, assert_same, write_workbook


def table(labels):
    return pl.DataFrame({"x": np.random.default_rng(0).normal(size=len(labels)), "y": labels})


def labelled(labels, **roles):
    return Read(table(labels), "y", **roles)


def classes(read):
    target = read.learned.outcome.target
    return dict(zip(target.levels, target.counts, strict=True))


def in_pieces(frame, cuts):
    parts = (FramePiece(frame[a:b]) for a, b in itertools.pairwise([0, *cuts, len(frame)]))
    return Source("the data", tuple(frame.columns), tuple(parts))


@pytest.mark.parametrize(
    ("labels", "loss", "levels", "places"),
    [
        (["yes", "no", "no"], "logistic", ("no", "yes"), [1, 0, 0]),
        ([True, False, False], "logistic", ("false", "true"), [1, 0, 0]),
        (["+", "-", "-"], "logistic", ("+", "-"), [0, 1, 1]),
        (["None", "mild", "unknown"], "multinomial", ("mild", "None", "unknown"), [1, 0, 2]),
    ],
)
def test_a_text_target_is_classes_in_sorted_order(labels, loss, levels, places):
    read = labelled(labels * 6)
    assert (read.learned.loss, tuple(classes(read))) == (loss, levels)
    assert read.y.tolist() == places * 6


def test_every_format_gives_the_same_classes(tmp_path, save):
    frame = table(["b", "a", None, "c", "a"] * 5)
    book = write_workbook(tmp_path / "t.xlsx", data=[frame.columns, *frame.rows()])
    typed = frame.with_columns(pl.col("y").cast(pl.Categorical))
    for data in (save(as_csv(frame)), io.StringIO(as_csv(frame)), book, typed, typed.to_pandas()):
        assert_same(Read(data, "y"), Read(frame, "y"))


def test_labels_are_merged_as_levels_are_and_look_alikes_are_noted():
    labels = ["Yes", "Yes", " yes ", "No", "No."] * 6
    read = labelled(labels)
    assert classes(read) == {"No": 6, "No.": 6, "Yes": 18}
    assert "--keep-case y" in read.notes("case")["y"]
    assert '"No", "No." look alike' in read.notes("spelling")["y"]
    assert len(classes(labelled(labels, keep_case=("y",)))) == 4
    assert classes(labelled(labels, missing=("y=no.",))) == {"No": 6, "Yes": 18}
    assert "spell them alike" in labelled(["Y", "yes", "no"] * 6).notes("spelling")["y"]


def test_numbers_as_labels_are_merged_and_sorted_by_value():
    read = labelled(["10", "1", "01", "1.00", "2", "1.0"] * 5, loss="multinomial")
    assert list(classes(read).items()) == [("1", 20), ("2", 5), ("10", 5)]
    assert read.y[:6].tolist() == [2, 0, 0, 0, 1, 0]
    assert "same number" in read.notes("spelling")["y"]
    typed = labelled([1.0, float("nan"), 0.0] * 5, loss="logistic")
    assert (classes(typed), typed.learned.rows_dropped) == ({"0": 5, "1": 5}, 5)


@pytest.mark.parametrize(
    ("labels", "positive", "last"),
    [
        (["churn", "stay", "stay"], " CHURN", "churn"),
        ([0, 1, 1], "0.0", "0"),
        ([False, True, True], "no", "false"),
        (["No", "Yes", "Yes"], "False", "No"),
    ],
)
def test_the_positive_class_comes_last(labels, positive, last):
    read = labelled(labels * 5, loss="logistic", positive_class=positive)
    assert list(classes(read).items())[-1] == (last, 5)
    assert read.y.tolist() == [1, 0, 0] * 5


def test_markers_mean_no_label_in_training_and_in_new_rows_unless_kept():
    labels = ["EU", "Asia", "NA", "?", "", None] * 5
    read = labelled(labels)
    assert (classes(read), read.learned.rows_dropped) == ({"Asia": 5, "EU": 5}, 20)
    assert (
        '10 marked "?", "NA". To keep those as a class, pass --categorical y'
        in (read.notes("missing")["y"])
    )
    new = pl.DataFrame({"y": ["eu ", "n/a", "NULL", "asia"]})
    np.testing.assert_array_equal(
        read_target(new, read.learned.outcome, ()), [1, np.nan, np.nan, 0]
    )
    assert list(classes(labelled(labels, categorical=("y",)))) == ["?", "Asia", "EU", "NA"]
    assert list(classes(labelled(["K", "Na", "NA"] * 5, keep_case=("y",)))) == ["K", "Na"]


def test_rare_and_doubtful_classes_are_noted():
    read = labelled(["yes", "no"] * 30 + ["yse", *["unknown"] * 9])
    assert '"yse" has only 1 row' in read.notes("rare-class")["y"]
    assert "--missing y=unknown" in read.notes("sentinel")["y"]


@pytest.mark.parametrize(
    ("labels", "roles", "message"),
    [
        (["a"] * 9 + [None], {}, 'one class: "a" in 9 rows.*Dropped 1 row'),
        ([None, "NA"] * 5, {"loss": "logistic"}, "no label in any row"),
        ([f"name {i}" for i in range(40)], {}, "nearly unique"),
        ([f"c{i}" for i in range(501)] * 3, {}, "at most 500 classes"),
        (np.linspace(0, 1, 30).tolist() * 9, {"loss": "multinomial"}, "continuous"),
        (list(range(60)), {"loss": "logistic"}, "continuous"),
        (["a", "b", "c"] * 4, {"loss": "logistic"}, 'has 3: "a", "b", "c".*--loss multinomial'),
        (
            ["a", "b", "c"] * 4,
            {"loss": "logistic", "positive_class": "a"},
            "--positive-class needs",
        ),
        (["a", "b"] * 4, {"loss": "logistic", "positive_class": "c"}, 'holds "a", "b"'),
        (["a", "b"] * 4, {"loss": "squared"}, "not numbers.*with no --loss"),
        (["a", "b"] * 4, {"loss": "poisson"}, "not numbers.*poisson loss needs numbers"),
        ([*map(str, range(30)), *["ask"] * 15], {}, "--missing y=ask"),
        ([*map(str, range(30)), *["ask"] * 45], {}, "--missing y=ask"),
        (["1:30", "2:45"] * 5, {}, "holds times"),
    ],
)
def test_a_target_that_is_not_classes_is_refused(labels, roles, message):
    with pytest.raises(DataError, match=message):
        labelled(labels, **roles)


@pytest.mark.parametrize(
    ("labels", "loss", "rows"),
    [
        (["ask"] * 4 + [str(i) for i in range(20)], "squared", 20),
        (["ask", "1", "2"], "squared", 2),
        (["None"] * 20 + ["1", "2"] * 2, "squared", 4),
        (["0"] * 5 + ["low", "high"] * 5, "multinomial", 15),
    ],
)
def test_the_kind_of_target_does_not_depend_on_its_first_rows(labels, loss, rows):
    frame = table(labels)
    for data in (frame, in_pieces(frame, [1, 2]), in_pieces(frame, [0]), frame.reverse()):
        read = Read(data, "y")
        assert (read.learned.loss, read.learned.rows_used, len(read.y)) == (loss, rows, rows)


@pytest.mark.parametrize("labels", [["a", "b"], [1.5, 2.5]])
def test_a_plain_target_of_either_kind_takes_one_pass(labels):
    class Counting(LocalExecutor):
        passes = 0

        def merge(self, *arguments, **options):
            self.passes += 1
            return super().merge(*arguments, **options)

    executor = Counting()
    learn_table(in_pieces(table(labels * 9), [7]), Roles("y"), executor, Progress())
    assert executor.passes == 1


def test_classes_are_learned_from_a_dask_frame():
    dask = pytest.importorskip("dask")
    frames = pytest.importorskip("dask.dataframe")
    from riata._executors import collection_of
    from riata._tables.read.pieces import ReadOptions
    from riata._workflow.opening import opened

    frame = table(["b", "NA", "a", "B", "b"] * 8)
    data = frames.from_pandas(frame.to_pandas(), npartitions=3)
    with dask.config.set(scheduler="synchronous"):
        source, executor = opened(data, ReadOptions()), collection_of(data).executor
        learned = learn_table(source, Roles("y"), executor, Progress())
    whole = Read(frame, "y").learned
    assert (learned.outcome, learned.notes) == (whole.outcome, whole.notes)
