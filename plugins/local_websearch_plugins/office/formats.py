"""Lists the office formats, and tells from a file's bytes which it is."""

import re
from dataclasses import dataclass
from typing import Literal

ZIP_SIGNATURE = b"PK\x03\x04"
RTF_SIGNATURE = b"{\\rtf"
COMPOUND_SIGNATURE = b"\xd0\xcf\x11\xe0"
_HEADERS = re.compile(rb"(?:\xef\xbb\xbf)?\s*+((?:[A-Za-z][\w-]*+:.*+\n(?:[ \t].*+\n)*+)++)")
_HEADER_BYTES = 8192
_OPEN_XML = "application/vnd.openxmlformats-officedocument"
_OPEN_DOCUMENT = "application/vnd.oasis.opendocument"


@dataclass(frozen=True)
class Format:
    parser: Literal["docx", "doc", "odt", "rtf", "xlsx", "ods", "pptx", "ppt", "odp"]
    """As anydoc names it."""
    kind: str
    """As errors name it."""
    media_type: str
    suffixes: tuple[str, ...]


DOCX = Format("docx", "Word file", f"{_OPEN_XML}.wordprocessingml.document", (".docx", ".docm"))
XLSX = Format(
    "xlsx", "spreadsheet", f"{_OPEN_XML}.spreadsheetml.sheet", (".xlsx", ".xlsm", ".xlsb")
)
XLS = Format("xlsx", "spreadsheet", "application/vnd.ms-excel", (".xls",))
RTF = Format("rtf", "RTF file", "application/rtf", (".rtf",))
OTHERS = (
    XLSX,
    XLS,
    RTF,
    Format("ods", "spreadsheet", f"{_OPEN_DOCUMENT}.spreadsheet", (".ods",)),
    Format(
        "pptx",
        "presentation",
        f"{_OPEN_XML}.presentationml.presentation",
        (".pptx", ".pptm", ".ppsx"),
    ),
    Format("ppt", "presentation", "application/vnd.ms-powerpoint", (".ppt", ".pps")),
    Format("odp", "presentation", f"{_OPEN_DOCUMENT}.presentation", (".odp",)),
    Format("odt", "document", f"{_OPEN_DOCUMENT}.text", (".odt",)),
    Format("doc", "Word file", "application/msword", (".doc",)),
)


def shown(body: bytes) -> Format | None:
    """Returns the format that the bytes show."""
    if body.startswith(RTF_SIGNATURE):
        return RTF
    if not body.startswith((ZIP_SIGNATURE, COMPOUND_SIGNATURE)):
        return None
    import anydoc

    parser = anydoc.format_from_bytes(body)
    if parser == "xlsx" and body.startswith(COMPOUND_SIGNATURE):
        return XLS
    return next((each for each in (DOCX, *OTHERS) if each.parser == parser), None)


def is_locked(body: bytes) -> bool:
    """Tells whether it is an Office Open XML file with a password, in the older container."""
    return body.startswith(COMPOUND_SIGNATURE) and "EncryptedPackage".encode("utf-16-le") in body


def is_web_archive(body: bytes) -> bool:
    """Tells whether it is a saved page. An e-mail of the same type is sent to or by someone."""
    if not (found := _HEADERS.match(body, 0, _HEADER_BYTES)):
        return False
    headers = found[1].lower()
    is_sent = re.search(rb"^(?:to:|received:|from:.*@)", headers, re.MULTILINE)
    return (
        bool(re.search(rb"^content-type:\s*multipart/related", headers, re.MULTILINE))
        and not is_sent
    )
