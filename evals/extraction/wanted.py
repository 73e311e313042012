"""Whether a reply has what its page is opened for: the price, the authors, and whole tables.

The right values are read from the markup here with patterns of their own, and not by the code that
is measured.
"""

import html
import re
from statistics import median

from selectolax.lexbor import LexborHTMLParser

from evals.extraction.train import source_of
from local_websearch.testing import build
from local_websearch_plugins.extractors.whole import Whole

FIRST_REPLY = 10_000
"""Characters, by default."""
NAMED_SHARE = 0.8
FEWEST_AUTHORS = 3
_LINKED_DATA = re.compile(r"<script[^>]*ld\+json[^>]*>(.*?)</script", re.DOTALL)
_PRICE = re.compile(r'"(?:price|lowPrice)"\s*:\s*"?\$?(\d[\d.]*(?:,\d+)?)')
_AUTHOR = re.compile(r'"author"\s*:\s*\{[^{}]*?"name"\s*:\s*"([^"\\]+)"')
_ADDRESS = re.compile(r"\]\(([^()\s]*)\)")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")


def rows(outputs):
    """`outputs` has, for each reader, its Markdown beside each page. Ours is the first."""

    def count(measure, kind, expected, is_met):
        cases = [[(md, expected(p)) for md, p in out if p["type"] == kind] for out in outputs]
        met = [[is_met(md, value) for md, value in each if value] for each in cases]
        return measure, *(f"{sum(each)} of {len(each)}" for each in met)

    yield count("The declared price is in the first reply", "product", declared_price, has_price)
    yield count(
        "Threads that name four fifths of their authors", "forum", declared_authors, names_authors
    )
    whole, ours = build(Whole), next(iter(outputs))
    tabled = ((md, whole.extract(source_of(page))) for md, page in ours if "| --- |" in md)
    partial, kept = map(
        sum, zip(*(partial_tables(md, each.content) for md, each in tabled), strict=True)
    )
    yield "Tables that are kept only in part", f"{partial} of {kept}", ""
    lists = ([md for md, p in out if p["type"] in ("listing", "collection")] for out in outputs)
    yield (
        "Addresses in a listing's reply, median",
        *(f"{address_share(each):.0%}" for each in lists),
    )


def declared_price(page):
    """The first price in a product page's JSON-LD, microdata or meta tags, unless it is 0."""
    markup = page["html"].decode()
    given = _PRICE.findall(" ".join(_LINKED_DATA.findall(markup)))
    for node in LexborHTMLParser(markup).css('[itemprop=price], [property$="price:amount"]'):
        given += _NUMBER.findall(node.attributes.get("content") or node.text())[:1]
    return _amount(given[0]) if given else 0


def _amount(written):
    plain = re.sub(r",(?=\d{3}\b)", "", written).replace(",", ".")
    return round(float(plain), 2) if plain.count(".") < 2 else 0


def has_price(markdown, price):
    """Whether the first reply has the amount beside a currency, or a word for a price."""
    text = _ADDRESS.sub("]", markdown[:FIRST_REPLY])
    for found in _NUMBER.finditer(text):
        around = text[max(0, found.start() - 8) : found.end() + 16]
        if _amount(found[0]) == price and re.search(r"[$€£₹]|[A-Z]{3}\b|[Pp]rice|offer", around):
            return True
    return False


def declared_authors(page):
    """The names that a thread's markup declares as its posts' authors, if there are three."""
    markup = page["html"].decode()
    tree = LexborHTMLParser(markup)
    names = [node.attributes["data-author"] for node in tree.css(":is(article, li)[data-author]")]
    marked = tree.css("[itemprop=author] [itemprop=name]")
    names += (node.attributes.get("content") or node.text() for node in marked)
    tree.strip_tags(["script"])
    shown, declared = tree.text(), _AUTHOR.findall(" ".join(_LINKED_DATA.findall(markup)))
    names += (name for name in declared if name in shown)
    found = {" ".join(html.unescape(name).split()) for name in names if name} - {""}
    return found if len(found) >= FEWEST_AUTHORS else set()


def names_authors(markdown, authors):
    """Whether four fifths are named outside of addresses and quotations."""
    text = re.sub(r"(?m)^\s*>.*|\\", "", _ADDRESS.sub("]", markdown))
    return sum(name in text for name in authors) >= NAMED_SHARE * len(authors)


def partial_tables(markdown, whole):
    """Counts the tables of the whole page that the reply has in part, and those that it has."""
    known = [set(rows) for rows in _tables(whole)]
    kept = [set(rows) for rows in _tables(markdown)]
    return sum(rows not in known for rows in kept), len(kept)


def _tables(markdown):
    """Each table's rows, as their words. Pictures and addresses do not count."""
    markdown = re.sub(r"(?ms)^\s*(`{3,}).*?^\s*\1", "", markdown)
    for table in re.findall(r"(?m)^\|.*\n\|(?: --- \|)+(?:\n\|.*)*", markdown):
        text = _ADDRESS.sub("]", re.sub(r"!\[[^\]]*\]|\[Image[^\]]*\]", "]", table))
        rows = (tuple(re.findall(r"\w+", line)) for line in text.split("\n"))
        if rows := list(filter(None, rows)):
            yield rows


def address_share(replies):
    """The median share of a reply that is addresses."""
    return median(sum(map(len, _ADDRESS.findall(each))) / len(each) for each in replies if each)
