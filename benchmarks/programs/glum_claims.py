"""What an actuary writes with pandas and glum for the search that `riata fit` makes on the claims.

It has the same terms, standardised, and the same three penalties on grids of the same length and
range. Each is cross-validated on ten folds and refitted. It prints the least held-out deviance.
"""

import json
import sys

import glum
import numpy as np
import pandas as pd
from sklearn.model_selection import KFold

FOLDS = 10
# Riata's grid for a table with many rows to a term.
ALPHAS, EPS = 33, 1e-4
# Ridge's ends, in units of the mean count. The top is also times the number of terms.
RIDGE_TOP, RIDGE_BOTTOM = 100.0, 1e-5


def terms(table):
    """Leave text as categories, which glum multiplies by without making dummies."""
    X = table.drop(columns=["IDpol", "ClaimNb", "Exposure"])
    X["VehGas"] = X["VehGas"] == "Regular"
    levelled = ["Area", "VehBrand", "Region"]
    return X.astype({name: "category" if name in levelled else float for name in X})


def search(X, y, offset):
    """Return a fitted cross-validation for each penalty. The folds share the cores."""
    width = sum(len(X[name].cat.categories) if X[name].dtype == "category" else 1 for name in X)
    ridge = y.mean() * np.geomspace(RIDGE_TOP * width, RIDGE_BOTTOM, ALPHAS)
    sparse = {"n_alphas": ALPHAS, "min_alpha_ratio": EPS}
    folds = KFold(FOLDS, shuffle=True, random_state=0)
    return [
        glum.GeneralizedLinearRegressorCV(
            family="poisson", l1_ratio=l1_ratio, scale_predictors=True, cv=folds, n_jobs=-1, **grid
        ).fit(X, y, offset=offset)
        for l1_ratio, grid in ((1.0, sparse), (0.5, sparse), (0.0, {"alphas": ridge}))
    ]


if __name__ == "__main__":
    table = pd.read_csv(sys.argv[1])
    y, offset = table["ClaimNb"].to_numpy(float), np.log(table["Exposure"].to_numpy())
    fits = search(terms(table), y, offset)
    deviance = min(fit.deviance_path_.mean(axis=0).min() for fit in fits)
    versions = {"glum": glum.__version__, "pandas": pd.__version__}
    print(json.dumps({"cv": {"deviance": deviance}, "versions": versions}))
