"""JSON and YAML: where their values lie in the text, and the API descriptions written in them."""

from collections.abc import Iterable
from json import dumps

Path = tuple[str | int, ...]
"""The keys and indices that lead to a value."""


def pointer_of(path: Iterable[str | int]) -> str:
    """Writes a path as a JSON Pointer, which is how a fragment names a value."""
    return "".join("/" + str(key).replace("~", "~0").replace("/", "~1") for key in path)


def steps_of(pointer: str) -> list[str]:
    """Reads a JSON Pointer."""
    return [step.replace("~1", "/").replace("~0", "~") for step in pointer.split("/")[1:]]


def label_of(path: Path) -> str:
    """Writes a path as JSONPath, such as `$.items[3]`, which is easier to read in an outline."""
    steps = (
        f".{key}"
        if isinstance(key, str) and key.isidentifier()
        else f"[{dumps(key, ensure_ascii=False)}]"
        for key in path
    )
    return "$" + "".join(steps)
