"""Reads e-mail, mailboxes, Outlook's messages and web archives, with the `mail` package."""

import re
from types import MappingProxyType

from local_websearch import Document, Extractor, Source, hookimpl
from local_websearch_plugins.office import formats
from local_websearch_plugins.shared.markdown import verbatim
from local_websearch_plugins.shared.sniffing import SAMPLE_BYTES

_MESSAGE, _MAILBOX = "message/rfc822", "application/mbox"
_OUTLOOK, _WEB_ARCHIVE = "application/vnd.ms-outlook", "multipart/related"
_OPENING = re.compile(
    rb"(?:\xef\xbb\xbf)?(From [^\n]*\d\d:\d\d.*+\n)?"
    rb"((?:[A-Za-z][\w-]*+:.*+\n(?:[ \t].*+\n)*+){2,}+)"
)
"""A mailbox's first line, if it is one, and the headers."""
_FIELD = re.compile(rb"^[\w-]+", re.MULTILINE)
_OF_MAIL = frozenset({b"mime-version", b"message-id", b"received", b"content-type"})
"""A memo has From, To and Subject too."""
_HEADER_BYTES = 8 * SAMPLE_BYTES
"""Each server on its way adds signatures above the sender's own headers."""
_OUTLOOK_FIELD = "__substg1.0_".encode("utf-16-le")


class Mail(Extractor):
    name = "mail"
    media_types = (_MESSAGE, _MAILBOX, _OUTLOOK, _WEB_ARCHIVE)
    suffixes = MappingProxyType(
        {".eml": _MESSAGE, ".mbox": _MAILBOX, ".msg": _OUTLOOK}
        | dict.fromkeys((".mht", ".mhtml"), _WEB_ARCHIVE)
    )
    runs_in_worker = True

    @classmethod
    def sniff(cls, source: Source) -> str | None:
        body = source.body
        if body.startswith(formats.COMPOUND_SIGNATURE):
            return _OUTLOOK if _OUTLOOK_FIELD in body and not formats.shown(body) else None
        if formats.is_web_archive(body):
            return _WEB_ARCHIVE
        if not (opening := _OPENING.match(body, 0, _HEADER_BYTES)):
            return None
        names = set(_FIELD.findall(opening[2].lower()))
        if opening[1]:
            return _MAILBOX if b"from" in names else None
        return _MESSAGE if len(names) > 2 and b"from" in names and names & _OF_MAIL else None

    def extract(self, source: Source) -> Document:
        from local_websearch_plugins.mail import messages
        from local_websearch_plugins.office.web_archive import read_web_archive

        readers = {
            _MAILBOX: messages.read_mailbox,
            _OUTLOOK: messages.read_outlook,
            _WEB_ARCHIVE: read_web_archive,
        }
        kind = self.sniff(source) or source.media_type
        if kind == _OUTLOOK and not source.body.startswith(formats.COMPOUND_SIGNATURE):
            return verbatim(source)  # Other programs name their text files `.msg` too.
        return readers.get(kind, messages.read_message)(source)


@hookimpl
def register_extractors() -> list[type[Extractor]]:
    return [Mail]
