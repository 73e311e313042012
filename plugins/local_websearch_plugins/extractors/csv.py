"""Reads CSV and TSV: as a pipe table if most rows have the same columns, else as it is."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from types import MappingProxyType

from local_websearch import Document, Extractor, Source, hookimpl
from local_websearch_plugins.office.formats import XLS
from local_websearch_plugins.shared.markdown import verbatim
from local_websearch_plugins.shared.sniffing import opening

# The comma comes after the delimiters of countries that write it inside numbers.
_DELIMITERS = "\t;,|"
_EXCEL_HINT = re.compile(r"sep=([^\"\r\n ])\r?\n", re.IGNORECASE)
_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]++")
_FIRST_ROW = re.compile(r"(?!<)(?=.*[\t;,])[^\0-\x08\n]*+\n")
_SAMPLE_ROWS = 200
"""Far more than the titles above any header."""


class Csv(Extractor):
    name = "csv"
    media_types = ("text/csv", "text/tab-separated-values")
    suffixes = MappingProxyType({".csv": "text/csv", ".tsv": "text/csv"})
    runs_in_worker = True

    @classmethod
    def sniff(cls, source: Source) -> str | None:
        aliases = ("application/csv", "text/tab-separated-values")
        # Many exports for Excel are text under its name.
        is_export = source.media_type == XLS.media_type and _FIRST_ROW.match(opening(source))
        return "text/csv" if source.media_type in aliases or is_export else None

    def extract(self, source: Source) -> Document:
        from local_websearch_plugins.office.sheets import Sheet

        document = verbatim(source)
        text = _unfenced(source.text)
        hint = _EXCEL_HINT.match(text)
        text = text[hint.end() :] if hint else text
        delimiter = hint[1] if hint else max(_DELIMITERS, key=lambda each: _regularity(text, each))
        if not _regularity(text, delimiter):
            return document
        try:
            return replace(document, content=Sheet(_rows(text, delimiter)).to_markdown())
        except csv.Error:
            return document


def _unfenced(text: str) -> str:
    """Takes off the Markdown fence that a table pasted from a chat may have."""
    if text.startswith("```") and (body := text.rstrip()).endswith("\n```"):
        return body.partition("\n")[2].removesuffix("```")
    return text


def _rows(text: str, delimiter: str) -> Iterator[list[str]]:
    # StringIO would hold the whole text again, at four bytes a character.
    lines = (line[0].replace("\0", "") for line in _LINE.finditer(text))
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)


def _regularity(text: str, delimiter: str) -> float:
    """Returns the share of the opening rows, after any titles, that have the usual width."""
    try:
        counts = [len(row) for row in islice(_rows(text, delimiter), _SAMPLE_ROWS) if any(row)]
    except csv.Error:
        return 0
    wide = Counter(count for count in counts if count > 1).most_common(1)
    if not wide or (wide[0][1] == 1 and len(counts) > 1):
        return 0
    usual, rows = wide[0]
    return rows / len(counts) if 2 * rows > len(counts) - counts.index(usual) else 0


@hookimpl
def register_extractors() -> list[type[Extractor]]:
    return [Csv]
