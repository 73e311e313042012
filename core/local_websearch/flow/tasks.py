"""Tasks that outlive, or are shared between, the calls that start them."""

import asyncio
import logging
from collections import Counter
from collections.abc import Awaitable, Callable, Coroutine, Hashable, Iterable
from typing import Any, Generic, TypeVar

from local_websearch.api.errors import WebSearchError

_T = TypeVar("_T")


async def cancel(tasks: Iterable[asyncio.Task[Any]]) -> None:
    """Cancel tasks and wait until they have let go of their sockets."""
    pending = list(tasks)
    for task in pending:
        task.cancel()
    await asyncio.gather(*pending, return_exceptions=True)


async def outcome_of(work: Awaitable[_T]) -> _T | WebSearchError:
    """For one of several jobs, whose failure must not end the others."""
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
