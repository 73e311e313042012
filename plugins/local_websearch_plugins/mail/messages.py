"""Writes e-mails as a mail program shows them: who, when, the text, and attachments' names."""

import re
from collections.abc import Iterator
from dataclasses import replace
from email import errors, headerregistry, message_from_bytes, policy
from email.message import EmailMessage
from email.policy import EmailPolicy
from typing import Any

from local_websearch import Document, Source, UnreadableError
from local_websearch_plugins.html.fragments import to_markdown
from local_websearch_plugins.shared.dates import written_date
from local_websearch_plugins.shared.markdown import escape_blocks
from local_websearch_plugins.shared.urls import file_name

_SHOWN = ("From", "To", "Cc", "Date", "Subject")
_BOM = b"\xef\xbb\xbf"
_ENCRYPTED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")
_FAULTS = (RecursionError, ValueError, IndexError, AttributeError, errors.MessageError)
"""What the standard library raises for a damaged message."""
_CUT = (errors.CloseBoundaryNotFoundDefect, errors.StartBoundaryNotFoundDefect)
_SEPARATOR = re.compile(rb"^From [^\n]*\d\d:\d\d[^\n]*\n(?=[!-9;-~]+:)", re.MULTILINE)
"""The line before each message of a mailbox. A body's line may begin with From too."""
_QUOTED_FROM = re.compile(rb"^>(?=>*From )", re.MULTILINE)
_LONGEST_HEADER = 10_000
"""Characters: some 300 recipients. The time to parse one grows with the square of its length."""
_ATTACHMENTS_NOTE = "Attachments are named, and not read."


def read_message(source: Source) -> Document:
    try:
        return _document(
            message_from_bytes(source.body.removeprefix(_BOM), policy=_policy()), source.url
        )
    except _FAULTS as error:
        raise UnreadableError("the e-mail is damaged") from error


def read_outlook(source: Source) -> Document:
    from local_websearch_plugins.mail.outlook import as_message

    return _document(as_message(source, _policy()), source.url)


def read_mailbox(source: Source) -> Document:
    """Reads an mbox file's messages in turn, each under its subject."""
    texts, notes = [], dict[str, None]()
    for body in filter(bytes.strip, _SEPARATOR.split(source.body.removeprefix(_BOM))):
        try:
            message = read_message(replace(source, body=_QUOTED_FROM.sub(b"", body)))
        except UnreadableError as error:
            texts.append(f"## Not read: {error}")
            notes["Some messages could not be read; each has a heading that says why."] = None
            continue
        texts.append(f"## {' '.join(message.title.split())}\n\n{message.content}")
        notes |= dict.fromkeys(message.notes)
    return Document(
        content="\n\n".join(texts),
        title=file_name(source.url),
        complete=not notes,
        notes=tuple(notes),
    )


def _document(message: EmailMessage, url: str) -> Document:
    attachments: list[str] = []
    content = "\n\n".join(filter(None, _message(message, url, attachments)))
    notes = [_ATTACHMENTS_NOTE] if attachments else []
    if any(isinstance(defect, _CUT) for defect in message.defects):
        notes.append("The e-mail is incomplete: it ends in the middle of a part.")
    return Document(
        content=content,
        title=str(message["Subject"] or "") or file_name(url),
        published=written_date(message["Date"]),
        complete=not notes,
        notes=tuple(notes),
    )


class _ShortHeaders(headerregistry.HeaderRegistry):
    def __call__(self, name: str, value: Any) -> Any:
        return super().__call__(name, value[:_LONGEST_HEADER] if isinstance(value, str) else value)


def _policy() -> "EmailPolicy[EmailMessage]":
    """Returns a policy that leaves names and dates unparsed, which is slow and fails on some."""
    headers = _ShortHeaders()
    for name in _SHOWN:
        headers.map_to_type(name, headerregistry.UnstructuredHeader)  # type: ignore[arg-type]
    return policy.default.clone(header_factory=headers)


def _message(message: EmailMessage, url: str, attachments: list[str]) -> Iterator[str]:
    yield "\n".join(
        f"{name}: {' '.join(str(message[name]).split())}" for name in _SHOWN if message[name]
    )
    yield from _part(message, url, attachments)


def _part(part: Any, url: str, attachments: list[str]) -> Iterator[str]:
    """Yields a part's text, and adds the type of each document that it only names to a list."""
    kind = part.get_content_type()
    if kind in _ENCRYPTED and part.get_param("smime-type") != "signed-data":
        raise UnreadableError("the e-mail is encrypted")
    if kind == "message/rfc822" and part.is_multipart():
        yield "[Forwarded message]"
        yield from _message(part.get_payload(0), url, attachments)
    elif kind == "multipart/alternative" and part.is_multipart():
        # The last is the one that a reader sees; the others may say anything.
        shown = (
            each
            for each in part.get_payload()[::-1]
            if each.get_body(("html", "plain")) is not None
        )
        yield from next(filter(any, (list(_part(each, url, attachments)) for each in shown)), ())
    elif part.is_multipart():
        for each in part.get_payload():
            yield from _part(each, url, attachments)
    elif kind in ("text/plain", "text/html") and not part.is_attachment():
        body, charset = part.get_payload(decode=True), part.get_content_charset()
        text = Source(url=url, body=body, media_type=kind, charset=charset).text
        yield (
            to_markdown(text, url)[0]
            if kind == "text/html"
            else escape_blocks("\n".join(text.splitlines()))
        ).strip()
    elif part.get_filename() or part.is_attachment():
        if part.get_content_maintype() != "image" and "signature" not in kind:
            attachments.append(kind)
        yield f"[Attachment: {' '.join((part.get_filename() or kind).split())}]"
