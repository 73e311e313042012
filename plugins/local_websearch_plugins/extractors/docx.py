"""Word documents: mammoth makes HTML of them, which becomes Markdown like any other."""

import io
from datetime import date
from types import MappingProxyType
from typing import IO, Any

from local_websearch import Document, Extractor, LimitError, Source, UnreadableError, hookimpl
from local_websearch_plugins.shared.dates import iso_date
from local_websearch_plugins.shared.markdown import read_markdown
from local_websearch_plugins.shared.markup import parse_xml, text_of
from local_websearch_plugins.shared.urls import file_name

_MEDIA_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
_UNZIPPED_BYTES = 50_000_000
_PROPERTIES = "docProps/core.xml"
_FIELD_PARTS = ("fldChar", "instrText")
"""A field spans several runs, and must stay balanced."""
_STYLES = "p[style-name='Title'] => h1:fresh\np[style-name='Quote'] => blockquote > p:fresh"


class Docx(Extractor):
    name = "docx"
    media_types = (_MEDIA_TYPE,)
    suffixes = MappingProxyType({".docx": _MEDIA_TYPE})
    runs_in_worker = True

    @classmethod
    def sniff(cls, source: Source) -> str | None:
        if not source.body.startswith(b"PK\x03\x04"):
            return None
        import zipfile

        try:
            names = zipfile.ZipFile(io.BytesIO(source.body)).namelist()
        except (zipfile.BadZipFile, ValueError, NotImplementedError):
            return None
        return _MEDIA_TYPE if any(name.startswith("word/document") for name in names) else None

    def extract(self, source: Source) -> Document:
        from local_websearch_plugins.shared.webpage.fragments import to_markdown

        try:
            title, created = _open(source.body)
            html = _to_html(source.body)
        except LimitError:
            raise
        except Exception as error:  # zipfile, zlib, expat and mammoth each have their own.
            raise UnreadableError("the Word file is damaged or encrypted") from error
        content, anchors = to_markdown(html, source.url)
        if not content.strip():
            raise UnreadableError("the Word file holds no text")
        title = title or read_markdown(content, fallback_title=file_name(source.url)).title
        return Document(content=content, title=title, published=created, anchors=anchors)


def _open(body: bytes) -> tuple[str, date | None]:
    """Check the size, and return the declared title and date."""
    import zipfile

    with zipfile.ZipFile(io.BytesIO(body)) as archive:
        if sum(member.file_size for member in archive.infolist()) > _UNZIPPED_BYTES:
            raise LimitError(
                f"the Word file unzips to over {_UNZIPPED_BYTES // 10**6} MB, the limit"
            )
        for member in archive.infolist():
            _verify(archive.open(member))
        if _PROPERTIES not in archive.namelist():
            return "", None
        properties = parse_xml(archive.read(_PROPERTIES))
    return text_of(properties.find("title")), iso_date(text_of(properties.find("created")))


def _verify(member: IO[bytes]) -> None:
    """Read in pieces, which fails at a false size. One whole read would unpack all of it first."""
    with member:
        while member.read(1 << 20):
            pass


def _to_html(body: bytes) -> str:
    import mammoth

    result = mammoth.convert_to_html(
        _without_hidden_runs(body),
        style_map=_STYLES,
        include_embedded_style_map=False,
        convert_image=_describe,
    )
    return str(result.value)


def _without_hidden_runs(body: bytes) -> IO[bytes]:
    """mammoth takes no notice of Word's Hidden font effect."""
    import zipfile

    copy = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(body)) as archive, zipfile.ZipFile(copy, "w") as shown:
        for name in dict.fromkeys(archive.namelist()):
            part = archive.read(name)
            may_hide = name.endswith(".xml") and b"vanish" in part
            shown.writestr(name, _shown(part) if may_hide else part)
    return copy


def _shown(part: bytes) -> bytes:
    from xml.dom import minidom

    document: Any = minidom.parseString(part)
    for mark in document.getElementsByTagNameNS("*", "vanish"):
        run = mark.parentNode.parentNode
        is_off = mark.getAttributeNS(mark.namespaceURI, "val") in ("0", "false", "off")
        if run.localName == "r" and not is_off:
            run.childNodes[:] = [
                child for child in run.childNodes if child.localName in _FIELD_PARTS
            ]
    return bytes(document.toxml("utf-8"))


def _describe(image: Any) -> list[Any]:
    """A picture's description stands in for its data."""
    from mammoth import html

    return [html.text(f"[Image: {image.alt_text}]")] if image.alt_text else []


@hookimpl
def register_extractors() -> list[type[Extractor]]:
    return [Docx]
