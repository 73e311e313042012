"""A page's layout as columns of numbers, with sums over its boxes."""

from itertools import chain, pairwise
from string import digits
from typing import Any

import numpy as np
from numpy.typing import NDArray

from local_websearch_plugins.extractors.blocks import roles
from local_websearch_plugins.shared.webpage.layout import LINK, Layout

Column = NDArray[Any]

CAPITAL, DIGIT, STOP, COMMA, CURRENCY, SYMBOL, LETTER, SPACE, IDEOGRAPH = range(9)
_COUNTED_KINDS = LETTER
_WIDTH_OF = np.array([1] * SPACE + [0, 3], dtype=np.uint8)
"""Spaces add no length. A Chinese, Japanese or Korean character says as much as three letters."""
_SHORTEST_PROSE = 60
_SHORT_ASIDE = 500
_PIECE = 1 << 18


def _character_kinds() -> NDArray[np.uint8]:
    kinds = np.full(0x10000, LETTER, dtype=np.uint8)
    kinds[0x21:0x41] = kinds[0x5B:0x61] = kinds[0x7B:0xC0] = kinds[0x2020:0x2C00] = SYMBOL
    kinds[0x3040:0xA000] = kinds[0xAC00:0xD7B0] = IDEOGRAPH
    kinds[0x41:0x5B] = kinds[0xC0:0xDF] = kinds[0x400:0x430] = CAPITAL
    kinds[0x30:0x3A] = DIGIT
    for kind, characters in (
        (SPACE, " \t\n\r\f\xa0\u200b\u3000"),
        (STOP, ".!?。！？؟۔।"),
        (COMMA, ",;，、；،؛"),
        (CURRENCY, "$€£¥₹₺"),
    ):
        kinds[[ord(character) for character in characters]] = kind
    kinds.flags.writeable = False
    return kinds


_KIND_OF = _character_kinds()


def _kinds(text: str) -> NDArray[np.uint8]:
    """In pieces, since numpy widens each index to eight bytes."""
    pieces = (text[start : start + _PIECE] for start in range(0, len(text) + 1, _PIECE))
    codes = (np.frombuffer(piece.encode("utf-32-le"), dtype="<u4") for piece in pieces)
    return np.concatenate([_KIND_OF.take(piece, mode="clip") for piece in codes])


class Measures:
    """Attributes hold one value a block, unless they are named `box_…` or `run_…`."""

    def __init__(self, layout: Layout) -> None:
        self.box = np.asarray(layout.block_box)
        self.box_parent = np.asarray(layout.box_parent)
        self.box_start = np.asarray(layout.box_start)
        self.box_end = np.asarray(layout.box_end)
        self.run_style = np.asarray(layout.run_style)
        self._first_run = np.asarray(layout.block_edges)[:-1]
        self._measure_text(layout)
        self._read_labels(layout)
        self._leaps = [self.box_parent]  # Each box's parent, 2nd ancestor, 4th, 8th…
        while self._leaps[-1].any():
            self._leaps.append(self._leaps[-1][self._leaps[-1]])
        self.in_furniture = self.within(self._box_is_furniture())

    def _box_is_furniture(self) -> Column:
        """A wrapper of most of the page is not, whatever its name (`with-sidebar`)."""
        length = self.by_box(self.length)
        minor = self.by_box(self.prose) <= 0.6 * self.prose.sum()
        apart = self.box_is("aside", "footer") | self.box_has_role("named_consent", "named_overlay")
        minor |= apart & (length < _SHORT_ASIDE)
        is_callout = self.box_is("aside") & self.box_has_role("named_notice")
        named = self.box_has_role(*roles.FURNITURE)
        return np.asarray(named & minor & (length <= 0.9 * length[0]) & ~is_callout)

    def _measure_text(self, layout: Layout) -> None:
        whole = "".join(layout.run_text)
        run_edges = np.cumsum(np.fromiter(chain((0,), map(len, layout.run_text)), dtype=np.intp))
        edges = run_edges[layout.block_edges]
        kinds = _kinds(whole)
        widths = np.zeros(len(whole) + 1, dtype=np.int32)
        np.cumsum(_WIDTH_OF[kinds], dtype=np.int32, out=widths[1:])
        self.run_length = np.diff(widths[run_edges])
        counted = np.flatnonzero(kinds < _COUNTED_KINDS)
        block = np.repeat(np.arange(len(edges) - 1), np.diff(np.searchsorted(counted, edges)))
        cells = block * _COUNTED_KINDS + kinds[counted]
        counts = np.bincount(cells, minlength=len(self.box) * _COUNTED_KINDS).astype(np.int32)
        self.characters = counts.reshape(-1, _COUNTED_KINDS).T
        """How many of each counted kind."""
        self.length = self.by_block(self.run_length)
        self.linked = self.by_block(self.run_length * (self.run_style >= LINK))
        unlinked = self.length - self.linked
        self.prose = unlinked * (unlinked >= _SHORTEST_PROSE)
        runs = layout.run_text  # Joining a block of one run gives that run, and so costs no copy.
        self.text = [
            "".join(runs[start:end]).strip() for start, end in pairwise(layout.block_edges)
        ]
        self.last_character = _kinds("".join([text[-1:] or " " for text in self.text]))

    def _read_labels(self, layout: Layout) -> None:
        labels: dict[str, int] = {}
        looks: dict[tuple[str, str], int] = {}
        box_label, box_look = [], []
        for node, tag in zip(layout.box_node, layout.box_tag, strict=True):
            get = node.attributes.get
            classes = get("class") or ""
            name = (get("id") or "").rstrip(digits)  # Numbered boxes share one label.
            label = f"{classes} {name} {get('role') or ''} {get('itemprop') or ''}"
            box_label.append(labels.setdefault(label, len(labels)))
            box_look.append(looks.setdefault((tag, classes.partition(" ")[0]), len(looks)))
        self.box_look = np.array(box_look)
        """Equal for boxes with the same tag and first class."""
        self.box_has_class = np.array([bool(name) for _, name in looks])[self.box_look]
        paths: dict[tuple[int, int], int] = {}
        box_path = [0]
        for parent, look in zip(layout.box_parent[1:], box_look[1:], strict=True):
            box_path.append(paths.setdefault((box_path[parent], look), len(paths) + 1))
        self.box_path = np.array(box_path)
        """Equal for boxes that look alike, and whose ancestors do."""
        self._tags = {tag: number for number, tag in enumerate(set(layout.box_tag))}
        self._box_tag = np.array([self._tags[tag] for tag in layout.box_tag])
        self.box_roles = roles.of_labels(labels).take(box_label, axis=0)
        self.box_roles |= roles.of_tags(self._tags).take(self._box_tag, axis=0)
        self.box_roles[0] = False  # The body's classes describe the whole page.

    def box_is(self, *tags: str) -> Column:
        return np.array([tag in tags for tag in self._tags]).take(self._box_tag)

    def box_has_role(self, *names: str) -> Column:
        return np.asarray(self.box_roles[:, [roles.NAMES.index(n) for n in names]].any(axis=1))

    def box_holds(self, block: int) -> Column:
        return (self.box_start <= block) & (block < self.box_end)

    def by_block(self, of_runs: Column) -> Column:
        """Sum over the runs of each block."""
        return np.add.reduceat(of_runs, self._first_run, dtype=np.intp)

    def by_box(self, of_blocks: Column) -> Column:
        """Sum over the blocks in each box."""
        running = np.concatenate(([0], np.cumsum(of_blocks)))
        return np.asarray(running[self.box_end] - running[self.box_start])

    def inherit(self, combine: np.ufunc, of_boxes: Column) -> Column:
        """Combine each box's value with those of all its ancestors, in log(depth) steps."""
        for ancestor in self._leaps:
            inherited = of_boxes.take(ancestor, axis=0)
            of_boxes = combine(of_boxes, inherited, out=inherited)
        return of_boxes

    def within(self, box_chosen: Column) -> Column:
        """Whether each block is inside any of the chosen boxes."""
        count = len(self.box) + 1
        opened = np.bincount(self.box_start[box_chosen], minlength=count)
        return np.cumsum(opened - np.bincount(self.box_end[box_chosen], minlength=count))[:-1] > 0

    def nearest(self, box_chosen: Column) -> Column:
        """For each box, the innermost chosen one that is or holds it; 0 if there is none."""
        return self.inherit(np.maximum, np.arange(len(box_chosen)) * box_chosen)
