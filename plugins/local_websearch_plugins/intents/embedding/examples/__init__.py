"""Model-written and model-labelled queries: a file an intent, a query a line."""

from importlib.resources import files


def load_examples() -> dict[str, str]:
    """Each query's intent."""
    return {
        query: file.name.removesuffix(".txt")
        for file in sorted(files(__name__).iterdir(), key=lambda file: file.name)
        if file.name.endswith(".txt")
        for query in file.read_text(encoding="utf-8").splitlines()
    }


def as_embedded(query: str) -> str:
    """In lower case: an embedder takes a query in capitals for a different one."""
    return query.replace("İ", "i").lower()
