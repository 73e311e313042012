"""A login opens its own origin, for those who have it, and is itself never shown."""

import asyncio
import base64
import html
import json
import subprocess
import time
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from local_websearch import Cookie, Login, WebSearchError
from local_websearch.app.application import Application
from local_websearch.net.masks import Mask, secrets_of
from local_websearch_plugins.commands.signing_in import log_in, log_out
from local_websearch_plugins.shared.cookies import read_cookies
from tests.support.command import COMMAND, IS_WINDOWS, engines_at, environment
from tests.support.host import SHARED_WORKERS
from tests.support.logins import SECRET, guarded, sent_to
from tests.support.pages import PROSE, article, page
from tests.support.site import Reply
from tests.support.web import engine

PLANS = article("Plans", "The quay is rebuilt in autumn.")
SIGN_IN = page("Sign in", "<form><input name=u><input type=password></form>")


def keeper(server):
    return next(each for each in server.app.plugins.commands.all).context.logins


async def sign_in(server, site, **parts):
    parts = parts or {"headers": {"X-Key": SECRET}}
    await keeper(server).save(Login(origin=site.url, **parts))


def redirect(to, **headers):
    return Reply(status=302, headers={"Location": to, **headers})


def test_the_command_takes_a_header_from_its_input_and_never_shows_it(tmp_path, site):
    def command(*words, typed=""):
        variables = environment(tmp_path, FETCH_ALLOW_HOSTS=None if typed else "127.0.0.1")
        ran = subprocess.run(
            [COMMAND, *words],
            env=variables | {"LOG_LEVEL": "debug"},
            input=typed,
            capture_output=True,
            text=True,
            check=True,
        )
        assert SECRET not in ran.stdout + ran.stderr
        return ran.stdout

    said = command("login", site.url, "--header", "authorization", typed=f"Bearer {SECRET}\r\n")
    assert f"Saved the login for {site.url}: header Authorization." in said
    assert f"FETCH_ALLOW_HOSTS={site.host}" in said
    (file,) = tmp_path.rglob("logins.json")
    assert IS_WINDOWS or file.stat().st_mode & 0o777 == 0o600
    site.add("/plans", guarded(PLANS))
    assert "quay" in command("fetch", site.add("/", guarded(redirect(f"/plans?t={SECRET}"))))
    assert site.requests[0].headers["Authorization"] == f"Bearer {SECRET}"


async def test_it_goes_to_no_other_port_even_when_the_site_sets_it_again(host, site, sites):
    server, other = host(), sites(article("Elsewhere"))
    await sign_in(server, site, headers={"X-Key": SECRET}, cookies=[Cookie(name="s", value=SECRET)])
    url = site.add("/", guarded(redirect(other.url, **{"Set-Cookie": f"s={SECRET}"})))
    assert (await server.fetch(url))["title"] == "Elsewhere"
    assert (await server.fetch(f"{other.url}/direct"))["title"] == "Elsewhere"
    assert SECRET not in sent_to(other)
    # Nor does another site's redirect borrow it.
    lure = sites(redirect(site.add("/plans", guarded(PLANS))))
    assert "only for an address there" in (await server.fetch(lure.url))["error"]


async def test_no_fast_path_and_no_archive_hears_of_its_pages(host, sites):
    async def nowhere(_):
        return []

    service = sites(Reply(status=404))
    bases = {"GITHUB_BASE_URL": service.url, "WAYBACK_BASE_URL": service.url}
    server = host(resolver=nowhere, ENABLE_WAYBACK="true", **bases)
    for origin in ("https://github.com", "https://gone.example"):
        url = f"{origin}/harbour/plans/issues/1"
        await server.fetch(url)
        assert "harbour/plans" in sent_to(service)
        service.requests.clear()
        await keeper(server).save(Login(origin=origin, headers={"X-Key": SECRET}))
        assert "error" in await server.fetch(url)
        assert service.requests == []


async def test_an_echo_is_hidden_in_every_view_and_in_the_store(host, site, tmp_path):
    server = host()
    await sign_in(server, site)
    body = f'<h2 id="{SECRET}">{SECRET}</h2><p>{PROSE * 3}<a href="/?t={SECRET}">{SECRET}</a></p>'
    url = site.add("/", guarded(page(f"Key {SECRET}", body)))
    for arguments in ({}, {"mode": "raw"}, {"view": "links"}, {"view": "sitemap"}):
        reply = json.dumps(await server.fetch(url, **arguments))
        assert "Key ***" in reply or "title>Key ***" in reply
        assert "Ee4r" not in reply
    assert (await server.fetch(url, find=SECRET[:6]))["match_count"] == 0
    assert not any(b"Ee4r" in file.read_bytes() for file in tmp_path.glob("store.db*"))


async def test_a_page_is_for_those_with_the_login_and_goes_at_logout(host, site, tmp_path, capsys):
    owner, offline = host(), host(SEARCH_PROFILE="offline")
    stranger = host(SEARCH_PROFILE="offline", ENABLE_LOGINS="false")
    url = site.add("/plans", guarded(PLANS, refusal=article("Teaser")))
    assert (await owner.fetch(url))["title"] == "Teaser"
    await sign_in(owner, site)
    assert (await owner.fetch(url))["title"] == "Plans"
    assert (await owner.fetch(url))["cached"]
    for server, expected in ((offline, True), (stranger, False)):
        found = await server.search("quay rebuilt autumn")
        assert bool(found.get("results")) == expected
        assert ("content" in await server.fetch(url, start_index=1)) == expected
    await log_out(keeper(host()), url)
    assert "and 1 cached page." in capsys.readouterr().out
    assert (await owner.fetch(url))["title"] == "Teaser"
    assert not any(b"quay is rebuilt" in f.read_bytes() for f in tmp_path.glob("store.db*"))


@pytest.mark.parametrize(("enabled", "is_read"), [(None, False), ("true", True)])
async def test_over_http_logins_are_off_unless_enabled(host, site, enabled, is_read):
    server = host(ENABLE_LOGINS=enabled)
    await sign_in(server, site)
    shared = Application(server.app.configuration, is_shared=True, workers=SHARED_WORKERS)
    reply = await shared.tools.reply("fetch_content", {"url": site.add("/", guarded(PLANS))})
    await shared.aclose()
    assert ("quay" in reply.text, "ENABLE_LOGINS=true" in reply.text) == (is_read, not is_read)


async def test_deep_reads_with_it(host, site, sites):
    url = site.add("/plans", guarded(PLANS))
    server = host(**engines_at(searxng=sites(engine([url]))))
    notes = (await server.search("tides", deep=True))["notes"]
    assert f"login {site.url}`" in " ".join(notes)
    await sign_in(server, site)
    await server.search("tides", deep=True)
    assert (await server.fetch(url))["cached"]


async def test_only_the_user_s_own_crawl_uses_it_and_its_pages_stay(host, site):
    server = host()
    await sign_in(server, site)
    site.add("/wiki/", guarded(page("Wiki", f"<p>{PROSE} {SECRET} <a href=plans>Plans</a></p>")))
    site.add("/wiki/plans", guarded(PLANS))
    await server.call("library", action="add", source=f"{site.url}/wiki/")
    await asyncio.gather(*server.app.additions._tasks)
    assert (site.hits("/wiki/") > 0, SECRET in sent_to(site)) == (True, False)
    await server.add(f"{site.url}/wiki/", crawl=True)
    await keeper(server).remove(site.url)
    with pytest.raises(WebSearchError, match="added with a login"):
        await server.refresh()
    stranger = host(ENABLE_LOGINS="false")
    assert "quay" in (await stranger.fetch(f"{site.url}/wiki/plans"))["content"]
    assert "***" in (await stranger.fetch(f"{site.url}/wiki/", start_index=1))["content"]


@pytest.mark.parametrize("refusal", [Reply(status=401), redirect("/sign-in"), SIGN_IN])
async def test_a_refusal_names_the_command_and_says_when_a_login_has_expired(host, site, refusal):
    server, url = host(), site.add("/plans", guarded(PLANS, refusal))
    site.add("/sign-in", SIGN_IN)
    error = (await server.fetch(url))["error"]
    assert (f"`local-websearch-mcp login {site.url}`" in error, "expired" in error) == (True, False)
    await sign_in(server, site, cookies=[Cookie(name="s", value=SECRET, expires=time.time() - 1)])
    error = (await server.fetch(url))["error"]
    assert (f"login {site.url}`" in error, "has expired" in error) == (True, True)
    public = await server.fetch(site.add("/public", article()))
    assert "has expired, so this was read without it" in public["notes"][0]


async def test_a_cookie_that_the_site_renews_is_kept_for_the_next_server(host, site):
    first = host()
    await sign_in(first, site, cookies=[Cookie(name="sid", value="first-1234")])
    renewal = {"Set-Cookie": f"sid={SECRET}; Path=/; Max-Age=600"}
    await first.fetch(site.add("/a/", Reply(article(), headers=renewal)))
    assert (await host().fetch(site.add("/plans", guarded(PLANS))))["title"] == "Plans"
    assert site.requests[-1].headers["Cookie"] == f"sid={SECRET}"


async def test_a_cookie_that_is_too_long_for_a_browser_is_ignored(host, site):
    server = host()
    await sign_in(server, site, cookies=[Cookie(name="sid", value=SECRET)])
    await server.fetch(site.add("/a", Reply(article(), headers={"Set-Cookie": f"b={'c' * 4096}"})))
    await server.fetch(site.add("/plans", guarded(PLANS)))
    assert site.requests[-1].headers["Cookie"] == f"sid={SECRET}"


async def test_a_damaged_file_stops_no_public_page_and_is_not_overwritten(host, site):
    server = host()
    await sign_in(server, site)
    server.app.logins.file.write_text('{"sites": [')
    assert (await server.fetch(site.add("/", article())))["title"] == "Tides"
    with pytest.raises(WebSearchError, match="mend or delete it"):
        await sign_in(server, site)


COOKIES = """\
# Netscape HTTP Cookie File
#HttpOnly_.corp.example\tTRUE\t/\tTRUE\t4102444800\tsid\ta b
wiki.corp.example\tFALSE\t/docs\tFALSE\t\tseen\t
wiki.corp.example\tFALSE\t/\tFALSE\t1\told\tx
corp.example\tFALSE\t/\tFALSE\t0\tparent\tx
.ki.corp.example\tTRUE\t/\tFALSE\t0\tsuffix\tx
# wiki.corp.example\tFALSE\t/\tFALSE\t0\tcomment\tx
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
async def test_a_cookie_file_gives_the_host_s_own_cookies(host, tmp_path, encoding):
    async def private(_):
        return ["127.0.0.1"]

    logins, file = keeper(host(resolver=private)), tmp_path / "cookies.txt"
    file.write_text(COOKIES, encoding=encoding, newline="\r\n")
    await log_in(logins, "Wiki.corp.example/page", (), file)
    assert logins.all() == [
        Login(
            origin="https://wiki.corp.example",
            cookies=(
                Cookie(name="sid", value="a b", expires=4102444800),
                Cookie(name="seen", value="", path="/docs", http_only=False),
            ),
        )
    ]


@pytest.mark.parametrize(
    ("text", "origin", "problem"),
    [
        ('[{"name": "sid"}]', "https://wiki.corp.example", "no Netscape cookie file"),
        (COOKIES, "http://mail.corp.example", "no cookie that a browser would send"),
        ("a.example\tFALSE\t/\tFALSE\t1\ts\tx", "https://a.example", "only expired"),
        (f"a.example\tFALSE\t/\tFALSE\t0\ts\t{'x' * 4096}", "https://a.example", "longer than"),
    ],
)
def test_a_cookie_file_of_no_use_says_why(text, origin, problem):
    with pytest.raises(WebSearchError, match=problem):
        read_cookies(text, origin)


async def test_a_header_s_value_on_the_command_line_is_refused_unrepeated(host):
    with pytest.raises(WebSearchError, match="takes only a name") as refusal:
        await log_in(keeper(host()), "wiki.example", [f"X-Key: {SECRET}"], None)
    assert SECRET not in str(refusal.value)


def test_settings_among_the_cookies_are_no_secrets():
    values = {"tz": "Europe/Istanbul", "theme": "dark", "site_user": "harbour1987", "sid": "abcd"}
    login = Login(
        origin="",
        headers={"Authorization": f"Basic {base64.b64encode(b'ada:hunter2').decode()}"},
        cookies=[Cookie(name=name, value=value) for name, value in values.items()],
        storage={"auth": '{"token": "a1b2c3d4e5", "kind": "Bearer"}', "last": "page-12345678"},
    )
    assert secrets_of(login) == {"abcd", "YWRhOmh1bnRlcjI=", "hunter2", "a1b2c3d4e5"}


@given(st.text(st.characters(codec="utf-8", exclude_categories=["C", "Z"]), max_size=12))
def test_a_secret_is_hidden_however_it_is_escaped(middle):
    secret = f"tok3n{middle}Ee4r"
    for spelt in (secret, quote(secret), html.escape(secret), secret.replace("_", "\\_")):
        assert Mask([secret])(f"<{spelt}>") == f"<{'*' * len(spelt)}>"


@pytest.mark.parametrize("middle", ["\\" * 40, "\\é\\\\-", "\\%5c", "\\u005c", "\\-" * 30])
def test_a_secret_with_backslashes_is_hidden_and_does_not_stall_the_search(middle):
    mask = Mask([secret := f"tok3n{middle}Ee4r"])
    assert mask(other := "tok3n" + "\\" * 400) == other
    for spelt in (secret, quote(secret)):
        assert mask(spelt) == "*" * len(spelt)
    assert set(mask(json.dumps(secret))) == {'"', "*"}
