"""The two default embedders in a library of XQuAD's English articles, before any reranking.

python -m evals.library_embedders

XQuAD is by Artetxe, Ruder and Yogatama. The unrelated searches are model-written.
"""

import asyncio
import tempfile
from pathlib import Path
from statistics import mean

from evals.material import ROOT, material
from evals.ranking import json_lines
from evals.table import print_table
from local_websearch import Query
from tests.support.host import SHARED_WORKERS, Host
from tests.support.models import MODEL_CACHE_DIR, local_models

LANGUAGES = ("en", "de", "es", "tr")


def articles(language):
    return json_lines(material("queries") / f"xquad-{language}.jsonl.gz")


def unrelated_searches():
    searches = json_lines(ROOT / "evals/search-routing/queries.jsonl")
    questions = json_lines(ROOT / "evals/questions/library.jsonl")
    return [row["query"] for row in searches] + [row["question"] for row in questions]


async def pages(finder, text, *, strict=False):
    found = await finder.find(Query(text=text, limit=3), strict=strict)
    assert not found.notes, found.notes
    return [Path(section.url).stem for section in found.sections]


async def measure(home, **variables):
    (folder := home / "articles").mkdir()
    for number, article in enumerate(articles("en")):
        text = "\n\n".join([f"# {article['title'].replace('_', ' ')}", *article["paragraphs"]])
        (folder / f"{number}.md").write_text(text, "utf-8")
    host = Host(home, SEARCH_PROFILE="offline", MODEL_CACHE_DIR=MODEL_CACHE_DIR, **variables)
    await host.add(folder)
    if host.app.settings.models.enabled:
        await host.app.indexer.embed_all()
    finder, row = host.app.library_search.finder, []
    for language in LANGUAGES:
        cases = [
            (str(number), each["question"])
            for number, article in enumerate(articles(language))
            for each in article["questions"]
        ][::2]
        found = [(page, await pages(finder, text)) for page, text in cases]
        row.append(" / ".join(f"{mean(p in top[:n] for p, top in found):.0%}" for n in (1, 3)))
        if language == "en":
            clear = mean([page in await pages(finder, text, strict=True) for page, text in cases])
    wrong = [bool(await pages(finder, text, strict=True)) for text in unrelated_searches()]
    await host.app.aclose()
    return len(cases), *row, f"{clear:.0%}", f"{sum(wrong)} of {len(wrong)}"


async def main():
    choices = {"none": {}} | {
        each.name: {"ENABLE_MODELS": True, "LIBRARY_EMBEDDING_MODEL": each.name}
        for each in local_models().library_embedders
    }
    rows = []
    for name, variables in choices.items():
        with tempfile.TemporaryDirectory() as home:
            rows.append((name, *await measure(Path(home), **variables)))
    await SHARED_WORKERS.aclose()
    languages = (f"{each}: first / top 3" for each in LANGUAGES)
    print_table(("Embedder", "Questions", *languages, "Clear: own", "Clear: unrelated"), rows)


if __name__ == "__main__":
    asyncio.run(main())
