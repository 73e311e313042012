"""The name by which we introduce ourselves wherever we do not speak as a browser."""

import re
from functools import cache
from importlib.metadata import version
from urllib.parse import quote

PRODUCT = "local-websearch-mcp"
"""Also the token by which robots.txt addresses us."""

# A header's comment holds visible ASCII and spaces, and a bracket or backslash would end it.
_BREAKS_COMMENT = re.compile(r"[^ -~]|[()\\]")
_LONGEST_CONTACT = 254  # The longest e-mail address.


@cache
def user_agent(contact: str | None = None) -> str:
    comment = "search and reading client for one user"
    if address := " ".join((contact or "").split())[:_LONGEST_CONTACT]:
        comment = _BREAKS_COMMENT.sub(lambda found: quote(found[0], errors="replace"), address)
    return f"{PRODUCT}/{version(PRODUCT)} ({comment})"
