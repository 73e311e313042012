"""The certificate authorities that every client trusts: the system's, and SSL_CERT_FILE."""

import asyncio
import base64
import re
import ssl
import sys
import threading
from contextlib import suppress
from pathlib import Path

from local_websearch.api.errors import FetchError
from local_websearch.api.text import decode

_PEM = re.compile(r"-----BEGIN (?:TRUSTED )?CERTIFICATE-----([^-]+)-----END")
_DER_SEQUENCE = b"\x30\x82"
_SYSTEM_BUNDLES = (
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
)


class Trust:
    def __init__(self, ca_file: Path | None) -> None:
        self._ca_file = ca_file
        self._context: ssl.SSLContext | None = None
        self._loading = threading.Lock()

    async def context(self) -> ssl.SSLContext:
        return self._context or await asyncio.to_thread(self._load_context)

    def certificates(self) -> list[bytes]:
        """Read every authority that is kept in a file, as DER."""
        return list(dict.fromkeys([*_read(_system_bundle()), *self.extra()]))

    def refusal(self, host: str, cause: str) -> FetchError:
        advice = "to trust a private CA, set SSL_CERT_FILE to its certificate file"
        if self._ca_file and not self.extra():
            advice = "the file that SSL_CERT_FILE names holds no certificate"
        return FetchError(f"the TLS certificate of {host} was refused ({cause}); {advice}")

    def extra(self) -> list[bytes]:
        probe = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        system = set(_read(_system_bundle()))
        found = _read(self._ca_file) if self._ca_file else []
        return [each for each in found if each in system or _add(probe, each)]

    def _load_context(self) -> ssl.SSLContext:
        with self._loading:
            if self._context is None:
                context: ssl.SSLContext
                if sys.platform in ("darwin", "win32"):
                    import truststore

                    context, certificates = (
                        truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
                        self.extra(),
                    )
                else:  # Here truststore would parse the system's bundle again at every handshake.
                    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
                    certificates = self.certificates()
                for certificate in certificates:
                    _add(context, certificate)
                context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
                context.set_alpn_protocols(["http/1.1"])
                self._context = context
            return self._context


def _add(context: ssl.SSLContext, certificate: bytes) -> bool:
    try:
        context.load_verify_locations(cadata=certificate)
    except (ssl.SSLError, ValueError):
        return False
    return True


def _system_bundle() -> Path:
    """Find the system's authorities. OpenSSL's default will not do: SSL_CERT_FILE replaces it."""
    for name in (*_SYSTEM_BUNDLES, ssl.get_default_verify_paths().openssl_cafile):
        if Path(name).is_file():
            return Path(name)
    import certifi

    return Path(certifi.where())


def _read(file: Path) -> list[bytes]:
    with suppress(OSError, ValueError):
        content = file.read_bytes()
        if content.startswith(_DER_SEQUENCE):
            return [content]
        return [
            base64.b64decode(body) for body in _PEM.findall(decode(content, "text/plain", None))
        ]
    return []
