"""Removes from Markdown what its rendered form would not show, and leaves the rest as written.

markdown-it says which lines are code, HTML or prose. The HTML in them is then judged by the same
rules as a web page, in a skeleton whose nodes point back to their places in the text.
"""

import html
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.common.html_re import close_tag, open_tag
from markdown_it.common.utils import normalizeReference
from markdown_it.token import Token
from selectolax.lexbor import LexborHTMLParser

from local_websearch import Document
from local_websearch_plugins.html.css import StyleSheet
from local_websearch_plugins.html.hidden import find_hidden
from local_websearch_plugins.html.nodes import Elements, check_depth
from local_websearch_plugins.shared.markdown import titled

_LINE_END = re.compile(r"\r\n?|\n")
_CODE_SPAN = r"\\.|(?<!`)(?P<ticks>`++)(?:(?:[^`]++|(?!(?P=ticks)(?!`))`++){0,50}+(?P=ticks))?"
_LINK_TITLE = r"""\]\([^\s()]*+(?P<title>\s++(?:"[^"]*+"|'[^']*+'))\s*+\)"""
_IN_PROSE = (
    rf"{_CODE_SPAN}|{_LINK_TITLE}|(?P<comment><!-?-->|<!--(?:(?!<!--).)*?-->|<[?!][^<>]*+>)"
    rf"|(?P<tag>{open_tag}|{close_tag})"
)
_LOOSE_TAG = r"""(?P<tag></?[a-zA-Z][\w.:-]*+(?=[\s/>])(?:=\s*+"[^"]*+"|=\s*+'[^']*+'|[^<>])*+>)"""
_IN_HTML = rf"(?P<opening><!--)|(?P<comment><[?!][^<>]*+>)|{_LOOSE_TAG}"
_IN_MDX = (
    r"^[ \t]*+(?P<fence>`{3,}+|~{3,}+)[^`\n]*+\n.*?(?:^[ \t]*+(?P=fence)|\Z)"
    rf"|{_CODE_SPAN}|{_LINK_TITLE}|{_LOOSE_TAG}"
    r"|(?P<comment>\{\s*+/\*(?:(?!/\*).)*?\*/\s*+\}|<!--(?:(?!<!--).)*?-->)"
)
_MARKUP = {
    kind: re.compile(pattern, re.DOTALL | re.MULTILINE)
    for kind, pattern in (("prose", _IN_PROSE), ("html", _IN_HTML), ("mdx", _IN_MDX))
}
_OPENS_MDX = re.compile(r"\s*+(?:<[A-Z][a-z][\w.]*+[\s/>]|\{\s*+/\*)")
_JSX_STYLE = re.compile(r"style=\{\{([^{}]*+)\}\}")
_TAG_NAME = re.compile(r"</?([\w.:-]++)")
_ATTRIBUTE = re.compile(r"""(?<!\s)\s++([\w:-]++)\s*+=\s*+("[^"]*+"|'[^']*+')""")
_SHOWN_ATTRIBUTES = frozenset({"alt", "class", "classname", "href", "src", "style"})
_SENTENCE = re.compile(r"(?:\b[^\W\d]{2,}+[,.:;!?]?\s++){3}[^\W\d]{2}")
"""Four words in a row: more than a tooltip's name for its link."""
_LABEL = re.compile(r"\[([^\[\]]{1,999}+)\]")
_MAY_HIDE = re.compile(
    r"hidden|style|class|popover|dialog|script|template|<no|<iframe", re.IGNORECASE
)
_NEVER_SHOWN = frozenset({"iframe", "noembed", "noframes", "noscript", "script", "style"})
_TAKES_ALL_AS_TEXT = frozenset({"frameset", "plaintext", "select", "textarea", "title", "xmp"})
"""These would swallow the skeleton's marks, and hide nothing."""
_CONTAINERS = frozenset({"blockquote", "li", "ol", "ul"})
_PLACE = "data-place"
_REST_OF_LINE = re.compile(r"[ \t]*+(?:\r\n?|\n|\Z)")

_MUCH_HIDDEN = 300
"""Characters. Less is a linter's switch or the marks around a generated list, and needs no note."""
HIDDEN_NOTE = "Comments and hidden text are left out; mode=raw has them."

_Span = tuple[int, int]


class _Piece(NamedTuple):
    kind: Literal["text", "tag", "unseen", "definition", "structure"]
    start: int
    end: int
    name: str = ""
    """A definition's label, or the tag that Markdown's own structure stands for."""


def read_markdown(text: str, *, fallback_title: str, may_be_mdx: bool = False) -> Document:
    """Makes a document of Markdown that someone else wrote, less what a renderer would hide."""
    content = visible_markdown(text, may_be_mdx=may_be_mdx)
    notes = (HIDDEN_NOTE,) if len(text) - len(content) > _MUCH_HIDDEN else ()
    return replace(titled(content, fallback_title=fallback_title), notes=notes)


def visible_markdown(text: str, *, may_be_mdx: bool = False) -> str:
    """Returns the text without comments, hidden elements and unused link definitions.

    `may_be_mdx` is for a file whose renderer is unknown. If it uses components, it is read as MDX,
    in which indentation makes no code and a fence may stand right inside a tag.
    """
    if not any(sign in text for sign in ("<", "]:", "/*", '")', "')")):
        return text
    blocks = _blocks(text, is_mdx=False)
    openings = (block.content for block in blocks if block.type in ("html_block", "inline"))
    if is_mdx := may_be_mdx and any(map(_OPENS_MDX.match, openings)):
        blocks = _blocks(text, is_mdx=True)
    pieces = list(_pieces(text, blocks, is_mdx=is_mdx))
    unseen = [(piece.start, piece.end) for piece in pieces if piece.kind == "unseen"]
    unseen += _unused_definitions(text, pieces)
    unseen += _prose_in_attributes(text, pieces)
    unseen += _hidden_elements(text, pieces, is_mdx=is_mdx)
    return _without(text, unseen)


def _blocks(text: str, *, is_mdx: bool) -> list[Token]:
    parser = MarkdownIt("commonmark", {"inline_definitions": True}).enable("table")
    return parser.disable(["inline", "text_join", *(["code"] if is_mdx else [])]).parse(text)


def _pieces(text: str, blocks: list[Token], *, is_mdx: bool) -> Iterator[_Piece]:
    """Cuts the whole text into tags, comments and what lies between them, in order."""
    lines = [0, *(end.end() for end in _LINE_END.finditer(text)), len(text)]
    prose, markup = ("mdx", "mdx") if is_mdx else ("prose", "html")
    done = 0
    for block in blocks:
        if block.tag in _CONTAINERS:
            yield _Piece(
                "structure", done, done, f"<{'/' if block.nesting < 0 else ''}{block.tag}>"
            )
        if not block.map or block.nesting or lines[block.map[1]] <= done:
            continue
        start, end = max(done, lines[block.map[0]]), lines[block.map[1]]
        # Between blocks are blank lines, rules, and whatever is nested too deeply for the parser.
        found = list(_scan(text, done, start, prose))
        if block.type == "html_block":
            found += _scan(text, start, end, markup)
        elif block.type == "inline":
            found.append(_Piece("structure", start, start, "<p>"))
            found += _scan(text, start, end, prose)
            found.append(_Piece("structure", end, end, "</p>"))
        elif block.type == "definition":
            found.append(_Piece("definition", start, end, block.meta["id"]))
        else:
            found.append(_Piece("text", start, end))
        yield from found
        done = found[-1].end
    yield from _scan(text, done, len(text), prose)


def _scan(text: str, start: int, end: int, kind: str) -> Iterator[_Piece]:
    """The pieces of one block. A comment that opens in HTML may run on past the block's end."""
    position = start
    while found := _MARKUP[kind].search(text, position, end):
        position, group = found.end(), found.lastgroup
        if group == "opening":
            closing = text.find("-->", found.start() + len("<!"))
            position = closing + len("-->") if closing >= 0 else len(text)
            piece = _Piece("unseen", found.start(), position)
        elif group == "comment" or (group == "title" and _SENTENCE.search(found[group])):
            piece = _Piece("unseen", *found.span(group))
        elif group == "tag":
            piece = _Piece("tag", *found.span())
        else:
            continue
        if start < piece.start:
            yield _Piece("text", start, piece.start)
        yield piece
        start = piece.end
    if start < end:
        yield _Piece("text", start, end)


def _unused_definitions(text: str, pieces: list[_Piece]) -> list[_Span]:
    """Finds the link definitions that no link uses: `[//]: # (...)` is Markdown's own comment."""
    definitions = [piece for piece in pieces if piece.kind == "definition"]
    if not definitions:
        return []
    shown = "".join(text[p.start : p.end] for p in pieces if p.kind in ("text", "tag"))
    used = set(map(normalizeReference, _LABEL.findall(shown)))
    unused = []
    for definition in definitions:
        if definition.name not in used:
            unused.append((definition.start, definition.end))
        used.discard(definition.name)  # Only the first for a label counts.
    return unused


def _prose_in_attributes(text: str, pieces: list[_Piece]) -> Iterator[_Span]:
    """Finds sentences in attributes. Those of a component, which has a capital, are its content."""
    for piece in pieces:
        if piece.kind == "tag" and not _OPENS_MDX.match(text, piece.start):
            for found in _ATTRIBUTE.finditer(text, piece.start, piece.end):
                if found[1].lower() not in _SHOWN_ATTRIBUTES and _SENTENCE.search(found[2]):
                    yield found.span()


def _hidden_elements(text: str, pieces: list[_Piece], *, is_mdx: bool) -> list[_Span]:
    """Finds the pieces that a browser would put inside something hidden."""
    if not any(p.kind == "tag" and _MAY_HIDE.search(text, p.start, p.end) for p in pieces):
        return []
    skeleton = "".join(_skeleton(text, pieces, is_mdx=is_mdx))
    check_depth(skeleton)
    elements = Elements(LexborHTMLParser(skeleton, scripting=True))
    hidden = find_hidden(elements, StyleSheet(elements))
    shown, pending = set(), [elements.body.first_child]
    while pending:
        if (node := pending.pop()) is None:
            continue
        pending.append(node.next)
        if node.is_comment_node:
            if not (node.next and node.next.is_text_node and node.next in hidden):
                shown.add(node.comment_content)
        elif node.is_element_node:
            if node in hidden or node.tag in _NEVER_SHOWN or node.tag == "template":
                shown.discard(node.attrs.get(_PLACE))
            else:
                pending.append(node.first_child)
    return [
        (piece.start, piece.end)
        for place, piece in enumerate(pieces)
        if piece.kind in ("text", "tag") and str(place) not in shown
    ]


def _skeleton(text: str, pieces: list[_Piece], *, is_mdx: bool) -> Iterator[str]:
    """Writes the pieces as HTML, each after a comment that holds its number."""
    tags = {p: text[p.start : p.end] for p in pieces if p.kind == "tag"}
    last_end = {_name(tag): piece.start for piece, tag in tags.items() if tag[1] == "/"}
    yield "<!doctype html><body>"
    tag = ""
    for place, piece in enumerate(pieces):
        if piece.kind == "structure":
            yield piece.name
        elif piece.kind == "text":
            words = text[piece.start : piece.end]
            is_css = tag.lower().startswith("<style") and last_end.get("style", -1) > piece.start
            yield words if is_css else f"<!--{place}-->{html.escape(words, quote=False)}"
        elif piece.kind == "tag":
            tag, name = tags[piece], _name(tags[piece])
            is_closed = last_end.get(name, -1) >= piece.start
            # Prose names elements, as in "the <dialog> element", and means no more than the word.
            is_word = not is_closed and (tag.lower() == f"<{name}>" or name in _NEVER_SHOWN)
            yield f"<!--{place}-->"
            if tag[1] == "/":
                yield tag
            elif not is_word and name not in _TAKES_ALL_AS_TEXT:
                attributes = _JSX_STYLE.sub(_as_css, tag[len(name) + 1 :])
                yield f'<{name} {_PLACE}="{place}" {attributes}'
                if tag.endswith("/>") and (is_mdx or name in _NEVER_SHOWN):
                    yield f"</{name}>"


def _name(tag: str) -> str:
    found = _TAG_NAME.match(tag)
    return found[1].lower() if found else ""


def _as_css(style: re.Match[str]) -> str:
    """Turns JSX's `style={{fontSize: '0'}}` into `style="font-size: 0"`."""
    declarations = re.sub(r"(?=[A-Z])", "-", re.sub(r"""["']""", "", style[1]))
    return f'style="{declarations.replace(",", ";")}"'


def _adjoins(text: str, span: _Span, start: int) -> bool:
    """Whether `start` is within the span, or after only white space if the span opens a line."""
    opens_line = span[0] == 0 or text[span[0] - 1] in "\r\n"
    return start <= span[1] or (opens_line and text[span[1] : start].isspace())


def _without(text: str, spans: list[_Span]) -> str:
    """Cuts the spans out, with the lines that they leave empty."""
    merged: list[_Span] = []
    for start, end in sorted(spans):
        if merged and _adjoins(text, merged[-1], start):
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    kept, done = [], 0
    for start, end in merged:
        before, done = text[done:start], max(done, end)
        margin = len(before) - len(before.rstrip(" \t"))
        opens_line = start == margin or text[start - margin - 1] in "\r\n"
        ends_line = text[end - 1] in "\r\n"
        rest = _REST_OF_LINE.match(text, done)
        if opens_line and (ends_line or rest):
            before = before.rstrip(" \t")
            done = rest.end() if rest and not ends_line else done
            is_after_gap = start == margin or before.endswith(("\n\n", "\n\r\n"))
            if is_after_gap and (gap := _REST_OF_LINE.match(text, done)):
                done = gap.end()
        elif ends_line:
            # An element that was left open has taken the end of its line with it.
            before += "\n"
        kept.append(before)
    return "".join(kept) + text[done:]
