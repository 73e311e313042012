"""Replies in the formats of the three reserves, from rows of (title, url, snippet)."""

import json

RESERVES = ("keenable", "exa", "parallel")
_DAY = "2024-02-03"


def reserve_body(name, rows):
    if name == "keenable":
        found = [{"title": t, "url": u, "snippet": s, "published_at": _DAY} for t, u, s in rows]
        return json.dumps({"results": found})
    if name == "parallel":
        found = [{"title": t, "url": u, "excerpts": [s], "publish_date": _DAY} for t, u, s in rows]
        return json.dumps(tool_message("", structuredContent={"results": found}))
    blocks = (
        f"Title: {title or 'N/A'}\nURL: {url}\nPublished: {_DAY}\nAuthor: N/A\nHighlights:\n{text}"
        for title, url, text in rows
    )
    return as_event(tool_message("\n\n---\n\n".join(blocks) or "No search results found."))


def tool_message(text, **fields):
    result = {"content": [{"type": "text", "text": text}], **fields}
    return {"jsonrpc": "2.0", "id": 1, "result": result}


def as_event(message):
    return f"event: message\ndata: {json.dumps(message, ensure_ascii=False)}\n\n"
