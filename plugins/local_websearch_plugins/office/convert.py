"""Makes a document of an office file: prepares it, has anydoc parse it, and writes the result."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from datetime import date
from typing import Any

import anydoc

from local_websearch import Document, LimitError, NoTextError, Source, UnreadableError
from local_websearch_plugins.office import (
    compound,
    doc,
    docx,
    formats,
    odf,
    ppt,
    pptx,
    rtf,
    xls,
    xlsx,
    zipped,
)
from local_websearch_plugins.office.markdown import Writer
from local_websearch_plugins.office.prepared import Gap, Prepared
from local_websearch_plugins.office.unread import gap_note, lost_texts
from local_websearch_plugins.shared.dates import iso_date
from local_websearch_plugins.shared.markdown import escape_blocks, titled
from local_websearch_plugins.shared.urls import file_name

_ZIPPED_PREPARERS = {
    "xlsx": xlsx.prepare,
    "pptx": pptx.prepare,
    **dict.fromkeys(("odt", "ods", "odp"), odf.prepare),
}
_COMPOUND_PREPARERS = {"doc": doc.prepare, "ppt": ppt.prepare, "xlsx": xls.prepare}
_BULLET = re.compile("[\uf0b7\uf0a7]")
"""Word's bullets, which are often pasted without their fonts."""
_UNREAD_SIGN = re.compile("[\uf021-\uf0ff\ufffd]")
"""The code of a symbol font that is not known, or the sign that was put for one."""


def convert(source: Source, form: formats.Format) -> Document:
    if formats.is_locked(source.body):
        raise UnreadableError("the office file is encrypted and needs a password")
    if formats.is_web_archive(source.body):
        from local_websearch_plugins.office.web_archive import read_web_archive

        return read_web_archive(source)
    prepared, title, created = _prepare(source, form, is_embedded=False)
    content, anchors = _write(prepared, source.url, form)
    gaps = gap_note(prepared.gaps)
    if not content:
        raise NoTextError(f"the {form.kind} holds no text. {gaps}".rstrip(". "))
    return Document(
        content=content,
        title=title or titled(content, fallback_title=file_name(source.url)).title,
        published=created,
        anchors=anchors,
        complete=not (prepared.is_cut or gaps),
        notes=tuple(filter(None, dict.fromkeys((*prepared.notes, gaps)))),
    )


def _prepare(
    source: Source, form: formats.Format, *, is_embedded: bool
) -> tuple[Prepared, str, date | None]:
    """Returns the file as anydoc is to get it, and its declared title and date."""
    if form is formats.RTF:
        return rtf.prepare(source.body), "", None
    if not source.body.startswith(formats.ZIP_SIGNATURE) and form.parser in _COMPOUND_PREPARERS:
        with compound.opened(source.body, form.kind) as file:
            return _COMPOUND_PREPARERS[form.parser](file), "", None
    with zipped.opened(source.body, form.kind) as archive:
        if form is not formats.DOCX:
            return _ZIPPED_PREPARERS[form.parser](archive), *_properties(archive)
        gaps: Counter[Gap] = Counter()
        prepared = docx.prepare(
            archive,
            lambda body: None if is_embedded else _embedded(replace(source, body=body), gaps),
        )
        prepared.gaps += gaps
        return prepared, *_properties(archive)


def _write(prepared: Prepared, url: str, form: formats.Format) -> tuple[str, dict[str, int]]:
    """Returns the Markdown and its anchors, and counts what it lacks among the gaps."""
    writer = Writer(prepared, url, is_sheet=form.kind == formats.XLS.kind)
    content, anchors = writer.document(_parse(prepared.body, form))
    content = _BULLET.sub("•", content)
    content, signs = _UNREAD_SIGN.subn("\ufffd", content)
    prepared.gaps.update({Gap.SYMBOL: signs, Gap.TEXT: lost_texts(prepared.shown, content)})
    return content, anchors


def _embedded(source: Source, gaps: Counter[Gap]) -> str | None:
    """Reads a file that stands for part of a Word file's body, and adds its gaps to these."""
    from local_websearch_plugins.html.fragments import to_markdown
    from local_websearch_plugins.office.web_archive import read_web_archive

    with suppress(UnreadableError):
        if form := formats.shown(source.body):
            prepared = _prepare(source, form, is_embedded=True)[0]
            content = _write(prepared, source.url, form)[0]
            gaps += prepared.gaps
            return content
        if formats.is_web_archive(source.body):
            return read_web_archive(source).content
        text = Source(url=source.url, body=source.body).text
        if "\0" not in text:
            is_html = text.lstrip().startswith("<")
            return (
                to_markdown(text, source.url)[0].strip() if is_html else escape_blocks(text.strip())
            )
    return None


def _parse(body: bytes, form: formats.Format) -> anydoc.Document:
    try:
        return anydoc.to_document(body, form.parser)
    except anydoc.EncryptedError as error:
        raise UnreadableError(f"the {form.kind} is encrypted and needs a password") from error
    except anydoc.ResourceLimitError as error:
        raise LimitError(
            f"the {form.kind} expands past the parser's limit ({error.limit})"
        ) from error
    except anydoc.ConvertError as error:
        raise UnreadableError(f"the {form.kind} is damaged or incomplete") from error


def _properties(archive: zipped.Archive) -> tuple[str, date | None]:
    """Returns the declared title and date."""
    name = "meta.xml" if "meta.xml" in archive.names else "docProps/core.xml"
    root: Any = archive.tree(name, recover=True)
    created = root.findtext(".//{*}created") or root.findtext(".//{*}creation-date")
    return " ".join(root.findtext(".//{*}title", "").split()), iso_date(created)
