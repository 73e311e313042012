"""Adds one of this package's extras to the environment that it runs in."""

import importlib
import os
import re
import shlex
import shutil
import subprocess
import sys
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from local_websearch.api.errors import NotReadyError
from local_websearch.config.variables import APP_NAME

_FOR_EXTRA = re.compile(r"""(?:;| and) extra == ["'](.+)["']$""")


def extras() -> list[str]:
    return metadata.metadata(APP_NAME).get_all("Provides-Extra") or []


def install_extra(name: str) -> None:
    """Asks for the extra's own requirements: on an index, our name may be a stranger's."""
    own = _requirements(name)
    # Naming what the server needs keeps the installer from moving it out of its bounds.
    command = [*_installer(own), "--quiet", "--only-binary", ":all:", *own, *_requirements(None)]
    sys.stderr.write(f"Installing the {name} extra\n")
    # Elsewhere, another project's files could configure the installer.
    status = subprocess.call(command, cwd=sys.prefix, stdin=subprocess.DEVNULL, stdout=sys.stderr)
    if status:
        raise NotReadyError(
            f"{shlex.join(own)} could not be installed into {sys.prefix}; the cause is above"
        )
    importlib.invalidate_caches()


def _requirements(extra: str | None) -> list[str]:
    """Those of an extra, or with None those of the server itself."""
    return [
        _FOR_EXTRA.sub("", line)
        for line in metadata.requires(APP_NAME) or []
        if (found[1] if (found := _FOR_EXTRA.search(line)) else None) == extra
    ]


def _installer(wanted: list[str]) -> list[str]:
    if find_spec("pip"):
        return [sys.executable, "-m", "pip", "install"]
    # An environment that uv made has no pip. A clone may keep its own uv beside .venv.
    beside = Path(sys.prefix).with_name(".uv") / Path(sys.executable).parent.name
    if uv := shutil.which(os.environ.get("UV") or "uv") or shutil.which("uv", path=beside):
        return [uv, "pip", "install", "--python", sys.executable, "--compile-bytecode"]
    raise NotReadyError(
        f"neither pip nor uv was found: put uv on PATH, or install {shlex.join(wanted)} "
        f"into {sys.prefix} yourself"
    )
