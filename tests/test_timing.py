import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from local_websearch.api.errors import RateLimitError
from local_websearch.tasks import SharedCalls
from local_websearch.timing import Pace, Permit, RateLimit, Turns


class Caller:
    def __init__(self, *rule):
        self.pace, self.turns, self.now = Pace(*rule), Turns(), 0

    def take(self):
        """Take a turn, or return the wait for one."""
        wait = self.pace.wait(self.turns, self.now)
        self.turns = self.pace.take(self.turns, self.now) or self.turns
        return wait


def test_a_pace_allows_a_small_burst_and_then_even_turns():
    caller = Caller(6, 3)
    assert [caller.take() for _ in range(4)] == [0, 0, 0, 10]
    caller.now = 4
    assert caller.take() == 6
    for caller.now in (10_000, 5_000):  # The second is a clock that was set back.
        assert [caller.take() for _ in range(4)] == [0, 0, 0, 10]


@given(st.integers(1, 30), st.integers(1, 8), st.lists(st.integers(0, 9), min_size=40))
def test_no_minute_holds_more_than_the_rate(rate, burst, pauses):
    caller, taken = Caller(rate, burst), []
    for pause in pauses:
        caller.now += pause
        while not caller.take():
            taken.append(caller.now)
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
