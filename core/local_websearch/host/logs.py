"""Sends every log record, the libraries' too, through structlog to stderr."""

import logging
import sys
from collections.abc import Callable, Mapping, MutableMapping
from functools import cached_property
from typing import Any

from local_websearch.flow.steps import call_id
from local_websearch.read.invisible import strip_invisible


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
