"""Reads text out of a service's HTML or XML."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from local_websearch import UnrecognisedError

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

    from bs4 import Tag

_BREAKS = frozenset({"br", "div", "p", "li", "pre", "tr", "td", "h1", "h2", "h3", "blockquote"})
_SURROGATE = re.compile("[\ud800-\udfff]")
_SNIPPET_CHARACTERS = 280  # Leaves room for the facts after it within the 400 that the host keeps.


def parse_strict_xml(body: bytes) -> Element:
    """For a document that must be whole. Names lose their namespaces."""
    from xml.etree.ElementTree import ParseError, fromstring

    try:
        root = fromstring(body.lstrip())
    except (ParseError, LookupError, ValueError) as error:
        raise UnrecognisedError("the reply is not XML, or is cut short") from error
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        element.attrib = {name.rpartition("}")[2]: value for name, value in element.items()}
    return root


def parse_html(markup: str) -> Tag:
    from bs4 import BeautifulSoup

    # An API that cuts a snippet within an emoji leaves half of it, which the parser refuses.
    markup = _SURROGATE.sub("\ufffd", markup)
    # After a doctype, nothing is taken for XML, a URL or a file name, which draws warnings.
    return BeautifulSoup(f"<!doctype html>{markup}", "lxml")


def parse_xml(body: bytes) -> Tag:
    from bs4 import BeautifulSoup, ParserRejectedMarkup

    try:
        return BeautifulSoup(body, "xml")
    except ParserRejectedMarkup as error:
        raise UnrecognisedError("the reply is not XML") from error


def text_of(element: Tag | None) -> str:
    """The text that a reader sees, on one line. Highlighting does not split a word."""
    from bs4.element import NavigableString

    pieces = []
    for node in element.descendants if element else ():
        if any(getattr(each, "name", None) in _BREAKS for each in (node, node.previous_sibling)):
            pieces.append(" ")
        if type(node) is NavigableString:  # Comments, scripts and styles are subclasses.
            pieces.append(node)
    return " ".join("".join(pieces).split())


def first_text(element: Tag, *selectors: str) -> str:
    """The text of the first selector that finds any."""
    found = (text_of(match) for selector in selectors for match in element.select(selector))
    return next(filter(None, found), "")


def plain(fragment: str) -> str:
    """The text of a piece of HTML."""
    return text_of(parse_html(f"<body>{fragment}"))


def shorten(text: str) -> str:
    """Cut an abstract or a post to the length of a snippet."""
    if len(text) <= _SNIPPET_CHARACTERS:
        return text
    cut = text[:_SNIPPET_CHARACTERS]
    return f"{cut.rpartition(' ')[0] or cut} …"


def href_of(link: Tag | None) -> str:
    return str(link.get("href", "")).strip() if link else ""
