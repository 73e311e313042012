from datetime import date

import pytest

from local_websearch import BlockedError, StalledError, UnrecognisedError
from local_websearch.testing import Replay, fetch, reply
from local_websearch_plugins.fetchers.arxiv import Arxiv
from local_websearch_plugins.shared.services import Spacing

PAPER = """<entry><id>http://arxiv.org/abs/2403.01234v2</id><title>Tides on
  icy moons</title><summary> We show $a &lt; b$
for all moons. </summary>
<published>2024-03-09T10:00:00Z</published><updated>2024-05-01T10:00:00Z</updated>
<author><name>A. Author</name><x:affiliation>A lab</x:affiliation></author>
<author><name>B. Author</name></author><category term="astro-ph.EP"/>
<x:doi>10.1/t</x:doi></entry>"""


def feed(entries):
    namespaces = 'xmlns="http://www.w3.org/2005/Atom" xmlns:x="http://arxiv.org/schemas/atom"'
    return reply(f"<feed {namespaces}><title>Query</title>{entries}</feed>")


def test_a_paper():
    document = fetch(Arxiv, "https://arxiv.org/abs/2403.01234", feed(PAPER))
    assert (document.title, document.published) == ("Tides on icy moons", date(2024, 3, 9))
    assert document.content == (
        "- Authors: A. Author, B. Author\n- Submitted: 2024-03-09\n- Revised: 2024-05-01\n"
        "- Subjects: astro-ph.EP\n- DOI: 10.1/t\n- PDF: https://arxiv.org/pdf/2403.01234\n\n"
        "## Abstract\n\nWe show $a < b$ for all moons."
    )


@pytest.mark.parametrize("identifier", ["2403.01234v2", "0704.0001", "hep-th/9901001"])
def test_identifiers(identifier):
    http = Replay(feed(PAPER))
    fetch(Arxiv, f"http://www.arxiv.org/abs/{identifier}?context=cs", http=http)
    assert http.requests[0].params == {"id_list": identifier}


@pytest.mark.parametrize(
    "entries",
    [
        "",
        "<entry/>",
        "<entry><id>http://arxiv.org/api/errors#id</id><summary>Bad</summary></entry>",
    ],
)
def test_an_unknown_paper_passes_on(entries):
    assert fetch(Arxiv, "https://arxiv.org/abs/2403.99999", feed(entries)) is None


def test_half_an_abstract_is_not_a_paper():
    with pytest.raises(UnrecognisedError):
        fetch(
            Arxiv, "https://arxiv.org/abs/2403.01234", reply(feed(PAPER).text.split("for all")[0])
        )


class Silent(Replay):
    async def send(self, request):
        raise StalledError("timed out")


@pytest.mark.parametrize("http", [Replay(reply(status=429)), Silent()])
def test_its_rate_limit_shows_as_a_429_or_as_silence(http):
    with pytest.raises(BlockedError, match="rate limit"):
        fetch(Arxiv, "https://arxiv.org/abs/2403.01234", http=http)


async def test_calls_queue_for_their_turns_until_the_wait_is_too_long():
    spacing = Spacing(0.01, patience=0.015, clock=lambda: 0)
    await spacing.wait_turn()
    await spacing.wait_turn()
    with pytest.raises(BlockedError) as refusal:
        await spacing.wait_turn()
    assert refusal.value.retry_after == 0.02


@pytest.mark.parametrize("path", ["pdf/2403.01234", "html/2403.01234", "list/cs.AI/recent"])
def test_other_pages_are_not_claimed(path):
    assert fetch(Arxiv, f"https://arxiv.org/{path}") is None
