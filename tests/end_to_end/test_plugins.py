"""Other people's plugins, good and bad, in a real server."""

import pytest

from tests.support.command import environment, run
from tests.support.host import outcomes
from tests.support.packages import install_plugins
from tests.support.pages import article, manual


def provider(name, search, facts=""):
    return f"""
        class P(Provider):
            name = "{name}"
            {facts}
            async def search(self, query):
                {search}

        @hookimpl
        def register_providers():
            return [P]
    """


PLUGINS = {
    "good": provider(
        "good",
        "return [SearchResult(title=self.context.options['greeting'] + chr(0xD800),"
        " url='https://a.example/', snippet=self.context.settings['GOOD_COLOUR'])]",
        "settings = (Setting(name='GOOD_COLOUR', description='', default='red'),)",
    ),
    "raises": provider(
        "raises",
        "raise KeyError(self.context.settings['RAISES_KEY'])",
        "settings = (Setting(name='RAISES_KEY', description='', secret=True),)",
    ),
    "shapeless": provider("shapeless", "return [{'title': 1}]"),
    "noisy": provider("noisy", "print('searching', end=''); return []")
    + """
        import os, subprocess
        print("banner")
        os.write(1, b"descriptor\\n")
        subprocess.run(["echo", "child"])
    """,
    "leaks": provider("leaks", "import asyncio; raise asyncio.CancelledError"),
    "misdates": provider("misdates", "return [SearchResult(title='', url='', published='2024')]"),
    "unpaced": provider("unpaced", "return []", "rate_per_min = None"),
    "broken": "import a_module_that_is_missing",
    "exits": "raise SystemExit(3)",
    "clash": provider("bing", "return []"),
    "misspelt": "@hookimpl\ndef register_provider():\n    return []",
    "idle": "",
    "readers": """
        class Crashes(Extractor):
            name, media_types = "crashes", ("text/html",)
            def extract(self, source):
                raise ValueError("boom")

        class Sliver(Extractor):
            name, media_types = "sliver", ("text/html",)
            def extract(self, source):
                return Document(content="Accept cookies")

        class Fails(Fetcher):
            name = "fails"
            async def fetch(self, url):
                return 1 / 0

        @hookimpl
        def register_extractors():
            return [Crashes, Sliver]

        @hookimpl
        def register_fetchers():
            return [Fails]
    """,
}
PROFILE = """\
schema: 1
name: mine
providers: [broken, raises, shapeless, leaks, misdates, unpaced, noisy, good]
extractors: [crashes, sliver, whole]
options: {good: {greeting: Hello}, god: {}}
"""


@pytest.fixture
def variables(tmp_path):
    (profile := tmp_path / "mine.yaml").write_text(PROFILE)
    return {
        "PYTHONPATH": install_plugins(tmp_path, **PLUGINS),
        "SEARCH_PROFILE": profile,
        "RAISES_KEY": "hunter2",
        "GOOD_COLOUR": "blue",
    }


def test_bad_plugins_are_reported_and_the_server_carries_on(server, variables, site):
    session = server(**variables)
    search = session.call("web_search", query="q", format="json")
    assert outcomes(search.json) == [
        ("raises", "error"),
        ("shapeless", "error"),
        ("leaks", "error"),
        ("misdates", "error"),
        ("noisy", "empty"),
        ("good", "ok"),
    ]
    (result,) = search.json["results"]
    assert (result["title"], result["snippet"]) == ("Hello\ufffd", "blue")

    page = session.call("fetch_content", url=site.add("/a", manual()), format="json").json
    assert page["notes"] == [
        "Read with the whole extractor: crashes failed, sliver kept only a sliver of the page.",
        (
            "The fails fast path failed (plugin readers raised ZeroDivisionError: division by "
            "zero), so this is the page itself."
        ),
    ]

    status = session.call("server_status")
    problems = {name: " ".join(each) for name, each in status.json["plugins"]["problems"].items()}
    expected = {
        "broken": "failed to load: ModuleNotFoundError",
        "clash": "name clash: bing",
        "exits": "SystemExit",
        "idle": "registers nothing",
        "leaks": "CancelledError",
        "misdates": "published must be a date",
        "misspelt": "register_provider",
        "noisy": "printed to stdout",
        "raises": "raised KeyError",
        "readers": "ZeroDivisionError",
        "shapeless": "raised AttributeError",
        "unpaced": "rate_per_min must be a number",
    }
    assert list(problems) == list(expected)
    assert [name for name, part in expected.items() if part not in problems[name]] == []
    assert status.json["passedOver"]["providers.broken"].startswith("broken:")
    session.close()
    assert "banner" in session.stderr
    assert "hunter2" not in search.text + status.text + session.stderr


def test_the_command_line_reports_them_too(tmp_path, variables, site):
    env = environment(tmp_path, **variables, DISABLED_PLUGINS="Exits,github")
    rows = {row.split("\t")[0]: row for row in run("plugins", env=env).stdout.splitlines()}
    assert rows["good"] == "good\tthird-party 2.0\tprovider good\tok"
    assert "failed to load" in rows["broken"]
    assert "printed to stdout" in rows["noisy"]
    assert rows["exits"].endswith("disabled")
    assert "fetcher github" not in rows["github_fetcher"]

    check = run("profile", "check", env=env)
    assert check.returncode == 1
    assert "mine.yaml, line 3: providers: broken is broken: failed to load" in check.stderr
    assert "line 5: options: god is not installed" in check.stderr
    assert "github is disabled by DISABLED_PLUGINS" in check.stderr

    doctor = run("doctor", env=env)
    assert doctor.returncode == 1
    assert "fix: upgrade third-party, or add broken to DISABLED_PLUGINS" in doctor.stdout
    assert doctor.stdout.startswith("ok    settings")
    assert run("fetch", site.add("/a", article()), "--json", env=env).stdout.startswith('{"url"')
