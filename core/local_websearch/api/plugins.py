"""The kinds of plugin. Subclass one, name it, and return the class from its hook.

The host makes one instance for each application. Import anything heavy inside the method that
needs it: every installed plugin is loaded at start-up.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path
from types import MappingProxyType
from typing import Any, ClassVar

from local_websearch.api.context import Context, InThread, Setting
from local_websearch.api.documents import Document, Image, Inspection, Link, Source
from local_websearch.api.errors import BlockedError
from local_websearch.api.http import ArchivedCopy, Request, Response
from local_websearch.api.search import Query, SearchResult, TimeRange

_TUPLES = ("suffixes", "signatures", "time_ranges", "translated_intents", "required", "methods")
_REFUSALS = frozenset({401, 402, 403, 429})


class Plugin:
    """What all kinds share."""

    name: ClassVar[str]
    """Lower-case letters, digits and `_`; unique within its kind. Profiles use it."""
    settings: ClassVar[tuple[Setting, ...]] = ()

    def __init_subclass__(cls, **keywords: Any) -> None:
        """Make tuples of what is evidently meant as one: `[".a"]`, and `(".a")` with no comma."""
        super().__init_subclass__(**keywords)
        for name in _TUPLES:
            declared = vars(cls).get(name)
            if isinstance(declared, str | bytes):
                setattr(cls, name, (declared,))
            elif isinstance(declared, list | set | frozenset):
                setattr(cls, name, tuple(declared))

    def __init__(self, context: Context) -> None:
        self.context = context

    def unavailable(self) -> str | None:
        """Why the plugin must be passed over now, with the fix. It is asked often: be quick."""
        return None

    def setup(self) -> None:
        """Install what the plugin needs, or raise `NotReadyError`. Only `setup` calls this."""

    def diagnose(self) -> str | None:
        """Check what the plugin needs, for `doctor`: return what was found, or raise with a fix."""
        return None


class Provider(Plugin):
    """A search engine: `build_request` and `parse`, or `search` if one request is not enough."""

    rate_per_min: ClassVar[float] = 30
    """Searches a minute that the engine tolerates; 0 for no pacing."""
    burst: ClassVar[int] = 3
    """How many of them may go at once. Three let an assistant ask a few things together."""
    time_ranges: ClassVar[tuple[TimeRange, ...]] = ()
    """The ranges that the engine applies. For others the host filters by date, and says so."""
    applies_language: ClassVar[bool] = False
    applies_dates: ClassVar[bool] = False
    """The engine applies `start_date` and `end_date`."""
    applies_page: ClassVar[bool] = False
    """The engine gives further results for `page`. Otherwise it is asked only for the first."""
    impersonate: ClassVar[str | None] = None
    """A curl_cffi browser profile, for an engine that refuses Python's TLS handshake."""
    serves_decoys: ClassVar[bool] = False
    """The engine may answer with results about something else, so the host checks each list."""
    uses_network: ClassVar[bool] = True
    stands_in: ClassVar[bool] = False
    """It searches stored pages, and heeds `Query.source`. Even if no profile names it, it is asked
    beside the web, for a search of the library, and when no engine answers."""

    def build_request(self, query: Query) -> Request:
        raise NotImplementedError

    def parse(self, response: Response) -> list[SearchResult]:
        """Read a reply. An empty list means that the engine itself said "nothing found".

        Raise `BlockedError` for a challenge and `UnrecognisedError` for any other page.
        """
        raise NotImplementedError

    def check_status(self, response: Response) -> None:
        """Raise for a status that is not worth parsing."""
        if response.status in _REFUSALS:
            raise BlockedError(f"HTTP {response.status}", retry_after=response.retry_after)
        response.raise_for_status()

    async def search(self, query: Query) -> list[SearchResult]:
        return await self.parse_in_thread(await self.context.http.send(self.build_request(query)))

    async def parse_in_thread(self, response: Response) -> list[SearchResult]:
        """`check_status`, then `parse`. On the event loop, a large page would stop every call."""

        def judge() -> list[SearchResult]:
            self.check_status(response)
            return self.parse(response)

        return await InThread().run(judge)


class Fetcher(Plugin, ABC):
    """A fast path: a better source for some URLs than their HTML."""

    origins: ClassVar[Mapping[str, str]] = MappingProxyType({})
    """Variables that can stand in for a service: `{"X_BASE_URL": "https://api.x.example"}`."""
    example: ClassVar[str | None] = None
    """A lasting address that it reads, for `doctor --live`."""
    uses_network: ClassVar[bool] = True
    """False: a local source. It is asked before the web, for any scheme and offline too."""

    @abstractmethod
    async def fetch(self, url: str) -> Document | Response | None:
        """Return the document, or a reply for the extractors to read, or None for "not mine".

        After None or an error, the next fetcher runs, and at last plain HTTP. The reply names the
        error. `BlockedError` also rests the service, and `UnavailableError` ends the fetch.
        """

    async def recover(self, url: str) -> ArchivedCopy | None:
        """An archive's copy of a page that is gone: a 404 or 410, or a name that is unknown."""
        return None


class Extractor(Plugin, ABC):
    """Turns the bytes of some media types into a document."""

    media_types: ClassVar[tuple[str, ...]]
    """Such as `application/pdf`, `text/*` or `*+json`. An exact type beats a pattern."""
    suffixes: ClassVar[Sequence[str] | Mapping[str, str]] = ()
    """Such as `.ics`, for the first of `media_types`, or each mapped to its own type.

    `library add` reads the files of a folder that have these.
    """
    signatures: ClassVar[Sequence[bytes] | Mapping[bytes, str]] = ()
    """Leading bytes that prove a type whatever was declared, given like `suffixes`."""
    keeps_whole_page: ClassVar[bool] = False
    """It keeps all visible text, so it serves `mode=full`."""
    lists_symbols: ClassVar[bool] = False
    """Its documents' `links` are a manual's symbols, which the library looks up by name."""
    runs_in_worker: ClassVar[bool] = False
    """It runs in a child process, which a deadline or the memory cap can end, and not in a thread.

    There its context has only `settings`, `options` and `data_dir`.
    """

    @classmethod
    def sniff(cls, source: Source) -> str | None:
        """The type that the bytes show, where a signature cannot tell. It sees every body.

        It is called only on an extractor that runs in a worker.
        `source.media_type` is what the header or the name claims, or empty.
        """
        return None

    def symbol_lists(self, root: str, links: Sequence[str]) -> Sequence[str]:
        """URLs at which the manual under `root`, which has these links, may list its symbols."""
        return ()

    def warm(self) -> None:
        """Called as a worker starts, on the profile's first extractor: do the imports now."""

    @abstractmethod
    def extract(self, source: Source) -> Document | None:
        """None passes to the next extractor; `UnreadableError` says why it cannot be read."""

    def locate(self, source: Source, pointer: str) -> tuple[int, int] | None:
        """Where a JSON Pointer's value starts and ends in `source.text`. None: it names nothing.

        It is asked, in a worker, for a pointer that is not among the document's `anchors`.
        """
        return None

    def draw(self, source: Source) -> Image | None:
        """A picture of the first of `source.pages`, for `view=image`. None: it cannot draw."""
        return None


class Inspector(Plugin, ABC):
    """Tells a page from what stands in front of one, whichever extractor reads it.

    It always runs in a worker, with the context that an extractor has there.
    """

    media_types: ClassVar[tuple[str, ...]]

    def check(self, source: Source) -> None:
        """Raise `LimitError` for a page that no extractor should be given."""

    def redirect(self, source: Source, headers: Mapping[str, str]) -> str | None:
        """The URL that the page sends its reader on to. It may be relative."""
        return None

    @abstractmethod
    def inspect(self, source: Source) -> Inspection | None:
        """Judge a page that gave little text, or an error status. None leaves it to the next."""

    def continues(self, source: Source) -> bool:
        """Whether a click or a scroll seems to load more. It is asked of every page."""
        return False

    def links(self, source: Source) -> Sequence[Link] | None:
        """The page's links, for an extractor that gave none."""
        return None


class Reranker(Plugin, ABC):
    """Scores search results and passages against a query."""

    weight: ClassVar[float] = 0.5
    """Its share of the blend with the engines' order, from 0 to 1."""
    answers_above: ClassVar[float | None] = None
    """The score from which a passage seems to answer. None: the host judges by shared words."""

    def warm(self) -> None:
        """Called as a search begins, so that a model can load while the engines are asked."""

    @abstractmethod
    async def score(self, query: str, texts: Sequence[str]) -> Sequence[float]:
        """One score a text, higher for better, on any scale. `NotReadyError` passes to the next."""


class Classifier(Plugin, ABC):
    """Decides what a query is after, for the `auto` strategy."""

    translated_intents: ClassVar[tuple[str, ...]] = ()
    """Intents, besides the default one, for which a cross-lingual search also asks in English."""

    @abstractmethod
    async def classify(self, query: str) -> str | None:
        """The name of one of the profile's intents, or None to leave it to the next."""


class Translator(Plugin, ABC):
    """Translates queries into English, for cross-lingual search."""

    @abstractmethod
    async def translate(self, text: str, language: str) -> str | None:
        """Translate from a language such as `tr`. None: that language is not covered."""


class LanguagePack(Plugin):
    """What is particular to some human languages. None, or False, leaves it to the next pack."""

    page_words: ClassVar[Mapping[str, str]] = MappingProxyType({})
    """Folded words that tell a kind of page, with their English: `{"haber": "news"}`."""

    def locale(self, name: str) -> tuple[str, str | None] | None:
        """The language and region that `tr`, `de-DE` or `Turkish` stands for."""
        return None

    def detect(self, query: str) -> str | None:
        """The query's two-letter language code. It runs in a thread."""
        return None

    def find_date(self, text: str, today: date) -> date | None:
        """The date that a search result's text gives to its page."""
        return None

    def same_question(self, query: str, other: str) -> bool:
        """Whether results stored for one may answer the other. It runs in a thread."""
        return False

    def gist(self, query: str) -> str | None:
        """The query without its framing words, for the semantic cache to embed."""
        return None


class Converter(Plugin, ABC):
    """Makes an ONNX file of one model family's weights. It runs in the installer's process."""

    @classmethod
    @abstractmethod
    def can_convert(cls, config: dict[str, Any]) -> bool:
        """Whether the model that this `config.json` describes is of the family."""

    @classmethod
    @abstractmethod
    def convert(cls, checkpoint: Path, config: dict[str, Any], folder: Path) -> Sequence[str]:
        """Write a safetensors file's model into `folder`. Return the names, the ONNX file first."""
