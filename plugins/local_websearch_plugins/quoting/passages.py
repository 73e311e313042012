"""Spends a budget of characters on the likeliest units, and words them as passages."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import pairwise

from local_websearch import Block, Passage, cut, plain_text, terms
from local_websearch_plugins.quoting.index import PageIndex
from local_websearch_plugins.quoting.pieces import PARAGRAPH, Unit, label

# What a quotation's marks and offset take in a reply.
_MARKS = 40
# The least chance of being the answer for which 1,000 characters are quoted. So a sure answer is
# short, and an unsure one long. Both are set for a median reply of under 3,600 characters; a
# reranker's chances are sharper.
_LEAST_CHANCE, _LEAST_CHANCE_RERANKED = 0.012, 0.007
# However short, a passage with this little of the best one's chance only distracts.
_NOISE = 0.005
# Passages of one page tend to be wrong together, so each that is taken makes the others worth
# less. From 0.65 to 0.85, this answered five to eight more of 151 questions in the same space.
_SAME_PAGE = 0.7
# Programs have always been given this many passages, whether they answer or not.
_FEWEST = 4
# A reranker's time grows with the text. A unit's start, under its labels, shows what it is about.
_JUDGED_LABEL, _JUDGED_TEXT = 80, 600
# A line that holds a function's name and its first few parameters.
_QUOTED_LABEL = 120
_GAP = "[…]"
_CODE_NAME = re.compile(r"\w[_.(]\w|\w\(\)|[a-z][A-Z]|(?<!\w)--?[a-zA-Z]")


def select(
    question: str,
    indexes: Sequence[PageIndex],
    places: Sequence[tuple[int, int]],
    chances: Sequence[float],
    *,
    order: Sequence[float],
    characters: int,
    answered: bool,
    reranked: bool,
) -> list[Passage]:
    """Choose the passages to quote, and list them with a few others, highest `order` first.

    The likeliest is quoted even if it alone is over the budget.
    """
    asked = set(terms(question))
    chance = dict(zip(places, chances, strict=True))
    likeliest = sorted(places, key=lambda place: -chance[place])

    def quotes(chosen: Sequence[tuple[int, int]]) -> dict[tuple[int, int], Passage]:
        return {
            (page, number): made
            for page in {page for page, _ in chosen}
            for run in _runs(indexes[page], [number for its, number in chosen if its == page])
            for made in [quote(indexes[page], run, asked, page)]
            for number in run
        }

    def length(chosen: Sequence[tuple[int, int]]) -> int:
        distinct = set(quotes(chosen).values())
        return sum(len(each.text) + sum(map(len, each.above)) + _MARKS for each in distinct)

    likely = [place for place in likeliest if chance[place] >= _NOISE * chance[likeliest[0]]]
    least = (_LEAST_CHANCE_RERANKED if reranked else _LEAST_CHANCE) / 1_000
    worth = {place: chance[place] / length([place]) for place in likely if answered}
    chosen: list[tuple[int, int]] = []
    while worth:
        place = max(worth, key=worth.__getitem__) if chosen else likeliest[0]
        if worth.pop(place) < least and chosen:
            break
        if not chosen or length([*chosen, place]) <= characters:
            chosen.append(place)
            worth |= {other: worth[other] * _SAME_PAGE for other in worth if other[0] == place[0]}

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


def for_reranker(index: PageIndex, number: int) -> str:
    """Word a unit for a reranker: its start, under its page's title and its headings."""
    unit = index.units[number]
    above, subject = index.split_path(unit)
    labels = (index.document.title, *above[-1:], *subject[: max(0, len(subject) - unit.own_terms)])
    heading = " > ".join(dict.fromkeys(each[:_JUDGED_LABEL] for each in labels if each))
    body = " ".join(f"{unit.lead[: 2 * _JUDGED_LABEL]} {unit.text}".split())
    return f"{heading}\n{body[:_JUDGED_TEXT]}".replace("`", "").replace("*", "").strip()


def _runs(index: PageIndex, chosen: Collection[int]) -> list[range]:
    """Group the units that are quoted together: neighbours under one heading."""
    found: list[range] = []
    for number in sorted(chosen):
        if (
            found
            and found[-1].stop == number
            and _follows_on(*index.units[number - 1 : number + 1])
        ):
            found[-1] = range(found[-1].start, number + 1)
        else:
            found.append(range(number, number + 1))
    return found


def quote(index: PageIndex, run: range, asked: Collection[str], page: int = 0) -> Passage:
    """Word a run of units for a reader. `asked` holds the question's terms."""
    content, units = index.document.content, index.units[run.start : run.stop]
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
    content = index.document.content
    block = Block("code" if "```" in unit.text else "text", unit.start, unit.end)
    return max(
        cut(content, block, PARAGRAPH),
        key=lambda span: len(
            set(asked).intersection(terms(plain_text(content[span[0] : span[1]])))
        ),
    )


def _follows_on(last: Unit, unit: Unit) -> bool:
    same_place = last.headings == unit.headings and last.fence == unit.fence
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
            above.append(label(each.replace("*", "").replace("`", ""), _QUOTED_LABEL // 2))
    return tuple(above), tuple(subject)
