import asyncio

import pytest

from local_websearch.flow.pacing import TokenBucket
from local_websearch.flow.rate_limit import Permit, RateLimit, RateLimitError
from local_websearch.flow.tasks import SharedCalls


def test_a_bucket_starts_full_and_refills_evenly():
    now = [0.0]
    bucket = TokenBucket(6, lambda: now[0])
    assert [bucket.take() for _ in range(7)] == [0] * 6 + [10]
    now[0] = 4
    assert bucket.take() == pytest.approx(6)
    now[0] = 10_000
    assert [bucket.take() for _ in range(7)] == [0] * 6 + [10]


async def test_a_call_counts_once_however_many_requests_it_makes():
    limit = RateLimit("web_search", 1, lambda: 0)
    permit = Permit(limit)
    await asyncio.gather(permit.acquire(), permit.acquire())
    with pytest.raises(RateLimitError, match=r"web_search allows 1 calls per minute.* 60 seconds"):
        await Permit(limit).acquire()


async def test_a_wait_of_under_five_seconds_is_waited_out():
    waits = []

    async def sleep(seconds):
        waits.append(seconds)

    limit = RateLimit("fetch_content", 30, lambda: 0, sleep)
    for _ in range(32):
        await limit.take()
    with pytest.raises(RateLimitError, match="Retry in 6 seconds"):
        await limit.take()
    assert waits == [2, 4]


async def test_shared_work_survives_one_caller_leaving_and_ends_with_the_last():
    calls, runs = SharedCalls(), []

    async def work():
        runs.append(asyncio.current_task())
        await asyncio.Event().wait()

    first, second = (asyncio.create_task(calls.run("key", work)) for _ in range(2))
    await asyncio.sleep(0.01)
    first.cancel()
    await asyncio.sleep(0.01)
    assert [run.done() for run in runs] == [False]
    second.cancel()
    await asyncio.sleep(0.01)
    assert [run.cancelled() for run in runs] == [True]
