"""Real HTTP and SOCKS5 proxies on loopback. They know every name as 127.0.0.1."""

import base64
import select
import socket
import socketserver
import threading
from contextlib import suppress
from urllib.parse import quote, urlsplit


class _Proxy:
    scheme = ""

    def __init__(self, user=None, password=None, *, tls=None):
        self.credentials = (user, password) if user else None
        self.asked = []
        """The `host:port` of each request that was let through."""
        self._tls = tls
        self._server = _Server(("127.0.0.1", 0), self._handle)
        self.host = f"127.0.0.1:{self._server.server_address[1]}"
        userinfo = f"{quote(user, safe='')}:{quote(password, safe='')}@" if user else ""
        self.url = f"{'https' if tls else self.scheme}://{userinfo}{self.host}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()

    def _handle(self, client, *_):
        with suppress(OSError, ValueError):
            if self._tls:
                client = self._tls.wrap_socket(client, server_side=True)
            with client:
                self._serve(client, client.makefile("rb", buffering=0))

    def _relay(self, client, host, port, *, to_client=b"", to_server=b""):
        self.asked.append(f"{host}:{port}")
        with socket.create_connection(("127.0.0.1", port)) as server:
            client.sendall(to_client)
            server.sendall(to_server)
            other = {client: server, server: client}
            while True:
                for source in select.select(list(other), [], [])[0]:
                    if not (chunk := source.recv(65536)):
                        return
                    other[source].sendall(chunk)


class HttpProxy(_Proxy):
    """Like Squid, it tunnels only TLS ports: `no_tunnel_to` lists the others."""

    scheme = "http"
    no_tunnel_to = ()

    def _serve(self, client, stream):
        method, target, version = stream.readline().decode().split()
        lines = [line.decode() for line in iter(lambda: stream.readline().strip(), b"")]
        given = [x.split()[-1] for x in lines if x.lower().startswith("proxy-authorization")]
        url = urlsplit(f"//{target}" if method == "CONNECT" else target)
        if self.credentials and given != [
            base64.b64encode(":".join(self.credentials).encode()).decode()
        ]:
            client.sendall(_refusal(407, "Proxy-Authenticate: Basic realm=test\r\n"))
        elif method == "CONNECT" and url.port in self.no_tunnel_to:
            client.sendall(_refusal(403))
        elif method == "CONNECT":
            self._relay(client, url.hostname, url.port, to_client=b"HTTP/1.1 200 OK\r\n\r\n")
        else:
            kept = [x for x in lines if not x.lower().startswith(("proxy-", "connection"))]
            start = f"{method} {url._replace(scheme='', netloc='').geturl()} {version}"
            head = "\r\n".join([start, *kept, "Connection: close", "", ""])
            self._relay(client, url.hostname, url.port, to_server=head.encode())


class SocksProxy(_Proxy):
    scheme = "socks5"

    def _serve(self, client, stream):
        def counted():
            return stream.read(int.from_bytes(stream.read(1)))

        stream.read(1)
        method = 2 if self.credentials else 0
        if method not in counted():
            client.sendall(b"\x05\xff")
            return
        client.sendall(bytes([5, method]))
        if self.credentials:
            stream.read(1)
            accepted = (counted().decode(), counted().decode()) == self.credentials
            client.sendall(bytes([1, not accepted]))
            if not accepted:
                return
        *_, kind = stream.read(4)
        host = counted().decode() if kind == 3 else socket.inet_ntoa(stream.read(4))
        port = int.from_bytes(stream.read(2))
        self._relay(client, host, port, to_client=b"\x05\x00\x00\x01" + bytes(6))


class _Server(socketserver.ThreadingTCPServer):
    daemon_threads = True


def _refusal(status, headers=""):
    return f"HTTP/1.1 {status} No\r\n{headers}Content-Length: 0\r\n\r\n".encode()
