"""A project's Python dependencies: those that it declares, as its virtual environment has them."""

import ast
import configparser
import csv
import email
import re
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from email.message import Message
from functools import cache
from pathlib import Path
from typing import Any

from local_websearch import Source, SourcePage, Step, UnreadableError
from local_websearch_plugins.sources.project.entries import pages_of
from local_websearch_plugins.sources.project.package import (
    Contents,
    Package,
    document,
    documents,
    github_repository,
    read_text,
)
from local_websearch_plugins.sources.project.python_api import PythonApi
from local_websearch_plugins.sources.wording import counted

MANIFESTS = "pyproject.toml, requirements*.txt, setup.cfg, setup.py or Pipfile"
_REQUIREMENT = re.compile(r"\s*([A-Za-z0-9][\w.-]*+)\s*(?:[\[(<>=!~;@#\\]|$)")
_EGG = re.compile(r"[#&]egg=([\w.-]+)")
_INCLUDE = re.compile(r"\s*(?:-r|--requirement)[\s=]*(\S+)")
_VIA = re.compile(r"#\s+via(?:\s|$)")
_MANIFEST = re.compile(r"\((?:.*/)?(?:pyproject\.toml|setup\.py|setup\.cfg)(?::.*)?\)")
_NAMED_MODULES = 5
_SITE_PACKAGES = ("lib/python*/site-packages", "Lib/site-packages", "lib/pypy*/site-packages")


@dataclass(frozen=True, kw_only=True)
class PythonPackage(Package):
    info: Path
    """Its `.dist-info` folder."""

    def read(self) -> Contents:
        root, files = self.info.parent, _recorded_files(self.info)
        items: list[SourcePage | Step] = [*self._readme(), *documents(root, files, self.label)]
        api, has_entries = PythonApi(root, files), False
        for module, doc, entries in api.modules():
            has_entries |= bool(entries)
            base_url = f"{self.info.as_uri()}/api/"
            items += pages_of(
                entries,
                name=module,
                doc=doc,
                base_url=base_url,
                label=self.label,
                language="python",
            )
        if api.unread:
            note = f"{counted(api.unread, 'file')} could not be parsed by the server's Python"
            items.append(Step(self.label, "note", note))
        if api.compiled:
            items.append(Step(self.label, "note", _describe_compiled(api.compiled)))
        elif not has_entries and not api.unread:
            items.append(Step(self.label, "note", "it has no Python source or stubs to read"))
        return Contents(items, api.borrowed)

    def _readme(self) -> Iterator[SourcePage]:
        about = _metadata(self.info)
        body = about.get_payload()
        text = (body if isinstance(body, str) else "").strip() or str(about["Description"] or "")
        is_markdown = "markdown" in str(about["Description-Content-Type"])
        if text := text or str(about["Summary"] or ""):
            source = Source(
                url=(self.info / ("README.md" if is_markdown else "README.rst")).as_uri(),
                body=text.encode(errors="replace"),
                media_type="text/markdown" if is_markdown else "text/plain",
                charset="utf-8",
            )
            yield document(source, f"README - {self.label}")


def declared(project: Path) -> list[str]:
    """List the direct dependencies that the project's manifests name, in normal form."""
    own, lines = _from_pyproject(_toml(project / "pyproject.toml"))
    pipfile = _toml(project / "Pipfile")
    lines += [*pipfile.get("packages", ()), *pipfile.get("dev-packages", ())]
    lines += [*_from_setup_cfg(project / "setup.cfg"), *_from_setup_py(project / "setup.py")]
    files = [*project.glob("*requirements*.*"), *project.glob("requirements/*.*")]
    seen: set[Path] = set()
    indirect: list[str] = []
    for file in sorted(each for each in files if each.suffix in (".in", ".txt")):
        for line, is_direct in _from_requirements(file, project, seen):
            (lines if is_direct else indirect).append(line)
    # Where nothing tells which are direct, all that is pinned is better than none.
    return _names(lines, own) or _names(indirect, own)


def _names(lines: Iterable[Any], own: str) -> list[str]:
    found = (
        _EGG.search(line) or _REQUIREMENT.match(line) for line in lines if isinstance(line, str)
    )
    return sorted({normal(each[1]) for each in found if each} - {normal(own), "python"})


def environment(project: Path) -> Path | None:
    """Find the `site-packages` of the environment in the project, or in the workspace round it."""
    inside = [
        each.parent for mark in ("pyvenv.cfg", "conda-meta") for each in project.glob(f"*/{mark}")
    ]
    inside.sort(key=lambda folder: (folder.name != ".venv", folder.name != "venv", folder.name))
    above = [each / ".venv" for each in project.parents if (each / "pyproject.toml").is_file()]
    for folder in (*inside, project / ".venv", project / "venv", *above):
        if found := [each for pattern in _SITE_PACKAGES for each in folder.glob(pattern)]:
            # An environment that was made again for a newer Python keeps the old folder too.
            return max(found, key=lambda each: each.stat().st_mtime).resolve()
    return None


def installed(project: Path, name: str) -> PythonPackage | None:
    if not (root := environment(project)):
        return None
    infos = [i for i in root.glob("*.dist-info") if normal(i.stem.rpartition("-")[0]) == name]
    if not infos:
        return None
    about = _metadata(info := max(infos, key=lambda each: each.stat().st_mtime))
    spelt = str(about["Name"] or name)
    modules = {file.partition("/")[0] for file in _recorded_files(info) if "/__init__.py" in file}
    urls = sorted(
        map(str, about.get_all("Project-URL", ())),
        key=lambda each: not re.match(r"(?i)source|repo|code|github|home", each),
    )
    return PythonPackage(
        name=spelt,
        version=str(about["Version"] or info.stem.rpartition("-")[2]),
        aliases=(name, name.replace("-", "_"), *sorted(m for m in modules if m.isidentifier())),
        repository=github_repository([str(about["Home-page"]), *urls]),
        watched=(info / "METADATA", info / "RECORD"),
        info=info,
    )


def normal(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def _describe_compiled(modules: list[str]) -> str:
    modules = sorted(modules, key=lambda each: each.count("."))
    more = f" and {len(modules) - _NAMED_MODULES} more" if len(modules) > _NAMED_MODULES else ""
    return f"not read, being compiled without stubs: {', '.join(modules[:_NAMED_MODULES])}{more}"


def _metadata(info: Path) -> Message:
    return email.message_from_string(read_text(info / "METADATA"))


def _recorded_files(info: Path) -> list[str]:
    rows = csv.reader(read_text(info / "RECORD").splitlines())
    return [
        row[0]
        for row in rows
        if row and not row[0].startswith(("/", "\\")) and ".." not in row[0] and ":" not in row[0]
    ]


def _toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise UnreadableError(f"{path.name} is not valid: {error}") from error


def _from_pyproject(toml: dict[str, Any]) -> tuple[str, list[Any]]:
    """Return the project's own name, and its requirements, those of its groups included."""
    project, tools = toml.get("project", {}), toml.get("tool", {})
    poetry = tools.get("poetry", {})
    lists: list[Iterable[Any]] = [
        project.get("dependencies", ()),
        *project.get("optional-dependencies", {}).values(),
        *toml.get("dependency-groups", {}).values(),
        tools.get("uv", {}).get("dev-dependencies", ()),
        *tools.get("pdm", {}).get("dev-dependencies", {}).values(),
        poetry.get("dependencies", ()),
        poetry.get("dev-dependencies", ()),
        *(group.get("dependencies", ()) for group in poetry.get("group", {}).values()),
    ]
    return project.get("name") or poetry.get("name", ""), [line for each in lists for line in each]


def _from_requirements(file: Path, project: Path, seen: set[Path]) -> Iterator[tuple[str, bool]]:
    """Yield each requirement, and whether it is direct. A compiled list also pins the others."""
    if (file := file.resolve()) in seen:
        return
    seen.add(file)

    @cache
    def is_the_project(asker: str) -> bool:
        if not (included := _INCLUDE.match(asker)):
            return bool(_MANIFEST.search(asker))
        # Another compiled list asks for all that it pins, and itself tells which are direct.
        places = {project / included[1], file.parent / included[1]} - {file}
        return not any(_VIA.search(read_text(each)) for each in places)

    for line, askers in _with_askers(read_text(file)):
        if included := _INCLUDE.match(line):
            yield from _from_requirements(file.parent / included[1], project, seen)
        else:
            yield line, not askers or any(map(is_the_project, askers))


def _with_askers(text: str) -> list[tuple[str, list[str]]]:
    """Pair each requirement with what its `# via` comment, beside or under it, says asks for it."""
    found: list[tuple[str, list[str]]] = []
    is_in_via = False
    for line in text.splitlines():
        if line.strip() and not line.lstrip().startswith(("#", "--hash")):
            found.append((line, []))
            is_in_via = False
        if not found or line.startswith("#"):
            continue
        if via := _VIA.search(line):
            found[-1][1].extend(filter(None, map(str.strip, line[via.end() :].split(","))))
            is_in_via = True
        elif is_in_via and line.lstrip().startswith("#  "):
            found[-1][1].append(line.strip("# \t"))
    return found


def _from_setup_cfg(file: Path) -> Iterator[str]:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    with suppress(configparser.Error):
        parser.read_string(read_text(file))
        yield from parser.get("options", "install_requires", fallback="").splitlines()
        for _, extra in parser.items("options.extras_require"):
            yield from extra.splitlines()


def _from_setup_py(file: Path) -> Iterator[str]:
    """Yield what `install_requires` spells out, or a variable that it names. Nothing is run."""
    with suppress(SyntaxError, ValueError):
        nodes = list(ast.walk(ast.parse(read_text(file))))
        values = {ast.unparse(n.targets[0]): n.value for n in nodes if isinstance(n, ast.Assign)}
        for node in nodes:
            if isinstance(node, ast.keyword) and node.arg == "install_requires":
                yield from ast.literal_eval(values.get(ast.unparse(node.value), node.value))
