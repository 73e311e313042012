"""A page's links: their targets, their list, the next page, and the marks that call notes."""

import re
from collections.abc import Container, Iterable, Iterator
from itertools import islice
from typing import Literal
from urllib.parse import urljoin, urlsplit

from selectolax.lexbor import LexborNode

from local_websearch import Link
from local_websearch_plugins.html.nodes import (
    WRAPPERS,
    Elements,
    ancestors,
    class_of,
    element_before,
    enclosing,
    short_text,
)

_SCHEMES = ("http://", "https://", "mailto:", "tel:", "ftp://")
_BREAKS = re.compile(r"[\t\r\n]")
_UNSAFE = re.compile(r"[\x00-\x20<>()\\|`]")
_PARENTHESISED = re.compile(r"[^()]*+(?:\([^()]*+\)[^()]*+)*+")
_PLAIN_PATH = re.compile(r"((?:\.\./)*+)((?:\w[\w.-]*+/)*+\w[\w.-]*+)")
_LONGEST = 8192
"""Common servers refuse a longer address."""
_LAZY_SOURCE = re.compile(r"data-(?:[\w-]*src(?:set)?|original|lazy|url|image)")
PLACEHOLDER = re.compile(r"placeholder|loading|spinner|blank|spacer|pixel|lazy", re.IGNORECASE)
_BUDGET = 15_000_000
"""Characters of targets on one page, or a long base would be multiplied by every link."""

_Relation = Literal["next", "previous"]

_NEXT = (
    "next|older (?:posts|entries)|weiter|nächste|suivante?|siguiente|successiva|próxim[ao]"
    "|volgende|sonraki|далее|следующая|次へ|次のページ|下一页|下一頁|다음"
)
_PREVIOUS = (
    "prev(?:ious)?|newer (?:posts|entries)|zurück|vorherige|précédente?|anterior|precedente"
    "|vorige|önceki|назад|предыдущая|前へ|前のページ|上一页|上一頁|이전"
)
_PAGE = "page|seite|página|pagina|sayfa|страница"
_WORDED = re.compile(
    rf"\W*+(?:(?:{_PAGE}) )?(?:(?P<next>{_NEXT})|{_PREVIOUS})"
    rf"(?: (?:{_PAGE}|chapter|topic|section|part|lesson))?(?:\W*+$|: )",
    re.IGNORECASE,
)
_OPENINGS = frozenset(word[:3] for word in f"{_NEXT}|{_PREVIOUS}|{_PAGE}".split("|"))
_CLASSED = re.compile(r"(?<![a-z])(?:(?P<next>next)|prev(?:ious)?)(?![a-z]|-?js)")
_RELATIONS: dict[str, _Relation] = {"next": "next", "prev": "previous", "previous": "previous"}
_NAMES_PAGE = re.compile(rf"\b(?:{_PAGE}|part|continued?)\b|ページ|页|頁", re.IGNORECASE)
_GOES_ON = re.compile(r"[Cc]ontinue|(?:[Pp]age|[Pp]art) \d|(?:Load|Show) more")
_PAGE_NUMBER = re.compile(
    r"(?:[/?&;_-](?:(pages?|paged|pg|part|seite|start|offset)|p)[/=_-]?|[/_,-]|(?<=[a-z]))(\d{1,4})"
    r"(?=(?:\.\w+)?/?(?:[?&]|$))"
)
_PAGE_ENDING = re.compile(r"(?:/index)?\.\w{3,5}$|[/?&]")
_MOST_PARTS = 20
"""An article is not cut into more pages than this."""
_LONGEST_TEXT = 200
"""A link may wrap a whole card. Its headline comes first."""

MARK = re.compile(r"(?i)[\[(]?(?:(?:note ?)?\d{1,3}|[a-z]|[ivx]{2,4}|[*†‡§⊕¹²³⁰⁴-⁹]{1,3})[\]).]?")
"""The text of a mark."""
_NOTE_NAME = re.compile(
    r"(?:foot|end|side|margin)[-_]?note|(?<![a-z])(?:fn|ftn|notes?|annotation)(?![a-z])"
)
_CALLS = ("href", "aria-describedby", "aria-details", "data-footnote", "data-note", "data-id")
_CALLERS = 'a[href^="#"], [aria-describedby], [aria-details], [data-footnote], [data-note]'
_INLINE = ("a", "abbr", "button", "cite", "label", "small", "span", "sup")
_POPUP_NAME = re.compile(r"pop-?(?:up|over)|tool-?tip|citation|(?<![a-z])ref(?![a-z])")
_CONTROLS = ("a", "button", "label", "sup")


class Links:
    """Makes targets absolute, except that one on the same page is only its `#fragment`."""

    def __init__(self, url: str, base: str | None) -> None:
        self._page = url.partition("#")[0]
        declared = _join(self._page, base.strip()) if base and len(base) <= _LONGEST else ""
        self._base = declared if declared.startswith(("http://", "https://")) else self._page
        self._origin = "{}://{}".format(*urlsplit(self._base))
        # Only a local page may lead to other files.
        self._schemes = (*_SCHEMES, "file://") if self._base.startswith("file:") else _SCHEMES
        self._resolved: dict[str, str] = {}
        self._spent = 0

    def target(self, href: str | None) -> str:
        """Resolves a link. It is empty if it cannot be followed, as `javascript:` cannot."""
        if not href or len(href) > _LONGEST or self._spent > _BUDGET:
            return ""
        plain = href if href.isprintable() else _BREAKS.sub("", href)
        path, _, fragment = plain.strip().partition("#")
        if (url := self._resolved.get(path)) is None:
            url = self._resolved[path] = self._absolute(path)
        if url == self._page and (fragment or not path):
            url = ""
        elif not url[:8].lower().startswith(self._schemes):
            return ""
        self._spent += len(url) + len(fragment)
        return _quote(f"{url}#{fragment}" if fragment else url)

    def image(self, node: LexborNode) -> str:
        """Finds a picture's address.

        Lazy loaders put a placeholder in `src`, and the picture in an attribute of their own.
        """
        return next(filter(None, map(self.target, _sources(node))), "")

    def rebased(self, href: str) -> str:
        """A link that still leads to its target when it is resolved against the page's address."""
        if self._base != self._page or not href.startswith(("/", "#", "http")):
            is_path = self._base == self._page and ":" not in href
            return href.strip() if is_path else self.target(href)
        return href

    def _absolute(self, path: str) -> str:
        if path.startswith(_SCHEMES):
            return path
        if path.startswith("/") and not path.startswith("//") and "/." not in path:
            return self._origin + path
        if plain := _PLAIN_PATH.fullmatch(path):  # `urljoin` is slow, so it only finds the folder.
            if (folder := self._resolved.get(up := plain[1] or "./")) is None:
                folder = self._resolved[up] = _join(self._base, up)
            return folder + plain[2]
        return _join(self._base, path)


def _sources(image: LexborNode) -> Iterator[str | None]:
    attributes = image.attributes
    for name in (*sorted(filter(_LAZY_SOURCE.fullmatch, attributes), key=len), "src", "srcset"):
        value = (attributes.get(name) or "").strip()
        if name in ("src", "srcset") or "." in value or "/" in value:  # Not `data-lazy="true"`.
            is_stand_in = name == "src" and "srcset" in attributes and PLACEHOLDER.search(value)
            yield None if is_stand_in else _first_of(value) if name.endswith("set") else value
    if image.parent is not None and image.parent.tag == "picture":
        for source in image.parent.css("source"):
            yield _first_of(source.attrs.get("data-srcset") or source.attrs.get("srcset") or "")


def _first_of(candidates: str) -> str:
    return next(iter(candidates.split()), "").rstrip(",")


def _join(base: str, path: str) -> str:
    try:
        return urljoin(base, path).partition("#")[0]
    except ValueError:
        return "invalid:"


def _quote(url: str) -> str:
    """Percent-encode what would end a Markdown link or a table cell early."""
    if not _UNSAFE.search(url):
        return url
    spared = "()" if _PARENTHESISED.fullmatch(url) else ""
    return _UNSAFE.sub(lambda m: m[0] if m[0] in spared else f"%{ord(m[0]):02X}", url)


def list_links(elements: Elements, links: Links) -> tuple[Link, ...]:
    """Lists each target once, under its first name."""
    texts: dict[str, str] = {}
    relations: dict[str, _Relation] = {}
    declared = ((node, node.attrs.get("rel")) for node in elements.tagged("link"))
    in_head = [(n, n.attrs.get("href") or "#", rel) for n, rel in declared if rel in _RELATIONS]
    for node, href, rel in elements.links + in_head:
        if href == "#":
            continue
        text = " ".join(node.text().split())[:_LONGEST_TEXT]
        if not text and not texts.get(href):
            text = _name(node)
        # The first letters spare most links the pattern.
        may_relate = rel or len(text) < 3 or text.lstrip("«‹<←⟵ ")[:3].lower() in _OPENINGS
        if may_relate and (relation := _relation(node, text, rel or "")):
            relations.setdefault(href, relation)
        if (text or href in relations) and not texts.get(href):
            texts[href] = text
    return tuple(
        [
            Link(text=text, url=url, relation=relations.get(href))
            for href, text in texts.items()
            if (url := links.rebased(href))
        ]
    )


def _name(link: LexborNode) -> str:
    name = link.attrs.get("aria-label") or link.attrs.get("title")
    if not name and link.first_child and (image := link.css_first("img")):
        name = image.attrs.get("alt")
    return " ".join((name or "").split())[:_LONGEST_TEXT]


def _relation(link: LexborNode, text: str, rel: str) -> _Relation | None:
    for name in rel.lower().split():
        if name in _RELATIONS:
            return _RELATIONS[name]
    found = _WORDED.match(text)
    if not found and len(text) < 3 and not text.isalnum():  # An arrow.
        found = _CLASSED.search(f"{class_of(link)} {class_of(link.parent or link)}".lower())
        if not found and text in ("›", "‹"):  # The doubled ones lead to the last and the first.
            return "next" if text == "›" else "previous"
    return None if not found else "next" if found["next"] else "previous"


def next_page(found: tuple[Link, ...], url: str, links: Links) -> str:
    """The address at which this same text or list goes on. The next post or chapter is not one."""
    for link in found:
        is_candidate = link.relation == "next" or link.text == "2" or _GOES_ON.match(link.text)
        if not is_candidate or not (target := links.target(link.url)).startswith("http"):
            continue
        is_paged = _NAMES_PAGE.search(link.text) or link.text.isdecimal()
        if (link.relation and is_paged) or _is_numbered_after(target, url):
            return target
    return ""


def _is_numbered_after(target: str, url: str) -> bool:
    """Whether the target is this address with a page number added, or with a higher one."""
    target, url = (each.partition("#")[0].partition("://")[2] for each in (target, url))
    stem, number, is_named = _split(target)
    if stem == _PAGE_ENDING.sub("", url):
        return number > 1
    own_stem, own, _ = _split(url)
    # Posts are numbered too, but seldom so low.
    return stem == own_stem and number > own and (is_named or number <= _MOST_PARTS)


def _split(url: str) -> tuple[str, int, bool]:
    """The address less its page number, the number, and whether a word says that it is one."""
    *_, last = None, *_PAGE_NUMBER.finditer(url)
    if last is None:
        return _PAGE_ENDING.sub("", url), 1, False
    rest = url[: last.start()] + url[last.end() :]
    return _PAGE_ENDING.sub("", rest), int(last[2]), bool(last[1])


def called_notes(
    elements: Elements, closed: list[LexborNode], hidden: Container[LexborNode]
) -> Iterator[LexborNode]:
    """Yields the closed notes that a visible mark opens, and the lists of those."""
    body, linked = elements.body, {href[1:] for _, href, _ in elements.links if href[0] == "#"}
    closed = [node for node in closed if node.is_element_node]
    for node in closed:
        if _is_inside_mark(node, hidden):
            elements.assign(node, "role", "note")
            yield node
    closed = [node for node in closed if node.id in linked or _is_named_as_note(node)]
    if not closed:
        return
    marks = [node for node in body.css(_CALLERS) if _is_mark(node, hidden)]
    called, surely_called = _targets(marks), _targets(filter(_is_surely_mark, marks))
    targets = (node for node in body.css("[id]") if node.id in called) if called else ()
    holders = {each for node in targets for each in (node, *islice(ancestors(node), WRAPPERS))}
    for node in closed:
        is_called = node in holders or follows_mark(node, hidden)
        if (is_called and _is_named_as_note(node)) or node.id in surely_called:
            yield node


def _is_inside_mark(note: LexborNode, hidden: Container[LexborNode]) -> bool:
    """Whether a note shares a wrapper with its mark: `<span>1<span hidden>…</span></span>`."""
    wrapper = note.parent
    if note.tag not in _INLINE or wrapper is None or wrapper.tag not in _INLINE:
        return False
    is_named = wrapper.tag == "sup" or any(
        _is_named_as_note(node) or _POPUP_NAME.search(class_of(node)) for node in (note, wrapper)
    )
    return is_named and bool(MARK.fullmatch(short_text(wrapper, hidden) or ""))


def _targets(marks: Iterable[LexborNode]) -> set[str]:
    return {(mark.attrs.get(name) or "").lstrip("#") for mark in marks for name in _CALLS} - {""}


def _is_surely_mark(mark: LexborNode) -> bool:
    is_raised = enclosing(mark, ("sup",), 1) or mark.css_first("sup")
    return bool(is_raised) or mark.attrs.get("role") == "doc-noteref"


def called_by_controls(elements: Elements) -> set[str]:
    """The ids that are opened by marks other than links."""
    if not [*elements.having("popover"), *elements.having("role", "note", "tooltip")]:
        return set()
    names = (*_CALLS[1:], "popovertarget", "aria-controls")
    controls = elements.body.css(", ".join(f"[{name}]" for name in names))
    marks = (control for control in controls if _is_mark(control, ()))
    return {(mark.attrs.get(name) or "").lstrip("#") for mark in marks for name in names} - {""}


def _is_named_as_note(node: LexborNode) -> bool:
    role = node.attrs.get("role")
    names = f"{class_of(node)} {node.id} {role}".lower()
    may_be = "not" in names or "fn" in names or "ftn" in names  # Spares most the pattern.
    return role == "tooltip" or (may_be and bool(_NOTE_NAME.search(names)))


def _is_mark(node: LexborNode, hidden: Container[LexborNode]) -> bool:
    if not MARK.fullmatch(short_text(node) or "") and node.attrs.get("role") != "doc-noteref":
        return False
    return not any(each in hidden for each in (node, *ancestors(node)))


def follows_mark(note: LexborNode, hidden: Container[LexborNode]) -> bool:
    """Whether a note within a line comes right after its control, and so needs no id."""
    before = element_before(note)
    if before is not None and before.tag == "input":
        before = element_before(before)
    if note.tag != "span" or before is None or before.tag not in _CONTROLS:
        return False
    return _is_mark(before, hidden) or (before.tag == "label" and "for" in before.attrs)
