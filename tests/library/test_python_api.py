"""A Python package's API is found under the names that its users write."""

import pytest

from local_websearch import Step
from local_websearch_plugins.sources.project import python
from local_websearch_plugins.sources.project.python_api import PythonApi
from tests.library.test_sources import write

BASE = '''
class Base:
    """Floats."""
    def __init__(self, port=80): ...
    def close(self):
        """Hang up."""
'''


def entries(root, files):
    """Read the package `sea`, and return its entries by each name that finds them."""
    write(root, files)
    api, found = PythonApi(root, [each for each in files if each.startswith("sea/")]), {}
    for entry in (each for _, _, listed in api.modules() for each in listed):
        for each in (entry, *entry.members):
            for spelling in each.spellings:
                found.setdefault(spelling, each)
    return found


@pytest.mark.parametrize(
    "code",
    [
        "from other import __all__ as __all__",
        "from other import __all__",
        "from other import __all__ as theirs\n__all__ = [*theirs]",
        "import other\n__all__ = ['x'] + other.__all__",
        "import other as o\n__all__ = []\n__all__.extend(o.__all__)",
    ],
)
def test_a_module_takes_over_the_list_of_another_distribution(tmp_path, code):
    files = {
        "sea/__init__.py": f"from other import *\n{code}",
        "other/__init__.py": "from ._b import Base\n__all__ = ['Base']\ndef unlisted(): ...",
        "other/_b.py": BASE,
    }
    found = entries(tmp_path, files)
    assert (found["sea.Base.close"].doc, "sea.unlisted" in found) == ("Hang up.", False)


@pytest.mark.parametrize(
    "code",
    [
        "import other.b\nBoat = other.b.Base",
        "import other.b as b\nBoat = b.Base",
        "from other import b\nBoat = b.Base",
        "from other.b import Base\nBoat = Base",
        "from . import _b\nclass Boat(_b.Base): ...",
        "import sea._b\nclass Boat(sea._b.Base[int]): ...",
        "from ._b import Base as _B\nclass Raft(_B): ...\nclass Boat(_B): ...",
    ],
)
def test_an_alias_or_a_base_is_followed(tmp_path, code):
    files = {"sea/__init__.py": code, "sea/_b.py": BASE, "other/__init__.py": ""}
    found = entries(tmp_path, files | {"other/b.py": BASE})
    assert "Boat(port=80)" in found["sea.Boat"].signature
    assert found["sea.Boat.close"].doc == "Hang up."


def test_an_inherited_member_finds_the_entry_of_the_base_that_python_would_use(tmp_path):
    code = (
        f"{BASE}\nclass Left(Base): ...\nclass Right(Base):\n    def close(self): ...\n"
        "class Both(Left, Right): ...\nclass Loop(Loop): ...\n"
    )
    many = "".join(f"class Heir{n}(Base): ...\n" for n in range(500))
    found = entries(tmp_path, {"sea/__init__.py": code + many})
    assert found["Left.close"].name == found["sea.Left.close"].name == "sea.Base.close"
    assert found["Both.close"].name == "sea.Right.close"
    assert found["sea.Left"].members == []
    assert len(found["Base.close"].spellings) < 100


def test_compiled_modules_without_stubs_are_named(tmp_path):
    names = (
        "__init__.py tree.cpython-312-x86_64-linux-gnu.so win.pyd typed.abi3.so typed.pyi "
        "_inner.abi3.so libz.so"
    )
    files = {f"sea/{name}": "A = 1" for name in names.split()}
    write(
        tmp_path / ".venv/Lib/site-packages", files | {"sea-1.dist-info/RECORD": "\n".join(files)}
    )
    notes = [e.cause for e in python.installed(tmp_path, "sea").read().items if isinstance(e, Step)]
    assert notes == ["not read, being compiled without stubs: sea.tree, sea.win"]


@pytest.mark.parametrize(
    "compiled",
    [
        "b==1\n    # via -r requirements-dev.in\nc==1\n    # via b",
        "b==1 \\\n  --hash=sha256:0\n  # via\n  #   -r dev.in\n  #   c\nc==1\n  # via b",
        "b==1\n  # via -r dev.in\nc==1\n  # via\n  #   -c pins.txt\n  #   b",
        "b==1  # via c, -r dev.in\nc==1  # via b",
        "b==1\nc==1  # via b",
        "b==1\n    # via shop (pyproject.toml)\nc==1\n    # via b",
        "b==1\n    # via -r dev.in\nd==1\n    # via\n    #   -r requirements.txt\n    #   a",
    ],
)
def test_a_compiled_list_gives_its_direct_dependencies(tmp_path, compiled):
    main = "a==1\n    # via -r requirements.in\nd==1\n    # via a"
    write(tmp_path, {"requirements.txt": main, "requirements-dev.txt": compiled})
    assert python.declared(tmp_path) == ["a", "b"]


def test_a_compiled_list_that_marks_none_as_direct_gives_all(tmp_path):
    write(tmp_path, {"requirements.txt": "a==1\n    # via shop\nb==1\n    # via a"})
    assert python.declared(tmp_path) == ["a", "b"]
