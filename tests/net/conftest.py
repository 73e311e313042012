import ssl

import pytest
import pytest_asyncio
import trustme

from local_websearch_plugins.renderers.playwright.install import find_browser
from tests.support.networks import CLIENTS, network_with, sender
from tests.support.site import Site


@pytest.fixture(scope="session")
def authority():
    return trustme.CA()


@pytest.fixture(scope="session")
def ca_file(authority, tmp_path_factory):
    path = tmp_path_factory.mktemp("trust") / "company.pem"
    authority.cert_pem.write_to_path(path)
    return path


@pytest.fixture(scope="session")
def tls(authority):
    """Makes a server's TLS context, by default with a good certificate for `site.test`."""

    def context(name="site.test", issuer=authority, **details):
        made = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        issuer.issue_cert(name, **details).configure_cert(made)
        return made

    return context


@pytest.fixture
def tls_site(tls):
    with Site({"*": "<p>secure</p>"}, tls=tls()) as running:
        yield running


@pytest.fixture
def other_site():
    with Site({"*": "<p>other</p>"}) as running:
        yield running


@pytest.fixture(scope="session")
def chromium(require):
    require(find_browser(), "no Chromium: run `local-websearch-mcp setup`")


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def network(ca_file):
    async with network_with(ca_file=ca_file) as shared:
        yield shared


@pytest.fixture(params=CLIENTS)
def client(request):
    if request.param == "browser":
        request.getfixturevalue("chromium")
    return request.param


@pytest.fixture
def send(network, client):
    return sender(network, client)
