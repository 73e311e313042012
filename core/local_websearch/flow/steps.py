"""Logs the steps of a call, each with the call's id, its outcome and its time."""

import itertools
import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

_PRIVATE = ("query", "url", "cause")
"""What tells of the user's work is logged only at debug."""

_log = logging.getLogger("local_websearch.steps")
_numbers = itertools.count(1)
call_id: ContextVar[int | None] = ContextVar("call_id", default=None)


def begin_call() -> None:
    """Whatever this task and its children log from now on bears a new id."""
    call_id.set(next(_numbers))


@contextmanager
def step(name: str, /, **facts: object) -> Iterator[dict[str, object]]:
    """Logs when the block ends. It may add facts, and set `outcome`."""
    started = time.perf_counter()
    try:
        yield facts
    except BaseException as error:
        facts.update(outcome=type(error).__name__, cause=str(error))
        raise
    finally:
        if _log.isEnabledFor(logging.INFO):
            hidden = () if _log.isEnabledFor(logging.DEBUG) else _PRIVATE
            shown = {key: value for key, value in facts.items() if value and key not in hidden}
            ms = round((time.perf_counter() - started) * 1000)
            _logger().info(name, **{"outcome": "ok", **shown}, ms=ms)


@cache
def _logger() -> Any:
    """structlog is imported for the first record, since most runs log nothing."""
    import structlog

    return structlog.wrap_logger(_log, [structlog.stdlib.ProcessorFormatter.wrap_for_formatter])
