"""Makes an ordinary e-mail of an Outlook `.msg` file, whose fields are a compound file's streams.

The fields' numbers are those of Microsoft's specifications, [MS-OXMSG] and [MS-OXPROPS].
"""

import codecs
import struct
from datetime import UTC, datetime, timedelta
from email.message import EmailMessage
from email.policy import EmailPolicy
from email.utils import format_datetime

from local_websearch import Source, UnreadableError
from local_websearch_plugins.office import compound, formats
from local_websearch_plugins.office.compound import Compound
from local_websearch_plugins.office.convert import convert

_CLASS, _SUBJECT, _SENT, _RECEIVED, _TO, _CC = 0x001A, 0x0037, 0x0039, 0x0E06, 0x0E04, 0x0E03
_SENDER, _SENDER_ADDRESSES = 0x0C1A, (0x5D01, 0x0C1F)
_PLAIN, _RTF, _HTML, _CODE_PAGE, _HTML_CODE_PAGE = 0x1000, 0x1009, 0x1013, 0x3FFD, 0x3FDE
_FILE_NAMES = (0x3707, 0x3704, 0x3001)
_INNER_MESSAGE = "__substg1.0_3701000D"
_EPOCH = datetime(1601, 1, 1, tzinfo=UTC)
_CHARSETS = {65001: "utf-8", 20127: "ascii", 20866: "koi8-r", 50220: "iso2022_jp", 51932: "euc_jp"}
"""Windows' numbers for those that Python does not call `cp` and the number."""
_LONGEST_RTF = 2_000_000
"""Bytes, packed. It is unpacked in Python, and may grow eightfold."""


def as_message(source: Source, policy: "EmailPolicy[EmailMessage]") -> EmailMessage:
    with compound.opened(source.body, "Outlook message") as file:
        return _message(_Fields(file, ""), source, policy)


class _Fields:
    """Those of a message or an attachment, which is a folder of the file."""

    def __init__(self, file: Compound, folder: str) -> None:
        self.file, self.folder = file, folder
        name = f"{folder}__properties_version1.0"
        listed = file.read(name) if name in file.names else b""
        # The header before the list is of 8, 24 or 32 bytes, and each entry of 16.
        entries = struct.iter_unpack("<HH4xQ", listed[len(listed) % 16 :])
        self.numbers = {field: value for _, field, value in entries}

    def binary(self, field: int, kind: str = "0102") -> bytes:
        name = f"{self.folder}__substg1.0_{field:04X}{kind}"
        return self.file.read(name) if name in self.file.names else b""

    def text(self, *fields: int) -> str:
        """Returns the first of these fields that has any."""
        charset = self.charset(_CODE_PAGE) or self.charset(_HTML_CODE_PAGE) or "cp1252"
        for field in fields:
            wide = self.binary(field, "001F").decode("utf-16-le", "replace")
            if text := (wide or self.binary(field, "001E").decode(charset, "replace")).rstrip("\0"):
                return text
        return ""

    def charset(self, field: int) -> str | None:
        page = self.numbers.get(field, 0) & 0xFFFF
        name = (
            f"iso8859-{page - 28590}" if 28590 < page < 28610 else _CHARSETS.get(page, f"cp{page}")
        )
        try:
            return codecs.lookup(name).name
        except LookupError:
            return None


def _message(fields: _Fields, source: Source, policy: "EmailPolicy[EmailMessage]") -> EmailMessage:
    if fields.text(_CLASS).lower() == "ipm.note.smime":
        raise UnreadableError("the e-mail is encrypted")
    message = EmailMessage(policy)
    address = fields.text(*_SENDER_ADDRESSES)
    ticks = fields.numbers.get(_SENT) or fields.numbers.get(_RECEIVED)
    headers = {
        "From": f"{fields.text(_SENDER)} <{address}>" if "@" in address else fields.text(_SENDER),
        "To": fields.text(_TO),
        "Cc": fields.text(_CC),
        "Date": format_datetime(_EPOCH + timedelta(seconds=ticks // 10**7)) if ticks else "",
        "Subject": fields.text(_SUBJECT),
    }
    for name, value in headers.items():
        if value.strip():
            message[name] = " ".join(value.split())
    text, kind = _body(fields, source)
    message.set_content(text, subtype=kind, cte="8bit")
    depth = fields.folder.count("/")
    for folder in sorted(fields.file.folders):
        if folder.startswith(f"{fields.folder}__attach") and folder.count("/") == depth:
            if (inner := f"{folder}/{_INNER_MESSAGE}") in fields.file.folders:
                message.add_attachment(_message(_Fields(fields.file, f"{inner}/"), source, policy))
            else:
                name = " ".join(_Fields(fields.file, f"{folder}/").text(*_FILE_NAMES).split())
                message.add_attachment(b"", "application", "octet-stream", filename=name or None)
    return message


def _body(fields: _Fields, source: Source) -> tuple[str, str]:
    """Returns the body that Outlook shows, and whether it is `html` or `plain`."""
    if html := fields.binary(_HTML):
        return Source(
            url=source.url, body=html, charset=fields.charset(_HTML_CODE_PAGE)
        ).text, "html"
    if text := fields.text(_HTML):
        return text, "html"
    text, packed = fields.text(_PLAIN), fields.binary(_RTF)
    if text.strip() or not packed:
        return text, "plain"
    from compressed_rtf import decompress

    try:
        rtf = decompress(packed[:_LONGEST_RTF])
    except Exception as error:  # It raises no kind of its own.
        raise ValueError("the body is damaged") from error
    return convert(Source(url=source.url, body=rtf), formats.RTF).content, "plain"
