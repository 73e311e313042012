"""Asks real questions with `deep=true` through the installed command, beside release 1.0.

The pages are served on loopback, behind a stand-in engine that gives titles and no snippets.
"""

import argparse
import json
import re
import tempfile
import time
from contextlib import ExitStack
from html import unescape
from statistics import median

from evals.answers.questions import DECLINED, SETS, html, is_right, questions
from evals.release import release_command
from evals.table import print_table
from tests.support.command import COMMAND, Session, engines_at, environment
from tests.support.models import MODEL_CACHE_DIR
from tests.support.site import Reply, Site

SERVERS = {
    "now": (lambda: COMMAND, True),
    "1.0": (release_command, True),
    "now-words": (lambda: COMMAND, False),
    "1.0-words": (release_command, False),
}
# It shares no word with its pages, so that both models are loaded before anything is timed.
WARM_UP = {"question": "Arılar nasıl haberleşir?", "pages": ["wcxb/0303.html", "wcxb/0072.html"]}


def results(site, row):
    found = []
    for page in row["pages"]:
        body = html(page)
        title = re.search(rb"<title[^>]*>(.*?)</title>", body, re.DOTALL | re.IGNORECASE)
        name = unescape(title[1].decode(errors="replace")).strip() if title else page
        found.append({"title": name, "url": site.add(f"/{page}", Reply(body)), "content": ""})
    return Reply(json.dumps({"results": found}), media_type="application/json")


def ask(sessions, site, row):
    """Each server's reply and seconds. They take turns, so that load bears on all alike."""
    site.add("*", results(site, row))
    replies = {}
    for name, session in sessions.items():
        began = time.perf_counter()
        reply = session.call("web_search", query=row["question"], deep=True)
        assert not reply.is_error, reply.text
        replies[name] = reply.text, time.perf_counter() - began
    return replies


def column(rows, replies, unit):
    answerable = [(row, text) for row, (text, _) in zip(rows, replies, strict=True) if row["needs"]]
    others = [text for row, (text, _) in zip(rows, replies, strict=True) if not row["needs"]]
    right = sum(is_right(text, row["needs"]) for row, text in answerable)
    seconds = [each for _, each in replies]
    return [
        f"{right} of {len(answerable)} ({right / len(answerable):.0%})",
        f"{sum(text.startswith(DECLINED) for text in others)} of {len(others)}",
        sum(text.startswith(DECLINED) for _, text in answerable),
        f"{median(len(text) for text, _ in replies):,.0f}; {max(len(t) for t, _ in replies):,}",
        f"{median(seconds) / unit:.2f}; {max(seconds) / unit:.1f} ({median(seconds):.2f} s)",
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    parser.add_argument("--servers", nargs="+", choices=SERVERS, default=list(SERVERS))
    parser.add_argument("--replies", type=argparse.FileType("w"), help="keep them, as JSON lines")
    arguments = parser.parse_args()
    with ExitStack() as stack:
        site, sessions = stack.enter_context(Site()), {}
        for name in arguments.servers:
            command, models = SERVERS[name]
            home = stack.enter_context(tempfile.TemporaryDirectory())
            variables = {"ENABLE_MODELS": models, "MODEL_CACHE_DIR": MODEL_CACHE_DIR}
            env = environment(home, ENABLE_BROWSER=False, **variables, **engines_at(searxng=site))
            sessions[name] = stack.enter_context(Session(env, (command(),)))
        ask(sessions, site, WARM_UP)
        for name in arguments.sets:
            rows = questions(name)
            replies = [ask(sessions, site, row) for row in rows]
            for row, each in zip(rows, replies, strict=True) if arguments.replies else ():
                print(json.dumps(row | {"replies": each}), file=arguments.replies, flush=True)
            base = "1.0" if "1.0" in sessions else arguments.servers[0]
            unit = median(each[base][1] for each in replies)
            measures = [
                "Answered",
                "Declined, of those with no answer",
                "Declined, though answerable",
                "Characters: median; most",
                f"Time against the median of {base}: median; slowest",
            ]
            columns = [column(rows, [each[one] for each in replies], unit) for one in sessions]
            print_table([name, *sessions], zip(measures, *columns, strict=True))
            print(flush=True)


if __name__ == "__main__":
    main()
