"""Makes a Markdown file's relative links absolute, so that they can be fetched as they stand."""

import re
from contextlib import suppress
from urllib.parse import urljoin

# Code is matched only so that what it holds is passed over.
_CODE_OR_LINK = re.compile(
    r"^[ \t>]*+(?P<fence>`{3,}+|~{3,}+)(?s:.*?)(?:^[ \t>]*+(?P=fence)|\Z)"
    r"|^(?: {4}|\t)(?![ \t]*+(?:[-*+]|\d+[.)]) ).*"
    r"|(?<!`)(?P<ticks>`++).{1,1000}?(?P=ticks)"
    r"|(?P<lead>\]\(|^ {0,3}\[(?!\^)[^\[\]\n]++\]:[ \t]*+)"
    r"(?:<(?P<spaced>[^<>\n]++)>|(?P<target>[^\s()<>]++)(?=\)|\s*+$|[ \t]++[\"']))",
    re.MULTILINE,
)
_NEEDS_NO_BASE = re.compile(r"[#/]|[a-zA-Z][\w+.-]*:")


def with_absolute_links(markdown: str, url: str) -> str:
    def absolute(match: re.Match[str]) -> str:
        target = match["target"] or match["spaced"]
        if target and not _NEEDS_NO_BASE.match(target):
            with suppress(ValueError):
                return match["lead"] + urljoin(url, target.replace(" ", "%20"))
        return match[0]

    return _CODE_OR_LINK.sub(absolute, markdown)
