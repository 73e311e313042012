"""`setup --extra`, with the real installers and a folder of wheels in place of an index."""

import ensurepip
import os
import shutil
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest

from tests.support.command import environment, run

ROOT = Path(__file__).parent.parent.parent
METADATA = """\
Metadata-Version: 2.4
Name: local-websearch-mcp
Version: 1.1.0
Requires-Dist: needed<2
Provides-Extra: demo
Requires-Dist: wanted>=1; extra == 'demo'
Requires-Dist: elsewhere; (sys_platform == 'plan9') and extra == 'demo'
Provides-Extra: greedy
Requires-Dist: greedy; extra == 'greedy'
"""


def wheel(folder, name, version, requires=""):
    about = f"{name}-{version}.dist-info"
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as file:
        file.writestr(
            f"{about}/METADATA",
            f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{requires}",
        )
        file.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        file.writestr(f"{about}/RECORD", "")


class Installation:
    """An environment that borrows this one's code, and has metadata of its own and no installer."""

    def __init__(self, folder):
        self.folder = folder
        venv.create(folder / ".venv", symlinks=True)
        [self.packages] = folder.glob(".venv/lib/*/site-packages")
        about = self.packages / "local_websearch_mcp-1.1.0.dist-info"
        about.mkdir()
        (about / "METADATA").write_text(METADATA)
        shutil.copy(
            next(
                Path(sysconfig.get_path("purelib")).glob("local_websearch_mcp-*/entry_points.txt")
            ),
            about,
        )
        wheels = folder / "wheels"
        wheels.mkdir()
        for name in ("needed", "wanted", "local_websearch_mcp"):
            wheel(wheels, name, "1.9")
        wheel(wheels, "needed", "2.0")
        wheel(wheels, "greedy", "1.0", "Requires-Dist: needed>=2\n")
        (folder / "uv.toml").write_text(f"no-index = true\nfind-links = ['{wheels}']\n")
        self.variables = {
            "PATH": "",
            "ENABLE_BROWSER": "false",
            "PIP_NO_INDEX": "1",
            "PIP_FIND_LINKS": wheels,
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
            "UV_CONFIG_FILE": folder / "uv.toml",
        }

    def give(self, installer, require):
        if installer == "pip":
            bundled = next(Path(ensurepip.__file__).parent.glob("_bundled/pip-*.whl"), None)
            require(bundled, "this Python has no pip of its own")
            (self.packages / "pip.pth").write_text(str(bundled))
            return
        uv = shutil.which(os.environ.get("UV", "uv")) or shutil.which("uv", path=ROOT / ".uv/bin")
        require(uv, "uv is not installed")
        if installer == "uv on PATH":
            self.variables["PATH"] = Path(uv).parent
        else:
            (self.folder / ".uv/bin").mkdir(parents=True)
            (self.folder / ".uv/bin/uv").symlink_to(uv)

    def setup(self, *arguments):
        # The code is borrowed inside the process, so that the installer does not see it.
        start = (
            f"import sys; sys.path += {sys.path!r}; import local_websearch.__main__ as m; m.main()"
        )
        env = environment(self.folder, **self.variables)
        return run(
            "-c", start, "setup", *arguments, env=env, command=self.folder / ".venv/bin/python"
        )

    def installed(self):
        return sorted(path.stem for path in self.packages.glob("*.dist-info"))


@pytest.fixture
def installation(tmp_path):
    return Installation(tmp_path)


@pytest.mark.parametrize("installer", ["pip", "uv on PATH", "the clone's uv"])
def test_an_extra_is_added_without_asking_for_our_own_name(installation, installer, require):
    installation.give(installer, require)
    done = installation.setup("--extra", "demo")
    assert (done.returncode, done.stdout.splitlines()[0]) == (0, "ok    extra demo"), done.stderr
    assert installation.installed() == ["local_websearch_mcp-1.1.0", "needed-1.9", "wanted-1.9"]


def test_an_extra_cannot_move_what_the_server_needs(installation, require):
    installation.give("uv on PATH", require)
    done = installation.setup("--extra", "greedy")
    assert done.returncode == 1
    assert done.stdout.startswith("fail  extra greedy: greedy could not be installed into")
    assert "needed>=2" in done.stderr
    assert installation.installed() == ["local_websearch_mcp-1.1.0"]


def test_with_no_installer_it_says_what_to_install(installation):
    done = installation.setup("--extra", "demo")
    assert done.returncode == 1
    assert "put uv on PATH, or install 'wanted>=1'" in done.stdout


def test_an_unknown_extra_lists_the_known_ones(installation):
    done = installation.setup("--extra", "demo", "--extra", "dmeo")
    assert (done.returncode, done.stdout) == (2, "")
    assert "there is no extra 'dmeo'; choose from demo, greedy" in done.stderr
