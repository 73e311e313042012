"""Intent accuracy on `search-routing`, whose rows are model-labelled and are no examples."""

import asyncio
import tempfile
from pathlib import Path
from statistics import mean

from evals.material import ROOT
from evals.ranking import json_lines
from evals.table import print_table
from local_websearch.testing import build
from local_websearch_plugins.intents.embedding import EmbeddingClassifier
from local_websearch_plugins.intents.rules import Rules
from tests.support.models import local_models


async def main():
    models = local_models()
    rows = json_lines(ROOT / "evals/search-routing/queries.jsonl")
    with tempfile.TemporaryDirectory() as folder:
        embedding = build(EmbeddingClassifier, models=models, data_dir=Path(folder))
        embedding.setup()
        rules = build(Rules)
        together, alone, deferred = [], [], []
        for row in rows:
            ruled, guessed = [await each.classify(row["query"]) for each in (rules, embedding)]
            together.append((ruled or guessed) == row["intent"])
            alone.append(guessed == row["intent"])
            if ruled is None:
                deferred.append(alone[-1])
    await models.aclose()
    measures = [
        ("rules, then embedding", together),
        ("embedding alone", alone),
        ("embedding, where the rules defer", deferred),
    ]
    print_table(
        ["Classifiers", "Accuracy", "Queries"],
        [[name, f"{mean(hits):.3f}", len(hits)] for name, hits in measures],
    )


if __name__ == "__main__":
    asyncio.run(main())
