"""The office files' checks, through the command, with neither a type nor a name to go by."""

import json
import re
import sys
import tempfile
from pathlib import Path

from evals.material import material
from tests.support.command import Session, environment
from tests.support.site import Reply, Site


def rows():
    folder = material("documents") / "office"
    entries = json.loads((folder / "index.json").read_text("utf-8"))
    passed = 0
    with Site() as site, tempfile.TemporaryDirectory() as home:
        session = Session(environment(Path(home)))
        for number, entry in enumerate(entries):
            reply = Reply(
                (folder / entry["file"]).read_bytes(), media_type="application/octet-stream"
            )
            if missed := _missed(entry, _whole(session, site.add(f"/{number}", reply))):
                print(f"{entry['file']} fails: {missed}", file=sys.stderr)
            passed += not missed
        session.close()
    yield "Office files that pass their checks", f"{passed} of {len(entries)}", ""


def _whole(session, url):
    text, start = "", 0
    while start is not None:
        result = session.call(
            "fetch_content", url=url, start_index=start, max_length=100_000, format="json"
        )
        if result.is_error:
            return ""
        text += f"{result.json['title']}\n" * (not start) + result.json["content"]
        start = result.json["next_start_index"]
    return text


def _missed(entry, markdown):
    markdown = re.sub(r"\*|\\(?=[^\w\s]|_)", "", markdown)
    text = " ".join(markdown.split())
    table_rows = [
        "|".join(["", *filter(None, (" ".join(cell.split()) for cell in line.split("|"))), ""])
        for line in markdown.splitlines()
        if line.startswith("|")
    ]
    return [
        *(each for each in entry["contains"] if each not in text),
        *(each for each in entry["absent"] if each in text),
        *(row for row in entry["rows"] if not any(f"|{'|'.join(row)}|" in r for r in table_rows)),
    ]
