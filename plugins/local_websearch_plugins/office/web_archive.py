"""Reads a web archive (MHTML): pages saved as the parts of one e-mail, often named `.doc`."""

from email import errors, message_from_bytes, policy

from local_websearch import Document, NoTextError, Source, UnreadableError
from local_websearch_plugins.html.fragments import to_markdown
from local_websearch_plugins.shared.markdown import titled
from local_websearch_plugins.shared.urls import file_name


def read_web_archive(source: Source) -> Document:
    """Reads each page in turn. Excel saves a page for each sheet, and a browser for each frame."""
    pages, sheets = [], []
    try:
        message = message_from_bytes(source.body.lstrip(b"\xef\xbb\xbf\r\n"), policy=policy.default)
        for part in message.walk():
            if (kind := part.get_content_type()) in ("text/html", "text/css"):
                body, charset = part.get_payload(decode=True), part.get_content_charset()
                assert isinstance(body, bytes)
                text = Source(url=source.url, body=body, media_type=kind, charset=charset).text
                address = str(part["Content-Location"] or "")
                if kind == "text/css":
                    sheets.append(text.replace("</", ""))
                else:
                    pages.append((text, address if address.startswith("http") else source.url))
    except (RecursionError, ValueError, IndexError, AttributeError, errors.MessageError) as error:
        raise UnreadableError("the web archive is damaged") from error
    style = f"<style>{''.join(sheets)}</style>"  # What they hide stays out.
    content = "\n\n".join(
        filter(None, (to_markdown(style + text, url)[0].strip() for text, url in pages))
    )
    if not content:
        raise NoTextError("the web archive holds no text")
    return titled(content, fallback_title=file_name(source.url))
