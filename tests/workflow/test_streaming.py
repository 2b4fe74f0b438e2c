import io
from itertools import pairwise

import numpy as np
import polars as pl
import pytest

import riata
from riata._runtime import progress
from riata._workflow import held_out_errors
from tests.workflow.synthetic import assert_same_model, numbers, sales

CUTS = [0, 1, 1, 213, 214, 700, 900]
OPTIONS = [
    {},
    {"weight": "w", "group": "shop"},
    {"time": "day", "exclude": "shop"},
    {"relax": True, "adaptive": True},
]


def awkward_sales():
    """Return rows with gaps in the target, and a level that appears only at the end."""
    row = pl.int_range(pl.len())
    return sales(900).with_columns(
        price=pl.when(row % 17 > 0).then(pl.col("price") + 80),
        area=pl.when(row > 880).then(pl.lit("island")).otherwise("area"),
        shop=pl.format("s{}", row % 23),
        day=(row * 7 % 101) / 4,
        w=row % 4 / 2,
    )


def write_parts(table, folder, suffix):
    for number, (start, stop) in enumerate(pairwise(CUTS)):
        getattr(table[start:stop], f"write_{suffix}")(folder / f"part-{number}.{suffix}")


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize("options", OPTIONS)
def test_files_cut_anywhere_give_the_model_of_the_whole(tmp_path, monkeypatch, suffix, options):
    monkeypatch.setattr(held_out_errors, "SAMPLE_ROWS", 150)
    table = awkward_sales()
    write_parts(table, tmp_path, suffix)
    whole, streamed = riata.fit(table, "price", **options), riata.fit(tmp_path, "price", **options)
    assert_same_model(streamed, whole)
    assert "area=island" in streamed.to_dict()["coefficients"]
    assert 80 < len(streamed._fitted.held_out.actual) < 200
    glob = str(tmp_path / f"*.{suffix}")
    np.testing.assert_allclose(streamed.predict(glob), whole.predict(table), rtol=1e-8)


def test_a_truncated_file_is_named(tmp_path):
    write_parts(awkward_sales(), tmp_path, "parquet")
    broken = tmp_path / "part-4.parquet"
    broken.write_bytes(broken.read_bytes()[:2000])
    with pytest.raises(ValueError, match=r"part-4\.parquet"):
        riata.fit(tmp_path, "price")


def test_a_file_whose_columns_differ_is_named(tmp_path):
    write_parts(awkward_sales(), tmp_path, "csv")
    awkward_sales().drop("age").write_csv(tmp_path / "part-9.csv")
    with pytest.raises(ValueError, match=r"part-9\.csv"):
        riata.fit(tmp_path, "price")


def test_a_fit_past_the_memory_limit_is_refused_with_the_figure(monkeypatch):
    monkeypatch.setenv("RIATA_MEMORY_GB", "0.0001")
    with pytest.raises(ValueError, match=r"40 terms in 10 folds need about 0\.000423 GB.*--folds"):
        riata.fit(numbers(2000, 40), "y")
    assert riata.fit(numbers(2000, 40), "y", folds=2).to_dict()["converged"]
    with pytest.raises(ValueError, match="holds all 2,000 rows"):
        riata.fit(numbers(2000, 40), "y", solver="sgd")


def test_only_long_work_shows_progress(monkeypatch):
    stream = io.StringIO()
    for seconds, expected in [(100.0, ""), (-1.0, "Reading: 5 rows")]:
        monkeypatch.setattr(progress, "QUIET_SECONDS", seconds)
        with progress.Progress(stream).stage("Reading", 10) as advance:
            advance(5)
        assert stream.getvalue().partition(",")[0] == expected
