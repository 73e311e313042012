"""Finds the browser's processes, by descent from the process that started it."""

import asyncio
import time
from contextlib import suppress

import psutil


def descendants(pid=None):
    return set(still_running(psutil.Process(pid).children(recursive=True)))


def still_running(processes):
    running = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                running.append(process)
    return running


def command_line(process):
    with suppress(psutil.Error):
        return " ".join(process.cmdline())
    return ""


def renderers(processes):
    return [process for process in processes if "--type=renderer" in command_line(process)]


async def eventually(condition, seconds=20):
    """Whether the condition came true in time."""
    deadline = time.monotonic() + seconds
    while not (met := condition()) and time.monotonic() < deadline:
        await asyncio.sleep(0.02)
    return bool(met)
