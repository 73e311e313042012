"""Writes the text of one block as Markdown: a line with its links and marks, or a listing.

The reader is a model, so prose stays as it was written (`__init__`, `a<b`, `2 * 3`). Only what
would pass for a heading, a fence, a link, a code span or a pair of asterisks is escaped.
"""

import re
from dataclasses import dataclass
from itertools import accumulate, groupby

from selectolax.lexbor import LexborNode

from local_websearch_plugins.html.blocks import (
    BREAK,
    CODE,
    CONTROL,
    EMPHASIS,
    FORMULA,
    IMAGE,
    LINK,
    STRONG,
    STRUCK,
    Layout,
)
from local_websearch_plugins.html.links import Links
from local_websearch_plugins.html.nodes import (
    BLOCK_LEVEL,
    EMBED_KINDS,
    WITHOUT_PROSE,
    WRAPPERS,
    anchor_of,
)
from local_websearch_plugins.shared.markdown import code_span

EMPHASES = STRONG | EMPHASIS
_WRITTEN = EMPHASES | STRUCK | CODE | FORMULA | CONTROL | IMAGE | -LINK
_UNSPACED = "\u2e80-\ud7af\uff00-\uffef"
_BETWEEN_WORDS_BEFORE = re.compile(rf"""(?:^|[\s—{_UNSPACED}])[(\["'“‘„«¿¡]*+$""")
_BETWEEN_WORDS_AFTER = re.compile(rf"""(?:['’]s)?[.,;:!?)\]"'”’“»…]*+(?:$|[\s—{_UNSPACED}])""")
_WITHOUT_SPACES = "\u3001-\u30ff\u3400-\u9fff\uff01-\uff9f\U00020000-\U0003ffff"
"""Chinese and Japanese. Korean parts its words."""
_WRAPPED = re.compile(rf"(?<=[{_WITHOUT_SPACES}])[ \t\0]*+\n[ \t\n\0]*+(?=[{_WITHOUT_SPACES}])")
_PUNCTUATION_BEFORE = 4
"""More opening brackets and quotation marks than ever stand together, plus the space."""

_Span = tuple[str, int]
"""Text and its style."""

_BLOCK_SYNTAX = re.compile(
    r"(?:[> ]|[-*+] |\d{1,9}[.)] )*+(?=#{1,6}(?: |$)|```[^`]*+`*+$|~~~)|(?=[-=]{3,}+$)"
)
_BRACKET = re.compile(r"(?<!\\)[\[\]]")
_BACKTICKS = re.compile(r"`+")
_TEX = r"(\\\((?:[^\\]++|\\(?![()]))*+\\\)|\\\[(?:[^\\]++|\\(?![\[\]]))*+\\\]|\$\$?[^$]++\$)"
_TEX_OR_LINK = re.compile(rf"{_TEX}|\]\(")
_TEX_OR_MARK = re.compile(rf"{_TEX}|`|(?<! )\*|\*(?! )")
_OPENING_ASTERISK = re.compile(r"\*(?=\w)|(?<![\w*])\*++(?=\S)")
_CLOSING_ASTERISK = re.compile(r"(?<=\w)\*|(?<=[^\s*])\*++(?!\w)")
_BEFORE_ADDRESS = re.compile(r"\]\((?=[^()]*?[/:.#?])")
_LONGEST_ALT = 300
"""Two or three sentences. A person never sees alt text, so no more of it is passed on."""

_LINE_MAKERS = BLOCK_LEVEL - {"td", "th"}
_NEEDS_WALK = (
    "br, div, p, tr, li, svg, script, style, textarea, code + code, [id], a[name], [class*=line i],"
    "[data-line], [data-line-number], [data-diff]"
)
_LINE_CLASS = re.compile(r"(?:^|\s)(?:\S*[-_]|code|token)?line(?:$|\s|_\w)", re.IGNORECASE)
_LANGUAGE = re.compile(
    r"(?:^|\s)(?:language-|lang-|highlight-(?:source-|text-)?|brush: ?|sourceCode |hljs |src-)"
    r"(?!hljs|language-|lang-)([\w+#.-]{1,30})"
)
_LANGUAGE_NAME = re.compile(r"[\w+#.-]{1,30}")
_NO_LANGUAGE = frozenset({"default", "none", "nohighlight", "plain", "plaintext", "undefined"})


class Inline:
    def __init__(self, layout: Layout, links: Links) -> None:
        self._layout = layout
        self._links = links
        self._texts, self._styles = layout.run_text, layout.run_style
        self._escapes_marks = False

    def line(self, start: int, end: int, *, without: int = 0) -> str:
        """Writes the runs from `start` up to `end`, leaving out the styles in `without`."""
        is_one = end - start == 1
        text = self._texts[start] if is_one else "".join(self._texts[start:end])
        if "\n" in text and not text.isascii():
            text = self._unwrap(start, end)
        self._escapes_marks = ("*" in text or "`" in text) and self._pairs_marks(start, end)
        if is_one and not (style := self._styles[start]) & (LINK - 1):
            text = self._literal(" ".join(text.split()), 0)
            return self._linked(text, style // LINK) if style else text
        spans = self._spans(start, end, _WRITTEN & ~without)
        if len(spans) == 1 and not spans[0][1] & (EMPHASES | STRUCK):
            text, style = spans[0]
            return " ".join(self._linked(self._literal(text, style), style // LINK).split())
        pieces = [""]
        for number, linked in groupby(spans, _link_of):
            text = self._linked(self._marked(list(linked)), number)
            if text[:1] == "[" and pieces[-1][-1:] == "!":  # Together they would make an image.
                pieces[-1] = pieces[-1][:-1] + r"\!"
            pieces.append(text)
        return " ".join("".join(pieces).split())

    def _unwrap(self, start: int, end: int) -> str:
        """Joins the source's lines where a script without spaces is wrapped. Returns the text."""
        runs = zip(self._texts[start:end], self._styles[start:end], strict=True)
        # The parser lets no NUL through, so one can part the runs.
        text = "\0".join(" " if style & BREAK else text for text, style in runs)
        text = _WRAPPED.sub(lambda found: "\0" * found[0].count("\0"), text)
        self._texts[start:end] = text.split("\0")
        return text.replace("\0", "")

    def _pairs_marks(self, start: int, end: int) -> bool:
        styles = self._styles[start:end]
        runs = zip(self._texts[start:end], styles, strict=True)
        prose = "".join("'" if style & (CODE | FORMULA) else text for text, style in runs)
        has_code = "`" in prose and any(style & CODE for style in styles)
        return pairs_marks(prose, has_code=has_code)

    def _spans(self, start: int, end: int, shown: int) -> list[_Span]:
        """Joins neighbours of one style. Code is one span, whatever is marked up inside it."""
        spans: list[_Span] = []
        pieces: list[str] = []
        current = 0
        for run in range(start, end):
            style = self._styles[run] & shown
            if style & IMAGE:
                text = write_image(self._layout.images[run], self._links)
            else:
                text = self._texts[run]
            if style & current & CODE and not (style ^ current) & (STRUCK | IMAGE | FORMULA):
                current = current & style & (LINK - 1) | (current & -LINK or style & -LINK)
            elif style != current:
                if pieces:
                    spans.append(("".join(pieces), current))
                pieces, current = [], style
            pieces.append(text)
        spans.append(("".join(pieces), current))
        return [span for span in spans if span[0]]

    def _linked(self, text: str, number: int) -> str:
        if not number or not (label := text.strip()):
            return text
        target = self._links.target(self._layout.links[number - 1])
        return _wrapped(text, write_link(label, target)) if target else text

    def _literal(self, text: str, style: int) -> str:
        if style & (IMAGE | FORMULA):
            return text
        if style & CODE and (code := text.strip()):
            return _wrapped(text, code_span(code))
        return escape_text(escape_marks(text) if self._escapes_marks else text)

    def _marked(self, spans: list[_Span]) -> str:
        if len(spans) == 1 and not spans[0][1] & (EMPHASES | STRUCK | CONTROL):
            return self._literal(*spans[0])
        pieces: list[str] = []
        marks = []
        for (mark, style), alike in groupby(spans, _marks_of):
            text = "".join([self._literal(*span) for span in alike])
            if style & STRUCK and (words := text.strip()):
                # Unlike emphasis it cannot be left out, so `was~~$9~~` gets a space.
                gap = "" if _can_meet("".join(pieces[-1:])[-1:], words[0]) else " "
                text = _wrapped(text, f"{gap}~~{words}~~")
            pieces.append(f" {text} " if style & CONTROL else text)
            marks.append(mark if text.strip() else "")
        # Beside the page's own asterisks, ours could not be told from them.
        if any(marks) and not any("*" in text for text, style in spans if not style & CODE):
            _emphasise(pieces, marks)
        return "".join(pieces)


def _link_of(span: _Span) -> int:
    return span[1] // LINK


def _marks_of(span: _Span) -> tuple[str, int]:
    """Returns a span's emphasis mark, and the styles that are written apart from it.

    Bold italics are only bold: marks that meet are easily misread.
    """
    style = span[1]
    return "**" if style & STRONG else "*" if style & EMPHASIS else "", style & (STRUCK | CONTROL)


def _emphasise(pieces: list[str], marks: list[str]) -> None:
    """Puts emphasis marks around the pieces.

    A mark that would fall inside a word, as in `hex(*X*)`, is left out of the whole line.
    """
    unsafe = {mark for n, mark in enumerate(marks) if mark and not _stands_free(pieces, marks, n)}
    for n, mark in enumerate(marks):
        if mark and mark not in unsafe and any(map(str.isalnum, words := pieces[n].strip())):
            pieces[n] = _wrapped(pieces[n], f"{mark}{words}{mark}")


def _stands_free(pieces: list[str], marks: list[str], n: int) -> bool:
    text = pieces[n]
    if text.rstrip().endswith("\\"):
        return False
    if n and not text[0].isspace():
        before = pieces[n - 1][-_PUNCTUATION_BEFORE:]
        if not _BETWEEN_WORDS_BEFORE.search(before) or not _can_meet(before[-1:], text[0]):
            return False
        if marks[n - 1] and not before[-1].isspace():
            return False
    if n + 1 < len(pieces) and not text[-1].isspace():
        after = pieces[n + 1]
        if marks[n + 1] and not after[0].isspace():
            return False
        return bool(_BETWEEN_WORDS_AFTER.match(after)) and _can_meet(after[:1], text[-1])
    return True


def _can_meet(outside: str, inside: str) -> bool:
    """Whether a mark may stand between two characters.

    Markdown takes no mark between a letter outside it and punctuation inside.
    """
    return inside.isalnum() or not outside.isalnum()


def _wrapped(text: str, marked: str) -> str:
    """Returns the marked text, with the spaces at its edges outside the marks."""
    return f"{' ' * text[0].isspace()}{marked}{' ' * text[-1].isspace()}"


def escape_text(text: str) -> str:
    return _TEX_OR_LINK.sub(_escaped, text) if "](" in text else text


def pairs_marks(prose: str, *, has_code: bool) -> bool:
    """Whether a line's own asterisks or backticks would be taken for marks, as in `a*b*c`."""
    if "`" in prose and len(_BACKTICKS.findall(prose)) + has_code > 1:
        return True
    opening = _OPENING_ASTERISK.search(prose) if "*" in prose else None
    return bool(opening and _CLOSING_ASTERISK.search(prose, opening.end()))


def escape_marks(text: str) -> str:
    return _TEX_OR_MARK.sub(lambda found: found[1] or f"\\{found[0]}", text)


def _escaped(found: re.Match[str]) -> str:
    """Breaks up a `](`. In TeX a backslash would change the formula, and a space does not."""
    return _BEFORE_ADDRESS.sub("] (", found[1]) if found[1] else r"]\("


def escape_line(line: str) -> str:
    found = None if line[:1].isalpha() else _BLOCK_SYNTAX.match(line)
    return f"{found[0]}\\{line[found.end() :]}" if found else line


def write_link(label: str, target: str) -> str:
    if ("[" in label or "]" in label) and not _is_balanced(label) and "`" not in label:
        label = _BRACKET.sub(r"\\\g<0>", label)
    padding = " " if label.endswith("\\") else ""
    return f"[{label}{padding}]({target})"


def _is_balanced(label: str) -> bool:
    depths = list(accumulate(1 if each == "[" else -1 for each in _BRACKET.findall(label)))
    return not depths or depths[-1] == min(depths) == 0


def write_image(node: LexborNode, links: Links) -> str:
    """Writes an image, or our stand-in for something else that is not text."""
    get = node.attrs.get
    alt = escape_text(" ".join((get("alt") or "").split())[:_LONGEST_ALT])
    if "emoji" in (get("class") or ""):
        return alt
    source = links.image(node)
    if node.tag == "img" and source:
        return "!" + write_link(alt, source)
    kind = get("kind") if get("kind") in EMBED_KINDS else "Image"
    label = f"{kind}: {alt}" if alt else f"{kind}"
    return f" {write_link(label, source)} " if source else f" [{label}] "


@dataclass(frozen=True, slots=True)
class Listing:
    code: str
    language: str
    anchors: list[tuple[str, int]]
    """The ids inside it, each with its line."""


def read_listing(pre: LexborNode) -> Listing:
    text, anchors = _walk(pre) if pre.css_first(_NEEDS_WALK) else (pre.text(), [])
    text = text.replace("\xa0", " ").replace("\r", "").rstrip()
    start = text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1
    skipped = text.count("\n", 0, start)
    anchors = [(name, max(0, line - skipped)) for name, line in anchors]
    return Listing(text[start:], language_of(pre), anchors)


def declare_languages(body: LexborNode) -> None:
    """Give each listing its language in an attribute of its own."""
    for pre in body.css("pre"):
        pre.attrs["data-language"] = language_of(pre)


def _walk(pre: LexborNode) -> tuple[str, list[tuple[str, int]]]:
    pieces, anchors, line = ["\n"], [], 1
    signs: dict[int, str] = {}
    pending: list[LexborNode | None] = [*reversed(list(pre.iter(include_text=True)))]
    while pending:
        node = pending.pop()  # None: the edge of an element that fills its lines.
        if node is None:
            text = "" if pieces[-1].endswith("\n") else "\n"
        elif node.is_element_node and node.tag not in WITHOUT_PROSE:
            own_line = _starts_line(node) and not pieces[-1].endswith("\n")
            text = "\n" if own_line or node.tag == "br" else ""
            if name := anchor_of(node):
                anchors.append((name, line + own_line))
            if sign := node.attrs.get("data-diff"):
                first = line + own_line
                last = first + node.text().rstrip("\n").count("\n")
                signs |= dict.fromkeys(range(first, last + 1), sign)
            if node.tag in _LINE_MAKERS and not _before_newline(node):
                pending.append(None)
            pending.extend(list(node.iter(include_text=True))[::-1])
        else:
            text = node.text_content or ""
        if text:
            pieces.append(text)
            line += text.count("\n")
    return _with_signs("".join(pieces), signs), anchors


def _with_signs(code: str, signs: dict[int, str]) -> str:
    """Puts `+` and `-` before the changed lines of a diff, unless they have them already."""
    lines = code.split("\n")
    changed = {n: sign for n, sign in signs.items() if sign in ("+", "-") and n < len(lines)}
    if all(lines[number].lstrip().startswith(sign) for number, sign in changed.items()):
        return code
    return "\n".join(f"{changed.get(n, ' ')} {line}".rstrip() for n, line in enumerate(lines))


def _starts_line(node: LexborNode) -> bool:
    if node.tag == "code":
        return node.prev is not None and node.prev.tag == "code"
    if node.tag in _LINE_MAKERS:
        return True
    attributes = node.attributes
    if "data-line" in attributes or "data-line-number" in attributes:
        return True
    classes = attributes.get("class") or ""
    return "ine" in classes and bool(_LINE_CLASS.search(classes)) and not _is_token(classes)


def _is_token(classes: str) -> bool:
    """Whether a class that says `line` names a token, such as a comment to the line's end."""
    return "comment" in classes or "new-line" in classes or "no-line" in classes


def _before_newline(node: LexborNode) -> bool:
    return node.next is not None and (node.next.text_content or "").startswith("\n")


def language_of(pre: LexborNode) -> str:
    nodes, wrapper = [pre.css_first("code") or pre, pre], pre.parent
    while wrapper is not None and wrapper.is_element_node and len(nodes) < 2 + WRAPPERS:
        nodes.append(wrapper)
        wrapper = wrapper.parent
    for node in nodes:
        attributes = node.attributes
        named = _LANGUAGE.search(attributes.get("class") or "")
        name = attributes.get("data-language") or attributes.get("data-lang")
        name = name or (named[1] if named else attributes.get("lang") if node is pre else None)
        if name and _LANGUAGE_NAME.fullmatch(name) and node.tag not in ("body", "html"):
            return "" if name.lower() in _NO_LANGUAGE else name.lower()
    return ""
