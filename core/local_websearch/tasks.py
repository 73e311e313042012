"""Work that outlives, or is shared between, the calls that start it."""

import asyncio
import logging
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Hashable, Iterable
from contextlib import asynccontextmanager
from typing import Any, Generic, Protocol, TypeVar

from local_websearch.api.errors import UnreachableError, WebSearchError

_T = TypeVar("_T")


async def cancel(tasks: Iterable[asyncio.Task[Any]]) -> None:
    """Cancel tasks and wait until they have let go of their sockets."""
    pending = list(tasks)
    for task in pending:
        task.cancel()
    await asyncio.gather(*pending, return_exceptions=True)


async def outcome_of(work: Awaitable[_T]) -> _T | WebSearchError:
    """Return a job's result or its error, so that its failure does not end other jobs."""
    try:
        return await work
    except WebSearchError as error:
        return error


class SharedCalls(Generic[_T]):
    """Identical calls in flight run once. The work is cancelled when its last caller leaves."""

    def __init__(self) -> None:
        self._tasks: dict[Hashable, asyncio.Task[_T]] = {}
        self._callers: Counter[asyncio.Task[_T]] = Counter()

    def __contains__(self, key: Hashable) -> bool:
        return key in self._tasks and not self._tasks[key].done()

    async def run(self, key: Hashable, work: Callable[[], Coroutine[Any, Any, _T]]) -> _T:
        if key not in self:
            self._tasks[key] = asyncio.create_task(work())
        self._callers[task := self._tasks[key]] += 1
        try:
            return await asyncio.shield(task)
        finally:
            self._callers[task] -= 1
            if not self._callers[task]:
                del self._callers[task]
                task.cancel()
                if self._tasks.get(key) is task:
                    del self._tasks[key]


class BackgroundTask:
    """Background work of which one run at a time is enough."""

    def __init__(self, work: Callable[[], Coroutine[Any, Any, object]]) -> None:
        self._work = work
        self._task: asyncio.Task[None] | None = None

    def start(self) -> None:
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._run())

    async def aclose(self) -> None:
        await cancel([self._task] if self._task else [])

    async def _run(self) -> None:
        try:
            await self._work()
        except Exception:
            logging.getLogger(__name__).exception("background work failed")


class Resource(Protocol):
    @property
    def alive(self) -> bool: ...

    async def aclose(self) -> None: ...


R = TypeVar("R", bound=Resource)


class OnDemand(Generic[R]):
    """Holds something costly: started on first need, replaced when it dies, closed when idle."""

    def __init__(self, start: Callable[[], Coroutine[Any, Any, R]], idle_seconds: float) -> None:
        self._start = start
        self._idle_seconds = idle_seconds
        self._started: asyncio.Task[R] | None = None
        self._closing: set[asyncio.Task[None]] = set()
        self._idle_timer: asyncio.TimerHandle | None = None
        self._users = 0
        self._closed = False

    @property
    def running(self) -> bool:
        started = self._started
        if started is None or not started.done() or started.cancelled() or started.exception():
            return False
        return started.result().alive

    @asynccontextmanager
    async def use(self) -> AsyncIterator[R]:
        if self._closed:
            raise UnreachableError("the server is shutting down")
        if self._started and self._started.done() and not self.running:
            self._retire()
        self._stop_timer()
        self._started = self._started or asyncio.create_task(self._start())
        self._users += 1
        try:
            # A start that was cut off half way could leave a process that nothing owns.
            yield await asyncio.shield(self._started)
        finally:
            self._users -= 1
            if not self._users and self._started:
                loop = asyncio.get_running_loop()
                self._idle_timer = loop.call_later(self._idle_seconds, self._retire)

    async def aclose(self) -> None:
        self._closed = True
        self._retire()
        if self._closing:
            await asyncio.wait(self._closing)

    def _stop_timer(self) -> None:
        if self._idle_timer:
            self._idle_timer.cancel()

    def _retire(self) -> None:
        self._stop_timer()
        if self._started:
            closing = asyncio.create_task(self._close(self._started))
            self._closing.add(closing)
            closing.add_done_callback(self._closing.discard)
            self._started = None

    @staticmethod
    async def _close(started: asyncio.Task[R]) -> None:
        await asyncio.wait([started])
        if not started.cancelled() and not started.exception():
            await started.result().aclose()
