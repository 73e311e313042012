"""What several editor windows cost, each with its own server, and how soon a new one answers.

One window stays open with its models loaded. Each question is then the first call of a new server
or is asked from the command line, with models and without, and its pages are new each time.
"""

import argparse
import subprocess
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack, suppress
from pathlib import Path
from statistics import median

import psutil

from evals.answers.__main__ import WARM_UP, offer, served
from evals.answers.questions import packed_pages, questions
from evals.table import print_table
from tests.support.command import COMMAND, Session, engines_at, environment, run
from tests.support.models import MODEL_CACHE_DIR
from tests.support.site import Site

WINDOWS, QUESTIONS_A_WINDOW, LIBRARY_PAGES = 5, 2, 6


class User:
    """A home folder with a library, and the ways of asking there."""

    def __init__(self, home, site, command, *, models):
        variables = {"ENABLE_MODELS": models, "MODEL_CACHE_DIR": MODEL_CACHE_DIR}
        variables["WORKER_IDLE_SECONDS"] = 600  # So that a slow run counts every parser too.
        self.env = environment(home, ENABLE_BROWSER=False, **variables, **engines_at(searxng=site))
        self.site, self.command = site, command
        (folder := Path(home, "manuals")).mkdir()
        pages = sorted(packed_pages("questions").items(), key=lambda page: len(page[1]))
        for name, body in pages[:LIBRARY_PAGES]:
            (folder / name.replace("/", "-")).write_bytes(body)
        self._run("library", "add", folder)

    def window(self):
        return Session(self.env, (self.command,))

    def ask(self, window, row):
        offer(self.site, ((page, served(page)) for page in row["pages"]))
        reply = window.call("web_search", query=row["question"], deep=True)
        assert not reply.is_error, reply.text
        return reply.text

    def time_a_new_window(self, row):
        with self.window() as window:
            return self.time_an_answer(window, row)

    def time_an_answer(self, window, row):
        self._run("cache", "clear")
        return timed(lambda: self.ask(window, row))

    def time_a_command(self, row):
        self._run("cache", "clear")
        offer(self.site, ((page, served(page)) for page in row["pages"]))
        return timed(lambda: self._run("search", row["question"], "--deep"))

    def _run(self, *arguments):
        ran = run(*arguments, env=self.env, command=self.command)
        assert ran.returncode == 0, ran.stderr
        return ran.stdout


def cpu_seconds():
    """Of all that this process has started, running or ended."""
    total = sum(psutil.Process().cpu_times()[2:4])
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            total += sum(process.cpu_times()[:4])
    return total


def timed(ask):
    """An answer's seconds and CPU seconds. None if the machine was too busy for the reranker."""
    cpu, began = cpu_seconds(), time.perf_counter()
    reply = ask()
    seconds = time.perf_counter() - began
    if "it ran out of time" in reply:
        return None
    assert "Ranked without" not in reply, reply
    return seconds, cpu_seconds() - cpu


def memory(user, rows):
    """The memory of five windows that have just answered: in all, and by kind of process."""
    with ExitStack() as stack:
        windows = [stack.enter_context(user.window()) for _ in range(WINDOWS)]
        asked = iter(rows)
        for _ in range(QUESTIONS_A_WINDOW):
            for window in windows:
                user.ask(window, next(asked))
        sizes = defaultdict(list)
        for process in psutil.Process().children(recursive=True):
            role = process.cmdline()[-1].partition(" ")[0]
            kind = {"model": "models", "parser": "parsers"}.get(role, "servers")
            sizes[kind].append(process.memory_full_info().pss / 2**20)
    parts = [(f"  {len(each)} {kind}", f"{sum(each):,.0f}") for kind, each in sorted(sizes.items())]
    total = sum(map(sum, sizes.values()))
    return [(f"{WINDOWS} servers after deep searches: PSS, MiB", f"{total:,.0f}"), *parts]


def beside_an_addition(user, window, rows, folder):
    """A warm window's answers while a command embeds many pages, against those just before."""
    quiet = [user.time_an_answer(window, row) for row in rows]
    for name, body in packed_pages("questions").items():
        Path(folder, name.replace("/", "-")).write_bytes(body)
    command = [user.command, "library", "add", folder]
    nowhere = subprocess.DEVNULL
    with subprocess.Popen(command, env=user.env, stdout=nowhere, stderr=nowhere) as adding:
        try:
            before = vectors(window)
            while vectors(window) == before:
                assert adding.poll() is None, "the addition made no vectors"
                time.sleep(1)
            busy = [user.time_an_answer(window, row) for row in rows]
            assert adding.poll() is None, "the addition ended too soon to be in the way"
        finally:
            adding.kill()
    return ratios(list(zip(busy, quiet, strict=True)), by_cpu=False)


def vectors(window):
    return window.call("server_status").json["library"]["vectors"]


def ratios(pairs, *, by_cpu=True):
    """The median of the pairs' first times against that of their second, by the clock and CPU."""
    asked, pairs, cells = len(pairs), [pair for pair in pairs if all(pair)], []
    if not pairs:
        return "not measured: the reranker always ran out of time"
    for column in (0, 1):
        slow, quick = (median(pair[side][column] for pair in pairs) for side in (0, 1))
        cells.append(f"{slow / quick:.2f} times ({slow:.2f} s against {quick:.2f})")
    in_cpu_time = f"; in CPU time {cells[1]}" if by_cpu else ""
    return f"{cells[0]}{in_cpu_time}; {len(pairs)} of {asked} questions"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--command", default=COMMAND, help="another installation's")
    parser.add_argument("--questions", type=int, default=9, help="to time; 0 for memory alone")
    arguments = parser.parse_args()
    rows = [row for row in questions("manuals") if row["needs"]]
    timed_rows = rows[4::9][: arguments.questions]
    with ExitStack() as stack:
        site = stack.enter_context(Site())
        homes = [stack.enter_context(tempfile.TemporaryDirectory()) for _ in range(3)]
        user = User(homes[0], site, arguments.command, models=True)
        table = memory(user, rows[::8])
        if timed_rows:
            users = user, User(homes[1], site, arguments.command, models=False)
            user.ask(first := stack.enter_context(user.window()), WARM_UP)
            windows = [[each.time_a_new_window(row) for each in users] for row in timed_rows]
            commands = [[each.time_a_command(row) for each in users] for row in timed_rows]
            table += [
                ("A second window's first deep answer, against no models", ratios(windows)),
                ("A command's", ratios(commands)),
                (
                    "An answer during another's addition, against none",
                    beside_an_addition(user, first, timed_rows[:5], homes[2]),
                ),
            ]
    print_table(("Measure", "Value"), table)


if __name__ == "__main__":
    main()
