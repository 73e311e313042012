"""Mozilla's Readability, through readabilipy's Node script.

The script is run directly. readabilipy's own wrapper installs packages in the middle of a call,
changes the working directory, prints, has no timeout, and may fall back to a pure-Python mode that
loses links and code.
"""

import json
import shutil
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path

from local_websearch import Document, Extractor, NotReadyError, Source, UnreadableError, hookimpl
from local_websearch_plugins.extractors.html import HtmlExtractor

_SCRIPT = "ExtractArticle.js"
# readabilipy's own ranges have no upper bound, and the newest jsdom needs the newest Node.
_PACKAGES = {"@mozilla/readability": "^0.6.0", "jsdom": "^26.1.0", "minimist": "^1.2.8"}
_HIDING = frozenset({"aria-hidden", "hidden", "style"})
"""Readability drops what these hide. What still has them is content, such as a closed tab."""
_INSTALL_SECONDS = 300
_EXTRACT_SECONDS = 15
_NO_NODE = "Node.js is not on PATH: install Node 18 or later, then run `local-websearch-mcp setup`"


class Readability(HtmlExtractor):
    name = "readability"

    def unavailable(self) -> str | None:
        if not shutil.which("node"):
            return _NO_NODE
        if not (self.context.data_dir / _SCRIPT).is_file():
            return "its script is not installed: run `local-websearch-mcp setup`"
        return None

    def setup(self) -> None:
        npm, package = shutil.which("npm"), find_spec("readabilipy")
        if not shutil.which("node"):
            raise NotReadyError(_NO_NODE)
        if not npm or not package or not package.origin:
            raise NotReadyError(f"{'readabilipy' if npm else 'npm'} is not installed")
        folder = self.context.data_dir
        folder.mkdir(parents=True, exist_ok=True)
        manifest = json.dumps({"private": True, "dependencies": _PACKAGES})
        (folder / "package.json").write_text(manifest, encoding="utf-8")
        command = [npm, "install", "--ignore-scripts", "--no-audit", "--no-fund"]
        if failure := _run(command, folder, _INSTALL_SECONDS):
            raise NotReadyError(f"npm install {failure}")
        # Last, so that its presence means a complete installation.
        shutil.copyfile(Path(package.origin).parent / "javascript" / _SCRIPT, folder / _SCRIPT)

    def extract(self, source: Source) -> Document | None:
        from selectolax.lexbor import LexborHTMLParser

        from local_websearch_plugins.shared.webpage.conversion import convert
        from local_websearch_plugins.shared.webpage.listings import declare_languages
        from local_websearch_plugins.shared.webpage.page import read_page

        if reason := self.unavailable():
            raise NotReadyError(reason)
        page = read_page(source)
        page.body.strip_tags(["script", "style", "svg", "template"])
        for node in page.body.css(", ".join(f"[{name}]" for name in _HIDING)):
            for name in _HIDING & node.attributes.keys():
                del node.attrs[name]
        declare_languages(page.body)  # Readability strips classes.
        article = LexborHTMLParser(self._article(f"<!doctype html>{page.body.html}")).body
        return page.document(*convert(article, page.links)) if article else None

    def _article(self, html: str) -> str:
        from tempfile import TemporaryDirectory

        with TemporaryDirectory() as folder:
            given, made = Path(folder, "page.html"), Path(folder, "article.json")
            given.write_text(html, encoding="utf-8")
            command = [shutil.which("node") or "node", _SCRIPT, "-i", str(given), "-o", str(made)]
            if failure := _run(command, self.context.data_dir, _EXTRACT_SECONDS):
                raise UnreadableError(f"Readability {failure}")
            return (json.loads(made.read_bytes()) or {}).get("content") or ""


def _run(command: list[str], folder: Path, seconds: int) -> str | None:
    """Run a program away from our own stdin and stdout. Returns how it failed, if it did."""
    import subprocess

    try:
        done = subprocess.run(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=seconds,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return f"did not finish within {seconds} s"
    except OSError as error:
        return f"could not start: {error}"
    if not done.returncode:
        return None
    lines = done.stderr.decode(errors="replace").splitlines()
    cause = next((line.strip() for line in lines if "error" in line.lower()), "no message")
    return f"failed with status {done.returncode}: {cause[:200]}"


@hookimpl
def register_extractors() -> Iterable[type[Extractor]]:
    return [Readability]
