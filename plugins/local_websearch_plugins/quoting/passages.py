"""Spends a budget of characters on the likeliest units, and words them as passages."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from itertools import pairwise, takewhile

from local_websearch import Block, Confidence, Passage, cut, plain_text, terms
from local_websearch_plugins.quoting.filler import PAGE_MARK
from local_websearch_plugins.quoting.index import PageIndex
from local_websearch_plugins.quoting.pieces import PARAGRAPH, Unit, label
from local_websearch_plugins.quoting.score import Candidates

Place = tuple[int, int]
"""A unit's page, and its number there."""

# What a quotation's marks and offset take in a reply.
_MARKS = 40
# The most that a sure answer quotes: four paragraphs, which hold nine in ten of such answers.
SURE_CHARACTERS = 2_000
# That holds once the quotations have this much of the chance. Until then it is sure that the answer
# is there, but not which passage has it.
_SURE_SHARE = 0.8
# The units after the best that a sure answer has room for, and the share of its chance they get.
_FOLLOWING, _FOLLOWING_SHARE = 3, 0.02
# A table of up to a screenful is quoted whole, since a question often compares its rows.
_SHORT_TABLE = 1_500
# The least chance of being the answer for which 1,000 characters are quoted. A reranker's chances
# are sharper. Of 0.001 to 0.007, the lower answered more, and a sure answer is short anyway.
_LEAST_CHANCE, _LEAST_CHANCE_RERANKED = 0.008, 0.002
# However short, a passage with this little of the best one's chance only distracts. Ten times this
# bar beside a sure answer lost 4 of 216 answers on manuals.
_NOISE = 0.002
# Passages of one page tend to be wrong together, so each that is taken makes the others worth
# less. From 0.65 to 0.85, this answered five to eight more of 151 questions on manuals.
_SAME_PAGE = 0.8
# What is quoted hedges against the reranker's mistakes. What comes first follows it more closely,
# since on prose, such as XQuAD's, it is the better judge.
_LEADING = 2
# Programs have always been given this many passages, whether they answer or not.
_FEWEST = 4
# A reranker's time grows with the text. A unit's start, under its labels, shows what it is about.
_JUDGED_LABEL, _JUDGED_TEXT = 80, 600
# More than white space and a page mark lies between units that are further apart.
_LONGEST_GAP = 100
# A line that holds a function's name and its first few parameters.
_QUOTED_LABEL = 120
_EMPHASIS = re.compile(r"(?<![\w*])\*(\w[^*,]*+)(?<=\S)\*(?![\w*])")
_LEFT_OUT = "Outside the main text"
_GAP = "[…]"
_CODE_NAME = re.compile(r"\w[_.(]\w|\w\(\)|[a-z][A-Z]|(?<!\w)--?[a-zA-Z]")


def select(
    question: str,
    indexes: Sequence[PageIndex],
    found: Candidates,
    *,
    trust: float,
    characters: int,
    confidence: Confidence,
) -> list[Passage]:
    """Choose the passages to quote, and list them with a few others, best first.

    The likeliest is quoted even if it alone is over the budget. `trust` is that in the reranker.
    """
    asked, places = set(terms(question)), found.places
    chance = dict(zip(places, found.chances(trust), strict=True))
    order = found.chances(trust * _LEADING if trust >= 1 else trust)

    def quotes(chosen: Sequence[Place]) -> dict[Place, Passage]:
        return {
            (page, number): made
            for page in {page for page, _ in chosen}
            for run in _runs(indexes[page], [number for its, number in chosen if its == page])
            for made in [quote(indexes[page], run, asked, page)]
            for number in run
        }

    def length(chosen: Sequence[Place]) -> int:
        distinct = set(quotes(chosen).values())
        return sum(len(each.text) + sum(map(len, each.above)) + _MARKS for each in distinct)

    chosen: list[Place] = []
    if confidence != "none":
        least = (_LEAST_CHANCE_RERANKED if trust >= 1 else _LEAST_CHANCE) / 1_000
        chosen = _choose(indexes, chance, length, characters, least, is_sure=confidence == "high")
    quoted, passages = quotes(chosen), []
    standing = dict(zip(places, order, strict=True))
    for rank, place in enumerate(sorted(places, key=lambda place: -standing[place])):
        if place in quoted or rank < _FEWEST:
            index = indexes[place[0]]
            unit = index.units[place[1]]
            heading = " › ".join((*unit.headings[-1:], *unit.terms[-1:]))
            made = quoted.get(place) or quotes([place])[place]
            focus = _focus(index, unit, asked)
            passages.append(replace(made, heading=heading, focus=focus, quoted=place in quoted))
    return passages


def _choose(
    indexes: Sequence[PageIndex],
    chance: dict[Place, float],
    length: Callable[[Sequence[Place]], int],
    characters: int,
    least: float,
    *,
    is_sure: bool,
) -> list[Place]:
    """Take the likeliest unit, then those with most chance a character, down to the `least`."""
    best = max(chance, key=chance.__getitem__)
    noise = _NOISE * chance[best]
    # A sure answer often goes on in its section: the rest of a table, or the fix after the error.
    for place in _following(indexes, best) & chance.keys() if is_sure else ():
        chance = chance | {place: max(chance[place], _FOLLOWING_SHARE * chance[best])}
    worth = {place: its / length([place]) for place, its in chance.items() if its >= noise}
    chosen: list[Place] = []
    while worth:
        place = max(worth, key=worth.__getitem__) if chosen else best
        if worth.pop(place) < least and chosen:
            break
        is_settled = is_sure and sum(chance[each] for each in chosen) >= _SURE_SHARE
        room = min(characters, SURE_CHARACTERS) if is_settled else characters
        if not chosen or length([*chosen, place]) <= room:
            chosen.append(place)
            worth |= {other: worth[other] * _SAME_PAGE for other in worth if other[0] == place[0]}
    page, number = best
    with_table = [*{*chosen, *((page, row) for row in _short_table(indexes[page], number))}]
    return with_table if length(with_table) <= characters else chosen


def for_reranker(index: PageIndex, number: int) -> str:
    """Word a unit for a reranker: its start, under its page's title and its headings."""
    unit = index.units[number]
    above, subject = index.split_path(unit)
    labels = (index.document.title, *above[-1:], *subject[: max(0, len(subject) - unit.own_terms)])
    heading = " > ".join(dict.fromkeys(each[:_JUDGED_LABEL] for each in labels if each))
    body = " ".join(f"{unit.lead[: 2 * _JUDGED_LABEL]} {unit.text}".split())
    return f"{heading}\n{body[:_JUDGED_TEXT]}".replace("`", "").replace("*", "").strip()


def _following(indexes: Sequence[PageIndex], place: Place) -> set[Place]:
    """List the places of the next few units, as far as they are about the same thing."""
    page, number = place
    units = indexes[page].units
    following = range(number + 1, min(len(units), number + 1 + _FOLLOWING))
    return {(page, n) for n in takewhile(lambda n: units[n].path == units[number].path, following)}


def _short_table(index: PageIndex, number: int) -> range:
    """Return the units of the table that this one is or ends in a part of, if that is short."""
    units = index.units

    def goes_on(row: int) -> bool:
        if not 0 < row < len(units) or not units[row].text.startswith("|"):
            return False
        return bool(units[row].lead) and units[row].start - units[row - 1].end <= len("\r\n")

    def is_short(first: int, stop: int) -> bool:
        return units[stop - 1].end - units[first].start <= _SHORT_TABLE

    first, stop = number, number + 1
    while goes_on(first) and is_short(first, stop):
        first -= 1
    while goes_on(stop) and is_short(first, stop):
        stop += 1
    return range(first, stop) if is_short(first, stop) else range(0)


def _runs(index: PageIndex, chosen: Collection[int]) -> list[range]:
    """Group the units that are quoted together: neighbours under one heading, on one page."""
    found: list[range] = []
    for number in sorted(chosen):
        if (
            found
            and found[-1].stop == number
            and _follows_on(*index.units[number - 1 : number + 1])
            and not PAGE_MARK.search(
                index.document.content, index.units[number - 1].start, index.units[number].start
            )
        ):
            found[-1] = range(found[-1].start, number + 1)
        else:
            found.append(range(number, number + 1))
    return found


def quote(index: PageIndex, run: range, asked: Collection[str], page: int = 0) -> Passage:
    """Word a run of units for a reader. `asked` holds the question's terms."""
    content, units = index.document.whole_text, index.units[run.start : run.stop]
    body = units[0].text
    for last, unit in pairwise(units):
        body += ("\n" * min(2, content.count("\n", last.end, unit.start)) or " ") + unit.text
    if len(units) > 1 and (units[0].fence or not index.is_markdown):
        body = content[units[0].start : units[-1].end]  # Its indentation and commas matter.
    if fence := units[0].fence:
        # A part of long code gets a fence of its own, and a sign of what is left out.
        before, after = (
            _GAP if 0 <= other < len(index.units) and index.units[other].fence else ""
            for other in (run.start - 1, run.stop)
        )
        body = "\n".join(filter(None, [before, fence, body, fence, after]))
    above, subject = _labels(index, units[0], asked)
    return Passage(
        document=page,
        start=units[0].start,
        end=units[-1].end,
        above=above,
        subject=subject,
        lead=units[0].lead,
        body=body,
    )


def _focus(index: PageIndex, unit: Unit, asked: Collection[str]) -> tuple[int, int]:
    """Find the paragraph's worth of a unit that has most of the question's terms."""
    content = index.document.whole_text
    block = Block("code" if "```" in unit.text else "text", unit.start, unit.end)
    return max(
        cut(content, block, PARAGRAPH),
        key=lambda span: len(
            set(asked).intersection(terms(plain_text(content[span[0] : span[1]])))
        ),
    )


def _follows_on(last: Unit, unit: Unit) -> bool:
    same_place = (last.headings, last.fence, last.left_out) == (
        unit.headings,
        unit.fence,
        unit.left_out,
    )
    same_place = same_place and unit.start - last.end <= _LONGEST_GAP
    return same_place and (last.terms == unit.terms or unit.own_terms > 0)


def _labels(
    index: PageIndex, unit: Unit, asked: Collection[str]
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Sort a unit's path into what stands above it, and its subject.

    A heading counts as the subject when it is a name from code, or what was asked for.
    """
    outer = len(index.split_path(unit)[0])
    above, subject = list[str](), list[str]()
    for depth, each in enumerate(unit.path[: len(unit.path) - unit.own_terms]):
        is_term, is_name = depth >= len(unit.headings), _CODE_NAME.search(each)
        if not (is_term or is_name) and each in index.document.title:
            continue
        is_asked = not set(asked).isdisjoint(terms(each))
        if depth >= outer and (is_term or is_name or is_asked or subject):
            subject.append(label(each, _QUOTED_LABEL))
        elif depth >= min(outer, len(unit.headings) - 1):
            above.append(label(_EMPHASIS.sub(r"\1", each).replace("`", ""), _QUOTED_LABEL // 2))
    return (*([_LEFT_OUT] if unit.left_out else []), *above), tuple(subject)
