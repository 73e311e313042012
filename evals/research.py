"""Five research tasks, each scripted with only `url`, `query` and paging, and with every argument.

python -m evals.research

Each script makes the calls that a careful assistant would, and must come away with the same facts.
The pages are the saved manuals of `questions/`.
"""

import re
import tarfile
import tempfile
import time

from evals.material import material
from evals.table import print_table
from tests.support.command import Session, engines_at, environment
from tests.support.pages import article
from tests.support.site import Reply, Site
from tests.support.web import engine

COMPARED = [
    "python/library/json.html",
    "python/library/csv.html",
    "python/library/logging.config.html",
    "python/library/argparse.html",
    "python/library/logging.html",
]
WORDINGS = ["connection pooling", "reuse database connections", "pgbouncer or built-in pool"]
FARM = "farm.example"
LONG_PAGE = "python/library/argparse.html"
FIRST_CHAPTER = "postgresql/runtime-config-connection.html"
REFERENCE, ENTRY = "postgresql/runtime-config-wal.html", "GUC-MAX-WAL-SIZE"


class Assistant:
    """Counts the calls and the characters of the replies."""

    def __init__(self, session):
        self._session, self.calls, self.characters = session, 0, 0

    def __call__(self, tool, **arguments):
        result = self._session.call(tool, **arguments)
        assert not result.is_error, result.text
        self.calls, self.characters = self.calls + 1, self.characters + len(result.text)
        return result.text

    def read_all(self, url):
        """In parts of the default length, which is all that some clients pass on."""
        text = self("fetch_content", url=url)
        while more := re.search(r"Continue with start_index=(\d+)[^\n]*$", text):
            text += self("fetch_content", url=url, start_index=more[1])
        return text


def main():
    rows, totals = [], [0, 0, 0, 0]
    with Site(saved_pages()) as site, Site({"*": engine(results_for)}) as searxng:
        for task in (compare, gather, prove_absent, follow, read_entry):
            counts = []
            for is_direct in (False, True):
                with tempfile.TemporaryDirectory() as home:
                    with Session(environment(home, **engines_at(searxng=searxng))) as session:
                        task(call := Assistant(session), site.url, is_direct)
                    counts += call.calls, call.characters
            totals = [total + count for total, count in zip(totals, counts, strict=True)]
            rows.append((task.__doc__, *described(counts)))
        rows.append(("All five", *described(totals)))
        print_table(("Task", "Calls: plain; all arguments", "Characters: the same", "Ratios"), rows)
        print(f"\nTen pages that each take 1 s, on a new server: {ten_slow_pages(site):.2f} s")


def described(counts):
    calls, characters, calls_now, characters_now = counts
    ratios = f"{calls_now / calls:.2f}; {characters_now / characters:.2f}"
    return f"{calls}; {calls_now}", f"{characters:,}; {characters_now:,}", ratios


def saved_pages():
    with tarfile.open(material("questions") / "pages.tar.xz") as archive:
        files = (member for member in archive if member.isfile())
        return {f"/{each.name}": Reply(archive.extractfile(each).read()) for each in files}


def results_for(query):
    """Half of each list is on a content farm, and the wordings share some of the rest."""
    shift = next(n for n, wording in enumerate(WORDINGS) if query.startswith(wording))
    return [
        {
            "url": f"https://{FARM if n % 2 else f'site{n}.example'}/pooling/{n}",
            "title": f"Pooling database connections, part {n}",
            "content": "A pool keeps connections open, so that each request can reuse one. " * 2,
        }
        for n in range(4 * shift, 4 * shift + 30)
    ]


def compare(call, base, is_direct):
    """Compare five pages"""
    urls = [f"{base}/{path}" for path in COMPARED]
    if is_direct:
        text = call("fetch_content", urls=urls)
    else:
        text = "".join(call("fetch_content", url=url, max_length=2_000) for url in urls)
    assert text.count("Source code:") == len(urls)


def gather(call, base, is_direct):
    """Gather ten results from three wordings, without one site"""
    if is_direct:
        text = call(
            "web_search",
            query=WORDINGS[0],
            queries=WORDINGS[1:],
            exclude_domains=[FARM],
            max_results=10,
        )
    else:
        text = "".join(call("web_search", query=each, max_results=10) for each in WORDINGS)
    assert len(set(re.findall(r"https://site\S+", text))) >= 9


def prove_absent(call, base, is_direct):
    """Prove that a page does not mention a name"""
    url, name = f"{base}/{LONG_PAGE}", "add_subcommand"
    if is_direct:
        assert call("fetch_content", url=url, find=name).startswith("No match")
    else:
        assert name not in call.read_all(url)


def follow(call, base, is_direct):
    """Follow a manual through three chapters, and read how each opens"""
    urls = [f"{base}/{FIRST_CHAPTER}"]
    while len(urls) < 3:
        if is_direct:
            links = call("fetch_content", url=urls[-1], view="links", max_length=300)
            urls.append(re.search(r"- \(next\) .*: (\S+)", links)[1])
        else:  # The link is in the navigation, which mode auto leaves out.
            page = call("fetch_content", url=urls[-1], mode="full", max_length=2_000)
            urls.append(re.search(r"\[Next\]\((\S+?)[ )]", page)[1])
    if is_direct:
        text = call("fetch_content", urls=urls, max_length=6_000)
    else:  # The openings of the first two were read on the way.
        text = call("fetch_content", url=urls[-1], max_length=2_000)
    assert "Write Ahead Log" in text


def read_entry(call, base, is_direct):
    """Read one entry of a long reference"""
    text = call(
        "fetch_content",
        url=f"{base}/{REFERENCE}#{ENTRY}",
        **({"view": "section"} if is_direct else {}),
    )
    assert "The default is 1 GB" in text


def ten_slow_pages(site):
    urls = [site.add(f"/slow/{n}", Reply(article(), delay=1)) for n in range(10)]
    with tempfile.TemporaryDirectory() as home, Session(environment(home)) as session:
        began = time.perf_counter()
        text = session.call("fetch_content", urls=urls).text
        took = time.perf_counter() - began
    assert text.count("Spring tides") == len(urls)
    return took


if __name__ == "__main__":
    main()
