"""Decides whether what a site now serves is still the page that the library keeps. Pure.

A site that is down for maintenance, or that wants a sign-in, often answers 200. The signs used here
are structural, so they hold in any language.
"""

import hashlib
import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise
from urllib.parse import urlsplit

from local_websearch import WebPage, page_identity, plain_text, terms

# Shares of the kept text that the new one still has. They are cautious guesses, not measurements.
_NEARLY_ALL, _MOST, _A_TRACE = 0.8, 0.5, 0.2
_COMPARED_CHARACTERS = 200_000  # Of each text's beginning, which takes a tenth of a second.
_NUMBERED = re.compile(r"\b[^\W\d]*+\d\w*+")


@dataclass(frozen=True)
class Change:
    """A kept page, and what its address gives now."""

    old: WebPage
    new: WebPage
    retained: float
    """The share of the old text's pairs of words that the new one has."""
    old_body: bytes
    new_body: bytes
    """Digests that are equal for one notice at any address and time."""

    @property
    def is_evidently_the_page(self) -> bool:
        return self.retained >= _NEARLY_ALL and not self.is_cut_short

    @property
    def is_cut_short(self) -> bool:
        return self.old.complete and not self.new.complete

    @property
    def redirects_away(self) -> bool:
        return page_identity(self.new.final_url) not in map(
            page_identity, (self.old.url, self.old.final_url)
        )


def compare(old: WebPage, new: WebPage) -> Change:
    retained = 1.0
    if old.document.content != new.document.content and (pairs := _word_pairs(old)):
        retained = len(pairs & _word_pairs(new)) / len(pairs)
    return Change(old, new, retained, _body(old), _body(new))


class Replacements:
    """Judges the changes that one reading of a site meets, each in the light of the others."""

    def __init__(self) -> None:
        self._old_bodies: defaultdict[bytes, set[bytes]] = defaultdict(set)
        self._site_is_up = False

    def note(self, change: Change) -> None:
        self._old_bodies[change.new_body].add(change.old_body)
        self._site_is_up |= change.is_evidently_the_page

    def is_notice(self, page: WebPage) -> bool:
        """Whether this text has appeared in place of several different pages."""
        return len(self._old_bodies.get(_body(page), ())) > 1

    def objection(self, change: Change) -> str | None:
        """Why the old page should stay, or None if the new one may replace it."""
        old, new = change.old.document, change.new.document
        if change.retained < _MOST and change.redirects_away:
            return "it now redirects to another page"
        if self.is_notice(change.new):
            return "the site now gives one text at many addresses"
        if change.is_cut_short:
            return "only a part of it could be read this time"
        if change.retained < _MOST and len(new.content) < _MOST * len(old.content):
            return "most of its text is gone"
        if change.retained < _A_TRACE and new.title != old.title and not self._site_is_up:
            return "neither its title nor its text is left"
        return None


def _word_pairs(page: WebPage) -> set[tuple[str, str]]:
    return set(pairwise(["", *terms(plain_text(page.document.content[:_COMPARED_CHARACTERS]))]))


def _body(page: WebPage) -> bytes:
    """A notice often quotes the address, the time or a request's number."""
    text = f"{page.document.title}\n{page.document.content[:_COMPARED_CHARACTERS]}"
    text = _NUMBERED.sub("", text.replace(urlsplit(page.url).path, "/"))
    return hashlib.sha256(text.encode(errors="replace")).digest()
