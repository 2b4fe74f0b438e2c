"""Rows to a design matrix, by the codings that were learned: in training and in prediction."""
