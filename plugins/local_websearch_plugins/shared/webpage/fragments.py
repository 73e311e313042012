"""Reads the pieces of HTML that feeds and APIs hold, as a whole page would be read."""

from local_websearch import Source
from local_websearch_plugins.shared.webpage import tags
from local_websearch_plugins.shared.webpage.markdown.writer import write_all
from local_websearch_plugins.shared.webpage.page import ParsedPage, read_page


def to_markdown(html: str, url: str) -> tuple[str, dict[str, int]]:
    """The Markdown, and where each id lands in it."""
    page = _page(html, url)
    return write_all(page.body, page.links)[:2]


def visible_text(html: str, url: str) -> str:
    body = _page(html, url).body
    body.strip_tags(list(tags.WITHOUT_PROSE))
    for block in body.css(",".join({*tags.BLOCK_LEVEL, "br"} - {"body", "html"})):
        block.insert_before(" ")
        block.insert_after(" ")
    return body.text()


def _page(html: str, url: str) -> ParsedPage:
    body = f"<body>{html}".encode(errors="replace")
    return read_page(Source(url=url, body=body, charset="utf-8"), is_fragment=True)
