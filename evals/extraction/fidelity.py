"""Whether our Markdown says what the page says: `python -m evals.extraction.fidelity [-v]`.

The Markdown is rendered back by markdown-it, and compared with the page's text as lxml reads it.
A word is whatever stands between spaces, so a stray mark counts against it. `-v` lists the faults.
"""

import re
import sys
import tarfile
from collections import Counter
from itertools import pairwise

import lxml.html
from markdown_it import MarkdownIt
from mdit_py_plugins.deflist import deflist_plugin

from evals.material import labelled_pages, material
from evals.table import print_table
from local_websearch import Source
from local_websearch.testing import build
from local_websearch_plugins.extractors.blocks import Blocks
from local_websearch_plugins.html.facts import LABEL

# A model reads `<path>` as text, so the renderer is told to as well.
RENDERER = MarkdownIt("commonmark", {"html": False, "maxNesting": 100})
RENDERER.enable(["table", "strikethrough"]).use(deflist_plugin)
UNSEEN = ("script", "style", "template", "svg", "select", "title")
LINE_MAKERS = """address article aside blockquote br button caption center dd details div dl dt
fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hr img label legend li main nav ol p
pre section summary table td th tr ul""".split()  # noqa: SIM905
INVISIBLE = dict.fromkeys(map(ord, "\xad\u200b\u200c\u200d\u2060\ufeff¶"))
MARKERS = re.compile(r"^ *(?:: |[a-zA-Z]{1,5}\. )+", re.MULTILINE)
"""Of definitions and lettered lists, where the renderer takes them for text."""
OURS = re.compile(
    r"\$\$?[^$\n]*[\\^_][^$\n]*\$\$?|\[(?:Image|formula|icon)[^\]]*\]|\(as above\)|Next page\s*$"
    r"|\b(?:Audio|Frame|Video)(?:: .*)? ?$|\[[ x]\] | / |[✓✗]"
    rf"|^{LABEL}.*|^[^·\n]{{1,80}} · .{{1,80}}?(?:: |$)",
    re.MULTILINE,
)
"""What we add on purpose: formulas, traces, separators in cells, declared facts and bylines."""
SIGNS = dict.fromkeys(map(ord, "^_()“”"))
FAULTS = ("joined", "split", "changed")


def text_of(element):
    return element.text_content().translate(INVISIBLE)


def parsed(html):
    root = lxml.html.document_fromstring(
        f"{html} ".encode(), lxml.html.HTMLParser(encoding="utf-8", huge_tree=True)
    )
    for element in list(root.iter(*UNSEEN)):
        element.drop_tree()
    for element in root.iter(*LINE_MAKERS):
        element.text, element.tail = f"\n{element.text or ''}", f"\n{element.tail or ''}"
    return root


def word_faults(page, ours):
    """Each word of ours that the page lacks, with its kind."""
    theirs = text_of(page).split()
    known, pairs = set(theirs), set(pairwise(theirs))
    joins = {a + b for a, b in pairs}
    signed = {
        "".join(text_of(node).split()).translate(SIGNS) for node in page.iter("sub", "sup", "q")
    }
    bare = {word.translate(SIGNS) for word in known} if signed else ()
    after_split = False
    for word, following in pairwise([*ours, ""]):
        if after_split:
            after_split = False
        elif following and word + following in known and (word, following) not in pairs:
            after_split = True
            yield "split", f"{word} {following}"
        elif word.removesuffix(";") in known:  # It ends an item of a list in a cell.
            continue
        elif word not in known and not (set(word) & set("^_“”") and word.translate(SIGNS) in bare):
            yield ("joined" if word in joins else "changed"), word


def columns(table):
    """Each cell's text with its column, by the HTML standard's algorithm."""
    taken, group = set(), None
    for number, row in enumerate(table.xpath("./tr | ./*/tr")):
        if row.getparent() is not group:
            taken, group = set(), row.getparent()
        column = 0
        for cell in row.xpath("./td | ./th"):
            while (number, column) in taken:
                column += 1
            across, down = (min(span(cell, name), 100) for name in ("colspan", "rowspan"))
            taken |= {(number + r, column + c) for r in range(down or 100) for c in range(across)}
            yield "".join(re.findall(r"[^\W_]", text_of(cell))), column
            column += across or 1


def span(cell, name):
    value = (cell.get(name) or "").strip()
    return int(value) if value.isdecimal() else 1


def cell_faults(page, rendered):
    """Of the cells whose text is in one column of the page's tables, whether ours is there too."""
    places = {}
    for table in page.iter("table"):
        for text, column in columns(table):
            places.setdefault(text, set()).add(column)
    for table in rendered.iter("table"):
        for text, column in columns(table):
            if text and len(places.get(text, ())) == 1:
                yield column not in places[text], text


def without_additions(text, page_text):
    """The same characters may be the page's own."""
    text, page_text = MARKERS.sub("", text), " ".join(page_text.split())
    return OURS.sub(
        lambda found: found[0] if " ".join(found[0].split()) in page_text else " ", text
    ).split()


def measure(sources, *, verbose):
    blocks, counts, seen = build(Blocks), Counter(), Counter()
    for source in sources:
        if not (document := blocks.extract(source)):
            continue
        page, rendered = parsed(source.text), parsed("<p>" + RENDERER.render(document.content))
        words = without_additions(text_of(rendered), text_of(page))
        counts.update(pages=1, words=len(words))
        for kind, word in word_faults(page, words):
            counts[kind] += 1
            seen[kind, word[:60], source.url[-40:]] += 1
        for has_moved, cell in cell_faults(page, rendered):
            counts.update(cells=1, moved=has_moved)
            seen["moved", cell[:60], source.url[-40:]] += has_moved
    for fault, count in (+seen).most_common() if verbose else ():
        print(count, *fault, sep="\t")
    return counts


def labelled(*collections):
    for collection in collections:
        for page in labelled_pages(collection):
            yield Source(url=page["url"], body=page["html"], charset="utf-8")


def question_pages():
    with tarfile.open(material("questions") / "pages.tar.xz") as archive:
        for member in filter(tarfile.TarInfo.isfile, archive):
            body = archive.extractfile(member).read()
            yield Source(url=f"https://manuals.example/{member.name}", body=body)


def rows(*, verbose=False):
    for name, sources in (
        ("manuals of the questions", question_pages()),
        ("labelled manuals", labelled("manuals")),
        ("other labelled pages", labelled("articles", "wcxb")),
    ):
        counts = measure(sources, verbose=verbose)
        rate = 10_000 * sum(counts[kind] for kind in FAULTS) / counts["words"]
        sizes = (counts[kind] for kind in ("pages", "words", *FAULTS))
        yield name, *sizes, f"{rate:.2f}", f"{counts['moved']} of {counts['cells']:,}"


if __name__ == "__main__":
    print_table(
        ("Set", "Pages", "Words", "Joined", "Split", "Changed", "In 10,000", "Cells moved"),
        list(rows(verbose="-v" in sys.argv)),
    )
