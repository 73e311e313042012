"""Stand-ins for DevDocs and Kiwix, in their formats, and small archives to serve from them."""

import hashlib
import json
import re
import zlib

from tests.support.site import Reply

TASKS = (
    '<h1>Tasks</h1><p>Tasks run side by side. See <a href="../guide#loops">the guide</a>.</p>'
    '<dl><dt id="tasks.wait"><code>tasks.wait(aws)</code></dt>'
    "<dd><p>Blocks until all are done. It is older than tasks.gather.</p></dd>"
    '<dt id="tasks.gather"><code>tasks.gather(*aws)</code></dt>'
    "<dd><p>Collects the results in order.</p></dd></dl>"
    '<div class="_attribution"><p>&copy; The Otter Project</p></div>'
)
GUIDE = (
    '<h1>Guide</h1><h2 id="loops">Loops</h2>'
    "<p>Use tasks.gather, since tasks.gather is quick. Gather tasks with tasks.gather.</p>"
)


def serve_devdocs(site, pages=None, *, mtime=1):
    def listed(version):
        return {
            "name": "Otter",
            "slug": f"otter~{version}",
            "type": None,
            "version": version,
            "release": f"{version}.1",
            "mtime": mtime,
            "db_size": 2_000_000,
            "attribution": "&copy; The Otter Project<br>\n  Licensed under the MIT License.",
            "alias": None,
        }

    entries = [
        {"name": "tasks.gather()", "path": "library/tasks#tasks.gather", "type": "Tasks"},
        {"name": "Guide", "path": "guide", "type": "Guides"},
    ]
    pages = {"library/tasks": TASKS, "guide": GUIDE} if pages is None else pages
    site.add("/docs.json", Reply(status=302, headers={"Location": "/assets/docs-1.json"}))
    for path, value in {
        "/assets/docs-1.json": [listed("3.12"), listed("3.1"), {"name": "C", "slug": "c"}],
        "/otter~3.12/index.json": {"entries": entries},
        "/otter~3.12/db.json": pages,
    }.items():
        site.add(path, Reply(json.dumps(value), media_type="application/json"))
    return {"DEVDOCS_BASE_URL": site.url}


def serve_kiwix(site, body, *, month="2026-01", digest=None, cut_at=()):
    """The file's connection is dropped once at each offset in `cut_at`."""
    path, cuts = f"/zim/lakes_en_all_nopic_{month}.zim", list(cut_at)
    entries = "".join(
        f"<entry><title>Lakes</title><updated>{month}-01T00:00:00Z</updated>"
        "<name>lakes_en_all</name>"
        f"<language>eng</language><flavour>{flavour}</flavour><link type='application/x-zim' "
        f"href='https://lb.download.kiwix.org{path.replace('nopic', flavour)}.meta4' "
        f"length='{len(body) + 200}'/></entry>"
        for flavour in ("maxi", "nopic")
    )
    metalink = (
        f"<metalink xmlns='urn:ietf:params:xml:ns:metalink'><file><size>{len(body)}</size>"
        "<pieces><hash type='sha-256'>0</hash></pieces>"
        f"<hash type='sha-256'>{digest or hashlib.sha256(body).hexdigest()}</hash>"
        "</file></metalink>"
    )

    def file(seen):
        start = (
            int(found[1])
            if (found := re.match(r"bytes=(\d+)-", seen.headers["Range"] or ""))
            else 0
        )
        headers = {"Content-Length": str(len(body) - start)}
        headers |= {"Content-Range": f"bytes {start}-{len(body) - 1}/{len(body)}"} if start else {}
        sent = body[start : cuts.pop(0) if cuts else None]
        return Reply([sent], 206 if start else 200, "application/octet-stream", headers)

    site.add(
        "/catalog/v2/entries", Reply(f"<feed xmlns='http://www.w3.org/2005/Atom'>{entries}</feed>")
    )
    site.add(f"{path}.meta4", Reply(metalink))
    site.add(path, Reply(status=302, headers={"Location": "/mirror.zim"}))
    site.add("/mirror.zim", file)
    return {"KIWIX_BASE_URL": site.url}


def inventory(*lines):
    head = (
        b"# Sphinx inventory version 2\n# Project: Otter\n# Version: 3\n# Compressed with zlib.\n"
    )
    return head + zlib.compress("".join(f"{line}\n" for line in lines).encode())


def write_zim(path, pages, *, index=True, redirects=(), **metadata):
    """`pages` are pairs or a mapping: a path, and its title and HTML."""
    from libzim.writer import Creator, Hint, Item, StringProvider

    class Page(Item):
        def __init__(self, *facts):
            super().__init__()
            self.facts = facts

        def get_path(self):
            return self.facts[0]

        def get_title(self):
            return self.facts[1]

        def get_mimetype(self):
            return "text/html"

        def get_contentprovider(self):
            return StringProvider(self.facts[2])

        def get_hints(self):
            return {Hint.FRONT_ARTICLE: True}

    with Creator(path).config_indexing(index, "eng").config_nbworkers(1) as creator:
        for name, (title, markup) in pages.items() if isinstance(pages, dict) else pages:
            creator.add_item(Page(name, title, markup))
        for name, target in redirects:
            creator.add_redirection(name, name, target, {Hint.FRONT_ARTICLE: True})
        for name, value in {
            "Title": "Lakes",
            "Date": "2026-01-01",
            "Language": "eng",
            **metadata,
        }.items():
            creator.add_metadata(name, value)
    return path
