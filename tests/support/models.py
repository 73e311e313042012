"""The real models, from the user's own cache folder. Nothing here downloads."""

import asyncio
import os
import time
from contextlib import suppress
from dataclasses import replace

import psutil

from local_websearch.config.settings import ModelSettings, NetworkSettings, Variables
from local_websearch.models.service import LocalModels
from local_websearch.quoting import Quoting
from local_websearch.rerank import Rerankers
from local_websearch.supervision import Chain
from local_websearch.testing import build
from local_websearch_plugins.converters.bert import Bert
from local_websearch_plugins.quoting import Weighted
from local_websearch_plugins.rerankers.bm25 import Bm25
from local_websearch_plugins.rerankers.cross_encoder import CrossEncoder
from local_websearch_plugins.rerankers.embedding import Embedding

MODEL_CACHE_DIR = ModelSettings.read(Variables(os.environ)).cache_dir
NOT_INSTALLED = "the default models are not installed: run `local-websearch-mcp setup`"
RERANKERS = {plugin.name: plugin for plugin in (CrossEncoder, Embedding, Bm25)}


def local_models(**settings):
    """The default models, unless `settings` name others."""
    chosen = replace(ModelSettings(cache_dir=MODEL_CACHE_DIR), **settings)
    return LocalModels(chosen, NetworkSettings(), converters=[Bert], allow_download=False)


def models_installed() -> bool:
    models = local_models()
    return all(map(models.is_on_disk, models.roles))


def rerankers(models, *plugins):
    return Rerankers(Chain(build(plugin, models=models) for plugin in plugins))


def quoting(models, *plugins):
    """The built-in quoter, with these rerankers."""
    return Quoting(Chain([build(Weighted, models=models)]), rerankers(models, *plugins))


async def until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it did not come to pass"
        await asyncio.sleep(0.01)


def model_processes(parent=None):
    """The children that run or install a model."""
    found = []
    for child in psutil.Process(parent).children(recursive=True):
        with suppress(psutil.Error, IndexError):
            if child.cmdline()[-1].startswith("model "):
                found.append(child)
    return found
