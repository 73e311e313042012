import pytest

from local_websearch.rests import Rests
from local_websearch.search.health import Health
from local_websearch.search.model import Attempt, Outcome
from local_websearch.store.store import Rest, Store
from local_websearch.timing import Pace


class Engine:
    """One provider's health, on a clock that the test moves."""

    def __init__(self):
        self.now = 1000.0
        store = Store(":memory:")
        rests = Rests(store.rests, 180, lambda: self.now)
        self.health = Health(rests, store.engines, {"e": Pace(0)}, {"e": "e"})

    async def rest_after(self, outcome, **facts):
        self.now += self.health.standing("e").rest_seconds
        await self.health.record(Attempt(provider="e", outcome=outcome, **facts))
        return self.health.standing("e").rest_seconds


async def test_rests_double_up_to_a_ceiling_and_an_answer_resets_them():
    engine = Engine()
    rests = [await engine.rest_after(Outcome.BLOCKED) for _ in range(7)]
    assert rests == [180, 360, 720, 1440, 2880, 3600, 3600]
    assert await engine.rest_after(Outcome.OK) == 0
    assert await engine.rest_after(Outcome.BLOCKED) == 180


@pytest.mark.parametrize("seconds", [5, 7200])
async def test_retry_after_is_honoured(seconds):
    assert await Engine().rest_after(Outcome.BLOCKED, retry_after=seconds) == seconds


@pytest.mark.parametrize(
    "outcome", [Outcome.IRRELEVANT, Outcome.ERROR, Outcome.TIMEOUT, Outcome.UNRECOGNISED]
)
async def test_other_failures_rest_an_engine_only_when_repeated(outcome):
    engine = Engine()
    assert [await engine.rest_after(outcome) for _ in range(3)] == [0, 0, 30]
    assert [await engine.rest_after(each) for each in (Outcome.OK, outcome)] == [0, 0]


async def test_honest_empty_pages_and_our_own_outages_never_rest_an_engine():
    engine = Engine()
    for _ in range(6):
        assert await engine.rest_after(Outcome.EMPTY) == 0
    assert engine.health.standing("e").failures == 0
    for _ in range(6):
        assert await engine.rest_after(Outcome.ERROR, unreachable=True) == 0


async def test_setting_the_clock_back_does_not_stretch_a_rest():
    engine = Engine()
    await engine.rest_after(Outcome.BLOCKED)
    engine.now -= 3600
    await engine.health.refresh()
    assert engine.health.standing("e").rest_seconds == 180
    engine.now += 180
    assert engine.health.why_resting("e") is None


async def test_refusals_of_requests_that_were_under_way_count_once():
    engine = Engine()
    for _ in range(4):
        await engine.health.record(Attempt(provider="e", outcome=Outcome.BLOCKED))
    assert engine.health.standing("e").rest_seconds == 180


async def test_a_stored_rest_that_is_longer_than_any_is_void():
    stored = Store(":memory:").rests
    for key, until in (("a", 86400), ("b", 90000)):
        await stored.put(key, Rest(until, 1, "HTTP 429"))
    await (rests := Rests(stored, 180, lambda: 0)).refresh()
    assert (rests.left("a"), rests.left("b")) == (86400, 0)
