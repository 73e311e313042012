"""Questions and claims with their passages: XQuAD, NovelEval and SciFact."""

import gzip
import json

from evals.data.sources import files_in

XQUAD = "google-deepmind/xquad", "7d30520c717524000f0d9d2f9c10a069acd9d285"
NOVELEVAL = "sunnweiwei/RankGPT", "0d62bc3855c7c118048a7c47c18e719b938e291a"
LANGUAGES = ("en", "tr", "es", "de")


def xquad(sources, _sample, *targets):
    """Every second article, from the first."""
    files = sources.github(*XQUAD, r"xquad\.\w+\.json")
    for language, target in zip(LANGUAGES, targets, strict=True):
        articles = json.loads(files[f"xquad.{language}.json"])["data"]
        _write(target, [_article(n, articles[n]) for n in range(0, len(articles), 2)])


def _article(number, article):
    return {
        "article": number,
        "title": article["title"],
        "paragraphs": [paragraph["context"] for paragraph in article["paragraphs"]],
        "questions": [
            {
                "id": question["id"],
                "question": question["question"],
                "paragraph": index,
                "answer": question["answers"][0]["text"],
                "answer_start": question["answers"][0]["answer_start"],
            }
            for index, paragraph in enumerate(article["paragraphs"])
            for question in paragraph["qas"]
        ],
    }


def noveleval(sources, _sample, target):
    """The queries with an even id. A passage keeps the doubled quotation marks of its file."""
    files = sources.github(*NOVELEVAL, "NovelEval/.*")
    queries, texts = (
        dict(line.split("\t", 1) for line in _lines(files[f"NovelEval/{name}.tsv"]))
        for name in ("queries", "corpus")
    )
    judged = [line.split() for line in _lines(files["NovelEval/qrels.txt"])]
    rows = [
        {
            "id": int(number),
            "query": query,
            "candidates": [
                {"id": passage, "text": texts[passage], "relevance": int(relevance)}
                for asked, _, passage, relevance in judged
                if asked == number
            ],
        }
        for number, query in queries.items()
        if int(number) % 2 == 0
    ]
    _write(target, rows)


def scifact(sources, _sample, corpus, queries):
    """All the abstracts, and the training claims with the abstracts that they cite."""
    files = files_in(sources.scifact_url, r"(corpus|claims_train)\.jsonl")
    abstracts = [
        {"id": str(row["doc_id"]), "title": row["title"], "text": " ".join(row["abstract"])}
        for row in map(json.loads, _lines(files["corpus.jsonl"]))
    ]
    claims = [
        {"query": row["claim"], "relevant": list(dict.fromkeys(map(str, row["cited_doc_ids"])))}
        for row in map(json.loads, _lines(files["claims_train.jsonl"]))
    ]
    _write(corpus, abstracts)
    _write(queries, claims)


def _lines(content):
    """Split as bytes, since a passage may hold one of Unicode's other line breaks."""
    return [line.decode() for line in content.splitlines() if line]


def _write(path, rows):
    content = "".join(f"{json.dumps(row)}\n" for row in rows).encode()
    path.write_bytes(gzip.compress(content) if path.suffix == ".gz" else content)
