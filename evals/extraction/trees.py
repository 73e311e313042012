"""Trains the extraction model's boosted trees, with LightGBM."""

import lightgbm
import numpy as np

from local_websearch_plugins.html.main.model import LEAVES, Trees

TREES = 100
# Chosen by cross-validation over three seeds. Twice the trees, leaves or bins score within a change
# of seed, and cost time on every page.
PARAMETERS = {
    "objective": "cross_entropy",
    "num_leaves": LEAVES,
    "max_depth": 5,
    "learning_rate": 0.15,
    "max_bin": 15,
    "feature_fraction": 0.2,
    "lambda_l2": 30,
    "min_data_in_leaf": 60,
    "num_threads": 1,
    "deterministic": True,
    "force_col_wise": True,
    "verbose": -1,
}


def fit(rows, labels, weights, seed):
    data = lightgbm.Dataset(rows, labels, weight=weights)
    return _laid_out(lightgbm.train(PARAMETERS | {"seed": seed}, data, TREES))


def _laid_out(booster):
    """Lay LightGBM's trees out as `Trees` runs them."""
    trees = [list(_leaves(tree["tree_structure"])) for tree in booster.dump_model()["tree_info"]]
    tests = sorted({test for tree in trees for path, _ in tree for test, _ in path})
    number = {test: n for n, test in enumerate(tests)}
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
    return Trees(
        test_feature=np.array([feature for feature, _ in tests], np.int16),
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
