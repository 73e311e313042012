"""`python -m evals.data`, against loopback stand-ins in the formats of the real sources."""

import gzip
import io
import json
import os
import subprocess
import sys
import tarfile

import pytest

from evals.data import documents, pages, queries
from evals.data.building import build
from evals.data.fingerprints import fingerprint
from evals.data.sources import Sources
from evals.material import ROOT, labelled_pages, read
from tests.support.site import Reply

HTML = "<p>Gelgit çizelgesi</p>".encode()


def archive(top, files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        for path, content in files.items():
            body = content if isinstance(content, bytes | str) else json.dumps(content)
            body = body.encode() if isinstance(body, str) else body
            member = tarfile.TarInfo(f"{top}/{path}")
            member.size = len(body)
            tar.addfile(member, io.BytesIO(body))
    return Reply(packed.getvalue(), media_type="application/x-gzip")


@pytest.fixture
def publish(site):
    """As GitHub does, it redirects to the archive, whose top folder names the commit."""

    def add(repository, commit, files):
        top = f"{repository.partition('/')[2]}-{commit}"
        target = site.add(f"/codeload/{repository}/tar.gz/{commit}", archive(top, files))
        site.add(
            f"/{repository}/archive/{commit}.tar.gz", Reply("", 302, None, {"Location": target})
        )

    return add


@pytest.fixture
def make(site, tmp_path, monkeypatch):
    monkeypatch.setenv("EVAL_DATA", str(tmp_path))
    sources = Sources(site.url, f"{site.url}/data.tar.gz")
    return lambda name, **sample: build(name, tmp_path, sources, sample)


def rows(path):
    return [json.loads(line) for line in read(path).splitlines()]


def test_the_articles_with_an_even_first_digit(publish, make):
    truth = {
        name: {"articleBody": f"Text {name}", "url": "http://a/"} for name in ("a1", "b2", "0f")
    }
    html = {f"html/{name}.html.gz": gzip.compress(HTML) for name in truth}
    publish(*pages.ARTICLES, {"LICENSE": "MIT", "ground-truth.json": truth, **html})
    make("articles")
    assert labelled_pages("articles") == [
        {"id": name, "url": "http://a/", "type": "article", "text": f"Text {name}", "html": HTML}
        for name in ("0f", "a1")
    ]


def test_the_sample_of_wcxb(publish, make):
    files = {"LICENSE": "CC BY 4.0"}
    for name, text in {"0001": "Not ours", "0002": "A post", "0003": None}.items():
        record = {"url": "", "file_id": name, "ground_truth": {"title": "T", "main_content": text}}
        files[f"dev/ground-truth/{name}.json"] = record
        files[f"dev/html/{name}.html.gz"] = gzip.compress(HTML)
    publish(*pages.WCXB, files)
    make("wcxb", product=["0003"], forum=["0002"])
    assert labelled_pages("wcxb") == [
        {"id": "0002", "url": "", "type": "forum", "text": "A post", "html": HTML},
        {"id": "0003", "url": "", "type": "product", "text": "", "html": HTML},
    ]


def test_a_manual_is_labelled_by_its_main_container(tmp_path, monkeypatch):
    page = tmp_path / "python3.11-doc/usr/share/doc/python3.11/html/library/os.path.html"
    page.parent.mkdir(parents=True)
    page.write_text(
        '<nav>Menu</nav><div class="body"><h1>Paths<a class="headerlink">¶</a></h1><h2>Join</h2>'
        '<p>See <a href="os.html#sep">se<b>p</b></a> and <a href="#top">above</a>.</p>'
        "<pre>if a:\n    b()</pre><table><tr><th>In<th>Out<tr><td>a<td>b</table></div>",
        "utf-8",
    )

    class Unpacked(Sources):
        def debian(self, package):
            return tmp_path / package

    monkeypatch.setenv("EVAL_DATA", str(tmp_path))
    sample = {"python": ["library/os.path"]}
    build("manuals", tmp_path, Unpacked(), sample)
    assert labelled_pages("manuals") == [
        {
            "id": "python-library-os-path",
            "url": "https://docs.python.org/3.11/library/os.path.html",
            "type": "documentation",
            "text": "Paths\nJoin\nSee sep and above.\nif a:\nb()\nIn\nOut\na\nb",
            "code": ["if a:\n    b()"],
            "tables": [[["In", "Out"], ["a", "b"]]],
            "headings": ["Join"],
            "links": ["https://docs.python.org/3.11/library/os.html#sep"],
            "html": page.read_bytes(),
        }
    ]
    [packed] = build("question-pages", tmp_path, Unpacked(), sample)
    with tarfile.open(packed) as tar:
        assert tar.extractfile("python/library/os.path.html").read() == page.read_bytes()


def test_every_second_article_of_xquad(publish, make):
    question = {"id": "q", "question": "When?", "answers": [{"answer_start": 3, "text": "noon"}]}
    paragraphs = [{"context": "Tides.", "qas": []}, {"context": "At noon.", "qas": [question]}]
    publish(
        *queries.XQUAD,
        {
            f"xquad.{language}.json": {
                "version": "1.1",
                "data": [{"title": f"{language}{n}", "paragraphs": paragraphs} for n in range(3)],
            }
            for language in queries.LANGUAGES
        },
    )
    made = {path.name: rows(path) for path in make("xquad")}
    asked = {"id": "q", "question": "When?", "paragraph": 1, "answer": "noon", "answer_start": 3}
    assert made["xquad-tr.jsonl.gz"] == [
        {
            "article": n,
            "title": f"tr{n}",
            "paragraphs": ["Tides.", "At noon."],
            "questions": [asked],
        }
        for n in (0, 2)
    ]


NOVELEVAL = {
    "NovelEval/queries.tsv": "0\tWhen?\n1\tWhere?\n",
    "NovelEval/corpus.tsv": "0-0\tAt\u2028noon.\n0-1\tA\ttable.\n1-0\tHere.\n",
    "NovelEval/qrels.txt": "0 Q0 0-0 2\n0 Q0 0-1 0\n1 Q0 1-0 1\n",
}


def test_the_even_queries_of_noveleval(publish, make):
    publish(*queries.NOVELEVAL, NOVELEVAL)
    candidates = [
        {"id": "0-0", "text": "At\u2028noon.", "relevance": 2},
        {"id": "0-1", "text": "A\ttable.", "relevance": 0},
    ]
    assert rows(*make("noveleval")) == [{"id": 0, "query": "When?", "candidates": candidates}]


def test_scifact(site, make):
    abstract = {"doc_id": 7, "title": "Tides", "abstract": ["One.", "Two."], "structured": False}
    claim = {"id": 0, "claim": "Tides rise.", "evidence": {}, "cited_doc_ids": [7, 7]}
    site.add(
        "/data.tar.gz", archive("data", {"corpus.jsonl": abstract, "claims_train.jsonl": claim})
    )
    assert list(map(rows, make("scifact"))) == [
        [{"id": "7", "title": "Tides", "text": "One. Two."}],
        [{"query": "Tides rise.", "relevant": ["7"]}],
    ]


def test_the_pdfs_and_their_readings(publish, make):
    folder = "src/test/resources/technology/tabula/icdar2013-dataset/competition-dataset-eu"
    names = ("eu-009a.pdf", "eu-009a-str.xml", "eu-009a-reg.xml", "eu-009b-str.xml")
    publish(*documents.ICDAR, {f"{folder}/{name}": name for name in names})
    paths = ("README.md", "data/arxiv/pdf/0709.4466.pdf", "data_sample/arxiv/markdown/0709.4466.md")
    for commit, path in zip(documents.READOC_COMMITS, paths, strict=True):
        publish(documents.READOC, commit, {path: path})
    [made] = make("pdf", icdar2013=["eu-009a"], readoc_arxiv=["arxiv-0709.4466"])
    found = {
        (entry["suite"], (made / f"{entry['id']}.pdf").read_text()): [
            (made / name).read_text() for name in entry["truth"]
        ]
        for entry in json.loads(read(made / "index.json"))
    }
    assert found == {
        ("icdar2013", "eu-009a.pdf"): ["eu-009a-str.xml", "eu-009b-str.xml"],
        ("readoc_arxiv", paths[1]): [paths[2]],
    }


def test_a_fingerprint_ignores_packing_but_not_words(tmp_path):
    (plain := tmp_path / "a.jsonl").write_text('{"a": "high  water", "b": 1}')
    (packed := tmp_path / "b.jsonl.gz").write_bytes(gzip.compress(b'{"b":1,"a":"high water"}\n'))
    (other := tmp_path / "c.jsonl").write_text('{"a": "low water", "b": 1}')
    assert fingerprint([plain]) == fingerprint([packed]) != fingerprint([other])


def test_the_command_goes_on_past_a_failure_keeps_no_part_of_it_and_resumes(
    publish, site, tmp_path
):
    def run():
        command = [sys.executable, "-m", "evals.data", "--github", site.url]
        env = {**os.environ, "EVAL_DATA": str(tmp_path)}
        sets = ["wcxb", "articles", "noveleval"]
        return subprocess.run(
            [*command, *sets], cwd=ROOT, env=env, capture_output=True, text=True, check=False
        )

    publish(*queries.NOVELEVAL, NOVELEVAL)
    publish(*pages.ARTICLES, {"ground-truth.json": {}})
    first = run()
    _, absent, changed, built = first.stdout.splitlines()
    assert (first.returncode, first.stderr) == (1, "")
    assert absent.startswith(f"fail  wcxb: {site.url}/Murrough-Foley/")
    assert absent.endswith("HTTP Error 404: Not Found")
    assert changed == "fail  articles: its source has no 'LICENSE'"
    assert built.startswith("warn  noveleval: not quite what the figures were measured on")
    assert [path.name for path in tmp_path.rglob("*")] == ["queries", "noveleval.jsonl.gz"]

    assert run().stdout == first.stdout
    assert sum("/codeload/sunnweiwei" in seen.path for seen in site.requests) == 1
