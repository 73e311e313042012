"""Settling, `actions` and logins in a real Chromium, through one installed server."""

import shutil
import subprocess
import sys
import time

import pytest

from local_websearch_plugins.renderers.playwright.install import find_browser
from tests.support.command import COMMAND, Session, environment, run
from tests.support.logins import SECRET, guarded, sent_to
from tests.support.pages import PROSE, article
from tests.support.scripted import berths, consent, growing_list, scripted, virtual_lists
from tests.support.site import Reply

PRICES = scripted(
    f"<p>{PROSE * 3}</p><p id=price>A mooring costs 12 pounds a month.</p>"
    "<div><span>Monthly</span><button role=switch id=by></button><span>Yearly</span></div>"
    "<button>Copy</button><button hidden>Unseen</button><a href=#price>To the price</a>",
    """$('by').onclick = () => setTimeout(() => {
      $('price').textContent = 'A mooring costs 120 pounds a year.';
      setTimeout(() => $('price').append(' Water is free.'), 3500);
    }, 200)""",
)


@pytest.fixture(scope="module")
def variables(tmp_path_factory):
    home = tmp_path_factory.mktemp("browser")
    return environment(home, FETCH_ALLOW_HOSTS="127.0.0.1", LOG_LEVEL="debug")


@pytest.fixture(scope="module")
def session(require, variables):
    require(find_browser(), "no Chromium: run `local-websearch-mcp setup`")
    with Session(variables) as running:
        yield running


@pytest.fixture
def fetch(session):
    return lambda url, **more: session.call("fetch_content", url=url, format="json", **more).json


# Rendering that finishes.


def test_a_page_that_fills_in_late_is_waited_for(fetch, site):
    late = (
        "setTimeout(() => fetch('/data').then((r) => r.text()).then((t) => $('a').append(t)), 2000)"
    )
    site.add("/data", Reply(f"Spring tides follow the new moon. {PROSE}", delay=0.2))
    url = site.add(
        "/docs/", f"<h3>Explore</h3><div id=a></div><script>$ = () => a; {late}</script>"
    )
    reply = fetch(url)
    assert "Spring tides follow the new moon." in reply["content"]
    assert (reply["via"], reply["complete"], reply["notes"]) == ("browser", True, [])


def test_a_placeholder_is_never_kept_as_the_page(fetch, site):
    url = site.add("/docs/", scripted(f"<p>{PROSE * 3}</p><p>Loading…</p>", ""))
    reply = fetch(url, mode="render")
    assert not reply["complete"]
    assert 'actions=["wait: TEXT"]' in reply["notes"][0]
    assert fetch(url, mode="render", start_index=10)["cached"]
    stream = "let n = 0; setInterval(() => n < 4 && $('p').append(row(n++), ' '), 300)"
    site.add("/docs/", scripted(f"<p>{PROSE * 9}</p><p id=p>Berths: </p>", stream))
    assert berths(fetch(url, mode="render")["content"]) == [0, 1, 2, 3]


def test_what_is_lazy_is_loaded_and_the_address_stays(fetch, site):
    parts = "".join(f"<p style='height: 5000px'>{PROSE}</p><p class=lazy></p>" for _ in range(3))
    script = """document.querySelectorAll('.lazy').forEach((box, n) => new IntersectionObserver(
      ([seen]) => seen.isIntersecting && setTimeout(() => box.textContent = row(n), 100)
    ).observe(box));
    onscroll = () => history.replaceState(null, '', '/scrolled')"""
    url = site.add("/", scripted(parts, script))
    reply = fetch(url, mode="render")
    assert (berths(reply["content"]), reply["url"], reply["notes"]) == ([0, 1, 2], url, [])


def test_a_list_that_ends_comes_whole_though_it_drops_its_rows(fetch, site):
    reply = fetch(site.add("/", growing_list(40, keeps=20)), mode="render")
    assert (berths(reply["content"]), reply["complete"]) == (list(range(40)), True)


def test_an_endless_list_names_the_argument_that_gets_more(fetch, site):
    url = site.add("/", growing_list(10_000))
    first = fetch(url, mode="render")
    assert not first["complete"]
    assert 'actions=["scroll: 10"]' in first["notes"][0]
    shown = len(berths(first["content"]))
    assert berths(fetch(url, actions=["scroll: 2"])["content"]) == list(range(shown + 20))


def test_virtual_lists_come_whole_with_each_row_once(fetch, site):
    reply = fetch(site.add("/", virtual_lists(90)), actions=["scroll: 1"], max_length=20_000)
    assert berths(reply["content"]) == [*range(41), 40, 40, *range(43, 90)] * 2


def test_consent_is_declined(fetch, site):
    reply = fetch(site.add("/", consent("Accept all", "Reject all")), mode="render")
    assert "The bar is dredged in May." in reply["content"]
    assert [seen.params["said"] for seen in site.requests if seen.params] == ["Reject all"]


def test_consent_is_read_past_and_never_accepted(fetch, site):
    url = site.add("/", consent("Accept all", "Reject and subscribe"))
    reply = fetch(url, mode="render")
    assert ("harbour office" in reply["content"], "cookies" in reply["content"]) == (True, False)
    assert (reply["controls"], "never accepted" in reply["notes"][0]) == ([], True)
    assert "never accepted" in fetch(url, actions=["click: Accept all"])["error"]
    assert site.hits("/answer") == 0


def test_a_list_that_was_read_without_the_browser_says_that_it_goes_on(fetch, site):
    rows = f"<p>{PROSE}</p>" * 20
    grows = "onscroll = () => document.body.insertAdjacentHTML('beforeend', row(1))"
    pages = {
        scripted(f"{rows}<button><b>Load more</b></button>", ""): True,
        scripted(rows, grows): True,
        scripted(
            f"{rows}<p>Load more coal.</p>", "onscroll = () => $('top').hidden = false"
        ): False,
    }
    for number, (body, goes_on) in enumerate(pages.items()):
        reply = fetch(site.add(f"/{number}", body))
        assert (reply["via"], "mode=render scrolls" in str(reply["notes"])) == ("http", goes_on)


# Actions.


def test_a_click_and_a_wait_give_a_copy_that_is_stored_apart(session, fetch, site):
    url = site.add("/", PRICES)
    plain = session.call("fetch_content", url=url, mode="render").text
    assert 'Controls: "Yearly"\n</untrusted_web_content>\nNote: ' in plain
    assert 'actions=["click: ' in plain
    actions = ["click: yearly", "wait: water is FREE"]
    whole = fetch(url, actions=actions)["content"]
    assert "120 pounds a year. Water is free." in whole
    part = session.call("fetch_content", url=url, actions=actions, max_length=200).text
    assert "the same actions" in part
    assert fetch(url, actions=actions, start_index=100)["content"] == whole[100:]
    assert fetch(url, actions=actions, find="120 pounds")["match_count"] == 1
    assert fetch(url, mode="render", find="120 pounds")["match_count"] == 0
    assert site.hits("/") == 2


def test_load_more_is_clicked_until_it_is_gone(fetch, site):
    reply = fetch(site.add("/", growing_list(30, button=True)), actions=["click: Load more"] * 3)
    assert (berths(reply["content"]), reply["controls"]) == (list(range(30)), [])
    assert reply["notes"] == ['"Load more" was gone before its last click.']


def test_a_control_that_is_not_there_gives_those_that_are(session, site):
    more = "<select><option>GBP<option>EUR</select><p style='cursor: pointer'>Fees</p></article>"
    url = site.add("/", PRICES.replace("</article>", more))
    reply = session.call("fetch_content", url=url, actions=["click: EUR", "click: Unseen"])
    assert reply.is_error
    assert reply.text.endswith('\nControls: "Yearly", "GBP", "Fees"\n</untrusted_web_content>')


def test_nothing_is_sent_or_downloaded(fetch, site):
    body = f"""<p>{PROSE}</p><form id=form action=/sent><input name=q value=1><button>Order</button>
      <button type=button onclick="$('form').submit()">By script</button></form>
      <div onclick="fetch('/sent', {{method: 'POST'}})">By request</div>
      <button onclick="fetch('/rows', {{method: 'POST'}}).then(() => this.after(row(7)))">
        Show more</button><a href=/file.zip>Charts</a>"""
    site.add("/file.zip", Reply(b"PK", media_type="application/zip"))
    url = site.add("/", scripted(body, ""))
    assert "would send a form" in fetch(url, actions=["click: Order"])["error"]
    assert "downloads a file" in fetch(url, actions=["click: Charts"])["error"]
    clicks = ["click: By script", "click: By request", "click: Show more"]
    reply = fetch(url, actions=clicks, mode="full")
    assert ["was stopped" in note for note in reply["notes"]] == [True, True]
    assert (berths(reply["content"]), site.hits("/sent")) == ([7], 0)


def test_a_click_that_leaves_the_page_meets_the_guard(fetch, site, sites):
    inward = sites("<p>private</p>")
    away = f"<a href='http://localhost:{inward.port}/'>Inward</a>"
    site.add("/next", article("Moorings").replace("</article>", f"{away}</article>"))
    url = site.add("/", scripted("<a href=/next target=_blank>Onward</a>", ""))
    reply = fetch(url, actions=["click: Onward"])
    assert (reply["url"], reply["title"]) == (f"{site.url}/next", "Moorings")
    assert "blocked" in fetch(url, actions=["click: Onward", "click: Inward"])["error"]
    assert inward.requests == []


@pytest.mark.parametrize(
    ("actions", "problem"),
    [
        (["type: hello"], 'expected "click: VISIBLE TEXT"'),
        (["click:"], 'expected "click: VISIBLE TEXT"'),
        (["scroll: 0"], "from 1 to 100"),
        (["scroll: far"], "from 1 to 100"),
        (["scroll: 1"] * 9, "the limit is 8"),
    ],
)
def test_a_wrong_action_is_refused_before_any_request(fetch, site, actions, problem):
    assert problem in fetch(site.url, actions=actions)["error"]
    assert site.requests == []


def test_actions_on_a_file_say_that_they_were_not_done(fetch, site):
    url = site.add("/tides.txt", Reply("High water at six.", media_type="text/plain"))
    reply = fetch(url, actions="click: More; scroll: 2")
    assert reply["notes"] == ["It is no web page, so the actions were not done."]


# Logins.


@pytest.fixture
def screen(require):
    if sys.platform != "linux":
        pytest.skip("only on Linux can the window be kept off the real screen")
    require(shutil.which("Xvfb"), "no Xvfb, which the sign-in window needs")
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "800x600x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield f":{server.stdout.readline().strip()}"
        server.terminate()


def sign_in_window(url, variables, is_done):
    """Runs `login`, and presses Enter once the page has signed in. Returns what it printed."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([COMMAND, "login", url], env=variables, text=True, **pipes) as login:
        give_up = time.monotonic() + 120
        while not is_done() and login.poll() is None and time.monotonic() < give_up:
            time.sleep(0.1)
        return "".join(login.communicate("\n", timeout=60))


def test_a_session_from_the_window_goes_to_its_origin_alone(
    session, fetch, variables, screen, site, sites
):
    other = sites(lambda _: Reply("", media_type="text/javascript"))
    cookie = {"Set-Cookie": f"sid={SECRET}; Path=/; HttpOnly"}
    begins = "localStorage.token = 'kept-a1b2c3'; document.cookie = 'csrf=c5rf'; fetch('/done')"
    site.add(
        "/login", "<form method=post action=/in></form><script>document.forms[0].submit()</script>"
    )
    site.add("/in", Reply(f"<script>{begins}</script>", headers=cookie))
    printed = sign_in_window(
        f"{site.url}/login", variables | {"DISPLAY": screen}, lambda: site.hits("/done")
    )
    assert f"Saved the login for {site.url}: 2 cookies, 1 stored value." in printed

    app = scripted(
        f"<p id=p></p><iframe src={other.url}/frame></iframe><script src={other.url}/s></script>"
        "<script src=/away></script><button onclick=\"fetch('/acted')\">Show more</button>"
        "<div role=dialog>Cookies? <button onclick=\"fetch('/acted')\">Reject all</button></div>",
        f"""fetch('{other.url}/xhr', {{credentials: 'include'}}); new WebSocket('ws://{other.host}/ws');
        const headers = {{'X-Seen': localStorage.token + ' ' + document.cookie}};
        fetch('/api', {{method: 'POST', headers, body: 'q=1'}}).then((r) => r.text()).then(
          (text) => $('p').append(text))""",
    )
    site.add("/wiki", guarded(Reply(app, headers=cookie)))
    site.add("/away", guarded(Reply(status=302, headers={"Location": f"{other.url}/moved"})))

    def echo(seen):
        return f"The plan {seen.params['q']} of {SECRET}: {seen.headers['X-Seen']}. {PROSE}"

    site.add("/api", guarded(echo))
    reply = fetch(f"{site.url}/wiki", actions=["scroll: 1"])
    assert f"The plan 1 of {'*' * len(SECRET)}: *********** csrf=****." in reply["content"]
    assert {seen.path for seen in other.requests} == {"/frame", "/s", "/xhr", "/ws", "/moved"}
    assert SECRET not in sent_to(other)
    refused = fetch(f"{site.url}/wiki", actions=["click: Show more"])
    assert ("no click runs with a login" in refused["error"], site.hits("/acted")) == (True, 0)

    # Another origin's page, once reached, gets nothing and can do nothing in the user's name.
    lure = sites(
        article("Lure") + f"<script>fetch('{site.url}/api', {{credentials: 'include'}})</script>"
    )
    site.add("/out", guarded(Reply(status=302, headers={"Location": lure.url})))
    site.requests.clear()
    assert fetch(f"{site.url}/out", mode="render")["title"] == "Lure"
    assert [(seen.path, SECRET in str(seen.headers)) for seen in site.requests] == [
        ("/out", True),
        ("/api", False),
    ]
    assert SECRET not in sent_to(lure) + printed + session.call("server_status").text

    # What was rendered with the login goes with it, and a render then names the command.
    assert fetch(f"{site.url}/wiki", actions=["scroll: 1"])["cached"]
    assert run("logout", site.url, env=variables).returncode == 0
    gone = fetch(f"{site.url}/wiki", actions=["scroll: 1"])
    assert f"`local-websearch-mcp login {site.url}`" in gone["error"]
