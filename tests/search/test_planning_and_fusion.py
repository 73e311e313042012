from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from local_websearch.config.profiles import Profiles
from local_websearch.net.urls import Address
from local_websearch.search.model import Hit
from local_websearch.search.order import fuse
from local_websearch.search.plan import ProviderNames, make_plan
from local_websearch_profiles import register_profiles

PROFILES = Profiles({file.stem: file for file in register_profiles()}, Path("absent"))
V1, V2 = PROFILES.load("v1"), PROFILES.load("v2")
ORIGINAL = ProviderNames(("duckduckgo", "bing", "brave", "google"))
EVERY = (*V2.providers, *V2.specialists, "google", "other")


def merge_key(url):
    return Address.lenient(url).merge_key


def on_domain(url, domain):
    return Address.lenient(url).is_on(domain)


@pytest.mark.parametrize(
    ("intent", "execution", "primaries", "secondaries"),
    [
        ("technical", "aggregate", "brave google", "duckduckgo bing"),
        ("research", "aggregate", "brave google bing", "duckduckgo"),
        ("commercial", "aggregate", "brave google bing", "duckduckgo"),
        ("news", "aggregate", "google bing brave", "duckduckgo"),
        ("shopping", "aggregate", "google bing", "duckduckgo brave"),
        ("local", "aggregate", "google bing", "duckduckgo brave"),
        ("navigational", "fallback", "google bing duckduckgo brave", ""),
        ("general", "fallback", "duckduckgo bing brave google", ""),
    ],
)
def test_v1_is_the_typescript_routing_table(intent, execution, primaries, secondaries):
    made = make_plan("auto", intent, V1, ORIGINAL)
    assert made.execution == execution
    assert (" ".join(made.primaries), " ".join(made.secondaries)) == (primaries, secondaries)


def test_an_engine_of_your_own_leads_every_intent():
    providers = ProviderNames(("searxng", *ORIGINAL.all))
    assert {make_plan("auto", each, V1, providers).primaries[0] for each in V1.intents} == {
        "searxng"
    }


def test_a_resting_provider_takes_no_primary_slot():
    made = make_plan("auto", "technical", V1, ORIGINAL, resting={"brave"})
    assert (made.primaries, made.resting) == (("google", "bing"), ("brave",))


@given(
    strategy=st.sampled_from(["fallback", "aggregate", "auto"]),
    intent=st.sampled_from(list(V1.intents)),
    profile=st.sampled_from([V1, V2]),
    names=st.lists(st.sampled_from(EVERY), unique=True, min_size=1),
    resting=st.sets(st.sampled_from(EVERY)),
)
def test_any_plan_keeps_to_the_allowlist(strategy, intent, profile, names, resting):
    providers = ProviderNames(tuple(names), frozenset(profile.specialists))
    made = make_plan(strategy, intent if strategy == "auto" else None, profile, providers, resting)
    asked = made.primaries + made.secondaries
    assert len(set(asked)) == len(asked)
    assert set(asked) <= set(names) - resting
    awake = set(providers.general) - resting
    assert awake <= set(asked)
    assert bool(awake & set(made.primaries)) == bool(awake)
    if providers.general:
        invited = profile.intents[intent].prefer if strategy == "auto" else ()
        assert set(asked) & providers.specialists <= set(invited)


steps = st.lists(st.text("abC1-", min_size=1, max_size=4), max_size=3)


@given(
    path=steps,
    scheme=st.sampled_from(["http://", "https://", "HTTPS://"]),
    host=st.sampled_from(["example.org", "www.Example.org", "example.org."]),
    slash=st.sampled_from(["", "/"]),
    fields=st.permutations(["a=1", "b=2", "UTM_source=x", "gclid=y"]),
    fragment=st.sampled_from(["", "#top"]),
)
def test_copies_of_a_page_share_a_key(path, scheme, host, slash, fields, fragment):
    path = "".join(f"/{step}" for step in path)
    copy = f"{scheme}{host}{path}{slash}?{'&'.join(fields)}{fragment}"
    assert merge_key(copy) == merge_key(f"https://example.org:443{path}?a=1&b=2")


def test_different_pages_do_not():
    paths = ["/a", "/A", "/a?x=1", "/a?x=2", "/a#/one", "/a#!two", ":8080/a", "/a/b", "/a%2Fb"]
    assert len({merge_key(f"https://example.org{path}") for path in paths}) == len(paths)


@given(st.text(":/[]@%#?.aé0 ", max_size=20))
def test_any_text_has_a_key(text):
    assert merge_key(f" http://{text}") == merge_key(f"http://{text}")


def test_a_domain_covers_its_subdomains_and_nothing_that_resembles_it():
    assert on_domain("https://Docs.Python.org./3/", "python.org")
    assert on_domain("https://bücher.example/", "xn--bcher-kva.example")
    for url in ("https://notpython.org", "https://python.org.x.example", "https://python.org@x.y"):
        assert not on_domain(url, "python.org")


def hits(provider, pages):
    return [
        Hit(title=provider, url=f"https://example.org/{page}", snippet="", providers=(provider,))
        for page in pages
    ]


def test_fusion_adds_reciprocal_ranks_and_shows_the_first_copy():
    fused = fuse([hits("a", "xy"), hits("b", "zy")])
    assert [(hit.url[-1], hit.title, hit.providers) for hit in fused] == [
        ("y", "a", ("a", "b")),
        ("x", "a", ("a",)),
        ("z", "b", ("b",)),
    ]
    assert fused[0].score == pytest.approx(2 / 62)


@given(st.lists(st.text("abcdefg", max_size=8), max_size=4))
def test_fusion_keeps_each_page_once_with_everyone_who_listed_it(lists):
    fused = fuse(hits(str(number), pages) for number, pages in enumerate(lists))
    assert sorted(hit.url[-1] for hit in fused) == sorted(set("".join(lists)))
    assert [hit.score for hit in fused] == sorted((hit.score for hit in fused), reverse=True)
    for hit in fused:
        assert hit.providers == tuple(str(n) for n, each in enumerate(lists) if hit.url[-1] in each)
        assert hit.score <= len(hit.providers) / 61 + 1e-9
