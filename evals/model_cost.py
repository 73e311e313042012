"""What the default models cost in CPU time and memory, once they are warm."""

import asyncio
import time
from statistics import median

import psutil

from evals.long_pages import manuals, questions
from evals.material import material
from evals.ranking import json_lines, one_engines_order
from evals.table import print_table
from local_websearch.models.layout import Location
from local_websearch.models.runner import load_cross_encoder
from tests.support.models import MODEL_CACHE_DIR, CrossEncoder, local_models, ranker, until

SNIPPET_WORDS = 35


def family():
    return [psutil.Process(), *psutil.Process().children(recursive=True)]


def megabytes():
    return sum(process.memory_info().rss for process in family()) / 1e6


async def cpu_seconds(work):
    def children():
        return sum(sum(child.cpu_times()[:2]) for child in family()[1:])

    before = time.process_time() + children()
    await work
    return time.process_time() + children() - before


def searches():
    return [
        (row["query"], [" ".join(c["text"].split()[:SNIPPET_WORDS]) for c in row["candidates"]])
        for row in json_lines(material("queries") / "noveleval.jsonl.gz")
    ]


async def reranking(chosen, name):
    """Seconds for 20 results: through the ranker, and on fastembed in this very process."""
    installed = Location(name, MODEL_CACHE_DIR).installed()
    score = load_cross_encoder(installed.folder, installed.onnx_file)

    async def bare(query, texts):
        return [score(query, text) for text in texts]

    times = [
        (await cpu_seconds(one_engines_order(chosen, *search)), await cpu_seconds(bare(*search)))
        for search in searches() * 2
    ]
    return [median(column) for column in zip(*times, strict=True)]


async def main():
    pages = sorted(manuals().items(), key=lambda item: -len(item[1].content))[:5]
    asked = [row["question"] for row in questions() if row["page"] in dict(pages)][::3]
    documents = [document for _, document in pages]
    models = local_models(idle_seconds=15)
    name = models.states()["cross_encoder"]["name"]

    async def passages(question):
        await asyncio.gather(models.embed(["warm"]), models.cross_encode("warm", ["warm"]))
        unprimed = ranker(models, CrossEncoder)  # It has no vectors from earlier questions.
        return await cpu_seconds(unprimed.passages(question, documents, limit=4, seconds=60))

    deep = [await passages(question) for question in asked]
    abroad = await passages("Bellek havuzunun varsayılan boyutu nedir?")
    loaded = megabytes()
    await until(lambda: len(family()) == 1)
    unloaded = megabytes()
    await models.cross_encode("warm", ["warm"])
    ours, bare = await reranking(ranker(models, CrossEncoder), name)
    await models.aclose()

    def against(seconds, unit):
        return f"{seconds / unit:.2f} times ({seconds * 1000:.0f} ms)"

    print_table(
        ["Measure", "Target", "Measured"],
        [
            ["Reranking 20 results, against the bare model", "1.3 times", against(ours, bare)],
            [
                "Passages from five long manuals, against that",
                "10 times",
                against(median(deep), ours),
            ],
            ["  the slowest of those questions", "", against(max(deep), ours)],
            ["  a Turkish question with no word in them", "", against(abroad, ours)],
            ["This process and its children, both models loaded", "1,200 MB", f"{loaded:.0f} MB"],
            ["  after unloading", "300 MB", f"{unloaded:.0f} MB"],
        ],
    )


if __name__ == "__main__":
    asyncio.run(main())
