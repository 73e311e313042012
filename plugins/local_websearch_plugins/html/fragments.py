"""Reads the pieces of HTML that feeds and APIs hold, as a whole page would be read."""

from local_websearch import Source
from local_websearch_plugins.html.nodes import BLOCK_LEVEL, WITHOUT_PROSE
from local_websearch_plugins.html.page import ParsedPage, read_page
from local_websearch_plugins.html.writer import write_all


def to_markdown(html: str, url: str) -> tuple[str, dict[str, int]]:
    """Converts a piece of HTML. Returns the Markdown, and where each id lands in it."""
    page = _page(html, url)
    return write_all(page.body, page.links)[:2]


def visible_text(html: str, url: str) -> str:
    body = _page(html, url).body
    body.strip_tags(list(WITHOUT_PROSE))
    for block in body.css(",".join({*BLOCK_LEVEL, "br"} - {"body", "html"})):
        block.insert_before(" ")
        block.insert_after(" ")
    return body.text()


def _page(html: str, url: str) -> ParsedPage:
    body = f"<body>{html}".encode(errors="replace")
    return read_page(Source(url=url, body=body, charset="utf-8"), is_fragment=True)
