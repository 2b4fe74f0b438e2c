"""Read a CSV file of numbers with polars, and cross-validate a lasso on its scaled columns."""

import sys
from importlib import import_module

import polars as pl

if __name__ == "__main__":
    module, path, target = sys.argv[1:]
    table = pl.read_csv(path)
    X = table.drop(target).to_numpy()
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    import_module(module).LassoCV(cv=10, n_jobs=-1).fit(X, table[target].to_numpy())
