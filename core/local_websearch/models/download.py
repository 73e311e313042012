"""The installation of one model, in the foreground or behind the calls that want it."""

import os
import re
import threading
from collections.abc import Callable, Sequence
from contextlib import closing, suppress

from local_websearch.config.settings import NetworkSettings
from local_websearch.models.child import Child, ChildError
from local_websearch.models.layout import Location
from local_websearch.models.setback import Setback


class Download:
    def __init__(
        self, location: Location, network: NetworkSettings, clock: Callable[[], float]
    ) -> None:
        self.location = location
        self.setback = Setback(clock)
        self._network = network
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None
        self._children: set[Child] = set()
        self._closed = False

    @property
    def running(self) -> bool:
        return self._thread is not None and self._thread.is_alive()

    def start(self, wanted: Sequence[str] | None = None) -> None:
        """Begin in the background, unless it is under way or has just failed."""

        def run_quietly() -> None:
            with suppress(ChildError):  # The setback has it.
                self.run(wanted)

        with self._lock:
            if not (self.running or self.setback.pausing):
                self._thread = threading.Thread(target=run_quietly, name="download", daemon=True)
                self._thread.start()

    def run(self, wanted: Sequence[str] | None = None, *, show_progress: bool = False) -> None:
        ca_file = self._network.ca_file
        request = {
            "name": self.location.name,
            "cache_dir": str(self.location.cache_dir),
            "wanted": wanted and list(wanted),
            "ca_file": ca_file and str(ca_file),
        }
        try:
            with closing(self._spawn(show_progress)) as child:
                try:
                    child.ask(request)
                finally:
                    self._children.discard(child)
        except ChildError as error:
            self.setback.record(str(error))
            raise
        self.setback.clear()

    def close(self) -> None:
        with self._lock:
            self._closed = True
        for child in self._children.copy():
            child.kill()
        if self._thread:
            self._thread.join()

    def _spawn(self, show_progress: bool) -> Child:
        environment = _environment(self._network)
        with self._lock:
            if self._closed:
                raise ChildError("the server is stopping")
            child = Child(
                "local_websearch.models.installer", environment, show_stderr=show_progress
            )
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
