"""Reads the saved result pages after a redesign: every class, id and data attribute is renamed.

python -m evals.redesigns [--only design|unseen] [--flatten]

A page counts as read with 70% of its results and at most two others. `--flatten` also turns
headings and lists into `div` elements.
"""

import argparse
import hashlib
import json
from urllib.parse import urlsplit

from bs4 import BeautifulSoup

from evals.engines import installed_providers
from evals.material import material, read
from evals.table import print_table
from local_websearch import Query, Request, Response, WebSearchError, results_by_structure
from local_websearch.net.urls import Address
from local_websearch.testing import build

DESIGNED_ON = {
    "bing/browser-ads.html.gz",
    "brave/powershell.html.gz",
    "duckduckgo/html-empty-with-ads.html",
    "duckduckgo/html-flutter.html",
    "duckduckgo/lite-tesla-ads.html",
    "google/browser-bananas.html.gz",
    "mojeek/team-radio.html",
    "yahoo/javascript-tutorial.html.gz",
}
# A wall does not know what was asked, so it meets queries that its own words would answer.
WALL_QUERIES = ("tide tables", "privacy policy terms cookies", "captcha javascript help", "")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=("design", "unseen"))
    parser.add_argument("--flatten", action="store_true")
    arguments = parser.parse_args()
    folder, providers, rows = material("serp"), installed_providers(), []
    for page in json.loads(read(folder / "manifest.json"))["pages"]:
        part = "design" if page["file"] in DESIGNED_ON else "unseen"
        if (
            ".html" in page["file"]
            and page.get("block") != "decoy"
            and arguments.only in (None, part)
        ):
            body = redesigned(read(folder / page["file"]), flatten=arguments.flatten)
            provider = providers.get(page["engine"])
            judged = [judge(page, body, provider, alone=alone) for alone in (False, True)]
            rows.append((page["file"], part, page["kind"] == "results", *judged))
    print_table(
        ("Page", "Set", "Provider", "The shared reader alone"),
        [(name, part, whole[1], alone[1]) for name, part, _, whole, alone in rows],
    )
    totals = []
    for part in ("design", "unseen"):
        for has_results, name in ((True, "result pages read"), (False, "others with no result")):
            some = [row for row in rows if row[1:3] == (part, has_results)]
            right = [f"{sum(row[at][0] for row in some)} of {len(some)}" for at in (3, 4)]
            totals.append((part, name, *right))
    print_table(("Set", "Measure", "Provider", "The shared reader alone"), totals)


def redesigned(markup, *, flatten):
    def renamed(name):
        return f"x{hashlib.sha256(name.encode()).hexdigest()[:7]}"

    page = BeautifulSoup(markup, "lxml")
    for element in page.find_all():
        for name, value in list(element.attrs.items()):
            if name == "class":
                element[name] = list(map(renamed, value))
            elif name == "id":
                element[name] = renamed(value)
            elif name.startswith("data-"):
                element[f"data-{renamed(name)}"] = element.attrs.pop(name)
        if flatten and element.name in ("h2", "h3", "h4", "ol", "ul", "li"):
            element.name = "div"
    return page.encode()


def judge(page, body, provider, *, alone):
    """Whether the page was read rightly, and what came."""
    if page["kind"] != "results":
        queries = filter(lambda each: each is not None, (page["query"], *WALL_QUERIES))
        most = max(len(results(page, body, provider, query, alone=alone)) for query in queries)
        return most == 0, f"{most} results"
    found = {key(each.url) for each in results(page, body, provider, page["query"], alone=alone)}
    rows = page["expected"]["results"]
    allowed = {key(row["url"] or row["href"]) for row in rows}
    required = {key(row["url"] or row["href"]) for row in rows if not row.get("optional")}
    right, others = len(found & required), len(found - allowed)
    is_read = right >= 0.7 * len(required) and others <= 2
    return is_read, f"{right} of {len(required)}, {others} others{'' if is_read else ': NOT READ'}"


def key(url):
    """An encrypted link is known by its token."""
    return urlsplit(url).query if "/goto?" in url else Address.lenient(url).merge_key


def results(page, body, provider, query, *, alone):
    """An engine that has no provider is read as an outside one would be, with no help."""
    plugin = provider and build(provider)
    request = Request(url=f"https://www.{page['engine']}.com/", params={"q": query})
    request = plugin.build_request(Query(text=query)) if plugin else request
    headers = {"content-type": "text/html; charset=utf-8"}
    response = Response(url=request.url, body=body, headers=headers, request=request)
    try:
        if plugin and not alone:
            return plugin.parse(response)
        return results_by_structure(response, target=plugin and plugin.target)
    except WebSearchError:
        return []


if __name__ == "__main__":
    main()
