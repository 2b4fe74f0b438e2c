"""A fitted model on new labelled rows: its scores, its intervals, and what has changed."""

from riata._model.evaluation.evaluating import check_test_table, evaluate

__all__ = ["check_test_table", "evaluate"]
