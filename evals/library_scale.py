"""Times indexing and search, before reranking, at 1,000 and 10,000 pages.

python -m evals.library_scale

The pages are random runs of paragraphs from the labelled pages. The vectors are synthetic.
"""

import asyncio
import json
import random
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np

from evals.library_questions import QUESTIONS
from evals.material import labelled_pages
from evals.table import print_table
from local_websearch import Document, Query
from local_websearch.library.finder import Finder
from local_websearch.library.indexer import Indexer
from local_websearch.models.embedder import Embedder
from local_websearch.store.pages import Page
from local_websearch.store.sources import HeldPage
from local_websearch.store.store import Store

PAGE_CHARACTERS = 6_000
VECTORS = 100_000


class RandomVectors:
    """Takes the embedder's place, so that the figure is the store's alone."""

    embedder_name = "synthetic"
    chance = np.random.default_rng(0)

    async def embed(self, texts):
        vectors = self.chance.standard_normal((len(texts), 384), np.float32)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


async def main():
    texts = [page["text"] for name in ("manuals", "wcxb") for page in labelled_pages(name)]
    paragraphs = [line for text in texts for line in text.splitlines() if line.strip()]
    rows = []
    for pages in (1_000, 10_000):
        with tempfile.TemporaryDirectory() as folder:
            store, models = Store(str(Path(folder, "store.db"))), RandomVectors()
            indexer = Indexer(store, embedders := [Embedder(models.embedder_name, models.embed)])
            finder = Finder(store, indexer, embedders)
            seconds = await fill(store, indexer, paragraphs, pages)
            sections = await store.vectors.missing(models.embedder_name)
            indexing = f"{seconds:.1f} s, {seconds / pages * 1000:.1f} ms a page"
            rows.append((pages, len(sections), "none", indexing, *await search_times(finder)))
            if len(sections) >= VECTORS:
                for start in range(0, VECTORS, 1000):
                    ids = sections[start : start + 1000]
                    vectors = map(np.ndarray.tobytes, await models.embed(ids))
                    await store.vectors.add("synthetic", dict(zip(ids, vectors, strict=True)))
                synthetic = f"{VECTORS} synthetic"
                rows.append((pages, len(sections), synthetic, "", *await search_times(finder)))
            await store.database.aclose()
    header = ("Pages", "Sections", "Vectors", "Storing and indexing", "Search ms, median", "p95")
    print_table(header, rows)


async def fill(store, indexer, paragraphs, pages):
    chance, seconds = random.Random(0), 0.0
    source = await store.sources.add("synthetic", crawl=False, max_pages=pages)
    for number in range(pages):
        content = ""
        while len(content) < PAGE_CHARACTERS:
            start = chance.randrange(len(paragraphs))
            content += "\n\n".join(paragraphs[start : start + 6]) + "\n\n"
        url, document = f"https://example.org/{number}", Document(content=content, outline=())
        page = Page(url=url, final_url=url, document=document, via="", fetched_at=0, expires_at=0)
        began = time.perf_counter()
        await store.sources.hold(source, page, HeldPage("", (), 0))
        await indexer.index_some()
        seconds += time.perf_counter() - began
    return seconds


async def search_times(finder):
    times = []
    for line in QUESTIONS.read_text("utf-8").splitlines():
        began = time.perf_counter()
        assert await finder.search(Query(text=json.loads(line)["question"], limit=20))
        times.append((time.perf_counter() - began) * 1000)
    return f"{statistics.median(times):.0f}", f"{statistics.quantiles(times, n=20)[-1]:.0f}"


if __name__ == "__main__":
    asyncio.run(main())
