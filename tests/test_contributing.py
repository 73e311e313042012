"""The provider that CONTRIBUTING.md walks through works as it is printed."""

import importlib
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pluggy
import pytest

from local_websearch.api.hooks import GROUP, Hooks

GUIDE = Path(__file__).parent.parent / "CONTRIBUTING.md"
FILE = re.compile(r"^`([\w./]+)`\n\n```\w+\n(.*?)^```$", re.MULTILINE | re.DOTALL)


@pytest.fixture
def project(tmp_path):
    for name, text in FILE.findall(GUIDE.read_text(encoding="utf-8")):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
    return tmp_path


def test_its_tests_pass(project):
    command = [sys.executable, "-m", "pytest", "-q"]
    run = subprocess.run(command, cwd=project, capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stdout
    assert "3 passed" in run.stdout


def test_its_entry_point_registers_the_provider(project, monkeypatch):
    monkeypatch.syspath_prepend(project)
    declared = tomllib.loads((project / "pyproject.toml").read_text(encoding="utf-8"))
    manager = pluggy.PluginManager(GROUP)
    manager.add_hookspecs(Hooks)
    manager.register(importlib.import_module(declared["project"]["entry-points"][GROUP]["books"]))
    [[provider]] = manager.hook.register_providers()
    assert provider.name == "books"
