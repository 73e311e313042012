"""Adds two real projects' dependencies, then looks up their symbols and asks questions, offline.

python -m evals.library_project [--half seen] [--models none|reranker|all] [--home DIR]

The Python project is this one. The JavaScript one is the MCP SDK, which npm installs on first use.
The questions were written by a model before any of the packages' documents was opened.
"""

import argparse
import json
import os
import random
import re
import subprocess
import tempfile
import time
import tomllib
from pathlib import Path

from evals.material import ROOT, data_folder
from evals.table import print_table
from tests.support.command import Session, environment, run
from tests.support.models import MODEL_CACHE_DIR

QUESTIONS = Path(__file__).with_name("questions") / "dependencies.jsonl"
SDK = "@modelcontextprotocol/sdk@1.32.3"
SYMBOLS = 100  # Of each project.

# The symbols come from Python's and TypeScript's own view of each package, not from our readers.
PYTHON_SYMBOLS = """
import importlib, importlib.metadata, inspect, json, sys
found = {}
for module, owners in importlib.metadata.packages_distributions().items():
    if owners[0] in sys.argv and module.isidentifier() and not module.startswith("_"):
        try:
            loaded = importlib.import_module(module)
        except Exception:
            continue
        for name in getattr(loaded, "__all__", None) or dir(loaded):
            value = vars(loaded).get(name)
            is_own = str(getattr(value, "__module__", "")).split(".")[0] == module
            if is_own and callable(value) and not name.startswith("_"):
                names = [f"{module}.{name}"]
                if inspect.isclass(value):
                    members = vars(value).items()
                    methods = [key for key, each in members if inspect.isroutine(each)]
                    names += [f"{name}.{key}" for key in methods if key[0] != "_"]
                found.setdefault(owners[0], []).extend(names)
print(json.dumps(found))
"""
JAVASCRIPT_SYMBOLS = """
const ts = require("typescript"), found = {};
const options = { module: 199, moduleResolution: 99, noLib: true, types: [] };
for (const name of process.argv.slice(1)) {
  const file = ts.resolveModuleName(name, process.cwd() + "/a.ts", options, ts.sys).resolvedModule;
  if (!file || !/\\.d\\.[cm]?ts$/.test(file.resolvedFileName)) continue;
  const program = ts.createProgram([file.resolvedFileName], options);
  const checker = program.getTypeChecker();
  const module = checker.getSymbolAtLocation(program.getSourceFile(file.resolvedFileName));
  const names = module ? checker.getExportsOfModule(module).map((each) => each.name) : [];
  found[name] = names.filter((each) => !/^(_|default$|prototype$)/.test(each));
}
console.log(JSON.stringify(found));
"""


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--python", type=Path, default=ROOT)
    parser.add_argument("--javascript", type=Path)
    parser.add_argument("--half", choices=("seen", "unseen", "none"), default="unseen")
    parser.add_argument("--models", choices=("none", "reranker", "all"), default="all")
    parser.add_argument("--home", type=Path, help="Keeps the library, and uses one that is there.")
    parser.add_argument("--only", action="append", choices=("python", "javascript"))
    parser.add_argument("--no-symbols", action="store_true")
    parser.add_argument("--misses", action="store_true", help="Print what was missed.")
    options = parser.parse_args()
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        home = options.home or Path(scratch)
        projects = {
            "python": without_groups(options.python, home / "project"),
            "javascript": options.javascript or installed_sdk(),
        }
        for language in options.only or projects:
            project, env = projects[language], server_environment(home / language, options.models)
            if not Path(env["HOME"]).exists():
                rows += [(language, *each) for each in add(project, env, options.models)]
            with Session(env) as session:
                if not options.no_symbols:
                    wanted = sample(language, project, session)
                    rows += [(language, *each) for each in look_up(session, wanted, options.misses)]
                if options.half != "none":
                    rows += [(language, *each) for each in ask(session, language, options)]
    print_table(("Project", "Measure", "Result"), rows)


def without_groups(project, folder):
    """Make a project of another's environment and the dependencies that it runs with."""
    if not folder.exists():
        folder.mkdir(parents=True)
        declared = tomllib.loads((project / "pyproject.toml").read_text("utf-8"))
        (folder / "requirements.txt").write_text("\n".join(declared["project"]["dependencies"]))
        (folder / ".venv").symlink_to(project.resolve() / ".venv")
    return folder


def installed_sdk():
    if not (folder := data_folder() / "mcp-sdk" / "package").joinpath("node_modules").exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        subprocess.run(["npm", "pack", SDK], cwd=folder.parent, check=True)
        subprocess.run(["tar", "xzf", *folder.parent.glob("*.tgz")], cwd=folder.parent, check=True)
        install = ["npm", "install", "--ignore-scripts", "--legacy-peer-deps"]
        subprocess.run(install, cwd=folder, check=True)
    return folder


def server_environment(home, models):
    # A folder that is no model leaves the library without vectors.
    no_embedder = {"EMBEDDING_MODEL": home / "no-model"} if models == "reranker" else {}
    return environment(
        home,
        SEARCH_PROFILE="offline",
        ENABLE_MODELS=models != "none",
        MODEL_CACHE_DIR=MODEL_CACHE_DIR,
        **no_embedder,
    )


def add(project, env, models):
    began, before = time.monotonic(), os.times()
    added = run("library", "add", "--no-vectors", "--project", project, env=env)
    seconds, after = time.monotonic() - began, os.times()
    assert added.returncode == 0, added.stderr
    cpu = sum(after[2:4]) - sum(before[2:4])
    pages = [int(each) for each in re.findall(r": (\d+) added", added.stdout)]
    yield "dependencies; pages", f"{len(pages)}; {sum(pages)}"
    yield "until searchable by words; CPU time", f"{seconds:.0f} s; {cpu:.0f} s"
    if models == "all":
        assert "words only" not in run("library", "refresh", env=env).stdout


def sample(language, project, session):
    """Take symbols from each package in turn, so that a large one does not stand for all."""
    sources = session.call("library", format="json").json["sources"]
    packages = [each["name"].rpartition("@")[0] for each in sources]
    if language == "python":
        command = [project / ".venv/bin/python", "-B", "-c", PYTHON_SYMBOLS, *packages]
    else:
        command = ["node", "-e", JAVASCRIPT_SYMBOLS, *packages]
    listed = json.loads(subprocess.check_output(command, cwd=project).splitlines()[-1])
    chance = random.Random(27)
    turns = [
        (turn, package, name)
        for package, names in sorted(listed.items())
        for turn, name in enumerate(chance.sample(sorted(set(names)), len(set(names))))
    ]
    return [(package, name) for _, package, name in sorted(turns)[:SYMBOLS]]


def look_up(session, wanted, shows_misses):
    """Ask for each symbol. Several packages have an `Options`, so a bare name is ambiguous."""
    for label, in_package, with_package, shown in (
        ("first in its package", True, False, 1),
        ("first in the library, as `package.name`", False, True, 1),
        ("first in the library, as listed", False, False, 1),
        ("in the reply, as listed", False, False, 5),
    ):
        right = 0
        for package, name in wanted:
            is_bare = with_package and "." not in name
            query = f"{package.removeprefix('@types/')}.{name}" if is_bare else name
            source = package if in_package else "library"
            reply = session.call("web_search", query=query, source=source, format="json").json
            found = reply["results"][:shown]
            right += (has_it := any(is_entry(each, package, name) for each in found))
            if shows_misses and not has_it:
                print(f"{label}: {package} {query} -> {[each['title'] for each in found]}")
        yield f"symbols whose own entry is {label}", f"{right} of {len(wanted)}"


def is_entry(result, package, name):
    entry = result["url"].partition("#")[2].rpartition(".")[2]
    return entry == name.rpartition(".")[2] and f"{package}@" in result["title"]


def ask(session, language, options):
    written = map(json.loads, QUESTIONS.read_text("utf-8").splitlines())
    questions = [q for q in written if (q["project"], q["half"]) == (language, options.half)]
    right = 0
    for each in questions:
        arguments = {"query": each["question"], "source": "library", "deep": True}
        reply = session.call("web_search", format="json", **arguments).json
        # Only a quotation that the text reply shows counts, and only from the right package.
        quoted = [
            " ".join(passage["context"].split())
            for passage in (reply["passages"] if reply.get("answered") else ())
            if _normal(each["package"]) in _normal(passage["title"])
        ]
        right += (has_it := any(re.search(each["answer"], text, re.IGNORECASE) for text in quoted))
        if options.misses and not has_it:
            titles = [result["title"] for result in reply.get("results", ())]
            headings = [passage["heading"] for passage in reply.get("passages", ())]
            print(each["question"], reply.get("answered"), titles, headings, sep="\n    ")
    yield f"{options.half} questions answered by deep", f"{right} of {len(questions)}"


def _normal(name):
    return name.lower().replace("_", "-")


if __name__ == "__main__":
    main()
