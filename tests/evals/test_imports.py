"""Every eval can still be imported. `scripts/test` also checks their types."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
IMPORT_ALL = """
import importlib, importlib.util, pkgutil, sys
from unittest.mock import MagicMock
import evals

for peer in ("lightgbm", "scipy", "liteparse", "rapidfuzz", "trafilatura"):
    if not importlib.util.find_spec(peer):  # They are the `evals` group's, which tests do not need.
        sys.modules[peer] = MagicMock()
        for part in ("distance", "optimize", "sparse", "special", "stats"):
            sys.modules[f"{peer}.{part}"] = MagicMock()
for module in pkgutil.walk_packages(evals.__path__, "evals."):
    importlib.import_module(module.name)
    print(module.name)
"""


def test_all_are_imported_without_their_data(tmp_path, monkeypatch):
    monkeypatch.setenv("EVAL_DATA", str(tmp_path))
    ran = subprocess.run(
        [sys.executable, "-c", IMPORT_ALL], cwd=ROOT, capture_output=True, text=True, check=False
    )
    assert ran.returncode == 0, ran.stdout[-100:] + ran.stderr
    assert "evals.speed" in ran.stdout.split()
