"""All the visible text as markdownify writes it, for a profile that wants its Markdown.

It escapes `*` and `_`, which suits a renderer better than a model. No rule of ours is added to it,
so it has no anchors, and knows nothing of cells that span rows or of lettered lists.
"""

from collections.abc import Iterable

from local_websearch import Document, Extractor, Source, hookimpl
from local_websearch_plugins.html import HtmlExtractor


class Markdownify(HtmlExtractor):
    name = "markdownify"

    def extract(self, source: Source) -> Document | None:
        from local_websearch_plugins.html.classic import markdownified
        from local_websearch_plugins.html.page import read_page

        page = read_page(source)
        return markdownified(page, page.body)


@hookimpl
def register_extractors() -> Iterable[type[Extractor]]:
    return [Markdownify]
