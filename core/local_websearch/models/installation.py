"""The installation of one model, in the foreground or behind the calls that want it."""

import os
import re
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress

from local_websearch.api.plugins import Converter
from local_websearch.config.settings import NetworkSettings
from local_websearch.flow.backoff import Backoff
from local_websearch.models import installer
from local_websearch.models.layout import Location
from local_websearch.workers.messages import ChildError
from local_websearch.workers.process import Process


class Installation:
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
        order = installer.Order(self.location, wanted, ca_file, self._converters, again)
        try:
            with closing(self._spawn(show_progress)) as child:
                try:
                    child.call(installer.install, order)
                finally:
                    self._children.discard(child)
        except ChildError as error:
            self.backoff.record(str(error))
            raise
        finally:
            installer.discard_download(self.location)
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


def _environment(network: NetworkSettings) -> dict[str, str]:
    """The proxies are those of the settings, which may have come from a file."""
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
