"""From a page's bytes to its main content."""

from local_websearch import Document, Source
from local_websearch_plugins.extractors.blocks.features import describe
from local_websearch_plugins.extractors.blocks.markdown import write
from local_websearch_plugins.extractors.blocks.measures import Measures
from local_websearch_plugins.extractors.blocks.model import Model
from local_websearch_plugins.extractors.blocks.selection import select
from local_websearch_plugins.extractors.blocks.walk import walk
from local_websearch_plugins.extractors.webpage.page import read_page


def extract(source: Source, model: Model) -> Document | None:
    page = read_page(source)
    layout = walk(page.body)
    if not layout.block_box:
        return None
    measures = Measures(layout)
    likelihood = model.predict(describe(measures, page.metadata, source.url))
    kept = select(measures, likelihood)
    return page.document(*write(layout, kept, page.links))
