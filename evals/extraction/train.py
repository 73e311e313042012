"""Retrains the shipped model from the labelled pages: `python -m evals.extraction.train`."""

from dataclasses import asdict, dataclass
from importlib.resources import files
from urllib.parse import urlsplit

import numpy as np

from evals.extraction import network, trees
from evals.extraction.labels import label
from evals.material import labelled_pages
from local_websearch import Source
from local_websearch_plugins.html.main.features import describe, title_block
from local_websearch_plugins.html.main.measures import Measures
from local_websearch_plugins.html.main.model import FILE_NAME, Model
from local_websearch_plugins.html.main.selection import walk_without_menus
from local_websearch_plugins.html.page import read_page

COLLECTIONS = {"articles": 2.4, "wcxb": 1, "manuals": 1.5}
"""With the weight of a page in each. The articles and manuals are few, and their labels strict."""
UNDECLARED_SHARE = 0.3
"""Of blocks, those shown without metadata and URL: many pages have neither to go by."""


@dataclass(frozen=True)
class Example:
    """One page, as a row for each block that has words."""

    host: str
    names: list[str]
    rows: np.ndarray
    labels: np.ndarray
    weights: np.ndarray


def source_of(page):
    return Source(url=page["url"], body=page["html"], charset="utf-8")


def host_of(page):
    return (urlsplit(page["url"]).hostname or page["id"]).removeprefix("www.")


def example_of(page, importance):
    parsed = read_page(source_of(page))
    layout = walk_without_menus(parsed.elements)
    if not layout.block_box or not page["text"].strip():
        return None
    measures = Measures(layout, parsed.elements)
    labels, words = label(measures.text, page["text"])
    if not labels.any():
        return None
    title = title_block(measures, parsed.metadata.title)
    features = describe(measures, parsed.metadata, page["url"], title)
    rows = np.array([np.broadcast_to(v, len(words)) for v in features.values()], np.float32).T
    declared = [name.startswith("declared_") for name in features]
    blanked = np.random.default_rng(len(rows)).random(len(rows)) < UNDECLARED_SHARE
    rows[np.ix_(blanked, declared)] = 0
    weights = words**0.8  # A long block matters more to the score, but must not drown the rest.
    # Every page counts about alike, as in the score, where a mistake costs more on a short text.
    content = max(2 * (weights * labels).sum(), 0.2 * weights.sum())
    weights *= importance * 300 / (weights.sum() ** 0.7 * content**0.3)
    wordy = words > 0
    return Example(host_of(page), list(features), rows[wordy], labels[wordy], weights[wordy])


def examples():
    made = (
        example_of(page, importance)
        for collection, importance in COLLECTIONS.items()
        for page in labelled_pages(collection)
    )
    return [example for example in made if example]


def fit(examples, seed=0):
    rows, labels, weights = (
        np.concatenate([getattr(example, name) for example in examples])
        for name in ("rows", "labels", "weights")
    )
    parts = trees.fit(rows, labels, weights, seed), network.fit(rows, labels, weights, seed)
    return Model(np.array(examples[0].names), *parts)


def main():
    training = examples()
    model, path = fit(training), files("local_websearch_plugins.html.main") / FILE_NAME
    arrays = asdict(model.trees) | asdict(model.network)
    np.savez_compressed(path, feature_names=model.feature_names, **arrays)
    print(f"{len(training)} pages, {len(model.feature_names)} features: wrote {path}")


if __name__ == "__main__":
    main()
