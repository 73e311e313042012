"""Retrains the shipped model from the labelled pages: `python -m evals.extraction.train`."""

from dataclasses import asdict, dataclass
from importlib.resources import files
from urllib.parse import urlsplit

import lightgbm
import numpy as np

from evals.extraction.labels import label
from evals.material import labelled_pages
from local_websearch import Source
from local_websearch_plugins.html.main.features import describe, title_block
from local_websearch_plugins.html.main.measures import Measures
from local_websearch_plugins.html.main.model import FILE_NAME, LEAVES, Model
from local_websearch_plugins.html.main.selection import walk_without_menus
from local_websearch_plugins.html.page import read_page

COLLECTIONS = {"articles": 2.4, "wcxb": 1, "manuals": 1.5}
"""With the weight of a page in each. The articles and manuals are few, and their labels strict."""
TREES = 100
# Chosen by cross-validation over three seeds. Twice the trees, leaves or bins score within a change
# of seed, and cost time on every page.
PARAMETERS = {
    "objective": "cross_entropy",
    "num_leaves": LEAVES,
    "max_depth": 7,
    "learning_rate": 0.12,
    "max_bin": 15,
    "feature_fraction": 0.2,
    "lambda_l2": 30,
    "min_data_in_leaf": 60,
    "num_threads": 1,
    "deterministic": True,
    "force_col_wise": True,
    "verbose": -1,
}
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


def fit(examples):
    data = lightgbm.Dataset(
        np.concatenate([example.rows for example in examples]),
        np.concatenate([example.labels for example in examples]),
        weight=np.concatenate([example.weights for example in examples]),
    )
    return model_of(lightgbm.train(PARAMETERS, data, TREES), examples[0].names)


def model_of(booster, names):
    """Lay LightGBM's trees out as `Model` runs them."""
    trees = [list(_leaves(tree["tree_structure"])) for tree in booster.dump_model()["tree_info"]]
    tests = sorted({test for tree in trees for path, _ in tree for test, _ in path})
    number = {test: n for n, test in enumerate(tests)}
    used = sorted({feature for feature, _ in tests})
    depth = max(len(path) for tree in trees for path, _ in tree)
    paths = np.zeros((depth, LEAVES, len(trees)), np.int16)
    paths[0] = len(tests)  # No block reaches a spare leaf: it needs both answers to test 0.
    values = np.zeros((len(trees), LEAVES), np.float32)
    for t, tree in enumerate(trees):
        for leaf, (path, value) in enumerate(tree):
            steps = [number[test] + (0 if above else len(tests)) for test, above in path]
            paths[:, leaf, t] = steps + steps[-1:] * (depth - len(steps))
            values[t, leaf] = value
    exact = np.array([threshold for _, threshold in tests])
    rounded = exact.astype(np.float32)
    return Model(
        feature_names=np.array([names[feature] for feature in used]),
        test_feature=np.array([used.index(feature) for feature, _ in tests], np.int16),
        # Rounded down, a threshold parts float32 values exactly as it did in training.
        test_threshold=np.where(rounded > exact, np.nextafter(rounded, -np.inf), rounded),
        paths=paths,
        leaf_values=values,
    )


def _leaves(node, path=()):
    if "leaf_value" in node:
        yield path, node["leaf_value"]
        return
    test = (node["split_feature"], node["threshold"])
    yield from _leaves(node["left_child"], (*path, (test, False)))
    yield from _leaves(node["right_child"], (*path, (test, True)))


def main():
    training = examples()
    model, path = fit(training), files("local_websearch_plugins.html.main") / FILE_NAME
    np.savez_compressed(path, **asdict(model))
    print(f"{len(training)} pages, {len(model.feature_names)} features: wrote {path}")


if __name__ == "__main__":
    main()
