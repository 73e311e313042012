"""Installs packages into a new environment, as a user would."""

import subprocess
import venv


def install(folder, *requirements):
    """With pip, and so without the lock file or its date. Returns the folder of commands."""
    venv.create(folder, with_pip=True)
    pip = [folder / "bin" / "python", "-m", "pip", "install", "--quiet"]
    subprocess.run([*pip, *map(str, requirements)], check=True, cwd=folder)
    return folder / "bin"
