"""Lists a page's links, and finds the one by which its text goes on."""

import re
from typing import Literal

from selectolax.lexbor import LexborNode

from local_websearch import Link
from local_websearch_plugins.shared.webpage.elements import Elements
from local_websearch_plugins.shared.webpage.links import Links
from local_websearch_plugins.shared.webpage.nodes import class_of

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


def list_links(elements: Elements, links: Links) -> tuple[Link, ...]:
    """Each target once, under its first name."""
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
    """The target is this address with a page number added, or with a higher one."""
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
