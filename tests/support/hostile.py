"""Replies that misbehave, for a `Site`."""

import threading
import time
import zlib
from functools import cache

from tests.support.site import Reply

SPINNING_PAGE = "<p>Busy</p><script>for (;;) {}</script>"


@cache
def _compressed(megabytes):
    """After a full flush every megabyte compresses alike, so one is made and repeated."""
    compressor = zlib.compressobj(9, wbits=31)
    first, repeated = (
        compressor.compress(b"a" * 1_000_000) + compressor.flush(zlib.Z_FULL_FLUSH)
        for _ in range(2)
    )
    return first + repeated * (megabytes - 1)


def gzip_bomb(media_type, megabytes=500):
    return Reply(
        _compressed(megabytes), media_type=media_type, headers={"Content-Encoding": "gzip"}
    )


class Drip:
    """A body that never ends. `started` and `hung_up` tell what the client did."""

    def __init__(self, piece=b"<p>drip</p>", pause=0.02):
        self.started = threading.Event()
        self.hung_up = threading.Event()
        self._piece = piece
        self._pause = pause

    def __iter__(self):
        self.started.set()
        try:
            while True:
                yield self._piece
                time.sleep(self._pause)
        finally:
            self.hung_up.set()
