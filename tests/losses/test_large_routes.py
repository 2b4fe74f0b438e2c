"""The ways that only large problems take, each forced on a small one."""

import numpy as np
import pytest
from scipy import sparse

import riata
from riata._design.sparse_products import SparseProducts
from riata._design.thin_products import product
from riata._runtime.arrays import Factored
from tests.losses.oracle import assert_optimal
from tests.losses.routes import taking
from tests.losses.samples import EVERY_LOSS, sample


@EVERY_LOSS
@pytest.mark.parametrize("most_copied", [0, 40])
def test_columns_too_many_to_copy_are_read_in_place(name, most_copied, monkeypatch):
    monkeypatch.setattr("riata._solvers.newton.dense._most_copied", lambda design: most_copied)
    X, y, options = sample(name, 120, 200)
    options["sample_weight"] = np.arange(120) % 3
    path = riata.fit_path(X, y, alphas=8, eps=0.1, **options)
    assert_optimal(path, X, y, **options)
    assert path._fits[0].n_iter.max() < 60  # A wrong Hessian would still get there, but slowly.


@EVERY_LOSS
def test_threads_that_take_alphas_in_turn_reach_each_optimum(name, monkeypatch):
    monkeypatch.setattr("riata._path.newton.working_entries.TRACKED_COST", 0)
    monkeypatch.setattr("riata._path.newton.working_entries.thread_count", lambda: 2)
    X, y, options = sample(name, 150, 220)
    X = sparse.csc_array(X * (abs(X) > 1))
    with taking("conjugate"):
        path = riata.fit_path(X, y, alphas=30, eps=0.3, **options)
    assert_optimal(path, X, y, **options)


def test_the_ridge_grid_of_a_cox_model_is_that_of_its_rows_repeated():
    X, y, options = sample("breslow")
    options |= {"l1_ratio": 0, "alphas": 3}
    once, often = (riata.fit_path(X.repeat(k, 0), y.repeat(k, 0), **options) for k in (1, 200))
    np.testing.assert_allclose(often.alphas, once.alphas, rtol=1e-9)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("rows", [1, 2, 5, 13, 100])
@pytest.mark.parametrize(("inner", "columns"), [(1, 1), (1, 9), (7, 1), (25, 33), (530, 47)])
def test_a_thin_product_is_right_at_every_edge_of_its_tiles(order, rows, inner, columns):
    rng = np.random.default_rng(0)
    A, padded = rng.random((rows, inner)), np.full((inner + 2, columns + 2), np.nan, order=order)
    B = padded[1:-1, 1:-1]
    B[:] = rng.random(B.shape)
    np.testing.assert_allclose(product(A, B), A @ B, rtol=1e-13)


@EVERY_LOSS
def test_a_small_path_never_takes_conjugate_gradients(name, monkeypatch):
    monkeypatch.delattr("riata._solvers.newton.columns.steering_by_products")
    X, y, options = sample(name, 40, 170)
    assert riata.fit_path(X, y, alphas=30, eps=0.1, **options).converged.all()


@pytest.mark.parametrize("index_type", [np.int32, np.int64])
@pytest.mark.parametrize("n_models", [1, 8, 9, 21])
def test_sparse_products_are_right_at_every_edge_of_their_tiles(n_models, index_type):
    rng = np.random.default_rng(0)
    dense = rng.normal(size=(200, 7)) * (rng.random((200, 7)) < 0.2)
    X, models, part = sparse.csr_array(dense), rng.normal(size=(n_models, 8)), slice(3, 170)
    X.indices, X.indptr = X.indices.astype(index_type), X.indptr.astype(index_type)
    products, rows = (
        SparseProducts(Factored(X), models),
        np.column_stack([dense, np.ones(200)])[part],
    )
    linear = products.linear(part)
    np.testing.assert_allclose(linear[:n_models], models @ rows.T, atol=1e-13)
    np.testing.assert_allclose(products.gradients(part, linear), models @ rows.T @ rows, atol=1e-11)
