"""Each parser's samples, and what must hold of whatever it is given."""

import asyncio
import gzip
import json
import mimetypes
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from functools import cache
from pathlib import Path

from evals.fuzz.mutation import mutate, vocabulary
from evals.material import ROOT, material, read
from local_websearch import (
    Document,
    Login,
    Source,
    TableRequest,
    WebSearchError,
    results_by_structure,
)
from local_websearch.app.registry import Registry
from local_websearch.fetch.in_worker import (
    Described,
    Parsed,
    Parsing,
    Task,
    WorkerPlugins,
    finish,
    pack_plugins,
)
from local_websearch.fetch.views import matches
from local_websearch.markdown import sections
from local_websearch.net.logins import Session
from local_websearch.net.urls import Address, Url
from local_websearch.search.attempt import to_hits
from local_websearch.serve.arguments import Arguments
from local_websearch.serve.fetch_tool import fetch_call
from local_websearch.serve.search_tool import search_request
from local_websearch.supervision import Chain, Faults, Languages
from local_websearch.testing import Replay, build, reply
from local_websearch_plugins.commands.connect.files import SettingsFile
from local_websearch_plugins.html.in_markdown import visible_markdown
from local_websearch_plugins.quoting.units import units
from local_websearch_plugins.shared.cookies import read_cookies
from local_websearch_plugins.shared.dates import written_date
from local_websearch_plugins.sources.plain_text import read_text
from local_websearch_plugins.sources.project.declarations import declared_entries
from local_websearch_plugins.sources.project.exports import export_statements
from local_websearch_plugins.sources.screening import kind_by_content
from local_websearch_plugins.sources.unpacking import DAMAGE, members
from local_websearch_plugins.tables import queries
from tests.library.test_repositories import FILES, tarball, zipped
from tests.support.documents import archive, drawn_pdf, text_at

PLUGINS, CORE = "plugins/local_websearch_plugins", "core/local_websearch"
FIXTURES = ROOT / "tests/plugins/extractors"
WIKI = "https://wiki.example"
COOKIES = (
    b"#HttpOnly_.wiki.example\tTRUE\t/\tTRUE\t4102444800\tsid\ta1b2-c3d4%3D\n"
    b"sid=e5f6; Path=/a; Max-Age=60\nid=1; Expires=Thu, 01-Jan-2099 00:00:00 GMT; HttpOnly\n"
)
TODAY = date(2026, 3, 31)
LARGEST_SAMPLE = 60_000  # Bytes. Larger ones take longer, and reach no more.


@dataclass(frozen=True)
class Target:
    samples: Callable
    """Gives names and bodies."""
    check: Callable
    sources: tuple[str, ...]
    """The parser's files, for their words."""
    change: Callable = mutate

    def case(self, samples, chance):
        name, body = chance.choice(samples)
        return name, self.change(body, chance, vocabulary(*self.sources))


@cache
def installed(kind):
    return {name: build(each) for name, each in Registry(["ocr"]).classes[kind].items()}


@cache
def languages():
    return Languages(Chain(installed("languages").values(), Strict()))


class Strict(Faults):
    """The host would record a plugin's fault and carry on."""

    def record(self, entry_point, fault):
        raise  # noqa: PLE0704 (it is called while the fault is being handled)


@cache
def packed_plugins():
    extractors, inspectors = (
        tuple(Described.of(each, name) for name, each in installed(kind).items())
        for kind in ("extractors", "inspectors")
    )
    ours = [each for each in extractors if each.name not in ("readability", "markdownify")]
    return pack_plugins(WorkerPlugins(tuple(ours), inspectors))


def files(*patterns, under=None, largest=LARGEST_SAMPLE):
    folders = [FIXTURES, material("documents") / "office"] if under is None else [material(under)]
    paths = sorted(path for each in folders for glob in patterns for path in each.rglob(glob))
    found = [(path.name.removesuffix(".gz"), read(path)) for path in paths]
    return [(name, body) for name, body in found if len(body) <= largest]


def recordings(kind, *folders):
    """Named after the plugin that reads them."""
    return [
        (f"{path.parent.name}.{path.name.removesuffix('.gz')}", read(path))
        for folder in folders
        for path in sorted(material(folder).glob("*/*"))
        if path.parent.name in installed(kind) and len(read(path)) < 3 * LARGEST_SAMPLE
    ]


def texts(*lines):
    return lambda: [("text", line.encode()) for line in lines]


def parsed(name, body):
    media_type = mimetypes.guess_type(name)[0] or ""
    source = Source(url=f"https://example.com/a/{name}", body=body, media_type=media_type)
    mode = "full" if len(body) % 3 == 0 else "auto"
    task = Task(source=source, plugins=packed_plugins(), mode=mode, headers={}, rendered=True)
    return Parsing(task, Strict()).parse()


def check_document(name, body):
    if isinstance(result := parsed(name, body), Parsed):
        assert_sound(result.document)


def assert_sound(document):
    f"{document.title}{document.content}".encode()
    starts = [each.start_index for each in document.outline]
    assert starts == sorted(starts), "headings out of order"
    offsets = [*starts, *document.anchors.values(), *document.anchor_ends.values()]
    assert all(0 <= each <= len(document.content) for each in offsets), "an offset is outside"


def data_samples():
    from tests.plugins.extractors.test_openapi import API, AS_JSON

    plain = API.replace("openapi:", "shared: &all {a: 1}\nmerged: {<<: *all}\nversion:")
    named = {"api.yaml": API, "api.json": AS_JSON, "plain.yaml": plain}
    return [(name, text.encode()) for name, text in named.items()]


def check_data(name, body):
    check_document(name, body)
    source = Source(url=name, body=body, media_type="", charset="utf-8")
    span = installed("extractors")["openapi"].locate(source, "/paths/~1stations/get/tags/0")
    assert span is None or 0 <= span[0] <= span[1] <= len(source.text), "a value is outside"


def structured_pages():
    """The smaller pages that declare an offer or an author."""
    pages = files("*.html.gz", under="pages", largest=2 * LARGEST_SAMPLE)
    return [(name, body) for name, body in pages if b'"offers"' in body or b'"author"' in body]


def check_hidden_markdown(name, body):
    """Text is only ever taken out, but for the end of a line."""
    text = body.decode(errors="replace")
    for may_be_mdx in (False, True):
        written = iter(text)
        shown = visible_markdown(text, may_be_mdx=may_be_mdx).replace("\n", "")
        assert all(character in written for character in shown)


def check_markdown(name, body):
    document = finish(Document(content=body.decode(errors="replace"))).document
    assert_sound(document)
    size = len(document.content)
    assert all(0 <= each.start < each.end <= size for each in units(document)), "a unit is outside"
    sections(document)
    if text := document.content[size // 2 :][:12].strip():
        found = matches(document, text, is_markdown=True, start_index=0, max_length=1000)
        assert found.count, "find misses text that is there"


def check_code(name, body):
    source = Source(url="file:///sample", body=body, media_type="")
    kind_by_content(source, name, is_document=False, private=True)
    assert_sound(finish(read_text(source, name)[0]).document)
    declared_entries(source.text, "sample")
    export_statements(source.text)


def check_cookies(name, body):
    text = Source(url="", body=body, media_type="text/plain").text
    session = Session("", Login(origin=WIKI, headers={"X-Key": text[:200]}), lambda _: None)
    with suppress(WebSearchError):
        session.update(Login(origin=WIKI, cookies=read_cookies(text, WIKI)))
    asyncio.run(session.receive(Url.parse(WIKI), text.splitlines()))
    assert len(session.mask(text)) == len(text), "masking moved the offsets"


def check_packed(name, body):
    with tempfile.TemporaryDirectory() as folder, suppress(WebSearchError):
        (path := Path(folder, name)).write_bytes(body)
        for member in members(path):
            assert ".." not in member.name.split("/"), "a name leads outside"
            with suppress(WebSearchError, *DAMAGE):
                assert len(member.read()) <= member.size, "a file is larger than it says"


def check_results(name, body):
    provider = installed("providers")[name.partition(".")[0]]
    response = replace(reply(body, url="https://example.com/search"), headers={})
    to_hits(provider.parse(response), provider.name, languages(), TODAY)


def check_structure(name, body):
    response = replace(reply(body, url="https://example.com/search"), headers={})
    for result in results_by_structure(response):
        assert result.title
        assert result.url.lower().startswith(("http://", "https://"))


def check_fast_path(name, body):
    """Each request but one gets a sound recording, in the order that the service would answer."""
    service = name.partition(".")[0]
    url, order = FAST_PATHS[service]
    replies = [read(material("replies") / service / each) for each in order]
    place = order.index(own) if (own := name.partition(".")[2]) in order else 0
    replies[place] = body
    http = Replay(*(reply(each, media_type="application/json") for each in [*replies, b"[]"]))
    found = asyncio.run(build(type(installed("fetchers")[service]), http=http).fetch(url))
    if isinstance(found, Document):
        assert_sound(finish(found).document)


FAST_PATHS = {
    "arxiv": ("https://arxiv.org/abs/1605.08386", ["1605.08386.xml"]),
    "discourse": ("https://forum.example/t/sandbox/57", ["topic_2013.json", "posts.json"]),
    "github": (
        "https://github.com/a/b/pull/1",
        [
            "pr-as-issue.json",
            "issue-3372-comments.json",
            "pr-538-reviews.json",
            "pr-31-code-comments.json",
        ],
    ),
    "hackernews": ("https://news.ycombinator.com/item?id=17", ["item_17_comment.json"]),
    "pubmed": ("https://pubmed.ncbi.nlm.nih.gov/31588070/", ["31588070.xml"]),
    "stackexchange": ("https://stackoverflow.com/q/17870", ["question.json", "answers.json"]),
    "youtube": ("https://youtu.be/F1xioXWb8CY", ["player_captions.json", "transcript.xml"]),
}


def check_address(name, body):
    address = Address.lenient(body.decode(errors="surrogateescape"))
    assert isinstance(address.merge_key, str)
    if address.host:
        anonymous = replace(address, userinfo="")  # A key holds no credentials.
        assert Address.lenient(address.key) == anonymous, "the normal form is not stable"


def check_arguments(name, body):
    with suppress(json.JSONDecodeError, UnicodeDecodeError):
        if isinstance(given := json.loads(body, parse_int=lambda text: int(text[:400])), dict):
            with suppress(WebSearchError):
                search_request(Arguments(given), languages())
            fetch_call(Arguments(given))


def table_samples():
    rows = "| $1,200 | 12,5% | 9 Mar 2024 | 007 |\n| (3) | ~~4~~ 5 | 13/02/24 1:05 PM | a\\|b |\n"
    table = f"| | Fee | Fee | [x](y) |\n|--|:-:|--|--|\n{rows}"
    return texts(table, f"# Fees\n\n{table}\n[Page 2]\n\n{table}", f"> a | b\n> -|-\n{rows}")()


def check_tables(name, body):
    content = body.decode(errors="replace").replace("\0", "")
    for table in queries.answer(TableRequest(), content).data["tables"]:
        reply = queries.answer(TableRequest(sql=f"select * from {table['name']}"), content)
        assert not reply.error, reply.error
        assert reply.data["row_count"] == table["row_count"], "the list and a query disagree"
        json.dumps(reply.data, allow_nan=False)


def check_client_settings(name, body):
    """What can be parsed takes an entry and gives it up again, with its data and comments whole."""
    path, entry = ("servers", "websearch"), {"command": "a", "args": []}
    file = SettingsFile(Path(name), body.decode(errors="replace"))
    if isinstance(file.data, dict) and file.get(*path) is None:
        try:
            added = file.with_value(path, entry)
            removed = added.with_value(path, None)
        except WebSearchError:
            # Only a name that is there twice, or some of TOML's forms, may be beyond an edit.
            assert name.endswith(".toml") or file.text.count("websearch"), "an edit was refused"
            raise
        assert file.comments() <= added.comments() & removed.comments(), "a comment was lost"


def check_dates(name, body):
    text = body.decode(errors="replace")
    written_date(text)
    assert reply(headers={"Retry-After": text}).retry_after != float("inf"), "an endless wait"
    for pack in installed("languages").values():
        pack.find_date(text, TODAY)
        pack.locale(text)
        pack.same_question(text[:500], pack.gist(text[:500]) or "")


def drawing(body, chance, words):
    """Pages of columns, tables and rules, some of them askew, tiny or off the paper."""

    def number(usual):
        return usual if chance.random() < 0.97 else chance.choice([0, -1, 0.001, 99999, -usual])

    def line():
        marks = ["1", "2.1", "•", "-", "Table 1:", "(a)", "*", "12%", "....", "Tides", "ebb-", " "]
        return " ".join(chance.choices(marks + ["the water"] * 5, k=chance.choice([1, 1, 2, 8])))

    def block():
        x, y = chance.randrange(600), chance.randrange(800)
        wide, high = number(chance.choice([20, 60, 250])), number(chance.choice([6, 12, 30]))
        columns, rows = chance.randint(1, 5), chance.randint(1, 9)
        size, font = chance.choice([5, 10, 10, 18]), chance.choice(["regular", "bold", "code"])
        rule = chance.choice(
            ["", "", "{} {} {} {} re S ", "{} {} {} 0.5 re f ", "{} {} {} {} re f "]
        )
        cells = [(x + c * wide, y - r * high) for r in range(rows) for c in range(columns)]
        turn = chance.choice(["1 0 0 1"] * 9 + ["0 1 -1 0", "-1 0 0 1", "1 1 0 0", "0 0 0 0"])
        drawn = "".join(
            rule.format(left - 2, foot - 2, wide * chance.choice([1] * 9 + [2]), high)
            + text_at(left, number(foot), line(), size=number(size), font=font)
            for left, foot in cells
            if chance.random() < 0.9
        )
        return f"q {turn} 0 0 cm {drawn} Q "

    if chance.random() < 0.2:
        return mutate(body, chance, words)
    header = block() if chance.random() < 0.3 else ""
    pages = [
        header + "".join(block() for _ in range(chance.randrange(5)))
        for _ in range(chance.choice([1, 1, 4]))
    ]
    return drawn_pdf(pages, rotate=chance.choice([0, 0, 0, 90, 180]))


def styled(body, chance, words):
    """A page under rules made of its own names and the words that the CSS reader knows."""
    selectors = ["p", "div", ".a", "#b", "*", "body", "p>span", "[hidden]", ":not(.a)", ":root"]
    rules = ["display:none", "opacity:0", "font-size:0px", "color:#fff;background:rgb(255,255,255)"]
    rules += ["position:absolute;left:-9999px", "clip:rect(0,0,0,0)", "--c:0;opacity:var(--c)"]
    rules += ["height:0;overflow:hidden", "transform:scale(0)", "color:hsla(0,0%,100%,.5)"]
    wrappers = ["{}", "{}", "@media (min-width:600px){{{}}}", "@layer a{{{}}}", "/*{}*/"]
    sheet = "".join(
        chance.choice(wrappers).format(f"{chance.choice(selectors)}{{{chance.choice(rules)}}}")
        for _ in range(4)
    )
    sheet, own = (mutate(each.encode(), chance, words) for each in (sheet, chance.choice(rules)))
    return body.replace(b"<p>", b'<style>%s</style><p class=a id=b style="%s">' % (sheet, own), 1)


def markdown_samples():
    found = []
    for name, body in files("*.html", "*.docx", "*.ipynb", "*.xlsx", largest=20_000):
        with suppress(WebSearchError):
            if isinstance(result := parsed(name, body), Parsed):
                found.append(("text.md", result.document.content.encode()))
    return found + [(path.name, path.read_bytes()) for path in sorted(ROOT.glob("docs/*.md"))]


def packed_samples():
    rows = b'name;depth\n"Quay; east";4,5\nBar;2\n'
    return [
        *files("*.csv", "*.txt"),
        ("rows.tsv", rows.replace(b";", b"\t")),
        ("rows.csv.gz", gzip.compress(rows, mtime=0)),
        ("all.zip", archive({"rows.csv": rows, "a/page.html": "<p>Tides</p>"})),
        ("notes.md", b"---\ntitle: Tides\ndate: 2026-01-02\n---\n# Tides\n\n<!-- a -->Twice."),
    ]


JSON_FEED = {
    "version": "https://jsonfeed.org/version/1.1",
    "title": "Tides",
    "items": [{"url": "/a", "title": "A", "content_html": "<p>a", "date_published": "2026-01-02"}],
}
CALLS = (
    {"query": "tides", "queries": ["ebb"], "domain": "a.example", "max_results": 5, "page": 2},
    {"query": "a site:b.example", "start_date": "2026-01", "end_date": "2026", "language": "tr"},
    {"query": "a", "include_domains": ["https://a.example/docs"], "exclude_domains": "b.example"},
    {"query": "a", "freshness": "2026-01-01to2026-02-01", "deep": "true", "time_range": "week"},
    {"url": "a.example/b#c", "view": "section", "max_length": "200", "start_index": 3},
    {"urls": ["http://a.example", "file:///a b"], "find": "x", "query": "y", "mode": "raw"},
)
CLIENT_SETTINGS = (
    ("a.json", '{ // a\n\t"servers": {\n\t\t"a": {"b": ["//", 1,],}, /* c */\n\t},\n}'),
    ("a.json", '{"a": null, "servers": {"b": "\\"}" // c\n}} // d'),
    ("a.json", '/* a */ {\r\n  "servers": { // b\r\n  }, "c": {}\r\n}'),
    ("a.toml", '# a\nb = 1\n\n[servers.c] # d\ne = "f"\n\n# g\n[h]\ni = { j = [1] }'),
)
WEBPAGE = (f"{PLUGINS}/html/**/*.py",)
READERS = (f"{PLUGINS}/extractors/*.py",)
TARGETS = {
    "client-settings": Target(
        lambda: [(name, text.encode()) for name, text in CLIENT_SETTINGS],
        check_client_settings,
        (f"{PLUGINS}/commands/connect/jsonc.py",),
    ),
    "code": Target(
        lambda: [
            (f"sample{suffix}", path.read_bytes())
            for path in (*(ROOT / PLUGINS).glob("sources/*.py"), *(ROOT / PLUGINS).rglob("*.js"))
            for suffix in (".py", ".ts", ".cpp", ".yaml")
        ],
        check_code,
        (f"{PLUGINS}/sources/definitions.py", f"{PLUGINS}/sources/screening.py"),
    ),
    "cookies": Target(
        lambda: [("cookies.txt", COOKIES)],
        check_cookies,
        (f"{PLUGINS}/shared/cookies.py", f"{CORE}/net/logins.py"),
    ),
    "packed": Target(
        lambda: [("sample.zip", zipped(FILES)), ("sample.tgz", tarball(FILES))],
        check_packed,
        (f"{PLUGINS}/sources/unpacking.py",),
    ),
    "result-pages": Target(
        lambda: recordings("providers", "serp", "replies"),
        check_results,
        (f"{PLUGINS}/providers/*.py",),
    ),
    "result-structure": Target(
        lambda: files("*.html", under="serp"), check_structure, (f"{CORE}/api/result_pages.py",)
    ),
    "fast-paths": Target(
        lambda: [e for e in recordings("fetchers", "replies") if not e[0].startswith("wayback")],
        check_fast_path,
        (f"{PLUGINS}/fetchers/**/*.py",),
    ),
    "feeds": Target(
        lambda: [
            *files("*.xml"),
            *files("arxiv/*.xml", "bing_news/*.xml", "pubmed/*.xml", under="replies"),
            ("feed.json", json.dumps(JSON_FEED).encode()),
        ],
        check_document,
        (f"{PLUGINS}/feeds.py", f"{PLUGINS}/extractors/xml.py"),
    ),
    "html": Target(
        lambda: files("*.html") * 3 + files("*.html.gz", under="pages", largest=30_000),
        check_document,
        WEBPAGE,
    ),
    "css": Target(
        lambda: files("*.html"),
        check_document,
        (f"{PLUGINS}/html/hidden.py", f"{PLUGINS}/html/css.py"),
        styled,
    ),
    "pdf": Target(lambda: files("*.pdf"), check_document, (f"{PLUGINS}/pdf/*.py",), drawing),
    "office": Target(
        lambda: files("*.doc*", "*.xls*", "*.ppt*", "*.od?", "*.rtf", "*.epub", largest=120_000),
        check_document,
        (f"{PLUGINS}/office/*.py", *READERS),
    ),
    "json": Target(lambda: files("*.json", under="replies"), check_document, READERS),
    "data": Target(data_samples, check_data, (f"{PLUGINS}/data/*.py",)),
    "declared": Target(
        lambda: files("*offer*.html", "*sold*.html") * 20 + structured_pages(),
        check_document,
        tuple(
            f"{PLUGINS}/html/{name}.py"
            for name in ("facts", "hours", "prices", "schema", "shown", "subject", "main/bylines")
        ),
    ),
    "mail": Target(
        lambda: files("*.eml", "*.mbox", "*.msg"),
        check_document,
        (f"{PLUGINS}/mail/*.py", *READERS),
    ),
    "tables": Target(table_samples, check_tables, (f"{PLUGINS}/tables/*.py",)),
    "notebooks": Target(lambda: files("*.ipynb"), check_document, READERS),
    "text": Target(packed_samples, check_document, READERS),
    "hidden-markdown": Target(
        markdown_samples, check_hidden_markdown, (f"{PLUGINS}/html/in_markdown.py",)
    ),
    "markdown": Target(
        markdown_samples, check_markdown, (f"{CORE}/markdown.py", f"{PLUGINS}/quoting/*.py")
    ),
    "addresses": Target(
        texts(
            "https://user:pw@Bücher.example.:8443/a/../b%2fc?q=1&utm_x=2#/route",
            "<http://[2001:db8::1]:80/./a b>",
            "www.example.com:8080#top",
            "http://0xc0.0.2.1\\a",
            "file:///tmp/a%20b.txt#page=2",
        ),
        check_address,
        (f"{CORE}/net/urls.py", f"{CORE}/net/address.py"),
    ),
    "arguments": Target(
        texts(*map(json.dumps, CALLS)), check_arguments, (f"{CORE}/serve/*arguments.py",)
    ),
    "dates": Target(
        texts(
            *("Mar 3, 2024 - Tides", "3 days ago · a", "2 ay önce", "Updated: 31.12.2025"),
            *("Tue, 03 Mar 2026 10:00:00 +0100", "2026-02-28T10:00Z", "2026年3月1日", "120"),
        ),
        check_dates,
        (f"{PLUGINS}/languages/dates.py", f"{PLUGINS}/shared/dates.py"),
    ),
}
