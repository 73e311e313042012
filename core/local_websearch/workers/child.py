"""A child process: it calls the functions that its parent sends, one at a time.

It leaves as soon as its pipe closes, which the system sees to however the parent ends.
"""

import faulthandler
import logging
import os
import pickle
import signal
import sys
import threading
from queue import SimpleQueue
from typing import IO, Any, NoReturn

from local_websearch.api.errors import WebSearchError
from local_websearch.workers.process import READY, ChildError, first_line, pack, receive, send


class _Records(logging.Handler):
    """Keeps what is logged for the parent, which knows the level and the secrets."""

    def __init__(self) -> None:
        super().__init__()
        self._kept: list[tuple[str, int, str]] = []

    def emit(self, record: logging.LogRecord) -> None:
        self._kept.append((record.name, record.levelno, self.format(record)))

    def take(self) -> list[tuple[str, int, str]]:
        taken, self._kept = self._kept, []
        return taken


class Calls:
    """Makes the calls that a process is sent."""

    def __init__(self) -> None:
        self._records = _Records()
        logging.basicConfig(level=int(sys.argv[1]), handlers=[self._records], format="%(message)s")

    def answer(self, request: bytes) -> bytes:
        """Return the call's result or error, with what was logged."""
        try:
            return pack((_call(request), None, self._records.take()))
        except Exception as error:  # noqa: BLE001 (the parent reports it, whatever it is)
            return pack((None, _portable(error), self._records.take()))


def take_streams() -> tuple[IO[bytes], IO[bytes]]:
    """Return the pipes from and to the parent, which nothing else can then read or print to."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return requests, replies


def serve() -> NoReturn:
    requests, replies = take_streams()
    calls = Calls()
    waiting: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_listen, args=(requests, waiting), daemon=True).start()
    replies.write(READY)
    replies.flush()
    while True:
        send(replies, calls.answer(waiting.get()))


def _listen(requests: IO[bytes], waiting: SimpleQueue[bytes]) -> NoReturn:
    try:
        while True:
            waiting.put(receive(requests))
    finally:
        os._exit(0)


def _call(request: bytes) -> Any:
    function, arguments, seconds = pickle.loads(request)
    if seconds is None:
        return function(*arguments)
    # Native code that holds the interpreter keeps `_listen` from noticing that the parent has
    # died. This timer needs no interpreter, and is set later than the parent's own.
    faulthandler.dump_traceback_later(2 * seconds + 1, exit=True, file=2)
    try:
        return function(*arguments)
    finally:
        faulthandler.cancel_dump_traceback_later()


def _portable(error: Exception) -> Exception:
    """Make an error fit to send: another library's would make the parent import that library."""
    if isinstance(error, WebSearchError):
        return error
    logging.getLogger(__name__).debug("a worker's call failed", exc_info=error)
    return ChildError(first_line(error))


if __name__ == "__main__":
    serve()
