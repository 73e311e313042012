"""Where the ids of a page begin and end in its Markdown."""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterator

from local_websearch_plugins.shared.webpage.layout import Layout
from local_websearch_plugins.shared.webpage.tags import HEADINGS


class Places:
    """The lines that were written. They are added in the page's order."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self.runs = array("q")
        """For each line, the run after its last."""
        self.starts = array("q")
        self.ends = array("q")
        self.unwalked: dict[str, int] = {}
        """Where the ids in listings and long tables land."""

    def anchors(self) -> dict[str, int]:
        """An id lands on the first kept line at or after it, or failing that on the last."""
        runs, starts = self.runs, self.starts
        if not runs:
            return {}
        last = bisect_left(runs, runs[-1])
        named = self._layout.anchors.items()
        return {n: starts[bisect_right(runs, run, 0, last)] for n, run in named} | self.unwalked

    def anchor_ends(self) -> dict[str, int]:
        """For the ids of boxes and of definitions, if any of their text was written."""
        layout, runs = self._layout, self.runs
        edges, found = layout.block_edges, {}
        for name, box, end in (*self._named_boxes(), *self._named_terms()):
            first = bisect_right(runs, layout.anchors[name])
            last = bisect_right(runs, edges[end]) - 1
            if layout.box_tag[box] in ("td", "th"):  # A cell ends with its row's line.
                last = max(last, min(first, len(runs) - 1))
            if first <= last:
                found[name] = self.ends[last]
        return found

    def _named_boxes(self) -> Iterator[tuple[str, int, int]]:
        """Each id with its box and the block after it. A heading's id names the whole section."""
        layout = self._layout
        for box, name in enumerate(layout.box_id):
            end = layout.box_end[box]
            if not name or not end or self._is_heading(layout.block_box[end - 1]):
                continue
            if layout.anchors[name] == layout.block_edges[layout.box_start[box]]:  # The first one.
                yield name, box, end

    def _is_heading(self, box: int) -> bool:
        tags = self._layout.box_tag
        return tags[box] in HEADINGS or tags[self._layout.box_parent[box]] in HEADINGS

    def _named_terms(self) -> Iterator[tuple[str, int, int]]:
        """An id on, in or right before a term names it together with its definition."""
        layout = self._layout
        if "dt" not in layout.box_tag:
            return
        of_boxes = dict(zip(layout.box_id, layout.box_tag, strict=True))
        names = [name for name in layout.anchors if of_boxes.get(name, "dt") == "dt"]
        runs = [layout.anchors[name] for name in names]
        following: dict[int, tuple[str, int]] = {}  # By list: the next item's tag and entry's end.
        for box in reversed(range(len(layout.box_tag))):
            if (tag := layout.box_tag[box]) not in ("dt", "dd"):
                continue
            after, end = following.get(layout.box_parent[box], ("", 0))
            if not after or (tag, after) == ("dd", "dt"):
                end = layout.box_end[box]
            following[layout.box_parent[box]] = tag, end
            if tag == "dt":
                first = bisect_left(runs, layout.block_edges[layout.box_start[box]])
                last = bisect_left(runs, layout.block_edges[layout.box_end[box]])
                yield from ((name, box, end) for name in names[first:last])
