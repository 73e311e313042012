"""GitHub without its web interface: files from the raw host, discussions from the API."""

import asyncio
import re
from dataclasses import dataclass, replace
from types import MappingProxyType
from urllib.parse import unquote

from local_websearch import (
    Context,
    Document,
    Fetcher,
    FetchError,
    Http,
    Request,
    Response,
    UnavailableError,
    UnrecognisedError,
    WebSearchError,
    hookimpl,
)
from local_websearch_plugins.fetchers.layout import Post, facts, thread
from local_websearch_plugins.shared import github_api
from local_websearch_plugins.shared.dates import iso_date
from local_websearch_plugins.shared.services import Record, cause_of, check_throttling, counted
from local_websearch_plugins.shared.urls import file_name

_URL = re.compile(
    r"https?://(?:(?P<raw>raw\.githubusercontent)|(?:www\.)?github)\.com"
    r"/(?P<owner>[\w-]+)/(?P<name>[\w.-]+?)(?:\.git)?(?:/(?P<rest>[^?]*))?(?P<query>\?.*)?",
    re.IGNORECASE | re.ASCII,
)
_DISCUSSION = re.compile(r"(?:issues|pull)/(\d{1,10})", re.ASCII)
# GitHub's own pages, whose paths look like a repository's.
_NOT_OWNERS = frozenset({
    "about", "advisories", "apps", "codespaces", "collections", "customer-stories", "enterprise",
    "events", "features", "login", "marketplace", "notifications", "orgs", "readme", "resources",
    "search", "security", "settings", "site", "solutions", "sponsors", "stars", "topics",
    "trending", "user-attachments", "users",
})  # fmt: skip

_RAW_ORIGIN = "https://raw.githubusercontent.com"

_FILE_SECONDS = 30.0  # A file may be 50 MB; the host's deadline usually comes first.
_MARKDOWN = (".md", ".markdown", ".mdown", ".mkd", ".mdx")
_DATA = (".json", ".yaml", ".yml")  # Their own extractors give them an outline.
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
_SOURCE_COMMENTS = {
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

_PAGE_SIZE = 100  # The API's largest.
_MOST_PAGES = 3  # Without a token the API allows 60 requests an hour.
_MAINTAINERS = ("OWNER", "MEMBER", "COLLABORATOR")


class GitHub(Fetcher):
    name = "github"
    settings = (github_api.TOKEN,)
    origins = MappingProxyType(
        {"GITHUB_BASE_URL": github_api.ORIGIN, "GITHUB_RAW_BASE_URL": _RAW_ORIGIN}
    )
    example = "https://github.com/python/cpython/issues/100000"

    async def fetch(self, url: str) -> Document | Response | None:
        match = _URL.fullmatch(url)
        if not match or match["owner"].lower() in _NOT_OWNERS:
            return None
        repository, rest = f"{match['owner']}/{match['name']}", (match["rest"] or "").strip("/")
        # A mirror is trusted, so no path may climb out of the repository.
        if {".", ".."} & set(re.split(r"[/\\]", unquote(f"{repository}/{rest}"))):
            return None
        context = self.context
        view, _, path = rest.partition("/")
        if match["raw"]:
            return await _read_file(context, repository, rest + (match["query"] or ""), url)
        if view in ("blob", "raw") and "/" in path:
            found = await _read_file(context, repository, path, url)
            # It may be a folder, or a repository that has moved: its page will tell.
            return None if isinstance(found, Response) and found.status != 200 else found
        if not rest or (view == "tree" and path):
            return await _read_readme(context, repository, path or "HEAD")
        if discussion := _DISCUSSION.fullmatch(rest):
            return await _read_discussion(context, repository, discussion[1])
        return None


async def _read_file(context: Context, repository: str, path: str, url: str) -> Document | Response:
    """Reads a file: text as a document, and anything else as a reply for the host to judge."""
    response = await _get_file(context.http, f"{repository}/{path}")
    if response.status == 200 and _LFS_POINTER.fullmatch(response.body):
        response = await _large_file(context.http, repository, path)
    is_data = path.partition("?")[0].lower().endswith(_DATA)
    if response.status == 200 and _is_text(response) and not is_data:
        return await context.workers.run(_file_document, response.text, path, file_name(url))
    return replace(response, url=url)


async def _large_file(http: Http, repository: str, path: str) -> Response:
    """Downloads a file from Git LFS, to which the site's own raw address redirects."""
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


async def _read_readme(context: Context, repository: str, place: str) -> Document | None:
    """Reads the README of a folder, if it has one.

    `place` is a ref, then any folder. The raw host knows where one ends and the other starts.
    """
    http, folder = context.http, f"{repository}/{place}"
    others = _OTHER_READMES if "/" in place else _OTHER_READMES + _ROOT_READMES
    found = await _first_file(http, folder, ("README.md",)) or await _first_file(
        http, folder, others
    )
    if found and (link := _SYMLINK.fullmatch(found[1])):
        found = await _first_file(http, folder, (link[1],))
    if not found or len(found[1].strip()) < _SHORTEST_README:
        return None
    name, text = found
    title = file_name(f"{_RAW_ORIGIN}/{folder}") if "/" in place else repository
    note = "This is the README; mode=full gives the page with its list of files."
    document = await context.workers.run(_file_document, text, name, title)
    return replace(document, notes=(note, *document.notes))


async def _first_file(http: Http, folder: str, names: tuple[str, ...]) -> tuple[str, str] | None:
    """The name and text of the first of these files that exists."""
    asked = (_get_file(http, f"{folder}/{name}") for name in names)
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


async def _get_file(http: Http, path: str) -> Response:
    return await http.send(Request(url=f"{_RAW_ORIGIN}/{path}", timeout=_FILE_SECONDS))


def _is_text(response: Response) -> bool:
    head = response.body[:_SNIFFED_BYTES]
    return response.media_type.startswith("text/") and b"\0" not in head and head[:5] != b"%PDF-"


def _file_document(text: str, path: str, fallback_title: str) -> Document:
    """Makes a document of a file.

    Source code is left intact. What GitHub shows rendered loses what is hidden there.
    """
    from local_websearch_plugins.html.in_markdown import read_markdown

    name = path.partition("?")[0].lower()
    if name.endswith(_MARKDOWN):
        return read_markdown(text, fallback_title=fallback_title, may_be_mdx=name.endswith(".mdx"))
    if comments := _SOURCE_COMMENTS.get(name.rpartition(".")[2]):
        text = comments.sub(lambda found: "" if found["comment"] else found[0], text)
    return Document(content=text, title=fallback_title, outline=())


@dataclass(frozen=True)
class _Kind:
    noun: str
    path: str
    anchor: str


_COMMENTS = _Kind("comment", "issues/{}/comments", "issuecomment-")
_REVIEWS = _Kind("review", "pulls/{}/reviews", "pullrequestreview-")
_CODE_COMMENTS = _Kind("code comment", "pulls/{}/comments", "discussion_r")


@dataclass(frozen=True)
class _Listing:
    kind: _Kind
    records: list[Record]
    complete: bool
    failure: str = ""


async def _read_discussion(context: Context, repository: str, number: str) -> Document:
    issue = Record((await _get_from_api(context, f"{repository}/issues/{number}")).json())
    if not issue.text("title"):
        raise UnrecognisedError("the API's reply is not an issue")
    kinds = [_COMMENTS] if issue.number("comments") else []
    if "pull_request" in issue:
        kinds += (_REVIEWS, _CODE_COMMENTS)
    listings = await asyncio.gather(
        *(_list(context, kind, f"{repository}/{kind.path.format(number)}") for kind in kinds)
    )
    return await context.workers.run(
        _discussion_document, issue, listings, f"{repository}#{number}"
    )


async def _get_from_api(context: Context, path: str, **params: str) -> Response:
    response = await context.http.send(github_api.request(context, f"repos/{path}", params))
    github_api.check_quota(context, response)
    response.raise_for_status()
    return response


async def _list(context: Context, kind: _Kind, path: str) -> _Listing:
    """Downloads as many of an issue's comments or reviews as can be had."""
    records: list[Record] = []
    for page in range(1, _MOST_PAGES + 1):
        try:
            response = await _get_from_api(context, path, per_page=str(_PAGE_SIZE), page=str(page))
            if not isinstance(items := response.json(), list):
                raise UnrecognisedError("the API's reply is not a list")
        except WebSearchError as error:
            return _Listing(kind, records, complete=False, failure=cause_of(error))
        records += map(Record, items)
        if 'rel="next"' not in response.headers.get("link", ""):
            return _Listing(kind, records, complete=True)
    return _Listing(kind, records, complete=False)


def _discussion_document(issue: Record, listings: list[_Listing], reference: str) -> Document:
    replies = [(record, each.kind) for each in listings for record in each.records]
    replies.sort(key=lambda reply: _written(reply[0]))
    notes = [note for listing in listings if (note := _left_out(issue, listing))]
    return thread(
        title=f"{issue.text('title')} ({reference})",
        opening=f"{_summary(issue)}\n\n{_body(issue)}",
        posts=(_post(record, kind) for record, kind in replies if _says_something(record)),
        published=iso_date(_written(issue)),
        notes=notes,
        complete=not notes,
    )


def _left_out(issue: Record, listing: _Listing) -> str | None:
    cause = f" ({listing.failure})" if listing.failure else ""
    if listing.kind != _COMMENTS:
        return None if listing.complete else f"Some {listing.kind.noun}s may be left out{cause}."
    missing = issue.number("comments") - len(listing.records)
    return f"Left out: the last {counted(missing, 'comment')}{cause}." if missing > 0 else None


def _summary(issue: Record) -> str:
    kind = "Pull request" if "pull_request" in issue else "Issue"
    state = "merged" if "merged_at" in issue.child("pull_request") else issue.text("state")
    if reason := issue.text("state_reason"):
        state += f" ({reason.replace('_', ' ')})"
    labels = ", ".join(Record(label).text("name") for label in issue.values("labels"))
    return facts(
        f"{kind} by {_author(issue)}", _written(issue)[:10], state, labels and f"labels: {labels}"
    )


def _says_something(record: Record) -> bool:
    """Whether it has words or a verdict, unlike a review that only holds code comments."""
    return bool(record.text("body")) or record.text("state") in ("APPROVED", "CHANGES_REQUESTED")


def _post(record: Record, kind: _Kind) -> Post:
    line = record.number("line") or record.number("original_line")
    place = record.text("path") + (f":{line}" if line else "")
    verdict = record.text("state").replace("_", " ").lower()
    return Post(
        heading=facts(_author(record), _written(record)[:10], verdict, place),
        body=_body(record),
        anchors=(f"{kind.anchor}{record.number('id')}",),
    )


def _author(record: Record) -> str:
    role = record.text("author_association")
    name = record.child("user").text("login") or "ghost"
    return f"{name} ({role.lower()})" if role in _MAINTAINERS else name


def _written(record: Record) -> str:
    return record.text("created_at") or record.text("submitted_at")


def _body(record: Record) -> str:
    from local_websearch_plugins.html.in_markdown import visible_markdown

    return visible_markdown(record.text("body").replace("\r\n", "\n")).strip("\n")


@hookimpl
def register_fetchers() -> list[type[Fetcher]]:
    return [GitHub]
