"""A page's scripts cannot take all of the machine's memory."""

import pytest

from local_websearch_plugins.renderers.playwright.install import find_browser
from tests.support.pages import article

HOARDS = {
    "buffers": "new Uint8Array(2e7).fill(1)",
    "the script heap": "new Array(1e6).fill(1.5)",
}


@pytest.mark.parametrize("hoard", HOARDS.values(), ids=HOARDS)
async def test_a_script_that_allocates_in_a_loop_is_ended(host, site, require, hoard):
    require(find_browser(), "no browser is installed")
    script = f"<script>const kept = []; for (let n = 0; n < 150; n++) kept.push({hoard})</script>"
    server = host(WORKER_MEMORY_MB=400)
    reply = await server.fetch(site.add("/hoard", article() + script), mode="render")
    assert "more than 400 MB of the browser's memory" in reply["error"]
    assert (await server.fetch(site.add("/calm", article()), mode="render"))["via"] == "browser"
