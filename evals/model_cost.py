"""What the default models cost in CPU time and memory, once they are warm."""

import asyncio
import tempfile
import time
from statistics import median

import psutil

from evals.long_pages import manuals, questions
from evals.material import labelled_pages, material
from evals.ranking import json_lines, one_engines_order
from evals.table import print_table
from local_websearch.models.files import Location
from local_websearch.models.runner import load_cross_encoder
from tests.support.command import Session, engines_at, environment
from tests.support.models import (
    MODEL_CACHE_DIR,
    CrossEncoder,
    local_models,
    model_processes,
    quoting,
    rerankers,
)
from tests.support.pages import listing
from tests.support.site import Reply, Site

SNIPPET_WORDS = 35
IN_TURKISH = "Bellek havuzunun varsayılan boyutu nedir?"


def family():
    return [psutil.Process(), *psutil.Process().children(recursive=True)]


def server_megabytes(pages):
    """A real server and its children, after deep searches on these pages and once it has idled."""
    with tempfile.TemporaryDirectory() as home, Site() as site:
        urls = [site.add(f"/{page['id']}", Reply(page["html"])) for page in pages]
        site.add("*", listing("duckduckgo", *urls))
        variables = {"ENABLE_MODELS": True, "MODEL_CACHE_DIR": MODEL_CACHE_DIR}
        idle = {"MODEL_IDLE_SECONDS": 15, "WORKER_IDLE_SECONDS": 15}
        env = environment(home, **idle, **variables, **engines_at(duckduckgo=site))
        with Session(env) as session:
            server = psutil.Process(session.process.pid)

            def megabytes():
                return sum(p.memory_info().rss for p in (server, *server.children(True))) / 1e6

            for query in (IN_TURKISH, "Wie groß ist der Speicherpool?", "zebra crossing rules"):
                assert not session.call("web_search", query=query, deep=True).is_error
            assert len(model_processes(server.pid)) == 1
            loaded = megabytes()
            psutil.wait_procs(server.children(), timeout=60)
            return loaded, megabytes()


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
    score = load_cross_encoder(installed.folder, installed.onnx_file).run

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
    models = local_models()
    name = models.states()["cross_encoder"]["name"]

    async def passages(question):
        await asyncio.gather(
            models.compare_words(["warm"], ["warm"]), models.cross_encode("warm", ["warm"])
        )
        unprimed = quoting(models, CrossEncoder)  # It has no index from earlier questions.
        return await cpu_seconds(unprimed.quote(question, documents, characters=4_400, seconds=60))

    deep = [await passages(question) for question in asked]
    in_turkish = await passages(IN_TURKISH)
    ours, bare = await reranking(rerankers(models, CrossEncoder), name)
    await models.aclose()
    loaded, unloaded = server_megabytes(
        p for p in labelled_pages("manuals") if p["id"] in dict(pages)
    )

    def against(seconds, unit):
        return f"{seconds / unit:.2f} times ({seconds * 1000:.0f} ms)"

    print_table(
        ["Measure", "Measured"],
        [
            ["Reranking 20 results, against the bare model", against(ours, bare)],
            ["Passages from five long manuals, against that", against(median(deep), ours)],
            ["  the slowest of those questions", against(max(deep), ours)],
            ["  a Turkish question with no word in them", against(in_turkish, ours)],
            ["The server and its children, both models loaded", f"{loaded:.0f} MB"],
            ["  after unloading", f"{unloaded:.0f} MB"],
        ],
    )


if __name__ == "__main__":
    asyncio.run(main())
