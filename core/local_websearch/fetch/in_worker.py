"""The worker's side of parsing: which type, which extractor, and is it the page at all.

`parser.py` is the server's side. It describes the plugins, which are made again here.
"""

from __future__ import annotations

import gc
import json
import pickle
import pkgutil
import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any, Self, TypeVar
from urllib.parse import quote, urljoin

from local_websearch.api.context import Absent, Context
from local_websearch.api.documents import Document, Image, Inspection, Link, Source
from local_websearch.api.errors import (
    FetchError,
    LimitError,
    NoTextError,
    SignInError,
    UnreadableError,
    WebSearchError,
)
from local_websearch.api.plugins import Extractor, Inspector
from local_websearch.api.text import HTML_TYPES
from local_websearch.config.limits import HTML_BYTES, TITLE_CHARACTERS
from local_websearch.fetch.media import KnownTypes, is_text
from local_websearch.markdown import headings
from local_websearch.supervision import Faults, PluginError, StrayOutput
from local_websearch.text import clean, one_line, strip_invisible

_T = TypeVar("_T")
_made: dict[str, Any] = {}
"""The child's instances, by their description."""


_SHORT_CHARACTERS = 2_000
"""Walls and shells say less than this, so a longer text is spared the second parse."""
# A sliver is a line or two, or a fiftieth, of a page that has paragraphs.
_TEXT_RICH_CHARACTERS = 1_000
_SLIVER_CHARACTERS = 120
_SLIVER_SHARE = 0.02


@dataclass(frozen=True, kw_only=True)
class Parsed:
    document: Document
    links: str | None = None
    """As JSON, apart from the document: they are many, and seldom looked at."""
    extractor: str | None = None
    media_type: str = ""
    unfinished: bool = False
    """It may be only what the page shows until its scripts have run."""


def finish(document: Document) -> Parsed:
    """Make any plugin's document fit to store: no invisible characters, and an outline."""
    cleaned = clean(document)
    finished = replace(
        cleaned,
        title=one_line(cleaned.title, TITLE_CHARACTERS),
        outline=headings(cleaned.content) if cleaned.outline is None else cleaned.outline,
        notes=tuple(cleaned.notes),
        links=None,
    )
    return Parsed(document=finished, links=pack_links(document.links))


def pack_links(links: Iterable[Link] | None) -> str | None:
    if links is None:
        return None
    return json.dumps(
        [(_visible(each.text), each.url, each.relation) for each in links], separators=(",", ":")
    )


def _visible(text: str) -> str:
    return text if text.isascii() and text.isprintable() else strip_invisible(text)


@dataclass(frozen=True, kw_only=True, eq=False)
class Described:
    """Plain data, so that a child imports only the plugins that it runs."""

    name: str
    entry_point: str
    path: str
    """Of its class, as `module:name`."""
    settings: Mapping[str, str]
    options: Mapping[str, Any]
    data_dir: str
    media_types: tuple[str, ...]
    runs_in_worker: bool = True
    keeps_whole_page: bool = False
    suffixes: Mapping[str, str]
    signatures: Mapping[bytes, str]
    sniffs: bool = False
    listed: bool = False
    """The profile names it."""

    @classmethod
    def of(cls, plugin: Extractor | Inspector, entry_point: str, *, listed: bool = False) -> Self:
        facts: dict[str, Any] = {"suffixes": {}, "signatures": {}}
        if isinstance(plugin, Extractor):
            facts = {
                "runs_in_worker": plugin.runs_in_worker,
                "keeps_whole_page": plugin.keeps_whole_page,
                "suffixes": {
                    f".{suffix.lower().lstrip('.')}": media_type
                    for suffix, media_type in _by_type(plugin, plugin.suffixes, str).items()
                },
                "signatures": _by_type(plugin, plugin.signatures, bytes),
                # Sniffing sees every body, so only a worker does it.
                "sniffs": plugin.runs_in_worker and _sniffer(type(plugin)) != _sniffer(Extractor),
            }
        return cls(
            name=plugin.name,
            entry_point=entry_point,
            path=f"{type(plugin).__module__}:{type(plugin).__qualname__}",
            settings=dict(plugin.context.settings),
            options=dict(plugin.context.options),
            data_dir=str(plugin.context.data_dir),
            media_types=tuple(plugin.media_types),
            listed=listed,
            **facts,
        )

    def reads(self, media_type: str) -> bool:
        return _is_among(media_type, self.media_types)

    @cached_property
    def _key(self) -> str:
        return repr((self.path, self.settings, self.options, self.data_dir))

    def make(self) -> Any:
        """Return the plugin's instance in this worker, making it on first use."""
        if (key := self._key) not in _made:
            if not isinstance(sys.stdout, StrayOutput):
                sys.stdout = StrayOutput()
            absent: Any = Absent("a plugin that runs in a worker has no network, models or library")
            _made[key] = pkgutil.resolve_name(self.path)(
                Context(
                    http=absent,
                    browser=absent,
                    models=absent,
                    library=absent,
                    settings=self.settings,
                    options=self.options,
                    data_dir=Path(self.data_dir),
                )
            )
        return _made[key]


@lru_cache(maxsize=256)
def _is_among(media_type: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatchcase(media_type, pattern) for pattern in patterns)


@dataclass(frozen=True)
class WorkerPlugins:
    extractors: tuple[Described, ...]
    inspectors: tuple[Described, ...]


# They seldom change, and pickling them anew for every page would take a millisecond.
@lru_cache(maxsize=2)
def pack_plugins(plugins: WorkerPlugins) -> bytes:
    return pickle.dumps(plugins)


@lru_cache(maxsize=2)
def unpack_plugins(packed: bytes) -> WorkerPlugins:
    plugins: WorkerPlugins = pickle.loads(packed)
    return plugins


def _by_type(extractor: Extractor, declared: object, kind: type[_T]) -> dict[_T, str]:
    """Map suffixes or signatures to types. A plain list means the extractor's first type."""
    if isinstance(declared, tuple | list | set | frozenset) and extractor.media_types:
        declared = dict.fromkeys(declared, extractor.media_types[0])
    pairs = declared.items() if isinstance(declared, Mapping) else ()
    return {key: str(media_type) for key, media_type in pairs if isinstance(key, kind)}


def _sniffer(extractor: Any) -> object:
    return getattr(extractor.sniff, "__func__", extractor.sniff)


class ScriptShellError(UnreadableError):
    """The page shows its content only once its scripts have run."""


class WallError(FetchError):
    def __init__(self) -> None:
        super().__init__("the site answered with a bot challenge (CAPTCHA), not the page")


@dataclass(frozen=True)
class Redirect:
    url: str


@dataclass(frozen=True)
class InServer:
    """The next extractor runs in the server, which then asks again with its result."""

    extractor: str
    media_type: str


@dataclass(frozen=True, kw_only=True)
class Task:
    source: Source
    """With its declared type."""
    plugins: bytes
    """From `pack_plugins`."""
    mode: str = "auto"
    headers: Mapping[str, str] | None = None
    """None where a redirect cannot be followed, as in a file."""
    redirected: bool | None = None
    """Whether it came from another page's address than was asked for. None for a file."""
    rendered: bool = False
    """Its scripts have run, or never will."""
    results: Mapping[InServer, Document | WebSearchError | None] = field(default_factory=dict)


def perform(
    action: Callable[[Parsing], _T], task: Task
) -> tuple[_T | WebSearchError, list[tuple[str, str]]]:
    """Run an action in the worker. Returns its outcome, and the plugins' faults on the way."""
    faults = Faults()
    try:
        return action(Parsing(task, faults)), faults.all()
    except WebSearchError as error:
        return error, faults.all()


class Parsing:
    def __init__(self, task: Task, faults: Faults) -> None:
        self._task = task
        self._faults = faults
        self._plugins = unpack_plugins(task.plugins)

    def parse(self) -> Parsed | Redirect | InServer:
        task, source = self._task, self._source
        if not source.body or source.body.isspace():
            raise NoTextError("the page is empty")
        if task.mode == "raw":
            return self._raw()
        if source.media_type in HTML_TYPES and len(source.body) > HTML_BYTES:
            raise LimitError(f"the HTML page is larger than the limit of {HTML_BYTES // 10**6} MB")
        headers = task.headers
        if headers is not None and (url := self._ask(lambda each: each.redirect(source, headers))):
            with suppress(ValueError):  # Sending it gives the cause.
                url = urljoin(source.url, url)
            return Redirect(url)
        self._ask(lambda inspector: inspector.check(source))
        if task.redirected:
            self._check_entry()
        parsed = self._first_good()
        if isinstance(parsed, Parsed) and parsed.links is None:
            return replace(parsed, links=self._ask(lambda each: pack_links(each.links(source))))
        return parsed

    def inspect(self) -> Inspection | None:
        """Judge a reply that will not be extracted, such as an error page."""
        with suppress(LimitError):
            self._ask(lambda inspector: inspector.check(self._source))
            return self._inspection
        return None

    def draw(self) -> Image | InServer | None:
        for extractor, source in self._candidates():
            if not extractor.runs_in_worker:
                if (asked := InServer(extractor.name, source.media_type)) in self._task.results:
                    continue
                return asked
            with self._faults.watch(extractor.entry_point):
                if image := extractor.make().draw(source):
                    return Image(data=bytes(image.data), media_type=image.media_type)
        return None

    def locate(self, name: str, pointer: str) -> tuple[int, int] | None:
        for extractor in self._plugins.extractors:
            if extractor.name == name and extractor.runs_in_worker:
                with self._faults.watch(extractor.entry_point):
                    span = extractor.make().locate(self._task.source, pointer)
                    return span and (int(span[0]), int(span[1]))
        return None

    def warm(self) -> None:
        for extractor in self._plugins.extractors:
            if extractor.runs_in_worker:
                with suppress(WebSearchError), self._faults.watch(extractor.entry_point):
                    made = extractor.make()
                    if extractor is self._plugins.extractors[0]:
                        made.warm()
        gc.freeze()  # What is loaded by now stays, so later collections need not visit it.

    @cached_property
    def _source(self) -> Source:
        """With the type that it really has."""
        extractors = self._plugins.extractors
        # The first extractor to declare something wins, and the profile's come first.
        known = KnownTypes(
            read={media_type for each in extractors for media_type in each.media_types},
            suffixes={k: v for each in reversed(extractors) for k, v in each.suffixes.items()},
            signatures={k: v for each in reversed(extractors) for k, v in each.signatures.items()},
            sniffers=[partial(self._sniff, each) for each in extractors if each.sniffs],
        )
        return replace(self._task.source, media_type=known.of(self._task.source))

    def _sniff(self, extractor: Described, source: Source) -> str | None:
        with suppress(WebSearchError), self._faults.watch(extractor.entry_point):
            found = extractor.make().sniff(source)
            return found and str(found)
        return None

    def _candidates(self) -> list[tuple[Described, Source]]:
        """List the extractors to try, in order, each with the source as it should see it.

        One that declares nothing but its types is offered whatever claims to be of one.
        """
        declared, source = self._task.source, self._source
        found = [(extractor, source) for extractor in self._readers(source.media_type)]
        claimants = [each for each in self._plugins.extractors if each.reads(declared.media_type)]
        if any(
            each.runs_in_worker and declared.media_type in each.media_types for each in claimants
        ):
            return found
        trusting = [
            (each, declared)
            for each in claimants
            if not (each.runs_in_worker and (each.suffixes or each.signatures or each.sniffs))
            and not each.reads(source.media_type)
            and declared.media_type != "application/octet-stream"
        ]
        return trusting + found

    def _readers(self, media_type: str) -> list[Described]:
        able = [each for each in self._plugins.extractors if each.reads(media_type)]
        if self._task.mode == "full" and any(each.keeps_whole_page for each in able):
            return [each for each in able if each.keeps_whole_page]
        # An exact type beats a pattern; a page's markup is never the right answer for a page.
        exact = [each for each in able if media_type in each.media_types]
        if self._inspectors:
            able = exact
        listed = [each for each in able if each.listed]
        return listed or [*exact, *(each for each in able if each not in exact)]

    def _first_good(self) -> Parsed | InServer:
        slivers: list[Parsed] = []
        passed_over: list[str] = []
        failure: WebSearchError | None = None
        page: Inspection | None = None
        for extractor, source in self._candidates():
            asked = InServer(extractor.name, source.media_type)
            if not extractor.runs_in_worker and asked not in self._task.results:
                return asked
            try:
                parsed = self._extract(extractor, source)
            except LimitError:
                raise
            except WebSearchError as error:
                failure = error
                passed_over.append(f"{extractor.name} failed")
                continue
            kept = len(parsed.document.content.strip())
            if kept < _SHORT_CHARACTERS:
                page = self._real_page()
            if kept and not (page and _is_sliver(kept, page)):
                return self._remarked(parsed, passed_over)
            if kept:
                slivers.append(parsed)
            if page:
                passed_over.append(f"{extractor.name} kept only a sliver of the page")
        if slivers:
            longest = max(slivers, key=lambda sliver: len(sliver.document.content))
            return self._remarked(longest, [])
        raise self._why_nothing(page, failure)

    def _remarked(self, parsed: Parsed, passed_over: list[str]) -> Parsed:
        """Add the notes on how a page was read, and on what its scripts would add."""
        notes, is_static = list(parsed.document.notes), not self._task.rendered
        if passed_over:
            notes.append(f"Read with the {parsed.extractor} extractor: {', '.join(passed_over)}.")
        is_short = len(parsed.document.content) < _SHORT_CHARACTERS
        unfinished = bool(
            is_static and is_short and self._inspection and self._inspection.unfinished
        )
        if unfinished:
            notes.append(
                "The page's scripts seem to fill in more text than this; mode=render runs them."
            )
        elif is_static and self._ask(lambda each: each.continues(self._source) or None):
            notes.append(
                "The page seems to load more at a scroll or a click; mode=render scrolls, and "
                "names the controls for actions."
            )
        document = replace(parsed.document, notes=tuple(notes))
        return replace(parsed, document=document, unfinished=unfinished)

    def _extract(self, extractor: Described, source: Source) -> Parsed:
        with self._faults.watch(extractor.entry_point):
            if extractor.runs_in_worker:
                result = extractor.make().extract(source)
            else:
                result = self._task.results[InServer(extractor.name, source.media_type)]
            if isinstance(result, WebSearchError):
                raise result
            parsed = finish(result or Document(content=""))
        return replace(parsed, extractor=extractor.name, media_type=source.media_type)

    def _raw(self) -> Parsed:
        source = self._source
        if not is_text(source.media_type):
            kind = source.media_type
            raise UnreadableError(f"it is a binary file ({kind}), which mode=raw cannot show")
        if (page := self.inspect()) and page.challenge:
            raise WallError
        if page and self._task.redirected:  # Whoever asks for a form's own source may have it.
            self._check_entry()
        document = Document(content=source.text, outline=())
        return Parsed(document=document, media_type=source.media_type)

    def _real_page(self) -> Inspection | None:
        """Return the page's inspection, or raise if something stands in front of it."""
        page = self._inspection
        if page and page.challenge:
            raise WallError
        self._check_entry()
        if page and page.script_shell and not self._task.rendered:
            raise ScriptShellError("the page is a script shell that needs JavaScript")
        if page and page.blank and not page.frame:
            raise UnreadableError("the page is a script shell, and its content did not appear")
        return page

    def _check_entry(self) -> None:
        """Raise if the site asks the reader to sign in, or to consent, instead of answering."""
        page, redirected = self._inspection, self._task.redirected
        if page and page.consent_wall and redirected is not None:
            raise FetchError("the site answered with a cookie consent page in place of the page")
        if page and redirected and (page.sign_in or page.sign_in_form):
            raise SignInError("the site redirects to a sign-in page, so the page was not read")
        if page and page.sign_in and redirected is not None:
            raise SignInError("the site answered with a sign-in page, which has nothing to read")

    def _why_nothing(self, page: Inspection | None, failure: Exception | None) -> UnreadableError:
        if page and page.visible_characters and page.has_scripts and not self._task.rendered:
            return ScriptShellError("the page hides its text until its scripts have run")
        if page and page.frame:
            # As an address it has no spaces, so it cannot pass for a sentence of ours.
            frame = one_line(quote(page.frame, safe="%/:?#@!$&()*+,;=~"), 300)
            return UnreadableError(f"the page has no text, but frames {frame}")
        if failure:
            return failure if type(failure) is NoTextError else UnreadableError(str(failure))
        if self._readers(kind := self._source.media_type):
            return NoTextError("the page has no text")
        if is_text(kind):
            return UnreadableError(f"no extractor is installed for {kind}; try mode=raw")
        return UnreadableError(f"it is a binary file ({kind}), not text")

    @cached_property
    def _inspectors(self) -> list[Described]:
        return [each for each in self._plugins.inspectors if each.reads(self._source.media_type)]

    @cached_property
    def _inspection(self) -> Inspection | None:
        return self._ask(lambda inspector: inspector.inspect(self._source))

    def _ask(self, question: Callable[[Any], _T | None]) -> _T | None:
        """Put a question to the inspectors, and return the first answer."""
        for inspector in self._inspectors:
            with suppress(PluginError), self._faults.watch(inspector.entry_point):
                if (answer := question(inspector.make())) is not None:
                    return answer
        return None


def _is_sliver(kept: int, page: Inspection) -> bool:
    least = max(_SLIVER_CHARACTERS, page.visible_characters * _SLIVER_SHARE)
    return page.visible_characters >= _TEXT_RICH_CHARACTERS and kept < least
