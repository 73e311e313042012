"""The article as readabilipy finds it: by Mozilla's Readability, or without Node in Python."""

from __future__ import annotations

import json
import re
import shutil
from bisect import bisect_left
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path
from secrets import token_hex
from typing import TYPE_CHECKING

from local_websearch import Document, Extractor, NotReadyError, Source, UnreadableError, hookimpl
from local_websearch_plugins.html import HtmlExtractor

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode

    from local_websearch_plugins.html.blocks import Layout
    from local_websearch_plugins.html.page import ParsedPage

_SCRIPT = "ExtractArticle.js"
# readabilipy's own ranges have no upper bound, and the newest jsdom needs the newest Node.
_PACKAGES = {"@mozilla/readability": "^0.6.0", "jsdom": "^26.1.0", "minimist": "^1.2.8"}
_HIDING = frozenset({"aria-hidden", "hidden", "style"})
"""Readability drops what these hide. What still has them is content, such as a closed tab."""
_INSTALL_SECONDS = 300
"""For a few megabytes of packages over a slow line."""
_NO_NODE = "Node.js is not on PATH: install Node 18 or later, then run `local-websearch-mcp setup`"


class Readability(HtmlExtractor):
    name = "readability"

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
        _install(command, folder)
        # Last, so that its presence means a complete installation.
        shutil.copyfile(Path(package.origin).parent / "javascript" / _SCRIPT, folder / _SCRIPT)

    def extract(self, source: Source) -> Document | None:
        from local_websearch_plugins.html.page import read_page
        from local_websearch_plugins.html.writer import write, write_all

        page = read_page(source)
        page.body.strip_tags(["script", "style", "svg", "template"])
        has_node = shutil.which("node") and (self.context.data_dir / _SCRIPT).is_file()
        if self.context.options.get("writer") == "markdownify":
            from local_websearch_plugins.html.classic import markdownified

            return markdownified(page, self._by_node(page) if has_node else _pruned(page))
        if has_node:
            return page.document(write_all(self._by_node(page), page.links))
        return page.document(write(*_by_python(page), page.links, {}))

    def _by_node(self, page: ParsedPage) -> LexborNode:
        """Returns the article that Mozilla's Readability finds."""
        from subprocess import CalledProcessError

        from readabilipy import simple_json
        from selectolax.lexbor import LexborHTMLParser

        from local_websearch_plugins.html.inline import declare_languages

        for node in page.body.css(", ".join(f"[{name}]" for name in _HIDING)):
            for name in _HIDING & node.attributes.keys():
                del node.attrs[name]
        declare_languages(page.body)  # Readability strips classes.
        # readabilipy looks for `javascript/node_modules` beside its module, and runs npm if that
        # is absent. An empty one stops it, and Node finds the packages in the folder above.
        home = self.context.data_dir / "javascript"
        if not (home / "node_modules").is_dir():
            home.mkdir(exist_ok=True)
            shutil.copyfile(home.with_name(_SCRIPT), home / _SCRIPT)
            (home / "node_modules").mkdir(exist_ok=True)
        simple_json.__file__ = str(home.with_name("simple_json.py"))
        try:
            html = f"<!doctype html>{page.body.html}"
            article = simple_json.simple_json_from_html_string(html, use_readability=True)
        except CalledProcessError as error:
            raise UnreadableError(f"Readability failed: {_cause(error.stderr)}") from error
        return LexborHTMLParser(article["content"] or "").body or page.body


def _pruned(page: ParsedPage) -> LexborNode:
    """Returns the page's body, less the boxes of which readabilipy's Python mode keeps nothing."""
    layout, kept = _by_python(page)
    for box in reversed(range(1, len(layout.box_node))):
        if bisect_left(kept, layout.box_start[box]) == bisect_left(kept, layout.box_end[box]):
            layout.box_node[box].decompose(recursive=False)
    return page.body


def _by_python(page: ParsedPage) -> tuple[Layout, list[int]]:
    """Returns the layout, and the blocks that readabilipy's Python mode keeps.

    Its own output drops links, spans of cells and indentation.
    """
    from readabilipy import simple_tree_from_html_string

    from local_websearch_plugins.html.blocks import walk

    layout = walk(page.body)
    key = token_hex(8)  # The page cannot know it.
    marks = {box: page.elements.create("span", f" {key}{box} ") for box in set(layout.block_box)}
    for box, mark in marks.items():
        layout.box_node[box].insert_child(mark, move=True)
    html = f"<!doctype html>{page.body.html}"
    for mark in marks.values():
        mark.decompose(recursive=False)
    try:
        text = simple_tree_from_html_string(html).get_text(" ")
    except RecursionError as error:
        raise UnreadableError("the page is nested too deeply for readabilipy") from error
    chosen = set(map(int, re.findall(f"{key}([0-9]+)", text)))
    return layout, [block for block, box in enumerate(layout.block_box) if box in chosen]


def _install(command: list[str], folder: Path) -> None:
    from subprocess import DEVNULL, CalledProcessError, TimeoutExpired, run

    try:
        run(
            command,
            cwd=folder,
            stdin=DEVNULL,
            capture_output=True,
            timeout=_INSTALL_SECONDS,
            check=True,
        )
    except CalledProcessError as error:
        cause = _cause(error.stderr.decode(errors="replace"))
        raise NotReadyError(f"npm install failed: {cause}") from error
    except (TimeoutExpired, OSError) as error:
        raise NotReadyError(f"npm install did not finish: {error}") from error


def _cause(stderr: str) -> str:
    lines = (line.strip() for line in stderr.splitlines() if "error" in line.lower())
    return next(lines, "no message")[:200]


@hookimpl
def register_extractors() -> Iterable[type[Extractor]]:
    return [Readability]
