"""Reads manuals that scripts draw, made with real builds of Swagger UI, Redoc and Docsify.

npm install --prefix DIR --legacy-peer-deps --ignore-scripts swagger-ui-dist redoc docsify
python -m evals.script_manuals DIR/node_modules [--command PROGRAM]
"""

import argparse
import json
import mimetypes
import tempfile
import time
from pathlib import Path

from evals.table import print_table
from tests.support.command import COMMAND, Session, environment
from tests.support.pages import PROSE
from tests.support.site import Reply, Site

ENTRIES = 60
# The builds name fonts, a logo and a validator on other sites, which are not to be asked.
OWN_SITE_ONLY = {
    "Content-Security-Policy": "default-src 'self' 'unsafe-inline' 'unsafe-eval' blob: data:"
}
PAGES = {
    "Swagger UI": """<link rel=stylesheet href=/swagger-ui-dist/swagger-ui.css>
        <div id=swagger-ui></div><script src=/swagger-ui-dist/swagger-ui-bundle.js></script>
        <script>SwaggerUIBundle({url: "/openapi.json", dom_id: "#swagger-ui", validatorUrl: null})
        </script>""",
    "Redoc": """<redoc spec-url=/openapi.json></redoc>
        <script src=/redoc/bundles/redoc.standalone.js></script>""",
    "Docsify": """<link rel=stylesheet href=/docsify/dist/themes/core.css><div id=app></div>
        <script>$docsify = {basePath: "/"}</script>
        <script src=/docsify/dist/docsify.js></script>""",
}
SUMMARIES = [f"Read the gauge at station {number} now" for number in range(ENTRIES)]
DETAIL = "The gauge of station 7 is checked on Mondays."


def specification():
    paths = {
        f"/stations/{number}/level": {
            "get": {
                "tags": [f"Coast {number // 10}"],
                "summary": summary,
                "description": f"The gauge of station {number} is checked on Mondays. {PROSE}",
                "parameters": [{"name": "unit", "in": "query", "schema": {"type": "string"}}],
                "responses": {"200": {"description": "The height of the water."}},
            }
        }
        for number, summary in enumerate(SUMMARIES)
    }
    about = {"title": "Tide API", "version": "1", "description": PROSE}
    return json.dumps({"openapi": "3.0.0", "info": about, "paths": paths})


def routes(packages):
    def file(seen):
        path = packages / seen.path.lstrip("/")
        if not path.is_file():
            return Reply(status=404)
        return Reply(path.read_bytes(), media_type=mimetypes.guess_type(path)[0])

    sections = (
        f"## {summary}\n\nThe gauge of station {number} is checked on Mondays. {PROSE}\n\n"
        for number, summary in enumerate(SUMMARIES)
    )
    return {
        "*": file,
        "/openapi.json": Reply(specification(), media_type="application/json", delay=0.3),
        "/README.md": Reply("# Tide API\n\n" + "".join(sections), media_type="text/markdown"),
        **{
            f"/{name[:5]}.html": Reply(
                f"<!doctype html><title>API</title>{body}", headers=OWN_SITE_ONLY
            )
            for name, body in PAGES.items()
        },
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", type=Path)
    parser.add_argument("--command", default=COMMAND)
    parser.add_argument("--show", action="store_true", help="print the replies")
    given = parser.parse_args()
    # Without a mode, the first two lead to their OpenAPI file instead.
    cases: list[tuple[str, dict]] = [(name, {"mode": "render"}) for name in PAGES]
    cases.append(("Swagger UI", {"actions": ["click: /stations/7/level"]}))
    rows = []
    with (
        tempfile.TemporaryDirectory() as home,
        Site(routes(given.packages)) as site,
        Session(environment(home), command=(given.command,)) as session,
    ):
        for name, more in cases:
            began, url = time.perf_counter(), f"{site.url}/{name[:5]}.html"
            text = session.call("fetch_content", url=url, max_length=100_000, **more).text
            found = sum(summary in text for summary in SUMMARIES)
            label = ", ".join([name, *more.get("actions", ())])
            seconds = f"{time.perf_counter() - began:.1f}"
            rows.append(
                (label, f"{found} of {ENTRIES}", "yes" if DETAIL in text else "no", seconds)
            )
            if given.show:
                print(text)
    print_table(("Manual", "Entries read", "One entry's details", "Seconds"), rows)


if __name__ == "__main__":
    main()
