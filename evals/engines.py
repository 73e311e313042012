"""Replays each saved result page and recorded API reply through the installed command.

python -m evals.engines [--command PATH]
"""

import argparse
import json
import sys
import tempfile
from importlib.metadata import entry_points
from urllib.parse import urlsplit

from evals import recordings
from evals.material import material, read
from evals.table import print_table
from local_websearch.net.urls import Address
from local_websearch.testing import build, reply
from local_websearch.text import strip_invisible
from tests.support.command import COMMAND, environment, run
from tests.support.loopback import stay_on_loopback
from tests.support.site import Reply, Site

REFUSALS = {
    "captcha": "CAPTCHA",
    "consent": "consent",
    "degraded": "temporary problems",
    "denied": "denied",
    "js_required": "JavaScript",
}
"""The manifest's kinds of refusal, and the words by which the attempt must name each."""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--command", default=COMMAND)
    command = parser.parse_args().command
    stay_on_loopback()
    folder = material("serp")
    providers = installed_providers()
    rows = []
    for page in json.loads(read(folder / "manifest.json"))["pages"]:
        if provider := providers.get(page["engine"]):
            path = folder / page["file"]
            answer = replay(command, page, path)
            expected, got, fault = compare(page, answer)
            if not fault and page["kind"] == "results" and not in_order(provider, page, path):
                fault = "order differs"
            rows.append((page["file"], expected, got, fault or "ok"))
    rows += recordings.rows(command)
    print_table(("Reply", "Expected", "Got", "Verdict"), rows)
    matches = sum(row[-1] == "ok" for row in rows)
    print(f"\n{matches} of {len(rows)} replies match.")
    sys.exit(0 if rows and matches == len(rows) else 1)


def installed_providers():
    points = entry_points(group="local_websearch")
    modules = [point.load() for point in points if ".providers." in point.value]
    return {each.name: each for module in modules for each in module.register_providers()}


def replay(command, page, path):
    name = page["engine"]
    media_type = recordings.MEDIA_TYPES.get(path.suffix, "text/html")
    routes = {
        "*": Reply(read(path), page.get("serve_status", 200), f"{media_type}; charset=utf-8"),
        "/goto": lambda seen: Reply(status=302, headers={"Location": target(seen.params["url"])}),
    }
    with Site(routes) as site, tempfile.TemporaryDirectory() as home:
        variables = {"SEARCH_PROVIDERS": name, f"{name.upper()}_BASE_URL": site.url}
        env = environment(home, BRAVE_API_KEY="replayed", ENABLE_BROWSER="false", **variables)
        arguments = ["search", page["query"] or "example", "--json", "--max-results", "20"]
        done = run(*arguments, env=env, command=command)
    try:
        return json.loads(done.stdout)
    except ValueError:
        sys.exit(f"{page['file']}: no JSON from {command}\n{done.stderr}")


def target(token):
    """Where the replay server sends an encrypted link."""
    return f"https://resolved.example/{token}"


def compare(page, answer):
    """What was expected, what came, and what is wrong with it, if anything."""
    attempt = next(each for each in answer["attempts"] if each["provider"] == page["engine"])
    outcome, detail = attempt["outcome"], attempt["detail"] or ""
    if page["kind"] == "results":
        found = answer.get("results", [])
        got = f"{len(found)} results" if outcome == "ok" else f"{outcome}: {detail}"
        counts = [page["expected"].get(key) for key in ("count", "count_with_optional")]
        expected = " to ".join(str(count) for count in counts if count)
        return f"{expected} results", got, difference(page, found)
    if page["kind"] == "empty":
        expected, words = "empty", ""
    elif page["block"] == "decoy":
        expected, words = "irrelevant", "decoy"
    else:
        expected, words = "blocked", REFUSALS[page["block"]]
    right = outcome == expected and words in detail and ("error" in answer) == bool(words)
    return (
        f"{expected}: {words}".rstrip(": "),
        f"{outcome}: {detail}".rstrip(": "),
        None if right else "wrong outcome",
    )


def difference(page, found):
    """Results come back reranked and with duplicates merged, so they compare as sets."""
    allowed, required = {}, set()
    for row in page["expected"]["results"]:
        key = Address.lenient(
            row["url"] or target(urlsplit(row["href"]).query.removeprefix("url="))
        ).merge_key
        # The host removes invisible characters, which some titles have.
        allowed.setdefault(key, set()).add(" ".join(strip_invisible(row["title"]).split()))
        if not row.get("optional"):
            required.add(key)
    titles = {Address.lenient(result["url"]).merge_key: result["title"] for result in found}
    faults = {
        "missing": len(required - titles.keys()),
        "unexpected": len(titles.keys() - allowed.keys()),
        "mistitled": sum(title not in allowed.get(key, {title}) for key, title in titles.items()),
    }
    return ", ".join(f"{count} {fault}" for fault, count in faults.items() if count)


def in_order(provider, page, path):
    """Whether the parser alone gives the page's order, which the command's reranking hides."""
    response = reply(path)
    titles = [result.title for result in build(provider).parse(response)]
    rows = page["expected"]["results"]
    kept = iter(titles)
    return all(row["title"] in kept for row in rows if not row.get("optional"))


if __name__ == "__main__":
    main()
