"""Makes a document of an office file: prepares it, has anydoc parse it, and writes the result."""

from datetime import date
from typing import Any

import anydoc

from local_websearch import Document, LimitError, NoTextError, Source, UnreadableError
from local_websearch_plugins.office import (
    compound,
    doc,
    formats,
    open_document,
    open_xml,
    ppt,
    rtf,
    word,
    zipped,
)
from local_websearch_plugins.office.markdown import Writer
from local_websearch_plugins.office.prepared import CUT_NOTE, Prepared
from local_websearch_plugins.shared.dates import iso_date
from local_websearch_plugins.shared.markdown import titled
from local_websearch_plugins.shared.urls import file_name

_PREPARERS = {
    "docx": word.prepare,
    "xlsx": open_xml.prepare_workbook,
    "pptx": open_xml.prepare_slides,
    **dict.fromkeys(("odt", "ods", "odp"), open_document.prepare),
}
_COMPOUND_PREPARERS = {"doc": doc.prepare, "ppt": ppt.prepare}


def convert(source: Source, form: formats.Format) -> Document:
    if formats.is_locked(source.body):
        raise UnreadableError("the office file is encrypted and needs a password")
    prepared, title, created = Prepared(source.body), "", None
    if form is formats.RTF:
        prepared = rtf.prepare(source.body)
    elif source.body.startswith(formats.ZIP_SIGNATURE) and form.parser in _PREPARERS:
        with zipped.opened(source.body, form.kind) as archive:
            prepared = _PREPARERS[form.parser](archive)
            title, created = _properties(archive)
    elif form.parser in _COMPOUND_PREPARERS:
        with compound.opened(source.body, form.kind) as file:
            prepared = _COMPOUND_PREPARERS[form.parser](file)
    writer = Writer(prepared, source.url, is_sheet=form.kind == formats.XLS.kind)
    content, anchors = writer.document(_parse(prepared.body, form))
    if not content:
        raise NoTextError(f"the {form.kind} holds no text")
    title = title or titled(content, fallback_title=file_name(source.url)).title
    return Document(
        content=content,
        title=title,
        published=created,
        anchors=anchors,
        complete=not prepared.is_cut,
        notes=(CUT_NOTE,) * prepared.is_cut,
    )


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
