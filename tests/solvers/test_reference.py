"""Certified regressions and real matrices."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_svmlight_file

import riata
from tests.oracle import Problem

# Name: the degree of the polynomial (None if the columns are given), and the digits required.
NIST = {
    "Norris": (1, 10),
    "NoInt1": (1, 10),
    "Longley": (None, 10),
    "Wampler1": (5, 9),
    "Wampler3": (5, 8),
    "Filip": (10, 6.5),
}


def read_nist(folder, name):
    lines = (folder / "nist" / f"{name}.dat").read_text().splitlines()
    fields = [line.split() for line in lines[30:60]]
    certified = [
        float(row[1]) for row in fields if row and row[0][0] == "B" and row[0][1:].isdigit()
    ]
    table, degree = np.loadtxt(lines[60:]), NIST[name][0]
    X = table[:, 1:] if degree is None else table[:, 1:] ** np.arange(1, degree + 1)
    return X, table[:, 0], np.array(certified)


@pytest.mark.parametrize("name", NIST)
@pytest.mark.parametrize("estimator", ["Lasso", "Ridge", "ElasticNet"])
@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
def test_least_squares_has_the_certified_digits(data_dir, name, estimator, layout):
    X, y, certified = read_nist(data_dir, name)
    model = getattr(riata, estimator)(alpha=0, fit_intercept=name != "NoInt1").fit(layout(X), y)
    found = np.hstack([model.intercept_, model.coef_])[-len(certified) :]
    assert np.abs(found / certified - 1).max() <= 10 ** -NIST[name][1]
    assert model.converged_


@pytest.mark.parametrize(
    "options",
    [
        {"alpha": 1e-30},
        {"alpha": 1e-30, "l1_ratio": 0.5},
        {"alpha": 1e-35, "l1_ratio": 0.0},
        {"alpha": 0.0, "bounds": (-1e6, 1e6)},
    ],
)
def test_a_vanishing_penalty_still_finds_what_the_gram_matrix_hides(data_dir, options):
    X, y, certified = read_nist(data_dir, "Filip")
    model = riata.ElasticNet(**{"l1_ratio": 1.0, **options}).fit(X, y)
    np.testing.assert_allclose(model.coef_, certified[1:], rtol=1e-5)


def read_matrix(folder, name):
    if name == "reuters":
        return load_svmlight_file(str(folder / "matrices" / "reuters.trn.bz2"))
    with np.load(folder / "matrices" / f"{name}.npz") as arrays:
        return arrays["X"], arrays["y"]


@pytest.mark.parametrize("name", ["tecator", "riboflavin", "wheat"])
@pytest.mark.parametrize(
    ("l1_ratio", "standardize"), [(1, False), (1, True), (0.5, True), (0, True)]
)
def test_paths_on_real_matrices_are_optimal(data_dir, name, l1_ratio, standardize):
    X, y = read_matrix(data_dir, name)
    problem = Problem(X, y, l1_ratio=l1_ratio, standardize=standardize)
    path = riata.fit_path(X, y, **problem.options)
    assert path.converged.all()
    for row in (0, 30, 60, 99):
        assert problem.excess(path.alphas[row], path.coefs[row]) <= 1e-8


def test_a_very_long_path_on_the_spectra_is_optimal(data_dir):
    X, y = read_matrix(data_dir, "tecator")
    Problem(X, y).assert_optimal(riata.fit_path(X, y, eps=1e-8, alphas=30))


def test_the_path_on_sparse_text_is_optimal(data_dir):
    X, y = read_matrix(data_dir, "reuters")
    path = riata.fit_path(X, y)
    assert path.converged.all()
    for alpha, coef, intercept in list(zip(path.alphas, path.coefs, path.intercepts, strict=True))[
        ::9
    ]:
        residual = y - intercept - X @ coef
        dual = residual * min(1, alpha * len(y) / np.abs(residual @ X).max())
        primal = residual @ residual / 2 + alpha * len(y) * np.abs(coef).sum()
        assert abs(residual.mean()) < 1e-12
        assert primal - (dual @ y - dual @ dual / 2) <= 1e-8 * len(y) * y.var() / 2
