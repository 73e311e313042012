"""What the host makes of any quoter: defaults, checks, the budget, deadlines and faults."""

import asyncio

import pytest

from local_websearch import Document, NotReadyError, Passage, Quoter, Quotes
from local_websearch.quoting import Quoting
from local_websearch.rerank import Rerankers
from local_websearch.supervision import Chain
from local_websearch.testing import build, quote
from local_websearch_plugins.quoting import Weighted

TEXT = "The tide turns at noon. " * 40


def giving(result):
    class Scripted(Quoter):
        name = "scripted"

        async def quote(self, request, documents):
            if isinstance(result, Exception):
                raise result
            return await asyncio.sleep(60) if result == "never" else result

    return Scripted


def sure_of(*spans, **fields):
    passages = [Passage(**{"document": 0} | fields, start=start, end=end) for start, end in spans]
    return Quotes(passages=passages, confidence="high")


def test_a_place_is_enough_and_the_budget_is_kept():
    found = quote(giving(sure_of((0, 700), (700, 900), (900, 950))), "tide", TEXT, characters=800)
    assert (found.passages[0].text, found.passages[0].focus) == (TEXT[:700], (0, 600))
    assert [each.quoted for each in found.passages] == [True, False, True]


def test_with_nothing_to_quote_there_is_no_confidence():
    assert quote(giving(sure_of()), "tide", TEXT).confidence == "none"


@pytest.mark.parametrize(
    ("result", "cause"),
    [
        (KeyError("oops"), "KeyError"),
        ([], "must return Quotes or None, not list"),
        (Quotes(confidence="sure"), "confidence must be high, low or none"),
        (Quotes(notes="One."), "notes must be a tuple of str"),
        (sure_of((0, 9), document=1), "there is no document 1"),
        (sure_of((0, 9_999)), "outside its document"),
        (sure_of((0, 9), focus=(5, 20)), "its focus outside it"),
        ("never", "scripted ran out of time"),
    ],
)
async def test_a_quoter_that_fails_is_named_and_the_next_answers(result, cause):
    async def ask(*quoters):
        grace = 0 if result == "never" and len(quoters) == 1 else 30
        quoting = Quoting(Chain(map(build, quoters)), Rerankers(Chain([])), grace)
        return await quoting.quote("tide", [Document(content=TEXT)], characters=900, seconds=0.1)

    with pytest.raises(NotReadyError, match=cause):
        await ask(giving(result))
    if result != "never":
        found = await ask(giving(result), Weighted)
        assert "The tide turns" in found.passages[0].text
        assert cause in found.notes[0]
