"""What the arguments and attributes mean that several estimators have."""

from riata._api.glossary import ARRAYS
from riata._runtime.docstrings import glossary

FIT = ARRAYS | glossary("""
y : array of shape (rows,) or (rows, targets)
    The numbers to predict. `LassoCV`, `ElasticNetCV`, `GroupLassoCV` and `LassoIC` take one target.
alpha : float
    The strength of the penalty, 0 or more.
warm_start : bool
    Start from the coefficients of the last fit. It changes the time, and not the optimum.
precompute, copy_X, selection, gcv_mode, check_input, verbose, dual, intercept_scaling : any
    Taken for scikit-learn's sake. It has no effect.
n_jobs : int or None
    It has no effect: Riata uses as many threads as BLAS may. Limit them with threadpoolctl.
coef_ : array of shape (features,) or (targets, features)
    The coefficients, in the units of X and y.
intercept_ : float or array of shape (targets,)
    The intercept, or 0 without `fit_intercept`.
sparse_coef_ : sparse matrix of shape (targets, features)
    The coefficients in CSR form.
dual_gap_ : float or array
    The proof: no coefficients can lower the objective by more. Separate fits have one each.
converged_ : bool
    Whether every fit, those on folds too, met `tol`. If not, there was a `ConvergenceWarning`.
solver_ : str
    The method that was used.
n_iter_ : int or one for each fit
    That method's passes or epochs.
loss_history_ : array
    After a descent solver only: the objective after each epoch. Several targets have a list.
n_features_in_ : int
    The number of columns.
feature_names_in_ : array of str
    The column names, if X was a frame. `predict` then refuses a frame with others.
""")

SEARCH = FIT | glossary("""
l1_ratio : float or list of floats
    The share of the penalty that is L1: 1 is the lasso, and 0 is ridge. Of a list, the best is
    chosen.
n_alphas : int or None
    An older name for a count of `alphas`.
cv : int, splitter, list of (train, test), "loo" or None
    A number, or None for 5, gives that many runs of adjacent rows. If the rows are sorted, pass
    ``KFold(10, shuffle=True)``. "loo" approximates leave-one-out from a single path.
scoring : str, callable or None
    What chooses alpha: None for the squared error, the name of a scikit-learn scorer, or a
    callable that gets each fold's fitted model with its held-out X and y.
rule : "min" or "1se"
    Choose the alpha of the best score, or the largest within one standard error of it, which
    gives a simpler model.
relax : bool
    Blend the lasso with least squares on its columns, which shrinks them less.
adaptive : bool
    Divide each column's or group's penalty by its size in a first fit, afresh in each fold.
solver : "auto", "active-set" or "cd"
    The exact method. "auto" picks the fastest.
random_state : any
    Taken for scikit-learn's sake. It has no effect.
groups : array of shape (rows,) or None
    A label for each row. Rows with the same label share a fold.
params : any
    Metadata for the splitter or the scorer, if scikit-learn's metadata routing is on.
alpha_ : float
    The strength that was chosen.
alpha_min_ : float
    The strength of the best score: glmnet's lambda.min.
alpha_1se_ : float
    The largest strength within one standard error of that: glmnet's lambda.1se.
l1_ratio_ : float
    The ratio of the best score. `rule` then applies along its path.
alphas_ : array of shape (alphas,)
    The strengths that were tried, falling. Several grids, one for each ratio, have a row each.
mse_path_ : array of shape (alphas, folds) or (ratios, alphas, folds)
    The held-out squared errors. NaN marks a fold with no weight, and infinity an alpha at which
    "loo" is not to be trusted.
best_score_ : float
    The mean held-out score at `alpha_`, where more is better: an error is negated.
path_ : Path
    The fits of all the rows at every alpha.
gamma_ : float
    With `relax`, the lasso's share of the blend.
penalty_factor_ : array of shape (features,)
    With `adaptive`, the factors of the final fit.
group_weights_ : array of shape (groups,)
    With `adaptive` and `feature_groups`, the weights of the final fit.
""")

# The rest are read on top of one of those.

SEPARATE_TARGETS = glossary("""
alpha : float or array of shape (targets,)
    The strength of the penalty, 0 or more. Each target is fitted by itself, and may have its own.
""")

MULTI_TASK = glossary("""
cv : int, splitter, list of (train, test) or None
    A number, or None for 5, gives that many runs of adjacent rows. Scores are averaged over the
    targets.
coef_ : array of shape (targets, features)
    The coefficients, in the units of X and y.
eps_ : float
    `tol` times the targets' sum of squares, as in scikit-learn.
""")

OTHER_LOSS = glossary("""
y : array of shape (rows,)
    The numbers to predict.
loss : str or an object from riata.losses
    "squared", "poisson", "gamma", "huber", "logistic" (for a y of 0 and 1), or a `Tweedie` or
    `Huber` with its setting.
solver : str
    "auto" or any of scikit-learn's names. Each gives the optimum.
max_iter : int or None
    A cap on the epochs of a descent solver. The others go on to the optimum.
coef_ : array of shape (features,)
    The coefficients, on the scale of the linear value and in the units of X.
intercept_ : float
    The intercept, or 0 if there is none.
loss_ : str or an object from riata.losses
    The loss, with Huber's `delta` filled in.
""")

LOSS_SEARCH = glossary("""
cv : int, splitter, list of (train, test), "loo" or None
    A number, or None for 5, deals the rows out at random, and each class evenly. "loo"
    approximates leave-one-out from a single path.
scoring : str or callable
    What chooses alpha: "deviance", the name of a scikit-learn scorer, or a callable. The model that
    a scorer gets already knows the offsets of the held-out rows.
random_state : int, RandomState or None
    Seeds the folds. None acts as 0, so that every fit is repeatable.
scores_ : array of shape (alphas, folds) or (ratios, alphas, folds)
    The held-out scores, where more is better.
deviance_path_ : array of shape (alphas, folds) or (ratios, alphas, folds)
    The held-out mean deviances.
""")

CLASSES = glossary("""
y : array of shape (rows,)
    The labels, all of one kind. More than two classes get the multinomial loss.
penalty : "auto", "l1", "l2", "elasticnet" or None
    An older way to state the kind of penalty. "auto" leaves that to the L1 ratio.
class_weight : dict, "balanced" or None
    A multiplier of each class's rows. "balanced" gives every class the same total weight.
multi_class : "auto", "multinomial" or "ovr"
    "ovr" fits each of three or more classes against the rest. "multinomial" gives each of two
    classes its own coefficients.
grouped : bool
    Keep or drop each column for all the classes together. It needs an L1 ratio above 0.
classes_ : array of shape (classes,)
    The sorted labels.
coef_ : array of shape (1, features) or (classes, features)
    The coefficients, in the units of X. For two classes they give the log odds of the last.
intercept_ : array of shape (1,) or (classes,)
    The intercepts, which are never penalised.
""")

SURVIVAL = glossary("""
y : array of shape (rows, 2) or (rows, 3)
    Rows of (time, event) or of (start, stop, event), or scikit-survival's structured array.
ties : "efron" or "breslow"
    The rule for events at the same time.
times : float or list of floats
    The times to predict at, in the unit of y.
strata_ : array or None
    The sorted labels of the strata, if there were any.
""")
