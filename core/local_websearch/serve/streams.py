"""Takes the process's standard streams for ourselves, before any plugin is imported."""

import os
import sys
from typing import BinaryIO

from local_websearch.supervision import StrayOutput


def claim_stdout() -> BinaryIO:
    """From here on, whatever a library, plugin or child process prints goes to stderr."""
    sys.stdout.flush()
    private = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    sys.stdout = StrayOutput()
    return private


def claim_stdin() -> BinaryIO:
    """From here on, nothing else can take a message meant for us."""
    private = os.fdopen(os.dup(0), "rb")
    nothing = os.open(os.devnull, os.O_RDONLY)
    os.dup2(nothing, 0)
    os.close(nothing)
    return private
