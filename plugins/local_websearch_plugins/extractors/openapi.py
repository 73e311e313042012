"""An OpenAPI description, in JSON or YAML, as a manual."""

import json
import re

from local_websearch import Document, Extractor, Source, hookimpl
from local_websearch_plugins.shared.sniffing import opening

_MEDIA_TYPE = "application/openapi+yaml"  # JSON is YAML too.
# A file with sorted keys has its version in the middle.
_IN_JSON = re.compile(rb'"(?:openapi|swagger)"\s*:\s*"?[23]\.\d')
_IN_YAML = re.compile(rb"""(?:\A|\n|\A\xef\xbb\xbf)["']?(?:openapi|swagger)["']?: *["']?[23]\.\d""")
_IN_SCRIPT = re.compile(r'"?swaggerDoc"?\s*:\s*(?=\{)')
"""How swagger-ui-express and NestJS hand the description to their viewer."""
_CLAIMS = ("json", "yaml", "yml", "openapi", "text/plain", "octet-stream")


class OpenApi(Extractor):
    name = "openapi"
    media_types = (_MEDIA_TYPE,)
    runs_in_worker = True

    @classmethod
    def sniff(cls, source: Source) -> str | None:
        if _is_viewer_script(source):
            return _MEDIA_TYPE if _IN_SCRIPT.search(source.text) else None
        is_json = opening(source).startswith("{")
        claims = (*_CLAIMS, "text/html") if is_json else _CLAIMS
        if source.media_type and not any(claim in source.media_type for claim in claims):
            return None
        return _MEDIA_TYPE if (_IN_JSON if is_json else _IN_YAML).search(source.body) else None

    def extract(self, source: Source) -> Document:
        from local_websearch_plugins.data.json_text import json_document
        from local_websearch_plugins.data.openapi import is_description, manual
        from local_websearch_plugins.data.yaml_text import Yaml, yaml_document

        start = _json_start(source)
        try:
            if start is None:
                root = Yaml(source.text).value
            else:
                # Numbers stay as they are written.
                decoder = json.JSONDecoder(strict=False, parse_int=str, parse_float=str)
                root = decoder.raw_decode(source.text, start)[0]
        except (ValueError, RecursionError):
            root = None
        if isinstance(root, dict) and is_description(root):
            return manual(root, source)
        return yaml_document(source) if start is None else json_document(source)

    def locate(self, source: Source, pointer: str) -> tuple[int, int] | None:
        from local_websearch_plugins.data.json_text import locate_in_json
        from local_websearch_plugins.data.yaml_text import locate_in_yaml

        is_json = opening(source).startswith("{")
        return (locate_in_json if is_json else locate_in_yaml)(source.text, pointer)


def _is_viewer_script(source: Source) -> bool:
    """Whether a viewer's page led here. Asked for by its own address, a script is source code."""
    return "swagger-ui-init.js#" in source.url


def _json_start(source: Source) -> int | None:
    if _is_viewer_script(source) and (found := _IN_SCRIPT.search(source.text)):
        return found.end()
    return source.text.index("{") if opening(source).startswith("{") else None


@hookimpl
def register_extractors() -> list[type[Extractor]]:
    return [OpenApi]
