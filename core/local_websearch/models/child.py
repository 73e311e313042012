"""Child processes that exchange JSON lines with their parent over pipes of their own.

Models run in children because only the end of a process gives all of its memory back. A child
leaves as soon as its pipe closes, which the system sees to however the parent ends.
"""

import json
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, NoReturn

Message = dict[str, Any]

_QUIET_LIBRARIES = {
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "TOKENIZERS_PARALLELISM": "false",
    "OPENBLAS_NUM_THREADS": "1",
}
_LONGEST_CAUSE = 200


class ChildError(Exception):
    """The child could not do what was asked."""


class ChildEndedError(ChildError):
    """The child ended without an answer."""


class Child:
    """The parent's end. `ask` blocks, and `kill` from any thread ends the wait."""

    def __init__(
        self, module: str, environment: Mapping[str, str] = os.environ, *, show_stderr: bool = False
    ) -> None:
        try:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", module],  # -P: no imports from the working directory
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=None if show_stderr else subprocess.DEVNULL,
                env={**environment, **_QUIET_LIBRARIES},
            )
        except OSError as error:
            raise ChildError(f"no process could be started: {error.strerror}") from error

    def ask(self, request: Message) -> Message:
        requests, replies = self._process.stdin, self._process.stdout
        assert requests is not None
        assert replies is not None
        try:
            requests.write(json.dumps(request).encode() + b"\n")
            requests.flush()
            # Start-up hooks of the interpreter may print before the child takes over its pipes.
            line = next((line for line in replies if line.startswith(b'{"')), b"")
            reply: Message = json.loads(line)
        except (OSError, ValueError) as error:
            self.kill()
            raise ChildEndedError(f"its process ended with {self._process.returncode}") from error
        if "error" in reply:
            raise ChildError(reply["error"])
        return reply

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def close(self) -> None:
        """Only for the thread that asks."""
        self.kill()
        for pipe in filter(None, (self._process.stdin, self._process.stdout)):
            with suppress(OSError):
                pipe.close()


def serve(answer: Callable[[Message], Message]) -> NoReturn:
    """The child's end: answer each request until the parent is gone."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    waiting: SimpleQueue[bytes] = SimpleQueue()

    def listen() -> None:
        try:
            for line in requests:
                waiting.put(line)
        finally:
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        try:
            reply = answer(json.loads(waiting.get()))
        except Exception as error:  # noqa: BLE001 (the parent reports it, whatever it is)
            cause = str(error).strip().partition("\n")[0] or type(error).__name__
            reply = {"error": cause[:_LONGEST_CAUSE]}
        replies.write(json.dumps(reply).encode() + b"\n")
        replies.flush()
