"""The data sets that have a public source, and how one is put in its place."""

import tempfile
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from evals.data import documents, manuals, pages, queries


@dataclass(frozen=True)
class DataSet:
    make: Callable
    """Takes the sources, the set's table in samples.toml, and a place for each of `paths`."""
    paths: tuple[str, ...]
    measured: str
    """The fingerprint of the copy that docs/figures.md was measured on."""


SETS = {
    "articles": DataSet(pages.articles, ("pages/articles",), "18e740e40cb6"),
    "wcxb": DataSet(pages.wcxb, ("pages/wcxb",), "c32324e53a36"),
    "manuals": DataSet(manuals.labelled_manuals, ("pages/manuals",), "be8841f8baae"),
    "question-pages": DataSet(manuals.question_pages, ("questions/pages.tar.xz",), "acd1e6b2f737"),
    "xquad": DataSet(
        queries.xquad,
        tuple(f"queries/xquad-{language}.jsonl.gz" for language in queries.LANGUAGES),
        "d443d299d210",
    ),
    "noveleval": DataSet(queries.noveleval, ("queries/noveleval.jsonl.gz",), "ce78385d608e"),
    "scifact": DataSet(
        queries.scifact,
        ("library/scifact-corpus.jsonl.gz", "library/scifact-queries.jsonl"),
        "c741af433d57",
    ),
    "pdf": DataSet(documents.pdfs, ("documents/pdf",), "37cf25b018ab"),
}


def sample_of(name):
    tables = tomllib.loads(Path(__file__).with_name("samples.toml").read_text("utf-8"))
    return {key: names.split() for key, names in tables.get(name, {}).items()}


def build(name, folder, sources, sample):
    """Returns the set's paths. What is there stays, and a failure leaves no part of a set."""
    paths = [folder / path for path in SETS[name].paths]
    if not all(path.exists() for path in paths):
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            made = [Path(scratch, path.name) for path in paths]
            SETS[name].make(sources, sample, *made)
            for draft, path in zip(made, paths, strict=True):
                if not path.exists():
                    path.parent.mkdir(exist_ok=True)
                    draft.rename(path)
    return paths
