"""How one client's requests travel: where they are really sent, and as whom."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from local_websearch.net.urls import Url


@dataclass(frozen=True, kw_only=True)
class Route:
    base_url: str | None = field(default=None, repr=False)
    """Replaces scheme and host in every request. The user set it, so it may be private."""
    origins: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Such a base for single origins, such as `https://api.github.com`."""
    impersonate: str | None = None
    """A curl_cffi profile. With the suffix `/http1` it does not offer HTTP/2."""
    contact: str | None = None
    """The operator's address, for the User-Agent of a client that does not impersonate."""
    keep_cookies: bool = False
    """Cookies outlast the redirects of one request."""

    @property
    def bases(self) -> list[Url]:
        return [Url.parse(base) for base in (self.base_url, *self.origins.values()) if base]

    def base_for(self, url: Url) -> Url | None:
        """The trusted base that receives requests for `url`, if there is one."""
        for origin, base in self.origins.items():
            if Url.parse(origin).origin == url.origin:
                return Url.parse(base)
        return Url.parse(self.base_url) if self.base_url else None

    def destination(self, url: Url) -> Url | None:
        """Where a request for `url` is sent instead, if a base covers it."""
        base = self.base_for(url)
        if base is None:
            return None
        path = url.path if _is_under(url, base) else base.path.rstrip("/") + url.path
        return replace(base, path=path, query=url.query, fragment="")

    def follow(self, url: Url, location: str) -> Url:
        """The URL that a redirect means. A base's link to itself stays on the origin it serves."""
        base, destination = self.base_for(url), self.destination(url)
        if base and destination and not _is_under(url, base):
            target = destination.join(location)
            if _is_under(target, base):
                path = target.path.removeprefix(base.path.rstrip("/")) or "/"
                fragment = target.fragment or url.fragment
                return replace(url, path=path, query=target.query, fragment=fragment)
        return url.join(location)


def _is_under(url: Url, base: Url) -> bool:
    return url.origin == base.origin and f"{url.path}/".startswith(base.path.rstrip("/") + "/")
