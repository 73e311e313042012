"""All the visible text of a page."""

from collections.abc import Iterable

from local_websearch import Document, Extractor, Source, hookimpl
from local_websearch_plugins.html import HtmlExtractor


class Whole(HtmlExtractor):
    name = "whole"
    keeps_whole_page = True

    def extract(self, source: Source) -> Document | None:
        from local_websearch_plugins.html.page import read_page
        from local_websearch_plugins.html.writer import write_all

        page = read_page(source)
        return page.document(write_all(page.body, page.links))


@hookimpl
def register_extractors() -> Iterable[type[Extractor]]:
    return [Whole]
