"""Keeps one model loaded in a child process for as long as it is in use.

Only the end of a process gives all of a model's memory back.
"""

from collections.abc import Callable
from concurrent.futures import Future
from typing import Literal, TypeVar

from local_websearch.api.context import ModelKind
from local_websearch.flow.backoff import Backoff
from local_websearch.models import runner
from local_websearch.models.layout import Installed, Location
from local_websearch.workers.messages import ChildError
from local_websearch.workers.pool import Pool
from local_websearch.workers.process import ChildEndedError, Process

_T = TypeVar("_T")

_STUCK_SECONDS = 120.0
"""Far more than loading a model from a slow disk takes, or one turn of texts."""


class LoadedModel:
    def __init__(
        self, kind: ModelKind, location: Location, idle_seconds: float, clock: Callable[[], float]
    ) -> None:
        self._location = location
        self.backoff = Backoff(clock)
        self._kind = kind
        self._pool = Pool(f"model {kind}", idle_seconds=idle_seconds)
        self._holder: Process | None = None
        self._held: Installed | None = None

    @property
    def state(self) -> Literal["loading", "loaded"] | None:
        if self._holder and self._holder.running:
            return "loaded"
        return "loading" if self._pool.in_use and not self.backoff.pausing else None

    def submit(self, model: Installed, work: Callable[[], _T]) -> Future[_T]:
        """Load `model` if need be, then do `work` there. A job cancelled in time never runs."""
        return self._pool.submit(
            lambda process: self._run(process, model, work), _STUCK_SECONDS
        ).future

    def close(self) -> None:
        self._pool.close()

    def _run(self, process: Process, model: Installed, work: Callable[[], _T]) -> _T:
        """A child that died since its last job, or during this one, is replaced once."""
        if process is self._holder and model != self._held:
            process.close()  # The model was installed anew, and a process loads only once.
        if process is self._holder and process.running:
            try:
                return process.call(work)
            except ChildEndedError as error:
                if error.ending != "crash":
                    raise
        if self.backoff.pausing:
            raise ChildError(self.backoff.cause)
        try:
            self._holder = None
            self._load(process, model)
            self.backoff.clear()
            self._holder, self._held = process, model
            return process.call(work)
        except ChildError as error:
            process.close()
            self.backoff.record(str(error))
            raise

    def _load(self, process: Process, model: Installed) -> None:
        try:
            process.call(runner.load, self._kind, model)
        except ChildError as error:
            if isinstance(error, ChildEndedError) and error.ending != "crash":
                raise
            remedy = "`local-websearch-mcp setup` installs it again"
            if model.folder == self._location.own_folder:
                remedy = f"check the files in {model.folder}"
            raise ChildError(f"{str(error).rstrip('.')} ({remedy})") from error
