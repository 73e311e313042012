import pytest

from local_websearch import Source
from local_websearch_plugins.html.inspection import inspect, refresh_target

APP = '<script src="/app.js"></script>'
ANALYTICS = '<script async src="https://www.googletagmanager.com/gtag/js"></script>'
NAV = "<nav><a href='/'>Home</a> <a href='/a'>About the harbour and its history</a></nav>"
FOOTER = "<footer><p>© Harbour Trust. All rights reserved. Privacy and terms of use.</p></footer>"
PROSE = "<p>High water at the harbour comes about fifty minutes later each day.</p>"
WIDGET = '<div class="g-recaptcha" data-sitekey="k"></div>'


def page(body, head=""):
    html = f"<!doctype html><html><head>{head}</head><body>{body}</body></html>"
    return Source(url="https://example.com/old/page", body=html.encode(), charset="utf-8")


def refresh(content):
    return f'<meta http-equiv="refresh" content="{content}">'


@pytest.mark.parametrize(
    ("head", "expected"),
    [
        (refresh("0; url=/new"), "https://example.com/new"),
        (refresh("5;URL='next?a=1&amp;b=2'"), "https://example.com/old/next?a=1&b=2"),
        (refresh("0.5, https://example.org/"), "https://example.org/"),
        ("<META CONTENT='0;url=/new' HTTP-EQUIV=Refresh>", "https://example.com/new"),
        (f"<noscript>{refresh('0;url=/a')}</noscript>{refresh('0;/b')}", "https://example.com/b"),
        (refresh("0"), None),
        (refresh("5; url=page#top"), None),
        (refresh("900; url=/signed-out"), None),
        (refresh("soon; url=/new"), None),
        (refresh("0; url=javascript:go()"), None),
        (refresh("0; url=http://[broken"), None),
        (f"<noscript><img src=a>{refresh('0;url=/plain')}</noscript>", None),
        (f"<!-- {refresh('0;url=/new')} -->", None),
        (f"<script>write('{refresh('0;url=/new')}')</script>", None),
        ("", None),
    ],
)
def test_meta_refresh(head, expected):
    assert refresh_target(page(PROSE, head), {}) == expected


@pytest.mark.parametrize(
    "body",
    [
        f'<div id="root"></div>{APP}',
        f"<noscript>You need to enable JavaScript to run this app.</noscript><div></div>{APP}",
        f'{NAV}<div id="x">Loading…</div>{FOOTER}{APP}',
        f'<div class="top">Harbour Trust</div><main><p>Loading, please wait</p></main>{APP}',
        '<h1>Tides</h1><div id="out"></div><script>out.innerHTML = table()</script>',
        f"<div ng-app><p>{{{{ tide.height }}}}</p></div>{APP}",
        f'<div style="display:none">{PROSE * 9}</div>{APP}',
        f'<div id="app"></div><div class="cookie-bar">{PROSE * 5}</div>{APP}',
        f'<div id="root"></div><div class="consent">{PROSE * 5}</div>{APP}',
        f'<h1>Tides</h1>{PROSE}<div id="data"></div><script>fetch("/").then(into(data))</script>',
        f'{PROSE}<script>location.replace("/new")</script>',
    ],
)
def test_script_shells(body):
    found = inspect(page(body, "<title>Tides</title>" + '<meta name="a" content="b">' * 300))
    assert found.script_shell
    assert not found.challenge


@pytest.mark.parametrize(
    "body",
    [
        "",
        '<div id="root"></div>',
        f'<h1>It works!</h1><div id="ad"></div>{ANALYTICS}',
        f"<p>Closed today.</p>{APP}",
        f'{NAV}<div id="root">{PROSE}</div>{FOOTER}{APP}',
        f'{PROSE}<div id="comments"></div><noscript>Enable JavaScript for comments</noscript>{APP}',
        f"<p>Loading is banned on the quay.</p>{APP}",
        f"<main><p>The timetable works without JavaScript and prints on one page.</p></main>{APP}",
        '<div id="app"></div><script type="application/ld+json">{}</script>',
        f'<div id="app"></div><noscript>{PROSE * 20}Best with JavaScript enabled</noscript>{APP}',
        f'<p>Loading…</p><div hidden id="S:0">{PROSE * 4}</div>{APP}',
    ],
)
def test_pages_that_are_not_shells(body):
    assert not inspect(page(body)).script_shell


@pytest.mark.parametrize(
    ("title", "body"),
    [
        ("Just a moment...", APP),
        ("Un instant", f"{PROSE}<script>window._cf_chl_opt = {{}}</script>"),
        ("Shop", f'<form id="challenge-form"></form>{PROSE * 8}'),
        ("Shop", f"{NAV}<form>{WIDGET}<button>Weiter</button></form>{FOOTER}"),
        ("Shop", f"<h1>Please verify you are a human</h1>{PROSE * 8}{WIDGET}"),
        ("Shop", '<iframe src="https://geo.captcha-delivery.com/c"></iframe>'),
        ("Shop", '<script id="anubis_challenge" type="application/json">{}</script>'),
        ("Request Rejected", "The requested URL was rejected. Please consult with your admin."),
        ("Robot or human?", "<p>Activate and hold the button.</p>"),
        ("Access Denied", "<h1>Access Denied</h1><p>Reference #18.6f3b1c.1700000000.2a</p>"),
    ],
)
def test_challenges(title, body):
    assert inspect(page(body, f"<title>{title}</title>")).challenge


@pytest.mark.parametrize(
    ("title", "body"),
    [
        ("Are you a robot?", f"<article><p>Verify you are human, they say.</p>{WIDGET}</article>"),
        ("CAPTCHA", "<p>A CAPTCHA tells people from programs.</p>" * 20),
        ("On CAPTCHAs", '<h1 id="captcha">On CAPTCHAs</h1><p>They ask "are you a robot?"</p>'),
        ("Contact", f"<form><input type=email><textarea></textarea>{WIDGET}</form>"),
        ("Sign in", f"<form><input name=user><input type=password>{WIDGET}</form>"),
        ("Hours", '<p>Closed today.</p><div class="grecaptcha-badge"></div>'),
        ("Attention required: boiler service", f"<h2>One more step</h2>{PROSE}"),
        ("403 Forbidden", "<h1>Forbidden</h1><p>Access denied.</p>"),
    ],
)
def test_pages_that_are_not_challenges(title, body):
    assert not inspect(page(body, f"<title>{title}</title>")).challenge


def test_visible_characters_counts_only_what_is_shown():
    body = "<p>Low   water</p><p hidden>a<b hidden>b</b></p><!-- c --><style>p{}</style>"
    assert inspect(page(body, "<title>Tides</title>")).visible_characters == len("Low water")


def test_a_refresh_header_comes_before_a_meta_tag():
    source = page(PROSE, refresh("0; url=/meta"))
    assert refresh_target(source, {"refresh": "1; URL='/new'"}) == "https://example.com/new"
    assert refresh_target(page(PROSE), {"refresh": "300; url=/logout"}) is None


STORY = " ".join(f"The water rose by a foot on day {'x' * n} of the storm." for n in range(1, 19))


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (f'<div class="article-body"></div>{APP}', True),
        (f"<section>Loading…</section>{APP}", True),
        ('<div id="x"></div><script>load("#x")</script>', True),
        (f'<div></div><script>state = {{"text": "{STORY}"}}</script>', True),
        (f'<div class="clearfix"></div>{APP}', False),
        (f'<div class="article-body"></div>{ANALYTICS}', False),
        (f'{PROSE * 20}<div class="article-body"></div>{APP}', False),
    ],
    ids=range(7),
)
def test_a_lead_whose_body_is_left_to_scripts(body, expected):
    judged = inspect(page(f"<article><h1>Storm</h1>{PROSE * 4}{body}</article>"))
    assert (judged.unfinished, judged.script_shell) == (expected, False)
