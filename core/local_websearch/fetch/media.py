"""What a body is: by its bytes, else its declared type, else its name. Extractors know how."""

import codecs
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from urllib.parse import unquote, urlsplit

from local_websearch.api.documents import Source
from local_websearch.api.text import HTML_TYPES, decode

_PLAIN = "text/plain"
_BINARY = "application/octet-stream"
_SYNONYMS = {"text/xml": "application/xml", "text/json": "application/json"}
_SAMPLE_BYTES = 4096  # Enough control bytes for a binary to show, even behind a long text header.
_UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")
# Not backspace, white space, end-of-file or escape, all of which logs and old files hold.
_CONTROL_BYTES = bytes({*range(32)} - {*range(8, 14), 26, 27})
_CONTROL_SHARE = 0.02
"""Compressed or random data has about 9% of them, and text next to none."""


@dataclass(frozen=True, kw_only=True)
class KnownTypes:
    """What the extractors declare, taken together."""

    read: Collection[str]
    """The types that are listed by name."""
    suffixes: Mapping[str, str]
    signatures: Mapping[bytes, str]
    sniffers: Sequence[Callable[[Source], str | None]]

    def of(self, source: Source) -> str:
        """Decide a body's real type. Its declared one may be empty or wrong."""
        is_binary = _is_binary(source.body[:_SAMPLE_BYTES])
        claimed = self._claimed(source, is_binary)
        claim = replace(source, media_type=claimed)
        shown = [found for sniff in self.sniffers if (found := sniff(claim))]
        opening = source.body[:_SAMPLE_BYTES].removeprefix(codecs.BOM_UTF8).lstrip(b"\r\n")
        shown += [
            self.signatures[signature]
            for signature in sorted(self.signatures, key=len, reverse=True)
            if source.body.startswith(signature) or opening.startswith(signature)
        ]
        shown = [each for each in shown if not (is_binary and is_text(each))]
        if readable := [each for each in shown if each in self.read]:
            return readable[0]
        # A type that has a signature is not believed without it, nor text that is something else.
        refuted = claimed in self.signatures.values() or (is_text(claimed) and (is_binary or shown))
        if not refuted and (claimed in self.read or claimed in self.suffixes.values()):
            return claimed
        return shown[0] if shown else _BINARY if is_binary else _family(claimed)

    def _claimed(self, source: Source, is_binary: bool) -> str:
        declared = _SYNONYMS.get(source.media_type, source.media_type)
        suffix = PurePosixPath(unquote(urlsplit(source.url).path)).suffix.lower()
        named = self.suffixes.get(suffix, "")
        if not is_text(declared) and not declared.endswith("script"):
            # Windows declares a CSV file as Excel's, for one.
            if declared in self.read and (is_binary or not is_text(named)):
                return declared
            # A URL's `.php` says nothing about the reply; a file's does.
            is_source_code = source.url.startswith("file:") and suffix and not is_binary
            return named or (_PLAIN if is_source_code else declared)
        if declared != _PLAIN and (declared in self.read or declared in self.suffixes.values()):
            return declared
        # Code hosts declare every file as plain text, and mean a page's markup to be read as such.
        if _family(declared) == _PLAIN and named and named not in HTML_TYPES:
            return named
        return declared if is_text(declared) else _PLAIN


def is_text(media_type: str) -> bool:
    syntaxes = ("/json", "+json", "/xml", "+xml", "yaml")
    return media_type.startswith("text/") or media_type.endswith(syntaxes)


def _family(media_type: str) -> str:
    """Return the general type of a text that no extractor lists by its own."""
    for syntax in ("json", "xml"):
        if media_type.endswith((f"/{syntax}", f"+{syntax}")):
            return f"application/{syntax}"
    return _PLAIN


def _is_binary(sample: bytes) -> bool:
    if sample.startswith(_UTF16_MARKS):
        sample = decode(sample, _PLAIN, None).encode()
    controls = len(sample) - len(sample.translate(None, _CONTROL_BYTES))
    return controls > max(1, _CONTROL_SHARE * len(sample))
