"""Replays the engines and reads real pages through five installations of the last commit.

python -m evals.installs
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from evals.installing import install
from evals.material import ROOT, labelled_pages
from evals.table import print_table
from local_websearch.cli.setup import extras
from tests.support.command import COMMAND, Session, environment
from tests.support.site import Reply, Site


def main():
    pages = [p for name in ("articles", "wcxb", "manuals") for p in labelled_pages(name)[::10]]
    pages = [page for page in pages if page["text"]]
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        pip = install(folder / "builder", "pip") / "pip"
        subprocess.run([pip, "wheel", "-q", "--no-deps", "-w", folder, ROOT], check=True)
        sources = {"wheel": next(folder.glob("*.whl")), "git URL": f"git+{ROOT.as_uri()}"}
        for name, command in installations(folder, sources):
            replay = [sys.executable, "-m", "evals.engines", "--command", command]
            engines = subprocess.run(replay, capture_output=True, text=True, check=False)
            read = pages_read(command, pages)
            passed = engines.returncode == 0 and read == len(pages)
            verdict = "ok" if passed else "FAILED"
            rows.append((name, engines.stdout.splitlines()[-1], f"{read} of {len(pages)}", verdict))
    print_table(
        ("Installed from", "Saved engine replies", "Pages read as Markdown", "Verdict"), rows
    )
    sys.exit(any(row[-1] != "ok" for row in rows))


def installations(folder, sources):
    """Each one's name and command. The extras go into the same environment, once it was used."""
    yield "checkout", COMMAND
    variables = {**os.environ, "ENABLE_MODELS": "false", "XDG_DATA_HOME": str(folder)}
    for name, source in sources.items():
        command = install(folder / name[:3], source) / Path(COMMAND).name
        yield name, command
        setup = [command, "setup", *(f"--extra={extra}" for extra in extras())]
        subprocess.run(setup, env=variables, check=True, stdout=sys.stderr)
        yield f"{name}, with the extras", command


def pages_read(command, pages):
    with (
        tempfile.TemporaryDirectory() as home,
        Site() as site,
        Session(environment(home, ENABLE_BROWSER="false"), [command], cwd=home) as session,
    ):
        urls = [site.add(f"/{n}", Reply(page["html"])) for n, page in enumerate(pages)]
        replies = [session.call("fetch_content", url=url, format="json").json for url in urls]
    return sum(bool(reply.get("content")) for reply in replies)


if __name__ == "__main__":
    main()
