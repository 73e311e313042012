"""Opens a ZIM file, and maps its paths to the addresses that its pages came from."""

import html
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from urllib.parse import quote, unquote

from libzim.reader import Archive, Entry

from local_websearch import ArchiveFile, LimitError, SavedPage, Source, UnreadableError

_LARGEST_ITEM = 50_000_000  # As for a download.
_SAMPLES = 7  # Of pages, to agree on the site. Each may cost a cluster of 2 MB.
_SAMPLED_ENTRIES = 200  # Most entries are pictures or redirects.
_LINK = re.compile(r"""href=["'](https?://[^"'?#\s]++)""")
_NO_INDEX = "It has no full-text index, so only titles are searched."
# Scrapers that leave out a site's navigation. A crawler, such as zimit, keeps it.
_ONLY_CONTENT = ("mwoffliner", "devdocs2zim")


@contextmanager
def opened(path: Path) -> Iterator[Archive]:
    """Turns libzim's errors, all of one type, into ours."""
    try:
        with path.open("rb") as file:
            if file.read(4) != b"ZIM\x04":
                raise UnreadableError("it is not a ZIM file")
        status = path.stat()
        yield _open(path, status.st_size, status.st_mtime_ns)
    except OSError as error:
        raise UnreadableError(f"it cannot be opened: {error.strerror}") from error
    except (RuntimeError, UnicodeError) as error:
        cause = str(error).strip().partition("\n")[0].rstrip(".")[:100]
        raise UnreadableError(f"it is damaged or cut short ({cause}); download it again") from error


@lru_cache(maxsize=8)
def _open(path: Path, size: int, changed: int) -> Archive:
    """Opening the index of a large file takes longer than a search."""
    return Archive(path)


def describe(path: Path) -> ArchiveFile:
    with opened(path) as zim:
        if not zim.article_count:
            raise UnreadableError("it holds no pages")
        credits_ = (_metadata(zim, key) for key in ("Creator", "License"))
        return ArchiveFile(
            path=path,
            title=_metadata(zim, "Title") or path.stem,
            pages=zim.article_count,
            base_url=_original_site(zim) or f"{path.as_uri()}/",
            made=day[0] if (day := re.match(r"\d{4}-\d\d-\d\d", _metadata(zim, "Date"))) else "",
            attribution=", ".join(each for each in credits_ if each.strip("-")),
            limitation="" if zim.has_fulltext_index else _NO_INDEX,
        )


def read(file: ArchiveFile, url: str) -> SavedPage | None:
    with opened(file.path) as zim:
        is_local = url.startswith("file:")
        base = f"{file.path.as_uri()}/" if is_local else file.base_url
        path = unquote(url.partition("://")[2])[len(unquote(base.partition("://")[2])) :]
        path = path if is_local else _crawled_host(zim) + path
        spellings = path, path.replace(" ", "_"), f"{path}/", path.rstrip("/"), f"{path}index.html"
        entry = next(filter(None, (_entry_at(zim, each) for each in spellings)), None)
        if entry is None and is_local and not path and zim.has_main_entry:
            entry = zim.main_entry
        if entry is None:
            return None
        only_content = _metadata(zim, "Scraper").startswith(_ONLY_CONTENT)
        return SavedPage(source=source_of(zim, file, entry), only_content=only_content)


def source_of(zim: Archive, file: ArchiveFile, entry: Entry) -> Source:
    """After any redirect."""
    item = entry.get_item()
    if item.size > _LARGEST_ITEM:
        raise LimitError(f"the page is larger than the limit of {_LARGEST_ITEM // 1_000_000} MB")
    path, host = _own_path(zim, item.path), _crawled_host(zim)
    # In a crawled site's paths, a question mark begins the query. In a wiki's it is the title's.
    safe = "/:@!$&'()*+,;=~" + ("?" if host else "")
    if path.startswith(host):
        url = file.base_url + quote(path.removeprefix(host), safe=safe)
    else:  # A crawl may hold a few pages of other sites.
        url = f"{file.path.as_uri()}/{quote(path)}"
    return Source(
        url=url,
        body=bytes(item.content),
        media_type=item.mimetype.partition(";")[0].strip(),
        charset="utf-8",  # By the format's specification.
    )


def _entry_at(zim: Archive, path: str) -> Entry | None:
    with suppress(KeyError):
        return zim.get_entry_by_path(path if zim.has_new_namespace_scheme else f"A/{path}")
    return None


def _crawled_host(zim: Archive) -> str:
    """With its slash, if this is a crawl, whose paths begin with it."""
    source = _metadata(zim, "Source").partition("://")[2]
    host = source.partition("/")[0]
    is_crawl = "warc2zim" in _metadata(zim, "Scraper") or (host and _entry_at(zim, source))
    return f"{host}/" if host and is_crawl else ""


def _own_path(zim: Archive, path: str) -> str:
    return path if zim.has_new_namespace_scheme else path.removeprefix("A/")


def _metadata(zim: Archive, key: str) -> str:
    if key not in zim.metadata_keys:
        return ""
    return " ".join(zim.get_metadata(key).decode(errors="replace").split())[:200]


def _original_site(zim: Archive) -> str | None:
    """No field gives it, but most pages link to themselves there."""
    if host := _crawled_host(zim):
        return f"https://{host}"
    votes, samples = Counter[str](), 0
    for number in range(0, zim.entry_count, max(1, zim.entry_count // _SAMPLED_ENTRIES)):
        entry = zim._get_entry_by_id(number)  # libzim's only way to walk the entries.
        if entry.is_redirect or not (item := entry.get_item()).mimetype.startswith("text/html"):
            continue
        path = _own_path(zim, item.path)
        links = (
            unquote(html.unescape(each))
            for each in _LINK.findall(str(item.content, "utf-8", "replace"))
        )
        votes.update({link.removesuffix(path) for link in links if link.endswith(f"/{path}")})
        if (samples := samples + 1) == _SAMPLES:
            break
    return next((base for base, count in votes.most_common(1) if count * 2 > samples), None)
