"""One installed server with one Chromium, which all the tests in this folder share."""

import pytest

from local_websearch_plugins.renderers.playwright.install import find_browser
from tests.support.command import Session, environment


@pytest.fixture(scope="package")
def variables(tmp_path_factory):
    home = tmp_path_factory.mktemp("browser")
    return environment(home, FETCH_ALLOW_HOSTS="127.0.0.1", LOG_LEVEL="debug")


@pytest.fixture(scope="package")
def session(require, variables):
    require(find_browser(), "no Chromium: run `local-websearch-mcp setup`")
    with Session(variables) as running:
        yield running


@pytest.fixture
def fetch(session):
    return lambda url, **more: session.call("fetch_content", url=url, format="json", **more).json
