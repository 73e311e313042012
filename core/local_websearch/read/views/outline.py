"""A page's headings."""

from collections.abc import Sequence

from local_websearch.api.documents import Heading


def shorten(outline: Sequence[Heading], most: int) -> list[Heading]:
    """The highest levels that fit, then an even spread of the next level to fill what is left."""
    kept: list[Heading] = []
    for level in sorted({heading.level for heading in outline}):
        peers = [heading for heading in outline if heading.level == level]
        room = most - len(kept)
        if len(peers) > room:
            if len(kept) < most / 3:
                kept += [peers[index * len(peers) // room] for index in range(room)]
            break
        kept += peers
    return sorted(kept, key=lambda heading: heading.start_index)
