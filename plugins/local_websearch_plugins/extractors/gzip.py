"""Reads what a gzip file holds. Debian's documentation and many data sets come so."""

import gzip
import io
import zlib
from dataclasses import replace
from pathlib import PurePosixPath
from types import MappingProxyType

from local_websearch import (
    Document,
    Extractor,
    Image,
    LimitError,
    NoTextError,
    Source,
    UnreadableError,
    hookimpl,
)
from local_websearch_plugins.extractors.csv import Csv
from local_websearch_plugins.extractors.json import Json
from local_websearch_plugins.extractors.mail import Mail
from local_websearch_plugins.extractors.notebook import Notebook
from local_websearch_plugins.extractors.pdf import Pdf
from local_websearch_plugins.extractors.text import Text
from local_websearch_plugins.extractors.whole import Whole
from local_websearch_plugins.extractors.xml import Xml
from local_websearch_plugins.shared.sniffing import SAMPLE_BYTES
from local_websearch_plugins.shared.urls import file_name

_MEDIA_TYPE = "application/gzip"
_UNPACKED_BYTES = 50_000_000
"""As much as may be downloaded unpacked."""
_READERS = (Pdf, Notebook, Mail, Whole, Json, Csv, Xml, Text)


class Gzip(Extractor):
    name = "gzip"
    media_types = (_MEDIA_TYPE,)
    suffixes = MappingProxyType({".gz": _MEDIA_TYPE})
    signatures = MappingProxyType({b"\x1f\x8b": _MEDIA_TYPE})
    settings = Pdf.settings
    runs_in_worker = True

    def extract(self, source: Source) -> Document | None:
        reader, inner = self._opened(source)
        return reader.extract(inner)

    def draw(self, source: Source) -> Image | None:
        reader, inner = self._opened(source)
        return reader.draw(inner)

    def _opened(self, source: Source) -> tuple[Extractor, Source]:
        name = file_name(source.url).lower().removesuffix(".gz")
        suffix = PurePosixPath(name).suffix
        named = next((each.suffixes[suffix] for each in _READERS if suffix in each.suffixes), "")
        inner = replace(source, body=_unpacked(source.body), media_type=named, charset=None)
        shown = next(filter(None, (each.sniff(inner) for each in _READERS)), named or "text/plain")
        reader = next((each for each in _READERS if shown in each.media_types), Text)
        is_text = b"\0" not in inner.body[:SAMPLE_BYTES] or inner.body.startswith(
            (b"\xff\xfe", b"\xfe\xff")
        )
        if reader is not Pdf and not is_text:
            raise UnreadableError("the gzip file holds an archive or another binary file, not text")
        return reader(self.context), replace(inner, media_type=shown)


def _unpacked(body: bytes) -> bytes:
    try:
        unpacked = gzip.GzipFile(fileobj=io.BytesIO(body)).read(_UNPACKED_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise UnreadableError("the gzip file is damaged or incomplete") from error
    if len(unpacked) > _UNPACKED_BYTES:
        raise LimitError(f"the gzip file unpacks to over {_UNPACKED_BYTES // 10**6} MB, the limit")
    if not unpacked or unpacked.isspace():
        raise NoTextError("the gzip file is empty")
    return unpacked


@hookimpl
def register_extractors() -> list[type[Extractor]]:
    return [Gzip]
