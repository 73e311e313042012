"""JSON as it was sent: parsing it would round numbers and drop repeated keys."""

import json
from dataclasses import replace
from types import MappingProxyType

from local_websearch import Document, Extractor, Heading, Source, hookimpl
from local_websearch_plugins.extractors.notebook import Notebook
from local_websearch_plugins.extractors.verbatim import verbatim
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
        return None if Notebook.sniff(source) else "application/json"

    def extract(self, source: Source) -> Document:
        from local_websearch_plugins.extractors.json_outline import pieces

        found = pieces(source.text)
        whole = {piece.pointer: piece for piece in found}
        return replace(
            verbatim(source),
            outline=tuple(Heading(title=p.label, level=1, start_index=p.start) for p in found),
            anchors={pointer: piece.start for pointer, piece in whole.items()},
            anchor_ends={pointer: piece.end for pointer, piece in whole.items()},
        )


@hookimpl
def register_extractors() -> list[type[Extractor]]:
    return [Json]
