"""Which peers compete at each task, the likeliest to be fastest first."""

from benchmarks.problem import Problem
from benchmarks.race import Contestant

# Each first tolerance is too loose to be accurate, so a peer that overruns there is ruled out.
DESCENT = Contestant("scikit-learn", "path", 1e-2)
LARS = Contestant("scikit-learn", "lars", method="LARS")
ADELIE = Contestant("adelie", "path", 1e-4)
ADELIE_COVARIANCE = Contestant("adelie", "covariance_path", 1e-4, "covariance")
GLMNET = Contestant("glmnet", "path", 1e-4)
CELER = Contestant("celer", "path", 1e-2)
SKGLM = Contestant("skglm", "path", 1e-2)
GLUM = Contestant("glum", "path", 1e-1)
SAGA = Contestant("scikit-learn", "saga_path", 1e-1)
LIBLINEAR = Contestant("scikit-learn", "liblinear_path", 1e-2, "liblinear")
COXNET = Contestant("scikit-survival", "path", 1e-4)

LASSO = Contestant("scikit-learn", "lasso", 1e-2)
LASSO_GRAM = Contestant("scikit-learn", "lasso_gram", 1e-2, "Gram")
RIDGE = Contestant("scikit-learn", "ridge")
SPARSE_RIDGES = [
    Contestant("scikit-learn", "ridge_sparse_cg", 1e-2, "sparse_cg"),
    Contestant("scikit-learn", "ridge_lsqr", 1e-2, "lsqr"),
]
RIDGE_CV = Contestant("scikit-learn", "ridge_cv")
HIMALAYA = Contestant("himalaya", "ridge_cv", method="5 folds")
SGD = Contestant("scikit-learn", "epochs")

# LARS passes over X at every knot, which is cheap while X has fewer entries than this.
LARS_FIRST_SIZE = 2_000_000
# glum sets aside a square matrix of this side, which here is 3.2 GB.
GLUM_MOST_COLUMNS = 20_000


def path_peers(problem: Problem) -> list[Contestant]:
    """Return every peer that can fit the problem's objective.

    celer's logistic regression has no intercept, scikit-learn's Poisson regression has no L1 term,
    and adelie's multinomial penalty always groups a column's classes.
    """
    if problem.multi_task:
        return [DESCENT]
    if problem.group_size > 1:
        return _group_path_peers(problem)
    if problem.loss == "squared":
        return _squared_path_peers(problem)
    glum = [GLUM] if problem.X.shape[1] <= GLUM_MOST_COLUMNS else []
    liblinear = [LIBLINEAR] if problem.l1_ratio in (0, 1) else []
    return {
        "logistic": [ADELIE, GLMNET, *glum, SKGLM, *liblinear, SAGA],
        "poisson": [GLMNET, ADELIE, *glum, SKGLM],
        "multinomial": [GLMNET, SAGA],
        "cox": [GLMNET, ADELIE, COXNET, SKGLM],
    }[problem.loss]


def logistic_fit_peers(problem: Problem) -> list[Contestant]:
    """Return scikit-learn's solvers, less the one that would square the columns of a wide X."""
    shaped = "newton-cholesky" if problem.suits_gram else "liblinear-dual"
    solvers = ["lbfgs", "newton-cg", shaped, "liblinear", "sag", "saga"]
    return [Contestant("scikit-learn", name.replace("-", "_"), 1e-2, name) for name in solvers]


def _group_path_peers(problem: Problem) -> list[Contestant]:
    if problem.loss != "squared":
        return [ADELIE]
    return [ADELIE_COVARIANCE, ADELIE, CELER] if problem.suits_gram else [ADELIE, CELER]


def _squared_path_peers(problem: Problem) -> list[Contestant]:
    lars = [LARS] if problem.l1_ratio == 1 and not problem.is_sparse else []
    if problem.suits_gram:
        return [*lars, DESCENT, ADELIE_COVARIANCE, GLMNET, ADELIE, CELER, SKGLM]
    if lars and problem.X.size < LARS_FIRST_SIZE:
        return [LARS, GLMNET, ADELIE, DESCENT, CELER, SKGLM]
    return [ADELIE, GLMNET, *lars, DESCENT, CELER, SKGLM]
