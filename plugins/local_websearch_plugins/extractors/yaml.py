"""YAML as it was sent, with an outline of its paths."""

from local_websearch import Document, Extractor, Source, hookimpl
from local_websearch_plugins.extractors.openapi import OpenApi
from local_websearch_plugins.shared.urls import file_name


class Yaml(Extractor):
    name = "yaml"
    media_types = ("application/yaml", "application/x-yaml", "text/yaml", "text/x-yaml")
    runs_in_worker = True

    @classmethod
    def sniff(cls, source: Source) -> str | None:
        # Not by `suffixes`, or adding a folder to the library would take its configuration too.
        is_named = file_name(source.url).lower().endswith((".yaml", ".yml"))
        is_plain = source.media_type in ("", "text/plain", "application/octet-stream")
        return "application/yaml" if is_named and is_plain and not OpenApi.sniff(source) else None

    def extract(self, source: Source) -> Document:
        from local_websearch_plugins.data.yaml_text import yaml_document

        return yaml_document(source)

    def locate(self, source: Source, pointer: str) -> tuple[int, int] | None:
        from local_websearch_plugins.data.yaml_text import locate_in_yaml

        return locate_in_yaml(source.text, pointer)


@hookimpl
def register_extractors() -> list[type[Extractor]]:
    return [Yaml]
