"""The errors that plugins and the host exchange. A message is a short cause, shown to the model.

WebSearchError
├── BlockedError         an engine refused us
├── UnrecognisedError    an engine's reply holds neither results nor a no-match notice
├── UnreadableError      bytes that cannot become text
│   └── NoTextError          a sound file that holds no text
├── NotReadyError        something is not installed, switched off or still downloading
│   └── SwitchedOffError     the user wants no models
├── LimitError           past a stated limit
├── RateLimitError       a tool has been called too often
└── FetchError           a request failed
    ├── GuardError           the address may not be contacted
    ├── SignInError          a sign-in page stands in front of the page
    ├── DisallowedError      a crawl may not read the page
    ├── UnreachableError     no name, route or connection
    ├── StalledError         no complete reply in time
    ├── UnavailableError     the service says that what was asked for cannot be had
    └── StatusError          an HTTP error status
"""

from copy import copy
from typing import Self


class WebSearchError(Exception):
    """An expected failure, whose message says what happened. `fix` is what the user can do."""

    fix = ""

    def __init__(self, *message: object, fix: str = "") -> None:
        super().__init__(*([f"{message[0]}: {fix}"] if fix else message))
        self.fix = fix

    def extended(self, more: str) -> Self:
        """The same error with a longer message."""
        error = copy(self)
        error.args = (f"{self}{more}",)
        return error

    def __reduce__(self) -> tuple[object, ...]:
        """Errors cross from workers, and a subclass's arguments need not be its message."""
        return type(self).__new__, (type(self), *self.args), self.__dict__


class BlockedError(WebSearchError):
    """An engine refused us: a CAPTCHA, a consent wall, a rate limit. The host rests it."""

    def __init__(self, message: str, *, retry_after: float | None = None, fix: str = "") -> None:
        super().__init__(message, fix=fix)
        self.retry_after = None if retry_after is None else float(retry_after)


class UnrecognisedError(WebSearchError):
    """An engine's reply holds neither results nor its own no-match notice."""

    def __init__(self, message: str = "neither results nor a no-match notice") -> None:
        super().__init__(message)


class UnreadableError(WebSearchError):
    """A document cannot become text: it is damaged, encrypted, scanned or empty."""


class NoTextError(UnreadableError):
    """A document is sound, and holds no text. The library drops what the file said before."""


class NotReadyError(WebSearchError):
    """A model, browser or program cannot be used now. The host goes on without it."""


class SwitchedOffError(NotReadyError):
    """The user wants no models, so their absence is not worth a note."""


class LimitError(WebSearchError):
    """The input is past a stated limit, which the message names."""


class RateLimitError(WebSearchError):
    """A tool has been called too often. It may be again after `retry_after` seconds."""

    def __init__(self, message: str, retry_after: float) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class FetchError(WebSearchError):
    """A request failed."""


class GuardError(FetchError):
    """The URL is not http(s) or leads to an address that is not public."""


class SignInError(FetchError):
    """The site gave a sign-in page instead of the page."""


class DisallowedError(FetchError):
    """A crawl may not read the page, as when `robots.txt` disallows it."""


class UnreachableError(FetchError):
    """The name did not resolve, the connection failed, or the network is switched off."""


class StalledError(FetchError):
    """The reply did not arrive whole in time."""


class UnavailableError(FetchError):
    """A fast path knows that the content cannot be had, and that its page would not show it."""


class StatusError(FetchError):
    """The server answered with an error status."""

    def __init__(self, status: int, *, retry_after: float | None = None) -> None:
        wait = "" if retry_after is None else f", Retry-After {retry_after:.0f} s"
        super().__init__(f"HTTP {status}{wait}")
        self.status = status
        self.retry_after = retry_after
