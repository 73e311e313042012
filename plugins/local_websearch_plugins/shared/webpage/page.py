"""A parsed page, as every HTML extractor starts from it."""

import re
from dataclasses import dataclass

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from local_websearch import Document, Source
from local_websearch_plugins.shared.webpage.formulas import write_as_tex
from local_websearch_plugins.shared.webpage.hidden import remove_hidden
from local_websearch_plugins.shared.webpage.links import Links
from local_websearch_plugins.shared.webpage.metadata import Metadata, read_metadata
from local_websearch_plugins.shared.webpage.notation import spell_out
from local_websearch_plugins.shared.webpage.ornaments import remove_ornaments
from local_websearch_plugins.shared.webpage.streaming import assemble

# To an HTML parser XHTML's `<script/>` never ends, and swallows the page.
_SELF_CLOSED = re.compile(r"<(?!br\b)([a-zA-Z][\w:-]*+)([^<>]*+)(?<=/)>")


@dataclass(frozen=True, slots=True)
class Page:
    body: LexborNode
    """Without hidden text and ornaments, and with formulas as TeX."""
    metadata: Metadata
    links: Links
    notes: tuple[str, ...]

    def document(
        self, content: str, anchors: dict[str, int], notes: tuple[str, ...] = ()
    ) -> Document | None:
        if not content:
            return None
        return Document(
            content=content,
            title=self.metadata.title,
            published=self.metadata.published,
            anchors=anchors,
            notes=self.notes + notes,
        )


def read_page(source: Source) -> Page:
    html = source.text
    if source.media_type == "application/xhtml+xml":
        html = _SELF_CLOSED.sub(r"<\1\2></\1>", html)
    # As in a browser, markup left open inside `<noscript>` cannot swallow the page.
    tree = LexborHTMLParser(html, options=LexborDocumentOptions.WO_EVENTS, scripting=True)
    body = tree.body or tree.create_node("body")  # A frameset has none.
    base = tree.css_first("base[href]")
    metadata = read_metadata(tree)
    assemble(body)
    write_as_tex(tree, body)
    notes = remove_hidden(tree, body)
    remove_ornaments(tree, body)
    spell_out(tree)
    return Page(body, metadata, Links(source.url, base.attrs["href"] if base else None), notes)
