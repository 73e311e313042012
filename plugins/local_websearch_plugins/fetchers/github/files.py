"""A repository's files, intact. The ref `HEAD` is the default branch, whatever its name."""

import asyncio
import re
from dataclasses import replace

from local_websearch import Document, Http, Request, Response
from local_websearch_plugins.shared.markdown import read_markdown
from local_websearch_plugins.shared.services import IDENTITY
from local_websearch_plugins.shared.urls import file_name

ORIGIN = "https://raw.githubusercontent.com"

_FILE_SECONDS = 30.0
_MARKDOWN = (".md", ".markdown", ".mdx")
_OTHER_READMES = (
    "readme.md", "Readme.md", "README.rst", "README", "README.markdown", "README.txt",
    "README.adoc", "README.MD",
)  # fmt: skip
_ROOT_READMES = (".github/README.md", "docs/README.md")
_SHORTEST_README = 20
# The raw host gives a symbolic link as the path that it points to.
_SYMLINK = re.compile(r"(?:\./)?((?:\.?[\w@-][\w.@-]*+/)*+readme\.\w+)", re.IGNORECASE)


async def read_file(http: Http, path: str, url: str) -> Document | Response:
    """Text as a document. Anything else as a reply from `url`, for the host to judge."""
    response = await _get(http, path)
    if response.status == 200 and _is_text(response):
        return _document(response.text, path, fallback_title=file_name(url))
    return replace(response, url=url)


async def read_readme(http: Http, repository: str, place: str) -> Document | None:
    """`place` is a ref, then any folder. The raw host knows where one ends and the other starts."""
    folder = f"{repository}/{place}"
    others = _OTHER_READMES if "/" in place else _OTHER_READMES + _ROOT_READMES
    found = await _first(http, folder, ("README.md",)) or await _first(http, folder, others)
    if found and (link := _SYMLINK.fullmatch(found[1])):
        found = await _first(http, folder, (link[1],))
    if not found or len(found[1].strip()) < _SHORTEST_README:
        return None
    name, text = found
    title = file_name(f"{ORIGIN}/{folder}") if "/" in place else repository
    note = "This is the README; mode=full gives the page with its list of files."
    return replace(_document(text, name, fallback_title=title), notes=(note,))


async def _first(http: Http, folder: str, names: tuple[str, ...]) -> tuple[str, str] | None:
    """The name and text of the first of these files that exists."""
    asked = (_get(http, f"{folder}/{name}") for name in names)
    for name, reply in zip(
        names, await asyncio.gather(*asked, return_exceptions=True), strict=True
    ):
        if isinstance(reply, BaseException):
            raise reply
        if reply.status != 404:
            reply.raise_for_status()
            return (name, reply.text) if _is_text(reply) else None
    return None


async def _get(http: Http, path: str) -> Response:
    return await http.send(Request(url=f"{ORIGIN}/{path}", headers=IDENTITY, timeout=_FILE_SECONDS))


def _is_text(response: Response) -> bool:
    head = response.body[:4096]
    return response.media_type.startswith("text/") and b"\0" not in head and head[:5] != b"%PDF-"


def _document(text: str, path: str, *, fallback_title: str) -> Document:
    if path.partition("?")[0].lower().endswith(_MARKDOWN):
        return read_markdown(text, fallback_title=fallback_title)
    return Document(content=text, title=fallback_title, outline=())
