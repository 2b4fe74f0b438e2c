"""A table to a model: learn the columns, gather the folds, choose, score, and fit every row."""
