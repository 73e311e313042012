"""Words units for a reranker and for a reader."""

import re
from collections.abc import Collection
from itertools import pairwise

from local_websearch.api.lexical import terms
from local_websearch.config.limits import QUOTATION_CHARACTERS
from local_websearch.rank.index import PageIndex
from local_websearch.rank.pieces import label
from local_websearch.rank.results import Quote
from local_websearch.rank.sections import cut
from local_websearch.rank.structure import Block, plain
from local_websearch.rank.units import Unit

# A reranker's time grows with the text. A unit's start, under its labels, shows what it is about.
_JUDGED_LABEL, _JUDGED_TEXT = 80, 600
# A line that holds a function's name and its first few parameters.
_QUOTED_LABEL = 120
_GAP = "[…]"
_CODE_NAME = re.compile(r"\w[_.(]\w|\w\(\)|[a-z][A-Z]|(?<!\w)--?[a-zA-Z]")


def for_reranker(index: PageIndex, number: int) -> str:
    unit = index.units[number]
    above, subject = index.split_path(unit)
    labels = (index.document.title, *above[-1:], *subject[: max(0, len(subject) - unit.own_terms)])
    heading = " > ".join(dict.fromkeys(each[:_JUDGED_LABEL] for each in labels if each))
    body = " ".join(f"{unit.lead[: 2 * _JUDGED_LABEL]} {unit.text}".split())
    return f"{heading}\n{body[:_JUDGED_TEXT]}".replace("`", "").replace("*", "").strip()


def runs(index: PageIndex, chosen: Collection[int]) -> list[range]:
    """Neighbours under one heading are quoted together."""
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


def quote(index: PageIndex, run: range, asked: Collection[str]) -> Quote:
    """`asked` holds the question's terms."""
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
    labels = _labels(index, units[0], asked)
    return Quote(units[0].start, units[-1].end, *labels, units[0].lead, body)


def verbatim_span(index: PageIndex, unit: Unit, asked: Collection[str]) -> tuple[int, int]:
    """The unit, or if it is too long, the part of it that has most of the question's terms."""
    content = index.document.content
    block = Block("code" if "```" in unit.text else "text", unit.start, unit.end)
    return max(
        cut(content, block, QUOTATION_CHARACTERS),
        key=lambda span: len(set(asked).intersection(terms(plain(content[span[0] : span[1]])))),
    )


def _follows_on(last: Unit, unit: Unit) -> bool:
    same_place = last.headings == unit.headings and last.fence == unit.fence
    return same_place and (last.terms == unit.terms or unit.own_terms > 0)


def _labels(
    index: PageIndex, unit: Unit, asked: Collection[str]
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """A heading counts as the subject when it is a name from code, or what was asked for."""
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
