"""A worker that all of one user's servers and commands share.

Whoever needs it first starts it. It listens on a Unix socket, or on Windows a named pipe, and ends
when its last client has left, which the system tells it however that client ends.

What crosses is pickled, so each end first proves that it knows a key that only the user can read.
"""

import faulthandler
import hashlib
import os
import pickle
import secrets
import stat
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, suppress
from functools import cache
from importlib import metadata
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client, Listener, answer_challenge, deliver_challenge
from pathlib import Path
from typing import Any, NoReturn

import psutil

from local_websearch.config.settings import APP_NAME, user_folder
from local_websearch.workers import child
from local_websearch.workers.process import (
    READY,
    ChildEndedError,
    Process,
    pack,
    receive,
    send,
    start_python,
)

_Connection = Any
"""A `multiprocessing` connection, whose class depends on the system."""

_KEY_BYTES = 32
_POLL_SECONDS = 0.05
"""How soon a client that waits for the worker notices that it is to stop."""
_GREETING_SECONDS = 15
"""Loading a model holds the worker's interpreter for about a second. Past this it is replaced."""
_HUNG_SECONDS = 120
_BACKLOG = 64  # An editor starts all its windows' servers at once.
_LOST = (OSError, EOFError, AuthenticationError)


class SharedProcess(Process):
    """Calls functions in the shared worker, or in a child of its own where none can be shared."""

    def __init__(self, role: str, folder: Path | None = None) -> None:
        super().__init__(role)
        self._folder = folder or _usual_folder()
        self._connection: _Connection = None
        self._exchanging = threading.Lock()

    @property
    def running(self) -> bool:
        if (connection := self._connection) is None:
            return super().running
        if not self._exchanging.acquire(blocking=False):
            return True
        try:
            return not connection.poll()  # Between calls, only its end can be read.
        except OSError:
            return False
        finally:
            self._exchanging.release()

    def close(self) -> None:
        """Leave the worker. It goes on for its other clients."""
        super().close()
        connection, self._connection = self._connection, None
        if connection:
            connection.close()

    def _exchange(self, function: object, arguments: object) -> bytes:
        if not self.running:
            self.close()
            self._connection = self._join()
        if self._connection is None:
            return super()._exchange(function, arguments)
        request = pack((function, arguments, None))  # The worker keeps its own time.
        try:
            with self._exchanging:
                self._connection.send_bytes(request)
                self._wait_until(self._connection.poll)
                return bytes(self._connection.recv_bytes())
        except ChildEndedError:
            self.close()
            raise
        except _LOST as error:
            self.close()
            raise ChildEndedError("crash") from error

    def _join(self) -> _Connection | None:
        """Connect to the worker, which is started if need be. None: no worker can be shared."""
        from filelock import FileLock, Timeout

        def take_lock(seconds: float) -> bool:
            with suppress(Timeout):
                lock.acquire(seconds)
            return lock.is_locked

        try:
            folder = _made_private(self._folder)
            key = _key(folder)
            address = _address(folder, key, f"{_client_kind()} {self._contents}")
            with suppress(*_LOST):
                return self._connect(address, key)
            # Of several who found none, one starts it and the others then find it.
            lock = FileLock(folder / "starting.lock")
            with ExitStack() as held:
                held.callback(lock.release)
                self._wait_until(take_lock, _GREETING_SECONDS)
                with suppress(*_LOST):
                    return self._connect(address, key)
                return self._start_shared(address, key)
        except _LOST:
            return None

    def _connect(self, address: str, key: bytes) -> _Connection:
        with ExitStack() as on_failure:
            connection = on_failure.enter_context(Client(address))
            self._wait_until(connection.poll, _GREETING_SECONDS)
            answer_challenge(connection, key)
            deliver_challenge(connection, key)
            on_failure.pop_all()
        return connection

    def _start_shared(self, address: str, key: bytes) -> _Connection:
        """Start the worker. Until we have connected, its standard input counts as a client."""
        # In a group of its own, since a client may end its server's whole group.
        apart: dict[str, Any] = {"process_group": 0}
        if sys.platform == "win32":
            flags = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
            apart = {"creationflags": flags}
        worker = start_python(__name__, self._role, os.environ, stderr=subprocess.DEVNULL, **apart)
        threading.Thread(target=worker.wait, name="reaper", daemon=True).start()
        assert worker.stdin is not None
        assert worker.stdout is not None
        with worker.stdin, worker.stdout:
            send(worker.stdin, pack((address, key)))
            if not any(line.endswith(READY) for line in worker.stdout):
                raise EOFError
            return self._connect(address, key)

    def _wait_until(self, done: Callable[[float], bool], seconds: float = float("inf")) -> None:
        """Wait for something that waits a little itself, unless `end` is called meanwhile."""
        give_up = time.monotonic() + seconds
        while not done(_POLL_SECONDS):
            if self._ending != "crash":
                raise ChildEndedError(self._ending)
            if time.monotonic() > give_up:
                raise TimeoutError


def _usual_folder() -> Path:
    """Return where the user's key and sockets are."""
    if sys.platform == "win32":
        return user_folder("cache") / "workers"
    # MCP clients pass on neither TMPDIR nor XDG_RUNTIME_DIR, and a socket's path must be short.
    return Path(f"/tmp/{APP_NAME}-{os.geteuid()}")


def _made_private(folder: Path) -> Path:
    """Make the folder, and raise if others could use it. On Windows it is in the user's profile."""
    folder.mkdir(0o700, parents=True, exist_ok=True)
    if sys.platform != "win32":
        facts = folder.lstat()
        if not stat.S_ISDIR(facts.st_mode) or facts.st_uid != os.geteuid() or facts.st_mode & 0o077:
            raise PermissionError(f"{folder} is not this user's alone")
    return folder


def _key(folder: Path) -> bytes:
    """Read the user's key, which is made on first need."""
    path = folder / "key"
    # Appending is atomic, so all who find the file empty at once still read the same first bytes.
    with open(path, "a+b", 0, opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        if file.tell() < _KEY_BYTES:
            file.write(secrets.token_bytes(_KEY_BYTES))
        file.seek(0)
        return file.read(_KEY_BYTES)


def _address(folder: Path, key: bytes, identity: str) -> str:
    """Name the socket. Windows has one space for all users' pipes, so the key is in the name."""
    name = hashlib.blake2s(ascii(identity).encode(), key=key, digest_size=12).hexdigest()
    return rf"\\.\pipe\{APP_NAME}-{name}" if sys.platform == "win32" else str(folder / name)


@cache
def _client_kind() -> str:
    """Describe what a worker's clients must have in common.

    That is the code, which an upgrade can change in place under one version number; and the
    priority, since the worker inherits it, and a command run with `nice` must not slow the rest.
    """
    package = Path(__file__).parents[1]
    changed = max(path.stat().st_mtime for path in package.rglob("*.py"))
    priority = psutil.Process().nice()
    return f"{metadata.version(APP_NAME)} {sys.prefix} {sys.version} {package} {changed} {priority}"


class _Worker:
    """The shared process itself. Each client's calls run in a thread of their own."""

    def __init__(self, listener: Listener, key: bytes) -> None:
        self._listener = listener
        self._key = key
        self._calls = child.Calls()
        self._lock = threading.Lock()
        self._clients = 1  # Whoever started it.

    def accept(self) -> NoReturn:
        while True:
            try:
                connection = self._listener.accept()
            except OSError:  # A client gave up, or there are too many.
                time.sleep(_POLL_SECONDS)
            else:
                threading.Thread(target=self._serve, args=(connection,), daemon=True).start()

    def leave(self) -> None:
        with self._lock:
            self._clients -= 1
            if not self._clients:
                with suppress(OSError):
                    self._listener.close()
                os._exit(0)

    def _serve(self, connection: _Connection) -> None:
        with suppress(*_LOST), closing(connection), ExitStack() as joined:
            deliver_challenge(connection, self._key)
            with self._lock:
                self._clients += 1
            joined.callback(self.leave)
            answer_challenge(connection, self._key)
            thread = ThreadPoolExecutor(1)
            while True:
                call = thread.submit(self._calls.answer, connection.recv_bytes())
                while not wait([call], _POLL_SECONDS).done:
                    if connection.poll():  # It sends nothing while it waits, so it has gone.
                        return
                connection.send_bytes(call.result())


def _serve() -> NoReturn:
    requests, replies = child.take_streams()
    address, key = pickle.loads(receive(requests))
    os.chdir(Path(sys.executable).anchor)  # It may outlive its starter, whose folder must be free.
    if sys.platform != "win32":
        Path(address).unlink(missing_ok=True)  # Left by a worker that was killed.
    worker = _Worker(Listener(address, backlog=_BACKLOG), key)

    def await_starter() -> None:
        with suppress(OSError):
            replies.write(READY)
            replies.flush()
            requests.read()
        worker.leave()

    threading.Thread(target=await_starter, daemon=True).start()
    threading.Thread(target=worker.accept, daemon=True).start()
    # Native code that hangs with the interpreter held would keep the worker from noticing that its
    # clients have left. This timer needs no interpreter, and is put off for as long as that runs.
    while True:
        faulthandler.dump_traceback_later(_HUNG_SECONDS, exit=True, file=2)
        time.sleep(_HUNG_SECONDS / 4)


if __name__ == "__main__":
    _serve()
