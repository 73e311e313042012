"""Knows a web page's redirects, script shells and bot walls."""

from collections.abc import Mapping, Sequence

from local_websearch import Inspection, Inspector, Link, Source, hookimpl
from local_websearch_plugins.shared.webpage import MEDIA_TYPES


class Html(Inspector):
    name = "html"
    media_types = MEDIA_TYPES

    def check(self, source: Source) -> None:
        from local_websearch_plugins.inspectors.html.nesting import check_depth

        check_depth(source.text)

    def redirect(self, source: Source, headers: Mapping[str, str]) -> str | None:
        from local_websearch_plugins.inspectors.html.judging import meta_refresh

        return meta_refresh(source)

    def inspect(self, source: Source) -> Inspection:
        from local_websearch_plugins.inspectors.html.judging import inspect

        return inspect(source)

    def links(self, source: Source) -> Sequence[Link]:
        from selectolax.lexbor import LexborHTMLParser

        from local_websearch_plugins.shared.urls import split

        tree = LexborHTMLParser(source.text)
        base = tree.css_first("base[href]")
        root = split(base.attributes["href"] or "", source.url).geturl() if base else ""
        links = ((node, (node.attributes["href"] or "").strip()) for node in tree.css("a[href]"))
        return [
            Link(text=node.text(), url=split(url, root).geturl() if root else url)
            for node, url in links
        ]


@hookimpl
def register_inspectors() -> list[type[Inspector]]:
    return [Html]
