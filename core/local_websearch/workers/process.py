"""The parent's end of one child process, and their messages: pickles, each behind its length."""

from __future__ import annotations

import logging
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import IO, TYPE_CHECKING, Any, Literal, TypeVar, TypeVarTuple

if TYPE_CHECKING:
    import psutil

READY = b"\0ready\n"
"""The child's first word. Start-up hooks of the interpreter may print before it."""

_LENGTH_BYTES = 8
_LONGEST_CAUSE = 200

_T = TypeVar("_T")
_Arguments = TypeVarTuple("_Arguments")

Ending = Literal["crash", "time", "memory", "shutdown"]

_QUIET_LIBRARIES = {
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "TOKENIZERS_PARALLELISM": "false",
    "OPENBLAS_NUM_THREADS": "1",
}


class ChildError(Exception):
    """The child could not do what was asked."""


def first_line(error: Exception) -> str:
    """Shorten an error's message for a note, which should stay one line."""
    return (str(error).strip().partition("\n")[0] or type(error).__name__)[:_LONGEST_CAUSE]


def pack(message: Any) -> bytes:
    return pickle.dumps(message, pickle.HIGHEST_PROTOCOL)


def send(pipe: IO[bytes], packed: bytes) -> None:
    pipe.write(len(packed).to_bytes(_LENGTH_BYTES))
    pipe.write(packed)
    pipe.flush()


def receive(pipe: IO[bytes]) -> bytes:
    length = int.from_bytes(pipe.read(_LENGTH_BYTES))
    packed = pipe.read(length)
    if not packed or len(packed) < length:
        raise EOFError
    return packed


class ChildEndedError(ChildError):
    """The child ended without an answer."""

    def __init__(self, ending: Ending, status: int | None = None) -> None:
        causes = {
            "crash": "its process ended" + ("" if status is None else f" with status {status}"),
            "time": "it took too long",
            "memory": "it needed too much memory",
            "shutdown": "the server is stopping",
        }
        super().__init__(causes[ending])
        self.ending = ending


def start_python(
    module: str, role: str, environment: Mapping[str, str], **options: Any
) -> subprocess.Popen[bytes]:
    """Run a module in a new interpreter, with pipes to and from it."""
    level = str(logging.getLogger().getEffectiveLevel())
    try:
        return subprocess.Popen(
            # -P: no imports from the working directory.
            [sys.executable, "-P", "-m", module, level, role],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**environment, **_QUIET_LIBRARIES},
            **options,
        )
    except OSError as error:
        raise ChildError(f"no process could be started: {error.strerror}") from error


class Process:
    """Calls functions in a child process.

    One thread makes the calls, and any may use `end` and `memory`.
    `role` is only there to be seen in a list of processes.
    """

    def __init__(
        self, role: str, environment: Mapping[str, str] = os.environ, *, show_stderr: bool = False
    ) -> None:
        self.seconds: float | None = None
        """How long a call may take, for a child that has lost its parent."""
        self._role = role
        self._contents = ""
        self._environment = environment
        self._show_stderr = show_stderr
        self._child: subprocess.Popen[bytes] | None = None
        self._known_family: list[psutil.Process] = []
        self._ending: Ending = "crash"

    @property
    def running(self) -> bool:
        return self._child is not None and self._child.poll() is None

    def holding(self, contents: str) -> None:
        """Say what the process is to keep loaded. For other contents, it is another process."""
        if contents != self._contents:
            self.close()
            self._contents = contents

    def call(self, function: Callable[[*_Arguments], _T], *arguments: *_Arguments) -> _T:
        """Call a module-level function in the child, which is started if need be."""
        reply = self._exchange(function, arguments)
        result: _T
        result, failure, records = pickle.loads(reply)
        for name, level, message in records:
            logging.getLogger(name).log(level, "%s", message)
        if failure:
            raise failure
        return result

    def end(self, ending: Ending) -> None:
        """End the child and whatever it has started. A call in progress raises."""
        import psutil

        self._ending = ending
        for process in self._family():
            with suppress(psutil.Error):
                process.kill()

    def memory(self, *, look_for_children: bool) -> int:
        """Return the resident bytes of the child and whatever it has started.

        To look for its children is to read every process of the system, which takes several
        milliseconds. Otherwise those count that were found the last time.
        """
        import psutil

        if look_for_children or not self._known_family:
            self._known_family = self._family()
        total = 0
        for process in self._known_family:
            with suppress(psutil.Error):
                total += process.memory_info().rss
        return total

    def close(self) -> None:
        child, self._child, self._known_family = self._child, None, []
        if child:
            child.kill()
            child.wait()
            for pipe in filter(None, (child.stdin, child.stdout)):
                with suppress(OSError):
                    pipe.close()

    def _exchange(self, function: object, arguments: object) -> bytes:
        request = pack((function, arguments, self.seconds))
        is_new = not self.running
        child = self._start() if is_new else self._child
        assert child is not None
        assert child.stdin is not None
        assert child.stdout is not None
        try:
            if is_new and not any(line.endswith(READY) for line in child.stdout):
                raise EOFError
            send(child.stdin, request)
            return receive(child.stdout)
        except (OSError, EOFError) as error:
            self.close()
            raise ChildEndedError(self._ending, child.returncode) from error

    def _start(self) -> subprocess.Popen[bytes]:
        self.close()
        if self._ending == "shutdown":
            raise ChildEndedError("shutdown")
        module, stderr = (
            "local_websearch.workers.child",
            None if self._show_stderr else subprocess.DEVNULL,
        )
        self._child = start_python(module, self._role, self._environment, stderr=stderr)
        return self._child

    def _family(self) -> list[psutil.Process]:
        """List the child and its own. On Windows, even its interpreter is a launcher's child."""
        import psutil

        if (child := self._child) and child.poll() is None:
            with suppress(psutil.Error):
                process = psutil.Process(child.pid)
                return [process, *process.children(recursive=True)]
        return []
