"""Finds a Chromium, or installs Playwright's."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from local_websearch import NotReadyError

_PLAYWRIGHT_PROGRAMS = (
    "chrome-linux*/chrome",
    "chrome-mac*/*.app/Contents/MacOS/*",
    "chrome-win*/chrome.exe",
)
_COMMANDS = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "microsoft-edge",
    "chrome",
    "msedge",
)
_MAC_APPLICATIONS = ("Chromium", "Google Chrome", "Microsoft Edge")
_WINDOWS_PROGRAMS = (
    "Google/Chrome/Application/chrome.exe",
    "Microsoft/Edge/Application/msedge.exe",
)
_VERSION_SECONDS = 10  # Ample for a cold program, and someone is waiting.
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_PROGRESS = re.compile(r"Downloading .*?(?= from |$)|\|.*% of .*")
_MISSING_LIBRARY = re.compile(r"loading shared libraries: ([^:\s]+)")
_ERROR = re.compile(r"(?i)\berror: (.+?)(?: body '.*|\. URL: .*)?$")


def find_browser() -> Path | None:
    """Return Playwright's Chromium, else one that is installed. It starts nothing."""
    return next(filter(Path.is_file, _candidates()), None)


def describe(program: Path) -> str:
    """Return a browser's path and version, or raise if it does not start."""
    if program.suffix == ".exe":  # On Windows, --version opens a window.
        return str(program)
    try:
        output = subprocess.check_output(
            [program, "--version"], stderr=subprocess.DEVNULL, timeout=_VERSION_SECONDS
        )
    except (OSError, subprocess.SubprocessError) as error:
        fix = "install it again, or set BROWSER_PATH"
        raise NotReadyError(f"{program} does not start ({error})", fix=fix) from error
    return f"{program} ({output.decode(errors='replace').strip()})"


def check_driver() -> None:
    """Raise if the Node that Playwright drives browsers with cannot run, as on slim systems."""
    ran = subprocess.run(
        [sys.executable, "-m", "playwright", "--version"],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    if not ran.returncode:
        return
    if missing := _MISSING_LIBRARY.search(ran.stderr):
        raise NotReadyError(f"Playwright needs {missing[1]}; install the system package with it")
    cause = ran.stderr.strip().rpartition("\n")[2][:200] or f"exit {ran.returncode}"
    raise NotReadyError(f"Playwright does not run ({cause}); install it again")


def install_browser() -> None:
    """Run Playwright's installer, with its progress on stderr and without its stack traces."""
    check_driver()
    # The headless shell is left out: it cannot be told to trust an extra CA.
    command = [sys.executable, "-m", "playwright", "install", "--no-shell", "chromium"]
    cause, shown = "", set()
    with subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    ) as installer:
        for line in installer.stdout or ():
            text = _COLOUR.sub("", line).strip()
            if progress := _PROGRESS.match(text):
                if progress[0] not in shown:  # It says the same at each of its five tries.
                    shown.add(progress[0])
                    sys.stderr.write(f"{progress[0]}\n")
            elif not cause and (error := _ERROR.search(text)):
                cause = error[1][:200]
    if installer.returncode:
        raise NotReadyError(
            f"Playwright could not install Chromium ({cause or f'exit {installer.returncode}'}); "
            "install Chromium, Chrome or Edge yourself, or set BROWSER_PATH"
        )


def _candidates() -> Iterator[Path]:
    builds = _playwright_folder().glob("chromium-*/INSTALLATION_COMPLETE")
    for marker in sorted(builds, key=lambda path: (len(str(path)), path), reverse=True):
        for pattern in _PLAYWRIGHT_PROGRAMS:
            yield from marker.parent.glob(pattern)
    yield from map(Path, filter(None, map(shutil.which, _COMMANDS)))
    for name in _MAC_APPLICATIONS:
        for folder in ("/Applications", os.path.expanduser("~/Applications")):  # noqa: PTH111
            yield Path(folder, f"{name}.app/Contents/MacOS/{name}")
    roots = [os.environ.get(name) for name in ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA")]
    if roots[0]:  # Edge is there, and MCP clients do not pass on the variable that names it.
        roots.append(f"{roots[0]} (x86)")
    for program in _WINDOWS_PROGRAMS:
        yield from (Path(root, program) for root in roots if root)


def _playwright_folder() -> Path:
    import platformdirs

    chosen = os.environ.get("PLAYWRIGHT_BROWSERS_PATH")
    if chosen == "0":
        import playwright

        return Path(playwright.__file__).with_name("driver") / "package/.local-browsers"
    if chosen:
        return Path(chosen)
    return platformdirs.user_cache_path("ms-playwright", appauthor=False, opinion=False)
