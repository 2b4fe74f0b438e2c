import json

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from matplotlib.figure import Figure
from matplotlib.image import imread
from numpy.testing import assert_allclose
from scipy import sparse

import riata
from riata._cli import main
from riata.solvers import SGD
from tests.oracle import Problem, correlated

X, y = correlated(80, 6)
DESCENTS = ["gd", "subgradient", "minibatch", "sgd"]


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize(
    ("penalty", "l1_ratio"), [("lasso", 1), ("elastic-net", 0.5), ("ridge", 0)]
)
def test_all_solvers_answer_one_problem_and_every_gap_is_a_true_bound(
    penalty, l1_ratio, standardize, form
):
    scaled, weights = X * np.geomspace(0.3, 30, 6), np.arange(80.0) % 4
    options = {"sample_weight": weights, "standardize": standardize}
    found = riata.compare(form(scaled), y, penalty=penalty, alpha=0.2, **options)
    problem = Problem(scaled, y, l1_ratio, **options)
    alpha = 0.2 / weights.sum() if penalty == "ridge" else 0.2
    exact = found.solvers[0].coefficients
    assert problem.violation(alpha, exact) < 1e-10
    assert found.objective == pytest.approx(float(problem.objective(alpha, exact)))
    assert found.null_objective == pytest.approx(float(problem.null))
    for result in found.solvers:
        excess = problem.objective(alpha, result.coefficients) - found.objective
        assert excess <= result.gap + 1e-13
        assert excess < 1e-3 * problem.null
        assert result.converged or result.name == "scikit-learn"
        assert result.distance == abs(result.coefficients - exact).max()
        assert result.seconds > 0


def test_only_the_solvers_that_apply_take_part():
    def names(**options):
        return [result.name for result in riata.compare(X, y, alpha=0.1, **options).solvers]

    assert names() == ["active-set", "cd", *DESCENTS, "scikit-learn"]
    assert names(penalty="ridge") == ["normal", "cd", "gd", "minibatch", "sgd", "scikit-learn"]
    assert names(solvers=[SGD(0.01, 5)])[1:-1] == ["SGD(learning_rate=0.01, epochs=5)"]


def test_the_test_error_comes_from_rows_that_the_fit_did_not_see():
    wide, noise = np.random.default_rng(0).standard_normal((40, 100)), y[:40]
    exact = riata.compare(wide, noise, penalty="ridge", alpha=1e-6, solvers=[])["normal"]
    assert np.mean((wide @ exact.coefficients + exact.intercept - noise) ** 2) < 1e-10
    assert exact.test_mse > 0.3 * noise.var()


def test_with_no_alpha_noise_gets_a_stronger_penalty_than_signal():
    signal = X @ np.ones(6)
    noise = np.random.default_rng(5).standard_normal(80) * signal.std()
    clean, noisy = (riata.compare(X, target, solvers=[]).alpha for target in (signal, noise))
    assert noisy > 10 * clean


def test_a_solver_that_stops_short_is_marked_and_the_yardstick_is_not_cut():
    found = riata.compare(X, y, alpha=0.01, max_iter=2)
    assert found["active-set"].converged
    assert (found["gd"].converged, found["gd"].epochs) == (False, 2)


def test_the_plot_has_one_curve_for_each_descent_and_says_which_are_the_textbooks():
    found = riata.compare(X, y, alpha=0.1)
    ax = found.plot(Figure().subplots())
    assert ax.get_yscale() == "log"
    assert [line.get_label() for line in ax.lines] == [
        *("gd, accelerated", "subgradient", "minibatch, variance-reduced", "sgd, variance-reduced"),
        *(f"{each.name}, rate {each.learning_rate:g}" for each in found.textbook),
    ]
    assert [line.get_linestyle() for line in ax.lines] == ["-"] * 4 + ["--"] * 2
    *settling, hovering = (line.get_ydata() for line in ax.lines)
    assert all(curve[-1] < 1e-8 < curve[0] for curve in settling)
    assert hovering.min() > 1e-5


def test_the_textbook_run_takes_the_steps_of_the_tutorial():
    found = riata.compare(X, y, penalty="ridge", alpha=2.0, max_iter=7)
    result, w, b = found["textbook gd"], np.zeros(6), 0.0
    for _ in range(7):
        r = X @ w + b - y
        w, b = (
            w - result.learning_rate * (X.T @ r + 2 * w) / 80,
            b - result.learning_rate * r.mean(),
        )
    assert_allclose([*result.coefficients, result.intercept], [*w, b])
    assert f"constant rate of {result.learning_rate:g}" in repr(found)
    assert json.loads(found.to_json())["textbook"][0]["learning_rate"] == result.learning_rate
    assert riata.compare(X, y, alpha=0.1, solvers=["gd"]).textbook == ()


@pytest.mark.parametrize("seed", range(6))
def test_a_textbook_run_never_stops_the_comparison(seed):
    random = np.random.default_rng(seed)
    tiny, wild = 0.01 * random.normal(size=(200, 3)), random.standard_cauchy(200)
    found = riata.compare(tiny, wild, alpha=0.1, max_iter=20)
    assert all(np.isfinite(each.gap) for each in found.textbook)


def test_a_constant_target_can_be_compared():
    found = json.loads(riata.compare(X, np.full(80, 2.0)).to_json())
    assert {solver["intercept"] for solver in found["solvers"]} == {2.0}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"penalty": "l1"}, "penalty must be"),
        ({"penalty": "ridge", "l1_ratio": 0.5}, "belongs to"),
        ({"alpha": -1}, "alpha must be"),
        ({"alpha": [1, 2]}, "alpha must be"),
        ({"y": np.column_stack([y, y])}, "one target"),
        ({"X": X[:3], "y": y[:3]}, "at least 4 rows"),
        ({"feature_names": "aabcde"}, "named 'a'"),
        ({"solvers": ["newton"]}, "solver must be"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        riata.compare(**{"X": X, "y": y} | options)


@pytest.fixture
def run(tmp_path):
    names = ["a", "[bold]", "$x^2$", "面积", "e\x1b[2J", "f"]
    pl.DataFrame(X, schema=names).with_columns(y=y).write_csv(tmp_path / "table.csv")

    def invoke(*flags, command="compare"):
        return CliRunner().invoke(
            main, [command, str(tmp_path / "table.csv"), "--target=y", *flags]
        )

    return invoke


def test_the_json_of_the_command_agrees_with_riata_fit(run):
    fitted = json.loads(run("--alpha=0.1", "--json", command="fit").stdout)
    solvers = json.loads(run("--alpha=0.1", "--json").stdout)["solvers"]
    assert len(solvers) == 7
    for solver in solvers:
        assert {"name", "intercept", "coefficients", "gap", "seconds"} <= set(solver)
        assert solver["coefficients"] == pytest.approx(fitted["coefficients"], abs=1e-3)
        assert_allclose(solver["intercept"], fitted["intercept"], atol=1e-3)


def test_the_command_prints_names_as_text_and_draws_a_picture(run, tmp_path):
    result = run("--plot", str(tmp_path / "curves.png"))
    assert result.exit_code == 0
    assert all(text in result.stdout for text in ("[bold]", "面积", r"e\x1b[2J", *DESCENTS))
    assert imread(tmp_path / "curves.png").std() > 0


@pytest.mark.parametrize(
    "flag", ["--plot=curves.txt", "--plot=no/such/curves.png", "--alpha=-1", "--max-epochs=0"]
)
def test_bad_usage_is_refused_before_any_work(run, flag):
    result = run(flag)
    assert (result.exit_code, result.stdout) == (2, "")


def test_riata_fit_reports_a_divergence_in_one_line(run):
    result = run("--alpha=0.1", "--solver=sgd", "--learning-rate=5", command="fit")
    assert result.exit_code == 1
    assert "learning rate 5 is too large" in result.stderr.splitlines()[-1]
