"""Finds the saved pages and data sets. They belong to others, so they stay outside the project."""

import gzip
import json
import os
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def material(name):
    """The folder `pages`, `serp` or `queries`, under `EVAL_DATA` or else `../shared`."""
    folder = Path(os.environ.get("EVAL_DATA", ROOT.parent / "shared")) / name
    if not folder.is_dir():
        sys.exit(f"{folder} is absent. Set EVAL_DATA to the folder that holds {name}/.")
    return folder


def read(path):
    return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()


def labelled_pages(collection):
    """The labels of `articles`, `wcxb` or `manuals`, each with its page's bytes under `html`."""
    folder = material("pages") / collection
    pages = json.loads(read(folder / "truth.json"))["pages"]
    return [{**page, "html": read(folder / "html" / f"{page['id']}.html.gz")} for page in pages]
