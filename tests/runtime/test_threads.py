import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import riata
from riata._runtime import threads
from riata._runtime.threads import parallel_map, serial_blas
from tests.oracle import correlated


def coefficients(seed):
    X, y = correlated(*[(100, 4_000), (4_000, 100)][seed % 2], seed=seed)
    return riata.fit_path(X, y, alphas=10, eps=0.05).coefs


def test_fits_from_several_threads_agree_and_restore_the_blas_limit():
    expected = [coefficients(seed) for seed in range(6)]
    before = threadpool_info()
    with ThreadPoolExecutor(4) as pool:
        for found, wanted in zip(pool.map(coefficients, range(6)), expected, strict=True):
            np.testing.assert_allclose(found, wanted, atol=1e-12)
    assert threadpool_info() == before


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fit_after_fork_finishes():
    expected = coefficients(0)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        found = pool.apply_async(coefficients, (0,)).get(timeout=120)
    np.testing.assert_allclose(found, expected, atol=1e-12)


def test_a_limit_of_one_thread_is_respected():
    with threadpool_limits(1):
        used = parallel_map(lambda _: threading.get_ident(), range(200))
    assert set(used) == {threading.get_ident()}


def blas_limits():
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


def test_the_last_fit_to_end_restores_the_limit_whatever_its_thread():
    with threadpool_limits(3), ThreadPoolExecutor(1) as other, ExitStack() as later:
        with serial_blas():
            assert other.submit(later.enter_context, serial_blas()).result() == 3
        assert blas_limits() == {1}
        other.submit(later.close).result()
        assert blas_limits() == {3}


def test_a_fit_on_another_thread_holds_blas_under_the_users_limit():
    def limits_in_a_fit():
        with serial_blas() as count:
            return count, blas_limits()

    with threadpool_limits(3), ThreadPoolExecutor(1) as other:
        assert other.submit(limits_in_a_fit).result() == (3, {1})


def test_a_thread_that_has_fitted_does_not_keep_the_limit_from_the_user():
    with threadpool_limits(None):  # On leaving, this thread gives up any control that it had.
        pass
    with ThreadPoolExecutor(1) as other:
        other.submit(threads.thread_count).result()
        with threadpool_limits(3):
            assert (blas_limits(), threads.thread_count()) == ({3}, 3)


def test_a_limit_set_during_a_fit_outlasts_it():
    with threadpool_limits(2):
        with serial_blas():
            threadpool_limits(3)
        assert blas_limits() == {3}


class PerThreadBlas(threading.local):
    """A library such as MKL, where each thread has its own limit."""

    limit = 2

    def get_num_threads(self):
        return self.limit

    def set_num_threads(self, limit):
        self.limit = limit


def test_a_limit_for_each_thread_is_held_and_restored_on_each(monkeypatch):
    blas, both = PerThreadBlas(), threading.Barrier(2, timeout=60)
    monkeypatch.setattr(threads, "_blas_libraries", lambda per_thread: [blas] if per_thread else [])

    def limit_once_both_run(_):
        both.wait()
        return blas.limit

    assert parallel_map(limit_once_both_run, range(2)) == [1, 1]
    with ThreadPoolExecutor(1) as other, ExitStack() as later:
        with serial_blas():
            other.submit(later.enter_context, serial_blas()).result()
        assert blas.limit == 2
        other.submit(later.close).result()


def test_a_failing_task_raises_its_own_error():
    with pytest.raises(ZeroDivisionError):
        parallel_map(lambda number: 1 / (number - 5), range(50))


@pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")
def test_ctrl_c_ends_a_long_path():
    program = """
import signal, threading, numpy as np, riata
signal.signal(signal.SIGINT, signal.default_int_handler)
X = np.random.default_rng(0).standard_normal((2000, 1500))
y = X.sum(axis=1)
options = dict(l1_ratio=0.5, solver="active-set")
riata.fit_path(X[:400, :300], y[:400], alphas=50, **options)
threading.Timer(1, print, ["running"], {"flush": True}).start()
riata.fit_path(X, y, alphas=50_000, **options)
"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", program], **pipes) as process:
        try:
            assert process.stdout.readline() == "running\n"
            process.send_signal(signal.SIGINT)
            errors = process.communicate(timeout=60)[1]  # Uninterrupted, it takes many minutes.
        finally:
            process.kill()
    assert errors.rstrip().endswith("KeyboardInterrupt")
