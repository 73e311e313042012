"""Finds the API description that a viewer such as Swagger UI or Redoc shows.

The file's address is in the page, or in a script or a configuration that the page names. Each of
those is followed as a redirect, with the page's address in its fragment.
"""

import re
from urllib.parse import quote, unquote

from selectolax.lexbor import LexborHTMLParser

from local_websearch import Source
from local_websearch_plugins.html import MEDIA_TYPES
from local_websearch_plugins.html.nodes import check_depth
from local_websearch_plugins.shared.urls import is_web_link, split

_FROM_PAGE = "#viewer="
_STARTS = re.compile(r"SwaggerUI\w*\s*\(|createApiReference\s*\(")
_REDOC = re.compile(r"""Redoc\.init\(\s*["'`]([^"'`\s]+)["'`]""")
_SETTING = r"""(?<![\w$])["']?{}["']?\s*:\s*["'`]([^"'`\s]+)["'`]\s*[,}}\n]"""
_CONFIGURATION, _FILE = (re.compile(_SETTING.format(name)) for name in ("configUrl", "url"))
_ELEMENTS = {
    "redoc[spec-url], rapi-doc[spec-url]": "spec-url",
    "elements-api[apidescriptionurl]": "apidescriptionurl",
    "script#api-reference[data-url]": "data-url",
}
_SCRIPTS = "script[src$='swagger-initializer.js'], script[src$='swagger-ui-init.js']"
_OWN_TEXT = 600
"""Characters: a menu and a footer. A page with more only has a viewer in it."""


def described_file(source: Source) -> str | None:
    """Returns the address that a viewer's page, script or configuration leads to next."""
    if source.media_type in MEDIA_TYPES:
        return _from_page(source)
    page = unquote(source.url.partition(_FROM_PAGE)[2])
    if not page or "swaggerDoc" in source.text:  # The description is in this script itself.
        return None
    # A configuration may name itself.
    return _from_settings(source.text, page, may_lead_on="json" not in source.media_type)


def _from_page(source: Source) -> str | None:
    check_depth(source.text)
    tree = LexborHTMLParser(source.text)
    scripts = [node.text() for node in tree.css("script:not([src])")]
    named = (node.attributes[key] for css, key in _ELEMENTS.items() for node in tree.css(css))
    file = next(named, None) or next((m[1] for s in scripts if (m := _REDOC.search(s))), None)
    script = next((node.attributes["src"] for node in tree.css(_SCRIPTS)), None)
    tree.strip_tags(["script", "style", "noscript", "svg"])
    # A page that has been rendered is read as it is: its file may be out of reach.
    if (
        tree.body is None
        or len(tree.body.text(strip=True)) > _OWN_TEXT
        or tree.css_first(".opblock")
    ):
        return None
    if file:
        return _address(file, source.url)
    starts = (text[found.end() :] for text in scripts if (found := _STARTS.search(text)))
    if target := next(filter(None, (_from_settings(text, source.url) for text in starts)), None):
        return target
    return _address(script, source.url, leads_on=True) if script else None


def _from_settings(settings: str, page: str, *, may_lead_on: bool = True) -> str | None:
    """Finds the file in a viewer's settings.

    A configuration overrides `url`, which a stock script leaves at a sample API.
    """
    settings = settings.replace("\\/", "/")
    if may_lead_on and (found := _CONFIGURATION.search(settings)):
        return _address(found[1], page, leads_on=True)
    found = _FILE.search(settings)
    return _address(found[1], page) if found else None


def _address(written: str, page: str, *, leads_on: bool = False) -> str | None:
    page = page.partition("#")[0]
    address = split(written, page).geturl().partition("#")[0]
    if not is_web_link(address) or address == page or "${" in written:
        return None
    return f"{address}{_FROM_PAGE}{quote(page, safe='')}" if leads_on else address
