"""What the arguments mean that several public functions and classes take."""

from riata._runtime.docstrings import glossary

ARRAYS = glossary("""
X : array, sparse matrix, data frame or Dask array
    The rows x features, all numbers. It is never changed.
y : array of shape (rows,)
    The target.
sample_weight : array of shape (rows,) or None
    Each row's weight, 0 or more. Whole numbers act as repeats of the row.
offset : array of shape (rows,), float or None
    Added to each row's linear value. For counts it is the log of the exposure. A fit that had an
    offset needs one to predict.
strata : array of shape (rows,) or None
    For Cox's loss, a label for each row. Each label has its own baseline hazard.
l1_ratio : float
    The share of the penalty that is L1: 1 is the lasso, and 0 is ridge. glmnet calls it alpha.
alphas : int or list of floats
    The strengths of the penalty to try. A count lays out that many on a log scale, down from the
    one that just zeroes every penalised coefficient. For ridge they run from almost complete
    shrinkage to almost none.
eps : float
    With a count of alphas, the smallest as a share of the largest. Ridge's grid spans more.
fit_intercept : bool
    Whether to fit an intercept. It is never penalised.
standardize : bool
    Penalise each coefficient in units of its column's standard deviation or, with no intercept,
    its root mean square. Use it if the columns have different units. Coefficients are still given
    in the units of X.
penalty_factor : array of shape (features,) or None
    A multiplier of each column's penalty. 0 leaves a column unpenalised, and infinity leaves it
    out.
bounds : (lower, upper) or None
    Limits on the coefficients, with lower <= 0 <= upper. Each is None, a number, or one for each
    column.
positive : bool
    Keep every coefficient at 0 or above.
solver : str or an object from riata.solvers
    "auto" picks the fastest exact method. The others are "active-set", "cd" and, for ridge,
    "normal"; and to learn from, the descent solvers "gd", "subgradient", "minibatch" and "sgd".
tol : float
    The duality gap at which a fit has converged, as a share of the objective with no coefficients.
    The exact methods usually go far beyond it.
max_iter : int or None
    A cap on the epochs or outer passes. None allows a generous budget of work.
random_state : int, RandomState or None
    Seeds the descent solvers. None acts as 0, so that every fit is repeatable.
feature_groups : array of shape (features,) or None
    A label for each column, a number or text. Columns with the same label stay or go together:
    the group lasso. It needs an `l1_ratio` above 0.
group_weights : array of shape (groups,), dict or None
    A multiplier of each group's penalty, in the order of the sorted labels, or some by label. The
    default is the root of the group's size. 0 frees a group, and infinity leaves it out.
within_ratio : float
    The share of the L1 penalty that is put on single columns, so that a group which stays may
    still drop some: the sparse group lasso. With groups, `penalty_factor` weighs only this share.
ax : Matplotlib axes or None
    Where to draw. By default, on a new figure.
target : int
    Which target or class to draw, if there are several.
path : str or path
    The name of the file.
feature_names : tuple of str or None
    The column names if the rows came in a frame.
""")

IN_MEMORY = glossary("""
X : array, sparse matrix or data frame
    The rows x features, in memory.
""")

TABLES = glossary("""
data : path, data frame, dict or list of dicts
    A CSV, text, Excel or Parquet file; a glob, a folder or a list of files; a pandas, polars or
    Dask frame; a dictionary of columns or of one row's cells; or a list of such rows.
path : str or path
    The name of the file.
interval : float or None
    The share of rows, such as 0.9, that an interval or a set of labels should cover.
at : float, list of floats or None
    For a Cox model, the times at which to give the chance of survival.
sep : str or None
    The separator of a text file. By default Riata works it out, as it does those that follow.
decimal : "." or "," or None
    The decimal mark.
encoding : str or None
    The encoding of a text file, such as "gbk".
sheet : str or None
    The sheet of a workbook.
no_header : bool
    Take the first row for data.
header_row : int or None
    The row that has the names, counted from 1.
""")
