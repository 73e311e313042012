"""Puts into markup what a page says by style or position: struck text, indices, notes and code."""

import re
from contextlib import suppress
from dataclasses import dataclass, field

from selectolax.lexbor import LexborNode

from local_websearch_plugins.html.css import StyleSheet
from local_websearch_plugins.html.links import MARK, follows_mark
from local_websearch_plugins.html.nodes import (
    BLOCK_LEVEL,
    CODE_TAGS,
    HEADINGS,
    WITHOUT_PROSE,
    Elements,
    anchor_of,
    children,
    class_of,
    clear,
    enclosing,
    prepend,
    short_text,
)

# It starts with a literal, which the regex engine scans for quickly.
_TELLING = re.compile(
    r"-(?:through|space: ?(?:pre|break)|align: ?su[bp]|(?<=er-)(?:alpha|latin|roman))"
)
_LIST_TYPES = {
    "lower-alpha": "a",
    "lower-latin": "a",
    "lower-roman": "i",
    "upper-alpha": "A",
    "upper-latin": "A",
    "upper-roman": "I",
}
# Frameworks and shops define these in style sheets that we do not fetch.
_STRUCK_CLASSES = """line-through old-price price-old price-was strike strike-through strikeout
strikethrough text-decoration-line-through text-strike was-price""".split()  # noqa: SIM905
_CLASS_STYLES = {
    **{f"whitespace-{how}": {"white-space": how} for how in ("pre", "pre-wrap", "pre-line")},
    **{name: {"list-style": name} for name in _LIST_TYPES},
    **{name: {"text-decoration": "line-through"} for name in _STRUCK_CLASSES},
}
_LOOKS_LIKE_CODE = re.compile(r"mono|courier|consol|menlo|code|terminal|snippet|highlight")
_GRID = re.compile(r"(?<![\w-])(?:grid|column|flex-col)(?![\w-])")
_BLOCK = re.compile(r"(?<![\w-])(?:block|table-row)(?![\w-])")
_NO_TEXT = WITHOUT_PROSE | {"html", "body", "ol", "pre", "table", "tbody", "tr", "ul"}

_LONGEST_SCRIPT = 24
"""An index or an exponent is shorter. Longer text is set so only to look small."""
_NEEDS_NO_SIGN = re.compile(r"\^(?:st|nd|rd|th|er|re|[eè]me|TM|SM)|.\[.*|.[^\w+−-]*")
"""Ordinals, marks and references, after the sign that they would get."""
_ONE_TERM = re.compile(r"[-−+]?\w*|\([^()]*\)")
_ADDRESS = re.compile(r"[\w.+%-]{1,64}@[\w.-]{1,64}")

_NAMES = tuple(
    f"{place}{joint}note" for place in ("side", "margin", "foot") for joint in ("", "-", "_")
)
_INLINE = ("span", "small", "cite", "a", "button", "sup")
_TEXT_ATTRIBUTES = ("data-footnote", "data-note", "data-content", "data-bs-content", "title")
_LONGEST_ATTRIBUTE = 500
"""A paragraph: as much as a pop-up shows."""

_HOLDS_LISTINGS = BLOCK_LEVEL - HEADINGS - {"caption", "dt", "pre", "summary", "td", "th"}
_LINE_CELLS = "td.blob-code, td.code div.line"
_EDITOR_LINES = frozenset({"cm-line", "view-line", "ace_line"})
_SIGNATURES = frozenset(
    """cmdsynopsis code-header func_signature funcprototype member-signature memname
    method-signature methodsynopsis sig signature tsd-signature""".split()  # noqa: SIM905
)
_CALL = re.compile(r"(?:[\w.:*&<>\[\]]+ ){0,3}[*&]*[\w.:$]+\(.*\)(?: ?(?:->|→|:) ?\S.*|;)?")
_LONGEST_SIGNATURE = 2_000
"""Room for a constructor with fifty typed parameters."""


@dataclass(frozen=True, slots=True)
class Styled:
    """The elements that later steps treat as if they had the tag."""

    pre: list[LexborNode] = field(default_factory=list)
    sup: list[LexborNode] = field(default_factory=list)
    sub: list[LexborNode] = field(default_factory=list)


def apply_styles(elements: Elements, sheet: StyleSheet) -> Styled:
    styles = sheet.styled(_TELLING)
    for name in _CLASS_STYLES.keys() & elements.classes.keys():
        for node in elements.of_class({name}):
            styles[node] = _CLASS_STYLES[name] | styles.get(node, {})
    found = Styled()
    for node, style in styles.items():
        if node.tag in ("ol", "li"):
            _letter(node, style)
        if node.tag in _NO_TEXT:
            continue
        if "line-through" in style.get("text-decoration-line", style.get("text-decoration", "")):
            elements.wrap_contents(node, "s")
        if node.tag not in ("sub", "sup") and style.get("vertical-align") in ("sub", "super"):
            (found.sub if style["vertical-align"] == "sub" else found.sup).append(node)
        if style.get("white-space", "").startswith(("pre", "break")):
            _keep_lines(elements, node, style, found.pre)
    for pre in (*elements.tagged("pre"), *found.pre):
        _mark_stacked_lines(pre, sheet)
    return found


def _letter(node: LexborNode, style: dict[str, str]) -> None:
    for value in f"{style.get('list-style', '')} {style.get('list-style-type', '')}".split():
        if value in _LIST_TYPES:
            node.attrs["type"] = _LIST_TYPES[value]


def _keep_lines(
    elements: Elements, node: LexborNode, style: dict[str, str], listings: list[LexborNode]
) -> None:
    """Keeps the line breaks that a style preserves.

    Code becomes a listing. In prose, such as a poem or a post, the lines are broken.
    """
    if enclosing(node, ("pre",)):
        return
    has_breaks = "\n" in node.text().strip()
    names = f"{class_of(node)} {style.get('font-family')} {style.get('font')}".lower()
    is_code = node.tag in CODE_TAGS or bool(_LOOKS_LIKE_CODE.search(names))
    is_block = node.tag in BLOCK_LEVEL or style.get("display") == "block"
    if is_block and (is_code or style["white-space"] == "pre"):
        if has_breaks or (is_code and len(node.css("div, br")) > 1):
            listings.append(node)
    elif has_breaks and node.tag not in CODE_TAGS and not node.css_first("p, div div, li, pre"):
        for text in [each for each in node.traverse(include_text=True) if each.is_text_node]:
            first, *rest = (text.text_content or "").split("\n")
            for line in reversed(rest):
                text.insert_after(elements.create("span", elements.create("br"), line), move=True)
            text.replace_with(first)


def _mark_stacked_lines(pre: LexborNode, sheet: StyleSheet) -> None:
    """Marks a listing's spans as lines if they are in a grid, or each is a block."""
    holder = pre.css_first("code") or pre
    first = holder.first_child
    if first is None or first.tag != "span" or first.next is None or first.next.tag != "span":
        return
    lines = list(holder.iter(include_text=True))
    if any(line.tag != "span" for line in lines) or "\n" in holder.text().strip():
        return
    is_alike = class_of(first) and all(class_of(line) == class_of(first) for line in lines)
    if is_alike or _GRID.search(_display(holder, sheet)) or _BLOCK.search(_display(first, sheet)):
        for line in lines:
            line.attrs["data-line"] = ""


def _display(node: LexborNode, sheet: StyleSheet) -> str:
    """Gathers what may set an element's `display`.

    Its style and classes, and the rules that end with its tag or with one of its classes.
    """
    names = (node.tag or "", *(f".{name}" for name in class_of(node).split()))
    rules = (r for r in sheet.stacking if any(each.strip().endswith(names) for each in r.selectors))
    return " ".join(
        (node.attrs.get("style") or "", class_of(node), *(r.declarations for r in rules))
    )


def spell_out(elements: Elements, raised: list[LexborNode], lowered: list[LexborNode]) -> None:
    """Writes out indices, exponents, ruby readings and quotation marks.

    `raised` and `lowered` are set as exponents and indices by their style.
    """
    for tag, styled, sign in (("sub", lowered, "_"), ("sup", raised, "^")):
        for node in (*reversed(elements.tagged(tag)), *styled):  # Inner ones first.
            _mark_script(node, sign)
    for tag, opening, closing in (("rt", "(", ")"), ("q", "“", "”")):
        for node in elements.tagged(tag):
            if (text := node.text(strip=True)) and text[0] not in "(（\"'“‘«":
                prepend(node, opening)
                node.insert_child(closing)
    for node in elements.of_class({"__cf_email__"}):
        _decode_address(node)


def _decode_address(node: LexborNode) -> None:
    """Restores an address that Cloudflare has masked.

    It masks whatever has an `@`, even `git@host` in code, for a script to restore.
    """
    with suppress(ValueError):
        key, *masked = bytes.fromhex(node.attrs.get("data-cfemail") or "")
        if _ADDRESS.fullmatch(address := bytes(byte ^ key for byte in masked).decode()):
            clear(node)
            node.insert_child(address)
            if "href" in node.attrs:
                del node.attrs["href"]


def _mark_script(node: LexborNode, sign: str) -> None:
    """Puts a sign before an index or an exponent.

    `10^3` must not read as 103, nor `log_2 8` as log28.
    """
    text = short_text(node)
    if not text or len(text) > _LONGEST_SCRIPT or _NEEDS_NO_SIGN.fullmatch(sign + text):
        return
    if node.css_first("[role=note]"):
        return
    is_small_print = not _edge(node.prev, -1).strip() and not text.isdecimal()
    if _is_in_fraction(node):
        if sign == "^":
            node.insert_before(" ")
        return
    if is_small_print or _is_link(node):
        return
    if not _ONE_TERM.fullmatch(text):
        node.insert_before(f"{sign}(")
        node.insert_after(")")
        return
    node.insert_before(sign)
    if node.next is not None and node.next.tag == "sup":
        return
    meeting = text[-1] + _edge(node.next, 0)
    if len(meeting) == 2 and (meeting.isdecimal() or meeting.isalpha()):
        node.insert_after(" ")


def _is_in_fraction(node: LexborNode) -> bool:
    """Whether it is part of a fraction, as in `1<sup>1</sup>/<sub>2</sub>`."""
    slash = node.next if node.tag == "sup" else node.prev
    if slash is None or slash.text_content not in ("/", "⁄") or not (slash.prev and slash.next):
        return False
    return (slash.prev.tag, slash.next.tag) == ("sup", "sub")


def _is_link(node: LexborNode) -> bool:
    """Whether it is a link that leads somewhere, whose brackets set it apart already."""
    is_alone = node.prev is None and node.next is None
    link = node.css_first("a[href]") or (enclosing(node, ("a",), 1) if is_alone else None)
    href = (link and link.attrs.get("href")) or "#"
    return href != "#" and not href.startswith("javascript:")


def _edge(node: LexborNode | None, end: int) -> str:
    """The first or last character of a neighbour."""
    text = node and (short_text(node) if node.is_element_node else node.text_content)
    return text[end] if text else ""


def set_notes_apart(elements: Elements) -> None:
    named = elements.class_containing(*_NAMES, "fn-text", "fn-content", "tooltiptext")
    notes = {n for n in (*named, *elements.having("role", "note", "tooltip")) if n.tag in _INLINE}
    notes.update(filter(_runs_on, elements.of_class(("annotation", "aside", "note"))))
    closed = (*elements.having("hidden"), *elements.having("popover"))
    notes.update(node for node in closed if follows_mark(node, ()))
    worded = {note for note in notes if _has_words(note)}
    for note in notes - worded:
        _write_attribute(note)
    for note in worded:
        if note.tag not in ("a", "button") and worded.isdisjoint(children(note)):
            _bracket(note)


def _runs_on(note: LexborNode) -> bool:
    """Whether nothing but its style parts a note from the word before."""
    before = (note.prev and note.prev.text_content) or " "
    return note.tag in _INLINE and not before[-1].isspace()


def _has_words(note: LexborNode) -> bool:
    text = short_text(note)
    return text is None or (any(map(str.isalpha, text)) and not MARK.fullmatch(text))


def _bracket(note: LexborNode) -> None:
    first = next(note.iter(include_text=True, skip_empty=True), None)
    is_numbered = first is not None and first.tag in ("sup", "span", "a", "label")
    if first and is_numbered and MARK.fullmatch(short_text(first) or ""):
        clear(first)
    texts = [n for n in note.traverse(include_text=True) if (n.text_content or "").strip()]
    if not texts or (texts[0].text_content or "").lstrip().startswith(("(", "[")):
        prepend(note, " ")
        return
    if len(texts) == 1:
        texts[0].replace_with((texts[0].text_content or "").strip())
    else:
        texts[0].replace_with((texts[0].text_content or "").lstrip())
        texts[-1].replace_with((texts[-1].text_content or "").rstrip())
    note.insert_before(" (")
    note.insert_after(")")


def _write_attribute(mark: LexborNode) -> None:
    """Writes out the note that a visible mark carries for a script to show."""
    if not MARK.fullmatch(short_text(mark) or "") or len(mark.attrs.get("href") or "") > 1:
        return
    texts = (" ".join((mark.attrs.get(name) or "").split()) for name in _TEXT_ATTRIBUTES)
    if text := next((text for text in texts if text.count(" ") > 1), ""):
        clear(mark)
        mark.insert_after(f" ({text[:_LONGEST_ATTRIBUTE]})")


def gather_listings(elements: Elements, styled: list[LexborNode]) -> list[LexborNode]:
    """Returns all the listings. `styled` are the elements that their style makes one."""
    listings = elements.tagged("pre")
    cells = elements.of_class({"blob-code", "code"})
    tables = (enclosing(cell, ("table",)) for cell in cells if cell.tag == "td")
    for table in dict.fromkeys(filter(None, tables)):
        if lines := [cell.text().strip("\n") + "\n" for cell in table.css(_LINE_CELLS)]:
            listings.append(elements.create("pre", *lines))
            table.replace_with(listings[-1], move=True)
    for area in elements.tagged("textarea"):
        if ("readonly" in area.attrs or "code" in class_of(area)) and "\n" in area.text().strip():
            listings.append(elements.create("pre", area.text()))
            area.insert_before(listings[-1], move=True)
    editors = filter(None, (line.parent for line in elements.of_class(_EDITOR_LINES)))
    for node in dict.fromkeys((*styled, *editors, *elements.tagged("xmp", "listing"))):
        if node.tag != "pre" and not node.css_first("pre") and not enclosing(node, ("pre",)):
            listings.append(elements.wrap_contents(node, "pre"))
    for code in elements.tagged("code"):
        if _stands_alone(code) and (code.css_first("br") or "\n" in code.text().strip()):
            listings.append(elements.create("pre"))
            code.insert_before(listings[-1], move=True)
            listings[-1].insert_child(code, move=True)
    return listings


def _stands_alone(code: LexborNode) -> bool:
    if code.parent is None or code.parent.tag not in _HOLDS_LISTINGS:
        return False
    return all(
        side is None or side.is_empty_text_node or side.tag in BLOCK_LEVEL
        for side in (code.prev, code.next)
    )


def write_signatures(elements: Elements) -> None:
    """Writes signatures as code.

    Generators set each part of a signature in a style of its own. As code, it is exact.
    """
    named = {node for node in elements.of_class(_SIGNATURES) if _is_signature(node)}
    parts = elements.of_class({"descname", "sig-name"})
    named.update(filter(None, (enclosing(part, ("dt",)) for part in parts)))
    for node in (*named, *(t for t in elements.tagged("dt") if t not in named and _is_call(t))):
        if not node.css_first("pre, table") and not enclosing(node, ("pre", "code")):
            _as_code(elements, node)


def _is_signature(node: LexborNode) -> bool:
    """Whether it is a function's signature, and not what a forum's member puts under a post."""
    text = " ".join(node.text().split())
    if len(text) > _LONGEST_SIGNATURE:
        return False
    is_doubtful = node.tag != "dt" and not {"sig", "signature"}.isdisjoint(class_of(node).split())
    return not is_doubtful or bool(_CALL.fullmatch(text))


def _is_call(term: LexborNode) -> bool:
    text = term.text()
    if "(" not in text or len(text) > _LONGEST_SIGNATURE:
        return False
    return bool(_CALL.fullmatch(" ".join(text.split())))


def _as_code(elements: Elements, node: LexborNode) -> None:
    """Rewrites an element as one code span a line.

    The ids inside it stay, and so does a link to the source.
    """
    lines, after = [""], []
    pending = [*reversed(list(node.iter(include_text=True)))]
    names = [name for inner in node.css("[id], a[name]") if (name := anchor_of(inner))]
    while pending:
        inner = pending.pop()
        if inner.tag == "a" and inner.text(strip=True) == "[source]":
            after.append(inner)
        elif inner.is_text_node:
            lines[-1] += inner.text_content or ""
        elif inner.tag not in WITHOUT_PROSE:
            if inner.tag in ("br", "p"):
                lines.append("")
            elif inner.tag in BLOCK_LEVEL:
                lines[-1] += " "
            pending += reversed(list(inner.iter(include_text=True)))
    clear(node)
    for name in names:
        node.insert_child(elements.create("span", id=name), move=True)
    for number, line in enumerate(filter(str.strip, lines)):
        if number:
            node.insert_child(elements.create("br"), move=True)
        node.insert_child(elements.create("code", " ".join(line.split())), move=True)
    for link in after:
        node.insert_child(elements.create("span", " ", link), move=True)
