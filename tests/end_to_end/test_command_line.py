import json
import os
import subprocess
import sys

import pytest

from tests.support.command import COMMAND, engines_at, environment, needs_posix, run
from tests.support.engines import wall
from tests.support.pages import article, listing, manual
from tests.support.reserves import reserve_body
from tests.support.site import Reply


def test_search_takes_the_tools_arguments_and_never_imports_the_sdk(tmp_path, sites):
    engine = sites(listing("duckduckgo", "https://a.example/", "https://b.example/"))
    env = environment(tmp_path, **engines_at(duckduckgo=engine))
    options = "--domain", "b.example", "--time_range", "Week", "--json"
    ran = run(
        "-X", "importtime", COMMAND, "search", "tides", *options, env=env, command=sys.executable
    )
    assert [result["url"] for result in json.loads(ran.stdout)["results"]] == ["https://b.example/"]
    imported = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert ("typer" in imported, "mcp" in imported) == (True, False)


def test_fetch_prints_the_whole_page_whatever_the_code_page(tmp_path, site):
    url = site.add("/manual", manual(200).replace("Station 199", "Işık 灯"))
    ran = run("fetch", url, env=environment(tmp_path, PYTHONIOENCODING="cp1252"))
    assert (ran.returncode, len(ran.stdout) > 100_000, "## Işık 灯" in ran.stdout) == (
        0,
        True,
        True,
    )


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        (["--version"], 0, "local-websearch-mcp 1."),
        (["status"], 0, '"routingProfileVersion": "v1"'),
        (["profile", "list"], 0, "v1\tyes\t"),
        (["profile", "check", "v2"], 0, "ok: profile v2"),
        (["profile", "check", "v7"], 1, "no profile is named v7"),
        (["fetch", "ftp://127.0.0.1/", "--json"], 1, '{"error":"Could not fetch'),
        (["library", "remove", "absent"], 1, "not a source in the library"),
        (["library", "add", "~$draft.docx"], 1, "no such file or folder"),
        (["library", "add", "\udcff.md"], 1, "not valid Unicode"),
        (["search", "q", "--strategy", "best"], 2, "Invalid arguments: strategy"),
        (["serve", "--port", "1"], 2, "they need --http"),
        (["searhc"], 2, "No such command"),
    ],
)
def test_exit_statuses(tmp_path, arguments, status, said):
    ran = run(*arguments, env=environment(tmp_path))
    assert (ran.returncode, said in ran.stdout + ran.stderr) == (status, True)


def test_a_shown_profile_is_itself_a_valid_profile(tmp_path):
    env = environment(tmp_path)
    (copy := tmp_path / "copy.yaml").write_text(
        shown := run("profile", "show", "v2", env=env).stdout
    )
    assert "specialists: [stackexchange" in shown
    assert run("profile", "show", copy, env=env).stdout == shown


def test_settings_come_from_the_configuration_folder_never_the_working_one(tmp_path):
    env = environment(tmp_path / "home")
    (tmp_path / "settings.env").write_text("SEARCH_PROFILE=offline")
    (tmp_path / ".env").write_text("SEARCH_PROFILE=offline")
    before = json.loads(run("status", env=env, cwd=tmp_path).stdout)
    assert before["config"]["routingProfileVersion"] == "v1"
    (file := tmp_path / before["config"]["settingsFile"]).parent.mkdir(parents=True)
    file.write_text("SEARCH_PROFILE=v2\nHTTPS_PROXY=http://me:hunter2@127.0.0.1:1\nLOG_LEVEL=loud")
    after = run("status", env=env)
    assert json.loads(after.stdout)["config"]["routingProfileVersion"] == "v2"
    assert json.loads(after.stdout)["network"]["httpsProxy"] == "http://***@127.0.0.1:1"
    assert "line 3: LOG_LEVEL=loud" in after.stdout
    assert "line 3: LOG_LEVEL=loud" in after.stderr


def test_a_folder_is_added_asked_and_removed_with_no_network(tmp_path, site):
    (notes := tmp_path / "notes").mkdir()
    (notes / "knots.md").write_text("# Knots\n\nA bowline makes a loop that does not slip.")
    (notes / "[bold]\x1b[2Jtorn.pdf").write_bytes(b"%PDF-1.4 torn")
    env = environment(tmp_path, ENABLE_MODELS=None)
    added = run("library", "add", "notes", env=env, cwd=tmp_path)
    assert (added.returncode, "notes: 1 added, 1 failed" in added.stdout) == (0, True)
    assert "[bold]torn.pdf: " in added.stderr

    run("fetch", site.add("/a", article()), env=env)
    assert run("cache", "clear", env=env).stdout.startswith("Cleared 1 pages")
    asked = run("search", "which knot does not slip?", env=env | {"SEARCH_PROFILE": "offline"})
    assert f'1. "Knots" - {(notes / "knots.md").as_uri()}' in asked.stdout
    assert "1 unchanged" in run("library", "refresh", env=env).stdout
    assert f"{notes}\t1\t" in run("library", "list", env=env).stdout
    assert run("library", "remove", notes, env=env).returncode == 0
    assert "The library is empty" in run("library", "list", env=env).stdout


def test_doctor_contacts_engines_only_when_live_and_saves_their_replies(tmp_path, sites):
    good = sites(listing("duckduckgo", "https://a.example/"))
    echo = sites(lambda seen: Reply(f"bad key {seen.headers['X-Subscription-Token']}", 401))
    engines = engines_at(duckduckgo=good, brave=sites(wall("brave")), brave_api=echo)
    (profile := tmp_path / "no_fast_paths.yaml").write_text("schema: 1\nname: t\nfetchers: []")
    variables = {"SEARCH_PROFILE": profile, "RATE_LIMIT_SEARCH_PER_MIN": 0}
    env = environment(tmp_path, **engines, **variables, BRAVE_API_KEY="hunter2")
    assert (run("doctor", env=env).returncode, good.requests) == (0, [])

    live = run("doctor", "--live", "--save", tmp_path / "replies", env=env)
    assert (live.returncode, len(good.requests)) == (1, 1)
    assert "ok    engine duckduckgo: ok, 1 results" in live.stdout
    assert live.stdout.count("\nfail ") == 2
    assert "fix: wait, or put an engine of your own first" in live.stdout
    assert "fix: correct it, or unset it" in live.stdout
    assert (tmp_path / "replies/brave_api.html").read_text() == "bad key ***"


def test_doctor_tries_the_reserves_and_fast_paths_and_gives_fixes_that_fit(tmp_path, sites):
    keys = "providers: [searxng]\nreserves: [exa]\nfetchers: [hackernews, pubmed]"
    (profile := tmp_path / "few.yaml").write_text(f"schema: 1\nname: few\n{keys}")
    env = environment(
        tmp_path,
        SEARCH_PROFILE=profile,
        SEARXNG_BASE_URL=sites(Reply("", 429)).url,
        EXA_BASE_URL=sites(reserve_body("exa", [("Python", "https://a.example/", "")])).url,
        HACKERNEWS_BASE_URL=sites('{"title": "Tides", "children": []}').url,
        PUBMED_BASE_URL=sites(Reply("", 429)).url,
    )
    report = run("doctor", "--live", env=env).stdout
    for line in (
        "fail  engine searxng: blocked, HTTP 429 from the instance's limiter, ",
        "fix: add this machine to pass_ip",
        "ok    reserve exa: ok, 1 results",
        "ok    fast path hackernews: ",
        "warn  fast path pubmed: rate limit",
    ):
        assert line in report


def test_doctor_names_a_native_library_that_does_not_load(tmp_path):
    for name in ("onnxruntime", "libzim"):
        (tmp_path / f"{name}.py").write_text("raise ImportError('DLL load failed')")
    env = environment(tmp_path, ENABLE_MODELS="true", ENABLE_BROWSER="false")
    env["PYTHONPATH"] = os.pathsep.join([str(tmp_path), env["PYTHONPATH"]])
    ran = run("doctor", env=env)
    assert "onnxruntime does not load (DLL load failed)" in ran.stdout
    assert "libzim does not load (DLL load failed)" in ran.stdout
    assert ran.returncode == 1


def test_doctor_gives_a_fix_for_each_failure_and_no_secret(tmp_path, site):
    site.close()
    (tmp_path / "ca.pem").write_text("not a certificate")
    (models := tmp_path / "models").joinpath("one").mkdir(parents=True)
    (models / "one/weights").write_bytes(bytes(2_500_000))
    env = environment(
        tmp_path,
        ALL_PROXY=f"socks5://me:hunter2@{site.host}",
        SSL_CERT_FILE=tmp_path / "ca.pem",
        CACHE_DB_PATH=tmp_path / "ca.pem" / "store.db",
        ENABLE_BROWSER="perhaps",
    )
    ran = run("doctor", env=env | {"MODEL_CACHE_DIR": str(models)})
    lines = ran.stdout.splitlines()
    assert f"ok    folder for models: {models} (2.5 MB)" in lines
    failed = {
        line[6:].partition(":")[0]: lines[n + 1]
        for n, line in enumerate(lines)
        if line[:4] == "fail"
    }
    assert list(failed) == ["settings", "store", "proxy", "CA"]
    assert all(fix.startswith("      fix: ") for fix in failed.values())
    assert "hunter2" not in ran.stdout + ran.stderr


@needs_posix
def test_in_a_terminal_a_page_cannot_send_escape_codes(tmp_path, site):
    url = site.add("/a", Reply("[red]x\x1b]0;owned\x07", media_type="text/plain"))
    screen, terminal = os.openpty()
    command = [COMMAND, "fetch", url, "--mode", "raw"]
    subprocess.run(command, env=environment(tmp_path, TERM="xterm"), stdout=terminal, check=True)
    shown = os.read(screen, 10_000).decode()
    os.close(screen)
    os.close(terminal)
    assert "\x1b[1m# Untitled Page" in shown
    assert "[red]x\r\n" in shown
    assert "owned" not in shown
