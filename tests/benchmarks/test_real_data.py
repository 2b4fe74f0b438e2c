import numpy as np
import pytest

from benchmarks import real_data
from benchmarks.results import Skipped


def read_or_skip(read):
    try:
        return read()
    except Skipped as reason:
        pytest.skip(str(reason))


@pytest.mark.parametrize(
    ("read", "shape"),
    [
        (real_data.leukemia, (72, 7_129)),
        (real_data.dry_beans, (13_611, 16)),
        (real_data.flchain, (7_874, 8)),
    ],
)
def test_dense_data_are_standardised_and_in_c_order(read, shape):
    X = read_or_skip(read).X
    assert X.shape == shape
    assert X.flags.c_contiguous
    np.testing.assert_allclose(X.mean(axis=0), 0, atol=1e-9)
    np.testing.assert_allclose(X.std(axis=0), 1)


@pytest.mark.parametrize(("read", "classes"), [(real_data.reuters, 2), (real_data.newsgroups, 20)])
def test_text_stays_sparse_and_its_classes_count_from_zero(read, classes):
    data = read_or_skip(read)
    assert (data.X.format, data.X.indices.dtype) == ("csc", np.int32)
    assert np.unique(data.y).tolist() == list(range(classes))


def test_the_offset_of_the_claims_is_the_log_of_the_exposure():
    data = read_or_skip(real_data.french_claims)
    assert data.X.shape == (678_013, 42)
    assert np.exp(data.offset.max()) == pytest.approx(2.01)


def test_absent_data_are_skipped_by_name(tmp_path, monkeypatch):
    monkeypatch.setenv("RIATA_DATA", str(tmp_path))
    with pytest.raises(Skipped, match="flchain"):
        real_data.flchain()
