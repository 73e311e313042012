import shutil

import pytest

from local_websearch import NotReadyError, Source, UnreadableError
from local_websearch.testing import build
from local_websearch_plugins.extractors.readability import Readability

PROSE = "The ferry leaves the north quay at nine each morning, and is back before the tide turns. "
PAGE = Source(
    url="https://ferry.example/times/",
    body=f"""<title>Ferry times</title><nav><a href="/">Home page</a></nav><article>
    <p>{PROSE * 5}<a href="fares">Fares</a></p><p hidden>Planted words.</p>
    <pre class="language-sh">book --at 9</pre><p>{PROSE * 5}</p></article>""".encode(),
)


@pytest.fixture
def scripted(tmp_path, require):
    """The extractor, with real Node running a script of the test's own."""
    require(shutil.which("node"), "Node is not installed")

    def make(script, **options):
        prelude = "const fs = require('fs'), [, , , given, , made] = process.argv;"
        (tmp_path / "ExtractArticle.js").write_text(prelude + script)
        return build(Readability, data_dir=tmp_path, options=options)

    return make


def test_setup_without_node_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(NotReadyError, match=r"Node\.js is not on PATH"):
        build(Readability, data_dir=tmp_path).setup()


def test_without_its_script_it_reads_in_python_and_installs_nothing(tmp_path):
    document = build(Readability, data_dir=tmp_path / "data").extract(PAGE)
    assert (
        "[Fares](https://ferry.example/times/fares)\n\n```sh\nbook --at 9\n```" in document.content
    )
    assert "Home page" not in document.content
    assert "Planted" not in document.content
    assert not (tmp_path / "data").exists()


def test_the_script_gets_only_visible_text_and_its_output_stays_off_stdout(scripted, capfd):
    document = scripted(
        "console.log('noise');"
        "fs.writeFileSync(made, JSON.stringify({content: fs.readFileSync(given, 'utf8')}));"
    ).extract(PAGE)
    assert document.title == "Ferry times"
    assert "[Fares](https://ferry.example/times/fares)" in document.content
    assert "```sh\nbook --at 9\n```" in document.content
    assert "Planted" not in document.content
    assert capfd.readouterr().out == ""


def test_the_script_is_not_told_that_a_closed_tab_is_hidden(scripted):
    tab = '<div role="tabpanel" hidden aria-hidden="true" style="display:none">Fares</div>'
    document = scripted(
        "const hides = /hidden|none/.test(fs.readFileSync(given, 'utf8'));"
        "fs.writeFileSync(made, JSON.stringify({content: hides ? 'Dropped' : 'Kept'}));"
    ).extract(Source(url=PAGE.url, body=PAGE.body + tab.encode()))
    assert document.content == "Kept"


def test_no_article_passes_to_the_next_extractor(scripted):
    assert scripted("fs.writeFileSync(made, 'null')").extract(PAGE) is None


def test_a_failure_names_its_cause(scripted):
    with pytest.raises(UnreadableError, match="Cannot find module 'absent'"):
        scripted("require('absent')").extract(PAGE)


async def test_the_classic_profile_has_markdownify_write_the_article(host, site):
    html = PAGE.body.decode().replace("Fares", "fare_table")
    reply = await host(SEARCH_PROFILE="classic").fetch(site.add("/times/", html))
    assert f"[fare\\_table]({site.url}/times/fares)" in reply["content"]
    assert "Home page" not in reply["content"]
    assert "Planted" not in reply["content"]


def test_markdownify_writes_what_the_script_finds(scripted):
    script = "fs.writeFileSync(made, JSON.stringify({content: '<p>a_b'}))"
    assert scripted(script, writer="markdownify").extract(PAGE).content == r"a\_b"
