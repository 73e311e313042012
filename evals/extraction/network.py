"""Trains the extraction model's neural network."""

import numpy as np

from local_websearch_plugins.html.main.model import Network, compressed

# Chosen by cross-validation on three fifths of the hosts, over three seeds. More units, layers or
# steps score within a change of seed. With less dropout or decay it learns the pages by heart.
UNITS, STEPS, BATCH = 64, 1_200, 512
LEARNING_RATE, WARM_UP_STEPS, DECAY, DROPOUT = 0.003, 100, 0.3, 0.25
DEVIATIONS = 4
"""How far from its mean a feature counts."""
LEAST_DEVIATION = 0.05
"""Added to each feature's own, so that a rare flag does not outweigh the rest."""


def fit(rows, labels, weights, seed):
    rows, labels = compressed(rows), labels.astype(np.float32)
    mean, deviation = rows.mean(axis=0), rows.std(axis=0) + LEAST_DEVIATION
    standard = np.clip((rows - mean) / deviation, -DEVIATIONS, DEVIATIONS)
    first, biases, second, bias = _descend(standard, labels, weights, np.random.default_rng(seed))
    return Network(
        lowest=mean - DEVIATIONS * deviation,
        highest=mean + DEVIATIONS * deviation,
        # The first layer takes over the standardising, which spares every page two steps.
        hidden_weights=first / deviation[:, None],
        hidden_biases=biases - (mean / deviation) @ first,
        output_weights=second,
        output_bias=bias,
    )


def _descend(rows, labels, weights, random):
    """Minimise the cross-entropy with AdamW, on batches that are drawn by weight."""
    first, second = (
        (random.uniform(-1, 1, shape) / shape[0] ** 0.5).astype(np.float32)
        for shape in ((rows.shape[1], UNITS), (UNITS,))
    )
    biases, bias = np.zeros(UNITS, np.float32), np.zeros(1, np.float32)
    parameters = first, biases, second, bias
    moments = [(np.zeros_like(each), np.zeros_like(each)) for each in parameters]
    batches = random.choice(len(rows), (STEPS, BATCH), p=weights / weights.sum())
    for step, batch in enumerate(batches, 1):
        is_shown = random.random((BATCH, rows.shape[1]), np.float32) > DROPOUT
        shown = rows[batch] * is_shown / (1 - DROPOUT)
        hidden = np.maximum(shown @ first + biases, 0)
        error = (1 / (1 + np.exp(-(hidden @ second + bias))) - labels[batch]) / BATCH
        inner = np.outer(error, second) * (hidden > 0)
        gradients = shown.T @ inner, inner.sum(axis=0), hidden.T @ error, error.sum()
        rate = LEARNING_RATE * min(step / WARM_UP_STEPS, 1) * (1 - step / STEPS)
        for parameter, gradient, (mean, square) in zip(parameters, gradients, moments, strict=True):
            mean[:] += 0.1 * (gradient - mean)
            square[:] += 0.01 * (gradient**2 - square)
            parameter[:] -= rate * (mean / (np.sqrt(square) + 1e-8) + DECAY * parameter)
    return parameters
