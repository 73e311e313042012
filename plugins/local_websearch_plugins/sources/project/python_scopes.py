"""Records the names that a Python file or a class's body binds, from its syntax tree. Pure."""

import ast
import inspect
from collections.abc import Sequence
from dataclasses import dataclass, field

Function = ast.FunctionDef | ast.AsyncFunctionDef


@dataclass(eq=False)
class Definition:
    scope: "Scope"
    name: str
    nodes: list[ast.stmt]
    """Several, for overloads."""
    doc: str


@dataclass(eq=False)
class Scope:
    """The names that one file, or one class's body, binds."""

    module: str
    lines: Sequence[str]
    doc: str = ""
    is_package: bool = False
    defined: dict[str, Definition] = field(default_factory=dict)
    imported: dict[str, tuple[str, str]] = field(default_factory=dict)
    modules: dict[str, str] = field(default_factory=dict)
    """What `import a.b` and `import a.b as c` bind."""
    exported_again: set[str] = field(default_factory=set)
    """Those imported as `name as name`, which is how a typed package marks one as its own."""
    starred: list[str] = field(default_factory=list)
    listed: set[str] | None = None
    """Its `__all__`, as far as that is spelt out."""
    lists_more: bool = False
    listed_with: list[str] = field(default_factory=list)
    """The dotted names of the lists that its `__all__` takes in."""


def scope_of(body: Sequence[ast.stmt], scope: Scope) -> Scope:
    """Record what these statements bind, looking into `if`, `try` and `with`."""
    for node, following in zip(body, [*body[1:], None], strict=False):
        if isinstance(node, Function | ast.ClassDef):
            _define(scope, node.name, node, ast.get_docstring(node) or "")
            if not isinstance(node, ast.ClassDef):
                node.body = []  # Most of a large package's tree, and of no more use.
        elif isinstance(node, ast.ImportFrom):
            _import(scope, node)
        elif isinstance(node, ast.Import):
            for each in node.names:
                top = each.name.partition(".")[0]
                scope.modules.setdefault(each.asname or top, each.name if each.asname else top)
        elif isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign):
            _assign(scope, node, following)
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            _call(scope, node.value)
        elif isinstance(node, ast.If | ast.Try | ast.With) and not _is_script(node):
            blocks = [each.body for each in getattr(node, "handlers", ())]
            for block in (node.body, getattr(node, "orelse", ()), *blocks):
                scope_of(block, scope)
    return scope


def _define(scope: Scope, name: str, node: ast.stmt, doc: str) -> None:
    new, old = Definition(scope, name, [node], doc), scope.defined.get(name)
    if old and "overload" in decorators_of(old.nodes[-1]):
        # The implementation has the defaults, unless it only takes `*args`.
        is_final = isinstance(node, Function) and "overload" not in decorators_of(node)
        if is_final and isinstance(node, Function) and not node.args.vararg:
            old.nodes = []
        if not is_final or not old.nodes:
            old.nodes.append(node)
        old.doc = doc or old.doc
    elif not old or (not old.doc and is_code(new) and (doc or not is_code(old))):
        scope.defined[name] = new


def _import(scope: Scope, node: ast.ImportFrom) -> None:
    steps = scope.module.split(".")
    base = steps[: len(steps) - node.level + scope.is_package] if node.level else []
    origin = ".".join([*base, *filter(None, [node.module])])
    for each in node.names:
        if each.name == "*":
            scope.starred.append(origin)
        else:
            scope.imported.setdefault(each.asname or each.name, (origin, each.name))
            if each.asname == each.name:
                scope.exported_again.add(each.name)
            if (each.asname or each.name) == "__all__":
                scope.listed_with.append("__all__")


def _call(scope: Scope, call: ast.Call) -> None:
    """Record a call that adds to `__all__`."""
    if (called := dotted_name(call.func) or "").startswith("__all__."):
        scope.lists_more = True
        if called == "__all__.extend":
            scope.listed_with += filter(None, map(dotted_name, call.args))


def _assign(
    scope: Scope, node: ast.Assign | ast.AnnAssign | ast.AugAssign, following: ast.stmt | None
) -> None:
    for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
        if not isinstance(target, ast.Name):
            continue
        if target.id == "__all__":
            parts = list(ast.walk(node.value)) if node.value else []
            texts = {each.value for each in parts if isinstance(each, ast.Constant)}
            scope.listed = {*(scope.listed or ()), *(t for t in texts if isinstance(t, str))}
            scope.lists_more |= not texts or any(isinstance(each, ast.Name) for each in parts)
            scope.listed_with += filter(None, map(dotted_name, parts))
        elif not isinstance(node, ast.AugAssign) and not _is_plumbing(node):
            _define(scope, target.id, node, _attribute_doc(node, following, scope.lines))


def _attribute_doc(node: ast.stmt, following: ast.stmt | None, lines: Sequence[str]) -> str:
    """Return the string under an assignment, or else the `#:` comments above it."""
    if isinstance(following, ast.Expr) and isinstance(text := following.value, ast.Constant):
        return inspect.cleandoc(text.value) if isinstance(text.value, str) else ""
    first = last = min(node.lineno - 1, len(lines))
    while first and lines[first - 1].lstrip().startswith("#:"):
        first -= 1
    return "\n".join(line.strip()[2:].strip() for line in lines[first:last])


def decorators_of(node: ast.stmt) -> list[str]:
    called = (e.func if isinstance(e, ast.Call) else e for e in getattr(node, "decorator_list", ()))
    return [ast.unparse(each).rpartition(".")[2] for each in called]


def is_code(definition: Definition) -> bool:
    return isinstance(definition.nodes[0], Function | ast.ClassDef)


def alias_of(definition: Definition) -> str | None:
    node = definition.nodes[0]
    return dotted_name(node.value) if isinstance(node, ast.Assign) else None


def dotted_name(node: ast.AST) -> str | None:
    """Spell out `a` or `a.b.c`. None for any other expression."""
    steps: list[str] = []
    while isinstance(node, ast.Attribute):
        steps.append(node.attr)
        node = node.value
    return ".".join([node.id, *reversed(steps)]) if isinstance(node, ast.Name) else None


def _is_plumbing(node: ast.Assign | ast.AnnAssign) -> bool:
    """Whether it makes a logger or a type variable, which nobody imports."""
    made_by = ast.unparse(node.value.func) if isinstance(node.value, ast.Call) else ""
    return made_by.endswith(("getLogger", "get_logger", "TypeVar", "ParamSpec"))


def _is_script(node: ast.stmt) -> bool:
    return isinstance(node, ast.If) and "__main__" in ast.unparse(node.test)
