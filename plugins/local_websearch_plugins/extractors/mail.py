"""Reads an e-mail as a mail program shows it: who, when, the text, and its attachments' names."""

import re
from collections.abc import Iterator
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from local_websearch import Document, Extractor, Source, UnreadableError, hookimpl
from local_websearch_plugins.shared.dates import written_date
from local_websearch_plugins.shared.markdown import escape_blocks
from local_websearch_plugins.shared.sniffing import SAMPLE_BYTES
from local_websearch_plugins.shared.urls import file_name

if TYPE_CHECKING:
    from email.message import EmailMessage
    from email.policy import EmailPolicy

_MEDIA_TYPE = "message/rfc822"
_SHOWN = ("From", "To", "Cc", "Date", "Subject")
_BOM = b"\xef\xbb\xbf"
_HEADERS = re.compile(rb"(?:[A-Za-z][\w-]*+:.*+\n(?:[ \t].*+\n)*+){3,}+")
_FIELD = re.compile(rb"^[\w-]+", re.MULTILINE)
_OF_MAIL = frozenset({b"mime-version", b"message-id", b"received", b"content-type"})
"""A memo has From, To and Subject too."""
_ENCRYPTED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")
_HEADER_BYTES = 8 * SAMPLE_BYTES
"""Each server on its way adds signatures above the sender's own headers."""


class Mail(Extractor):
    name = "mail"
    media_types = (_MEDIA_TYPE,)
    suffixes = MappingProxyType({".eml": _MEDIA_TYPE})
    runs_in_worker = True

    @classmethod
    def sniff(cls, source: Source) -> str | None:
        start = len(_BOM) * source.body.startswith(_BOM)
        if not (headers := _HEADERS.match(source.body, start, _HEADER_BYTES)):
            return None
        names = set(_FIELD.findall(headers[0].lower()))
        return _MEDIA_TYPE if b"from" in names and names & _OF_MAIL else None

    def extract(self, source: Source) -> Document:
        from email import errors, message_from_bytes

        try:
            message = message_from_bytes(source.body.removeprefix(_BOM), policy=_policy())
            content = "\n\n".join(filter(None, _message(message, source.url)))
            sent = written_date(message["Date"])
            title = str(message["Subject"] or "") or file_name(source.url)
        except (
            RecursionError,
            ValueError,
            IndexError,
            AttributeError,
            errors.MessageError,
        ) as error:
            raise UnreadableError("the e-mail is damaged") from error
        cut = (errors.CloseBoundaryNotFoundDefect, errors.StartBoundaryNotFoundDefect)
        if any(isinstance(defect, cut) for defect in message.defects):
            notes = ("The e-mail is incomplete: it ends in the middle of a part.",)
            return Document(
                content=content, title=title, published=sent, complete=False, notes=notes
            )
        return Document(content=content, title=title, published=sent)


def _policy() -> "EmailPolicy[EmailMessage]":
    """Names and dates are only shown. Parsing them is slow, and fails on some."""
    from email import headerregistry, policy

    headers = headerregistry.HeaderRegistry()
    for name in _SHOWN:
        headers.map_to_type(name, headerregistry.UnstructuredHeader)  # type: ignore[arg-type]
    return policy.default.clone(header_factory=headers)


def _message(message: "EmailMessage", url: str) -> Iterator[str]:
    yield "\n".join(
        f"{name}: {' '.join(str(message[name]).split())}" for name in _SHOWN if message[name]
    )
    yield from _part(message, url)


def _part(part: Any, url: str) -> Iterator[str]:
    from local_websearch_plugins.html.fragments import to_markdown

    kind = part.get_content_type()
    if kind in _ENCRYPTED and part.get_param("smime-type") != "signed-data":
        raise UnreadableError("the e-mail is encrypted")
    if kind == _MEDIA_TYPE and part.is_multipart():
        yield "[Forwarded message]"
        yield from _message(part.get_payload(0), url)
    elif kind == "multipart/alternative" and part.is_multipart():
        # The last is the one that a reader sees; the others may say anything.
        shown = (
            each
            for each in part.get_payload()[::-1]
            if each.get_body(("html", "plain")) is not None
        )
        yield from next(filter(any, (list(_part(each, url)) for each in shown)), ())
    elif part.is_multipart():
        for each in part.get_payload():
            yield from _part(each, url)
    elif kind in ("text/plain", "text/html") and not part.is_attachment():
        body, charset = part.get_payload(decode=True), part.get_content_charset()
        text = Source(url=url, body=body, media_type=kind, charset=charset).text
        yield (
            to_markdown(text, url)[0]
            if kind == "text/html"
            else escape_blocks("\n".join(text.splitlines()))
        ).strip()
    elif part.get_filename() or part.is_attachment():
        yield f"[Attachment: {' '.join((part.get_filename() or kind).split())}]"


@hookimpl
def register_extractors() -> list[type[Extractor]]:
    return [Mail]
