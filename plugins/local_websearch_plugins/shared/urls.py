"""Reads links, which may be malformed."""

from urllib.parse import SplitResult, quote, unquote, urljoin, urlsplit


def split(url: str, base: str = "") -> SplitResult:
    """The parts of a link, all empty if it is malformed."""
    try:
        return urlsplit(urljoin(base, url))
    except ValueError:
        return urlsplit("")


def is_on(url: SplitResult, domain: str) -> bool:
    return f".{url.hostname}".endswith(f".{domain}")


def is_web_link(url: str) -> bool:
    parts = split(url)
    return parts.scheme in ("http", "https") and bool(parts.hostname)


def parameter(url: SplitResult, name: str) -> str:
    """A query parameter that holds a link: decoded once, with `+` left as it is."""
    pairs = (pair.partition("=") for pair in url.query.split("&"))
    return next((unquote(value) for key, _, value in pairs if key == name), "")


def file_name(url: str) -> str:
    """The last segment of the path, else the host."""
    parts = urlsplit(url)
    return unquote(parts.path.rstrip("/").rpartition("/")[2]) or parts.hostname or ""


def link_target(reference: str, base: str) -> str:
    """Returns a link's address as Markdown can hold it, or "" if it leads to no page or mailbox."""
    address = split(reference, base)
    is_followed = address.scheme in ("http", "https", "mailto")
    return quote(address.geturl(), safe="%/:?#[]@!$&'*+,;=~") if is_followed else ""
