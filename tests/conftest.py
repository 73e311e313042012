import gc
import os
from contextlib import ExitStack

import pytest
from hypothesis import settings

from tests.support.command import Session, environment
from tests.support.host import Host
from tests.support.loopback import stay_on_loopback
from tests.support.site import Site

stay_on_loopback()

# At Python's own threshold of 700, collecting garbage is a tenth of this process's time.
gc.set_threshold(50_000)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def outside_attempts(tmp_path_factory, monkeypatch):
    """Fails a test if it, or a process that it started, reached for an address off loopback."""
    log = tmp_path_factory.getbasetemp() / "outside.log"
    log.write_text("")
    monkeypatch.setenv("LOOPBACK_ONLY_LOG", str(log))
    yield log
    assert log.read_text() == ""


@pytest.fixture
def site():
    with Site() as running:
        yield running


@pytest.fixture
def sites():
    """Makes more servers: each answers every path with the reply that it is given."""
    with ExitStack() as stack:
        yield lambda reply: stack.enter_context(Site({"*": reply}))


@pytest.fixture
async def host(tmp_path, monkeypatch):
    """Makes the whole application in this process. Those of one test share a store."""
    for name in ("XDG_DATA_HOME", "USERPROFILE", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
        monkeypatch.setenv(name, str(tmp_path))
    made = []

    def make(**keywords):
        made.append(Host(tmp_path, **keywords))
        return made[-1]

    yield make
    for each in made:
        await each.app.aclose()


@pytest.fixture
def server(tmp_path):
    """Starts the installed command on a real pipe, and checks that stdout stayed clean."""
    started = []

    def start(**variables):
        started.append(Session(environment(tmp_path, **variables)))
        return started[-1]

    yield start
    for session in started:
        session.close()
    assert [line for session in started for line in session.stray] == []


@pytest.fixture(scope="session")
def require():
    """Skips a test for want of a browser, a model or an extra. In CI that is a failure."""

    def check(present, reason):
        if not present:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)

    return check
