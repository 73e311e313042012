"""Looks at the start of a body, for the `sniff` of text formats."""

import re
from functools import lru_cache

from local_websearch import Source

SAMPLE_BYTES = 4096
"""Enough for a licence comment before the root element."""

_ROOT = re.compile(
    r"(?:\s|<\?[^>]*+>|<!--.*?-->|<!doctype(?:[^>\[]|\[[^\]]*+\])*+>)*+<([\w:.-]+)",
    re.IGNORECASE | re.DOTALL,
)


def opening(source: Source) -> str:
    """The first text, after any byte-order mark and white space."""
    return _decoded(source.body[:SAMPLE_BYTES])


@lru_cache(maxsize=1)  # Each sniffer asks in turn.
def _decoded(sample: bytes) -> str:
    return Source(url="", body=sample, media_type="text/plain", charset="utf-8").text.lstrip()


def root_element(text: str) -> str:
    root = _ROOT.match(text)
    return root[1].lower() if root else ""


def is_doubtful(claimed: str) -> bool:
    """Whether a text's claimed type says nothing: none, a binary one, or the servers' default."""
    is_text = claimed.startswith("text/") or claimed.endswith(("/json", "+json", "/xml", "+xml"))
    return claimed == "text/html" or not is_text
