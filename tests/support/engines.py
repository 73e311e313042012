"""Small pages in the markup of the four default engines, from rows of (title, url, snippet)."""

from base64 import urlsafe_b64encode
from html import escape
from urllib.parse import quote

from tests.support.site import Reply

ENGINES = ("duckduckgo", "brave", "yahoo", "bing")

_FRAMES = {
    "duckduckgo": '<div id="links" class="results">{}</div>',
    "brave": '<main><div id="results">{}</div></main>',
    "yahoo": '<div id="web"><ol class="reg searchCenterMiddle">{}</ol></div>',
    "bing": '<main><ol id="b_results">{}</ol></main>',
}
_RESULTS = {
    "duckduckgo": (
        '<div class="result results_links web-result"><h2 class="result__title">'
        '<a class="result__a" href="{link}">{title}</a></h2>'
        '<a class="result__snippet" href="{link}">{snippet}</a></div>'
    ),
    "brave": (
        '<div class="snippet" data-type="web"><a href="{link}"><cite>site</cite>'
        '<div class="title">{title}</div></a>'
        '<div class="generic-snippet"><div class="content">{snippet}</div></div></div>'
    ),
    "yahoo": (
        '<li><div class="dd algo algo-sr"><div class="compTitle"><a href="{link}">'
        '<div>site</div><h3 class="title"><span>{title}</span></h3></a></div>'
        '<div class="compText"><p>{snippet}</p></div></div></li>'
    ),
    "bing": (
        '<li class="b_algo"><div class="b_tpcn"><a class="tilk" href="{link}">site</a></div>'
        '<h2><a href="{link}">{title}</a></h2><div class="b_caption"><p>{snippet}</p></div></li>'
    ),
}
_NO_MATCH = {
    "duckduckgo": (
        '<div class="result web-result result--no-result">'
        '<span class="no-results">No results.</span></div>'
    ),
    "brave": '<div class="snippet" id="search-elsewhere">Search elsewhere</div>',
    "yahoo": '<li><div class="dd zrp"><p>We did not find results.</p></div></li>',
    "bing": '<li class="b_no"><h1>There are no results.</h1></li>',
}
_WALLS = {
    "duckduckgo": (
        202,
        '<form id="challenge-form"><div class="anomaly-modal__title"></div></form>',
    ),
    "brave": (429, '<script>start({data: [{page:"/captcha",searchPage:"/search"}]})</script>'),
    "yahoo": (200, '<h2 class="msg zrpmsg">We had temporary problems searching.</h2>'),
    "bing": (200, '<div class="captcha"><div id="turnstile-widget"></div></div>'),
}


def results_page(engine, rows):
    items = (
        _RESULTS[engine].format(
            title=escape(title), link=escape(_wrapped(engine, url)), snippet=escape(snippet)
        )
        for title, url, snippet in rows
    )
    return _page(_FRAMES[engine].format("".join(items)))


def empty_page(engine):
    """The engine's own "nothing found"."""
    return _page(_FRAMES[engine].format(_NO_MATCH[engine]))


def wall(engine):
    """The engine's refusal: a CAPTCHA, except from Yahoo, which pleads temporary problems."""
    status, body = _WALLS[engine]
    return Reply(_page(body), status)


def _wrapped(engine, url):
    encoded = quote(url, safe="")
    packed = urlsafe_b64encode(url.encode()).decode().rstrip("=")
    return {
        "duckduckgo": f"//duckduckgo.com/l/?uddg={encoded}&rut=0",
        "yahoo": f"https://r.search.yahoo.com/_ylt=A0/RV=2/RE=1/RO=10/RU={encoded}/RK=2/RS=0-",
        "bing": f"https://www.bing.com/ck/a?!&&p=0&u=a1{packed}&ntb=1",
    }.get(engine, url)


def _page(body):
    return f"<!doctype html><html><head><title>Search</title></head><body>{body}</body></html>"
