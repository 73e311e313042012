"""JSON as it was sent, with an outline of its paths."""

import json
from types import MappingProxyType

from local_websearch import Document, Extractor, Source, hookimpl
from local_websearch_plugins.extractors.notebook import Notebook
from local_websearch_plugins.extractors.openapi import OpenApi
from local_websearch_plugins.shared.sniffing import is_doubtful, opening


class Json(Extractor):
    name = "json"
    media_types = ("application/json", "text/json", "*+json")
    suffixes = MappingProxyType(dict.fromkeys((".json", ".jsonl", ".ndjson"), "application/json"))
    runs_in_worker = True

    @classmethod
    def sniff(cls, source: Source) -> str | None:
        if not (is_doubtful(source.media_type) and opening(source).startswith(("{", "["))):
            return None
        try:
            json.loads(source.body)
        except (ValueError, RecursionError):
            return None
        return None if Notebook.sniff(source) or OpenApi.sniff(source) else "application/json"

    def extract(self, source: Source) -> Document:
        from local_websearch_plugins.data.json_text import json_document

        return json_document(source)

    def locate(self, source: Source, pointer: str) -> tuple[int, int] | None:
        from local_websearch_plugins.data.json_text import locate_in_json

        return locate_in_json(source.text, pointer)


@hookimpl
def register_extractors() -> list[type[Extractor]]:
    return [Json]
