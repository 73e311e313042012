"""What a body is, judged by its leading bytes, then its declared type, then its name."""

import io
import json
import re
from pathlib import PurePosixPath
from urllib.parse import unquote, urlsplit

from local_websearch.api.text import decode

_PDF = "application/pdf"
_OFFICE = "application/vnd.openxmlformats-officedocument"
_DOCX = f"{_OFFICE}.wordprocessingml.document"
_HTML = "text/html"
_XHTML = "application/xhtml+xml"
_PLAIN = "text/plain"
_MARKDOWN = "text/markdown"
_CSV = "text/csv"
_JSON = "application/json"
_XML = "application/xml"

_SAMPLE_BYTES = 4096
_UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")
# Not backspace, white space, end-of-file or escape, all of which logs and old files hold.
_CONTROL_BYTES = bytes({*range(32)} - {*range(8, 14), 26, 27})
_CONTROL_SHARE = 0.02

# Each holds a byte that no text starts with.
_SIGNATURES = (
    (b"\x89PNG", "image/png"),
    (b"\xff\xd8\xff", "image/jpeg"),
    (b"II*\x00", "image/tiff"),
    (b"MM\x00*", "image/tiff"),
    (b"\x00\x00\x01\x00", "image/x-icon"),
    (b"\x1f\x8b", "application/gzip"),
    (b"\xfd7zXZ", "application/x-xz"),
    (b"\x28\xb5\x2f\xfd", "application/zstd"),
    (b"7z\xbc\xaf", "application/x-7z-compressed"),
    (b"Rar!\x1a", "application/vnd.rar"),
    (b"\x7fELF", "application/x-executable"),
    (b"\x00asm", "application/wasm"),
    (b"\x1a\x45\xdf\xa3", "video/webm"),
    (b"\xd0\xcf\x11\xe0", "application/x-ole-storage"),
    (b"SQLite format 3\x00", "application/vnd.sqlite3"),
)
# These could begin a sentence, so they only name what is already known to be binary.
_PRINTABLE_SIGNATURES = (
    (0, b"GIF8", "image/gif"),
    (8, b"WEBP", "image/webp"),
    (8, b"WAVE", "audio/wav"),
    (4, b"ftypavif", "image/avif"),
    (4, b"ftypheic", "image/heic"),
    (4, b"ftyp", "video/mp4"),
    (0, b"ID3", "audio/mpeg"),
    (0, b"OggS", "application/ogg"),
    (0, b"fLaC", "audio/flac"),
    (0, b"wOFF", "font/woff"),
    (0, b"wOF2", "font/woff2"),
    (0, b"BZh", "application/x-bzip2"),
    (0, b"MZ", "application/vnd.microsoft.portable-executable"),
    (257, b"ustar", "application/x-tar"),
)
_ARCHIVE_MEMBERS = (
    ("word/document", _DOCX),
    ("xl/workbook", f"{_OFFICE}.spreadsheetml.sheet"),
    ("ppt/presentation", f"{_OFFICE}.presentationml.presentation"),
    ("META-INF/container.xml", "application/epub+zip"),
)
_EXTENSIONS = {
    **dict.fromkeys((".html", ".htm"), _HTML),
    **dict.fromkeys((".md", ".markdown", ".mdown", ".mkd", ".mdx"), _MARKDOWN),
    **dict.fromkeys((".csv", ".tsv"), _CSV),
    **dict.fromkeys((".xml", ".rss", ".atom", ".svg"), _XML),
    ".xhtml": _XHTML,
    ".json": _JSON,
    ".txt": _PLAIN,
}
_DECLARED = {
    _HTML: _HTML,
    _XHTML: _XHTML,
    **dict.fromkeys((_MARKDOWN, "text/x-markdown"), _MARKDOWN),
    **dict.fromkeys((_CSV, "application/csv", "text/tab-separated-values"), _CSV),
}
_ROOT = re.compile(
    r"(?:\s|<\?[^>]*+>|<!--.*?-->|<!doctype(?:[^>\[]|\[[^\]]*+\])*+>)*+<([\w:.-]+)",
    re.IGNORECASE | re.DOTALL,
)
_HTML_DOCTYPE = re.compile(r"\s*+<!doctype\s+html", re.IGNORECASE)
_HTML_ROOTS = re.compile(r"html|head|body|title|meta|script|div|p|h[1-6]|table|main|article|a|br")
_JSON_FEED = re.compile(rb'"version"\s*:\s*"https?:\\?/\\?/jsonfeed\.org')


def sniff(declared: str, url: str, body: bytes) -> str:
    """The media type of a body. `declared` may be empty or wrong."""
    declared = declared.partition(";")[0].strip().lower()
    extension = PurePosixPath(unquote(urlsplit(url).path)).suffix.lower()
    sample = body[:_SAMPLE_BYTES]
    if body.startswith(b"PK\x03\x04"):
        return _archive_type(body, said_docx=declared == _DOCX or extension == ".docx")
    if sample.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"%PDF-") or (
        b"%PDF-" in sample[:1024] and (declared == _PDF or extension == ".pdf")
    ):
        return _PDF
    if binary := _binary_type(sample):
        return binary
    head = decode(sample, _PLAIN, None).lstrip()
    claimed = _claimed_type(declared, extension, is_file=url.startswith("file:"))
    return _feed_type(head, body, claimed) or _text_type(head, body, claimed)


def is_text(media_type: str) -> bool:
    return media_type.startswith("text/") or media_type.endswith(("/json", "+json", "/xml", "+xml"))


def _archive_type(body: bytes, *, said_docx: bool) -> str:
    import zipfile

    try:
        names = zipfile.ZipFile(io.BytesIO(body)).namelist()
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        # The extractor will say that it is damaged.
        return _DOCX if said_docx else "application/zip"
    for member, media_type in _ARCHIVE_MEMBERS:
        if any(name.startswith(member) for name in names):
            return media_type
    return "application/zip"


def _binary_type(sample: bytes) -> str | None:
    for signature, media_type in _SIGNATURES:
        if sample.startswith(signature):
            return media_type
    if sample.startswith(_UTF16_MARKS):
        sample = decode(sample, _PLAIN, None).encode()
    controls = len(sample) - len(sample.translate(None, _CONTROL_BYTES))
    if controls <= max(1, _CONTROL_SHARE * len(sample)):
        return None
    for offset, signature, media_type in _PRINTABLE_SIGNATURES:
        if sample.startswith(signature, offset):
            return media_type
    return "application/octet-stream"


def _claimed_type(declared: str, extension: str, *, is_file: bool) -> str | None:
    """The kind of text that the header or the name promises, if either does."""
    named = _EXTENSIONS.get(extension)
    if declared in _DECLARED:
        return _DECLARED[declared]
    if declared.endswith(("/json", "+json")):
        return _JSON
    if declared.endswith(("/xml", "+xml")):
        return _XML
    if declared.startswith("text/") or declared.endswith("script"):
        return named if named in (_MARKDOWN, _JSON) else _PLAIN
    # A URL's `.php` says nothing about the reply; a file's does.
    return named or (_PLAIN if is_file and extension else None)


def _root_element(head: str) -> str:
    root = _ROOT.match(head)
    return root[1].lower() if root else ""


def _feed_type(head: str, body: bytes, claimed: str | None) -> str | None:
    if claimed in (_MARKDOWN, _CSV):
        return None
    root = _root_element(head)
    if root == "rss" or (root == "rdf:rdf" and "purl.org/rss/" in head):
        return "application/rss+xml"
    if root == "atom:feed" or (root == "feed" and ("/atom" in head.lower() or "<entry" in head)):
        return "application/atom+xml"
    if head.startswith("{") and _JSON_FEED.search(body[:_SAMPLE_BYTES] + body[-_SAMPLE_BYTES:]):
        return "application/feed+json"
    return None


def _text_type(head: str, body: bytes, claimed: str | None) -> str:
    if claimed in (_PLAIN, _MARKDOWN, _XHTML):
        return claimed
    root = _root_element(head)
    if root == "html" or _HTML_DOCTYPE.match(head):
        return _HTML
    if claimed in (_HTML, None) and head.startswith(("{", "[")) and _is_json(body):
        return _JSON
    if claimed in (_HTML, None) and head.startswith("<?xml") and root:
        return _HTML if _HTML_ROOTS.fullmatch(root) else _XML
    return claimed or (_HTML if _HTML_ROOTS.fullmatch(root) else _PLAIN)


def _is_json(body: bytes) -> bool:
    try:
        json.loads(body)
    except (ValueError, RecursionError):
        return False
    return True
