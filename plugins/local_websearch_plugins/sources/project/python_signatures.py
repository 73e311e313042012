"""Writes out the signature of a Python function, class or value. Pure."""

import ast
from collections.abc import Iterator

from local_websearch_plugins.sources.project.entries import OVERLOAD_CHARACTERS
from local_websearch_plugins.sources.project.python_scopes import (
    Definition,
    Function,
    decorators_of,
)

_SHOWN_DECORATORS = {"property", "cached_property", "classmethod", "staticmethod", "deprecated"}
_LINE, _LONGEST_VALUE = 100, 200


def signature_of(
    definition: Definition, name: str, *, is_method: bool, as_call: bool = False
) -> str:
    lines: list[str] = []
    for node in definition.nodes:
        if sum(map(len, lines)) > OVERLOAD_CHARACTERS:
            return "\n".join([*lines, "# It has more overloads."])
        if isinstance(node, Function):
            lines += [f"@{each}" for each in decorators_of(node) if each in _SHOWN_DECORATORS]
            lines.append(_function(node, name, is_method=is_method, as_call=as_call))
        elif isinstance(node, ast.ClassDef):
            bases = ", ".join(map(ast.unparse, node.bases))
            lines.append(f"class {name}({bases})" if bases else f"class {name}")
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            kind = f": {ast.unparse(node.annotation)}" if isinstance(node, ast.AnnAssign) else ""
            value = f" = {_value(node.value)}" if node.value else ""
            lines.append(f"{name}{kind}{value}")
    return "\n".join(lines)


def _function(node: Function, name: str, *, is_method: bool, as_call: bool) -> str:
    parameters = list(_parameters(node.args))
    if is_method and "staticmethod" not in decorators_of(node) and parameters[:1] != ["*"]:
        parameters = parameters[2:] if parameters[1:2] == ["/"] else parameters[1:]
    keyword = "" if as_call else "async def " if isinstance(node, ast.AsyncFunctionDef) else "def "
    returns = f" -> {ast.unparse(node.returns)}" if node.returns and not as_call else ""
    if len(line := f"{keyword}{name}({', '.join(parameters)}){returns}") <= _LINE:
        return line
    return "\n".join([f"{keyword}{name}(", *(f"    {p}," for p in parameters), f"){returns}"])


def _parameters(arguments: ast.arguments) -> Iterator[str]:
    def shown(argument: ast.arg, default: ast.expr | None = None) -> str:
        kind = f": {ast.unparse(argument.annotation)}" if argument.annotation else ""
        equals = " = " if kind else "="
        return f"{argument.arg}{kind}{equals + _value(default) if default else ''}"

    positional = [*arguments.posonlyargs, *arguments.args]
    defaults = [*[None] * (len(positional) - len(arguments.defaults)), *arguments.defaults]
    for number, (argument, default) in enumerate(zip(positional, defaults, strict=True), 1):
        yield shown(argument, default)
        if number == len(arguments.posonlyargs):
            yield "/"
    if arguments.vararg or arguments.kwonlyargs:
        yield f"*{shown(arguments.vararg) if arguments.vararg else ''}"
    yield from map(shown, arguments.kwonlyargs, arguments.kw_defaults)
    if arguments.kwarg:
        yield f"**{shown(arguments.kwarg)}"


def _value(node: ast.expr) -> str:
    is_long = (node.end_lineno or 0) - node.lineno > _LONGEST_VALUE  # A table of data.
    text = "..." if is_long else ast.unparse(node)
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}..."
