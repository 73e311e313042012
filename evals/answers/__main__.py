"""Asks real questions with `deep=true` through the installed command, and prints how it did.

The pages are served on loopback, behind a stand-in engine that gives titles and no snippets.
"""

import argparse
import json
import random
import re
import tempfile
import time
from contextlib import ExitStack, contextmanager
from html import escape, unescape
from pathlib import PurePath
from statistics import median

from evals.answers.memory import document
from evals.answers.questions import (
    DECLINED,
    SETS,
    SURE,
    holds,
    is_right,
    media_type,
    page_bytes,
    questions,
)
from evals.ranking import xquad_cases
from evals.table import print_table
from local_websearch import bm25, plain_text
from tests.support.command import COMMAND, Session, engines_at, environment
from tests.support.models import MODEL_CACHE_DIR
from tests.support.site import Reply, Site

PARTS = (*SETS, "xquad", "waiting")
# It shares no word with its pages, so that all models are loaded before anything is timed.
WARM_UP = {"question": "Arılar nasıl haberleşir?", "pages": ["wcxb/0303.html", "wcxb/0072.html"]}
# What a busy machine does to a reply. Such a question is asked again.
HURRIED = re.compile(r"(?i)ran out of time|time ran out|too slow|still being read")
TRIES = 3
WINDOW = 600
XQUAD = {"English": ("en", "en"), "Turkish": ("tr", "tr"), "Turkish on English": ("tr", "en")}
ARRIVALS = (0.2, 0.5, 0.8, 1.2, 1.5)
TIMED_QUESTIONS = 15


class Server:
    """A command to ask, with its own store, engine and pages."""

    def __init__(self, session, site):
        self._session, self._site = session, site

    def offer(self, pages):
        return offer(self._site, pages)

    def search(self, question, **arguments):
        for _ in range(TRIES):
            reply = self._session.call("web_search", query=question, deep=True, **arguments)
            if not reply.is_error and not HURRIED.search(reply.text):
                break
        assert not reply.is_error, reply.text
        return reply

    def ask(self, row):
        """Return the text reply, and whether it declined although it had found the answer."""
        urls = self.offer((page, served(page)) for page in row["pages"])
        for url in urls:
            if url.endswith(".pdf"):  # Otherwise the result would depend on the machine's load.
                self._session.call("fetch_content", url=url, view="outline")
        text = self.search(row["question"]).text
        if not (row["needs"] and text.startswith(DECLINED)):
            return text, False
        passages = self.search(row["question"], format="json").json["passages"]
        return text, holds("\n".join(each["context"] for each in passages), row["needs"])


@contextmanager
def started(command, models):
    with tempfile.TemporaryDirectory() as home, Site() as site:
        variables = {"ENABLE_MODELS": models, "MODEL_CACHE_DIR": MODEL_CACHE_DIR}
        env = environment(home, ENABLE_BROWSER=False, **variables, **engines_at(searxng=site))
        with Session(env, (command,)) as session:
            server = Server(session, site)
            server.ask(WARM_UP | {"needs": []})
            yield server


def offer(site, pages):
    """Have the engine list these pages, each given as its path and `Reply`. Return their URLs."""
    found = [
        {"title": title(path, reply), "url": site.add(f"/{path}", reply), "content": ""}
        for path, reply in pages
    ]
    site.add("*", Reply(json.dumps({"results": found}), media_type="application/json"))
    return [each["url"] for each in found]


def served(page, delay=0):
    return Reply(page_bytes(page), media_type=media_type(page), delay=delay)


def title(path, reply):
    found = re.search(rb"<title[^>]*>(.*?)</title>", reply.body, re.DOTALL | re.IGNORECASE)
    return unescape(found[1].decode(errors="replace")).strip() if found else PurePath(path).stem


def ask_all(start, rows):
    """Ask each question. One that comes twice goes to a new server, whose cache is empty."""
    replies, left = {}, list(enumerate(rows))
    while left:
        firsts = {row["question"]: (number, row) for number, row in reversed(left)}
        with start() as server:
            replies |= {number: server.ask(row) for number, row in reversed(firsts.values())}
        left = [(number, row) for number, row in left if number not in replies]
    return [replies[number] for number in range(len(rows))]


def plain_bm25(row, characters):
    """Fill a reply of the same size with the extracted pages' best windows by BM25."""
    texts = (plain_text(document(page).content) for page in row["pages"])
    windows = [text[at : at + WINDOW] for text in texts for at in range(0, len(text), WINDOW)]
    ranked = sorted(zip(bm25(row["question"], windows), windows, strict=True), reverse=True)
    return "\n\n".join(window for _, window in ranked)[:characters]


def measures(rows, replies):
    asked = [(row, text) for row, (text, _) in zip(rows, replies, strict=True)]
    answerable = [(row, text) for row, text in asked if row["needs"]]
    others = [text for row, text in asked if not row["needs"]]

    def holding(start):
        said = [(row, text) for row, text in asked if text.startswith(start)]
        return share([bool(row["needs"]) and is_right(text, row["needs"]) for row, text in said])

    return {
        "Answered": share([is_right(text, row["needs"]) for row, text in answerable]),
        "Plain BM25 at the same size": share(
            [holds(plain_bm25(row, len(text)), row["needs"]) for row, text in answerable]
        ),
        "Declined, of those with no answer": share([t.startswith(DECLINED) for t in others]),
        "Declined, though answerable": sum(t.startswith(DECLINED) for _, t in answerable),
        "Right answers lost by declining": sum(lost for _, lost in replies),
        '"Answer: quoted" holds the answer': holding(SURE),
        '"Answer: uncertain" holds the answer': holding("Answer: uncertain"),
        "Median reply, characters": f"{median(len(text) for _, text in asked):,.0f}",
    }


def share(outcomes):
    return f"{sum(outcomes)} of {len(outcomes)} ({sum(outcomes) / max(1, len(outcomes)):.0%})"


def xquad(start, every):
    """Measure how often the first passage holds the answer, among five articles."""

    def page(article):
        body = "".join(f"<p>{escape(each)}" for each in article.content.split("\n\n"))
        return Reply(f"<title>{escape(article.title)}</title><article>{body}".encode())

    found = {}
    for name, languages in XQUAD.items():
        firsts, declined = [], []
        with start() as server:
            for question, pages, (begin, end) in xquad_cases(*languages, every):
                urls = server.offer((re.sub(r"\W", "-", p.title), page(p)) for p in pages)
                reply = server.search(question, format="json").json
                best, answer = reply["passages"][0], pages[0].content[begin:end]
                firsts.append(best["url"] == urls[0] and answer in plain_text(best["text"]))
                declined.append(not reply["answered"])
        found |= {f"{name}: first": share(firsts), f"{name}: declined": share(declined)}
    return found


def waiting(starts):
    """Time the wait after the last of five pages. Servers take turns, so load hits all alike."""
    rows, shuffled = questions("manuals"), random.Random(0)
    waits = {name: [] for name in starts}
    with ExitStack() as stack:
        servers = {name: stack.enter_context(start()) for name, start in starts.items()}
        seen = set()
        rows = [row for row in rows if len(row["pages"]) == len(ARRIVALS)]
        for row in shuffled.sample(rows, len(rows)):
            if len(seen) == TIMED_QUESTIONS * len(ARRIVALS) or not seen.isdisjoint(row["pages"]):
                continue  # A page that a server knows costs it nothing.
            seen.update(row["pages"])
            delays = dict(zip(row["pages"], shuffled.sample(ARRIVALS, len(ARRIVALS)), strict=True))
            for name, server in servers.items():
                server.offer((page, served(page, delay)) for page, delay in delays.items())
                began = time.perf_counter()
                server.search(row["question"])
                waits[name].append(time.perf_counter() - began - max(ARRIVALS))
                time.sleep(2)  # The server indexes what it has stored.
    return [
        {f"Median wait after the last page, of {len(each)}": f"{median(each):.2f} s"}
        for each in waits.values()
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}")
    parser.add_argument("--commands", nargs="+", default=[COMMAND], help="installations to compare")
    parser.add_argument("--no-models", action="store_true")
    parser.add_argument("--every", type=int, default=4, help="use every Nth XQuAD question")
    parser.add_argument("--replies", type=argparse.FileType("w"), help="keep them, as JSON lines")
    arguments = parser.parse_args()
    starts = {
        command: lambda command=command: started(command, not arguments.no_models)
        for command in arguments.commands
    }

    def of_set(name, command):
        replies = ask_all(starts[command], rows := questions(name))
        for row, (text, _) in zip(rows, replies, strict=True) if arguments.replies else ():
            kept = row | {"set": name, "command": command, "reply": text}
            print(json.dumps(kept), file=arguments.replies, flush=True)
        return measures(rows, replies)

    for part in arguments.parts or PARTS:
        if part == "waiting":
            columns = waiting(starts)
        elif part == "xquad":
            columns = [xquad(start, arguments.every) for start in starts.values()]
        else:
            columns = [of_set(part, command) for command in starts]
        rows = [[measure, *(each[measure] for each in columns)] for measure in columns[0]]
        print_table([part, *starts], rows)
        print(flush=True)


if __name__ == "__main__":
    main()
