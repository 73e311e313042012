"""Keeps one model loaded in a child process for as long as it is in use."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from queue import Empty, SimpleQueue
from typing import Literal

from local_websearch.models.child import Child, ChildEndedError, ChildError, Message
from local_websearch.models.setback import Setback

_STUCK_SECONDS = 120.0

_Job = tuple[Message, Message | None, "Future[Message]"]


class Worker:
    """Jobs run in turn on a thread of the worker's own, which ends when the model is unloaded."""

    def __init__(self, idle_seconds: float, clock: Callable[[], float]) -> None:
        self.state: Literal["loading", "loaded"] | None = None
        self.setback = Setback(clock)
        self._idle_seconds = min(idle_seconds, threading.TIMEOUT_MAX / 2)
        self._jobs: SimpleQueue[_Job | None] = SimpleQueue()
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None
        self._child: Child | None = None
        self._closed = False

    def submit(self, model: Message, request: Message | None = None) -> "Future[Message]":
        """Load `model` if need be, then ask it. A job that is cancelled in time never runs."""
        future: Future[Message] = Future()
        with self._lock:
            self._jobs.put((model, request, future))
            if self._thread is None:
                self.state = "loading"
                self._thread = threading.Thread(target=self._work, name="model", daemon=True)
                self._thread.start()
        return future

    def close(self) -> None:
        with self._lock:
            self._closed = True
            child, thread = self._child, self._thread
            self._jobs.put(None)
        if child:
            child.kill()
        if thread:
            thread.join()

    def _work(self) -> None:
        while True:
            try:
                job = self._jobs.get(timeout=0 if self._closed else self._idle_seconds)
            except Empty:
                self._unload()
                with self._lock:
                    if self._jobs.empty():
                        self._thread = None
                        return
                continue
            if job and job[2].set_running_or_notify_cancel():
                model, request, future = job
                try:
                    future.set_result(self._answer(model, request))
                except ChildError as error:
                    future.set_exception(error)

    def _answer(self, model: Message, request: Message | None) -> Message:
        """A child that died since its last job, or during this one, is replaced once."""
        if self._child and request:
            try:
                return _ask(self._child, request)
            except ChildEndedError:
                self._unload()
        if self.setback.pausing:
            self.state = None
            raise ChildError(self.setback.cause)
        try:
            child = self._child or self._load(model)
            return _ask(child, request) if request else {}
        except ChildError as error:
            self._unload()
            self.setback.record(str(error))
            raise

    def _load(self, model: Message) -> Child:
        with self._lock:
            if self._closed:
                raise ChildError("the server is stopping")
            self.state = "loading"
            child = self._child = Child("local_websearch.models.runner")
        _ask(child, model)
        self.setback.clear()
        self.state = "loaded"
        return child

    def _unload(self) -> None:
        if self._child:
            self._child.close()
        self._child = self.state = None


def _ask(child: Child, request: Message) -> Message:
    watchdog = threading.Timer(_STUCK_SECONDS, child.kill)
    watchdog.daemon = True
    watchdog.start()
    try:
        return child.ask(request)
    finally:
        watchdog.cancel()
