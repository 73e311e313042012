"""Follows a page that only shows an API description, such as Swagger UI or Redoc, to its file."""

from collections.abc import Mapping

from local_websearch import Inspector, Source, hookimpl
from local_websearch_plugins.html import MEDIA_TYPES

_VIEWERS = (
    b"swagger-ui",
    b"SwaggerUI",
    b"<redoc",
    b"Redoc.init",
    b"<rapi-doc",
    b"<elements-api",
    b"@scalar/",
)
_END_BYTES = 8_000
"""A viewer's page is short, or starts the viewer last. Searching whole pages cost 3% of a parse."""


class ApiViewer(Inspector):
    name = "api_viewer"
    media_types = (*MEDIA_TYPES, "text/javascript", "application/javascript", "application/json")

    def redirect(self, source: Source, headers: Mapping[str, str]) -> str | None:
        if source.media_type in MEDIA_TYPES:
            ends = source.body[:_END_BYTES] + source.body[-_END_BYTES:]
            if not any(name in ends for name in _VIEWERS):
                return None
        from local_websearch_plugins.html.api_viewer import described_file

        return described_file(source)

    def inspect(self, source: Source) -> None:
        """Leaves the judging to others."""


@hookimpl
def register_inspectors() -> list[type[Inspector]]:
    return [ApiViewer]
