"""A connection to a Dask cluster: a new local one, or one that is already running."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib.util import find_spec
from typing import Any

from riata._executors.dask.health import ClusterError, own_client
from riata._executors.dask.local_cluster import local_cluster

# Long enough for a busy scheduler to answer, short enough that a wrong address fails promptly.
CONNECT_SECONDS = 5


@contextmanager
def connected(workers: int | None = None, scheduler: str | None = None) -> Iterator[Any]:
    """Run Dask work in this block on `workers` local processes, or on a running scheduler."""
    if find_spec("distributed") is None:
        raise ClusterError(
            '--workers and --scheduler need Dask. In Riata\'s checkout, run: pip install ".[dask]"'
        )
    with ExitStack() as stack:
        if scheduler is None:
            scheduler = stack.enter_context(local_cluster(workers or 1))
        stack.enter_context(_without_logs())
        client = _client_of(scheduler)
        stack.callback(_close, client)
        stack.callback(own_client.reset, own_client.set(client))
        yield client


@contextmanager
def _without_logs() -> Iterator[None]:
    """Hide the tracebacks that a client logs when it loses its scheduler. Riata says it once."""
    from distributed.client import logger

    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        logger.setLevel(level)


def _client_of(address: str) -> Any:
    from distributed import Client

    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ClusterError(
            f"Cannot reach a Dask scheduler at {address}. Check that one is running there, "
            "or use --workers N for a cluster on this machine."
        ) from error


def _close(client: Any) -> None:
    with suppress(OSError):  # The scheduler is lost. That must not hide a result, or its own error.
        client.close()
