"""When two URLs are one page, and whether a URL lies on a domain."""

from urllib.parse import quote, unquote, urlsplit

_TRACKING = frozenset({"fbclid", "gclid", "dclid", "msclkid", "mc_cid", "mc_eid", "srsltid"})


def host_of(url: str) -> str:
    """In ASCII and lower case; empty when there is none."""
    try:
        return (urlsplit(url).hostname or "").rstrip(".").encode("idna").decode()
    except ValueError:
        return ""


def on_domain(url: str, domain: str) -> bool:
    host = host_of(url)
    return host == domain or host.endswith(f".{domain}")


def merge_key(url: str) -> str:
    """Equal for copies of one page. It is only a key: replies show the URL as it was given."""
    try:
        parts = urlsplit(url.strip())
        port = parts.port
    except ValueError:
        return url.strip()
    if parts.scheme not in ("http", "https"):
        return url.strip()
    host = host_of(url.strip()).removeprefix("www.")
    if port not in (None, 443 if parts.scheme == "https" else 80):
        host = f"{host}:{port}"
    path = "/".join(quote(unquote(step), safe="") for step in parts.path.rstrip("/").split("/"))
    fields = [field for field in parts.query.split("&") if field and not _tracks(field)]
    fields.sort(key=lambda field: field.partition("=")[0])
    route = parts.fragment if parts.fragment.startswith(("/", "!")) else ""
    return f"//{host}{path}?{'&'.join(fields)}#{route}"


def _tracks(field: str) -> bool:
    name = field.partition("=")[0].lower()
    return name.startswith("utm_") or name in _TRACKING
