"""Tavily's two clients and Open WebUI use the routes: of one server, and of two behind nginx.

Open WebUI and nginx are given the settings that the manual prints.
"""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

import httpx2

from evals.material import ROOT
from local_websearch.config.settings import ModelSettings, Variables
from tests.support.command import COMMAND, engines_at, environment
from tests.support.engines import ENGINES, results_page
from tests.support.http_server import HEADERS
from tests.support.pages import article
from tests.support.site import Reply, Site

TOKEN = "0123456789abcdef"
PORT, REPLICA_PORTS, WEBUI_PORT = 8000, (8001, 8002), 8080
SLOW = "Port9"
"""The pages of ports that start so take 4 s, which is longer than a stopping server waits."""


class Web:
    """A site and four engines. Each port that is asked about has its pages, one with the fact."""

    def __init__(self, stack, results):
        self.results = results
        self.site = stack.enter_context(Site({"*": self._page, "/gone": Reply("Gone", 404)}))
        self.site.add("/stalled", Reply(article(), delay=600))
        self.engines = {
            name: stack.enter_context(Site({"*": self._engine(name)})) for name in ENGINES
        }

    def urls(self, port):
        return [f"{self.site.url}/{port}/{number}" for number in range(self.results)]

    def _page(self, seen):
        _, port, number = (*seen.path.split("/"), "")[:3]
        said = fact(port) if number == "1" else f"Ferries leave {port} from quay {number}."
        return Reply(article(f"{port}, page {number}", said), delay=4 * port.startswith(SLOW))

    def _engine(self, name):
        def answer(seen):
            asked = re.search(r"Port\d+", " ".join(seen.params.values()))
            port = asked[0] if asked else "Port0"
            rows = [(f"{port} lighthouse", url, f"About {port}.") for url in self.urls(port)]
            return results_page(name, rows)

        return answer


def question(port):
    return f"when was the lighthouse of {port} painted?"


def fact(port):
    return f"The lighthouse of {port} was last painted in 1987."


def alone(packages):
    """With the default limits and paces, and the models if they are installed."""
    with ExitStack() as stack:
        home, web = Path(stack.enter_context(tempfile.TemporaryDirectory())), Web(stack, 10)
        unset = ["ENABLE_MODELS", "RATE_LIMIT_SEARCH_PER_MIN", "RATE_LIMIT_FETCH_PER_MIN"]
        unset += [f"{name.upper()}_RATE_PER_MIN" for name in ENGINES]
        models = ModelSettings.read(Variables({})).cache_dir
        variables = engines_at(**web.engines) | dict.fromkeys(unset) | {"MODEL_CACHE_DIR": models}
        webui = stack.enter_context(open_webui(packages, home, web, stack))
        stack.enter_context(server(environment(home, HTTP_AUTH_TOKEN=TOKEN, **variables), PORT))
        warm_up(PORT)
        for number, (name, call) in enumerate(tavily_clients(packages, stack).items(), 1):
            yield from ((name, *row) for row in tavily_checks(call, web, f"Port{number}"))
        for number, engine in enumerate(("tavily", "searxng"), 1):
            webui.use(engine)
            began, ports = time.monotonic(), [f"Port{number}{each}" for each in range(5)]
            passed = webui.message(web, ports)
            took = time.monotonic() - began
            check = f"as {engine}: 5 searches, 50 pages, then reranking ({took:.0f} s in all)"
            yield "Open WebUI", check, passed
        body = {"query": "When is high water?", "documents": ["Bread.", "Die Flut kommt um zwölf."]}
        url = f"http://127.0.0.1:{PORT}/{TOKEN}/v1/rerank"
        print(f"The reranker's reply: {httpx2.post(url, json=body, timeout=10).json()}")


def warm_up(port):
    """Have a server start its parsers and models, as one that has been in use has."""
    call = {"name": "web_search", "arguments": {"query": question(f"Port{port}"), "deep": True}}
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
    url = f"http://127.0.0.1:{port}/{TOKEN}/mcp"
    httpx2.post(url, json=message, headers=HEADERS, timeout=60).raise_for_status()


def tavily_checks(call, web, port):
    urls, failing = web.urls(port), [f"{web.site.url}/gone", f"{web.site.url}/stalled"]
    found = call("search", question(port), max_results=3).get("results", [])
    yield "search", len(found) == 3 and all(each["url"] in urls for each in found)
    found = call("search", question(port), include_answer=True, include_raw_content="markdown")
    pages = [each["raw_content"] or "" for each in found.get("results", [])]
    print(f"answer: {found.get('answer')!r:.80}; {found.get('notes')}", file=sys.stderr)
    is_answered = fact(port) in (found.get("answer") or "")
    yield "answer and pages", is_answered and len(pages) == 5 and all(port in p for p in pages)
    found = call("search", question(port), exclude_domains=["127.0.0.1"])
    yield "filter", found.get("results") == []
    began = time.monotonic()
    read = call("extract", [*urls, *failing])
    took = time.monotonic() - began
    is_right = [each["url"] for each in read.get("results", [])] == urls and (
        fact(port) in read["results"][1]["raw_content"]
        and [each["url"] for each in read["failed_results"]] == failing
    )
    yield f"extract, with a 404 and a stalled page ({took:.1f} s)", is_right and took < 10
    yield "a wrong key is refused", "raised" in call("search", "tides", key="wrong")
    refused = call("search", "tides", start_date="soon")
    yield "an error has its reason", "expected a date" in refused.get("raised", "")


def replicas(packages):
    """Each client asks new things every second. A round is a search and its three pages."""
    with ExitStack() as stack:
        home, web = Path(stack.enter_context(tempfile.TemporaryDirectory())), Web(stack, 3)
        env = environment(home, HTTP_AUTH_TOKEN=TOKEN, **engines_at(**web.engines))
        webui = stack.enter_context(open_webui(packages, home, web, stack))
        running = [stack.enter_context(server(env, port)) for port in REPLICA_PORTS]
        stack.enter_context(nginx(home))
        for port in REPLICA_PORTS:
            warm_up(port)
        stop, numbers = threading.Event(), count(100)

        def with_tavily(call, port):
            found = [each["url"] for each in call("search", question(port)).get("results", [])]
            read = call("extract", web.urls(port)).get("results", [])
            is_found = set(found) == set(web.urls(port))
            return is_found and len(read) == 3 and fact(port) in read[1]["raw_content"]

        def repeat(ask):
            outcomes = []
            while not stop.is_set():
                outcomes.append(ask(str(next(numbers))))
                time.sleep(1)
            return outcomes

        askers = {
            name: lambda number, call=call: with_tavily(call, SLOW + number)
            for name, call in tavily_clients(packages, stack).items()
        }
        askers["Open WebUI"] = lambda number: webui.message(web, [f"Port1{number}"])
        with ThreadPoolExecutor(len(askers)) as threads:
            loops = {name: threads.submit(repeat, ask) for name, ask in askers.items()}
            try:
                for which, ending in enumerate([signal.SIGTERM] * 2 + [signal.SIGKILL] * 2):
                    time.sleep(15)
                    running[which % 2].send_signal(ending)
                    running[which % 2].wait()
                    running[which % 2] = stack.enter_context(server(env, REPLICA_PORTS[which % 2]))
                time.sleep(10)
            finally:
                stop.set()
        passed_on = (home / "error.log").read_text().splitlines()
        cut = sum("prematurely" in line or "reset by peer" in line for line in passed_on)
        print(f"nginx met a stopped replica {len(passed_on)} times, {cut} of them in mid-call")
        for name, loop in loops.items():
            outcomes = loop.result()
            check = f"{sum(outcomes)} of {len(outcomes)} rounds right, over 2 stops and 2 kills"
            yield name, check, all(outcomes) and bool(passed_on)


def tavily_clients(packages, stack):
    here = Path(__file__).parent
    script = shutil.copy(here / "tavily_client.mjs", packages / "npm")
    commands = {
        "tavily-python": [packages / "py/bin/python", "-I", here / "tavily_client.py"],
        "@tavily/core": [shutil.which("node"), script],
    }

    def caller(command):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        client = stack.enter_context(process(command, env={}, **pipes))

        def call(method, subject, *, key=TOKEN, **options):
            base = f"http://127.0.0.1:{PORT}/tavily"
            fields = {"base": base, "key": key, "method": method, "subject": subject}
            print(json.dumps({**fields, "options": options}), file=client.stdin, flush=True)
            outcome = json.loads(client.stdout.readline())
            if problem := outcome.get("raised") or outcome.get("failed_results"):
                print(f"{method}: {problem}", file=sys.stderr)
            return outcome

        return call

    return {name: caller(command) for name, command in commands.items()}


class OpenWebUi:
    """Drives Open WebUI's own API, as its page does for a message with web search."""

    def __init__(self, client):
        self._client = client
        account = {"name": "Trial", "email": "trial@example.com", "password": "Trial-pass-1"}
        token = client.post("/auths/signup", json=account).raise_for_status().json()["token"]
        client.headers["Authorization"] = f"Bearer {token}"

    def use(self, engine):
        web = self._client.get("/retrieval/config").json()["web"] | {"WEB_SEARCH_ENGINE": engine}
        self._client.post("/retrieval/config/update", json={"web": web}).raise_for_status()

    def message(self, web, ports):
        """Say whether every page was loaded, and the chunk with the fact was ranked first."""
        queries = list(map(question, ports))
        found = self._client.post("/retrieval/process/web/search", json={"queries": queries}).json()
        if set(found.get("filenames", ())) != {url for port in ports for url in web.urls(port)}:
            print(f"Open WebUI found: {found}", file=sys.stderr)
            return False
        asked = {"collection_names": found["collection_names"], "query": queries[0], "k": 10}
        best = self._client.post("/retrieval/query/collection", json=asked).json()
        # All of the stand-in's embeddings are alike, so only our scores can tell chunks apart.
        scores = best["distances"][0]
        return fact(ports[0]) in best["documents"][0][0] and scores[0] > scores[-1]


@contextmanager
def open_webui(packages, home, web, stack):
    def embed(seen):
        vectors = [{"embedding": [1.0, 0.0]} for _ in json.loads(seen.body)["input"]]
        return Reply(json.dumps({"data": vectors}), media_type="application/json")

    manual = (ROOT / "docs/chat-applications.md").read_text("utf-8")
    section = manual.partition("## Open WebUI")[2].partition("\n## ")[0]
    section = section.replace("host.docker.internal", "127.0.0.1").replace("TOKEN", TOKEN)
    env = {
        **dict(reversed(re.findall(r"(?m)^([A-Z_]+)=(.*)$", section))),
        "HOME": str(home),
        "PATH": os.defpath,
        "DATA_DIR": str(home / "open-webui"),
        "WEBUI_SECRET_KEY": TOKEN * 2,
        "OFFLINE_MODE": "true",
        "ENABLE_OLLAMA_API": "false",
        "ENABLE_OPENAI_API": "false",
        "ENABLE_LOCAL_WEB_FETCH": "true",  # The site is on loopback.
        "WEB_SEARCH_RESULT_COUNT": str(web.results),
        "RAG_EMBEDDING_ENGINE": "openai",
        "RAG_EMBEDDING_BATCH_SIZE": "200",
        "RAG_OPENAI_API_BASE_URL": stack.enter_context(Site({"*": embed})).url,
        "GLOBAL_LOG_LEVEL": "WARNING",
    }
    (home / "open-webui").mkdir()
    command = [packages / "py/bin/open-webui", "serve", "--host=127.0.0.1", f"--port={WEBUI_PORT}"]
    with (
        process(command, WEBUI_PORT, env=env, cwd=home, stdout=sys.stderr),
        httpx2.Client(base_url=f"http://127.0.0.1:{WEBUI_PORT}/api/v1", timeout=300) as client,
    ):
        yield OpenWebUi(client)


def nginx(home):
    manual = (ROOT / "docs/clients.md").read_text("utf-8")
    site = manual.partition("```nginx\n")[2].partition("```")[0]
    kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
    folders = "".join(f"{kind}_temp_path {home / kind};" for kind in kinds)
    # The namespace has no other user than its own root.
    top = "user root; master_process off; daemon off; events {}"
    top += f" pid {home}/pid; error_log {home}/error.log;"
    (home / "nginx.conf").write_text(f"{top}\nhttp {{ {folders}\n{site} }}")
    return process(["nginx", "-e", "stderr", "-c", home / "nginx.conf"], PORT)


def server(env, port):
    return process([COMMAND, "serve", "--http", "--port", str(port)], port, env=env)


@contextmanager
def process(command, port=None, **options):
    """Run a program until the block ends. With a port, wait until it is healthy."""
    with subprocess.Popen(command, **options) as running:
        try:
            while port:
                assert running.poll() is None, f"{command[0]} ended"
                with suppress(httpx2.TransportError):
                    if httpx2.get(f"http://127.0.0.1:{port}/health").is_success:
                        break
                time.sleep(0.5)
            yield running
        finally:
            running.terminate()
