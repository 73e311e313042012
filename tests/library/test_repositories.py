import io
import tarfile
import zipfile

import pytest

from local_websearch import WebSearchError
from local_websearch_plugins.sources.unpacking import members
from tests.library.test_safety import found, settled
from tests.support.host import urls
from tests.support.site import Reply

FILES = {
    "otter-1/README.md": "# Otter\n\nIt floats on kelp.",
    "otter-1/src/raft.py": "def hold_hands():\n    pass\n",
    "otter-1/.gitignore": "local/",
    "otter-1/local/notes.md": "Kelp, privately.",
    "otter-1/../../escape.md": "Kelp outside.",
}


def tarball(files, *entries):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, text in files.items():
            (entry := tarfile.TarInfo(name)).size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
        for entry in entries:
            archive.fileobj.write(entry.tobuf())
    return packed.getvalue()


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return packed.getvalue()


async def test_the_tool_adds_a_version_of_a_repository(host, site, tmp_path):
    site.add("/repos/sea/otter/tarball/v1.0", Reply(tarball(FILES), media_type="application/gzip"))
    server = host(GITHUB_BASE_URL=site.url)
    reply = await server.call("library", action="add", source="github:sea/otter@1.0")
    assert reply.text.startswith("Adding otter@1.0 ")
    assert [each["pages"] for each in await settled(server)] == [3]
    first = urls(await server.search("hold_hands", source="otter"))[0]
    assert first == "https://github.com/sea/otter/blob/v1.0/src/raft.py#hold_hands"
    assert "def hold_hands" in (await host(SEARCH_PROFILE="offline").fetch(first))["content"]
    assert not [*tmp_path.rglob("*.tar.gz*"), *tmp_path.rglob("escape.md")]
    for given, cause in [("github:sea/otter@2", "no such tag"), ("github:sea/../x", "expected")]:
        with pytest.raises(WebSearchError, match=cause):
            await server.add(given)


@pytest.mark.parametrize(("name", "pack"), [("otter.tar.gz", tarball), ("otter.ZIP", zipped)])
async def test_a_packed_file_is_read_in_place_and_damage_loses_nothing(host, tmp_path, name, pack):
    (path := tmp_path / name).write_bytes(body := pack(FILES))
    await (server := host()).add(path)
    assert urls(await server.search("kelp", source="otter")) == [f"{path.as_uri()}/README.md"]
    assert (await server.call("library", action="add", source=str(path))).is_error
    path.write_bytes(body[:-9])
    with pytest.raises(WebSearchError, match="damaged"):
        await server.add(path)
    assert await found(server, "kelp") == ["README.md"]


@pytest.mark.parametrize("encoding", ["utf-8", "cp437"])
def test_a_name_in_a_zip_that_declares_no_encoding(tmp_path, encoding):
    name = "Größe.md".encode(encoding)
    stand_in = "x" * len(name)
    body = zipped({stand_in: "Kelp.", "├ñ.md": "Declared."}).replace(stand_in.encode(), name)
    (path := tmp_path / "a.zip").write_bytes(body)
    assert [(each.name, each.read()) for each in members(path)] == [
        ("Größe.md", b"Kelp."),
        ("├ñ.md", b"Declared."),
    ]


def test_an_entry_with_no_name_or_an_impossible_date_does_not_cost_the_zip(tmp_path):
    undated = zipfile.ZipInfo("a.md", (2024, 2, 31, 0, 0, 0))
    body = zipped({"nameless": "", undated: "Kelp."}).replace(b"nameless", b"\0" * 8)
    (path := tmp_path / "a.zip").write_bytes(body)
    assert [(each.name, each.changed) for each in members(path)] == [("a.md", None)]


@pytest.mark.parametrize("kind", [tarfile.REGTYPE, tarfile.GNUTYPE_LONGNAME])
async def test_expansion_is_bounded(host, tmp_path, kind):
    huge = tarfile.TarInfo("otter-1/huge.txt")
    huge.size, huge.type = 2_000_000_000, kind
    (path := tmp_path / "bomb.tgz").write_bytes(tarball(FILES, huge))
    with pytest.raises(WebSearchError, match="limit of 1,000 MB"):
        await (server := host()).add(path)
    assert await server.app.store.sources.all() == []
