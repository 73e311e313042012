"""Reads a post's author, date, votes and accepted mark from what surrounds its text."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from local_websearch import fold
from local_websearch_plugins.html.blocks import LINK, STRONG, Layout
from local_websearch_plugins.html.nodes import ancestors, class_of, short_text
from local_websearch_plugins.html.schema import Thing, short_name
from local_websearch_plugins.shared.dates import MONTH_NUMBERS, written_date

_AUTHORS = (
    "[itemprop~=author], [data-author], [author], [rel~=author], [class*=author i],"
    "a:is([href*='/u'], [href*=user], [href*=member], [href*=profile], [href*='/people'],"
    "[href*='/author'], [href*='/~'], [href*='/@']),"
    "[class*=name i], [class*=poster i], [class*=creator i], [class*=nick i], [class*=user i], .fn"
)
_NAME_CLASS = re.compile(
    r"(?:user|author|member|poster|display|nick|screen|profile)[-_]*(?:name|link)(?![a-z])"
    r"|(?:^| )(?:name|fn|nick|creator|user)(?: |$)"
)
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])")
_AUTHOR_CLASS = re.compile(r"(?:author|poster|creator|[-_]user)(?: |$)")
_PROFILE = re.compile(
    r"/(?:u|users?|members?|profiles?|people|authors?)(?:[/-][^/?#]+){1,2}/?(?:\?|$)|/[~@][^/]+/?$"
    r"|(?:profile|member|user)(?:list)?(?:\.php)?\?|[?&;](?:showuser|action=profile)"
)
_NOT_A_NAME = re.compile(
    r"[\W\d]*+|\w|[\d,.]+k? \w+|(?:by|from|posted|profile|find|view .*)\W*+", re.IGNORECASE
)
_BEFORE_NAME = re.compile(r"^(?:(?:posted |written )?by\b|[-–—@])\W*+", re.IGNORECASE)
_OF_ANOTHER = re.compile(r"edit|quot|reaction|like|mention|reply-?to|parent", re.IGNORECASE)
_REPLYING = re.compile(r"\b(?:replying|replied|in reply|in response) to\b[\s:@]*+", re.IGNORECASE)

_MONTH = r"(?P<month{}>[^\W\d]{{3,12}})\.?"
_TIME = r"(?:,? (?:at |@ ?|- |um |à )?\d\d?:\d\d(?::\d\d)?(?: ?[ap]m)?)?"
_DATE = re.compile(
    rf"(?:(?<!\d)(?:\d{{4}}[-/.年]\d\d?[-/.月]\d\d?日?|\d\d?[-/.]\d\d?[-/.](?:\d{{4}}|\d\d))(?!\d)"
    rf"|\b{_MONTH.format(1)} \d\d?(?:st|nd|rd|th)?,? (?:\d{{4}}|'\d\d)"
    rf"|\b\d\d?(?:st|nd|rd|th|\.)?[- ](?:de )?{_MONTH.format(2)},?[- ](?:de )?\d{{4}}"
    rf"|\b(?:\d+|an?) ?(?:sec|min|h|d|w|mo|y)[a-z]*\.? ago"
    rf"|\b(?:today|yesterday)(?=.{{1,5}}\d:)){_TIME}",
    re.IGNORECASE,
)
_OTHER_DATE = re.compile(r"join|regist|since|edit|modif|last|seit|inscri|updat", re.IGNORECASE)
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_LONGEST_LINE = 200
"""Characters of a block that holds a byline, with a subject and some buttons."""

_VOTES = (
    "[itemprop=upvoteCount], [class*=vote i], [class*=score i], [class*=likes i],"
    "[class*=points i], [class*=like-count i], [score]"
)
_COUNT = re.compile(
    r"(?:score:? ?)?([-−+]?\d[\d,.]{0,8}k?)(?: (?:up)?(vote|like|point)s?)?", re.IGNORECASE
)
_OF_MEMBER = re.compile(r"reput|karma|user|author|member|profile|bounty|down", re.IGNORECASE)
_ACCEPTED = (
    "[itemprop~=acceptedAnswer], [class*=accepted i], [class*=solution i],"
    "[class*=best-answer i], [class*=bestanswer i]"
)
_NOT_ACCEPTED = re.compile(
    r"(?i)(?:un|not|has|can|mark)[-_]*(?:as[-_])?(?:accepted|solution)|resol"
)
_MATCHED_LETTERS = 40
"""Of a post's opening, by which it is found in the declared data."""
_MOST_DECLARED = 2_000
_OF_POST = 5
"""The rank of what the post's own element states in an attribute."""


class Span(NamedTuple):
    """A range of blocks."""

    start: int
    end: int

    def holds(self, other: Span) -> bool:
        return self.start <= other.start and other.end <= self.end


class Byline(NamedTuple):
    author: str = ""
    date: str = ""
    votes: str = ""
    is_accepted: bool = False
    replies_to: str = ""

    def line(self) -> str:
        parent = self.replies_to and f"replying to {self.replies_to}"
        marks = (self.date, parent, self.votes, "accepted answer" if self.is_accepted else "")
        return " · ".join(filter(None, (self.author or "(unnamed)", *marks)))

    def completed(self, declared: dict[str, Byline], text: str) -> Byline:
        """Fills in what is not shown from what is declared of the post with this text."""
        if not declared or not (known := declared.get(_key(text))):
            return self
        # "2 years ago" would be wrong by the time a stored copy is read.
        date = self.date if _YEAR.search(self.date) else known.date or self.date
        accepted = self.is_accepted or known.is_accepted
        return Byline(self.author or known.author, date, self.votes or known.votes, accepted)


def declared_bylines(things: list[Thing]) -> dict[str, Byline]:
    """Returns the bylines that JSON-LD gives, by the opening of each post's text."""
    found: dict[str, Byline] = {}
    pending = [(thing, False) for thing in things]
    for thing, is_accepted in islice(pending, _MOST_DECLARED):
        pending += ((each, True) for each in thing.things("acceptedanswer"))
        pending += ((each, False) for each in thing.things("comment", "suggestedanswer"))
        if key := _key(re.sub(r"<[^<>]*+>", " ", thing.text("text", "articlebody")[:1000])):
            day = written_date(thing.text("datepublished", "datecreated"))
            count = thing.count("upvotecount")
            votes = _counted(str(count), "vote") if count else ""
            found.setdefault(key, Byline(thing.name("author"), str(day or ""), votes, is_accepted))
    return found


def _key(text: str) -> str:
    return re.sub(r"[\W_]+", "", text[:1000].casefold())[:_MATCHED_LETTERS]


def _counted(count: str, noun: str) -> str:
    return f"{count} {noun}{'' if count.lstrip('+-−') == '1' else 's'}"


class _Mark(NamedTuple):
    """An element that may give part of a byline."""

    blocks: Span
    """Those of the box that it is, or is in."""
    rank: int
    value: str
    item: int | None
    """The nearest box around it that is a comment."""


class Bylines:
    """Finds the marks of a whole page once, and then the byline of any range of its blocks."""

    def __init__(self, layout: Layout, texts: list[str], title: int) -> None:
        self._layout, self._texts, self._title = layout, texts, title
        self._box_of = {node.mem_id: box for box, node in enumerate(layout.box_node)}
        self._dates: dict[int, str] = {}

    def read(self, post: Span, text: Span, box: int | None) -> Byline:
        """Reads the byline that is within `post` and outside its `text`."""
        # Under the page's title stand the name and the date of its latest reply, too.
        has_title = post.start <= self._title < text.start
        date, written = self._best(self._times, post, text, nearest=True), self._date(post, text)
        is_same = written_date(written) == written_date(date) is not None
        if not date or is_same or (has_title and box and _YEAR.search(written)):
            date = written
        author = self._best(self._authors, post, text, nearest=has_title)
        author = author or (date and self._plain_name(post, text))
        around = self._layout.box_node[box] if box else None
        is_accepted = bool(self._best(self._accepted, post, text)) or (
            around is not None and self._is_in_accepted(around)
        )
        return Byline(author, date, self._best(self._votes, post, text), is_accepted)

    def replies_to(self, above: Span, authors: set[str]) -> str:
        """Finds which of the authors a post answers, by the blocks above its text."""
        line = " ".join(" ".join(t[:_LONGEST_LINE] for t in self._texts[slice(*above)]).split())
        if not (found := _REPLYING.search(line)):
            return ""
        # Only the thread's own names show where a name ends and the rest of the line begins.
        rest = line[found.end() :]
        named = (name for name in authors if rest.startswith(name))
        whole = (name for name in named if not re.match(r"[\w-]", rest[len(name) :]))
        return max(whole, key=len, default="")

    def comments_in(self, blocks: Span) -> list[int]:
        """Lists the boxes within these blocks that are marked up as comments, less inner ones."""
        layout, found, done = self._layout, [], blocks.start
        for box in range(*(bisect_left(layout.box_start, at) for at in blocks)):
            is_within = done <= layout.box_start[box] and layout.box_end[box] <= blocks.end
            if is_within and box in self._comments:
                found.append(box)
                done = layout.box_end[box]
        return found

    @cached_property
    def _comments(self) -> set[int]:
        marked = self._layout.box_node[0].css("li[class*=comment i], [itemprop~=comment]")
        return {self._box_of[node.mem_id] for node in marked if node.mem_id in self._box_of}

    def is_date(self, text: str) -> bool:
        """Whether a short text has a date in it."""
        return bool(_date_in(text))

    @cached_property
    def _authors(self) -> list[_Mark]:
        return self._marks(_AUTHORS, _author)

    @cached_property
    def _times(self) -> list[_Mark]:
        return self._marks(
            "time, [itemprop^=date], abbr[title], [class*=date i][title], [class*=time i][title]",
            _time,
        )

    @cached_property
    def _votes(self) -> list[_Mark]:
        return self._marks(_VOTES, _votes)

    @cached_property
    def _accepted(self) -> list[_Mark]:
        return self._marks(_ACCEPTED, _accepted)

    def _is_in_accepted(self, post: LexborNode) -> bool:
        return post.parent is not None and "acceptedAnswer" in (
            post.parent.attrs.get("itemprop") or ""
        )

    def _marks(self, selector: str, read: Callable[[LexborNode], tuple[int, str]]) -> list[_Mark]:
        layout, marks = self._layout, []
        for node in dict.fromkeys(layout.box_node[0].css(selector)):
            rank, value = read(node)
            if not value:
                continue
            box = self._box_of.get(node.mem_id)
            if box is None:
                boxes = (self._box_of.get(up.mem_id) for up in ancestors(node))
                box = next((each for each in boxes if each is not None), 0)
            item = box
            while item and item not in self._comments:
                item = layout.box_parent[item]
            span = Span(layout.box_start[box], layout.box_end[box])
            marks.append(_Mark(span, rank, value, item or None))
        return sorted(marks, key=lambda mark: mark.blocks.start)

    def _best(self, marks: list[_Mark], post: Span, text: Span, *, nearest: bool = False) -> str:
        """Picks the surest mark, and of those the first before the text, or the `nearest` to it."""
        first, last = (bisect_left(marks, at, key=lambda mark: mark.blocks.start) for at in post)
        own = [
            mark
            for mark in marks[first:last]
            if post.holds(mark.blocks)
            and not (text.holds(mark.blocks) and (mark.blocks != text or mark.rank < _OF_POST))
            # A comment in a list under the post has a byline of its own.
            and (mark.item is None or self._layout.box_start[mark.item] <= text.start)
        ]
        before = [mark for mark in own if mark.blocks.start <= text.start]
        ordered = (before[::-1] if nearest else before) or own
        return max(ordered, key=lambda mark: mark.rank).value if ordered else ""

    def _date(self, post: Span, text: Span) -> str:
        """Finds the date that is written nearest before the text, or else right after it."""
        for block in (*reversed(range(post.start, text.start)), *range(text.end, post.end)[:6]):
            if block not in self._dates:
                self._dates[block] = _date_in(self._texts[block])
            if self._dates[block]:
                return self._dates[block]
        return ""

    def _plain_name(self, post: Span, text: Span) -> str:
        """Finds a name that has no markup of its own: before the date, or else first and bold."""
        blocks = range(post.start, text.start)
        for block in blocks:
            line = " ".join(self._texts[block].split())
            if (found := _DATE.search(line[:_LONGEST_LINE])) and not _OTHER_DATE.search(line):
                before = re.split(r" (?:[·•»|–—-]|on|wrote|said)(?: |:|$)", line[: found.start()])
                if len(before) > 1 and (name := _name(before[0])):
                    return name
        return next(filter(None, map(_name, self._set_off(blocks))), "")

    def _set_off(self, blocks: range) -> Iterator[str]:
        layout = self._layout
        for block in blocks:
            run = layout.block_edges[block]
            text = layout.run_text[run]
            is_term = layout.box_tag[layout.block_box[block]] == "dt"
            is_marked = layout.run_style[run] & STRONG or layout.run_style[run] >= LINK or is_term
            if is_marked and ":" not in text and text.count(" ") < 3 and not _DATE.search(text):
                yield text


def _author(node: LexborNode) -> tuple[int, str]:
    """Ranks an element as the one that names an author, and reads the name."""
    attributes = node.attributes
    stated = attributes.get("data-author") or attributes.get("author")
    if stated and not stated.isdecimal() and node.tag not in ("blockquote", "aside"):
        return _OF_POST, _name(stated)
    classes = _WORD_START.sub("-", attributes.get("class") or "").lower()
    is_profile = bool(_PROFILE.search(attributes.get("href") or ""))
    if "author" in f"{attributes.get('itemprop')} {attributes.get('rel')}":
        rank = 4
    elif _NAME_CLASS.search(classes):
        rank = 3
    elif is_profile or _AUTHOR_CLASS.search(classes):
        rank = 1 + is_profile
    else:
        return 0, ""
    if _is_of_another(node) or _is_replied_to(node):
        return 0, ""
    inner = node.css("[itemprop=name], a, b, strong")[:4] if node.tag != "a" else []
    texts = (each.attrs.get("content") or _first_words(each) for each in (*inner, node))
    return rank, next(filter(None, map(_name, texts)), "")


def _is_of_another(node: LexborNode) -> bool:
    """Whether a name or a date is that of an edit, a quotation or a reaction."""
    around = (node, *islice(ancestors(node), 2))
    is_named = any(_OF_ANOTHER.search(class_of(each)) for each in around[:2])
    return is_named or (short_text(around[-1]) or "").lower().startswith(("edited", "last edit"))


def _is_replied_to(name: LexborNode) -> bool:
    before = (name.prev and name.prev.text_content) or ""
    return any(found.end() == len(before) for found in _REPLYING.finditer(before))


def _first_words(node: LexborNode) -> str:
    """Returns an element's first text that is more than an avatar's initial."""
    texts = (each.text_content or "" for each in islice(node.traverse(include_text=True), 30))
    return next((text for text in texts if _name(text)), "")


def _name(text: str) -> str:
    name = _BEFORE_NAME.sub("", " ".join(text.split())).rstrip(":,·• ")
    is_name = len(name) <= 50 and name.count(" ") < 5 and not _NOT_A_NAME.fullmatch(name)
    return name if is_name and not _DATE.search(name) else ""


def _time(node: LexborNode) -> tuple[int, str]:
    """Reads a date as it is shown, if that has its year. "2 years ago" would not stay true."""
    attributes, shown = node.attributes, short_text(node) or ""
    before = (node.prev and node.prev.text()) or ""
    names = f"{attributes.get('itemprop')} {before[-20:]}"
    if _OTHER_DATE.search(names) or _is_of_another(node):
        return 0, ""
    given = [attributes.get(name) or "" for name in ("datetime", "content", "title")]
    day = next(filter(None, map(written_date, given)), None)
    if found := _date_in(shown):
        shown = found
    elif not (day or node.tag == "time"):
        return 0, ""
    date = shown if _YEAR.search(shown) or not day else str(day)
    return 1 + ("itemprop" in attributes), short_name(date)


def _date_in(text: str) -> str:
    if len(text) > 4 * _LONGEST_LINE or len(line := " ".join(text.split())) > _LONGEST_LINE:
        return ""
    for found in _DATE.finditer(line):
        month = found["month1"] or found["month2"]
        is_other = _OTHER_DATE.search(line[max(0, found.start() - 60) : found.start()])
        if not is_other and (not month or fold(month) in MONTH_NUMBERS):
            return found[0]
    return ""


def _votes(node: LexborNode) -> tuple[int, str]:
    attributes = node.attributes
    stated = attributes.get("score")
    found = _COUNT.fullmatch(stated or short_text(node) or attributes.get("content") or "")
    names = f"{class_of(node)} {class_of(node.parent or node)}"
    if not found or _OF_MEMBER.search(names):
        return 0, ""
    noun = found[2] or ("like" if "like" in class_of(node).lower() else "vote")
    is_none = found[1] == "0" and noun.lower() == "like"
    rank = _OF_POST if stated else 1 + ("itemprop" in attributes)
    return rank, "" if is_none else _counted(found[1], noun.lower())


def _accepted(node: LexborNode) -> tuple[int, str]:
    is_mark = not _NOT_ACCEPTED.search(class_of(node)) and node.tag not in ("button", "form")
    return _OF_POST, "accepted" if is_mark else ""
