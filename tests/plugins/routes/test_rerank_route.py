import json

import pytest

from local_websearch import NotReadyError, Request, Reranker
from local_websearch.rerank import Rerankers
from local_websearch.supervision import Chain
from local_websearch.testing import build, request_route
from local_websearch_plugins.rerankers.bm25 import Bm25
from local_websearch_plugins.routes.rerank import Rerank
from tests.support.host import routes_client

DOCUMENTS = ["Bread needs yeast.", {"text": "Spring tides follow the moon."}, "", "Tides \ud83c"]


class Model(Reranker):
    """It knows a synonym, and has a scale of its own."""

    name, answers_above = "model", -2.0

    async def score(self, query, texts):
        return [-2.0 if "ebb" in text else -900.0 for text in texts]


class Absent(Model):
    name = "absent"

    async def score(self, query, texts):
        raise NotReadyError("it is still downloading")


def rerank(*rerankers, **fields):
    request = Request(url="/v1/rerank", method="POST", json={"query": "spring tides", **fields})
    return request_route(Rerank, request, ranking=Rerankers(Chain(map(build, rerankers))))


async def test_without_models_every_document_comes_back_ranked_by_words(host):
    body = json.dumps({"model": "any", "query": "spring tides", "documents": DOCUMENTS})
    reply = (await routes_client(host()).post("/v1/rerank", content=body)).json()
    assert (reply["model"], [each["index"] for each in reply["results"]]) == ("bm25", [1, 3, 0, 2])
    best, second, *_, last = reply["results"]
    assert best == {"index": 1, "relevance_score": 1, "document": DOCUMENTS[1]}
    assert 1 > second["relevance_score"] > last["relevance_score"] == 0


def test_the_first_that_is_ready_scores_all_of_many_documents():
    documents = ["Spring rolls, and more words. " * 20] * 100 + ["The ebb and the flood."]
    reply = rerank(Absent, Model, Bm25, documents=documents, top_n=1, return_documents=False).json()
    assert reply == {
        "model": "model",
        "results": [{"index": 100, "relevance_score": 0.5}],
        "notes": [],
    }


def test_scores_by_words_compare_across_many_documents():
    documents = ["Tides. " * 100] * 50 + ["Spring tides."] + ["Bread. " * 100] * 50
    scores = {
        e["index"]: e["relevance_score"]
        for e in rerank(Bm25, documents=documents).json()["results"]
    }
    assert (len(scores), scores[50], scores[0] == scores[49], scores[100]) == (101, 1, True, 0)


def test_when_a_model_stops_the_documents_that_share_words_were_scored_first():
    class Tiring(Model):
        calls = 0

        async def score(self, query, texts):
            self.calls += 1
            return await (Model if self.calls == 1 else Absent).score(self, query, texts)

    documents = ["Bread. " * 100] * 100 + ["Spring tides ebb."]
    reply = rerank(Tiring, Bm25, documents=documents).json()
    assert (reply["results"][0]["index"], len(reply["results"])) == (100, 101)
    assert reply["notes"][0].startswith("Time ran out after the 13 documents")


@pytest.mark.parametrize(
    ("fields", "status", "reason"),
    [
        ({"documents": ["a"]}, 503, "it is still downloading"),
        ({"documents": [1]}, 400, "documents: expected texts"),
        ({"documents": ["a"], "top_n": -1}, 400, "top_n: expected a number"),
        ({}, 400, "documents: required"),
    ],
)
def test_a_failure_is_a_status_with_its_reason(fields, status, reason):
    reply = rerank(Absent, **fields)
    assert (reply.status, reason in reply.json()["error"]) == (status, True)
