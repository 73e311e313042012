"""Logging: each step of a call with its id, outcome and time, through structlog to stderr."""

import itertools
import logging
import sys
import time
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, cached_property
from typing import Any

from local_websearch.text import strip_invisible

_PRIVATE = ("query", "url", "cause")
"""What tells of the user's work is logged only at debug."""

_log = logging.getLogger("local_websearch.steps")
_numbers = itertools.count(1)
call_id: ContextVar[int | None] = ContextVar("call_id", default=None)


def begin_call() -> None:
    """Give a new id to whatever this task and its children log from now on."""
    call_id.set(next(_numbers))


@contextmanager
def step(name: str, /, **facts: object) -> Iterator[dict[str, object]]:
    """Log a step when its block ends. The block may add facts, and set `outcome`."""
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
    """Make the logger. structlog is imported only now, since most runs log nothing."""
    import structlog

    return structlog.wrap_logger(_log, [structlog.stdlib.ProcessorFormatter.wrap_for_formatter])


class _Formatter(logging.Formatter):
    """structlog is imported for the first record, since most starts log nothing."""

    def __init__(self, redact: Callable[[str], str]) -> None:
        super().__init__()
        self._redact = redact

    def format(self, record: logging.LogRecord) -> str:
        return strip_invisible(self._redact(self._structured.format(record)))

    @cached_property
    def _structured(self) -> logging.Formatter:
        import structlog

        return structlog.stdlib.ProcessorFormatter(
            foreign_pre_chain=[structlog.stdlib.ExtraAdder()],
            processors=[
                structlog.stdlib.ProcessorFormatter.remove_processors_meta,
                structlog.stdlib.add_log_level,
                structlog.processors.TimeStamper(fmt="iso"),
                _add_call_id,
                structlog.dev.ConsoleRenderer(
                    colors=False, pad_event_to=0, exception_formatter=structlog.dev.plain_traceback
                ),
            ],
        )


def _add_call_id(logger: object, level: str, event: MutableMapping[str, Any]) -> Mapping[str, Any]:
    return {**event, "call": call_id.get()} if call_id.get() else event


def configure_logging(level: str, redact: Callable[[str], str]) -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_Formatter(redact))
    logging.basicConfig(level=level.upper(), handlers=[handler])
    logging.captureWarnings(True)
