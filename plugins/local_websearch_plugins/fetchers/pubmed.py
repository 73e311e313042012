"""A PubMed abstract or a PMC article, from NCBI's E-utilities. Their pages may show a CAPTCHA."""

from __future__ import annotations

import re
from datetime import date
from html import escape
from types import MappingProxyType
from typing import TYPE_CHECKING

from local_websearch import (
    Context,
    Document,
    Fetcher,
    Request,
    UnrecognisedError,
    WebSearchError,
    hookimpl,
)
from local_websearch_plugins.fetchers.layout import details, name_list
from local_websearch_plugins.shared.markup import parse_strict_xml
from local_websearch_plugins.shared.pubmed_api import ORIGIN, PUBMED, date_in, text_in
from local_websearch_plugins.shared.services import Spacing, check_throttling

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_PMC = "https://pmc.ncbi.nlm.nih.gov/articles/"
_URL = re.compile(
    r"https?://(?:(?:pubmed\.ncbi\.nlm\.nih\.gov|(?:www\.)?ncbi\.nlm\.nih\.gov/pubmed)"
    r"/(?P<pubmed>\d{1,10})"
    r"|(?:pmc\.ncbi\.nlm\.nih\.gov|(?:www\.)?ncbi\.nlm\.nih\.gov/pmc)/articles/(?:PMC)?"
    r"(?P<pmc>\d{1,10}))/?(?:\?.*)?",
    re.IGNORECASE | re.ASCII,
)
# NCBI allows three calls a second. The patience covers the ten addresses of one tool call.
_SPACING_SECONDS, _PATIENCE_SECONDS = 0.35, 4
_CORRECTIONS = {
    "RetractionIn": "RETRACTED in",
    "ExpressionOfConcernIn": "Expression of concern",
    "ErratumIn": "Erratum",
}
# PMC's markup is JATS. It becomes HTML, so that tables and formulas read as on any page.
_SAME_IN_HTML = "p sub sup i b table thead tbody tfoot tr th td"
_HTML_TAGS = {
    **{tag: tag for tag in _SAME_IN_HTML.split()},
    **dict.fromkeys(("abstract", "ack", "app", "boxed-text", "caption", "def-item", "fig"), "div"),
    **dict.fromkeys(("disp-formula", "fn", "ref", "ref-list", "sec", "statement"), "div"),
    **dict.fromkeys(("supplementary-material", "table-wrap", "table-wrap-foot"), "div"),
    "bold": "b", "italic": "i", "monospace": "code", "code": "pre", "preformat": "pre",
    "strike": "del", "break": "br", "disp-quote": "blockquote", "list": "ul", "list-item": "li",
    "ext-link": "a",
}  # fmt: skip
_SECTIONS = {"abstract": "Abstract", "ack": "Acknowledgements", "ref-list": "References"}
_NOT_TEXT = ("object-id", "graphic", "inline-graphic", "alt-text", "colgroup", "permissions")
# A citation may be fields alone, with nothing between them.
_FIELD_SEPARATORS = {"name": " ", "person-group": ", ", "element-citation": ". ", "citation": " "}
_KEPT_ATTRIBUTES = ("id", "href", "colspan", "rowspan", "display")
_TEX_DOCUMENT = re.compile(r"\\begin\{document\}(.*)\\end\{document\}", re.DOTALL)


class PubMed(Fetcher):
    name = "pubmed"
    origins = MappingProxyType({"PUBMED_BASE_URL": ORIGIN})
    example = f"{PUBMED}31588070/"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._spacing = Spacing(_SPACING_SECONDS, _PATIENCE_SECONDS)

    async def fetch(self, url: str) -> Document | None:
        match = _URL.fullmatch(url)
        if not match:
            return None
        database = "pmc" if match["pmc"] else "pubmed"
        params = {"db": database, "id": match[database], "retmode": "xml"}
        await self._spacing.wait_turn()
        response = await self.context.http.send(
            Request(url=f"{ORIGIN}/entrez/eutils/efetch.fcgi", params=params)
        )
        check_throttling(response)
        return await self.context.workers.run(_document, response.body, url)


def _document(reply: bytes, url: str) -> Document | None:
    root = parse_strict_xml(reply)
    if (record := root.find("PubmedArticle")) is not None:
        return _pubmed_record(record, url)
    if (article := root.find("article")) is not None:
        return _pmc_article(article, url)
    if root.find("PubmedBookArticle") is not None:  # A book's chapter is left to its page.
        return None
    if root.tag in ("PubmedArticleSet", "pmc-articleset"):
        raise WebSearchError("NCBI has no article with this number")
    raise UnrecognisedError("NCBI's reply is not an article")


def _pubmed_record(record: Element, url: str) -> Document:
    article = record.find("MedlineCitation/Article")
    if article is None or not (title := text_in(article, "ArticleTitle", "VernacularTitle")):
        raise UnrecognisedError("NCBI's reply is not an article")
    issued = date_in(article.find("Journal/JournalIssue/PubDate"))
    published = date_in(article.find("ArticleDate")) or issued
    pmc = text_in(record, "PubmedData/ArticleIdList/ArticleId[@IdType='pmc']")
    warnings = {
        label: text_in(record, f".//CommentsCorrections[@RefType='{kind}']/RefSource")
        for kind, label in _CORRECTIONS.items()
    }
    authors = [
        text_in(each, "CollectiveName")
        or f"{text_in(each, 'ForeName')} {text_in(each, 'LastName')}"
        for each in article.findall("AuthorList/Author")
    ]
    known = {
        **warnings,
        "Authors": name_list([author.strip() for author in authors]),
        "Journal": _citation(
            text_in(article, "Journal/ISOAbbreviation", "Journal/Title"),
            text_in(article, ".//PubDate/Year", ".//PubDate/MedlineDate"),
            text_in(article, "Journal/JournalIssue/Volume"),
            text_in(article, "Journal/JournalIssue/Issue"),
            text_in(article, "Pagination/MedlinePgn"),
        ),
        "Type": ", ".join(map(text_in, article.findall("PublicationTypeList/PublicationType"))),
        "Keywords": ", ".join(map(text_in, record.findall("MedlineCitation/KeywordList/Keyword"))),
        "DOI": text_in(record, "PubmedData/ArticleIdList/ArticleId[@IdType='doi']"),
        "Full text": pmc and f"{_PMC}{pmc}/",
    }
    abstract = "".join(
        f"<p>{f'<b>{escape(label)}:</b> ' if (label := part.get('Label')) else ''}{_html(part)}</p>"
        for part in article.findall("Abstract/AbstractText")
    )
    markup = abstract and f"<h2>Abstract</h2>{abstract}"
    notes = () if abstract else ("PubMed has no abstract for this article.",)
    return _assemble(title, published, details(known), markup, url, notes, complete=True)


def _pmc_article(article: Element, url: str) -> Document:
    meta = article.find("front/article-meta")
    if meta is None or not (title := text_in(meta, "title-group/article-title")):
        raise UnrecognisedError("NCBI's reply is not an article")
    authors = [
        text_in(each, "collab")
        or f"{text_in(each, './/given-names')} {text_in(each, './/surname')}"
        for each in meta.findall("contrib-group/contrib")
        if each.get("contrib-type", "author") == "author"
    ]
    pubmed = text_in(meta, "article-id[@pub-id-type='pmid']")
    retraction = meta.find("related-article[@related-article-type='retraction-forward']")
    known = {
        "RETRACTED": retraction is not None and "see the notice on the article's page",
        "Authors": name_list([author.strip() for author in authors]),
        "Journal": _citation(
            text_in(article, "front/journal-meta//journal-title"),
            text_in(meta, "pub-date/year"),
            text_in(meta, "volume"),
            text_in(meta, "issue"),
            text_in(meta, "fpage", "elocation-id"),
        ),
        "DOI": text_in(meta, "article-id[@pub-id-type='doi']"),
        "PubMed": pubmed and f"{PUBMED}{pubmed}/",
    }
    parts = [*meta.findall("abstract"), *(part for part in article if part.tag != "front")]
    whole = bool(text_in(article, "body"))
    notes = () if whole else ("The API gives no full text for this article; try mode=full.",)
    published = min(filter(None, map(date_in, meta.findall("pub-date"))), default=None)
    _raise_note_marks(article)
    markup = "".join(map(_html, parts))
    return _assemble(title, published, details(known), markup, url, notes, complete=whole)


def _assemble(
    title: str,
    published: date | None,
    head: str,
    markup: str,
    url: str,
    notes: tuple[str, ...],
    *,
    complete: bool,
) -> Document:
    from local_websearch_plugins.html.fragments import to_markdown

    text, anchors = to_markdown(markup, url)
    head = head and f"{head}\n\n"
    return Document(
        content=f"{head}{text}".rstrip(),
        title=title,
        published=published,
        anchors={name: offset + len(head) for name, offset in anchors.items()},
        complete=complete,
        notes=notes,
    )


def _raise_note_marks(article: Element) -> None:
    """Sets the marks of notes as superscripts.

    Many journals leave that to a style sheet, without which 12 with note 3 would read 123.
    """
    for parent in article.iter():
        before = parent.text or ""
        for child in parent:
            is_mark = child.get("ref-type") in ("bibr", "fn", "table-fn") and len(child) == 0
            if is_mark and re.search(r"[\w.%)]\Z", before[-1:]) and (child.text or "").isalnum():
                child.tag = "sup"
            before = child.tail or ""


def _html(element: Element, level: int = 1, *, in_formula: bool = False) -> str:
    """Converts an element of the article to HTML.

    `level` is that of the heading of the section around the element.
    """
    tag, children = element.tag, list(element)
    if tag in _NOT_TEXT:
        return ""
    if tag == "tex-math":
        source = element.text or ""
        tex = (found[1] if (found := _TEX_DOCUMENT.search(source)) else source).strip().strip("$")
        return f'<math alttext="{escape(tex)}"></math>'
    if tag == "alternatives":  # The same thing in several forms, of which one is enough.
        return next(filter(None, (_html(child, level) for child in children)), "")
    heading = ""
    if tag in ("sec", "app", "sub-article", *_SECTIONS):
        named = [child for child in children if child.tag in ("label", "title")]
        children = [child for child in children if child not in named]
        if title := " ".join(map(text_in, named)).strip() or _SECTIONS.get(tag):
            level = min(level + 1, 6)
            heading = f"<h{level}>{escape(title)}</h{level}>"
    in_formula = in_formula or tag == "math"
    pieces = [
        _html(child, level, in_formula=in_formula) + escape(child.tail or "") for child in children
    ]
    has_punctuation = any((child.tail or "").strip() for child in children)
    separator = "" if has_punctuation else _FIELD_SEPARATORS.get(tag, "")
    inner = escape(element.text or "") + separator.join(
        map(str.strip, pieces) if separator else pieces
    )
    name = tag if in_formula else _HTML_TAGS.get(tag)
    if name is None:
        return f"{heading}{inner} " if tag in ("label", "title", "term") else heading + inner
    if name == "br":
        return "<br>"
    if element.get("list-type") == "order":
        name = "ol"
    kept = (
        f' {key}="{escape(value)}"' for key, value in element.items() if key in _KEPT_ATTRIBUTES
    )
    return f"<{name}{''.join(kept)}>{heading}{inner}</{name}>"


def _citation(journal: str, year: str, volume: str, issue: str, pages: str) -> str:
    place = volume + (issue and f"({issue})") + (pages and f":{pages}")
    return " ".join(filter(None, (journal, year))) + (place and f";{place}")


@hookimpl
def register_fetchers() -> list[type[Fetcher]]:
    return [PubMed]
