import os

import pytest
from hypothesis import settings

from tests.support.loopback import stay_on_loopback
from tests.support.site import Site

stay_on_loopback()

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


@pytest.fixture(scope="session")
def require():
    """Skips a test for want of a browser or a model. In CI that is a failure."""

    def check(present, reason):
        if not present:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)

    return check
