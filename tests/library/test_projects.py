import json
import shutil

import pytest

from local_websearch import WebSearchError
from local_websearch_plugins.sources.project import javascript, python
from local_websearch_plugins.sources.project.declarations import declared_entries
from tests.library.test_sources import write
from tests.support.command import environment, run

CLIENT = '''
raise SystemExit("this must never run")

class _Base:
    def close(self):
        """Hang up."""

class Client(_Base):
    """Talks to the harbour."""

    def __init__(self, port: int = {port}): ...
    def moor(self, berth, *, lines=2):
        """Tie up at a berth."""

def _helper(): ...
'''
TYPES = """
declare namespace e {
    interface Options {
        /** How long to wait. @default 30 */
        timeout?: number;
        _secret: string;
    }
}
/** Lights a {@link Lamp}. */
declare function e(options?: e.Options): void;
export = e;
"""


def install(project, version, port):
    root = project / ".venv/lib/python3.12/site-packages"
    shutil.rmtree(root, ignore_errors=True)
    files = {
        "harbour/__init__.py": "from ._client import Client as Client\nfrom ._native import *",
        "harbour/_client.py": CLIENT.format(port=port),
        "harbour/_native.pyi": "def depth(tide: float = 0.5) -> float: ...",
        "harbour/CHANGELOG.md": "# Changes\n\nDredged the channel.",
    }
    about = (
        f"Name: Py_Harbour\nVersion: {version}\nProject-URL: Source, https://github.com/sea/harbour"
    )
    info = f"py_harbour-{version}.dist-info"
    files |= {
        f"{info}/RECORD": ",,\n".join(files),
        f"{info}/METADATA": f"{about}\n\nShelters boats.",
    }
    write(root, files)
    manifest = '[project]\ndependencies = ["py.harbour[x]>=1", "Absent; os_name == \'nt\'"]'
    return write(project, {"pyproject.toml": manifest, ".venv/pyvenv.cfg": ""})


async def results(server, query, source):
    return (await server.search(query, source=source))["results"]


async def test_two_projects_hold_two_versions_and_an_upgrade_is_followed(host, tmp_path):
    one, two = install(tmp_path / "one", "1.0", 80), install(tmp_path / "two", "2.0", 443)
    env = environment(tmp_path, CACHE_DB_PATH=tmp_path / "store.db")
    said = run("library", "add", "--project", one, "--project", two, env=env).stdout
    assert "Declared but not installed: absent." in said
    assert "`library add github:sea/harbour@2.0`" in said

    server = host(SEARCH_PROFILE="offline")
    both = await results(server, "harbour.Client", "py-harbour")
    assert sorted(each["title"][-14:] for each in both[:2]) == ["Py_Harbour@1.0", "Py_Harbour@2.0"]
    for query, text in [
        ("harbour.Client", "Client(port: int = 80)"),
        ("Client.moor", "def moor(berth, *, lines=2)"),
        ("Client.close", "Hang up."),
        ("harbour.depth", "tide: float = 0.5"),
        ("shelters", "Shelters boats."),
        ("dredged", "Dredged the channel."),
    ]:
        first = (await results(server, query, "harbour@1.0"))[0]
        assert (text in first["snippet"], first["title"].endswith("@1.0")) == (True, True)
    assert await results(server, "_helper", "library") == []

    install(one, "1.1", 8080)
    (first, *_) = await results(host(), "harbour.Client", "py-harbour@1.1")
    assert ("port: int = 8080" in first["snippet"], first["title"][-4:]) == (True, "@1.1")
    assert "Invalid" in (await server.search("moor", source="py-harbour@1.0"))["error"]


async def test_javascript_through_pnpms_links_and_types(host, tmp_path):
    store, wanted = tmp_path / "node_modules/.pnpm", {"lamp": "1", "@types/lamp": "1"}
    write(store / "lamp", {"package.json": '{"version": "3.1.0"}', "Readme.md": "It shines."})
    write(
        store / "types",
        {"package.json": '{"name": "@types/lamp", "version": "3.0.2"}', "index.d.ts": TYPES},
    )
    write(
        tmp_path,
        {
            "package.json": "\ufeff" + json.dumps({"devDependencies": wanted}),
            "private.md": "It shines too.",
        },
    )
    (store / "lamp/NOTES.md").symlink_to(tmp_path / "private.md")
    (store.parent / "@types").mkdir()
    (store.parent / "lamp").symlink_to(store / "lamp")
    (store.parent / "@types/lamp").symlink_to(store / "types")
    await (server := host()).add(f"project:{tmp_path}")
    assert [each["title"] for each in await results(server, "shines", "lamp")] == [
        "Readme.md - lamp@3.1.0"
    ]
    first = (await results(server, "Options.timeout", "@types/lamp"))[0]
    assert first["title"].endswith("lamp@3.1.0 (@types/lamp@3.0.2)")
    assert "How long to wait. @default 30" in first["snippet"]
    assert (await server.call("library", action="add", source=f"project:{tmp_path}")).is_error
    with pytest.raises(WebSearchError, match="no dependency is declared"):
        await server.add(f"project:{store}")


def test_declarations():
    _, (options, function) = declared_entries(TYPES, "lamp")
    assert [each.name for each in (options, *options.members)] == [
        "lamp.Options",
        "lamp.Options.timeout",
    ]
    assert (function.name, function.doc) == ("lamp", "Lights a `Lamp`.")


@pytest.mark.parametrize(
    "files",
    [
        {
            "requirements.txt": "-r base.txt\r\n# c\r\n-e .\r\n".encode("utf-16"),
            "base.txt": "A_b==1\ngit+https://x/y#egg=c",
        },
        {"requirements.in": "a.b\nc", "requirements.txt": "a-b==1\nd==2\n    # via c"},
        {
            "pyproject.toml": "[tool.poetry.dependencies]\npython = '3'\na-b = '1'\n"
            "[dependency-groups]\ndev = ['c', {include-group = 'x'}]"
        },
        {
            "setup.py": "NEEDS = ['a_b']\nsetup(install_requires=NEEDS)",
            "Pipfile": "[packages]\nc = '*'",
        },
        {"setup.cfg": "[options]\ninstall_requires =\n  a-b>1\n  c @ https://x/c.zip"},
    ],
)
def test_manifests(tmp_path, files):
    assert python.declared(write(tmp_path, files)) == ["a-b", "c"]


async def test_what_a_package_exports_of_another_is_its_own_and_follows_that_ones_upgrade(
    host, tmp_path
):
    def install_lenders(seconds):
        write(
            tmp_path,
            {
                f"{site}/engine/__init__.py": "from ._core import Request, Used",
                f"{site}/engine/_core.py": f"class Request:\n    def wait(self, s={seconds}): ...\n"
                "class Used: ...",
                "node_modules/@kit/runner/package.json": json.dumps({"version": str(seconds)}),
                "node_modules/@kit/runner/index.d.ts": f"/** Waits {seconds} s. */\n"
                "export interface Task {\n    /** Ends it. */\n    cancel(): void;\n}\n"
                "export declare function describe(): void;\nexport declare function used(): void;",
            },
        )

    site = ".venv/lib/python3.12/site-packages"
    write(
        tmp_path,
        {
            "requirements.txt": "web",
            f"{site}/web-1.dist-info/METADATA": "Name: web\nVersion: 1",
            f"{site}/web-1.dist-info/RECORD": "web/__init__.py,,",
            f"{site}/web/__init__.py": "from engine import Request as Request, Used",
            "package.json": '{"dependencies": {"kit": "1"}}',
            "node_modules/kit/package.json": '{"version": "1"}',
            "node_modules/kit/index.d.ts": "import { describe, used } from '@kit/runner';\n"
            "export { Task as Job } from '@kit/runner';\nexport { describe };",
        },
    )
    install_lenders(5)
    env = environment(tmp_path, CACHE_DB_PATH=tmp_path / "store.db")
    assert run("library", "add", "--project", tmp_path, env=env).returncode == 0

    async def first(query):
        found = await results(host(SEARCH_PROFILE="offline"), query, "library")
        return found[0]["snippet"] if found else None

    assert "function describe()" in await first("kit.describe")
    assert "Ends it." in await first("Job.cancel")
    assert await first("used") is None
    assert "s=5" in await first("web.Request.wait")
    install_lenders(60)
    assert "s=60" in await first("web.Request.wait")
    assert "Waits 60 s." in await first("Job")


async def test_a_name_that_several_packages_have_gives_each_ones_entry(host, tmp_path):
    places = {f"deep{n}": "vendor/old/a.d.ts" for n in range(4)} | {"plain": "index.d.ts"}
    for name, file in places.items():
        declared = f"/** Of {name}. */\nexport interface Options {{}}"
        write(tmp_path / "node_modules" / name, {"package.json": "{}", file: declared})
    write(tmp_path, {"package.json": json.dumps({"dependencies": dict.fromkeys(places, "1")})})
    env = environment(tmp_path, CACHE_DB_PATH=tmp_path / "store.db")
    assert run("library", "add", "--project", tmp_path, env=env).returncode == 0

    reply = await host(SEARCH_PROFILE="offline").search("Options", source="library")
    packages = [each["title"].rpartition(" ")[2] for each in reply["results"][:4]]
    assert packages == ["plain@0", "deep3@0", "deep2@0", "deep1@0"]
    assert "Other sources have this name too: deep0@0." in reply["notes"]


def test_a_name_is_that_of_what_the_package_exports_under_it(tmp_path):
    def declared(*signatures):
        return "".join(f"export declare {each};\n" for each in signatures)

    files = {
        "core/package.json": '{"exports": {".": "./a.js", "./server": {"types": "./b.d.ts"}}}',
        "core/a.d.ts": declared("function run(a: string): void")
        + "declare function hidden(): void;\nexport { impl as nice } from './deep';\n"
        "export declare namespace util {\n    function pad(): void;\n}",
        "core/b.d.ts": declared("function run(port: number): void"),
        "core/deep.d.ts": declared("function impl(): void", "function internal(): void"),
        "mid/package.json": "{}",
        "mid/index.d.ts": 'export * from "core";\nexport * from "../../secret";',
        "../secret.d.ts": declared("const token: string"),
        "kit/package.json": '{"types": "index.d.ts"}',
        "kit/index.d.ts": 'export * from "mid";\nexport * from "./v4/new/text.js";\n'
        'export {\n    // The one that listens.\n    run,\n} from "core/server";\n'
        "interface Tools {\n    mock(): void;\n}\n"
        "declare const all: Tools;\nexport { all as tool };",
        "kit/v3/text.d.ts": declared("function text(old: 3): void"),
        "kit/v4/new/text.d.ts": declared("function text(now: 4): void"),
        "kit/lib/index.d.ts": declared("function another(): void"),
    }
    write(tmp_path / "node_modules", files)
    found = {}
    for page in javascript.installed(tmp_path, "kit").read().items:
        for link in page.symbols:
            name = link.url.partition("#")[2]
            span = slice(page.content.anchors[name], page.content.anchor_ends[name])
            found.setdefault(link.text, []).append(page.content.content[span])
    for name, signature in {
        "kit.run": "function run(port: number)",
        "kit.nice": "function nice()",
        "kit.text": "function text(now: 4)",
        "kit/v3/text.text": "function text(old: 3)",
        "util.pad": "function pad()",
        "kit.tool": "const tool: Tools",
        "tool.mock": "mock()",
        "another": "function another()",
    }.items():
        assert [signature in each for each in found[name]] == [True], name
    assert found.keys().isdisjoint({"hidden", "internal", "impl", "token"})
