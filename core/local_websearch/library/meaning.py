"""Finds the library's sections that are near a question in meaning, whoever made their vectors."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from local_websearch.api.errors import NotReadyError, SwitchedOffError
from local_websearch.library.indexer import as_embedded
from local_websearch.models.service import Embedder, Question
from local_websearch.store.index import Scope, StoredSection, Vectors

RELATED = 0.35
"""The nearness that 99% of XQuAD's questions have to their paragraph, in English, and 8% of web
searches to any of its paragraphs."""


@dataclass
class Meaning:
    nearness: dict[int, float] = field(default_factory=dict)
    """By section, of those that are related."""
    scores: dict[int, float] = field(default_factory=dict)
    """What each of them adds to a score by words, of which the best is 1."""
    notes: list[str] = field(default_factory=list)
    question: Question | None = None
    """As an embedder that is loaded read it."""

    async def unrelated(self, sections: Sequence[StoredSection]) -> set[int]:
        """Those known to be. One that was not found may lack a vector, so it is embedded now."""
        if self.question and (unknown := [s for s in sections if s.id not in self.nearness]):
            with suppress(NotReadyError):
                values = await self.question.nearness_to([as_embedded(each) for each in unknown])
                return {s.id for s, value in zip(unknown, values, strict=True) if value < RELATED}
        return set()


async def find_by_meaning(
    vectors: Vectors,
    embedders: Sequence[Embedder],
    text: str,
    scope: Scope,
    *,
    limit: int,
    seconds: float | None,
) -> Meaning:
    """Only an embedder that has vectors in the store is loaded."""
    used = [each for each in embedders if await vectors.exist(each.name)]
    questions = await asyncio.gather(*(_read(each, text, seconds) for each in used))
    found = Meaning()
    for question in questions:
        if isinstance(question, Question):
            found.question = found.question or question
            name, vector = question.embedder.name, question.vector.tobytes()
            nearest = await vectors.nearest(name, vector, scope, limit)
            near = {section: question.nearness(cosine) for section, cosine in nearest}
            # A section that is not listed scores 0, so the last of a list that was cut should too.
            floor = max(RELATED, min(near.values()) if len(near) == limit else 0)
            for section, nearness in near.items():
                if nearness >= RELATED and section not in found.nearness:
                    found.nearness[section] = nearness
                    found.scores[section] = question.embedder.weight * (nearness - floor)
    if causes := [each for each in questions if isinstance(each, str)]:
        part = "Part of the library" if found.question else "The library"
        found.notes.append(f"{part} was searched by words only: {causes[0]}.")
    return found


async def _read(embedder: Embedder, text: str, seconds: float | None) -> Question | str | None:
    """The question, or else why not, unless the user wants no models."""
    try:
        async with asyncio.timeout(seconds):
            return await embedder.question(text)
    except SwitchedOffError:
        return None
    except NotReadyError as error:
        return str(error)
    except TimeoutError:
        return "the embedding model is still loading"
