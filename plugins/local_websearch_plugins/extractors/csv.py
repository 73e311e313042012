"""CSV and TSV: a pipe table when every row has the same columns, else the text as it is."""

import csv
import io
import re
from dataclasses import replace
from types import MappingProxyType

from local_websearch import Document, Extractor, Source, hookimpl
from local_websearch_plugins.extractors.verbatim import verbatim

# The comma comes after the delimiters of countries that write it inside numbers.
_DELIMITERS = "\t;,|"
_EXCEL_HINT = re.compile(r"sep=([^\"\r\n ])\r?\n", re.IGNORECASE)
_LINE_BREAK = re.compile(r"\r\n?|\n")


class Csv(Extractor):
    name = "csv"
    media_types = ("text/csv", "text/tab-separated-values")
    suffixes = MappingProxyType({".csv": "text/csv", ".tsv": "text/csv"})
    runs_in_worker = True

    @classmethod
    def sniff(cls, source: Source) -> str | None:
        aliases = ("application/csv", "text/tab-separated-values")
        return "text/csv" if source.media_type in aliases else None

    def extract(self, source: Source) -> Document:
        document = verbatim(source)
        hint = _EXCEL_HINT.match(source.text)
        text = source.text[hint.end() :] if hint else source.text
        for delimiter in hint[1] if hint else _DELIMITERS:
            if rows := _regular_rows(text, delimiter):
                lines = [f"| {' | '.join(map(_cell, row))} |" for row in rows]
                lines.insert(1, "|" + " --- |" * len(rows[0]))
                return replace(document, content="\n".join(lines))
        return document


def _regular_rows(text: str, delimiter: str) -> list[list[str]] | None:
    lines = io.StringIO(text, newline="")
    rows: list[list[str]] = []
    try:
        for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True):
            if not "".join(row).strip():
                continue
            if len(row) < 2 or (rows and len(row) != len(rows[0])):
                return None
            rows.append(row)
    except csv.Error:
        return None
    return rows


def _cell(value: str) -> str:
    if "|" in value:
        value = value.replace("\\", "\\\\").replace("|", "\\|")
    return _LINE_BREAK.sub("<br>", value.strip())


@hookimpl
def register_extractors() -> list[type[Extractor]]:
    return [Csv]
