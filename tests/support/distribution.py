"""Checks what users install: the wheel, the sdist and the example plugin beside them.

python -m tests.support.distribution DIST_FOLDER ENVIRONMENT_FOLDER
"""

import json
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

from tests.support.command import Session, environment
from tests.support.loopback import stay_on_loopback
from tests.support.pages import PROSE
from tests.support.site import Reply, Site

SOURCES = ("core", "plugins/local_websearch_plugins", "profiles")


def check_contents(dist):
    """Each holds the tracked sources and its own metadata, and nothing else."""
    tracked = set(subprocess.check_output(["git", "ls-files", *SOURCES], text=True).splitlines())
    with zipfile.ZipFile(next(dist.glob("*.whl"))) as wheel:
        names = {name.rpartition(".dist-info/")[2] for name in wheel.namelist()}
    about = {"METADATA", "RECORD", "WHEEL", "entry_points.txt", "licenses/LICENSE"}
    assert not (odd := names ^ (about | {name.partition("/")[2] for name in tracked})), odd

    with tarfile.open(next(dist.glob("*.tar.gz"))) as sdist:
        names = {name.partition("/")[2] for name in sdist.getnames()}
    about = {"PKG-INFO", "pyproject.toml", "README.md", "LICENSE", ".gitignore"}
    assert not (odd := names ^ (about | tracked)), odd


def check_example(command):
    """`MDN_BASE_URL` only keeps the requests on loopback: the profile alone selects the plugin."""
    found = {"documents": [{"title": "Tides", "mdn_url": "/en-US/docs/Web/Tides", "summary": "S"}]}
    body = [{"type": "prose", "value": {"content": f"<p>{PROSE}</p>"}}]
    routes = {
        "/api/v1/search": found,
        "/en-US/docs/Web/Tides/index.json": {"doc": {"title": "Tides", "body": body}},
    }
    replies = {
        path: Reply(json.dumps(data), 200, "application/json") for path, data in routes.items()
    }
    with tempfile.TemporaryDirectory() as home, Site(replies) as mdn:
        env = environment(home, SEARCH_PROFILE="mdn", MDN_BASE_URL=mdn.url)
        with Session(env, [command], cwd=home) as session:
            (result,) = session.call("web_search", query="tides", format="json").json["results"]
            page = session.call("fetch_content", url=result["url"], format="json").json
            plugins = session.call("server_status").json["plugins"]
    assert (result["providers"], page["via"], page["extractor"]) == (["mdn"], "mdn", "blocks")
    assert PROSE.strip() in page["content"]
    assert ("example" in plugins["loaded"].values(), plugins["problems"]) == (True, {})


if __name__ == "__main__":
    stay_on_loopback()
    check_contents(Path(sys.argv[1]))
    check_example(Path(sys.argv[2], "bin", "local-websearch-mcp"))
