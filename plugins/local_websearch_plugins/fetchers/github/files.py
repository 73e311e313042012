"""A repository's files. The ref `HEAD` is the default branch, whatever its name."""

import asyncio
import re
from dataclasses import replace

from local_websearch import Context, Document, FetchError, Http, Request, Response, UnavailableError
from local_websearch_plugins.shared.markdown import read_markdown
from local_websearch_plugins.shared.services import check_throttling
from local_websearch_plugins.shared.urls import file_name

ORIGIN = "https://raw.githubusercontent.com"

_FILE_SECONDS = 30.0  # A file may be 50 MB; the host's deadline usually comes first.
_MARKDOWN = (".md", ".markdown", ".mdown", ".mkd", ".mdx")
_OTHER_READMES = (
    "readme.md", "Readme.md", "README.rst", "README", "README.markdown", "README.txt",
    "README.adoc", "README.MD",
)  # fmt: skip
_ROOT_READMES = (".github/README.md", "docs/README.md")
_SHORTEST_README = 20  # Less is the bare title that GitHub writes into a new repository.
_SNIFFED_BYTES = 4096  # Git itself tells text from binary by a file's first few thousand bytes.
# The raw host gives a large file as a pointer, which is under 1,024 bytes by its specification.
_LFS_POINTER = re.compile(rb"version https://\S+/spec/v1\r?\n.{0,900}\bsize \d+\s*", re.DOTALL)
# The raw host gives a symbolic link as the path that it points to.
_SYMLINK = re.compile(r"(?:\./)?((?:\.?[\w@-][\w.@-]*+/)*+readme\.\w+)", re.IGNORECASE)
_COMMENTS = {
    # Whatever follows two dots and is no directive, target, footnote or substitution.
    "rst": re.compile(
        r"^(?P<comment>\.\.(?:[ \t]++(?![_\[|]|[\w:.+-]+? ?::)\S.*|[ \t\r]*+(?=\n[ \t]++\S))"
        r"(?:(?:\n[ \t\r]*+(?=\n))*+\n[ \t]++\S.*)*+\n?)",
        re.MULTILINE,
    ),
    # Listings are matched only so that they keep their own comments.
    "adoc": re.compile(
        r"^(?P<rule>-{4,}+|\.{4,}+|`{3})[\w\r]*+$(?s:.*?)(?:^(?P=rule)\r?$|\Z)"
        r"|^(?P<comment>/{4,}+\r?$(?s:.*?)(?:^/{4,}+\r?$|\Z)\n?|//(?!/).*\n?)",
        re.MULTILINE,
    ),
}


async def read_file(context: Context, repository: str, path: str, url: str) -> Document | Response:
    """Text as a document. Anything else as a reply from `url`, for the host to judge."""
    response = await _get(context.http, f"{repository}/{path}")
    if response.status == 200 and _LFS_POINTER.fullmatch(response.body):
        response = await _large_file(context.http, repository, path)
    if response.status == 200 and _is_text(response):
        return await context.workers.run(_document, response.text, path, file_name(url))
    return replace(response, url=url)


async def _large_file(http: Http, repository: str, path: str) -> Response:
    """The site's own raw address redirects to where Git LFS keeps the file."""
    request = Request(url=f"https://github.com/{repository}/raw/{path}", timeout=_FILE_SECONDS)
    try:
        response = await http.send(request)
        response.raise_for_status()
        if _LFS_POINTER.fullmatch(response.body):
            raise FetchError("only its pointer is served")
    except FetchError as error:
        message = f"the file is kept in Git LFS, and could not be downloaded from there: {error}"
        raise UnavailableError(message) from error
    return response


async def read_readme(context: Context, repository: str, place: str) -> Document | None:
    """`place` is a ref, then any folder. The raw host knows where one ends and the other starts."""
    http, folder = context.http, f"{repository}/{place}"
    others = _OTHER_READMES if "/" in place else _OTHER_READMES + _ROOT_READMES
    found = await _first(http, folder, ("README.md",)) or await _first(http, folder, others)
    if found and (link := _SYMLINK.fullmatch(found[1])):
        found = await _first(http, folder, (link[1],))
    if not found or len(found[1].strip()) < _SHORTEST_README:
        return None
    name, text = found
    title = file_name(f"{ORIGIN}/{folder}") if "/" in place else repository
    note = "This is the README; mode=full gives the page with its list of files."
    document = await context.workers.run(_document, text, name, title)
    return replace(document, notes=(note, *document.notes))


async def _first(http: Http, folder: str, names: tuple[str, ...]) -> tuple[str, str] | None:
    """The name and text of the first of these files that exists."""
    asked = (_get(http, f"{folder}/{name}") for name in names)
    for name, reply in zip(
        names, await asyncio.gather(*asked, return_exceptions=True), strict=True
    ):
        if isinstance(reply, BaseException):
            raise reply
        if reply.status != 404:
            check_throttling(reply)
            is_readme = _is_text(reply) and not _LFS_POINTER.fullmatch(reply.body)
            return (name, reply.text) if is_readme else None
    return None


async def _get(http: Http, path: str) -> Response:
    return await http.send(Request(url=f"{ORIGIN}/{path}", timeout=_FILE_SECONDS))


def _is_text(response: Response) -> bool:
    head = response.body[:_SNIFFED_BYTES]
    return response.media_type.startswith("text/") and b"\0" not in head and head[:5] != b"%PDF-"


def _document(text: str, path: str, fallback_title: str) -> Document:
    """Source code is left intact. What GitHub shows rendered loses what is hidden there."""
    name = path.partition("?")[0].lower()
    if name.endswith(_MARKDOWN):
        return read_markdown(text, fallback_title=fallback_title, may_be_mdx=name.endswith(".mdx"))
    if comments := _COMMENTS.get(name.rpartition(".")[2]):
        text = comments.sub(lambda found: "" if found["comment"] else found[0], text)
    return Document(content=text, title=fallback_title, outline=())
