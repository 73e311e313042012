"""Asks the questions on manuals of one library that holds all of their pages.

Then, with a stand-in engine: how often the library stands beside the web for those questions, and
for queries that have nothing to do with it.
"""

import argparse
import json
import tempfile
from pathlib import Path

from evals.answers.questions import DECLINED, is_right, packed_pages, questions
from evals.material import ROOT
from evals.table import print_table
from tests.support.command import Session, engines_at, environment, run
from tests.support.models import MODEL_CACHE_DIR
from tests.support.site import Reply, Site

RELATED_INTENTS = ("technical", "navigational")


def answers(env, rows, kept):
    with Session(env | {"SEARCH_PROFILE": "offline"}) as session:
        replies = [
            session.call("web_search", query=row["question"], deep=True).text for row in rows
        ]
    for row, reply in zip(rows, replies, strict=True) if kept else ():
        print(json.dumps(row | {"reply": reply}), file=kept, flush=True)
    pairs = list(zip(rows, replies, strict=True))
    right = [is_right(reply, row["needs"]) for row, reply in pairs if row["needs"]]
    declined = [reply.startswith(DECLINED) for row, reply in pairs if not row["needs"]]
    return share(right), share(declined)


def beside(env, queries):
    result = {"title": "A page", "url": "https://web.example/", "content": ""}
    reply = Reply(json.dumps({"results": [result]}), media_type="application/json")
    with Site({"*": reply}) as site, Session(env | engines_at(searxng=site)) as session:
        replies = [session.call("web_search", query=each).text for each in queries]
    return share(["file:" in text for text in replies])


def share(outcomes):
    return f"{sum(outcomes)} of {len(outcomes)} ({sum(outcomes) / len(outcomes):.0%})"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", choices=("false", "true"), default=("false", "true"))
    parser.add_argument("--home", type=Path, help="keep the library here, for the next run")
    parser.add_argument("--replies", type=argparse.FileType("w"), help="keep them, as JSON lines")
    arguments, rows, table = parser.parse_args(), questions("manuals"), []
    routing = (ROOT / "evals/search-routing/queries.jsonl").read_text("utf-8").splitlines()
    unrelated = [r["query"] for r in map(json.loads, routing) if r["intent"] not in RELATED_INTENTS]
    with tempfile.TemporaryDirectory() as temporary:
        home = arguments.home or Path(temporary)
        for name, body in packed_pages("questions").items():
            if not (path := home / "manuals" / name).exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(body)
        for models in arguments.models:
            env = environment(home, ENABLE_MODELS=models, MODEL_CACHE_DIR=MODEL_CACHE_DIR)
            added = run("library", "add", home / "manuals", env=env)
            assert added.returncode == 0, added.stderr
            assert "words only" not in added.stdout, added.stdout
            related = beside(env, [row["question"] for row in rows if row["needs"]])
            table.append(
                (models, *answers(env, rows, arguments.replies), related, beside(env, unrelated))
            )
    header = (
        "Models",
        "Answered",
        "Declined, of those with no answer",
        "Beside the web",
        "Unrelated",
    )
    print_table(header, table)


if __name__ == "__main__":
    main()
