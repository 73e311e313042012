"""Retrieval on the whole of SciFact through the installed command, and the time to add it.

python -m evals.scifact [--claims FILE] [--every N] [--timed N] [--keep FOLDER]

The abstracts (ODC-By 1.0) and the claims with their labels (CC BY 4.0) are by Wadden and others,
2020, and their annotators. The default claims are the training split, on which the fusion was set.
"""

import argparse
import resource
import tempfile
import time
from pathlib import Path
from statistics import mean, stdev

from evals.material import material
from evals.ranking import gain, json_lines
from evals.table import print_table
from tests.support.command import Session, environment, run
from tests.support.models import MODEL_CACHE_DIR


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--claims", type=Path, help="JSON lines with `query` and `relevant`")
    parser.add_argument("--every", type=int, default=1, help="ask every Nth claim; 0: none")
    parser.add_argument("--timed", type=int, default=1_000, help="abstracts to time; 0: none")
    parser.add_argument("--keep", type=Path, help="a folder in which the library outlasts the run")
    arguments = parser.parse_args()
    abstracts = json_lines(material("library") / "scifact-corpus.jsonl.gz")
    claims = json_lines(arguments.claims or material("library") / "scifact-queries.jsonl")
    with tempfile.TemporaryDirectory() as temporary:
        if arguments.every:
            home = (arguments.keep or Path(temporary, "all")).absolute()
            quality(home, abstracts, claims[:: arguments.every])
        if arguments.timed:
            speed(Path(temporary, "timed"), abstracts[: arguments.timed])


def quality(home, abstracts, claims):
    add(write(abstracts, home / "abstracts"), variables(home))
    rows = []
    for name, models in (("Words alone", False), ("As shipped", True)):
        with Session(variables(home, ENABLE_MODELS=models)) as session:
            scores = [score(session, **claim) for claim in claims]
        error = stdev(scores) / len(scores) ** 0.5
        rows.append((name, len(abstracts), len(claims), f"{mean(scores):.3f} ± {error:.3f}"))
    print_table(("Search", "Abstracts", "Claims", "nDCG@10, standard error"), rows)


def score(session, query, relevant):
    # A reply that had to do without a model, as while it loads, is not what is being measured.
    for _ in range(10):
        reply = session.call("web_search", query=query, max_results=10, format="json").json
        if not any("words only" in note or "without" in note for note in reply["notes"]):
            hits = [Path(result["url"]).stem in relevant for result in reply["results"]]
            return gain(hits) / gain([1] * len(relevant))
        time.sleep(5)
    raise SystemExit(f"The models do not answer: {reply['notes']}")


def speed(home, abstracts):
    folder = write(abstracts, home / "abstracts")
    wall, processor = add(folder, variables(home))
    rows = [(len(abstracts), f"{wall:.0f}", f"{processor:.0f}")]
    print_table(("Abstracts added, with vectors", "Seconds", "CPU seconds"), rows)


def add(folder, env):
    """Seconds by the clock, and of CPU time."""

    def now():
        return time.monotonic(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    began = now()
    added = run("library", "add", folder, env=env)
    assert added.returncode == 0, added.stderr
    assert "words only" not in added.stdout, added.stdout
    return [end - start for start, end in zip(began, now(), strict=True)]


def variables(home, **others):
    chosen = {"ENABLE_MODELS": True, "MODEL_CACHE_DIR": MODEL_CACHE_DIR, **others}
    return environment(home, SEARCH_PROFILE="offline", **chosen)


def write(abstracts, folder):
    folder.mkdir(parents=True, exist_ok=True)
    for each in abstracts:
        if not (path := folder / f"{each['id']}.md").exists():
            path.write_text(f"# {each['title']}\n\n{each['text']}\n", "utf-8")
    return folder


if __name__ == "__main__":
    main()
