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
from local_websearch.workers.process import READY, ChildError, pack, receive, send

_LONGEST_CAUSE = 200
"""It ends up in a note, which should stay one line."""


class _Records(logging.Handler):
    """Keeps what is logged for the parent, which knows the level and the secrets."""

    def __init__(self) -> None:
        super().__init__()
        self.kept: list[tuple[str, int, str]] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.kept.append((record.name, record.levelno, self.format(record)))


def serve() -> NoReturn:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    logging.basicConfig(
        level=int(sys.argv[1]), handlers=[records := _Records()], format="%(message)s"
    )
    waiting: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_listen, args=(requests, waiting), daemon=True).start()
    replies.write(READY)
    replies.flush()
    while True:
        try:
            reply = pack((_call(waiting.get()), None, records.kept))
        except Exception as error:  # noqa: BLE001 (the parent reports it, whatever it is)
            reply = pack((None, _portable(error), records.kept))
        send(replies, reply)
        records.kept.clear()


def _listen(requests: IO[bytes], waiting: SimpleQueue[bytes]) -> NoReturn:
    try:
        while True:
            waiting.put(receive(requests))
    finally:
        os._exit(0)


def _call(request: bytes) -> Any:
    function, arguments, seconds = pickle.loads(request)
    # Native code that holds the interpreter keeps `_listen` from noticing that the parent has
    # died. This timer needs no interpreter, and is set later than the parent's own.
    if seconds is not None:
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
    cause = str(error).strip().partition("\n")[0] or type(error).__name__
    return ChildError(cause[:_LONGEST_CAUSE])


if __name__ == "__main__":
    serve()
