import os
import subprocess
import sys
import time
from concurrent.futures import CancelledError
from contextlib import closing

import pytest

from local_websearch import StatusError
from local_websearch.workers.pool import Pool
from local_websearch.workers.process import ChildEndedError, ChildError


@pytest.fixture
def pool():
    made = Pool("test", idle_seconds=60)
    yield made
    made.close()


def call(pool, function, *arguments, seconds=60):
    return pool.submit(lambda process: process.call(function, *arguments), seconds)


def test_a_child_outlives_an_error_but_not_its_time(pool):
    first = call(pool, os.getpid).future.result()
    with pytest.raises(ChildError, match="invalid literal"):
        call(pool, int, "x").future.result()
    assert call(pool, os.getpid).future.result() == first
    with pytest.raises(ChildEndedError, match="took too long"):
        call(pool, time.sleep, 60, seconds=0.5).future.result()
    assert call(pool, os.getpid).future.result() != first


def test_an_error_of_the_api_crosses_whole(pool):
    error = call(pool, StatusError, 429).future.result()
    assert (type(error), str(error), error.status) == (StatusError, "HTTP 429", 429)


def test_closing_ends_what_runs_and_what_waits(pool):
    running, abandoned, waiting = (call(pool, time.sleep, 60) for _ in range(3))
    abandoned.abandon()
    pool.close()
    for job in (running, waiting, call(pool, os.getpid)):
        with pytest.raises(ChildEndedError, match="stopping"):
            job.future.result()
    with pytest.raises(CancelledError):
        abandoned.future.result()
    assert not pool.in_use


def test_the_memory_of_a_program_that_a_job_starts_counts_too():
    hoard = [sys.executable, "-c", "import time; kept = b'x' * 200_000_000; time.sleep(60)"]
    with closing(Pool("test", idle_seconds=60, memory_bytes=150_000_000)) as capped:
        call(capped, os.getpid).future.result()
        with pytest.raises(ChildEndedError, match="too much memory"):
            call(capped, subprocess.run, hoard).future.result()
