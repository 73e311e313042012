import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from local_websearch.tasks import SharedCalls
from local_websearch.timing import Pace, Permit, RateLimit, RateLimitError


def test_a_pace_allows_a_small_burst_and_then_even_turns():
    now = [0.0]
    pace = Pace(6, 3, lambda: now[0])
    assert [pace.take() for _ in range(4)] == [0, 0, 0, 10]
    now[0] = 4
    assert pace.take() == 6
    now[0] = 10_000
    assert [pace.take() for _ in range(4)] == [0, 0, 0, 10]


@given(st.integers(1, 30), st.integers(1, 8), st.lists(st.integers(0, 9), min_size=40))
def test_no_minute_holds_more_than_the_rate(rate, burst, pauses):
    now, taken = [0], []
    pace = Pace(rate, burst, lambda: now[0])
    for pause in pauses:
        now[0] += pause
        while not pace.take():
            taken.append(now[0])
    assert taken
    assert all(later - first >= 60 for first, later in zip(taken, taken[rate:], strict=False))
    assert all(later > first for first, later in zip(taken, taken[burst:], strict=False))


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
