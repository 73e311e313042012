"""A real web server on loopback, in a thread, that answers as a test tells it to."""

import contextlib
import threading
from collections.abc import Iterable
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass(frozen=True)
class Reply:
    body: str | bytes | Iterable[bytes] = b""
    """An iterable is sent piece by piece, so a generator can drip or stall."""
    status: int = 200
    media_type: str | None = "text/html; charset=utf-8"
    headers: dict = field(default_factory=dict)
    delay: float = 0


@dataclass(frozen=True)
class Seen:
    method: str
    path: str
    params: dict
    """The query string and the form together."""
    headers: Message
    body: bytes


class Site:
    """`routes` maps a path, or `*`, to a `Reply`, to HTML, or to a function of the request."""

    def __init__(self, routes=None, *, tls=None):
        self.routes = dict(routes or {})
        self.requests = []
        self.closed = threading.Event()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.site = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_address[1]
        self.host = f"127.0.0.1:{self.port}"
        self.url = f"{'https' if tls else 'http'}://{self.host}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def add(self, path, reply):
        """Serve `reply` at `path` and return its URL."""
        self.routes[path] = reply
        return self.url + path

    def hits(self, path):
        return sum(seen.path == path for seen in self.requests)

    def close(self):
        if not self.closed.is_set():
            self.closed.set()
            self._server.shutdown()
            self._server.server_close()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.close()


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, request, client_address):
        """Clients hang up on purpose."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        site = self.server.site
        if site.closed.is_set():
            self.close_connection = True
            return
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        url = urlsplit(self.path)
        fields = f"{url.query}&{body.decode(errors='replace')}"
        params = dict(parse_qsl(fields, keep_blank_values=True))
        seen = Seen(self.command, url.path, params, self.headers, body)
        site.requests.append(seen)
        reply = site.routes.get(url.path, site.routes.get("*", Reply("Not found", 404)))
        reply = reply(seen) if callable(reply) else reply
        reply = reply if isinstance(reply, Reply) else Reply(reply)
        site.closed.wait(reply.delay)
        with contextlib.suppress(OSError):
            self._send(reply)

    def do_POST(self):
        self.do_GET()

    def _send(self, reply):
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        self.send_response(reply.status)
        if reply.media_type:
            self.send_header("Content-Type", reply.media_type)
        for name, value in reply.headers.items():
            self.send_header(name, value)
        if isinstance(body, bytes):
            self.send_header("Content-Length", str(len(body)))
            body = [body]
        else:
            self.send_header("Connection", "close")
        self.end_headers()
        for piece in body:
            self.wfile.write(piece)

    def log_message(self, *arguments):
        """Stay quiet."""
