"""Runs `serve --http` on a free loopback port."""

import http.client
import socket
import subprocess
import time
from contextlib import closing, contextmanager

from tests.support.command import COMMAND

HEADERS = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}


def request(port, path, body=None, **headers):
    """The status and body of a reply. With a body, it is a POST of JSON-RPC."""
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=30)) as connection:
        connection.request("POST" if body else "GET", path, body, HEADERS | headers)
        reply = connection.getresponse()
        return reply.status, reply.read().decode()


@contextmanager
def http_server(env, command=COMMAND):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with subprocess.Popen([command, "serve", "--http", "--port", str(port)], env=env) as process:
        try:
            while process.poll() is None:
                try:
                    request(port, "/health")
                    break
                except ConnectionError:
                    time.sleep(0.05)
            yield port
        finally:
            process.terminate()
    assert process.returncode == 0
