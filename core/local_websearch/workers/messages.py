"""What a parent and its child say to each other: pickles, each behind its length."""

import pickle
from typing import IO, Any

READY = b"\0ready\n"
"""The child's first word. Start-up hooks of the interpreter may print before it."""

_LENGTH_BYTES = 8


class ChildError(Exception):
    """The child could not do what was asked."""


def pack(message: Any) -> bytes:
    return pickle.dumps(message, pickle.HIGHEST_PROTOCOL)


def send(pipe: IO[bytes], packed: bytes) -> None:
    pipe.write(len(packed).to_bytes(_LENGTH_BYTES))
    pipe.write(packed)
    pipe.flush()


def receive(pipe: IO[bytes]) -> bytes:
    length = int.from_bytes(pipe.read(_LENGTH_BYTES))
    packed = pipe.read(length)
    if not packed or len(packed) < length:
        raise EOFError
    return packed
