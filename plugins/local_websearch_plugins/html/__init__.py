"""Everything that is known about HTML. This module says how a web page is recognised.

`page` parses one, takes out what is `hidden`, and has `cleanup`, `formulas`, `styling` and
`widgets` put into plain markup what it says by other means. `blocks` flattens the result, `main`
chooses the content, and `writer` writes it as Markdown.
"""

import re
from types import MappingProxyType

from local_websearch import Extractor, Source
from local_websearch_plugins.shared.sniffing import is_doubtful, opening, root_element

MEDIA_TYPES = ("text/html", "application/xhtml+xml")

HTML_ROOTS = re.compile(r"html|head|body|title|meta|script|div|p|h[1-6]|table|main|article|a|br")
"""The elements that a page, or a piece of one, begins with."""

_DOCTYPE = re.compile(r"<!doctype\s+html", re.IGNORECASE)


class HtmlExtractor(Extractor):
    media_types = MEDIA_TYPES
    suffixes = MappingProxyType(
        {".html": "text/html", ".htm": "text/html", ".xhtml": "application/xhtml+xml"}
    )
    runs_in_worker = True

    @classmethod
    def sniff(cls, source: Source) -> str | None:
        # Markup that was declared as text is source code, and meant to be read as such.
        if source.media_type in ("text/plain", "text/markdown", "application/xhtml+xml"):
            return None
        root = root_element(text := opening(source))
        is_page = root == "html" or _DOCTYPE.match(text)
        is_piece = is_doubtful(source.media_type) and HTML_ROOTS.fullmatch(root)
        return "text/html" if is_page or is_piece else None
