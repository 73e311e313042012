"""Pages of manuals, from Debian 12's packages, and labels made from their markup."""

import io
import re
import tarfile
from dataclasses import dataclass
from urllib.parse import urljoin

from selectolax.lexbor import LexborHTMLParser

from evals.data.pages import write_pages


@dataclass(frozen=True)
class Manual:
    package: str
    folder: str
    """Under usr/share/doc."""
    address: str = ""
    content: str = ""
    """A selector for its main container."""


MANUALS = {
    "django": Manual(
        "python-django-doc",
        "python-django-doc/html",
        "https://docs.djangoproject.com/en/3.2/",
        "#yui-main",
    ),
    "httpd": Manual(
        "apache2-doc",
        "apache2-doc/manual/en",
        "https://httpd.apache.org/docs/2.4/",
        "#page-content",
    ),
    "node": Manual(
        "nodejs-doc", "nodejs/api", "https://nodejs.org/docs/latest-v18.x/api/", "#apicontent"
    ),
    "postgresql": Manual(
        "postgresql-doc-15", "postgresql-doc-15/html", "https://www.postgresql.org/docs/15/", "body"
    ),
    "python": Manual("python3.11-doc", "python3.11/html", "https://docs.python.org/3.11/", ".body"),
    "debian-reference": Manual("debian-reference-de", "../debian-reference"),
    "git": Manual("git-doc", "git-doc"),
    "sqlite": Manual("sqlite3-doc", "sqlite3"),
}
FURNITURE = (
    "script, style, .headerlink, .permalink, a.mark, .navheader, .navfooter, #quickview, .toplang, "
    ".top, .toc, .copy-button"
)
TWO_DIALECTS = 'code[class^="language-"] ~ code'
"""Node.js puts both forms of an example in one block, and shows one."""
BLOCKS = "br, p, div, pre, li, dt, dd, th, td, h1, h2, h3, h4, h5, h6, summary, caption"


def labelled_manuals(sources, sample, target):
    pages = [
        {"id": f"{name}-{re.sub('[/.]', '-', path)}", "html": html, **labels(name, path, html)}
        for name, path, html in _pages(sources, sample)
    ]
    write_pages(target, "word", pages)


def question_pages(sources, sample, target):
    with tarfile.open(target, "w:xz", preset=1) as archive:
        for name, path, html in _pages(sources, sample):
            member = tarfile.TarInfo(f"{name}/{path}.html")
            member.size = len(html)
            archive.addfile(member, io.BytesIO(html))


def labels(name, path, html):
    url = f"{MANUALS[name].address}{path}.html"
    content = LexborHTMLParser(html).css_first(MANUALS[name].content)
    for node in reversed(content.css(FURNITURE)):
        node.decompose()
    for node in content.css("br"):
        node.insert_after("\n")
    code = [
        node.text().strip("\n")
        for node in content.css("pre")
        if node.text().strip() and not node.css_first(TWO_DIALECTS)
    ]
    links = {urljoin(url, a.attributes["href"]) for a in content.css("p a[href]")}
    for node in content.css(BLOCKS):
        node.insert_before("\n")
        node.insert_after("\n")
    tables = [
        [[_line(cell) for cell in row.css("th, td")] for row in table.css("tr")]
        for table in content.css("table:not(details table)")
        if not table.css_first("pre, td table") and table.css_first("tr + tr, thead + tbody")
        if table.css_first("tr > :nth-child(2)")
    ]
    lines = (" ".join(line.split()) for line in content.text().splitlines())
    return {
        "url": url,
        "type": "documentation",
        "text": "\n".join(filter(None, lines)),
        "code": list(dict.fromkeys(code)),
        "tables": tables,
        "headings": list(dict.fromkeys(map(_line, content.css("h2, h3, h4, h5, h6")))),
        "links": sorted(link for link in links if link.partition("#")[0] != url),
    }


def _line(node):
    return " ".join(node.text().split())


def _pages(sources, sample):
    for name, paths in sample.items():
        manual = MANUALS[name]
        folder = sources.debian(manual.package) / "usr/share/doc" / manual.folder
        for path in paths:
            yield name, path, (folder / f"{path}.html").read_bytes()
