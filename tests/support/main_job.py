"""Uses an installation for its main job, away from the checkout and against loopback stand-ins.

python -m tests.support.main_job [--ocr] COMMAND
"""

import argparse
import io
import json
import tempfile

from PIL import Image, ImageDraw

from tests.support.command import Session, engines_at, environment
from tests.support.documents import pdf
from tests.support.http_server import http_server, request
from tests.support.loopback import stay_on_loopback
from tests.support.pages import PROSE, article, listing
from tests.support.site import Reply, Site

FACT = "Spring tides follow the new moon."
SIGN = "High water at noon"
SHELL = f"""<html><head><title>App</title></head><body><div id="root"></div>
<script>root.innerHTML = "<h1>Built</h1><p>{PROSE * 3}</p>"</script></body></html>"""


def main_job(command, *, ocr):
    with tempfile.TemporaryDirectory() as home, Site() as site, Site() as engine:
        url = site.add("/tides", article(fact=FACT))
        engine.add("*", listing("duckduckgo", url))
        env = environment(home, **engines_at(duckduckgo=engine), HTTP_AUTH_TOKEN="s3cret")
        with Session(env, [command], cwd=home) as session:
            _over_stdio(session, site, url, ocr)
        with http_server(env, command) as port:
            arguments = {"name": "fetch_content", "arguments": {"url": site.add("/b", article())}}
            call = json.dumps(
                {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": arguments}
            )
            assert request(port, "/mcp", call)[0] == 401
            status, reply = request(port, "/mcp", call, Authorization="Bearer s3cret")
            assert (status, "harbour office" in reply) == (200, True), reply


def _over_stdio(session, site, url, ocr):
    def expect(wanted, tool, **arguments):
        reply = session.call(tool, **arguments)
        assert not reply.is_error, reply.text
        assert wanted in reply.text, reply.text
        return reply

    expect(url, "web_search", query="tide tables")
    expect(FACT, "web_search", query="what do spring tides follow?", deep=True)
    expect(FACT, "fetch_content", url=url)
    document = site.add("/a.pdf", Reply(pdf([FACT]), media_type="application/pdf"))
    expect(FACT, "fetch_content", url=document)
    rendered = expect("harbour office", "fetch_content", url=site.add("/app", SHELL), format="json")
    assert rendered.json["via"] == "browser"
    picture = site.add("/sign.png", Reply(_sign(), media_type="image/png"))
    expect(SIGN if ocr else "setup --extra ocr", "fetch_content", url=picture)
    assert session.call("server_status").json["plugins"]["problems"] == {}


def _sign():
    picture, file = Image.new("RGB", (900, 120), "white"), io.BytesIO()
    ImageDraw.Draw(picture).text((30, 40), SIGN, fill="black", font_size=32)
    picture.save(file, "PNG")
    return file.getvalue()


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("command")
    parser.add_argument("--ocr", action="store_true", help="the installation has that extra")
    options = parser.parse_args()
    stay_on_loopback()
    main_job(options.command, ocr=options.ocr)
    print("ok: search, answer, page, PDF, render, image and HTTP")  # noqa: T201
