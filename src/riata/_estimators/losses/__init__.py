"""The estimators that take a loss: for classes, counts, amounts, outliers and survival."""
