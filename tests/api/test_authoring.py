"""What a plugin's author meets first: a slip is forgiven, or named."""

import os
import threading
from datetime import date
from importlib.metadata import EntryPoint

import pytest

from local_websearch import Document, Provider, Request, SearchResult, Setting
from local_websearch.app.registry import Registry
from local_websearch.testing import reply, search
from tests.support.command import environment, run


def test_a_null_text_is_empty():
    assert SearchResult(title=None, url="u", snippet=None) == SearchResult(title="", url="u")
    assert Document(content="a", title=None, notes="One.") == Document(content="a", notes=("One.",))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: SearchResult(title="", url="", snippet=[]), "snippet must be a str, not list"),
        (lambda: SearchResult(title=7, url=""), "SearchResult.title must be a str, not int"),
        (lambda: SearchResult(title="", url="", stored_at=date.min), "stored_at must be a datet"),
        (lambda: Document(content=b"a"), "Document.content must be a str, not bytes"),
        (lambda: Request(url="", method="POST", body="a"), "Request.body must be bytes, not str"),
        (lambda: Request(url="", body=b"a"), 'needs method="POST"'),
        (lambda: Request(url="", method="POST", body=b"a", form={}), "neither form nor json"),
    ],
)
def test_a_wrong_field_is_named(make, message):
    with pytest.raises((TypeError, ValueError), match=message):
        make()


def test_a_setting_takes_its_name_and_description_by_position():
    assert Setting("A", "b", secret=True) == Setting(name="A", description="b", secret=True)


def test_the_recipe_parses_off_the_event_loop():
    class Plain(Provider):
        def build_request(self, query):
            return Request(url="https://a.example/")

        def parse(self, response):
            return [threading.current_thread()]

    assert search(Plain, "q", reply()) != [threading.current_thread()]


def test_a_test_can_supply_the_library():
    class Shelf:
        async def search(self, query):
            return [SearchResult(title=query.text, url="file:///a")]

    class Local(Provider):
        async def search(self, query):
            return await self.context.library.search(query)

    assert [each.title for each in search(Local, "tides", library=Shelf())] == ["tides"]


READER = "media_types = ('a/b',); runs_in_worker = True; extract = print"


@pytest.mark.parametrize(
    ("base", "body", "fault"),
    [
        ("Provider", "pass", "P must define build_request and parse, or search"),
        ("Provider", "parse = print", "P must define build_request and parse, or search"),
        ("Provider", "search = print; settings = Setting('A', '')", "must be a tuple of Setting"),
        ("Reranker", "pass", "P must define score"),
        ("Converter", "pass", "P must define can_convert and convert"),
        ("Inspector", "inspect = print; media_types = 'a/b'", "P.media_types must be a tuple"),
        ("Extractor", "extract = print", "P.media_types must be a tuple"),
        ("Extractor", f"{READER}; suffixes = (b'.b',)", "P.suffixes must be a tuple of str"),
        ("Fetcher", "fetch = print; origins = ('A_BASE_URL',)", "P.origins must map"),
        ("Archive", "describe = search = read = print", "P.suffixes must name"),
        ("Catalog", "search = find = print", "P must define unpack, or set has_archives"),
        ("Extractor", f"{READER}; signatures = ('B',)", "P.signatures must be a tuple of bytes"),
        ("Extractor", f"{READER}; __qualname__ = 'f.<locals>.P'", "defined within a function"),
    ],
)
def test_a_class_that_cannot_work_is_not_registered(tmp_path, monkeypatch, base, body, fault):
    module, kind = tmp_path.name, f"{base.lower()}s"
    (tmp_path / f"{module}.py").write_text(
        f"from local_websearch import *\nclass P({base}):\n    name = 'p'; {body}\n"
        f"@hookimpl\ndef register_{kind}():\n    return [P]\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    registry = Registry((), [EntryPoint("mine", module, "local_websearch")])
    assert registry.classes[kind] == {}
    assert fault in registry.faults.of("mine")[0]


SLIPS = """
from local_websearch import *

class Calendar(Extractor):
    name, media_types, suffixes = "calendar", ("text/calendar",), (".ics")

    def extract(self, source):
        return Document(content="Regatta on Saturday")

class Crate(Archive):
    name, suffixes = "crate", [".X"]
    describe = search = read = print

class Shelf(Provider):
    name, stands_in, search = "shelf", True, print

register_extractors = hookimpl(lambda: [Calendar])
register_archives = hookimpl(lambda: [Crate])
register_providers = hookimpl(lambda: [Shelf])
"""


def test_a_slip_in_a_declaration_works_as_meant_or_is_reported(tmp_path):
    (info := tmp_path / "slips-1.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: slips\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[local_websearch]\nslips = slips\n")
    (tmp_path / "slips.py").write_text(SLIPS)
    (folder := tmp_path / "diary").mkdir()
    (folder / "may.ics").write_text("BEGIN:VCALENDAR")
    env = environment(tmp_path)
    env["PYTHONPATH"] = os.pathsep.join(filter(None, (env.get("PYTHONPATH"), str(tmp_path))))
    assert f"{folder}: 1 added" in run("library", "add", folder, env=env).stdout
    assert "Shelf.stands_in needs uses_network = False" in run("plugins", env=env).stdout
