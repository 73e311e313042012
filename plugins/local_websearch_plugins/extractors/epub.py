"""Reads e-books. Their chapters are web pages, and are read as such, so hidden text stays out."""

from collections.abc import Iterator
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from local_websearch import Document, Extractor, NoTextError, Source, hookimpl
from local_websearch_plugins.shared.dates import iso_date
from local_websearch_plugins.shared.urls import file_name

if TYPE_CHECKING:
    from local_websearch_plugins.office.zipped import Archive

_MEDIA_TYPE = "application/epub+zip"
_CONTAINER = "META-INF/container.xml"


class Epub(Extractor):
    name = "epub"
    media_types = (_MEDIA_TYPE,)
    suffixes = MappingProxyType({".epub": _MEDIA_TYPE})
    runs_in_worker = True

    @classmethod
    def sniff(cls, source: Source) -> str | None:
        # A zip file holds its members' names unpacked.
        is_book = source.body.startswith(b"PK\x03\x04") and _CONTAINER.encode() in source.body
        return _MEDIA_TYPE if is_book else None

    def extract(self, source: Source) -> Document:
        from local_websearch_plugins.office.zipped import opened

        with opened(source.body, "e-book") as archive:
            root = archive.tree(_CONTAINER).find(".//{*}rootfile")
            name = root.get("full-path", "") if root is not None else ""
            if name not in archive.names:
                raise KeyError(name)
            package = archive.tree(name)
            chapters, anchors, offset = [], dict[str, int](), 0
            for text, own in _chapters(archive, name, package, source.url):
                anchors = {anchor: offset + start for anchor, start in own.items()} | anchors
                chapters.append(text)
                offset += len(text) + 2
        if not chapters:
            raise NoTextError("the e-book holds no text")
        return Document(
            content="\n\n".join(chapters),
            title=package.findtext(".//{*}title", "").strip() or file_name(source.url),
            published=iso_date(package.findtext(".//{*}date")),
            anchors=anchors,
        )


def _chapters(
    archive: "Archive", name: str, package: Any, url: str
) -> Iterator[tuple[str, dict[str, int]]]:
    from local_websearch_plugins.html.fragments import to_markdown
    from local_websearch_plugins.office.zipped import resolved

    files = {
        item.get("id"): resolved(name, item.get("href", "")) for item in package.iter("{*}item")
    }
    spine = dict.fromkeys(files.get(item.get("idref"), "") for item in package.iter("{*}itemref"))
    # Fonts are often scrambled, and listed here too.
    locked = archive.tree("META-INF/encryption.xml").iter("{*}CipherReference")
    if any(resolved("", each.get("URI", "")) in spine for each in locked):
        raise archive.encrypted()
    titles = _titles(archive, package, files)
    for chapter in spine:
        text, anchors = to_markdown(_html(archive, chapter), url)
        if not (text := text.rstrip()):
            continue
        has_heading = text.startswith("#") or "\n#" in text
        heading = f"## {titles[chapter]}\n\n" if titles.get(chapter) and not has_heading else ""
        yield heading + text, {anchor: len(heading) + start for anchor, start in anchors.items()}


def _titles(archive: "Archive", package: Any, files: dict[str, str]) -> dict[str, str]:
    """Returns what the table of contents calls each file, in the old form or the new."""
    from local_websearch_plugins.office.zipped import resolved

    titles: dict[str, str] = {}
    for item in package.iter("{*}item"):
        if "nav" in item.get("properties", "").split() or "dtbncx" in item.get("media-type", ""):
            name = files[item.get("id")]
            for entry in archive.tree(name, recover=True).iter("{*}a", "{*}content"):
                label = entry if entry.get("href") else entry.getparent().find("{*}navLabel")
                target = resolved(
                    name, (entry.get("href") or entry.get("src", "")).partition("#")[0]
                )
                if label is not None:
                    titles.setdefault(target, " ".join("".join(label.itertext()).split()))
    return titles


def _html(archive: "Archive", name: str) -> str:
    """Returns a chapter's body with its style sheets, less the links that stay in the book."""
    from lxml import etree

    from local_websearch_plugins.office.zipped import resolved

    root = archive.tree(name, recover=True)
    for element in root.iter(etree.Element):
        element.tag = element.tag.rpartition("}")[2].rpartition(":")[2]
    body = root.find("body")
    if body is None:
        return ""
    for link in body.iter("a"):
        if ":" not in link.get("href", ":"):
            del link.attrib["href"]
    for image in body.iter("img"):
        alt = " ".join(image.get("alt", "").split())
        image.tag, image.text = "span", f"[Image: {alt}]" if alt else ""
    sheets = [style.text or "" for style in root.iterfind("head/style")]
    sheets += (
        Source(url="", body=archive.read(sheet), media_type="text/css").text
        for link in root.iterfind("head/link[@rel='stylesheet']")
        if (sheet := resolved(name, link.get("href", ""))) in archive.names
    )
    body.tag = "div"
    etree.SubElement(body, "style").text = "\n".join(sheets)
    return str(etree.tostring(body, method="html", encoding="unicode"))


@hookimpl
def register_extractors() -> list[type[Extractor]]:
    return [Epub]
