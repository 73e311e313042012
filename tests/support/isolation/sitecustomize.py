"""Keeps a Python process on loopback. Tests install it in themselves and in their children.

The product resolves names and connects in Python for curl and Chromium too, so this sees all of
its traffic. An attempt fails as it would with no network, and is written to the file that
`LOOPBACK_ONLY_LOG` names, so that the test fails even if the product swallows the error.
"""

import ipaddress
import os
import socket
import sys


def _is_loopback(host):
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _audit(event, arguments):
    if event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    elif event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    host = host.decode() if isinstance(host, bytes) else host
    if not host or _is_loopback(host):
        return
    if log := os.environ.get("LOOPBACK_ONLY_LOG"):
        with open(log, "a", encoding="utf-8") as file:  # noqa: PTH123 (pathlib would slow start-up)
            file.write(f"{event} {host}\n")
    raise socket.gaierror(socket.EAI_NONAME, f"tests stay on loopback, not {host}")


sys.addaudithook(_audit)
