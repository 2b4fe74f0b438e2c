"""Paths, folds and leave-one-out for the losses other than squared error."""
