"""Knows a web page's redirects, script shells and bot walls."""

from collections.abc import Mapping, Sequence

from local_websearch import Inspection, Inspector, Link, Source, hookimpl
from local_websearch_plugins.html import MEDIA_TYPES


class Html(Inspector):
    name = "html"
    media_types = MEDIA_TYPES

    def check(self, source: Source) -> None:
        from local_websearch_plugins.html.nodes import check_depth

        check_depth(source.text)

    def redirect(self, source: Source, headers: Mapping[str, str]) -> str | None:
        from local_websearch_plugins.html.inspection import refresh_target

        return refresh_target(source, headers)

    def inspect(self, source: Source) -> Inspection:
        from local_websearch_plugins.html.inspection import inspect

        return inspect(source)

    def continues(self, source: Source) -> bool:
        from local_websearch_plugins.html.continuation import continues

        return continues(source.body)

    def links(self, source: Source) -> Sequence[Link]:
        from local_websearch_plugins.html.links import list_links
        from local_websearch_plugins.html.page import read_page

        page = read_page(source)
        return list_links(page.elements, page.links)


@hookimpl
def register_inspectors() -> list[type[Inspector]]:
    return [Html]
