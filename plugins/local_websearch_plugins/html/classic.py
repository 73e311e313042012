"""Writes part of a page as markdownify does, with no rule of ours added."""

from markdownify import ATX, markdownify
from selectolax.lexbor import LexborNode

from local_websearch import Document
from local_websearch_plugins.html.nodes import WITHOUT_PROSE
from local_websearch_plugins.html.page import ParsedPage
from local_websearch_plugins.html.writer import Markdown

_MAY_MISLEAD = "Cells may have moved, or a list's letters become numbers; mode=full keeps them."


def markdownified(page: ParsedPage, root: LexborNode) -> Document | None:
    """Makes the page's document of `root`, which is its body or the article found in it."""
    root.strip_tags(list(WITHOUT_PROSE))
    for link in root.css("a[href]"):
        link.attrs["href"] = page.links.target(link.attrs["href"])
    for image in root.css("img"):
        image.attrs["src"] = page.links.image(image)
    for titled in root.css("[title]"):  # It would be written, and nobody sees it.
        del titled.attrs["title"]
    content = markdownify(root.html or "", heading_style=ATX)
    notes = (_MAY_MISLEAD,) if root.css_first("[rowspan], ol[type], li[type]") else ()
    return page.document(Markdown(content.strip(), {}, {}), notes)
