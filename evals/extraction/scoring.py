"""Scores Markdown against labelled pages, by the measures of the two benchmarks.

The Markdown is rendered first, so that neither its signs nor its link targets count as words.
"""

import re
import textwrap
from collections import Counter
from statistics import fmean

from markdown_it import MarkdownIt
from mdit_py_plugins.deflist import deflist_plugin
from selectolax.lexbor import LexborHTMLParser

WORD = re.compile(r"\w+")
SHINGLE = 4
"""Words in a run, as in the articles' benchmark."""
ROWS_KEPT = 0.8
"""The share of its rows with which a table counts as kept."""


class Rendered:
    def __init__(self, markdown):
        self._markdown = markdown
        # Where prose was indented by mistake, its link targets must still not count as words.
        self.text = _tree(markdown, without=["code"]).root.text(separator=" ")

    def kept(self, page):
        """For each kind of structure, whether each of the page's own is still there."""
        tree = _tree(self._markdown)
        code = {_outdented(node.text()) for node in tree.css("pre")}
        headings = {_letters(node.text()) for node in tree.css("h1, h2, h3, h4, h5, h6")}
        links = {node.attributes["href"] for node in tree.css("a")}
        rows = {_cells(cell.text() for cell in row.css("th, td")) for row in tree.css("tr")}
        return {
            "code": [_outdented(block) in code for block in page["code"]],
            "headings": [_letters(heading) in headings for heading in page["headings"]],
            "links": [link in links for link in page["links"]],
            "tables": [
                fmean(_cells(row) in rows for row in table) >= ROWS_KEPT for table in page["tables"]
            ],
        }


def word_f1(pairs):
    """Of (text, expected text) pairs: the mean F1 of their lower-case words, as WCXB has it."""
    scores = []
    for pair in pairs:
        got, wanted = (Counter(WORD.findall(text.lower())) for text in pair)
        total = got.total() + wanted.total()
        scores.append(2 * (got & wanted).total() / total if total else 1)
    return fmean(scores)


def shingle_f1(pairs):
    """The F1 of the mean precision and recall of runs of words. No output counts against recall."""
    precisions, recalls = [], []
    for pair in pairs:
        got, wanted = map(_shingles, pair)
        for shares, whole in ((precisions, got), (recalls, wanted)):
            if whole:
                shares.append((got & wanted).total() / whole.total())
    precision, recall = fmean(precisions or [0]), fmean(recalls or [0])
    return 2 * precision * recall / (precision + recall or 1)


def _tree(markdown, without=()):
    renderer = MarkdownIt("commonmark", {"html": False}).enable("table").use(deflist_plugin)
    renderer.disable(without)
    renderer.normalizeLink = str  # A link is compared as it was written.
    return LexborHTMLParser(renderer.render(markdown).replace("&lt;br&gt;", " "))


def _shingles(text):
    words = WORD.findall(text)
    size = min(SHINGLE, len(words))
    return Counter(zip(*(words[start:] for start in range(size)), strict=False))


def _outdented(code):
    lines = [line.rstrip() for line in code.replace("\xa0", " ").split("\n") if line.strip()]
    return textwrap.dedent("\n".join(lines))


def _letters(text):
    return re.sub(r"\W", "", text.lower())


def _cells(texts):
    return tuple(letters for text in texts if (letters := _letters(text)))
