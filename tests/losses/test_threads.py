import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import riata
from tests.losses.routes import ROUTES, taking
from tests.losses.samples import LOSSES, SHORT, assert_same, in_long_runs, sample


@pytest.mark.parametrize("route", ROUTES)
def test_fits_from_several_threads_agree_and_restore_the_blas_limit(route):
    samples = [sample(name, 1_500, 20) for name in LOSSES]

    def coefficients(each):
        X, y, options = each
        return riata.fit_path(X, y, **SHORT, **options).coefs

    with taking(route), ThreadPoolExecutor(4) as pool:
        expected, before = list(map(coefficients, samples)), threadpool_info()
        for found, wanted in zip(pool.map(coefficients, samples), expected, strict=True):
            np.testing.assert_allclose(found, wanted, atol=1e-12)
    assert threadpool_info() == before


@pytest.mark.parametrize("name", ["multinomial", "efron", *in_long_runs("logistic", "poisson")])
@pytest.mark.parametrize("shape", [(60_000, 40), (200, 12_000)])
def test_the_number_of_threads_does_not_change_a_large_fit(name, shape):
    X, y, options = sample(name, *shape)
    paths = []
    for count in (1, 3):
        with threadpool_limits(count):
            paths.append(riata.fit_path(X, y, alphas=3, eps=0.3, **options))
    assert_same(*paths)


PROGRAM = """
import signal, sys, threading, numpy as np, riata
signal.signal(signal.SIGINT, signal.default_int_handler)
loss, n, p = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
rng = np.random.default_rng(0)
X = rng.standard_normal((n, p))
y = X[:, 0] + rng.logistic(size=n)
y = np.c_[np.exp(y), np.ones(n)] if loss == "cox" else y > 0
riata.fit_path(X, y, loss=loss, alphas=2, eps=0.5)
threading.Timer(0.3, print, ["running"], {"flush": True}).start()
riata.fit_path(X, y, loss=loss, alphas=200_000)
"""


@pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")
@pytest.mark.parametrize("job", ["cox 2000 500", *in_long_runs("logistic 100000 30")])
def test_ctrl_c_ends_a_long_path(job):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", PROGRAM, *job.split()], **pipes) as process:
        try:
            assert process.stdout.readline() == "running\n"
            process.send_signal(signal.SIGINT)
            errors = process.communicate(timeout=60)[1]  # Uninterrupted, it takes many minutes.
        finally:
            process.kill()
    assert errors.rstrip().endswith("KeyboardInterrupt")
