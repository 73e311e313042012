"""The embedders, the cross-encoder and other models' files, as the host and plugins use them."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from local_websearch.api.context import ModelKind
from local_websearch.api.errors import NotReadyError, SwitchedOffError
from local_websearch.api.plugins import Converter
from local_websearch.config.settings import ModelSettings, NetworkSettings
from local_websearch.models import runner
from local_websearch.models.files import Installed, Location
from local_websearch.models.processes import Installation, LoadedModel
from local_websearch.workers.process import ChildError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_T = TypeVar("_T")

Role = ModelKind

# Callers take turns of this many texts, so a long batch delays a search by one turn at a time.
_TURN = 8
# More than any of these models reads: the rest would be tokenised only to be dropped.
_LONGEST_TEXT = 4_000
_SETUP = "`local-websearch-mcp setup` installs it"
_TITLES = {
    "embedder": "the embedding model",
    "cross_encoder": "the reranking model",
    "library_embedder": "the library's embedding model",
}

# On SciFact's training claims, 1.5 to 4.5 are within 0.01 of nDCG@10 of each other.
_NEARNESS_WEIGHTS = {ModelSettings.library_embedding_model: 2.5}
_USUAL_WEIGHT = 1.0
"""By judgement: a model that was not trained for retrieval should not outweigh the words."""

# No question here has to do with any of the passages.
_QUESTIONS = (
    "how do I renew a passport",
    "which planet has the most moons",
    "python read a csv file line by line",
    "Does coffee raise blood pressure?",
    "cheap flights to Lisbon in March",
    "who wrote the opera Carmen",
)
_PASSAGES = (
    "Pruning\nCut apple trees back in late winter, and take out any branches that cross.",
    "Indexes\nThe planner uses a partial index only if the query's condition implies its own.",
    "Offside\nA player is not penalised for receiving the ball directly from a throw-in.",
    "Results\nMice that lacked the gene had thinner bones than controls at twelve weeks.",
    "Termination\nEither party may end this lease by giving three months' notice in writing.",
    "The siege\nAfter two winters without supplies, the garrison opened the gates in 1453.",
)


class LocalModels:
    """Runs the local models. It belongs to no event loop, and starts none until it is wanted."""

    def __init__(
        self,
        settings: ModelSettings,
        network: NetworkSettings,
        *,
        converters: Sequence[type[Converter]] = (),
        allow_download: bool = True,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._settings = settings
        self._network = network
        self._allow_download = allow_download
        self._converters = converters
        self._clock = clock
        self._models: dict[Role, Installation] = {
            "embedder": self._installation(settings.embedding_model),
            "cross_encoder": self._installation(settings.reranker_model),
        }
        library = self._installation(settings.library_embedding_model)
        if _name(library) != self.embedder_name:
            self._models["library_embedder"] = library
        self._workers = {
            role: LoadedModel(_kind(role), download.location, settings.idle_seconds, clock)
            for role, download in self._models.items()
        }
        self._files: dict[str, tuple[Installation, Sequence[str]]] = {}
        self.library_embedders = [
            Embedder(_name(download), partial(self._embed, role), partial(self.is_on_disk, role))
            for role, download in reversed(self._models.items())
            if _kind(role) == "embedder"
        ]
        """The library's own, then any other whose vectors serve until those replace them."""

    @property
    def roles(self) -> list[Role]:
        """The role of each model. The library has none of its own if it shares the embedder."""
        return list(self._models)

    @property
    def embedder_name(self) -> str:
        return _name(self._models["embedder"])

    def warm(self, kind: ModelKind) -> None:
        role = kind if kind in self._workers else "embedder"  # The library may share it.
        with suppress(NotReadyError):
            self._workers[role].submit(runner.run, self._locate(role), "", ())

    def warm_words(self) -> None:
        """Start loading what `compare_words` needs."""
        with suppress(NotReadyError):
            self._compare_words((), ())

    async def compare_words(
        self, texts: Sequence[str], words: Sequence[str]
    ) -> NDArray[np.float32] | None:
        """Estimate the cosine of each text with each word. None: this embedder cannot tell."""
        job = self._compare_words([_readable(text) for text in texts], words)
        return await _result("embedder", job)

    async def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return await self._embed("embedder", texts)

    async def embed_passages(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return await self.library_embedders[0].embed(texts)

    async def cross_encode(self, query: str, texts: Sequence[str]) -> list[float]:
        return await self._run("cross_encoder", query, texts)

    async def files(self, name: str, wanted: Sequence[str]) -> Path:
        self._check_enabled()
        download = self._files[name][0] if name in self._files else self._installation(name)
        self._files[name] = download, wanted
        if folder := download.location.folder_with(wanted):
            return folder
        if own := download.location.own_folder:
            missing = next(file for file in wanted if not (own / file).is_file())
            download.backoff.record(f"it has no {missing}" if own.is_dir() else "no such folder")
            raise NotReadyError(f"{name} cannot be used: {download.backoff.cause}")
        raise self._begin(download, name, wanted)

    def states(self) -> dict[str, dict[str, str]]:
        """Each model's `name`, `state` and `detail`: by role, and by name for `files`."""
        states: dict[str, dict[str, str]] = {
            role: self._state(download, self.is_on_disk(role), self._workers[role])
            for role, download in self._models.items()
        }
        for name, (download, wanted) in self._files.items():
            states[name] = self._state(download, bool(download.location.folder_with(wanted)))
        return states

    def is_on_disk(self, role: Role) -> bool:
        try:
            return self._models[role].location.installed() is not None
        except OSError:
            return False

    def is_damaged(self, role: Role) -> bool:
        """Whether a file has changed since it was installed. It reads them all."""
        try:
            model = self._models[role].location.installed()
            return bool(model and model.damaged_file())
        except OSError:
            return True

    def is_superseded(self, role: Role) -> bool:
        """Whether a default model is installed as published, and not as we measured it."""
        location = self._models[role].location
        with suppress(OSError):
            if model := location.installed():
                return location.is_superseded(model)
        return False

    def install(self, role: Role) -> None:
        """Download and convert now, with progress on stderr. A damaged model is replaced.

        So is a default model's published file, which stays in use if that fails.
        """
        self._check_enabled()
        download, present = self._models[role], self.is_on_disk(role)
        superseded = self._may_install(download) and self.is_superseded(role)
        if present and not superseded and self._is_sound(role):
            return
        name = download.location.name
        if not self._may_install(download):
            state = "damaged" if present else "not installed"
            raise NotReadyError(f"{name} is {state}, and the profile is offline")
        try:
            download.run(show_progress=True, again=present and not superseded)
        except ChildError as error:
            raise NotReadyError(f"{name} could not be installed: {error}") from error
        self._workers[role].backoff.clear()

    def install_word_vectors(self) -> None:
        """Distil the word vectors now, or the first deep search would have to wait for that."""
        try:
            self._compare_words((), ()).result()
        except ChildError as error:
            raise NotReadyError(f"{_TITLES['embedder']} failed: {error}") from error

    async def aclose(self) -> None:
        downloads = (*self._models.values(), *(each for each, _ in self._files.values()))
        parts: list[Installation | LoadedModel] = [*downloads, *self._workers.values()]
        await asyncio.gather(*(asyncio.to_thread(part.close) for part in parts))

    def _is_sound(self, role: Role) -> bool:
        """Judge a model by its checksums, or else by loading it. A user's broken one raises."""
        model = self._locate(role)
        try:
            if model.checksums:
                return not self.is_damaged(role)
            self._workers[role].submit(runner.run, model, "", ()).result()
        except ChildError as error:
            if model.folder == self._models[role].location.own_folder:
                raise NotReadyError(f"{_TITLES[role]} failed: {error}") from error
            return False
        return True

    async def _embed(self, role: Role, texts: Sequence[str]) -> NDArray[np.float32]:
        return await asyncio.to_thread(_as_matrix, await self._run(role, "", texts))

    async def _run(self, role: Role, query: str, texts: Sequence[str]) -> list[Any]:
        model = self._locate(role)
        results: list[Any] = []
        for first in range(0, len(texts), _TURN):
            turn = [_readable(text) for text in texts[first : first + _TURN]]
            job = self._workers[role].submit(runner.run, model, _readable(query), turn)
            results += await _result(role, job)
        return results

    def _compare_words(
        self, texts: Sequence[str], words: Sequence[str]
    ) -> Future[NDArray[np.float32] | None]:
        model = self._locate("embedder")
        try:
            saved = self._models["embedder"].location.word_vectors_file(model)
        except OSError as error:
            raise NotReadyError(f"{_TITLES['embedder']} cannot be read") from error
        return self._workers["embedder"].submit(runner.compare_words, model, saved, texts, words)

    def _locate(self, role: Role) -> Installed:
        """Find the model. If it is absent or superseded, its download begins."""
        self._check_enabled()
        download = self._models[role]
        with suppress(OSError):  # The installer meets the same fault, and reports it.
            if installed := download.location.installed():
                if self._allow_download and download.location.is_superseded(installed):
                    download.start()
                return installed
        raise self._begin(download, _TITLES[role])

    def _begin(
        self, download: Installation, title: str, wanted: Sequence[str] | None = None
    ) -> NotReadyError:
        """Start a download if that is allowed, and return what to tell the caller."""
        advice = "" if wanted else f" ({_SETUP})"
        if not self._may_install(download):
            return NotReadyError(f"{title} is not installed{advice}")
        download.start(wanted)
        if not download.running and download.backoff.cause:
            return NotReadyError(f"{title} could not be installed: {download.backoff.cause}")
        doing = "being converted" if download.location.own_folder else "downloading"
        return NotReadyError(f"{title} is still {doing}{advice}")

    def _state(
        self, download: Installation, on_disk: bool, worker: LoadedModel | None = None
    ) -> dict[str, str]:
        failure = (worker and worker.backoff.cause) if on_disk else download.backoff.cause
        if not self._settings.enabled:
            state, detail = "disabled", "ENABLE_MODELS is false"
        elif worker and worker.state:
            state, detail = worker.state, ""
        elif download.running and not on_disk:
            state, detail = "downloading", f"trying again after: {failure}" if failure else ""
        elif failure:
            state, detail = "failed", failure
        elif on_disk:
            state, detail = "on disk", ""
        else:
            state, detail = "absent", _SETUP if worker else ""
        return {"name": download.location.name, "state": state, "detail": detail}

    def _may_install(self, download: Installation) -> bool:
        return self._allow_download or download.location.own_folder is not None

    def _installation(self, name: str) -> Installation:
        location = Location(name, self._settings.cache_dir.absolute())
        return Installation(location, self._network, self._converters, self._clock)

    def _check_enabled(self) -> None:
        if not self._settings.enabled:
            raise SwitchedOffError("models are switched off (ENABLE_MODELS)")


def _name(download: Installation) -> str:
    return str(download.location.own_folder or download.location.name)


def _kind(role: Role) -> ModelKind:
    return "embedder" if role == "library_embedder" else role


async def _result(role: Role, job: Future[_T]) -> _T:
    try:
        return await asyncio.wrap_future(job)
    except ChildError as error:
        raise NotReadyError(f"{_TITLES[role]} failed: {error}") from error


def _readable(text: str) -> str:
    """Cut a text to length, and replace the lone surrogates that tokenisers refuse."""
    return text[:_LONGEST_TEXT].encode(errors="replace").decode()


def _as_matrix(vectors: list[list[float]]) -> NDArray[np.float32]:
    import numpy as np

    return np.array(vectors, np.float32) if vectors else np.empty((0, 0), np.float32)


class Embedder:
    """An embedder of the library's sections, with what its cosines mean."""

    def __init__(
        self,
        name: str,
        embed: Callable[[Sequence[str]], Awaitable[NDArray[np.float32]]],
        is_on_disk: Callable[[], bool] = lambda: True,
    ) -> None:
        self.name = name
        """Vectors compare only with those made under the same name."""
        self.weight = _NEARNESS_WEIGHTS.get(name, _USUAL_WEIGHT)
        """What a lead in nearness is worth against one in words."""
        self.embed = embed
        self.is_on_disk = is_on_disk
        self._unrelated: float | None = None

    async def question(self, text: str) -> Question:
        if self._unrelated is None:
            vectors = await self.embed([*_QUESTIONS, *_PASSAGES])
            cosines = vectors[: len(_QUESTIONS)] @ vectors[len(_QUESTIONS) :].T
            self._unrelated = float(cosines.mean())
        return Question(self, (await self.embed([text]))[0], self._unrelated)


@dataclass(frozen=True)
class Question:
    """A question's vector, which says how near texts are to it."""

    embedder: Embedder
    vector: NDArray[np.float32]
    unrelated: float
    """The cosine of texts with nothing in common: 0.01 for one model, 0.46 for another."""

    def nearness(self, cosine: float) -> float:
        """Rescale a cosine to 0 for an unrelated text and 1 for the same, to suit any model."""
        return (cosine - self.unrelated) / max(1 - self.unrelated, 1e-6)

    async def nearness_to(self, texts: Sequence[str]) -> list[float]:
        cosines = await self.embedder.embed(texts) @ self.vector
        return [self.nearness(float(cosine)) for cosine in cosines]
