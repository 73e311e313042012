"""The workers that parse, as the host and plugins call them."""

import asyncio
import os
from collections.abc import Callable
from typing import TypeVar, TypeVarTuple

from local_websearch.api.errors import UnreadableError
from local_websearch.config.limits import CALL_SECONDS
from local_websearch.config.settings import WorkerSettings
from local_websearch.flow.durations import describe_duration
from local_websearch.workers.pool import Pool
from local_websearch.workers.process import ChildEndedError

_T = TypeVar("_T")
_Arguments = TypeVarTuple("_Arguments")

_MOST_AT_ONCE = 4
"""One server cannot download and store pages fast enough to keep more cores busy."""
_MOST_SLOW = 5
"""Further children for slow documents: as many as a deep search reads at once."""


class WorkerEndedError(UnreadableError):
    """A document passed a limit of its worker's, or crashed it."""


class TooSlowError(WorkerEndedError):
    """The time ran out."""


class ParserWorkers:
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
