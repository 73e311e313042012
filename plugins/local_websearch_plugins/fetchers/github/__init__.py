"""GitHub without its web interface: files from the raw host, discussions from the API."""

import re
from types import MappingProxyType
from urllib.parse import unquote

from local_websearch import Document, Fetcher, Response, hookimpl
from local_websearch_plugins.fetchers.github import discussions, files
from local_websearch_plugins.shared import github_api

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


class GitHub(Fetcher):
    name = "github"
    settings = (github_api.TOKEN,)
    origins = MappingProxyType(
        {"GITHUB_BASE_URL": github_api.ORIGIN, "GITHUB_RAW_BASE_URL": files.ORIGIN}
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
            return await files.read_file(context, repository, rest + (match["query"] or ""), url)
        if view in ("blob", "raw") and "/" in path:
            found = await files.read_file(context, repository, path, url)
            # It may be a folder, or a repository that has moved: its page will tell.
            return None if isinstance(found, Response) and found.status != 200 else found
        if not rest or (view == "tree" and path):
            return await files.read_readme(context, repository, path or "HEAD")
        if discussion := _DISCUSSION.fullmatch(rest):
            return await discussions.read(context, repository, discussion[1])
        return None


@hookimpl
def register_fetchers() -> list[type[Fetcher]]:
    return [GitHub]
