"""Applies the loopback-only rule to this process and to the Python processes it starts."""

import os
import runpy
from pathlib import Path

ISOLATION = Path(__file__).with_name("isolation")


def stay_on_loopback():
    runpy.run_path(str(ISOLATION / "sitecustomize.py"))
    os.environ["PYTHONPATH"] = str(ISOLATION)
    for name in list(os.environ):
        if name.lower().endswith("_proxy"):
            del os.environ[name]
