"""Reads the entries of a TypeScript declaration file. Pure."""

import re
import textwrap
from dataclasses import replace

from local_websearch_plugins.sources.definitions import Definition, definitions
from local_websearch_plugins.sources.plain_text import spellings
from local_websearch_plugins.sources.project.entries import OVERLOAD_CHARACTERS, Entry

_AMBIENT = re.compile(
    r"""^declare (?:module ["'](?:node:)?([^"'\n]++)["']|(global)) *\{""", re.MULTILINE
)
_BLOCK_COMMENT = re.compile(r"/\*\*?([\s\S]*?)\*/")
_LINE_COMMENT = re.compile(r"^[ \t]*+//++(?!#| *<| *@| *eslint) ?(.*)", re.MULTILINE)
_MARGIN = re.compile(r"^[ \t]*+\* ?", re.MULTILINE)
_LINK = re.compile(r"\{@link\w*+ ([^{}\s|]++)[ |]?([^{}]*+)\}")
_NOISE = re.compile(r"^(?:export +)?(?:declare +)?")
_RENAMED = re.compile(r"(?<![\w$])([\w$]++) as ([\w$]++)")
_EXPORT_LIST = re.compile(r"^export (?:type )?\{[^{}]*+\}", re.MULTILINE)
_FROM_PACKAGE = re.compile(
    r"^(export|import) (?:type )?(?:\{([^{}]*+)\}|\*) from "
    r"""["']((?:@[\w.-]++/)?\w[\w.-]*+)(?(2)[/"']|["'])""",
    re.MULTILINE,
)
_OWN_EXPORT_LIST = re.compile(r"^export (?:type )?\{([^{}]*+)\}(?! from)", re.MULTILINE)
_LISTED = re.compile(r"(?:^|,)\s*+(?:type )?([\w$]++)(?: as ([\w$]++))?")
_WHOLE_EXPORT = re.compile(r"^export = ([\w$]{1,2});", re.MULTILINE)
_SLASH = "$$"  # Stands for the `/` of `fs/promises` while that must be an identifier.
_LONGEST_SIGNATURE = 1_500  # An inferred type can run to pages, and tells a reader nothing.


def declared_entries(text: str, package: str) -> tuple[str, list[Entry]]:
    """Return the file's opening comment, if it documents a module, and its entries."""
    text = text.replace("\r\n", "\n")
    opening = _doc(text[: found.start()]) if (found := _AMBIENT.search(text)) else ""
    # `declare module "fs"` becomes a namespace, so that its members are `fs.mkdir` and so on.
    text = _AMBIENT.sub(lambda m: f"namespace {_identifier(m[1] or m[2])} {{", text)
    # A bundler exports `Foo$1 as Foo`, and `export = e` makes `e` the package itself.
    renamed = dict(pair for each in _EXPORT_LIST.findall(text) for pair in _RENAMED.findall(each))
    renamed |= dict.fromkeys(_WHOLE_EXPORT.findall(text), package)
    found_all = definitions(text, ".ts")
    by_path: dict[tuple[str, ...], Entry] = {}
    in_namespace: dict[tuple[str, ...], bool] = {(): True}
    """Whether the members that follow are a namespace's. A class may have the same name."""
    entries: list[Entry] = []
    for each, following in zip(found_all, [*found_all[1:], None], strict=False):
        stop = following.start if following and following.path[:-1] == each.path else each.end
        signature = _signature(text[each.line_start : stop])
        doc, above = _doc(text[each.start : each.line_start]), each.path[:-1]
        if _is_private(each, signature, doc) or above not in in_namespace:
            continue
        in_namespace[each.path] = signature.startswith(("namespace ", "module "))
        if entry := by_path.get(each.path):
            _add_overload(entry, signature, doc)
        elif doc or not in_namespace[each.path]:
            first = _exported_as(each.path[0], renamed).split(_SLASH)
            path = (*first, *each.path[1:])
            whole = path if path[0] == package else (package, *path)
            names = [".".join(path), *spellings(whole, bare=in_namespace[above])]
            by_path[each.path] = entry = Entry(
                name=".".join(path),
                spellings=list(dict.fromkeys(names)),
                signature=signature,
                doc=doc,
            )
            # A namespace's members stand beside it, so that a large one can have its own page.
            (entries if in_namespace[above] else by_path[above].members).append(entry)
    return opening, entries


def borrowed_names(text: str) -> dict[str, dict[str, str]]:
    """Say what a file exports of other packages: by package, each name with the one it is given.

    The name `*` stands for all that the package has.
    """
    exported = {
        name: given or name
        for listed in _OWN_EXPORT_LIST.findall(text)
        for name, given in _LISTED.findall(listed)
    }
    found: dict[str, dict[str, str]] = {}
    for verb, listed, package in (each.groups() for each in _FROM_PACKAGE.finditer(text)):
        for name, local in _LISTED.findall(listed) if listed is not None else [("*", "")]:
            if given := (local or name) if verb == "export" else exported.get(local or name):
                found.setdefault(package, {})[name] = given
    return found


def renamed_entry(entry: Entry, name: str, package: str) -> Entry:
    """Copy another package's entry, with its members, as `package` exports it under `name`."""

    def copy(each: Entry, *, bare: bool) -> Entry:
        path = (name + each.name.removeprefix(entry.name)).split(".")
        return replace(
            each,
            name=".".join(path),
            spellings=list(
                dict.fromkeys([".".join(path), *spellings((package, *path), bare=bare)])
            ),
            members=[copy(member, bare=False) for member in each.members],
        )

    return copy(entry, bare=True)


def _add_overload(entry: Entry, signature: str, doc: str) -> None:
    if len(entry.signature) < OVERLOAD_CHARACTERS and not signature.startswith("namespace "):
        entry.signature += f"\n{signature}"
    entry.doc = entry.doc or doc


def _exported_as(name: str, renamed: dict[str, str]) -> str:
    """Chunks of a bundle export under one letter, which is no name that users know."""
    new = renamed.get(name, name)
    return new if len(new) > 2 and new != "default" else re.sub(r"\$\d+$", "", name)


def _identifier(module: str) -> str:
    return re.sub(r"[^\w/]", "_", module.strip("@*./")).replace("/", _SLASH) or "_"


def _is_private(definition: Definition, signature: str, doc: str) -> bool:
    return signature.startswith("private ") or definition.path[-1][0] == "_" or "@internal" in doc


def _signature(code: str) -> str:
    text = _NOISE.sub("", textwrap.dedent(code).strip()).removesuffix("{").rstrip()
    return text if len(text) <= _LONGEST_SIGNATURE else f"{text[:_LONGEST_SIGNATURE]}..."


def _doc(comments: str) -> str:
    blocks = _BLOCK_COMMENT.findall(comments)
    text = _MARGIN.sub("", blocks[-1]) if blocks else "\n".join(_LINE_COMMENT.findall(comments))
    return _LINK.sub(lambda found: found[2] or f"`{found[1]}`", text).strip()
