"""Moments and predictions on Dask. Importing this package does not import Dask.

`arrays` serves the estimators and `frames` the table workflow.
"""

from riata._distributed.cluster import connected
from riata._distributed.health import ClusterError
from riata._distributed.tree import is_dask, merge_all

__all__ = ["ClusterError", "connected", "is_dask", "merge_all"]
