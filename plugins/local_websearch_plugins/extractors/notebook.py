"""Jupyter notebooks: their prose, their code and what it printed, without the pictures' data."""

import json
import re
from collections.abc import Iterator
from types import MappingProxyType
from typing import Any

from local_websearch import Document, Extractor, NoTextError, Source, UnreadableError, hookimpl
from local_websearch_plugins.shared.markdown import titled
from local_websearch_plugins.shared.sniffing import SAMPLE_BYTES
from local_websearch_plugins.shared.urls import file_name

_MEDIA_TYPE = "application/x-ipynb+json"
_VERSION = re.compile(rb'"nbformat"\s*:\s*\d')
_COLOURS = re.compile(r"\x1b\[[\d;]*+[A-Za-z]")
_OVERWRITTEN = re.compile(r"^.*\r(?!$)", re.MULTILINE)
"""A progress bar returns to the start of its line for each step."""
_EMBEDDED = re.compile(
    r"^```(?s:.*?)(?:^```|\Z)|`[^`\n]*+`|(data:[\w/+.-]++;base64,[\w+/=]++)", re.MULTILINE
)
"""Embedded files. Code is matched only so that it is left alone."""


class Notebook(Extractor):
    name = "notebook"
    media_types = (_MEDIA_TYPE,)
    suffixes = MappingProxyType({".ipynb": _MEDIA_TYPE})
    runs_in_worker = True

    @classmethod
    def sniff(cls, source: Source) -> str | None:
        # Jupyter writes the version last, and Colab first.
        head, tail = source.body[:SAMPLE_BYTES], source.body[-SAMPLE_BYTES:]
        is_object = head.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{")
        is_notebook = is_object and _VERSION.search(head + tail) and b'"cell_type"' in source.body
        return _MEDIA_TYPE if is_notebook else None

    def extract(self, source: Source) -> Document:
        try:
            content = "\n\n".join(filter(None, _blocks(json.loads(source.text), source.url)))
        except (ValueError, RecursionError, LookupError, AttributeError, TypeError) as error:
            raise UnreadableError("the notebook is damaged or incomplete") from error
        if not content:
            raise NoTextError("the notebook holds no text")
        return titled(content, fallback_title=file_name(source.url))


def _blocks(notebook: Any, url: str) -> Iterator[str]:
    from local_websearch_plugins.shared.markdown import fenced

    about = notebook.get("metadata", {})
    language = about.get("language_info", {}).get("name") or about.get("kernelspec", {}).get(
        "language"
    )
    # Before version 4, cells were in worksheets, and their keys had other names.
    for sheet in notebook.get("worksheets", [notebook]):
        for cell in sheet["cells"]:
            text = _joined(cell.get("source", cell.get("input", ""))).strip("\n")
            if cell["cell_type"] == "markdown":
                yield _prose(text)
            elif cell["cell_type"] == "heading":
                yield f"{'#' * min(cell.get('level', 1), 6)} {_prose(text)}"
            elif text.strip():
                is_code = cell["cell_type"] == "code"
                yield fenced(text, re.sub(r"[^\w+#-]", "", language or "") if is_code else "")
            for output in cell.get("outputs", ()):
                yield _output(output, url)


def _output(output: Any, url: str) -> str:
    from local_websearch_plugins.html.fragments import to_markdown

    forms = output.get("data", output)
    html = _joined(forms.get("text/html", ""))
    if "ename" in output:
        return _printed(f"{output['ename']}: {output.get('evalue', '')}")
    if any(name.startswith("image/") or name in ("png", "jpeg") for name in forms):
        return "[Image]"
    if shown := forms.get("text/markdown"):
        return _prose(_joined(shown))
    if shown := forms.get("text/latex"):
        return _joined(shown).strip()
    if html and (shown := to_markdown(html, url)[0].strip()):
        return shown
    return _printed(_joined(forms.get("text/plain", forms.get("text", ""))))


def _prose(markdown: str) -> str:
    from local_websearch_plugins.html.in_markdown import visible_markdown

    shown = visible_markdown(markdown)
    return _EMBEDDED.sub(lambda found: "" if found[1] else found[0], shown).strip()


def _printed(text: str) -> str:
    from local_websearch_plugins.shared.markdown import fenced

    text = _OVERWRITTEN.sub("", _COLOURS.sub("", text)).strip("\r\n")
    return fenced(text, "output") if text.strip() else ""


def _joined(lines: str | list[str]) -> str:
    return "".join(lines)


@hookimpl
def register_extractors() -> list[type[Extractor]]:
    return [Notebook]
