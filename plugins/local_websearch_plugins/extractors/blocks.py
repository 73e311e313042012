"""The main content of a page, chosen block by block by a small trained model."""

from __future__ import annotations

import gc
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from local_websearch import Document, Extractor, Source, hookimpl
from local_websearch_plugins.html import HtmlExtractor

if TYPE_CHECKING:
    from local_websearch_plugins.html.main.model import Model


class Blocks(HtmlExtractor):
    name = "blocks"

    @cached_property
    def model(self) -> Model:
        from local_websearch_plugins.html.main.model import Model

        return Model.shipped()

    def warm(self) -> None:
        self.extract(Source(url="", body=b"<p>A first page does the imports, and loads the model."))

    def extract(self, source: Source) -> Document | None:
        from local_websearch_plugins.html.main.pipeline import extract

        # It makes thousands of nodes and no cycles, so collecting would only cost 3% of its time.
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            return extract(source, self.model)
        finally:
            if was_collecting:
                gc.enable()


@hookimpl
def register_extractors() -> Iterable[type[Extractor]]:
    return [Blocks]
