import tomllib
from pathlib import Path


def test_a_new_major_version_of_a_dependency_cannot_break_a_fresh_install():
    project = tomllib.loads((Path(__file__).parent.parent / "pyproject.toml").read_text("utf-8"))
    unbounded = [each for each in project["project"]["dependencies"] if "<" not in each]
    # Its versions are dates, and a bound would hold back certificate authorities.
    assert unbounded == ["certifi>=2026"]
