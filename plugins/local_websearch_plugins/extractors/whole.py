"""All the visible text of a page."""

from collections.abc import Iterable

from local_websearch import Document, Extractor, Source, hookimpl
from local_websearch_plugins.extractors.html import HtmlExtractor


class Whole(HtmlExtractor):
    name = "whole"
    keeps_whole_page = True

    def extract(self, source: Source) -> Document | None:
        from local_websearch_plugins.shared.webpage.markdown.writer import write_all
        from local_websearch_plugins.shared.webpage.page import read_page

        page = read_page(source)
        return page.document(write_all(page.body, page.links))


@hookimpl
def register_extractors() -> Iterable[type[Extractor]]:
    return [Whole]
