"""Leave-one-out with groups, against its formula in plain NumPy and against refitting."""

import numpy as np
import pytest
from scipy import sparse
from scipy.special import softmax

import riata
from riata._arrays.sample import sample_of
from riata._objective import Groups, Penalty
from riata._objective.losses import loss_named
from riata._path import Settings
from riata._selection.leave_one_out import approximate
from riata._selection.leave_one_out.approximate import leave_one_out
from riata._selection.leave_one_out.refits import exact_leave_one_out
from riata._selection.losses.leave_one_out import ByNewtonStep
from riata._selection.losses.problem import problem_of
from riata._selection.trial import Candidate
from riata.losses import Huber, Multinomial
from tests.losses.formulas import formula_of
from tests.losses.samples import sample
from tests.oracle import correlated
from tests.problems import posed, refitted


def curvature(coef, labels, weights, l1_ratio, within):
    """Return the second derivative of the penalty at alpha = 1, in the groups that are not zero."""
    hessian = np.diag((1 - l1_ratio) * weights[labels])
    for label in set(labels[coef != 0]):
        own = labels == label
        norm = np.linalg.norm(coef[own])
        across = np.eye(own.sum()) - np.outer(coef[own], coef[own]) / norm**2
        hessian[np.ix_(own, own)] += l1_ratio * (1 - within) * weights[label] * across / norm
    return hessian


@pytest.mark.parametrize(("l1_ratio", "within"), [(1, 0), (0.5, 0), (0.9, 0.1)])
@pytest.mark.parametrize(
    ("shape", "size", "form", "fit_intercept"),
    [
        ((70, 12), 3, np.asarray, True),
        ((70, 12), 3, sparse.csc_array, False),
        ((60, 300), 30, np.asarray, False),
        ((60, 300), 30, sparse.csr_array, True),
    ],
)
def test_residuals_follow_from_the_hat_matrix(
    shape, size, form, fit_intercept, l1_ratio, within, monkeypatch
):
    monkeypatch.setattr(approximate, "ROOM_PER_ROW", 0.05)  # To see the formula at every alpha.
    (n, p), (X, y) = shape, correlated(*shape)
    X, weights = X.clip(-2, 2) * np.geomspace(0.7, 1.5, p), np.linspace(0.8, 1.2, n)
    labels = np.random.default_rng(0).permutation(p) // size
    labels[:2] = labels.max() + 1, labels.max() + 2  # Two columns by themselves, one of them free.
    strengths = np.r_[np.linspace(1, 2, labels.max()) * np.sqrt(size), 0]
    strengths[-2], shares = 1, weights / weights.sum()
    groups = Groups(labels, strengths, within)
    posed_as = {"alphas": 6, "eps": 0.1, "l1_ratio": l1_ratio, "groups": groups}
    trial = leave_one_out(*posed(form(X), y, weights, fit_intercept, **posed_as), True)
    path = trial.path
    assert len(trial.residuals) == 6
    assert n > p or np.count_nonzero(path.coefs[-1]) > n
    for alpha, coef, intercept, found in zip(
        path.alphas, path.coefs, path.intercepts, trial.residuals, strict=True
    ):
        free = np.r_[fit_intercept, coef != 0]
        bend = np.pad(alpha * curvature(coef, labels, strengths, l1_ratio, within), (1, 0))
        A = np.column_stack([np.ones(n), X])[:, free]
        hat = A @ np.linalg.solve(A.T * shares @ A + bend[np.ix_(free, free)], A.T * shares)
        r = y - intercept - X @ coef
        np.testing.assert_allclose(
            found, (r - shares * (hat @ r)) / (1 - hat.diagonal()), atol=1e-5
        )


def curves(n, p, size):
    problem = posed(*correlated(n, p), alphas=10, eps=0.03, groups=Groups(np.arange(p) // size))
    return leave_one_out(*problem).curve, exact_leave_one_out(*problem).curve


def test_on_tall_data_the_curve_is_close_to_that_of_refits():
    found, exact = curves(100, 20, 4)
    np.testing.assert_allclose(found.mean, exact.mean, rtol=0.02)


def test_on_wide_data_it_chooses_an_alpha_that_refits_find_as_good():
    found, exact = curves(60, 200, 20)
    assert 0 < exact.index() < 9
    assert min(found.mean) == pytest.approx(min(exact.mean), rel=0.03)
    assert exact.mean[found.index()] == pytest.approx(min(exact.mean), rel=0.03)


@pytest.mark.parametrize(("units", "l1_ratio"), [(1, 1), (1e5, 0.5)])
def test_curvature_too_weak_to_divide_by_gives_no_false_zero(units, l1_ratio):
    (X, y), groups = correlated(20, 80), Groups(np.arange(80) // 40)
    problem = posed(X * units, y, alphas=0.1 ** np.arange(1, 12), l1_ratio=l1_ratio, groups=groups)
    found, exact = leave_one_out(*problem).curve, exact_leave_one_out(*problem).curve
    np.testing.assert_allclose(found.mean, exact.mean[: len(found.mean)], rtol=0.1)


@pytest.mark.parametrize("l1_ratio", [1.0, 0.99])
@pytest.mark.parametrize("n_noise", [0, 120], ids=["tall", "wide"])
def test_rows_that_hold_up_a_whole_group_do_not_blow_the_error_up(n_noise, l1_ratio):
    X, y = correlated(60, 4 + n_noise)
    X, flags = X * np.r_[np.ones(4), np.full(n_noise, 0.1)], np.eye(60)[:, :6]
    X = np.column_stack([X, flags, 1 - flags])  # Each flag is a full set of two dummies.
    labels = np.r_[0, 0, 1, 1, np.full(n_noise, 2), np.tile(np.arange(3, 9), 2)]
    y[:6] += [-12, -10, -8, 8, 10, 12]
    design, candidate = posed(X, y, alphas=8, eps=5e-3, l1_ratio=l1_ratio, groups=Groups(labels))
    trial = leave_one_out(design, candidate)
    assert trial.path.coefs[-1].all()
    exact = exact_leave_one_out(design, candidate).errors
    np.testing.assert_allclose(trial.errors[-3:, :6].sum(axis=1), exact[-3:, :6].sum(axis=1), 0.03)


def freedoms(X, labels, path):
    """Return the trace of the group lasso's hat matrix at each alpha, with the intercept."""
    Z, strengths, traces = X - X.mean(axis=0), np.sqrt(np.bincount(labels)), []
    for alpha, coef in zip(path.alphas, path.coefs, strict=True):
        on = coef != 0
        gram, bend = Z[:, on].T @ Z[:, on] / len(Z), curvature(coef, labels, strengths, 1, 0)
        traces.append(1 + np.trace(np.linalg.solve(gram + alpha * bend[np.ix_(on, on)], gram)))
    return np.array(traces)


def test_guard_goes_by_the_degrees_of_freedom_and_not_by_the_columns(monkeypatch):
    monkeypatch.setattr(approximate, "MOST_REFITTED_CELLS", 0)
    (X, y), labels = correlated(60, 600), np.arange(600) // 3
    trial = leave_one_out(*posed(X, y, alphas=30, eps=0.1, groups=Groups(labels)))
    freedom, count = freedoms(X, labels, trial.path), len(trial.errors)
    assert freedom[:count].max() <= 36.5 < freedom[count]
    assert np.count_nonzero(trial.path.coefs[count - 1]) > 60


def test_a_best_alpha_past_the_guard_is_refitted_or_warned_of(monkeypatch):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((40, 32))
    y = X @ rng.uniform(1, 2, 32) + 0.01 * rng.standard_normal(40)
    problem = posed(X, y, alphas=10, eps=1e-4, groups=Groups(np.arange(32) // 2))
    found, exact = leave_one_out(*problem), exact_leave_one_out(*problem)
    assert found.curve.index() == exact.curve.index() > 7
    monkeypatch.setattr(approximate, "MOST_REFITTED_CELLS", 0)
    assert "give a number of folds" in leave_one_out(*problem).warning


@pytest.mark.parametrize("score", [leave_one_out, exact_leave_one_out])
def test_constant_data_has_an_answer(score):
    (X, y), groups = correlated(20, 4), Groups([0, 0, 1, 1])
    assert not any(score(*posed(X, 0 * y + 7, groups=groups)).curve.mean)
    found = score(*posed(0 * X, y, groups=groups)).curve.mean
    np.testing.assert_allclose(found, y.var() * (20 / 19) ** 2)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("shape", [(40, 6), (10, 270)])
def test_exact_leave_one_out_equals_refitting(shape, form):
    X, y = correlated(*shape, rho=0.8)
    groups, weights = Groups(np.arange(shape[1]) // 3), 1.0 + np.arange(len(y)) % 3
    design, candidate = posed(form(X), y, weights, alphas=5, groups=groups, standardize=True)
    expected = refitted(form(X), y, weights, True, candidate)[0] ** 2
    np.testing.assert_allclose(exact_leave_one_out(design, candidate).errors, expected, atol=1e-4)


def stepped(X, y, loss, alphas, **penalty):
    settings, data = Settings(Penalty(**penalty)), sample_of(X, y, loss_named(loss), None, None)
    holdout = ByNewtonStep(problem_of(data, True, settings, alphas), data)
    return next(holdout.trials([Candidate(settings, np.array(alphas))], keep=True))


@pytest.mark.parametrize(("l1_ratio", "within"), [(1, 0), (0.7, 0.1)])
@pytest.mark.parametrize(
    ("shape", "size", "grouped"),
    [
        ((60, 6), 2, False),
        ((60, 6), 2, True),
        ((60, 6), None, True),
        ((30, 80), 40, False),
        ((30, 80), 40, True),
    ],
)
def test_the_multinomial_takes_one_newton_step_from_each_row(
    shape, size, grouped, l1_ratio, within
):
    (n, p), (X, y, _), alpha = shape, sample("multinomial", *shape), 0.03
    labels = np.arange(p) // (size or 1)
    groups = Groups(labels if size else None, within_ratio=within)
    trial = stepped(X, y, Multinomial(grouped), [alpha], l1_ratio=l1_ratio, groups=groups)
    coef, A = trial.path.coefs[0], np.column_stack([X, np.ones(n)])
    assert n > p or np.count_nonzero(coef, axis=1).max() > n

    every = (labels + np.arange(3)[:, None] * (0 if grouped else p)).ravel()
    slopes = np.flatnonzero(np.arange(3 * (p + 1)) % (p + 1) < p)
    bend, strengths = np.zeros((3 * (p + 1),) * 2), np.full(3 * p, np.sqrt(size or 1))
    bend[np.ix_(slopes, slopes)] = alpha * curvature(
        coef.ravel(), every, strengths, l1_ratio, within
    )
    eta, free = X @ coef.T + trial.path.intercepts[0], np.c_[coef != 0, [True] * 3].ravel()
    chances, rows = softmax(eta, axis=1), [np.kron(np.eye(3), row)[:, free] for row in A]
    own = [Z.T @ (np.diag(q) - np.outer(q, q)) @ Z / n for Z, q in zip(rows, chances, strict=True)]
    whole = sum(own) + bend[np.ix_(free, free)]
    for row, Z in list(enumerate(rows))[::10]:
        pull = (np.eye(3)[y[row]] - chances[row]) @ Z / n
        expected = eta[row] - Z @ np.linalg.lstsq(whole - own[row], pull, rcond=1e-10)[0]
        np.testing.assert_allclose(softmax(trial.linear[0, :, row]), softmax(expected), atol=1e-4)


def test_the_steps_guard_goes_by_the_degrees_of_freedom_too():
    (X, y, _), labels = sample("huber", 40, 400), np.arange(400) // 2
    trial = stepped(X, y, Huber(1e3), np.geomspace(1, 0.03, 24), groups=Groups(labels))
    freedom, count = freedoms(X, labels, trial.path), len(trial.errors)
    assert freedom[:count].max() <= 24 < freedom[count]


@pytest.mark.parametrize("name", ["logistic", "poisson"])
def test_the_step_finds_nearly_all_the_optimism_that_refits_do(name):
    (X, y, _), labels, alphas = sample(name), [0, 0, 0, 1, 1, 2], np.array([0.05, 0.005])
    trial, rows = (
        stepped(sparse.csr_array(X), y, name, alphas, groups=Groups(labels)),
        np.arange(90),
    )

    def deviances(linear):
        formula = formula_of(name, y, np.ones(90))
        return np.array([2 * formula.at(eta[:, None]).value for eta in linear])

    def held_out(row):
        rest = rows != row
        path = riata.fit_path(
            X[rest], y[rest], loss=name, feature_groups=labels, alphas=alphas * 90 / 89
        )
        return path.coefs @ X[row] + path.intercepts

    fitted = deviances(trial.path.coefs @ X.T + trial.path.intercepts[:, None])
    exact = deviances(np.transpose([held_out(row) for row in rows]))
    np.testing.assert_allclose(trial.errors[:, 0] - fitted, exact - fitted, rtol=0.1)
