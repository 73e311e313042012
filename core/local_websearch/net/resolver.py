"""Turns a name into addresses."""

import asyncio
import socket
import threading
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import Future

Resolver = Callable[[str], Awaitable[Sequence[str]]]
"""Gives a name's IP addresses, best first. For an unknown name: none, or an `OSError`."""


async def system_resolver(host: str) -> Sequence[str]:
    answers: Future[Sequence[str]] = Future()

    def look_up() -> None:
        if answers.set_running_or_notify_cancel():
            try:
                found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
                answers.set_result([str(address[0]) for *_, address in found])
            except (OSError, UnicodeError):
                answers.set_result([])

    # A look-up cannot be interrupted. In the shared pool, a dead DNS server would hold up
    # extraction and exit.
    threading.Thread(target=look_up, name="resolver", daemon=True).start()
    return await asyncio.wrap_future(answers)
