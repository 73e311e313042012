"""How often one `fetch_content` call with `query` finds a fact on a long manual page.

The questions are model-written and model-labelled.
"""

import asyncio

from evals.material import ROOT, labelled_pages
from evals.ranking import json_lines
from evals.table import print_table
from local_websearch import Source, words
from local_websearch.fetch.fetch import excerpts
from local_websearch.markdown import plain_text
from local_websearch.testing import build
from local_websearch_plugins.extractors.blocks import Blocks
from tests.support.models import RERANKERS, local_models, quoting

BUDGET = 4_000


def questions():
    return json_lines(ROOT / "evals/questions/long-pages.jsonl")


def manuals():
    """The pages that the questions are about, as the default extractor reads them."""
    wanted = {row["page"] for row in questions()}
    extractor = build(Blocks)
    return {
        page["id"]: extractor.extract(Source(url=page["url"], body=page["html"]))
        for page in labelled_pages("manuals")
        if page["id"] in wanted
    }


def holds(markdown, answer):
    return " ".join(words(answer)) in " ".join(words(plain_text(markdown)))


async def share_answered(reranker="bm25"):
    """The share of questions whose answer is within the first 4,000 characters of excerpts."""
    pages, models = manuals(), local_models()
    chosen = quoting(models, RERANKERS[reranker])
    hits = []
    for row in questions():
        (view,) = await excerpts(
            [pages[row["page"]]], row["question"], chosen, max_length=10_000, seconds=60
        )
        shown = "\n\n".join("\n".join((*each.above, each.text)) for each in view.excerpts)
        hits.append(holds(shown[:BUDGET], row["answer"]))
    await models.aclose()
    return sum(hits) / len(hits)


def main():
    shares = [asyncio.run(share_answered(name)) for name in ("cross_encoder", "bm25")]
    measure = f"Answer within {BUDGET:,} characters, {len(questions())} questions"
    row = [measure, *(f"{share:.0%}" for share in shares)]
    print_table(["Measure", "cross_encoder", "bm25"], [row])


if __name__ == "__main__":
    main()
