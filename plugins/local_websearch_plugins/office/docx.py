"""Prepares a DOCX file: hidden text out, and what anydoc drops spelt out as text."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from lxml import etree

from local_websearch_plugins.office import fields
from local_websearch_plugins.office.drawings import chart_markdown
from local_websearch_plugins.office.prepared import (
    ROWS,
    SUPERSCRIPT,
    TINY_POINTS,
    Gap,
    Prepared,
    margin_lines,
    tick,
)
from local_websearch_plugins.office.unread import survey
from local_websearch_plugins.office.zipped import (
    MOST_TAGS,
    XML_OPTIONS,
    Archive,
    attribute,
    local_name,
    paragraphs_of,
    remove,
)
from local_websearch_plugins.shared import symbol_fonts

EmbeddedReader = Callable[[bytes], str | None]
"""Returns the Markdown of a file within the document, or None if it cannot be read."""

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
_TINY_SIZES = {str(half_points) for half_points in range(1, 2 * TINY_POINTS + 1)}
_READ_APART = re.compile(r"word/(?:header|footer|comments)[^/]*$")
_FIELD_PARTS = ("fldChar", "instrText")
"""A field spans several runs, and must stay balanced."""


def prepare(archive: Archive, read_embedded: EmbeddedReader) -> Prepared:
    named = (name for name in archive.relations("").values() if name.startswith("word/"))
    main = next(named, "word/document.xml")
    reader = _Reader(archive, read_embedded)
    prepared, parts = reader.prepared, {main: reader.read(main)}
    for kind in ("footnote", "endnote"):
        if (name := f"word/{kind}s.xml") in archive.names:
            parts[name] = reader.read(name)
            cited = {attribute(each, "id") for each in parts[main].iter(f"{{*}}{kind}Reference")}
            parts[name][:] = [note for note in parts[name] if attribute(note, "id") in cited]
    margins = dict.fromkeys(_margins(archive, main, parts[main]))
    prepared.headers, prepared.footers = (
        margin_lines(
            line for kind, name in margins if kind == wanted for line in reader.lines(name)
        )
        for wanted in ("headerReference", "footerReference")
    )
    prepared.gaps[Gap.COMMENT] += len(
        archive.tree("word/comments.xml", recover=True).findall("{*}comment")
    )
    prepared.gaps[Gap.CONTROL] += len(parts[main].findall(".//{*}object/{*}control"))
    done = reader.done | {name for name in archive.names if _READ_APART.match(name)}
    survey(archive, parts, done, prepared)
    prepared.body = archive.with_parts(parts)
    return prepared


def _margins(archive: Archive, main: str, root: Any) -> Iterator[tuple[str, str]]:
    """Yields the headers and footers that some page shows.

    A file keeps those that were switched off.
    """
    targets = archive.relations(main)
    has_even = _is_on(archive.tree("word/settings.xml").find("{*}evenAndOddHeaders"))
    for section in root.iter("{*}sectPr"):
        shown = {"first": _is_on(section.find("{*}titlePg")), "even": has_even}
        for reference in section.iterchildren("{*}headerReference", "{*}footerReference"):
            name = targets.get(attribute(reference, "id"), "")
            if shown.get(attribute(reference, "type"), True) and name in archive.names:
                yield local_name(reference), name


class _Reader:
    def __init__(self, archive: Archive, read_embedded: EmbeddedReader) -> None:
        self.prepared = Prepared()
        self.done: set[str] = set()
        """The parts that were read here, and not by anydoc."""
        self._archive = archive
        self._read_embedded = read_embedded
        styles = archive.tree("word/styles.xml").iterchildren("{*}style")
        self._styles = {attribute(style, "styleId"): style for style in styles}
        self._defaults = archive.tree("word/styles.xml").find("{*}docDefaults/{*}rPrDefault")
        self._usual_style = next(
            (
                name
                for name, style in self._styles.items()
                if attribute(style, "type") == "paragraph"
                and attribute(style, "default") in ("1", "true")
            ),
            "",
        )
        self._style_mark = cache(self._find_style_mark)
        self._has_odd_style = any(
            self._is_unseen(None, (name,)) or self._symbol_font(None, (name,))
            for name in (
                self._usual_style,
                *(n for n, s in self._styles.items() if attribute(s, "type") == "table"),
            )
        )
        """Whether a paragraph that names no style may be hidden, or in a symbol font."""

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
        for properties in list(root.iter("{*}docPr")):
            if properties.get("hidden") in ("1", "true"):
                remove(properties.getparent())
        for shape in root.findall(".//{*}pict/*[@style]"):
            if "visibility:hidden" in shape.get("style").replace(" ", ""):
                remove(shape)
        _spell_out_signs(root)
        _spell_out_fields(root)
        self._complete_links(name, root)
        self._insert_parts(name, root)
        return root

    def lines(self, name: str) -> list[str]:
        """Returns the paragraphs of a header or a footer."""
        root = self.read(name)
        etree.strip_elements(root, "{*}Fallback", "{*}tabs")
        # A paragraph's own text, apart from that of the boxes that are anchored in it.
        root.extend(list(root.iter("{*}txbxContent")))
        return paragraphs_of(root)

    def _complete_links(self, name: str, root: Any) -> None:
        """Makes a field of each link with a fragment, which anydoc drops from the other kind."""
        addresses = self._archive.addresses(name)
        for link in root.iter("{*}hyperlink"):
            address, fragment = addresses.get(attribute(link, "id")), attribute(link, "anchor")
            if address and fragment:
                whole = f"{address.partition('#')[0]}#{fragment}".replace('"', "%22")
                link.tag = _tag(link, "fldSimple")
                link.attrib.clear()
                link.set(_tag(link, "instr"), f'HYPERLINK "{whole}"')

    def _insert_parts(self, name: str, root: Any) -> None:
        """Puts a mark for the Markdown of each chart and embedded body in its place."""
        targets = self._archive.relations(name)
        for element in list(root.iter("{*}chart", "{*}altChunk")):
            part = targets.get(attribute(element, "id"), "")
            if part not in self._archive.names:
                self.prepared.gaps[Gap.EMBEDDED_FILE] += 1
                continue
            if local_name(element) == "chart":
                markdown: str | None = chart_markdown(self._archive, part)
                place = next(element.iterancestors("{*}p"), element)
                drawings = list(element.iterancestors("{*}AlternateContent", "{*}r"))
            else:
                markdown = (
                    None if part in self.done else self._read_embedded(self._archive.read(part))
                )
                place, drawings = element, []
            self.done |= self._archive.owned_by(part)
            if markdown is None:
                self.prepared.gaps[Gap.EMBEDDED_FILE] += 1
            elif place.getparent() is not None:
                paragraph = etree.Element(_tag(place, "p"))
                paragraph.append(_run(place, self.prepared.block(markdown)))
                place.addnext(paragraph)
            for drawing in drawings[:1]:
                remove(drawing)

    def _find_style_mark(self, name: str, mark: str) -> Any:
        """Finds a property of runs, such as `vanish`, in a style or one that it is based on."""
        for _ in self._styles:  # Styles may be based on each other in a circle.
            if (style := self._styles.get(name)) is None:
                break
            if (found := style.find(f"{{*}}rPr/{{*}}{mark}")) is not None:
                return found
            name = attribute(style.find("{*}basedOn"))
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
        is_tiny = attribute(self._mark(run, styles, "sz")) in _TINY_SIZES
        return is_tiny or _is_on(self._mark(run, styles, "vanish"))

    def _symbol_font(self, run: Any, styles: tuple[str, ...]) -> str:
        """Returns the run's font if it is one of symbols, and else ""."""
        fonts = self._mark(run, styles, "rFonts")
        font = attribute(fonts, "ascii") or attribute(fonts, "hAnsi")
        return font if symbol_fonts.is_symbol_font(font) else ""

    def _paragraph(self, paragraph: Any) -> None:
        marks = paragraph.iter("{*}pStyle", "{*}rStyle", "{*}vanish", "{*}vertAlign")
        is_tiny = any(attribute(size) in _TINY_SIZES for size in paragraph.iter("{*}sz"))
        fonts = (font for each in paragraph.iter("{*}rFonts") for font in each.values())
        is_odd = is_tiny or self._has_odd_style or any(map(symbol_fonts.is_symbol_font, fonts))
        if next(marks, None) is None and not is_odd:
            return
        style = paragraph.find("{*}pPr/{*}pStyle")
        outer = attribute(style) or self._usual_style, _table_style(paragraph)
        for run in list(paragraph.iter("{*}r")):
            if next(run.iterancestors("{*}p"), None) is not paragraph:  # A text box's own are done.
                continue
            styles = attribute(run.find("{*}rPr/{*}rStyle")), *outer
            if self._is_unseen(run, styles):
                run[:] = [child for child in run if local_name(child) in _FIELD_PARTS]
                for child in run:  # What it would draw is hidden too.
                    child.text, child[:] = None, []
                continue
            font = self._symbol_font(run, styles)
            is_raised = attribute(self._mark(run, styles, "vertAlign")) == "superscript"
            for text in (
                run.iterchildren("{*}t", "{*}sym", "{*}noBreakHyphen") if font or is_raised else ()
            ):
                shown = (
                    symbol_fonts.decoded(text.text or "", font)
                    if local_name(text) == "t"
                    else _sign(text)
                )
                _set_text(text, shown.join(SUPERSCRIPT) if is_raised else shown)
            if is_raised and (position := run.find("{*}rPr/{*}vertAlign")) is not None:
                remove(position)
        if (level := self._missing_level(attribute(style))) is not None:
            space = f"{{{etree.QName(style).namespace}}}"
            etree.SubElement(style.getparent(), f"{space}outlineLvl", {f"{space}val": str(level)})

    def _missing_level(self, name: str) -> int | None:
        """Returns the level, from 0, of a title or of a built-in heading that is not defined."""
        if (style := self._styles.get(name)) is not None:
            return 0 if attribute(style.find("{*}name")).lower() == "title" else None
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
            self.prepared.rows[int(above.get(ROWS))].append(cells)
            row.getparent().remove(row)
            return before
        row.clear()
        row.set(ROWS, str(len(self.prepared.rows)))
        element = row
        for name in ("tc", "p", "r", "t"):
            element = etree.SubElement(element, etree.QName(etree.QName(row).namespace, name))
        element.text = f"{ROWS}{len(self.prepared.rows)}"
        self.prepared.rows.append([cells])
        return 0


def _spell_out_signs(root: Any) -> None:
    """Makes text of symbols, hard hyphens, ruby and WordArt, which anydoc drops."""
    for sign in list(root.iter("{*}sym", "{*}noBreakHyphen")):
        _set_text(sign, _sign(sign))
    for ruby in list(root.iter("{*}ruby")):
        text, reading = (
            "".join(each.text or "" for each in ruby.iterfind(f"{{*}}{part}//{{*}}t"))
            for part in ("rubyBase", "rt")
        )
        _set_text(ruby, fields.with_reading(text, reading))
    for art in root.findall(".//{*}pict//{*}textpath[@string]"):
        picture = next(art.iterancestors("{*}pict"))
        picture.addnext(text := etree.Element(picture.tag))
        _set_text(text, f" {art.get('string')} ")


def _sign(element: Any) -> str:
    if local_name(element) == "noBreakHyphen":
        return "-"
    code = attribute(element, "char")
    if not re.fullmatch(r"[\dA-Fa-f]{2,4}", code):
        return symbol_fonts.UNKNOWN
    return symbol_fonts.sign(int(code, 16), attribute(element, "font"))


@dataclass(slots=True)
class _Field:
    start: Any
    instruction: str = ""
    has_result: bool = False
    is_in_result: bool = False


def _spell_out_fields(root: Any) -> None:
    """Writes what a field shows after it, where the file stores no result: a tick, a choice."""
    for simple in root.iter("{*}fldSimple"):
        if not "".join(simple.itertext()) and (
            text := fields.drawn_result(attribute(simple, "instr"))
        ):
            simple.append(_run(simple, text))
    if next(root.iter("{*}fldChar"), None) is None:
        return
    opened: list[_Field] = []
    for element in list(root.iter("{*}fldChar", "{*}instrText", "{*}t")):
        step = attribute(element, "fldCharType")
        if step == "begin":
            opened.append(_Field(element))
        elif not opened:
            continue
        elif step == "separate":
            opened[-1].is_in_result = True
        elif step == "end":
            field = opened.pop()
            text = _form_value(field.start) or fields.drawn_result(field.instruction)
            if text and not field.has_result:
                element.addnext(result := etree.Element(element.tag))
                _set_text(result, text)
        elif opened[-1].is_in_result:
            opened[-1].has_result |= bool((element.text or "").strip())
        else:
            opened[-1].instruction += element.text or ""
            element.tag = _tag(element, "instrText")


def _form_value(start: Any) -> str:
    if (box := start.find("{*}ffData/{*}checkBox")) is not None:
        state = box.find("{*}checked")
        return tick(is_on=_is_on(box.find("{*}default") if state is None else state))
    if (choice := start.find("{*}ffData/{*}ddList")) is not None:
        entries = [attribute(entry) for entry in choice.iterfind("{*}listEntry")]
        index = attribute(choice.find("{*}result")) or attribute(choice.find("{*}default")) or "0"
        return dict(enumerate(entries)).get(int(index), "")
    return attribute(start.find("{*}ffData/{*}textInput/{*}default"))


def _tag(neighbour: Any, name: str) -> str:
    """Returns a name in the namespace of another element."""
    return str(etree.QName(etree.QName(neighbour).namespace, name))


def _set_text(element: Any, text: str) -> None:
    """Turns a run's child into text."""
    element.clear()
    element.tag, element.text = _tag(element, "t"), text
    element.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")


def _run(neighbour: Any, text: str) -> Any:
    run = etree.Element(_tag(neighbour, "r"))
    _set_text(etree.SubElement(run, run.tag), text)
    return run


def _table_style(paragraph: Any) -> str:
    table = next(paragraph.iterancestors("{*}tbl"), None)
    # A table's properties come first. To search it would take as long as it has rows.
    return "" if table is None else attribute(table[0].find("{*}tblStyle"))


def _is_on(mark: Any) -> bool:
    return mark is not None and attribute(mark) not in ("0", "false", "off")
