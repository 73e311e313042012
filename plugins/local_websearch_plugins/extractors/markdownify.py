"""All the visible text as markdownify writes it, for a profile that wants its Markdown.

It escapes `*` and `_`, which suits a renderer better than a model. No rule of ours is added to it,
so it has no anchors, and knows nothing of cells that span rows or of lettered lists.
"""

from collections.abc import Iterable

from local_websearch import Document, Extractor, Source, hookimpl
from local_websearch_plugins.extractors.html import HtmlExtractor

_MAY_MISLEAD = "Cells may have moved, or a list's letters become numbers; mode=full keeps them."


class Markdownify(HtmlExtractor):
    name = "markdownify"

    def extract(self, source: Source) -> Document | None:
        from markdownify import ATX, markdownify

        from local_websearch_plugins.shared.webpage.markdown.writer import Markdown
        from local_websearch_plugins.shared.webpage.page import read_page
        from local_websearch_plugins.shared.webpage.tags import WITHOUT_PROSE

        page = read_page(source)
        page.body.strip_tags(list(WITHOUT_PROSE))
        for link in page.body.css("a[href]"):
            link.attrs["href"] = page.links.target(link.attrs["href"])
        for image in page.body.css("img"):
            image.attrs["src"] = page.links.image(image)
        for titled in page.body.css("[title]"):  # It would be written, and nobody sees it.
            del titled.attrs["title"]
        content = markdownify(page.body.html or "", heading_style=ATX)
        notes = (_MAY_MISLEAD,) if page.body.css_first("[rowspan], ol[type], li[type]") else ()
        return page.document(Markdown(content.strip(), {}, {}), notes)


@hookimpl
def register_extractors() -> Iterable[type[Extractor]]:
    return [Markdownify]
