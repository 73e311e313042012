"""Drives the installed command as its users do: from a shell, and over a real pipe."""

import itertools
import json
import os
import queue
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path

import pytest

IS_WINDOWS = sys.platform == "win32"
COMMAND = str(Path(sys.executable).with_name(f"local-websearch-mcp{'.exe' if IS_WINDOWS else ''}"))
needs_posix = pytest.mark.skipif(IS_WINDOWS, reason="it needs what only POSIX has")


def environment(home, **variables):
    """As little as an MCP client passes on, with no models and no limits unless asked for."""
    inherited = ("PATH", "PYTHONPATH", "LOOPBACK_ONLY_LOG", "PLAYWRIGHT_BROWSERS_PATH")
    inherited += ("SYSTEMROOT", "SYSTEMDRIVE", "PROGRAMFILES", "TEMP")  # On Windows.
    chosen = {
        **{name: os.environ.get(name) for name in inherited},
        "HOME": home,
        **({"USERPROFILE": home, "WIN_PD_OVERRIDE_LOCAL_APPDATA": home} if IS_WINDOWS else {}),
        "ENABLE_MODELS": "false",
        "FETCH_ALLOW_HOSTS": "127.0.0.1",
        "RATE_LIMIT_SEARCH_PER_MIN": 1_000_000,
        "RATE_LIMIT_FETCH_PER_MIN": 1_000_000,
        **variables,
    }
    return {name: str(value) for name, value in chosen.items() if value is not None}


def engines_at(**sites):
    """Variables that allow just these providers, each unpaced and answered by its own site."""
    variables = {"SEARCH_PROVIDERS": ",".join(sites)}
    for name, site in sites.items():
        variables |= {f"{name.upper()}_BASE_URL": site.url, f"{name.upper()}_RATE_PER_MIN": "0"}
    return variables


def run(*arguments, env, command=COMMAND, **options):
    return subprocess.run(
        [command, *map(str, arguments)],
        env=env,
        capture_output=True,
        encoding="utf-8",
        stdin=subprocess.DEVNULL,
        check=False,
        **options,
    )


@dataclass(frozen=True)
class Result:
    text: str
    is_error: bool

    @property
    def json(self):
        return json.loads(self.text)


class Session:
    """A bare JSON-RPC client. Any line on stdout that is not a message lands in `stray`."""

    def __init__(self, env, command=(COMMAND,), **options):
        self._stderr = tempfile.TemporaryFile()  # noqa: SIM115 (open as long as the session)
        self.process = subprocess.Popen(
            command,
            env=env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._stderr,
            **options,
        )
        self.stray, self.stderr = [], ""
        self.notifications = queue.SimpleQueue()
        self._ids = itertools.count(1)
        self._waiting = {}
        self._writing = threading.Lock()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        about = {"name": "test", "version": "0"}
        hello = {"protocolVersion": "2024-11-05", "capabilities": {}, "clientInfo": about}
        self.hello = self.request("initialize", hello).result(60)
        self.notify("notifications/initialized")

    def request(self, method, params=None):
        future = Future()
        future.id = next(self._ids)
        self._waiting[future.id] = future
        self._send({"id": future.id, "method": method, "params": params or {}})
        return future

    def notify(self, method, params=None):
        self._send({"method": method, "params": params or {}})

    def begin(self, tool, **arguments):
        return self.request("tools/call", {"name": tool, "arguments": arguments})

    def call(self, tool, **arguments):
        return self.result(self.begin(tool, **arguments))

    def cancel(self, future):
        self._waiting.pop(future.id, None)
        self.notify("notifications/cancelled", {"requestId": future.id})

    def pings_during(self, calls):
        """How many milliseconds each `ping` took until all the calls had ended."""
        took = []
        while not all(call.done() for call in calls):
            sent = time.perf_counter()
            self.request("ping").result(60)
            took.append((time.perf_counter() - sent) * 1000)
            time.sleep(0.02)
        return took

    @staticmethod
    def result(future):
        reply = future.result(60)
        return Result(reply["content"][0]["text"], reply.get("isError", False))

    def close(self):
        if not self._stderr.closed:
            self.process.stdin.close()
            try:
                self.process.wait(20)
            finally:
                self.process.kill()
            self._reader.join(5)
            with self._stderr, self.process.stdout:
                self._stderr.seek(0)
                self.stderr = self._stderr.read().decode(errors="replace")

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.close()

    def _send(self, message):
        with self._writing:
            self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
            self.process.stdin.flush()

    def _read(self):
        for line in self.process.stdout:
            try:
                message = json.loads(line)
            except ValueError:
                self.stray.append(line)
                continue
            if "method" in message:
                self.notifications.put(message)
            elif (future := self._waiting.pop(message["id"], None)) and "error" in message:
                future.set_exception(RuntimeError(message["error"]))
            elif future:
                future.set_result(message["result"])
        for future in list(self._waiting.values()):
            future.set_exception(EOFError("the server ended"))
