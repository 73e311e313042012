"""A sign-in page is never taken for the page that it stands in front of."""

import pytest

from tests.support.pages import PROSE, article, page
from tests.support.site import Reply

FORM = (
    '<form method="post"><label>Kullanıcı <input name="u"></label>'
    '<label>Parola <input type="password" name="p"></label><button>Gönder</button></form>'
)
ACCOUNT_FIRST = '<form><input type="email" name="id"><button>Weiter</button></form>'


def redirect(to):
    return Reply(status=302, headers={"Location": to})


@pytest.mark.parametrize(
    ("target", "body"),
    [
        (None, page("Liman", f"<p>Devam etmek için oturum açın.</p>{FORM}")),
        ("/", page("Liman", f"{FORM}<p>{PROSE * 16}</p>")),
        ("/sso?weiter=%2Fplans", page("Hafen", f"{ACCOUNT_FIRST}<p>{PROSE * 4}</p>")),
    ],
    ids=["in its place", "a front page with a form", "the account first"],
)
async def test_it_is_an_error_and_is_not_stored(host, site, target, body):
    server, url = host(), site.add("/plans", redirect(target) if target else body)
    site.add("*", body)
    for arguments in ({}, {"find": "dredging"}, {"mode": "full"}):
        assert "a sign-in page" in (await server.fetch(url, **arguments))["error"]
    site.add("/plans", article("Plans"))
    assert (await server.fetch(url))["title"] == "Plans"


@pytest.mark.parametrize(
    "body",
    [
        page("Hours", "<p>Open from nine.</p>").replace("</main>", f"</main><div>{FORM}</div>"),
        f"<title>Hours</title><aside>{FORM}</aside><p>Open from nine.</p>",
        page("Hours", f"<p>Open from nine.</p>{FORM}<pre>&lt;input type=password&gt;</pre>"),
    ],
    ids=["a box beside it", "an aside", "a manual of forms"],
)
async def test_a_page_that_merely_has_a_form_is_read(host, site, body):
    site.add("/hours", body)
    reply = await host().fetch(site.add("/old", redirect("/hours")))
    assert "Open from nine." in reply["content"]


async def test_the_source_of_a_form_can_be_asked_for_but_not_stand_in(host, site):
    server, form = host(), site.add("/login", page("Liman", FORM))
    assert FORM in (await server.fetch(form, mode="raw"))["content"]
    behind = site.add("/plans", redirect("/login"))
    assert "redirects to a sign-in page" in (await server.fetch(behind, mode="raw"))["error"]
