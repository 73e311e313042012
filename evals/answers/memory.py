"""Keeps extracted pages and the models' outputs between runs, in the folder for temporary files."""

import hashlib
import pickle
import sqlite3
from functools import cache

import numpy as np

from evals.answers.questions import CACHE, media_type, page_bytes
from evals.material import ROOT
from local_websearch import Document, Source
from local_websearch.fetch.in_worker import finish
from local_websearch.testing import build
from local_websearch_plugins.extractors.blocks import Blocks
from local_websearch_plugins.extractors.pdf import Pdf

PLUGINS = ROOT / "plugins/local_websearch_plugins"


@cache
def _database():
    CACHE.mkdir(exist_ok=True)
    db = sqlite3.connect(CACHE / "memory.db", isolation_level=None, timeout=60)
    db.executescript(
        "pragma synchronous = off; create table if not exists kept (key primary key, value)"
    )
    return db


def recall(key):
    row = _database().execute("select value from kept where key = ?", (key,)).fetchone()
    return pickle.loads(row[0]) if row else None


def keep(key, value):
    _database().execute("replace into kept values (?, ?)", (key, pickle.dumps(value)))
    return value


@cache
def _version(folder):
    code = sorted(path for path in (PLUGINS / folder).rglob("*") if path.suffix in (".py", ".npz"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in code)).hexdigest()


@cache
def document(page):
    """Extract a page as a fetch would, unless the same code has done so before."""
    reader, folder = (Pdf, "pdf") if page.endswith(".pdf") else (Blocks, "html")
    if kept := recall(key := f"{_version(folder)} {page}"):
        return kept
    url, kind = f"http://pages.example/{page}", media_type(page).partition(";")[0]
    source = Source(url=url, body=page_bytes(page), media_type=kind, charset="utf-8")
    return keep(key, finish(build(reader).extract(source) or Document(content="")).document)


class RememberingModels:
    """The real models, each of which reads a text only once."""

    def __init__(self, models):
        self._models = models
        self._names = {role: each["name"] for role, each in models.states().items()}

    def __getattr__(self, name):
        return getattr(self._models, name)

    async def cross_encode(self, query, texts):
        prefix = f"{self._names['cross_encoder']}\n{query}"
        return await _remembered(prefix, texts, lambda new: self._models.cross_encode(query, new))

    async def embed_passages(self, texts):
        prefix = self._names["library_embedder"]
        return np.array(await _remembered(prefix, texts, self._models.embed_passages))


async def _remembered(prefix, texts, compute):
    if new := [text for text in texts if recall(f"{prefix}\n{text}") is None]:
        for text, value in zip(new, await compute(new), strict=True):
            keep(f"{prefix}\n{text}", value)
    return [recall(f"{prefix}\n{text}") for text in texts]
