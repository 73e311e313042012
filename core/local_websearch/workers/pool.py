"""Keeps child processes for as long as they are in use, and ends any that passes a limit.

A pool is made of threads and pipes alone, so it belongs to no event loop and works on any system.
"""

import asyncio
import math
import os
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue
from typing import Any, Generic, TypeVar, TypeVarTuple

from local_websearch.api.errors import UnreadableError
from local_websearch.config.limits import CALL_SECONDS
from local_websearch.config.settings import WorkerSettings
from local_websearch.timing import describe_duration
from local_websearch.workers.process import ChildEndedError, Process

_T = TypeVar("_T")

_WATCH_SECONDS = 0.05
"""Parsers allocate up to about 1 GB a second, so a cap is overshot by some 50 MB."""
_SLOW_SECONDS = 0.4
"""About what a new child takes to start: past this, starting one beats waiting."""
_START_SECONDS = 60
"""A hundred times the usual. A child that is stuck in its start must not keep its place."""
_KEPT_SHARE = 0.25
"""A child keeps much of the memory that it frees. Past this share of the cap it is replaced."""

_Arguments = TypeVarTuple("_Arguments")

_MOST_AT_ONCE = 4
"""One server cannot download and store pages fast enough to keep more cores busy."""
_MOST_SLOW = 5
"""Further children for slow documents: as many as a deep search reads at once."""


@dataclass(eq=False)
class Job(Generic[_T]):
    work: Callable[[Process], _T]
    seconds: float
    future: Future[_T] = field(default_factory=Future)
    started_at: float | None = None
    most_memory: int = 0
    _looked_at_age: float = 0

    @property
    def age(self) -> float:
        return 0 if self.started_at is None else time.monotonic() - self.started_at

    def note_memory(self, process: Process) -> None:
        """Read what the job's process takes. Only now and then is it searched for new children."""
        if look := self.age > self._looked_at_age + _SLOW_SECONDS:
            self._looked_at_age = self.age
        self.most_memory = max(self.most_memory, process.memory(look_for_children=look))

    def abandon(self) -> None:
        """Cancel the job. If it is about to finish it may, which costs less than a new child."""
        if not self.future.cancel():
            self.seconds = min(self.seconds, _SLOW_SECONDS)


@dataclass(eq=False)
class _Worker:
    process: Process
    inbox: SimpleQueue[Job[Any] | None] = field(default_factory=SimpleQueue)


class Pool:
    """Runs `size` jobs at once. Slow ones do not count, up to `most` children in all.

    `prepare` runs on each new child before it is given a job.
    """

    def __init__(
        self,
        role: str,
        *,
        idle_seconds: float,
        size: int = 1,
        most: int = 1,
        memory_bytes: float = math.inf,
        process: Callable[[str], Process] = Process,
    ) -> None:
        self.memory_bytes = memory_bytes
        self.prepare: Callable[[Process], object] = lambda process: None
        self._role = role
        self._new_process = process
        self._idle_seconds = min(idle_seconds, threading.TIMEOUT_MAX / 2)
        self._size = size
        self._most = most
        self._lock = threading.Lock()
        self._waiting: deque[Job[Any]] = deque()
        self._threads: dict[_Worker, threading.Thread] = {}
        self._starting: dict[_Worker, Job[Any]] = {}
        self._idle: list[_Worker] = []
        self._busy: dict[_Worker, Job[Any]] = {}
        self._watching = False
        self._closed = False

    @property
    def in_use(self) -> bool:
        return bool(self._threads)

    def warm(self) -> None:
        """Start a child, if there is none, for a job that will come soon."""
        with self._lock:
            if not (self._closed or self._starting or self._idle or self._busy):
                self._add_worker()
                self._start_watching()

    def submit(self, work: Callable[[Process], _T], seconds: float) -> Job[_T]:
        """Run `work` in a thread with a child to itself, which is ended after `seconds`."""
        job = Job(work, seconds)
        with self._lock:
            if self._closed:
                job.future.set_exception(ChildEndedError("shutdown"))
            else:
                self._waiting.append(job)
                self._dispatch()
        return job

    def close(self) -> None:
        with self._lock:
            self._closed = True
            waiting, self._waiting = self._waiting, deque()
            threads, working = dict(self._threads), {*self._starting, *self._busy}
        for job in waiting:
            if job.future.set_running_or_notify_cancel():
                job.future.set_exception(ChildEndedError("shutdown"))
        for worker, thread in threads.items():
            worker.inbox.put(None)
            while thread.is_alive():
                if worker in working:  # Again and again, since its child may be just starting.
                    worker.process.end("shutdown")
                thread.join(_WATCH_SECONDS)

    def _dispatch(self) -> None:
        """Hand out what can run, and start the children that the rest needs."""
        room = self._size - sum(job.age < _SLOW_SECONDS for job in self._busy.values())
        room = min(room, self._most - len(self._busy))
        while room > 0 and self._waiting and self._idle:
            job = self._waiting.popleft()
            if job.future.set_running_or_notify_cancel():
                # The latest to have worked goes first, so that spare children stay idle and end.
                worker = self._idle.pop()
                job.started_at, self._busy[worker] = time.monotonic(), job
                worker.inbox.put(job)
                room -= 1
        for _ in range(min(room, len(self._waiting)) - len(self._starting)):
            self._add_worker()
        self._start_watching()

    def _start_watching(self) -> None:
        if (self._busy or self._starting) and not self._watching:
            self._watching = True
            threading.Thread(target=self._watch, name="watchdog", daemon=True).start()

    def _add_worker(self) -> None:
        worker = _Worker(self._new_process(self._role))
        thread = threading.Thread(target=self._work, args=(worker,), name=self._role, daemon=True)
        self._threads[worker] = thread
        self._starting[worker] = Job(self.prepare, _START_SECONDS, started_at=time.monotonic())
        thread.start()

    def _work(self, worker: _Worker) -> None:
        try:
            with suppress(Exception):  # Its first job meets the same fault, and reports it.
                self.prepare(worker.process)
            self._release(worker, keep=True)
            while (job := self._next_job(worker)) and self._run(worker, job):
                pass
        finally:
            worker.process.close()
            with self._lock:
                del self._threads[worker]

    def _next_job(self, worker: _Worker) -> Job[Any] | None:
        try:
            return worker.inbox.get(timeout=self._idle_seconds)
        except Empty:
            with self._lock:
                if worker in self._idle:
                    self._idle.remove(worker)
                    return None
            return worker.inbox.get()

    def _run(self, worker: _Worker, job: Job[Any]) -> bool:
        """Run a job, and return whether the child is fit for another."""
        worker.process.seconds = job.seconds
        result = failure = None
        try:
            result = job.work(worker.process)
        except Exception as error:  # noqa: BLE001 (it is the caller's to handle)
            failure = error
        keep = worker.process.running and job.most_memory < self.memory_bytes * _KEPT_SHARE
        keep = self._release(worker, keep=keep)
        if failure:
            job.future.set_exception(failure)
        else:
            job.future.set_result(result)
        return keep

    def _release(self, worker: _Worker, *, keep: bool) -> bool:
        with self._lock:
            self._starting.pop(worker, None)
            job = self._busy.pop(worker, None)
            if keep := keep and not (job and job.age > job.seconds):
                self._idle.append(worker)
            self._dispatch()
        return keep

    def _watch(self) -> None:
        while True:
            time.sleep(_WATCH_SECONDS)
            with self._lock:
                if not (jobs := self._starting | self._busy):
                    self._watching = False
                    return
                self._dispatch()
                running = [pair for pair in jobs.items() if pair[1].age > _WATCH_SECONDS]
            for worker, job in running:
                if self.memory_bytes < math.inf:
                    job.note_memory(worker.process)
                with self._lock:
                    if (self._starting | self._busy).get(worker) is not job:
                        continue
                    if job.most_memory > self.memory_bytes:
                        worker.process.end("memory")
                    elif job.age > job.seconds:
                        worker.process.end("time")


class WorkerEndedError(UnreadableError):
    """A document passed a limit of its worker's, or crashed it."""


class TooSlowError(WorkerEndedError):
    """The time ran out."""


class ParserWorkers:
    """The pool that parses, as the host and plugins call it."""

    def __init__(self, settings: WorkerSettings) -> None:
        size = min(_MOST_AT_ONCE, max(2, os.cpu_count() or 1))
        self.pool = Pool(
            "parser",
            size=size,
            most=size + _MOST_SLOW,
            idle_seconds=settings.idle_seconds,
            memory_bytes=settings.memory_bytes,
        )

    async def run(
        self,
        function: Callable[[*_Arguments], _T],
        *arguments: *_Arguments,
        seconds: float = CALL_SECONDS,
    ) -> _T:
        job = self.pool.submit(lambda process: process.call(function, *arguments), seconds)
        too_slow = TooSlowError(
            f"timed out: reading it took more than {describe_duration(seconds)}"
        )
        try:
            async with asyncio.timeout(seconds):
                return await asyncio.wrap_future(job.future)
        except TimeoutError:
            if job.age < seconds / 2:
                raise TooSlowError("timed out waiting for other documents to be read") from None
            raise too_slow from None
        except ChildEndedError as error:
            if error.ending == "time":
                raise too_slow from None
            if error.ending == "memory":
                limit = f"{self.pool.memory_bytes / 1e6:,.0f} MB"
                cause = f"reading it needs more than {limit} of memory (WORKER_MEMORY_MB)"
                raise WorkerEndedError(cause) from None
            crashed = "the parser crashed: " if error.ending == "crash" else ""
            raise WorkerEndedError(f"{crashed}{error}") from None
        finally:
            job.abandon()

    async def aclose(self) -> None:
        await asyncio.to_thread(self.pool.close)
