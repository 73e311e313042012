"""Prepares a DOCX file: hidden text out; headers, superscripts and the title in."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from lxml import etree

from local_websearch_plugins.office.prepared import (
    ROWS,
    SUPERSCRIPT,
    TINY_POINTS,
    Prepared,
)
from local_websearch_plugins.office.zipped import MOST_TAGS, XML_OPTIONS, Archive, remove

_KEPT_ROWS = 100
"""After so many, a table's rows of plain text go round anydoc, which takes 3 KB for each cell."""
_LOOKS = [
    f"{{*}}{name}"
    for names in (
        ("rFonts", "sz", "szCs", "bCs", "iCs", "lang", "color", "shd", "spacing", "jc", "noProof"),
        ("tcW", "tcBorders", "tcMar", "vAlign", "noWrap", "hideMark", "cnfStyle", "trHeight"),
        ("proofErr", "lastRenderedPageBreak"),
    )
    for name in names
]
"""Most of a file's elements, and nothing that Markdown can show."""
_PLAIN = {"tr", "trPr", "tc", "tcPr", "p", "pPr", "pStyle", "ind", "r", "rPr", "t", "b", "i", "u"}
_PAGE_NUMBER = re.compile(
    r"[-– ]*(?:page )?\d{0,3}(?: ?(?:of|/) ?\d{0,3})?[-– ]*|page", re.IGNORECASE
)
_TINY_SIZES = {str(half_points) for half_points in range(1, 2 * TINY_POINTS + 1)}
_FIELD_PARTS = ("fldChar", "instrText")
"""A field spans several runs, and must stay balanced."""


def prepare(archive: Archive) -> Prepared:
    named = (name for name in archive.relations("").values() if name.startswith("word/"))
    main = next(named, "word/document.xml")
    reader = _Reader(archive)
    parts = {main: reader.read(main)}
    for name in ("word/footnotes.xml", "word/endnotes.xml"):
        if name in archive.names:
            parts[name] = reader.read(name)
    margins = list(_margins(archive, main, parts[main]))
    headers, footers = (
        list(
            dict.fromkeys(
                line for kind, name in margins if kind == wanted for line in reader.lines(name)
            )
        )
        for wanted in ("headerReference", "footerReference")
    )
    return Prepared(archive.with_parts(parts), headers, footers, reader.rows)


def _margins(archive: Archive, main: str, root: Any) -> Iterator[tuple[str, str]]:
    """Yields the headers and footers that some page shows.

    A file keeps those that were switched off.
    """
    targets = archive.relations(main)
    has_even = _is_on(archive.tree("word/settings.xml").find("{*}evenAndOddHeaders"))
    for section in root.iter("{*}sectPr"):
        shown = {"first": _is_on(section.find("{*}titlePg")), "even": has_even}
        for reference in section.iterchildren("{*}headerReference", "{*}footerReference"):
            name = targets.get(_value(reference, "id"), "")
            if shown.get(_value(reference, "type"), True) and name in archive.names:
                yield _name(reference), name


class _Reader:
    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        styles = archive.tree("word/styles.xml").iterchildren("{*}style")
        self._styles = {_value(style, "styleId"): style for style in styles}
        self._defaults = archive.tree("word/styles.xml").find("{*}docDefaults/{*}rPrDefault")
        self._usual_style = next(
            (
                name
                for name, style in self._styles.items()
                if _value(style, "type") == "paragraph"
                and _value(style, "default") in ("1", "true")
            ),
            "",
        )
        self._style_mark = cache(self._find_style_mark)
        self._is_any_style_unseen = any(
            self._is_unseen(None, (name,)) for name in (*self._styles, "")
        )
        self.rows: list[list[list[str]]] = []

    def read(self, name: str) -> Any:
        """Parses a part, and changes it meanwhile, since a large table does not fit whole."""
        events = etree.XMLPullParser(tag=("{*}p", "{*}tr"), **XML_OPTIONS)
        counts: dict[Any, int] = {}
        tags = 0
        with self._archive.open(name) as part:
            while chunk := part.read(1 << 16):
                events.feed(chunk)
                tags += chunk.count(b"<") + chunk.count(b"/>")
                for _, element in events.read_events():
                    if not element.tag.endswith("}tr"):
                        self._paragraph(element)
                        continue
                    table = element.getparent()
                    counts[table] = counts.get(table, 0) + 1
                    # The parser may still be writing after this row, so the one before is changed.
                    if counts[table] > _KEPT_ROWS:
                        tags -= self._take_out(element.getprevious())
                if tags > MOST_TAGS:
                    raise self._archive.too_complex()
        root = events.close()
        etree.strip_elements(root, *_LOOKS)
        for element in list(root.iter("{*}noBreakHyphen", "{*}docPr")):
            if _name(element) == "noBreakHyphen":  # anydoc drops it.
                element.tag, element.text = element.tag.replace("noBreakHyphen", "t"), "-"
            elif element.get("hidden") in ("1", "true"):
                remove(element.getparent())
        return root

    def lines(self, name: str) -> Iterator[str]:
        """Yields the lines of a header or a footer, but for those that only number the page."""
        root = self.read(name)
        etree.strip_elements(root, "{*}Fallback")
        yield from filter(None, (mark.get("string") for mark in root.iter("{*}textpath")))
        for paragraph in root.xpath("//*[local-name()='p'][not(.//*[local-name()='p'])]"):
            pieces = (each.text or " " for each in paragraph.iter("{*}t", "{*}tab", "{*}br"))
            text = " ".join("".join(pieces).split())
            if text and not _PAGE_NUMBER.fullmatch(text):
                yield text

    def _find_style_mark(self, name: str, mark: str) -> Any:
        """Finds a property of runs, such as `vanish`, in a style or one that it is based on."""
        for _ in self._styles:  # Styles may be based on each other in a circle.
            if (style := self._styles.get(name)) is None:
                break
            if (found := style.find(f"{{*}}rPr/{{*}}{mark}")) is not None:
                return found
            name = _value(style.find("{*}basedOn"))
        return None

    def _mark(self, run: Any, styles: tuple[str, ...], mark: str) -> Any:
        """Finds a property in a run, else in its styles, else in the file's defaults."""
        path = f"{{*}}rPr/{{*}}{mark}"
        found = (
            None if run is None else run.find(path),
            *(self._style_mark(name, mark) for name in styles),
            None if self._defaults is None else self._defaults.find(path),
        )
        return next((each for each in found if each is not None), None)

    def _is_unseen(self, run: Any, styles: tuple[str, ...]) -> bool:
        is_tiny = _value(self._mark(run, styles, "sz")) in _TINY_SIZES
        return is_tiny or _is_on(self._mark(run, styles, "vanish"))

    def _paragraph(self, paragraph: Any) -> None:
        marks = paragraph.iter("{*}pStyle", "{*}rStyle", "{*}vanish", "{*}vertAlign")
        is_tiny = any(_value(size) in _TINY_SIZES for size in paragraph.iter("{*}sz"))
        if next(marks, None) is None and not is_tiny and not self._is_any_style_unseen:
            return
        style = paragraph.find("{*}pPr/{*}pStyle")
        outer = _value(style) or self._usual_style, _table_style(paragraph)
        for run in list(paragraph.iter("{*}r")):
            if next(run.iterancestors("{*}p"), None) is not paragraph:  # A text box's own are done.
                continue
            if self._is_unseen(run, (_value(run.find("{*}rPr/{*}rStyle")), *outer)):
                run[:] = [child for child in run if _name(child) in _FIELD_PARTS]
            elif _value(position := run.find("{*}rPr/{*}vertAlign")) == "superscript":
                remove(position)
                for text in run.iterchildren("{*}t"):
                    text.text = (text.text or "").join(SUPERSCRIPT)
        if (level := self._missing_level(_value(style))) is not None:
            space = f"{{{etree.QName(style).namespace}}}"
            etree.SubElement(style.getparent(), f"{space}outlineLvl", {f"{space}val": str(level)})

    def _missing_level(self, name: str) -> int | None:
        """Returns the level, from 0, of a title or of a built-in heading that is not defined."""
        if (style := self._styles.get(name)) is not None:
            return 0 if _value(style.find("{*}name")).lower() == "title" else None
        built_in = re.fullmatch("title|heading([1-9])", name.lower())
        return int(built_in[1] or 1) - 1 if built_in else None

    def _take_out(self, row: Any) -> int:
        """Moves a row of plain text to `rows`, and leaves a mark. Returns the tags saved."""
        if row is None or not row.tag.endswith("}tr"):
            return 0
        before = 2 * sum(1 for _ in row.iter())
        etree.strip_elements(row, *_LOOKS)
        if not all(tag.rpartition("}")[2] in _PLAIN for tag in {each.tag for each in row.iter()}):
            return 0
        cells = [
            "\n".join(filter(None, ("".join(p.itertext("{*}t", with_tail=False)) for p in cell)))
            for cell in row.iterchildren("{*}tc")
        ]
        above = row.getprevious()
        if above is not None and above.get(ROWS):
            self.rows[int(above.get(ROWS))].append(cells)
            row.getparent().remove(row)
            return before
        row.clear()
        row.set(ROWS, str(len(self.rows)))
        element = row
        for name in ("tc", "p", "r", "t"):
            element = etree.SubElement(element, etree.QName(etree.QName(row).namespace, name))
        element.text = f"{ROWS}{len(self.rows)}"
        self.rows.append([cells])
        return 0


def _table_style(paragraph: Any) -> str:
    table = next(paragraph.iterancestors("{*}tbl"), None)
    # A table's properties come first. To search it would take as long as it has rows.
    return "" if table is None else _value(table[0].find("{*}tblStyle"))


def _name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def _value(element: Any, name: str = "val") -> str:
    """Reads an attribute by its local name, since strict files use other namespaces."""
    items = element.items() if element is not None else ()
    return next((str(value) for key, value in items if key.endswith(f"}}{name}")), "")


def _is_on(mark: Any) -> bool:
    return mark is not None and _value(mark) not in ("0", "false", "off")
