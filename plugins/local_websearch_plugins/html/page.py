"""A parsed page, as every HTML extractor starts from it."""

import re
from dataclasses import dataclass

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from local_websearch import Document, Source
from local_websearch_plugins.html.cleanup import assemble, remove_ornaments, tidy_tables
from local_websearch_plugins.html.css import StyleSheet
from local_websearch_plugins.html.facts import declared_facts
from local_websearch_plugins.html.formulas import write_as_tex
from local_websearch_plugins.html.hidden import Removal, remove_hidden
from local_websearch_plugins.html.links import Links, list_links, next_page
from local_websearch_plugins.html.metadata import Metadata, read_metadata
from local_websearch_plugins.html.nodes import Elements
from local_websearch_plugins.html.styling import (
    apply_styles,
    gather_listings,
    set_notes_apart,
    spell_out,
    write_signatures,
)
from local_websearch_plugins.html.values import write_values
from local_websearch_plugins.html.widgets import (
    head_operations,
    label_panels,
    trace_embeds,
    write_controls,
    write_icons,
)
from local_websearch_plugins.html.writer import Markdown

GOES_ON = "The text goes on: fetch the “Next page” link at its end."
FRAMED = "Much of the page may be in a frame, which was not read: fetch its “Frame” link."

# To an HTML parser XHTML's `<script/>` never ends, and swallows the page.
_SELF_CLOSED = re.compile(r"<(?!br\b)([a-zA-Z][\w:-]*+)([^<>]*+)(?<=/)>")
_XHTML_PROLOGUE = re.compile(r"\s*<\?xml")
_SHORT_PAGE = 2_000
"""A few paragraphs. Beside more text than this, a frame is an illustration."""


@dataclass(frozen=True, slots=True)
class ParsedPage:
    url: str
    elements: Elements
    """Without hidden text and ornaments, and rewritten in plain markup."""
    metadata: Metadata
    links: Links
    removal: Removal
    operations: int
    """How many operations of an API it shows."""

    @property
    def body(self) -> LexborNode:
        return self.elements.body

    def document(self, markdown: Markdown, notes: tuple[str, ...] = ()) -> Document | None:
        """Makes the document, with the declared facts and a trace of what else there is to read."""
        if not markdown.content:
            return None
        if facts := declared_facts(self.metadata, markdown.content):
            markdown = markdown.opened_with(facts)
        content = markdown.content
        notes = self.removal.notes(len(content)) + notes
        if len(content) < _SHORT_PAGE and "[Frame" in content:
            notes += (FRAMED,)
        links = list_links(self.elements, self.links)
        if following := next_page(links, self.url, self.links):
            content += f"\n\n[Next page]({following})"
            notes += (GOES_ON,)
        return Document(
            content=content,
            title=self.metadata.title,
            published=self.metadata.published,
            metadata=self.metadata.fields,
            anchors=markdown.anchors,
            anchor_ends=markdown.anchor_ends,
            links=links,
            notes=notes,
        )


def read_page(source: Source, *, is_fragment: bool = False) -> ParsedPage:
    """Parses a page. `is_fragment`: it is a post or an entry, which no script will reveal."""
    html = _markup(source)
    # As in a browser, markup left open inside `<noscript>` cannot swallow the page.
    tree = LexborHTMLParser(html, options=LexborDocumentOptions.WO_EVENTS, scripting=True)
    elements = Elements(tree)
    base = next(filter(None, (node.attrs.get("href") for node in elements.tagged("base"))), None)
    metadata = read_metadata(elements, source.url)
    assemble(elements)
    write_as_tex(elements)
    sheet = StyleSheet(elements)
    removal = remove_hidden(elements, sheet, metadata.title, may_reveal=not is_fragment)
    _rewrite(elements, sheet, has_stars="★" in source.text)
    operations = head_operations(elements)
    return ParsedPage(source.url, elements, metadata, Links(source.url, base), removal, operations)


def _markup(source: Source) -> str | bytes:
    text = source.text
    if source.media_type == "application/xhtml+xml" or _XHTML_PROLOGUE.match(text):
        return _SELF_CLOSED.sub(r"<\1\2></\1>", text)
    # The parser reads UTF-8, so most pages need not be encoded again.
    is_utf8 = (source.charset or "").lower() == "utf-8" and "\ufffd" not in text
    return source.body if is_utf8 and source.body[:1].isascii() else text


def _rewrite(elements: Elements, sheet: StyleSheet, *, has_stars: bool) -> None:
    """Puts into plain markup what the page says by other means.

    Hidden text has gone by now, so no step can bring it back.
    """
    styled = apply_styles(elements, sheet)
    remove_ornaments(elements, gather_listings(elements, styled.pre))
    tidy_tables(elements)
    write_values(elements, has_stars=has_stars)
    write_icons(elements)
    trace_embeds(elements)
    label_panels(elements)
    set_notes_apart(elements)
    spell_out(elements, styled.sup, styled.sub)
    write_controls(elements)
    write_signatures(elements)
