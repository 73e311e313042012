"""Serves MCP on standard input and output until the input ends or a signal arrives."""

import asyncio
import queue
import signal
import threading
from collections import deque
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any, BinaryIO

from mcp import stdio_server
from mcp.server import Server

from local_websearch.serve.protocol import PING


async def serve_stdio(server: Server[Any], stdin: BinaryIO, stdout: BinaryIO) -> None:
    # The SDK's own streams wait in threads that cannot be interrupted, so a signal would not
    # reach the clean-up.
    wire: Any = _Wire(stdin, stdout)
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: wire.hang_up())
    async with stdio_server(wire, wire) as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())
    await asyncio.to_thread(wire.drain)


class _Wire:
    """Lines in and out through a thread each, which works for pipes and files on any system."""

    def __init__(self, stdin: BinaryIO, stdout: BinaryIO) -> None:
        self._loop = asyncio.get_running_loop()
        self._incoming: deque[bytes] = deque()
        self._arrived = asyncio.Semaphore(0)
        self._outgoing: queue.SimpleQueue[str] = queue.SimpleQueue()
        self._writer = threading.Thread(target=self._write, args=(stdout,), daemon=True)
        self._writer.start()
        threading.Thread(target=self._read, args=(stdin,), daemon=True).start()

    async def __aiter__(self) -> AsyncIterator[str]:
        while await self._arrived.acquire() and (line := self._incoming.popleft()):
            if line.strip():
                yield line.decode("utf-8-sig", "replace")

    async def write(self, text: str) -> None:
        self._outgoing.put(text)

    async def flush(self) -> None:
        """The writing thread flushes every message."""

    def hang_up(self) -> None:
        self._deliver(b"")

    def drain(self) -> None:
        self._outgoing.put("")
        self._writer.join(timeout=2)

    def _deliver(self, line: bytes) -> None:
        with suppress(RuntimeError):  # The loop has closed.
            self._loop.call_soon_threadsafe(self._enqueue, line)

    def _enqueue(self, line: bytes) -> None:
        # The SDK takes in one message at a time, between other work. A ping only asks whether we
        # are alive, so it need not wait for a burst of calls to be taken in.
        if PING.search(line) and self._incoming and b"tools/call" in self._incoming[0]:
            self._incoming.appendleft(line)
        else:
            self._incoming.append(line)
        self._arrived.release()

    def _read(self, stdin: BinaryIO) -> None:
        with suppress(OSError):
            for line in stdin:
                self._deliver(line)
        self.hang_up()

    def _write(self, stdout: BinaryIO) -> None:
        with suppress(OSError):
            while text := self._outgoing.get():
                stdout.write(text.encode())
                stdout.flush()
        self.hang_up()
