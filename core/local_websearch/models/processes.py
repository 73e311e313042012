"""The processes that run a model and that install one, as the server sees them."""

import os
import re
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import closing, suppress
from functools import partial
from typing import Literal, TypeVar

from local_websearch.api.context import ModelKind
from local_websearch.api.errors import NotReadyError
from local_websearch.api.plugins import Converter
from local_websearch.config.settings import NetworkSettings
from local_websearch.models import files, runner
from local_websearch.models.files import Installed, Location
from local_websearch.timing import Backoff
from local_websearch.workers.pool import Pool
from local_websearch.workers.process import ChildEndedError, ChildError, Process

_T = TypeVar("_T")

_STUCK_SECONDS = 120.0
"""Far more than loading a model from a slow disk takes, or one turn of texts."""


class LoadedModel:
    """Keeps one model loaded while it is in use, in a process that the user's servers share.

    Only the end of a process gives all of a model's memory back.
    """

    def __init__(
        self, kind: ModelKind, location: Location, idle_seconds: float, clock: Callable[[], float]
    ) -> None:
        self._location = location
        self.backoff = Backoff(clock)
        self._kind = kind
        self._pool = Pool("model runner", idle_seconds=idle_seconds, process=_shared_process)
        self._holder: Process | None = None

    @property
    def state(self) -> Literal["loading", "loaded"] | None:
        if self._holder and self._holder.running:
            return "loaded"
        return "loading" if self._pool.in_use and not self.backoff.pausing else None

    def submit(self, work: Callable[..., _T], model: Installed, *arguments: object) -> Future[_T]:
        """Call one of `runner`'s functions on the model. A job cancelled in time never runs."""
        call = partial(work, self._kind, model, *arguments)
        return self._pool.submit(partial(self._run, model, call), _STUCK_SECONDS).future

    def close(self) -> None:
        self._pool.close()

    def _run(self, model: Installed, call: Callable[[], _T], process: Process) -> _T:
        """Make the call, unless the model has just failed to load or has ended its process."""
        if self.backoff.pausing:
            raise ChildError(self.backoff.cause)
        # Most of a multilingual model's memory is its vocabulary, so those with the same share.
        process.holding(str(model.vocabulary or model))
        try:
            result = _call_again_after_a_crash(process, call)
        except (NotReadyError, ChildEndedError) as error:
            process.close()
            cause = self._with_remedy(error, model)
            self.backoff.record(cause)
            raise ChildError(cause) from error
        self.backoff.clear()
        self._holder = process
        return result

    def _with_remedy(self, error: Exception, model: Installed) -> str:
        crashed = isinstance(error, ChildEndedError) and error.ending == "crash"
        if not (crashed or isinstance(error, runner.BadModelError)):
            return str(error)
        remedy = "`local-websearch-mcp setup` installs it again"
        if model.folder == self._location.own_folder:
            remedy = f"check the files in {model.folder}"
        return f"{str(error).rstrip('.')} ({remedy})"


def _call_again_after_a_crash(process: Process, call: Callable[[], _T]) -> _T:
    """Make a call, and once more if the process ends: it may have been killed from outside."""
    try:
        return process.call(call)
    except ChildEndedError as error:
        if error.ending != "crash":
            raise
    return process.call(call)


class Installation:
    """Installs one model, in the foreground or behind the calls that want it."""

    def __init__(
        self,
        location: Location,
        network: NetworkSettings,
        converters: Sequence[type[Converter]],
        clock: Callable[[], float],
    ) -> None:
        self.location = location
        self.backoff = Backoff(clock)
        self._network = network
        self._converters = converters
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None
        self._children: set[Process] = set()
        self._closed = False

    @property
    def running(self) -> bool:
        return self._thread is not None and self._thread.is_alive()

    def start(self, wanted: Sequence[str] | None = None) -> None:
        """Begin in the background, unless it is under way or has just failed."""

        def run_quietly() -> None:
            with suppress(ChildError):  # The backoff has it.
                self.run(wanted)

        with self._lock:
            if not (self.running or self.backoff.pausing):
                self._thread = threading.Thread(target=run_quietly, name="download", daemon=True)
                self._thread.start()

    def run(
        self,
        wanted: Sequence[str] | None = None,
        *,
        show_progress: bool = False,
        again: bool = False,
    ) -> None:
        ca_file = self._network.ca_file
        order = files.InstallOrder(self.location, wanted, ca_file, self._converters, again)
        try:
            with closing(self._spawn(show_progress)) as child:
                try:
                    child.call(files.install, order)
                finally:
                    self._children.discard(child)
        except ChildError as error:
            self.backoff.record(str(error))
            raise
        finally:
            files.discard_download(self.location)
        self.backoff.clear()

    def close(self) -> None:
        with self._lock:
            self._closed = True
        # Again and again, since a child may be just starting.
        while self._children or self.running:
            for child in self._children.copy():
                child.end("shutdown")
            time.sleep(0.01)

    def _spawn(self, show_progress: bool) -> Process:
        environment = _environment(self._network)
        with self._lock:
            if self._closed:
                raise ChildError("the server is stopping")
            child = Process("model installer", environment, show_stderr=show_progress)
            self._children.add(child)
        return child


def _shared_process(role: str) -> Process:
    from local_websearch.workers.shared import SharedProcess  # Start-up needs none of it.

    return SharedProcess(role)


def _environment(network: NetworkSettings) -> dict[str, str]:
    """Return the installer's variables, with the settings' proxies, which may be from a file."""
    inherited = {
        name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")
    }
    proxies = {"http_proxy": network.http_proxy, "https_proxy": network.https_proxy}
    return {
        **inherited,
        **{name: re.sub("(?i)^socks:", "socks5h:", url) for name, url in proxies.items() if url},
        "no_proxy": ",".join(network.no_proxy),
        "HF_HUB_DISABLE_XET": "1",  # That transport has a client, and so a trust store, of its own.
    }
