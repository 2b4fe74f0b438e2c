"""Choosing one alpha for a fit of several targets together."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import MultiTaskLassoCV
from sklearn.metrics import mean_squared_error, r2_score, root_mean_squared_error
from sklearn.model_selection import LeaveOneOut

from riata._arrays.training import arrays_of
from riata._design import CentredMoments
from riata._inference.criteria import choose_by_criterion
from riata._objective import Groups
from riata._response.metrics import MSE, R2, RMSE
from riata._selection.folds import MomentFolds, folds_of
from riata._selection.leave_one_out.single_rows import ByLeverage, ByRefits
from riata._selection.refinement import Refinement
from riata._selection.search import search
from tests.oracle import correlated
from tests.problems import folded, posed, splits

JOINED = Groups(joins_outputs=True)


def targets(n, p):
    X, y = correlated(n, p)
    return X, np.outer(y, [1, -3, 0.2]) + np.random.default_rng(1).standard_normal((n, 3))


@pytest.mark.parametrize(
    ("metric", "formula"),
    [
        (MSE, mean_squared_error),
        (RMSE, root_mean_squared_error),
        (R2, lambda *pair, **weights: -r2_score(*pair, **weights)),
    ],
)
@pytest.mark.parametrize(
    ("shape", "form"),
    [((100, 8), np.asarray), ((50, 30), np.asarray), ((40, 300), sparse.csr_array)],
    ids=["moments", "short folds", "rows"],
)
def test_a_fold_scores_the_mean_over_the_targets(shape, form, metric, formula):
    (X, Y), weights = targets(*shape), np.linspace(0.5, 2, shape[0])
    folds, candidate = folded(form(X), Y, weights), posed(X, Y, alphas=4, groups=JOINED)[1]
    (kept,) = search(folds, [candidate], keep_fits=True)
    expected = np.zeros(4)
    for fold, (_, test) in enumerate(splits(len(Y))):
        fits = kept.trial.fold_paths[fold]
        predicted = X[test] @ fits.coefs.transpose(0, 2, 1) + fits.intercepts[:, None]
        expected += [formula(Y[test], each, sample_weight=weights[test]) / 5 for each in predicted]
    np.testing.assert_allclose(next(search(folds, [candidate], metric)).losses, expected)


def test_moments_alone_score_as_the_rows_do():
    X, Y = targets(50, 30)
    with_rows, candidate = folded(X, Y), posed(X, Y, alphas=4, eps=0.2, groups=JOINED)[1]
    parts = [CentredMoments.of(X[test], Y[test]) for _, test in splits(50)]
    alone = MomentFolds(parts, [([i for i in range(5) if i != j], [j]) for j in range(5)])
    found, expected = (next(search(each, [candidate])).trial.errors for each in (alone, with_rows))
    np.testing.assert_allclose(found, expected, rtol=1e-6)


def test_errors_of_folds_and_of_single_rows_equal_scikit_learns():
    X, Y = targets(25, 6)
    design, candidate = posed(X, Y, alphas=5, groups=JOINED)
    for folds, cv in [
        (folds_of(arrays_of(X, Y), splits(25)), 5),
        (ByRefits(design), LeaveOneOut()),
    ]:
        peer = MultiTaskLassoCV(alphas=candidate.alphas, cv=cv, tol=1e-12, max_iter=10**5).fit(X, Y)
        (choice,) = search(folds, [candidate])
        np.testing.assert_allclose(choice.trial.errors, peer.mse_path_, rtol=1e-5)


@pytest.mark.parametrize("l1_ratio", [1.0, 0.0])
def test_ways_that_are_for_one_target_are_refused(l1_ratio):
    X, Y = targets(25, 6)
    design, candidate = posed(X, Y, l1_ratio=l1_ratio, groups=JOINED)
    with pytest.raises(ValueError, match=r"number of folds, or LeaveOneOut\(\)"):
        next(search(ByLeverage(design), [candidate]))
    with pytest.raises(ValueError, match="relax and adaptive"):
        next(search(folded(X, Y), [candidate], refinement=Refinement(relax=True)))
    with pytest.raises(ValueError, match="for one target"):
        choose_by_criterion(design, candidate)
