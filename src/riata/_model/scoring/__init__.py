"""Scores and diagnostics of predictions, from sums that merge across batches and workers."""
