"""Holds something costly: started on first need, replaced when it dies, closed when idle."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager
from typing import Any, Generic, Protocol, TypeVar

from local_websearch.net import failures


class Resource(Protocol):
    @property
    def alive(self) -> bool: ...

    async def aclose(self) -> None: ...


R = TypeVar("R", bound=Resource)


class OnDemand(Generic[R]):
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
            raise failures.closed()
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
