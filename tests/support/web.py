"""A stand-in engine over a fixed list of pages, in SearXNG's format, which has pages and dates."""

import json

from tests.support.site import Reply

PAGE_SIZE = 10


def engine(rows, *, paged=True):
    """`rows` are URLs or result objects, or a function of the query that gives them.

    It heeds no operator, as the worst engine would.
    """

    def answer(seen):
        found = rows(seen.params["q"]) if callable(rows) else rows
        page = int(seen.params.get("pageno", 1)) if paged else 1
        results = [
            {
                "title": "Tides",
                "content": "High water.",
                **(row if isinstance(row, dict) else {"url": row}),
            }
            for row in found[(page - 1) * PAGE_SIZE : page * PAGE_SIZE]
        ]
        return Reply(json.dumps({"results": results}), media_type="application/json")

    return answer
