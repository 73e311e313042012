"""The manual covers every hook, setting, profile key and public name, and its links hold."""

import re
from pathlib import Path

import pytest

import local_websearch
from local_websearch import testing
from local_websearch.api.hooks import Hooks
from local_websearch.app.registry import KINDS, Registry
from local_websearch.config.profiles import Domains, Intent, Profile
from local_websearch.config.settings import Settings, Variables
from local_websearch.serve.tools import declarations
from local_websearch.supervision import Chain

ROOT = Path(__file__).parent.parent


def undocumented(names, *pages):
    text = "\n".join((ROOT / "docs" / page).read_text("utf-8") for page in pages)
    quoted = " ".join(re.findall(r"`([^`\n]+)`", text))
    assert names
    return set(names) - set(re.findall(r"\w+", quoted))


def public(cls):
    return [name for name in (*vars(cls), *cls.__annotations__) if not name.startswith("_")]


def test_hooks_and_the_plugin_api():
    hooks = [name for name in vars(Hooks) if name.startswith("register_")]
    facts = [name for kind in KINDS.values() for name in public(kind)]
    names = [*hooks, *facts, *local_websearch.__all__, *testing.__all__]
    assert undocumented(names, "plugins.md", "library-plugins.md", "serving-plugins.md") == set()


def test_settings():
    asked = []

    class Recording(Variables):
        def get(self, name, **options):
            asked.append(name)
            return super().get(name, **options)

    Settings.read(Recording({}))
    for plugins in Registry(disabled=()).classes.values():
        for plugin in plugins.values():
            if plugin.__module__.startswith("local_websearch_plugins"):
                asked += [*(each.name for each in plugin.settings), *getattr(plugin, "origins", ())]
    assert undocumented(asked, "configuration.md") == set()


def test_profile_keys():
    models = Profile, Intent, Domains
    keys = [field.alias or name for model in models for name, field in model.model_fields.items()]
    assert undocumented(keys, "profiles.md") == set()


def test_tool_arguments():
    names = [
        name
        for tool in declarations(online=True, plugins=Chain([]))
        for name in (tool["name"], *tool["inputSchema"]["properties"])
    ]
    assert undocumented(names, "tools.md") == set()


@pytest.mark.parametrize(
    "page", sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]), ids=lambda page: page.name
)
def test_links(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    for path, fragment in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists()
        if fragment:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert fragment in [
                re.sub(r"[^\w ]", "", h).lower().replace(" ", "-") for h in headings
            ]
