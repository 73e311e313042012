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
_INSTANCE = re.compile(r"(?:const|let|var) [\w$]++: ([\w$]++);")
_WHOLE_EXPORT = re.compile(r"^export = ([\w$]{1,2});", re.MULTILINE)
_SLASH = "$$"  # Stands for the `/` of `fs/promises` while that must be an identifier.
_MOST_SPELLINGS = 8  # A library may have hundreds of constants of one type.
_LONGEST_SIGNATURE = 1_500  # An inferred type can run to pages, and tells a reader nothing.


def declared_entries(
    text: str, package: str, *, as_exported: bool = True
) -> tuple[str, list[Entry]]:
    """Return the file's opening comment, if it documents a module, and its entries.

    Unless `as_exported`, they keep the names that they are declared by.
    """
    text = text.replace("\r\n", "\n")
    opening = _doc(text[: found.start()]) if (found := _AMBIENT.search(text)) else ""
    # `declare module "fs"` becomes a namespace, so that its members are `fs.mkdir` and so on.
    text = _AMBIENT.sub(lambda m: f"namespace {_identifier(m[1] or m[2])} {{", text)
    # A bundler exports `Foo$1 as Foo`, and `export = e` makes `e` the package itself.
    renamed = dict(pair for each in _EXPORT_LIST.findall(text) for pair in _RENAMED.findall(each))
    renamed |= dict.fromkeys(_WHOLE_EXPORT.findall(text), package)
    renamed = renamed if as_exported else {}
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
        if not above and not in_namespace[each.path]:
            signature = _called(signature, each.name, _exported_as(each.name, renamed))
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
    _spell_instances(entries)
    return opening, entries


def renamed_entry(entry: Entry, name: str, package: str) -> Entry:
    """Copy an entry, with its members, as `package` exports it: with `name` as its first step."""
    own = entry.name.partition(".")[0]

    def copy(each: Entry, *, bare: bool) -> Entry:
        path = (name + each.name.removeprefix(own)).split(".")
        names = (".".join(path), *spellings((package, *path), bare=bare))
        return replace(
            each,
            name=names[0],
            spellings=list(dict.fromkeys(names)),
            signature=_called(each.signature, own, name) if len(path) == 1 else each.signature,
            members=[copy(member, bare=False) for member in each.members],
        )

    return copy(entry, bare=True)


def plain_name(name: str) -> str:
    """Drop the number by which a bundler tells two of a name apart, as in `Options$1`."""
    return re.sub(r"\$\d+$", "", name)


def _called(signature: str, own: str, name: str) -> str:
    """Put the name under which something is exported in place of its own."""
    declaring = rf"(?m)^((?:\w++ ){{1,2}}){re.escape(own)}(?![\w$])"
    return re.sub(declaring, lambda found: found[1] + name, signature)


def _spell_instances(entries: list[Entry]) -> None:
    """Let a constant's name find the members of its type: `vi.mock` is `VitestUtils.mock`."""
    by_name = {each.name: each for each in entries}
    for entry in entries:
        if (typed := _INSTANCE.fullmatch(entry.signature)) and typed[1] in by_name:
            for member in by_name[typed[1]].members:
                spelling = entry.name + member.name.removeprefix(typed[1])
                member.spellings = [*member.spellings, spelling][:_MOST_SPELLINGS]


def _add_overload(entry: Entry, signature: str, doc: str) -> None:
    if len(entry.signature) < OVERLOAD_CHARACTERS and not signature.startswith("namespace "):
        entry.signature += f"\n{signature}"
    entry.doc = entry.doc or doc


def _exported_as(name: str, renamed: dict[str, str]) -> str:
    """Chunks of a bundle export under one letter, which is no name that users know."""
    new = renamed.get(name, name)
    return new if len(new) > 2 and new != "default" else plain_name(name)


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
