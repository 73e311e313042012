"""Adds the `manuals` pages to a library and asks it model-written questions, over stdio.

python -m evals.library_questions
"""

import json
import tempfile
import time
from pathlib import Path

from evals.material import labelled_pages
from evals.table import print_table
from tests.support.command import Session, environment, run
from tests.support.models import MODEL_CACHE_DIR

QUESTIONS = Path(__file__).with_name("questions") / "library.jsonl"


def main():
    questions = [json.loads(line) for line in QUESTIONS.read_text("utf-8").splitlines()]
    rows = []
    with tempfile.TemporaryDirectory() as home:
        (folder := Path(home, "manuals")).mkdir()
        for page in labelled_pages("manuals"):
            (folder / f"{page['id']}.html").write_bytes(page["html"])
        for models in ("false", "true"):
            env = environment(
                home,
                SEARCH_PROFILE="offline",
                ENABLE_MODELS=models,
                MODEL_CACHE_DIR=MODEL_CACHE_DIR,
            )
            began = time.monotonic()
            added = run("library", "add", folder, env=env)
            assert added.returncode == 0, added.stderr
            assert "words only" not in added.stdout, added.stdout
            seconds = time.monotonic() - began
            with Session(env) as session:
                places = [place(session, **each) for each in questions]
                vectors = stored_vectors(session)
            first, top = (f"{sum(p < n for p in places) / len(places):.0%}" for n in (1, 3))
            work = f"{vectors} vectors, {vectors / seconds:.0f} a second" if vectors else "60 pages"
            rows.append((models, len(places), first, top, f"{seconds:.0f} s: {work}"))
    print_table(("Models", "Questions", "First", "Top 3", "`library add`"), rows)


def place(session, page, question):
    reply = session.call("web_search", query=question, max_results=3, format="json").json
    assert reply["notes"] == [] or not reply["results"], reply["notes"]
    names = [Path(result["url"]).stem for result in reply["results"]]
    return names.index(page) if page in names else 3


def stored_vectors(session):
    return session.call("server_status").json["library"]["vectors"]


if __name__ == "__main__":
    main()
