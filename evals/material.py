"""Finds the saved pages and data sets. They belong to others, so they stay outside the project."""

import gzip
import json
import os
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def data_folder():
    """`EVAL_DATA`; else `shared` beside the clone, if it has the pages; else `.eval-data` in it."""
    beside = ROOT.parent / "shared"
    usual = beside if (beside / "pages/wcxb").is_dir() else ROOT / ".eval-data"
    return Path(os.environ.get("EVAL_DATA") or usual)


def material(name):
    """A folder of data, such as `pages` or `queries`."""
    return _present(data_folder() / name)


def read(path):
    content = _present(path).read_bytes()
    return gzip.decompress(content) if path.suffix == ".gz" else content


def _present(path):
    if not path.exists():
        sys.exit(
            f"{path} is absent. `python -m evals.data` builds the data that is public "
            "(docs/data.md), and EVAL_DATA names another folder."
        )
    return path


def labelled_pages(collection):
    """The labels of `articles`, `wcxb` or `manuals`, each with its page's bytes under `html`."""
    folder = material("pages") / collection
    pages = json.loads(read(folder / "truth.json"))["pages"]
    return [{**page, "html": read(folder / "html" / f"{page['id']}.html.gz")} for page in pages]
