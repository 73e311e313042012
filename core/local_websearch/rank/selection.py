"""Spends a budget of characters on the candidates that are most likely to answer."""

from collections.abc import Sequence

from local_websearch.api.lexical import terms
from local_websearch.rank.index import PageIndex
from local_websearch.rank.quoting import quote, runs, verbatim_span
from local_websearch.rank.results import Passage, Quote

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
    """Highest `order` first. The likeliest is quoted even if it alone is over the budget."""
    asked = set(terms(question))
    chance = dict(zip(places, chances, strict=True))
    likeliest = sorted(places, key=lambda place: -chance[place])

    def quotes(chosen: Sequence[tuple[int, int]]) -> dict[tuple[int, int], Quote]:
        return {
            (page, number): made
            for page in {page for page, _ in chosen}
            for run in runs(indexes[page], [number for its, number in chosen if its == page])
            for made in [quote(indexes[page], run, asked)]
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
            span = verbatim_span(index, unit, asked)
            passages.append(Passage(place[0], *span, heading, made, place in quoted))
    return passages
