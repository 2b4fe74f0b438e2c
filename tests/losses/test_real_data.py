"""Default paths on public data converge with no warning, and meet the optimality conditions."""

import os

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import load_svmlight_file

import riata
from tests.losses.formulas import formula_of
from tests.losses.samples import in_long_runs

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")


def assert_lasso_path_is_optimal(X, y, loss, standardize=False, offset=None, **grid):
    """The data are too large for extended precision, so X is used as it is stored."""
    path = riata.fit_path(X, y, loss=loss, standardize=standardize, offset=offset, **grid)
    assert path.converged.all()
    assert not path.coefs[0].any()
    formula, means = formula_of(loss, y, np.ones(len(y))), np.asarray(X.mean(axis=0)).ravel()
    units = X.std(axis=0) if standardize else 1
    for row in range(0, 100, 1 if "RIATA_CASES" in os.environ else 33):
        coefs, alpha = np.atleast_2d(path.coefs[row]), path.alphas[row]
        eta = X @ coefs.T + path.intercepts[row] + (0 if offset is None else offset[:, None])
        residuals = formula.at(eta).residuals
        totals = residuals.sum(axis=0)
        pulls = ((X.T @ residuals).T - np.outer(totals, means)) / units / alpha
        misses = np.where(coefs != 0, abs(pulls - np.sign(coefs)), abs(pulls) - 1)
        assert max(misses.max(), abs(totals).max() / alpha) <= 1e-6, f"at alpha {row}"


def with_dummies(table):
    return pd.get_dummies(table, drop_first=True).to_numpy(float)


@pytest.mark.parametrize("standardize", [False, True])
def test_a_logistic_path_on_leukemia_is_optimal(data_dir, standardize):
    arrays = np.load(data_dir / "matrices/leukemia.npz")
    assert_lasso_path_is_optimal(arrays["X"], arrays["y"], "logistic", standardize)


def test_a_logistic_path_on_reuters_is_optimal(data_dir):
    X, y = load_svmlight_file(data_dir / "matrices/reuters.trn.bz2")
    assert_lasso_path_is_optimal(X, y, "logistic")


@pytest.mark.parametrize("standardize", [True, *in_long_runs(False)])
def test_a_multinomial_path_on_dry_beans_is_optimal(data_dir, standardize):
    table = pd.read_csv(data_dir / "tables/Dry_Bean_Dataset.csv.gz", sep=";")
    y = table.pop("Class").to_numpy()
    assert_lasso_path_is_optimal(table.to_numpy(), y, "multinomial", standardize)


def test_a_multinomial_path_on_20_newsgroups_is_optimal(data_dir):
    file = data_dir / "matrices/20newsgroups.npz"
    assert_lasso_path_is_optimal(sparse.load_npz(file), np.load(file)["y"], "multinomial", eps=0.05)


def test_a_poisson_path_on_the_french_claims_is_optimal(data_dir):
    table = pd.read_csv(data_dir / "tables/freMTPL2freq.csv.gz").drop(columns="IDpol")
    y, offset = table.pop("ClaimNb").to_numpy(), np.log(table.pop("Exposure").to_numpy())
    assert_lasso_path_is_optimal(with_dummies(table), y, "poisson", True, offset)


def test_a_cox_path_on_flchain_is_optimal(data_dir):
    table = pd.read_csv(data_dir / "tables/flchain.csv").drop(columns="chapter")
    y = np.column_stack([table.pop("futime"), table.pop("death")])
    X = with_dummies(table.fillna(table.median(numeric_only=True)))
    assert_lasso_path_is_optimal(X, y, "cox", True)
