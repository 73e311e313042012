"""Release 1.0, installed from this repository's history, to measure beside."""

import sys
import tempfile
from pathlib import Path

from evals.installing import install
from evals.material import ROOT

COMMIT = "85d41ab"


def release_command():
    """Its `local-websearch-mcp`. It is installed once, in the folder for temporary files."""
    folder = Path(tempfile.gettempdir(), f"local-websearch-mcp-{COMMIT}")
    command = folder / "bin" / "local-websearch-mcp"
    if not command.exists():
        print("Installing release 1.0", file=sys.stderr)
        install(folder, f"git+{ROOT.as_uri()}@{COMMIT}")
    return str(command)
