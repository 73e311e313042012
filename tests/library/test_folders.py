"""Folders are read as they are now: their notes, their code, and nothing private or generated."""

import os
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from local_websearch import Source
from local_websearch_plugins.sources import folder_pass
from local_websearch_plugins.sources.definitions import definitions
from local_websearch_plugins.sources.listing import list_folder
from local_websearch_plugins.sources.plain_text import read_text
from local_websearch_plugins.sources.screening import holds_credentials
from local_websearch_plugins.sources.snapshots import has_changed
from tests.library.test_safety import found, refresh
from tests.library.test_sources import write
from tests.support.documents import pdf
from tests.support.host import urls


async def test_a_search_sees_an_edit_a_new_file_and_a_deletion(host, tmp_path):
    folder = write(tmp_path / "notes", {"lease.md": "It ends in March.", "old/a.md": "Walrus."})
    await host().add(folder)
    write(folder, {"lease.md": "It ends in August.", "new/deep/b.txt": "Narwhal."})
    (folder / "old/a.md").unlink()
    os.utime(folder / "lease.md", (0, 1_700_049_600))
    server = host()
    assert sorted(await found(server, "march walrus narwhal")) == ["b.txt"]
    assert (await server.search("august", source="notes"))["results"][0][
        "published"
    ] == "2023-11-15"
    assert "   Date: 20" in (await server.call("web_search", query="narwhal", source="notes")).text

    write(folder, {"lease.md": "It ends in June.", "c.md": "Otter.", ".gitignore": "new/"})
    assert (await server.fetch((folder / "lease.md").as_uri()))["content"] == "It ends in June."
    assert await found(server, "otter narwhal") == ["c.md"]


def write_dated(folder, files):
    """Write files that all have one time, as an archive's do."""
    write(folder, files)
    for name in files:
        os.utime(folder / name, (1_700_000_000, 1_700_000_000))
    return folder


async def make_as_release_1_1_left_it(server):
    database = server.app.store.database
    await database.change("delete from snapshots", ())
    await database.change(
        "update source_pages set fingerprint = substr(fingerprint, 1, length(fingerprint) - 65)", ()
    )


@pytest.mark.parametrize("is_upgraded", [False, True])
async def test_a_change_that_keeps_the_size_and_the_time_is_seen(host, tmp_path, is_upgraded):
    files = {"a.md": "Walrus.", "b.md": "Otters.", "c.md": "Whales."}
    await (server := host()).add(folder := write_dated(tmp_path / "notes", files))
    if is_upgraded:
        await make_as_release_1_1_left_it(server)
    (folder / "b.md").replace(folder / "a.md")
    write_dated(folder, {"c.md": "Sharks."})
    assert (await host().fetch((folder / "a.md").as_uri()))["content"] == "Otters."
    assert await found(host(), "walrus whales") == []
    assert await found(host(), "sharks") == ["c.md"]


async def test_the_same_bytes_are_not_parsed_again(host, tmp_path, monkeypatch):
    await (server := host()).add(folder := write(tmp_path / "notes", {"a.md": "Walrus."}))
    monkeypatch.delattr(folder_pass, "page_of")
    (folder / "a.md").chmod(0o600)
    assert await refresh(server) == ["unchanged"]
    shutil.copytree(folder.rename(tmp_path / "original"), folder)
    assert await refresh(server) == ["unchanged"]
    await make_as_release_1_1_left_it(server)
    await server.app.store.database.change("update source_pages set checked_at = 1e10", ())
    assert [await refresh(server) for _ in range(2)] == [["unchanged"]] * 2


async def test_a_damaged_file_of_the_same_size_and_time_stays_marked(host, tmp_path):
    folder = write_dated(tmp_path / "notes", {"a.pdf": (body := pdf(["Walrus."]))})
    await host().add(folder)
    write_dated(folder, {"a.pdf": b"%PDF-1.4 torn".ljust(len(body))})
    for name in ("b.md", "c.md"):
        write(folder, {name: "Otter."})
        assert "1 page kept" in str((await host().search("walrus", source="notes"))["notes"])


async def test_an_unmounted_folder_of_one_file_keeps_its_page(host, tmp_path):
    await (server := host()).add(folder := write(tmp_path / "notes", {"a.md": "Walrus."}))
    folder.rename(tmp_path / "unplugged")
    assert await refresh(server) == ["kept"]
    folder.mkdir()
    assert [await refresh(server) for _ in range(2)] == [["kept"]] * 2
    folder.rmdir()
    (tmp_path / "unplugged").rename(folder)
    assert await refresh(server) == ["unchanged"]
    (folder / "a.md").unlink()
    assert await refresh(server) == ["removed"]


async def test_a_mount_point_that_goes_with_its_drive_keeps_its_pages(host, tmp_path, monkeypatch):
    folder = write(tmp_path / "notes", {"a.md": "Otter.", "drive/b.md": "Walrus."})
    drive = folder / "drive"
    monkeypatch.setattr(os.path, "ismount", lambda path: path == str(drive) and drive.exists())
    await (server := host()).add(folder)
    drive.rename(tmp_path / "unplugged")
    assert [await refresh(server) for _ in range(2)] == [["kept", "unchanged"]] * 2
    assert "drive is not mounted" in (await server.call("library")).text


def test_a_large_folder_notices_each_kind_of_change(tmp_path):
    folder = write(tmp_path / "big", {f"{n % 3}/{n}.md": "Old." for n in range(2_001)})
    write(tmp_path, {".git/HEAD": ""})
    for change in ({"big/1/7.md": "Newer."}, {"big/2/new.md": ""}, {".gitignore": "4.md"}):
        packed = list_folder(folder, (), ignores=True).snapshot.pack()
        assert [has_changed(str(folder), packed) for _ in range(2)] == [False, False]
        write(tmp_path, change)
        assert [has_changed(str(folder), packed) for _ in range(2)] == [True, True]


async def test_what_cannot_be_read_now_is_kept_and_said_to_be_old(host, tmp_path):
    folder = write(tmp_path / "notes", {"a.pdf": pdf(["Walrus."])})
    await (server := host()).add(folder)
    write(folder, {"a.pdf": b"%PDF-1.4 torn"})
    torn = await server.fetch(url := (folder / "a.pdf").as_uri())
    assert ("Walrus." in torn["content"], "its earlier text" in str(torn["notes"])) == (True, True)
    assert "1 page kept, as their files" in str(
        (await server.search("walrus", source="notes"))["notes"]
    )
    folder.rename(tmp_path / "unplugged")
    reply = await host().search("walrus", source="notes")
    assert (urls(reply), "notes is not there" in reply["notes"][0]) == ([url], True)
    write(folder, {"b.md": "Otter."})
    assert await found(host(), "walrus otter") == ["b.md"]


async def test_a_search_waits_only_so_long_for_changes(host, tmp_path):
    await (server := host()).add(folder := write(tmp_path / "notes", {"a.md": "Walrus."}))
    write(folder, {"b.md": "Otter."})
    (source,) = await server.app.store.sources.all()
    await server.app.store.additions.begin(source.id, resumes=False)  # Another reader has it.
    await server.app.updates.catch_up([source], 0)
    assert "still being read" in str(await server.app.updates.catch_up([source], 0.1))
    await server.app.store.additions.interrupt(source.id)
    assert await found(server, "otter") == ["b.md"]


async def test_code_is_read_by_its_definitions_and_the_rest_is_counted(host, tmp_path):
    files = {
        "src/berths.py": "class Berth:\n    def renew_permit(self):\n        pass\n",
        "src/uses.py": "def run(berth):\n" + "    berth.renew_permit()  # renew permit\n" * 9,
        "plan.org": "#+TITLE: Plan\n* Dredging\nStart in May.",
        "Makefile": "caulk:\n\techo hull",
        "app.min.js": "caulk()",
        "bundle.js": "caulk();" * 200,
        "package-lock.json": '{"caulk": 1}',
        "api.go": "// Code generated by caulk. DO NOT EDIT.\npackage api",
        "env/pyvenv.cfg": "home = caulk",
        "db.yaml": "caulk:\n  password: hunter22",
        "caulk.bin": b"\0\1",
    }
    await (server := host()).add(folder := write(tmp_path / "code", files))
    for name in ("renew_permit", "Berth.renew_permit"):
        first = urls(await server.search(name, source="code"))[0]
        assert first == f"{(folder / 'src/berths.py').as_uri()}#Berth.renew_permit"
    section = await server.fetch(first, view="section")
    assert section["content"].split() == ["def", "renew_permit(self):", "pass"]
    assert sorted(await found(server, "caulk dredging")) == ["Makefile", "plan.org"]
    assert "uses.py#run" in await found(server, "renew the permit")
    counts = "left out: 1 binary, 3 generated, 2 minified, 1 with credentials"
    assert counts in (await server.call("library")).text


async def test_a_folder_of_an_earlier_release_keeps_its_types_until_added_again(host, tmp_path):
    await (server := host()).add(folder := write(tmp_path / "notes", {"a.md": "Walrus."}))
    await server.app.store.database.change("delete from snapshots", ())
    write(folder, {"b.py": "walrus = 1", "c.md": "Walrus too."})
    assert sorted(await found(server, "walrus")) == ["a.md", "c.md"]
    await server.refresh()
    assert "1 of types that adding it again would take" in (await server.call("library")).text
    assert "added" in [step.result for step in await server.add(folder)]


@pytest.mark.parametrize(
    ("suffix", "code", "names"),
    [
        (".py", 'A = 1\n@x\nasync def f(\n  a,\n):\n  def g(): ...\n"""\ndef no():\n"""', "A f"),
        (".ts", "export class A {\n  get b(): 1 {\n    c();\n  }\n}\nconst d = () => 1", "A A.b d"),
        (".js", "const a = require('a');\nif (a) {\n}\nexports.b = function () {\n}", "b"),
        (".go", "type A struct {\n}\nfunc (a *A) B() {\n}\nfunc C[T any]() {}", "A A.B C"),
        (".rs", "pub struct A;\nimpl<T> D for A {\n    pub fn b<'a>(x: &'a T) {}\n}", "A A A.b"),
        (".java", "public class A {\n  static List<B> c(int d) {\n    e();\n  }\n}", "A A.c"),
        (".c", "#define A 1\nstatic int *b(void)\n{\n  return c(1);\n}\nstruct d {\n};", "A b d"),
        (".cpp", "class A {\npublic:\n  void b();\n};\nvoid A::c() {\n}", "A A.b A.c"),
        (".rb", "module A\n  class B\n    def self.c\n    end\n  end\nend", "A A.B A.B.c"),
        (".sh", "a() {\n  echo\n}\nfunction b {\n}", "a b"),
        (".sql", "-- create table no\nCREATE TABLE IF NOT EXISTS a (\n  b int\n);", "a"),
        (".sql", 'CREATE TABLE IF NOT EXISTS "a" (b int);\ncreate view "public"."c" as', "a c"),
        (".sql", "create table `a`(b int);\nCREATE OR ALTER PROC [db].[dbo].[C]", "a C"),
        (".sql", "create index on a (b);\ncreate unique index concurrently c on a (b);", "c"),
        (".sql", "create table if not exists\n  a (b text default '\"');\ncreate type c;", "a c"),
        (
            ".ps1",
            "function Get-Otter {\n}\nFunction global:Set-Otter($a) {}",
            "Get-Otter Set-Otter",
        ),
        (".sh", "a-b() {\n  c\n}\nfunction d-e {\n}\nf::g ()\n{\n}\nh-i j", "a-b d-e f::g"),
        (
            ".go",
            "type (\n\tA struct {\n\t\tb int\n\t}\n\tC = int\n)\nfunc D() {\n\te()\n}",
            "A C D",
        ),
        (
            ".go",
            "const (\n\t_ = iota\n\tA\n\tB = `\nno\n`\n\tC\n)\nvar (\n\td, e int\n)",
            "A B C d",
        ),
        (
            ".c",
            "typedef struct {\n  union { int a; } b;\n} c_t;\ntypedef enum { D } e_t;",
            "c_t e_t",
        ),
        (".c", "typedef struct a\n{\n  int b;\n} __attribute__((packed)) a_t;", "a_t a"),
        (".h", "typedef struct a a_t;\ntypedef void (*b)(int c);\ntypedef char d[4];", "a_t b d"),
        (".h", "typedef int a(void *b);\ntypedef unsigned int (*c)(void *d);", "a c"),
        (".c", "static int\na(int b,\n  int c)\n{\n}\nstruct d *\ne(void)\n{\n}", "a e"),
    ],
)
def test_definitions(suffix, code, names):
    assert [each.name for each in definitions(code, suffix)] == names.split()


@given(
    st.lists(st.sampled_from(["class A", "def b(", " ", "\n", "}", "{", '"""', "/*", "`", "# "]))
)
def test_definitions_lie_in_order_within_any_text(pieces):
    for suffix in (".py", ".ts"):
        found_all = definitions(text := "".join(pieces), suffix)
        assert all(each.start <= each.line_start < each.end <= len(text) for each in found_all)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.adoc", "= T\r\n\r\n== Keel\r\n"),
        ("a.tex", "\\title{T}\n\\section*{Keel}"),
        ("a.yml", "Keel:\n a: 1"),
    ],
)
def test_plain_text_gets_an_outline(name, text):
    document, _ = read_text(
        Source(url="file:///a", body=text.encode("utf-16"), media_type=""), name
    )
    assert document.outline[-1].title == "Keel"


@pytest.mark.parametrize(
    ("name", "text", "is_private"),
    [
        ("prod.env", "A=1", True),
        ("client_secret.json", "{}", True),
        ("a.toml", 'url = "postgres://me:s3cr3t@db/x"', True),
        ("a.py", 'API_KEY = "9f8a7b6c5d4e3f2a1b0c"', True),
        ("a.md", f"ghp_{'a1' * 18}", True),
        ("a.yaml", "password: ${DB_PASSWORD}\ntoken: your-token-here", False),
        ("credentials.py", "password = read_password()", False),
        ("secrets.md", "Set password: hunter22 and AKIAIOSFODNN7EXAMPLE.", False),
    ],
)
def test_credentials(name, text, is_private):
    assert holds_credentials(text, name) is is_private
