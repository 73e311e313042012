"""A page's layout as columns of numbers, with sums over its boxes.

The shares that mark a box as furniture or as prose were chosen on the labelled pages.
"""

from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from string import digits
from typing import Any

import numpy as np
from numpy.typing import NDArray

from local_websearch_plugins.extractors.blocks import roles
from local_websearch_plugins.shared.webpage.elements import Elements
from local_websearch_plugins.shared.webpage.layout import IMAGE, LINK, Layout
from local_websearch_plugins.shared.webpage.tags import BLOCK_LEVEL, HEADINGS

Column = NDArray[Any]
Named = Iterator[tuple[str, Column | float]]
"""Features by name: one value for each block, or one for them all."""

STOP, CURRENCY, LETTER, SPACE, IDEOGRAPH = range(5)
_COUNTED_KINDS = LETTER
_WIDTH_OF = np.array([1] * SPACE + [0, 3], dtype=np.uint8)
"""Spaces add no length. A Chinese, Japanese or Korean character says as much as three letters."""
_TAG_BITS = {tag: 1 << number for number, tag in enumerate(sorted(BLOCK_LEVEL))}
_SHORTEST_PROSE = 60
"""About a dozen words: a sentence, where anything shorter may be a label."""
_SHORT_ASIDE = 500
"""A paragraph. An aside or a dialog that short is never the content, though it be all the prose."""
_FEW_BOXES = 16
"""Up to about this many, marking each box's blocks is quicker than counting over the page."""
_PIECE = 1 << 18
"""Characters: two megabytes of indices at a time."""


def _character_kinds() -> NDArray[np.uint8]:
    kinds = np.full(0x10000, LETTER, dtype=np.uint8)
    kinds[0x3040:0xA000] = kinds[0xAC00:0xD7B0] = IDEOGRAPH
    for kind, characters in (
        (SPACE, " \t\n\r\f\xa0\u200b\u3000"),
        (STOP, ".!?。！？؟۔।"),
        (CURRENCY, "$€£¥₹₺"),
    ):
        kinds[[ord(character) for character in characters]] = kind
    kinds.flags.writeable = False
    return kinds


_KIND_OF = _character_kinds()


def share(part: Column, whole: Column | float) -> Column:
    found: Column = part / np.maximum(whole, 1)
    return found


def _kinds(text: str) -> NDArray[np.uint8]:
    """In pieces, since numpy widens each index to eight bytes."""
    pieces = (text[start : start + _PIECE] for start in range(0, len(text) + 1, _PIECE))
    codes = (np.frombuffer(piece.encode("utf-32-le"), dtype="<u4") for piece in pieces)
    return np.concatenate([_KIND_OF.take(piece, mode="clip") for piece in codes])


@cache
def _tag_mask(tags: tuple[str, ...]) -> np.int64:
    return np.int64(sum(_TAG_BITS[tag] for tag in tags))


def _other_roles(layout: Layout, elements: Elements) -> Column:
    """What each box's id, role and itemprop say."""
    declared: dict[int, int] = {}
    for attribute in ("role", "itemprop"):
        for value, nodes in elements.by_value(attribute).items():
            for node in nodes if (bits := roles.of_label(value)) else ():
                declared[node.mem_id] = declared.get(node.mem_id, 0) | bits
    # Numbered boxes share one label.
    found = [roles.of_label(name.rstrip(digits)) if name else 0 for name in layout.box_id]
    if declared:
        pairs = zip(layout.box_node, found, strict=True)
        found = [declared.get(node.mem_id, 0) | bits for node, bits in pairs]
    return np.array(found, dtype=np.uint64)


class Measures:
    """Attributes hold one value a block, unless they are named `box_…` or `run_…`."""

    def __init__(self, layout: Layout, elements: Elements) -> None:
        self.box = np.asarray(layout.block_box)
        self.box_parent = np.asarray(layout.box_parent)
        self.box_start = np.asarray(layout.box_start)
        self.box_end = np.asarray(layout.box_end)
        self._starts, self._ends = layout.box_start, layout.box_end
        self.run_style = np.asarray(layout.run_style)
        self._first_run = np.asarray(layout.block_edges)[:-1]
        self._measure_text(layout)
        self._read_labels(layout, elements)
        self._leaps = [self.box_parent]  # Each box's parent, 2nd ancestor, 4th, 8th…
        while self._leaps[-1].any():
            self._leaps.append(self._leaps[-1][self._leaps[-1]])
        self.position = np.arange(len(self.box))
        self.is_heading = self.is_in(*HEADINGS)
        self.images = self.by_block(self.run_style & IMAGE > 0)
        self.path = self.box_path[self.box]
        self.box_length, self.box_linked = self.by_box(self.length), self.by_box(self.linked)
        self.box_prose = self.by_box(self.prose)
        self.box_roles[self._box_is_own_prose()] &= ~roles.mask(*roles.ALSO_SUBJECTS)
        self.in_furniture = self.within(self._box_is_furniture())

    def _box_is_own_prose(self) -> Column:
        """Paragraphs with few links, inside the article, though named `related` or `sidebar`."""
        named = self.box_has_role(*roles.ALSO_SUBJECTS) & ~self.box_has_role(*roles.NEVER_PROSE)
        if not (named := named & (self.box_prose > 0)).any():
            return named
        is_sentence = self.is_in("p") & (self.last_character == STOP)
        named &= self.by_box(self.length * is_sentence) > 0.6 * self.box_length
        named &= self.box_linked < 0.3 * self.box_length
        if named.any():
            named &= self.within(self.box_is("article", "main"))[self.box_start]
            is_teaser = self.is_heading & (self.linked > 0)
            named &= (self.by_box(is_teaser) == 0) & ~self.box_is("aside", "footer", "nav")
        return named

    def _box_is_furniture(self) -> Column:
        """A wrapper of most of the page is not, whatever its name (`with-sidebar`)."""
        length = self.box_length
        minor = self.box_prose <= 0.6 * self.prose.sum()
        apart = self.box_is("aside", "footer") | self.box_has_role("named_consent", "named_overlay")
        minor |= apart & (length < _SHORT_ASIDE)
        is_callout = self.box_is("aside") & self.box_has_role("named_notice")
        named = self.box_has_role(*roles.FURNITURE)
        return np.asarray(named & minor & (length <= 0.9 * length[0]) & ~is_callout)

    def _measure_text(self, layout: Layout) -> None:
        whole = "".join(layout.run_text)
        run_edges = np.array([0, *map(len, layout.run_text)]).cumsum()
        edges = run_edges[layout.block_edges]
        kinds = _kinds(whole)
        widths = np.zeros(len(whole) + 1, dtype=np.int32)
        np.cumsum(_WIDTH_OF.take(kinds), dtype=np.int32, out=widths[1:])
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
        self.text = [whole[start:end].strip() for start, end in pairwise(edges.tolist())]
        self.last_character = _kinds("".join([text[-1:] or " " for text in self.text]))

    def _read_labels(self, layout: Layout, elements: Elements) -> None:
        known = elements.box_classes.get
        classes = [known(node.mem_id, "") for node in layout.box_node]
        labels: dict[tuple[str, str], int] = {}  # Most boxes share their tag and class with others.
        pairs = zip(layout.box_tag, classes, strict=True)
        label = np.array([labels.setdefault(pair, len(labels)) for pair in pairs])
        looks: dict[tuple[str, str], int] = {}
        look = [looks.setdefault((tag, c.partition(" ")[0]), len(looks)) for tag, c in labels]
        self.box_look = np.array(look)[label]
        """Equal for boxes with the same tag and first class."""
        self.box_has_class = np.array([bool(name) for _, name in labels])[label]
        self.classed_looks = sum(bool(name) for _, name in looks)
        paths: dict[int, int] = {}
        box_path, step = [0], len(looks)
        for parent, own in zip(layout.box_parent[1:], self.box_look[1:].tolist(), strict=True):
            box_path.append(paths.setdefault(box_path[parent] * step + own, len(paths) + 1))
        self.box_path = np.array(box_path)
        """Equal for boxes that look alike, and whose ancestors do."""
        self._box_tag = np.array([_TAG_BITS[tag] for tag, _ in labels])[label]
        self._block_tag = self._box_tag[self.box]
        bits = [roles.of_tag(tag) | roles.of_label(names) for tag, names in labels]
        self.box_roles = np.array(bits, dtype=np.uint64)[label] | _other_roles(layout, elements)
        self.box_roles[0] = 0  # The body's classes describe the whole page.

    def box_is(self, *tags: str) -> Column:
        found: Column = (self._box_tag & _tag_mask(tags)).astype(bool)
        return found

    def is_in(self, *tags: str) -> Column:
        """Whether each block's own box has one of these tags."""
        found: Column = (self._block_tag & _tag_mask(tags)).astype(bool)
        return found

    def box_has_role(self, *names: str) -> Column:
        found: Column = (self.box_roles & roles.mask(*names)).astype(bool)
        return found

    def box_holds(self, block: int) -> Column:
        return (self.box_start <= block) & (block < self.box_end)

    def by_block(self, of_runs: Column) -> Column:
        """Sum over the runs of each block."""
        return np.add.reduceat(of_runs, self._first_run, dtype=np.intp)

    def by_box(self, of_blocks: Column) -> Column:
        """Sum over the blocks in each box."""
        running = np.zeros(len(of_blocks) + 1, dtype=np.result_type(of_blocks, np.intp))
        np.add.accumulate(of_blocks, dtype=running.dtype, out=running[1:])
        return np.asarray(running[self.box_end] - running[self.box_start])

    def inherit(self, combine: np.ufunc, of_boxes: Column) -> Column:
        """Combine each box's value with those of all its ancestors, in log(depth) steps."""
        for ancestor in self._leaps:
            inherited = of_boxes.take(ancestor, axis=0)
            of_boxes = combine(of_boxes, inherited, out=inherited)
        return of_boxes

    def within(self, box_chosen: Column) -> Column:
        """Whether each block is inside any of the chosen boxes."""
        chosen = box_chosen.nonzero()[0]
        if len(chosen) > _FEW_BOXES:
            count = len(self.box) + 1
            opened = np.bincount(self.box_start[chosen], minlength=count)
            return (opened - np.bincount(self.box_end[chosen], minlength=count)).cumsum()[:-1] > 0
        inside = np.zeros(len(self.box), dtype=bool)
        for box in chosen.tolist():
            inside[self._starts[box] : self._ends[box]] = True
        return inside

    def nearest(self, box_chosen: Column) -> Column:
        """For each box, the innermost chosen one that is or holds it; 0 if there is none."""
        return self.inherit(np.maximum, np.arange(len(box_chosen)) * box_chosen)
