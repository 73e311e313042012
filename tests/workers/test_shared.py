"""Workers that a user's processes share."""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client
from pathlib import Path

import psutil
import pytest

from local_websearch.workers.process import ChildEndedError
from local_websearch.workers.shared import SharedProcess
from tests.support.command import needs_posix


@pytest.fixture
def folder():
    with tempfile.TemporaryDirectory() as short:  # The path of a socket has a limit.
        yield Path(short, "workers")


@pytest.fixture
def client(folder):
    made = []

    def make(contents="a model"):
        made.append(SharedProcess("test", folder))
        made[-1].holding(contents)
        return made[-1]

    yield make
    for each in made:
        each.close()


def ends(pid):
    give_up = time.monotonic() + 10
    while psutil.pid_exists(pid) and time.monotonic() < give_up:
        time.sleep(0.01)
    return not psutil.pid_exists(pid)


def test_clients_that_come_at_once_get_one_worker_which_ends_with_the_last(client):
    *early, last = clients = [client() for _ in range(5)]
    with ThreadPoolExecutor(5) as threads:
        (pid,) = set(threads.map(lambda each: each.call(os.getpid), clients))
    assert client("another model").call(os.getpid) != pid
    for each in early:
        each.close()
    assert last.call(os.getpid) == pid
    last.close()
    assert ends(pid)


def test_another_version_gets_a_worker_of_its_own(client, folder, tmp_path):
    def worker_of_a_new_process(**variables):
        program = (
            "import os, pathlib, sys; from local_websearch.workers.shared import SharedProcess;"
            "process = SharedProcess('test', pathlib.Path(sys.argv[1]));"
            "process.holding('a model'); print(process.call(os.getpid))"
        )
        command = [sys.executable, "-c", program, folder]
        return int(subprocess.check_output(command, env=os.environ | variables))

    (info := tmp_path / "local_websearch_mcp-99.0.dist-info").mkdir()
    (info / "METADATA").write_text("Name: local-websearch-mcp\nVersion: 99.0\n")
    pid = client().call(os.getpid)
    assert worker_of_a_new_process() == pid
    path = os.pathsep.join(filter(None, (str(tmp_path), os.environ.get("PYTHONPATH"))))
    assert worker_of_a_new_process(PYTHONPATH=path) != pid


def test_clients_of_a_killed_worker_meet_again_in_another(client):
    first, second = client(), client()
    killed = first.call(os.getpid)
    assert second.call(os.getpid) == killed
    with pytest.raises(ChildEndedError, match="its process ended"):
        first.call(os._exit, 1)
    assert ends(killed)
    assert not second.running
    assert second.call(os.getpid) == first.call(os.getpid) != killed


def test_a_long_call_holds_up_nobody_and_does_not_outlast_its_client(client):
    slow, quick = client(), client()
    pid = slow.call(os.getpid)
    with ThreadPoolExecutor(1) as thread:
        sleeping = thread.submit(slow.call, time.sleep, 600)
        assert quick.call(os.getpid) == pid
        slow.end("shutdown")
        with pytest.raises(ChildEndedError, match="stopping"):
            sleeping.result()
    assert quick.call(os.getpid) == pid
    quick.close()
    assert ends(pid)


@needs_posix
def test_only_the_holder_of_the_key_gets_in(client, folder):
    pid = (owner := client()).call(os.getpid)
    assert [path.stat().st_mode & 0o077 for path in (folder, folder / "key")] == [0, 0]
    (socket,) = filter(Path.is_socket, folder.iterdir())
    with pytest.raises(AuthenticationError):
        Client(str(socket), authkey=b"a guess")
    with Client(str(socket)):  # One that never answers is no client, and is in nobody's way.
        (second := client()).call(os.getpid)
        second.close()
        owner.close()
        assert ends(pid)


@needs_posix
def test_a_folder_that_others_can_use_is_left_alone(client, folder):
    folder.mkdir()
    folder.chmod(0o777)
    assert client().call(os.getpid) != client().call(os.getpid)
    assert list(folder.iterdir()) == []
