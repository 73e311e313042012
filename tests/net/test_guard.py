"""The guard's judgement. Nothing here opens a socket."""

from ipaddress import IPv4Address, ip_address

import pytest
from hypothesis import given
from hypothesis import strategies as st

from local_websearch.api.errors import FetchError, GuardError, LimitError, WebSearchError
from local_websearch.config.settings import NetworkSettings
from local_websearch.net.guard import Egress, Guard, is_public
from local_websearch.net.network import Network
from local_websearch.net.urls import Url


def check(url, *allow_hosts, **settings):
    Network(NetworkSettings(allow_hosts=allow_hosts, **settings)).check(url)


def passes(url, *allow_hosts, **settings):
    try:
        check(url, *allow_hosts, **settings)
    except GuardError:
        return False
    return True


@pytest.mark.parametrize(
    ("written", "host"),
    [
        *(
            (spelling, "127.0.0.1")
            for spelling in ("127.0.0.1", "127.1", "127.0.0.1.", "2130706433")
        ),
        *((spelling, "127.0.0.1") for spelling in ("0177.0.0.1", "0X7F.0.0.1", "%31%32%37.0.0.1")),
        ("１２７。０。０。１", "127.0.0.1"),
        ("public.example@127.0.0.1:8080", "127.0.0.1"),
        ("127.0.0.1\\@public.example", "127.0.0.1"),
        ("0", "0.0.0.0"),
        ("[0:0::1]", "::1"),
        ("[fe80::1%25eth0]", "fe80::1"),
        ("LOCALHOST.", "localhost."),
        *((name, name) for name in ("app.localhost", "localhost6", "nas.local", "db.internal")),
        *((name, name) for name in ("intranet", "198.18.0.7", "10.1.2.3")),
    ],
)
def test_every_spelling_of_a_private_host_is_refused_by_name(written, host):
    with pytest.raises(
        GuardError, match=r"blocked for security reasons.*FETCH_ALLOW_HOSTS"
    ) as error:
        check(f"http://{written}/")
    assert str(error.value).endswith(f" {host}")


def test_only_global_unicast_is_public():
    private = """0.1.2.3 100.64.0.1 169.254.1.1 172.16.0.1 192.168.0.1 192.0.0.9 192.0.2.1 224.0.0.1
        240.0.0.1 255.255.255.255 :: ::127.0.0.1 ::ffff:7f00:1 64:ff9b::7f00:1 64:ff9b:1::1 fc00::1
        2002:7f00:1:: 2001::1 2001:db8::1 3fff::1 fec0::1 ff0e::1"""
    public = "93.184.216.34 172.32.0.1 2606:2800:220:1::1 ::ffff:93.184.216.34 64:ff9b::5db8:d822"
    assert [each for each in private.split() if is_public(ip_address(each))] == []
    assert [each for each in public.split() if not is_public(ip_address(each))] == []


@pytest.mark.parametrize("url", ["file:///etc/hosts", "FTP://a.example/", "data:,x", "about:blank"])
def test_other_schemes_are_refused(url):
    with pytest.raises(GuardError, match=r"blocked for security reasons .only http and https"):
        check(url)


@pytest.mark.parametrize(
    "url",
    ["", "http://", "http://[::1", "http://a b/", "http://a.example:x/", "http://1.2.3.4.5/",
     "http://a..example/", "http://08.1.1.1/", "http://a.example/\ud800", "http://a%00.example/"],
)  # fmt: skip
def test_a_malformed_url_is_named_as_such(url):
    with pytest.raises(FetchError, match="malformed URL"):
        check(url)


def test_the_length_of_a_url_is_limited():
    check("https://a.example/".ljust(8192, "x"))
    with pytest.raises(LimitError, match="8,192"):
        check("https://a.example/".ljust(8193, "x"))


@pytest.mark.parametrize(
    ("entry", "allowed", "refused"),
    [
        ("127.0.0.1:8080", "127.1:8080", "127.0.0.1:8081"),
        ("127.0.0.1", "127.0.0.1:9", "localhost"),
        ("wiki.internal", "WIKI.internal.:81", "a.wiki.internal"),
        ("*.corp.internal", "a.corp.internal", "acorp.internal"),
        ("10.0.0.0/8", "10.9.9.9", "localhost"),
        ("127.0.0.0/8", "localhost", "10.0.0.1"),
        ("::1", "[::1]:5", "[::2]"),
        ("[::1]:5", "[::1]:5", "[::1]:6"),
        ("http://localhost:3000/", "localhost:3000", "localhost"),
    ],
)
def test_the_allow_list_is_narrow(entry, allowed, refused):
    assert passes(f"http://{allowed}/", entry)
    assert not passes(f"http://{refused}/", entry)


def test_an_entry_that_is_not_understood_allows_nothing_and_is_shown():
    settings = NetworkSettings(allow_hosts=("*", "10.0.0.0/99", "ok.internal"))
    assert Network(settings).describe()["allowHostsNotUnderstood"] == ["*", "10.0.0.0/99"]
    assert not passes("http://10.0.0.1/", *settings.allow_hosts)


def test_a_listed_range_admits_a_local_name_only_where_its_address_can_be_seen():
    assert passes("http://wiki.internal/", "10.0.0.0/8")
    assert not passes("http://wiki.internal/", "10.0.0.0/8", http_proxy="http://127.0.0.1:1")
    guard = Guard(["10.0.0.0/8"])
    assert guard.admit("wiki.internal", 80, ["10.0.0.5"]) == ["10.0.0.5"]
    with pytest.raises(GuardError):
        guard.admit("wiki.internal", 80, ["198.18.0.5"])


async def test_fake_ip_answers_are_admitted_and_private_ones_dropped():
    async def resolver(host):
        return ["fdfe::7", "198.19.0.7", "10.0.0.1"] if host == "a.example" else ["192.168.0.1"]

    egress = Egress(NetworkSettings(), resolver)
    assert await egress.addresses("a.example", 443, trusted=False) == ["198.19.0.7"]
    with pytest.raises(GuardError, match=r"FETCH_ALLOW_HOSTS.*: b\.example$"):
        await egress.addresses("b.example", 443, trusted=False)


@given(st.integers(0, 2**32 - 1))
def test_numeric_hosts_have_one_canonical_form(number):
    first, rest = divmod(number, 2**24)
    spellings = (number, hex(number), f"0{number:o}", f"0x{first:x}.{rest}")
    assert {Url.parse(f"http://{each}/").host for each in spellings} == {str(IPv4Address(number))}


@given(st.sampled_from(["http://", "https://a.example", "http://["]), st.text())
def test_a_url_is_refused_or_becomes_stable_ascii(start, rest):
    try:
        canonical = str(Url.parse(start + rest))
    except WebSearchError:
        return
    assert canonical.isascii()
    assert canonical.isprintable()
    assert str(Url.parse(canonical)) == canonical
