"""Turns a page's expected text into a label for each of its blocks."""

import re
from collections import defaultdict

import numpy as np

WORD = re.compile(r"\w+")
SHORTEST_RUN = 4
"""Words. Fewer match by chance."""
COMMONEST_RUN = 50
"""Places tried for a run, so that a repetitive page is not quadratic."""
REACH = 6
"""Blocks: about one card of a list."""


def label(blocks, expected_text):
    """For each block: the share of its words that are in the expected text, and their number."""
    by_block = [WORD.findall(text.lower()) for text in blocks]
    sizes = np.array([len(words) for words in by_block])
    edges = np.concatenate(([0], np.cumsum(sizes)))
    words = [word for block in by_block for word in block]
    expected = WORD.findall(expected_text.lower())
    matched, used = np.zeros(len(words), bool), np.zeros(len(expected), bool)

    for size, here, there in sorted(_common_runs(words, expected), key=lambda run: -run[0]):
        free = ~matched[here : here + size] & ~used[there : there + size]
        if free.sum() >= SHORTEST_RUN:
            matched[here : here + size] |= free
            used[there : there + size] |= free

    running = np.concatenate(([0], np.cumsum(matched)))
    shares = (running[edges[1:]] - running[edges[:-1]]) / np.maximum(sizes, 1)
    _match_short_blocks(by_block, shares, expected, used)
    return shares, sizes


def _common_runs(words, expected):
    """Each longest stretch that the two share: its size, and its start in both."""
    starts = defaultdict(list)
    for there in range(len(expected) - SHORTEST_RUN + 1):
        starts[tuple(expected[there : there + SHORTEST_RUN])].append(there)
    for here in range(len(words) - SHORTEST_RUN + 1):
        for there in starts.get(tuple(words[here : here + SHORTEST_RUN]), ())[:COMMONEST_RUN]:
            if here and there and words[here - 1] == expected[there - 1]:
                continue
            size, most = SHORTEST_RUN, min(len(words) - here, len(expected) - there)
            while size < most and words[here + size] == expected[there + size]:
                size += 1
            yield size, here, there


def _match_short_blocks(by_block, shares, expected, used):
    """A block too short to hold a run counts if it is near a match and its words are left over."""
    places = defaultdict(list)
    for there in np.flatnonzero(~used):
        places[expected[there]].append(there)
    for order in (range(len(by_block)), reversed(range(len(by_block)))):
        for block in order:
            words = by_block[block]
            if not words or shares[block]:
                continue
            if shares[max(0, block - REACH) : block + REACH + 1].max() < 0.5:
                continue
            for there in places.get(words[0], ()):
                span = slice(there, there + len(words))
                if expected[span] == words and not used[span].any():
                    shares[block], used[span] = 1, True
                    break
