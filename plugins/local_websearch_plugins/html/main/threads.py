"""Finds the posts of a thread, and who wrote each.

A thread is a row of boxes that look alike and hold most of the kept text, each with an author or a
date beside it. The model only shows which boxes those are: every post is then kept whole, under
its byline, and what surrounds it (a member's rank, a signature, buttons) is left out.
"""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from string import digits

import numpy as np
from selectolax.lexbor import LexborNode

from local_websearch_plugins.html.blocks import CONTROL, Layout
from local_websearch_plugins.html.main.bylines import Byline, Bylines, Span, declared_bylines
from local_websearch_plugins.html.main.measures import Column, Measures, share
from local_websearch_plugins.html.metadata import Metadata
from local_websearch_plugins.html.nodes import ancestors, class_of
from local_websearch_plugins.html.writer import Post

_LOOKS_TRIED = 8
"""A post's text lies in about this many nested boxes."""
_SHARE_OF_BEST = 0.7
"""A box that holds this much of what the post's own box does is its text, less the signature."""
_SIGNED_SHARE = 0.6
"""The others may be by guests, or by members who have left."""
_LEAST_SHARE = 0.05
"""Of the kept text, what must be in the posts. The rest may be one long opening post."""
_MOST_POSTS = 2_000
_SHORT_CONTROL = 25
"""Characters: room for the "Click to expand" under a long quotation."""
_NO_BODY = ("p", "h1", "h2", "h3", "h4", "h5", "h6", "pre", "tr", "tbody", "ul", "ol")
_SIGNATURE = re.compile(r"signature|(?<![a-z])sig(?![a-z])|edit|reaction|like", re.IGNORECASE)
_DEPTH_ATTRIBUTES = ("depth", "data-depth", "data-level", "aria-level", "indent", "data-indent")
_LIST_OF_REPLIES = re.compile(r"^[ou]l |child|nested|indent|sub-?(?:thread|comment)|replies")
_REPLY_SUBJECT = re.compile(r"(?:re|aw|sv|odp|ynt) ?:", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class _Found:
    body: int
    """The box of its text."""
    box: int
    """The largest box around that, which holds no other post's text."""
    blocks: Span
    byline: Byline


def with_posts(
    layout: Layout, page: Measures, kept: Column, metadata: Metadata, title: int, *, is_forum: bool
) -> tuple[Column, list[Post]]:
    """Returns the blocks to keep, and the posts if the page is a thread.

    `is_forum`: its address or its declared type says so. Otherwise its boxes must.
    """
    named = page.within(page.box_has_role("named_comment", "named_reply", "named_thread"))
    kept_length = page.length * kept
    in_named = kept_length[named].sum() / max(1, kept_length.sum())
    if not is_forum and (metadata.subjects or in_named < _LEAST_SHARE):
        return kept, []
    thread = _Thread(layout, page, kept, title if page.is_heading[title] else -1)
    is_thread = is_forum or in_named > 0.5
    if not (found := thread.find(metadata, None if is_thread else named)):
        is_declared = metadata.fields.get("type") in ("DiscussionForumPosting", "QAPage")
        return kept, list(thread.opening_post(len(kept), kept)) if is_declared else []
    kept = thread.blocks_to_keep(found)
    posts = list(thread.opening_post(found[0].blocks.start, kept))
    authors = {each.byline.author for each in found} - {""}
    for each, depth in zip(found, _depths(layout, page, found), strict=True):
        blocks = thread.under_title(each.blocks)
        byline = each.byline if depth else thread.with_parent(each, authors)
        posts.append(Post(*blocks, each.body, each.box, byline.line(), depth))
        posts += thread.comments_under(each, depth + 1, kept)
    return kept, posts


class _Thread:
    def __init__(self, layout: Layout, page: Measures, kept: Column, title: int) -> None:
        self._layout, self._page, self._kept, self._title = layout, page, kept, title
        self._bylines = Bylines(layout, page.text, title)

    @cached_property
    def _copies(self) -> Counter[str]:
        return Counter(self._page.text)

    def find(self, metadata: Metadata, among: Column | None) -> list[_Found]:
        """Tries each look of box as that of the posts' text, `among` these blocks if given."""
        declared = declared_bylines(metadata.things)
        signed: list[tuple[float, float, list[_Found]]] = []
        for covered, bodies in self._candidates(among):
            if signed and covered < _SHARE_OF_BEST * signed[0][0]:
                break
            found = self._read(bodies, declared)
            if len(bodies := self._without_signatures(found)) < len(found):
                found = self._read(bodies, declared)
            if len(found) > 1 and self._are_posts(found):
                signed.append((covered, self._page.box_length[bodies].sum(), found))
        if not signed:
            return []
        most = max(len(found) for _, _, found in signed)
        # Quotations hold less than their posts do, but not every post has one.
        full = (each for each in signed if len(each[2]) >= _SHARE_OF_BEST * most)
        return min(full, key=lambda each: each[1])[2]

    def under_title(self, blocks: Span) -> Span:
        """Returns a post's blocks, less the page's title and whatever is above that."""
        return Span(max(blocks.start, self._title + 1), blocks.end)

    def with_parent(self, post: _Found, authors: set[str]) -> Byline:
        """Returns a post's byline, with the author whom it says that it answers."""
        above = Span(post.blocks.start, self._layout.box_start[post.body])
        return post.byline._replace(replies_to=self._bylines.replies_to(above, authors))

    def _without_signatures(self, found: list[_Found]) -> list[int]:
        """Lists the bodies, less those that nobody signed and that lie where no signed one does."""
        page = self._page
        places = page.box_look[page.box_parent[[each.body for each in found]]].tolist()
        pairs = list(zip(found, places, strict=True))
        usual = {place for each, place in pairs if each.byline.author}
        return [each.body for each, place in pairs if place in usual or each.byline.date]

    def _candidates(self, among: Column | None) -> Iterator[tuple[float, list[int]]]:
        """Yields the boxes of each repeated look, with the kept text in them, most first."""
        page = self._page
        own = page.by_box((page.length - page.linked) * self._kept)
        box_look = _looks(self._layout, page)
        is_named = page.box_has_class | (box_look != page.box_look) | page.box_is("article")
        may_be = is_named & ~page.box_is(*_NO_BODY)
        may_be &= page.box_end > self._title + 1
        if among is not None:
            may_be &= among[page.box_start]
        looks = box_look[may_be]
        repeated = np.bincount(looks, minlength=1) > 1
        held = np.bincount(looks, own[may_be], minlength=1) * repeated
        found = []
        for look in np.argsort(-held, kind="stable")[: 2 * _LOOKS_TRIED].tolist():
            boxes = _outermost(page, np.flatnonzero(may_be & (box_look == look)).tolist())
            covered = float(own[boxes].sum())
            if 1 < len(boxes) <= _MOST_POSTS and covered > _LEAST_SHARE * own[0]:
                found.append((covered, boxes))
        yield from sorted(found, key=lambda each: -each[0])

    def _read(self, bodies: list[int], declared: dict[str, Byline]) -> list[_Found]:
        layout = self._layout
        starts = np.zeros(len(layout.block_box), dtype=int)
        starts[self._page.box_start[bodies]] = 1
        held = self._page.by_box(starts)
        found: list[_Found] = []
        done = 0
        for body in bodies:
            box = body
            while box and held[layout.box_parent[box]] == 1:
                box = layout.box_parent[box]
            text = Span(layout.box_start[body], layout.box_end[body])
            blocks = Span(layout.box_start[box], layout.box_end[box])
            byline = self._bylines.read(blocks, text, box)
            if not (byline.author or byline.date) and found:  # It may stand in a row of its own.
                blocks = Span(done, blocks.end)
                byline = self._bylines.read(blocks, text, box)
            opening = " ".join(self._page.text[text.start : text.end][:4])
            found.append(_Found(body, box, blocks, byline.completed(declared, opening)))
            done = blocks.end
        if len(found) > 1 and found[1].blocks.start < layout.box_start[found[1].box]:
            found[0] = self._with_row_above(found[0], found[1])
        if all(each.byline.votes[:2] in ("", "0 ") for each in found):
            found = [replace(each, byline=each.byline._replace(votes="")) for each in found]
        if sum(each.byline.is_accepted for each in found) > 1:  # A template has the mark on all.
            return [replace(each, byline=each.byline._replace(is_accepted=False)) for each in found]
        return found

    def _with_row_above(self, first: _Found, second: _Found) -> _Found:
        """Looks for the first post's byline as far above it as the second's may be."""
        above = self._layout.box_start[second.box] - second.blocks.start
        blocks = Span(max(0, first.blocks.start - above), first.blocks.end)
        text = Span(self._layout.box_start[first.body], self._layout.box_end[first.body])
        if first.byline.author or first.byline.date:
            return first
        return replace(first, blocks=blocks, byline=self._bylines.read(blocks, text, first.box))

    def _are_posts(self, found: list[_Found]) -> bool:
        """Whether they are signed, and are not teasers, which have titles that lead elsewhere."""
        page, least = self._page, _SIGNED_SHARE * len(found)
        named = sum(bool(each.byline.author) for each in found)
        if named < least:
            return False
        bodies = [each.body for each in found]
        if (page.box_linked[bodies] > 0.6 * page.box_length[bodies]).sum() >= least:
            return False
        return sum(map(self._has_title_link, found)) < least

    def _has_title_link(self, post: _Found) -> bool:
        links = self._layout.box_node[post.box].css(":is(h2, h3, h4) a[href], a[href] :is(h2, h3)")
        texts = (
            link.text(strip=True) for link in links if "#" not in (link.attrs.get("href") or "")
        )
        return any(
            text.count(" ") > 2
            and post.byline.author not in text
            and not _REPLY_SUBJECT.match(text)
            for text in texts
            if text[:1].isalpha() and not self._bylines.is_date(text)
        )

    def blocks_to_keep(self, found: list[_Found]) -> Column:
        """Keeps each post's text whole. Beside it stays only prose that was kept."""
        page, layout = self._page, self._layout
        in_post, in_body = np.zeros((2, len(page.length)), dtype=bool)
        for each in found:
            in_post[slice(*self.under_title(each.blocks))] = True
            in_body[layout.box_start[each.body] : layout.box_end[each.body]] = True
        beside = self._kept & in_post & ~in_body & (page.prose > 0) & ~page.in_furniture
        for block in np.flatnonzero(beside).tolist():
            beside[block] = not self._is_trimming(block, found)
        controls = page.by_block(page.run_length * (page.run_style & CONTROL > 0))
        in_body &= (share(controls, page.length) < 1) | page.is_in("td", "th")
        for block in np.flatnonzero(in_body & (page.length < _SHORT_CONTROL)).tolist():
            in_body[block] = "expand" not in class_of(layout.box_node[page.box[block]])
        between = slice(found[0].blocks.end, found[-1].blocks.start)
        in_post[between] |= ((page.prose == 0) & ~page.is_heading)[between]
        return np.asarray((self._kept & ~in_post) | in_body | beside)

    def _is_trimming(self, block: int, found: list[_Found]) -> bool:
        """Whether prose beside a post's text is its byline, its subject or a signature."""
        post = found[bisect_right(found, block, key=lambda each: each.blocks.end)]
        if block < self._layout.box_start[post.body]:
            return True
        node = self._layout.box_node[self._layout.block_box[block]]
        names = " ".join(map(class_of, (node, *islice(ancestors(node), 2))))
        text = self._page.text[block]
        return (
            bool(_SIGNATURE.search(names))
            or self._bylines.is_date(text)
            or (self._copies[text] > 1)
        )

    def comments_under(self, post: _Found, depth: int, kept: Column) -> Iterator[Post]:
        """Yields the short comments that are listed under a post, and marks their text as kept."""
        layout, page = self._layout, self._page
        after = Span(layout.box_end[post.body], post.blocks.end)
        for item in self._bylines.comments_in(after):
            blocks = Span(layout.box_start[item], layout.box_end[item])
            # A comment may be only a link, or be shorter than its date.
            lengths = (page.length - page.linked / 2)[slice(*blocks)]
            is_date = [self._bylines.is_date(page.text[block]) for block in range(*blocks)]
            longest = blocks.start + int(np.where(is_date, lengths / 10, lengths).argmax())
            box = int(page.box[longest])
            text = Span(longest, longest + 1)
            if layout.box_tag[box] == "p":
                box = layout.box_parent[box]
                text = Span(layout.box_start[box], layout.box_end[box]) if box > item else text
            byline = self._bylines.read(blocks, text, None)
            if byline.author:
                kept[slice(*blocks)] = False
                kept[slice(*text)] = True
                yield Post(*blocks, max(box, item), item, byline.line(), depth)

    def opening_post(self, end: int, kept: Column) -> Iterator[Post]:
        """Yields the post between the title and the replies, if it is marked up unlike them."""
        page = self._page
        prose = np.flatnonzero((kept & (page.prose > 0))[self._title + 1 : end]) + self._title + 1
        if not len(prose):
            return
        text = Span(int(prose[0]), int(prose[-1]) + 1)
        byline = self._bylines.read(Span(max(0, self._title - 4), end), text, None)
        holders = page.box_holds(text.start) & page.box_holds(text.end - 1) & page.box_is("div")
        holders &= (page.box_start > self._title) & (page.box_end <= end)
        body = int(np.flatnonzero(holders)[-1]) if holders.any() else None
        if byline.author:
            yield Post(self._title + 1, end, body, body, byline.line(), 0)


def _looks(layout: Layout, page: Measures) -> Column:
    """Returns each box's look. One with no class may have a numbered id, such as `message_17`."""
    looks: Column = page.box_look.copy()
    first = int(looks.max()) + 1
    stems: dict[str, int] = {}
    for box, name in enumerate(layout.box_id):
        if name and name[-1].isdigit() and not page.box_has_class[box]:
            looks[box] = first + stems.setdefault(name.rstrip(digits), len(stems))
    return looks


def _outermost(page: Measures, boxes: list[int]) -> list[int]:
    found, done = [], 0
    for box in boxes:
        if page.box_start[box] >= done:
            found.append(box)
            done = page.box_end[box]
    return found


def _depths(layout: Layout, page: Measures, found: list[_Found]) -> list[int]:
    """Says how many posts each is a reply under, by its attributes or by the boxes around it."""
    stated = [_stated_depth(layout.box_node[each.box]) for each in found]
    if len(set(stated)) > 1 and None not in stated:
        ranks = {depth: rank for rank, depth in enumerate(sorted(set(filter(None, stated)) | {0}))}
        least = min(ranks[depth or 0] for depth in stated)
        return [ranks[depth or 0] - least for depth in stated]
    depths: list[int] = []
    above: list[tuple[int, list[int]]] = []  # For the posts that it may be under: depth and boxes.
    for each in found:
        chain = _boxes_around(layout, each.body)
        while above and not _is_under(layout, page, chain, above[-1][1]):
            above.pop()
        depths.append(above[-1][0] + 1 if above else 0)
        above.append((depths[-1], chain))
    return depths


def _is_under(layout: Layout, page: Measures, chain: list[int], other: list[int]) -> bool:
    """Whether a post is a reply under another, given the boxes around each.

    A reply is marked up as its parent is, and lies in the parent's own box or in a list after it.
    """
    if len(chain) <= len(other):
        return False
    shared = sum(one == two for one, two in zip(chain, other, strict=False))
    own, theirs = page.box_look[chain].tolist(), page.box_look[other].tolist()
    below = len(other) - shared
    if own[-below:] != theirs[-below:]:
        return False
    box = chain[shared]
    is_list = _LIST_OF_REPLIES.search(f"{layout.box_tag[box]} {class_of(layout.box_node[box])}")
    is_next = page.box_start[box] == page.box_end[other[shared]]
    return own[-below - 1] == theirs[-below - 1] or bool(is_list and is_next)


def _boxes_around(layout: Layout, box: int) -> list[int]:
    """Lists a box and those around it, outermost first."""
    chain = [box]
    while chain[-1]:
        chain.append(layout.box_parent[chain[-1]])
    return chain[::-1]


def _stated_depth(post: LexborNode) -> int | None:
    inner = post.css_first(", ".join(f"[{name}]" for name in _DEPTH_ATTRIBUTES[-2:]))
    for node in (post, *filter(None, [inner]), *islice(ancestors(post), 1)):
        for value in map(node.attrs.get, _DEPTH_ATTRIBUTES):
            if value and value.isdecimal() and len(value) < 4:
                return int(value)
    return None
