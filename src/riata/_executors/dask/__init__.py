"""Moments and predictions on Dask. Importing this package does not import Dask.

`arrays` serves the estimators and `frames` the table workflow.
"""

from riata._executors.dask.cluster import connected
from riata._executors.dask.health import ClusterError
from riata._executors.dask.tree import is_dask, merge_all

__all__ = ["ClusterError", "connected", "is_dask", "merge_all"]
