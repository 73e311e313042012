"""Fills a store with a million library sections and a well-used cache, for `evals.library_scale`.

A page is real sentences drawn from three of the labelled pages and SciFact's abstracts, so that
words are as common, and cluster, as in real text. Made-up names supply the long tail of rare words.
Each sentence is split into terms once, which is what makes this quicker than `library add`.
"""

import asyncio
import itertools
import json
import random
import re
import time

import numpy as np

from evals.material import labelled_pages, material, read
from local_websearch import Document, NewSource, SourceOptions
from local_websearch.api.lexical import terms
from local_websearch.api.sources import HeldPage
from local_websearch.store.index import IndexEntry, PagePart, SectionTerms
from local_websearch.store.pages import Page

HUGE, SMALL, CACHED = "huge.example", "small.example", "cached.example"
PAGES = {HUGE: 83_200, SMALL: 200, CACHED: 17_000}
SECTIONS_A_PAGE = 12
COMMON_WORDS = ("python", "sort")
"""Each is in an eighth of the sections, and only the planted pages have both, once."""
PLANTED = (f"https://{HUGE}/0", f"https://{SMALL}/0")


class Writer:
    def __init__(self):
        self._chance = random.Random(0)
        abstracts = read(material("library") / "scifact-corpus.jsonl.gz").splitlines()
        texts = [json.loads(line)["text"] for line in abstracts]
        texts += [
            page["text"]
            for name in ("manuals", "wcxb", "articles")
            for page in labelled_pages(name)
        ]
        self._texts = [found for text in texts if (found := list(_sentences(text)))]
        self._sizes = list(itertools.accumulate(map(len, self._texts)))

    def page(self, url):
        """A page, and its sections as the indexer would give them."""
        chance = self._chance
        topics = chance.choices(self._texts, cum_weights=self._sizes, k=3)
        common = chance.choice(COMMON_WORDS)
        title = " ".join(chance.choice(topics[0])[0].split()[:5])
        content, entries, title_terms = "", [], list(dict.fromkeys(terms(title)))
        for _ in range(SECTIONS_A_PAGE):
            name = f"n{int(chance.paretovariate(0.2)) % 10**7}"
            text, found = name, [name]
            if url in PLANTED:
                if len(entries) == SECTIONS_A_PAGE // 2:
                    text, found = " ".join(COMMON_WORDS), [*COMMON_WORDS]
            elif chance.random() < 0.25:
                text, found = f"{name} {common}", [name, common]
            size = chance.randint(300, 700)
            while len(text) + len((drawn := chance.choice(chance.choice(topics)))[0]) < size:
                text += f" {drawn[0]}"
                found += drawn[1]
            entries.append(
                IndexEntry(
                    len(content), len(content) + len(text), "", SectionTerms(title_terms, found)
                )
            )
            content += f"{text}\n\n"
        document = Document(content=content, title=title, outline=())
        now = time.time()
        page = Page(
            url=url, final_url=url, document=document, via="", fetched_at=now, expires_at=now
        )
        return page, entries


def _sentences(text):
    for sentence in re.split(r"(?<=[.!?])\s+|\n", text):
        if 20 < len(sentence) < 290 and not set(found := terms(sentence)) & set(COMMON_WORDS):
            yield sentence, found


async def fill(store):
    """The hosts' pages are shuffled together, which is the worst order for a narrow scope."""
    writer = Writer()
    sources = {
        host: await store.sources.add(
            "site", NewSource(location=f"https://{host}/"), SourceOptions()
        )
        for host in (HUGE, SMALL)
    }
    planned = [(host, number) for host, pages in PAGES.items() for number in range(pages)]
    random.Random(0).shuffle(planned)
    for start in range(0, len(planned), 200):
        entries, writes = {}, []
        for host, number in planned[start : start + 200]:
            page, found = writer.page(f"https://{host}/{number}")
            entries[page.document.content] = found
            writes.append(
                store.pages.put(page)
                if host == CACHED
                else store.sources.hold(sources[host], page, HeldPage("", (), 0))
            )
        await asyncio.gather(*writes)
        while waiting := await store.sections.unindexed(len(writes)):
            texts = [(page, page.document.content) for page in waiting]
            await store.sections.index(
                [PagePart(page=page, offset=0, text=t, entries=entries[t]) for page, t in texts]
            )
    for source in sources.values():
        await store.sources.complete(source, time.time())


async def add_random_vectors(store, embedder, dimensions):
    """They cost a search what real ones do, and a million real ones take hours to make."""
    chance, missing = np.random.default_rng(0), await store.vectors.missing(embedder)
    for start in range(0, len(missing), 5000):
        ids = missing[start : start + 5000]
        vectors = map(
            np.ndarray.tobytes, chance.standard_normal((len(ids), dimensions), np.float32)
        )
        await store.vectors.add(embedder, dict(zip(ids, vectors, strict=True)))
