"""Which model-labelled pairs of queries would share a cached search."""

import asyncio

from evals.material import material
from evals.ranking import json_lines
from evals.table import print_table
from local_websearch.search.cache import MIN_SIMILARITY
from local_websearch_plugins.languages.rewording import cache_text, same_question
from tests.support.models import local_models


async def main():
    models = local_models()
    pairs = json_lines(material("queries") / "cache-pairs.jsonl")
    for pair in pairs:
        a, b = await models.embed([cache_text(pair["a"]), cache_text(pair["b"])])
        pair["near"] = a @ b >= MIN_SIMILARITY
        pair["hit"] = pair["near"] and same_question(pair["a"], pair["b"])
    await models.aclose()
    rows = []
    for label in ("different", "same"):
        chosen = [pair for pair in pairs if pair["label"] == label]
        counts = (sum(pair[key] for pair in chosen) for key in ("near", "hit"))
        rows.append([label, len(chosen), *counts])
    print_table(["Question", "Pairs", "Near by cosine", "Hits"], rows)


if __name__ == "__main__":
    asyncio.run(main())
