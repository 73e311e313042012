"""Installs plugins as another distribution would, in a folder to put on PYTHONPATH."""

import os
import textwrap


def install_plugins(folder, **modules):
    """Each keyword is an entry point and its source. Returns the value for PYTHONPATH."""
    about = folder / "packages" / "third_party-2.0.dist-info"
    about.mkdir(parents=True)
    (about / "METADATA").write_text("Metadata-Version: 2.1\nName: third-party\nVersion: 2.0\n")
    entry_points = "".join(f"{name} = plugin_{name}\n" for name in modules)
    (about / "entry_points.txt").write_text(f"[local_websearch]\n{entry_points}")
    for name, source in modules.items():
        code = f"from local_websearch import *\n{textwrap.dedent(source)}"
        (about.parent / f"plugin_{name}.py").write_text(code)
    return os.pathsep.join([os.environ["PYTHONPATH"], str(about.parent)])
