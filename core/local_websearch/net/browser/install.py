"""Finds a Chromium, or installs Playwright's."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from local_websearch.api.errors import NotReadyError
from local_websearch.config.settings import NetworkSettings
from local_websearch.config.variables import expand_home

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
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_PROGRESS = re.compile(r"Downloading .*?(?= from |$)|\|.*% of .*")
_MISSING_LIBRARY = re.compile(r"loading shared libraries: ([^:\s]+)")
_ERROR = re.compile(r"(?i)\berror: (.+?)(?: body '.*|\. URL: .*)?$")


def find_browser(settings: NetworkSettings) -> Path | None:
    """BROWSER_PATH, else Playwright's Chromium, else one that is installed. It starts nothing."""
    return settings.browser_path or next(filter(Path.is_file, _candidates()), None)


def check_driver() -> None:
    """Playwright drives every browser with a Node of its own, which slim systems may not run."""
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
        for folder in ("/Applications", "~/Applications"):
            yield expand_home(folder) / f"{name}.app/Contents/MacOS/{name}"
    for program in _WINDOWS_PROGRAMS:
        for variable in ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA"):
            if root := os.environ.get(variable):
                yield Path(root, program)


def _playwright_folder() -> Path:
    import platformdirs

    chosen = os.environ.get("PLAYWRIGHT_BROWSERS_PATH")
    if chosen == "0":
        import playwright

        return Path(playwright.__file__).with_name("driver") / "package/.local-browsers"
    if chosen:
        return Path(chosen)
    return platformdirs.user_cache_path("ms-playwright", appauthor=False, opinion=False)
