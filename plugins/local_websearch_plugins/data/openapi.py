"""Writes an OpenAPI 2 or 3 description as a manual, with a section for each operation."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from local_websearch import Document, Heading, Source
from local_websearch_plugins.data import pointer_of
from local_websearch_plugins.data.schemas import (
    Object,
    Schemas,
    as_code,
    as_list,
    as_object,
    as_text,
)
from local_websearch_plugins.html.in_markdown import visible_markdown
from local_websearch_plugins.shared.markdown import code_span
from local_websearch_plugins.shared.urls import file_name, split

NOTE = "This API description is laid out as a manual; mode=raw has the file."
_METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace", "query")
_GROUPED_FROM = 50
"""Operations. More are put under their tags, so that a shortened outline shows all parts."""
_FIELD_LINES, _ALL_FIELD_LINES = 80, 60_000
"""For one body, about a third of a reply; and for all the operations of a large file together."""
_LONGEST_REMARK = 400
"""Of a field's description, which is written once for every operation that has the field."""
_GROWTH, _LEAST_ROOM = 4, 2_000_000
"""A manual may be this many times its file's size, or this long. References can make it endless."""
_LIST_FORMS = {
    **dict.fromkeys(("csv", "form", "simple"), "comma-separated"),
    **dict.fromkeys(("ssv", "spaceDelimited"), "space-separated"),
    **dict.fromkeys(("pipes", "pipeDelimited"), "separated by `|`"),
    "tsv": "tab-separated",
    "multi": "repeated for each value",
    "deepObject": "written as `name[key]=value`",
}
"""By version 2's `collectionFormat` and version 3's `style`."""
_FENCE_OR_HEADING = re.compile(r"^(`{3,}+)(?s:.*?)(?:^\1|(?P<open>\Z))|^#{1,3}(?= )", re.MULTILINE)


@dataclass(frozen=True)
class _Operation:
    group: str
    """`paths`, or `webhooks`."""
    path: str
    method: str
    details: Object
    shared: Object
    """What its path says of all its operations."""

    @property
    def tags(self) -> list[str]:
        return list(filter(None, map(as_text, as_list(self.details.get("tags")))))

    def names(self) -> Iterator[str]:
        """Yields the fragments that name it: its pointer, its id, and those of the two viewers."""
        yield pointer_of((self.group, self.path, self.method))
        if name := as_text(self.details.get("operationId")):
            yield from (name, f"operation/{name}")
            for tag in self.tags[:1] or ["default"]:
                yield from (f"/{tag}/{name}", f"tag/{tag.replace(' ', '-')}/operation/{name}")


def is_description(root: Object) -> bool:
    version = as_text(root.get("openapi") or root.get("swagger"))
    return version[:1] in ("2", "3") and any(k in root for k in ("paths", "webhooks", "components"))


def manual(root: Object, source: Source) -> Document:
    return _Manual(root, source).write()


class _Manual:
    def __init__(self, root: Object, source: Source) -> None:
        self._root, self._url = root, source.url
        self._visible = lru_cache(maxsize=None)(visible_markdown)
        self._schemas = Schemas(root, source.url, self._remark)
        self._operations = list(self._find_operations())
        self._lines = max(1, min(_FIELD_LINES, _ALL_FIELD_LINES // (len(self._operations) or 1)))
        self._room = max(_LEAST_ROOM, _GROWTH * len(source.body))
        self._pieces: list[str] = []
        self._length = 0
        self._outline: list[Heading] = []
        self._anchors: dict[str, int] = {}
        self._ends: dict[str, int] = {}

    def write(self) -> Document:
        self._add(self._introduction())
        self._add_operations()
        self._add_schemas()
        info, is_whole = as_object(self._root.get("info")), self._length <= self._room
        cut = "Its references make it too long to lay out whole, so its end is left out."
        return Document(
            content="\n\n".join(self._pieces),
            title=as_text(info.get("title")) or file_name(self._url),
            metadata={"type": "APIReference"},
            outline=tuple(self._outline),
            anchors=self._anchors,
            anchor_ends=self._ends,
            complete=is_whole,
            notes=(NOTE,) if is_whole else (NOTE, cut),
        )

    def _add(self, paragraphs: Iterable[str]) -> None:
        for paragraph in filter(None, paragraphs):
            if self._length > self._room:
                return
            self._pieces.append(paragraph)
            self._length += len(paragraph) + 2

    def _add_section(
        self, title: str, level: int, names: Iterable[str], text: Iterable[str]
    ) -> None:
        if (start := self._length) > self._room:
            return
        self._outline.append(Heading(title=title, level=level, start_index=start))
        self._add([f"{'#' * level} {title}"])
        self._add(text)
        for name in names:
            if self._anchors.setdefault(name, start) == start and level > 1:
                self._ends[name] = self._length - 2

    def _prose(self, description: object) -> str:
        """Returns a description less its hidden text, with its headings below ours."""
        text = self._visible(description.strip()) if isinstance(description, str) else ""
        return _FENCE_OR_HEADING.sub(_demoted, text.replace("\r\n", "\n")).strip()

    def _remark(self, description: object) -> str:
        """Returns a description on one line, and cut to the length of a few sentences."""
        text = self._visible(description) if isinstance(description, str) else ""
        text = " ".join(text[: 4 * _LONGEST_REMARK].split())
        return text if len(text) <= _LONGEST_REMARK else f"{text[:_LONGEST_REMARK]}…"

    def _find_operations(self) -> Iterator[_Operation]:
        for group in ("paths", "webhooks"):
            for path, item in as_object(self._root.get(group)).items():
                shared = self._schemas.resolve(item)
                for method in (key for key in shared if key in _METHODS):
                    yield _Operation(
                        group, path, method, self._schemas.resolve(shared[method]), shared
                    )
                if "$ref" in shared:  # The path is described in another file.
                    yield _Operation(group, path, "", shared, {})

    def _introduction(self) -> Iterator[str]:
        root, info = self._root, as_object(self._root.get("info"))
        version, count = as_text(info.get("version")), len(self._operations)
        facts = (
            f"OpenAPI {as_text(root.get('openapi') or root.get('swagger'))}",
            version and f"version {version}",
            f"{count:,} operation{'' if count == 1 else 's'}",
        )
        yield " · ".join(filter(None, facts))
        yield self._servers(root)
        yield self._prose(info.get("description"))
        components = as_object(root.get("components"))
        schemes = as_object(components.get("securitySchemes") or root.get("securityDefinitions"))
        yield _titled("Authentication:", [self._scheme(*each) for each in schemes.items()])
        yield _security(root.get("security"), "Unless it says otherwise, an operation needs")

    def _servers(self, holder: Object) -> str:
        servers = [as_object(server) for server in as_list(holder.get("servers"))]
        if "host" in holder or "basePath" in holder:
            scheme = as_text(next(iter(as_list(holder.get("schemes"))), "https"))
            host = as_text(holder.get("host"))
            servers = [{"url": (host and f"{scheme}://{host}") + as_text(holder.get("basePath"))}]
        lines = []
        for server in servers:
            address, about = as_text(server.get("url")), self._remark(server.get("description"))
            if address.startswith("/") and self._url.startswith("http"):
                address = split(address, self._url).geturl()
            variables = as_object(server.get("variables")).items()
            defaults = [f"{k} is {as_code(as_object(v).get('default'))}" for k, v in variables]
            lines.append("; ".join(filter(None, (f"- {code_span(address)}", about, *defaults))))
        return _titled("Servers:", lines)

    def _scheme(self, name: str, value: object) -> str:
        scheme = self._schemas.resolve(value)
        facts = [as_text(scheme.get(key)) for key in ("type", "scheme", "bearerFormat")]
        if "name" in scheme:
            facts.append(f"{as_code(scheme['name'])} in the {as_text(scheme.get('in'))}")
        for flow in (scheme, *map(as_object, as_object(scheme.get("flows")).values())):
            urls = ("authorizationUrl", "tokenUrl", "openIdConnectUrl")
            facts += (f"{key} {as_text(flow[key])}" for key in urls if key in flow)
        about = self._remark(scheme.get("description"))
        return f"- {as_code(name)} ({'; '.join(filter(None, facts))})" + (about and f": {about}")

    def _add_operations(self) -> None:
        groups: dict[str, list[_Operation]] = {}
        is_large = len(self._operations) > _GROUPED_FROM
        for operation in self._operations:
            tag = next(iter(operation.tags), "Other operations") if is_large else ""
            groups.setdefault("Webhooks" if operation.group == "webhooks" else tag, []).append(
                operation
            )
        tags = map(as_object, as_list(self._root.get("tags")))
        about = {as_text(tag.get("name")): tag.get("description") for tag in tags}
        for tag, operations in groups.items():
            if tag:
                names = (f"/{tag}", f"tag/{tag.replace(' ', '-')}")
                self._add_section(tag, 1, names, [self._prose(about.get(tag))])
            for each in operations:
                title = as_text(f"{each.method.upper()} {each.path}")
                self._add_section(title, 2, each.names(), self._operation(each))

    def _operation(self, operation: _Operation) -> Iterator[str]:
        details = operation.details
        name, tags = as_text(details.get("operationId")), ", ".join(operation.tags)
        facts = (
            "**Deprecated**" if details.get("deprecated") is True else "",
            self._remark(details.get("summary") or operation.shared.get("summary")),
            name and f"operationId {code_span(name)}",
            tags and f"tags: {tags}",
        )
        yield " · ".join(filter(None, facts))
        yield self._elsewhere(details)
        yield self._prose(details.get("description") or operation.shared.get("description"))
        yield self._servers(details) or self._servers(operation.shared)
        yield _security(details.get("security"), "Needs")
        given = (*as_list(operation.shared.get("parameters")), *as_list(details.get("parameters")))
        resolved = map(self._schemas.resolve, given)
        # An operation's own parameter replaces its path's.
        parameters = {tuple(as_text(p.get(k)) for k in ("name", "in", "$ref")): p for p in resolved}
        shown: set[int] = set()
        plain = (each for each in parameters.values() if each.get("in") != "body")
        yield _titled("Parameters:", [line for p in plain for line in self._parameter(p, shown)])
        types = details.get("consumes") or self._root.get("consumes")
        if any(each.get("in") == "formData" for each in parameters.values()):
            yield _form_types(types)
        bodies = [each for each in parameters.values() if each.get("in") == "body"]
        for body in filter(None, (*bodies, self._schemas.resolve(details.get("requestBody")))):
            title = "Body, required:" if body.get("required") is True else "Body:"
            about = self._remark(body.get("description")) or self._elsewhere(body)
            yield "\n".join([f"{title} {about}".strip(), *self._content(body, types, shown)])
        yield "Replies:" if details.get("responses") else ""
        for status, reply in as_object(details.get("responses")).items():
            if not status.startswith("x-"):
                yield "\n".join(self._reply(status, self._schemas.resolve(reply), details, shown))

    def _elsewhere(self, value: Object) -> str:
        return f"See {self._schemas.link(as_text(value['$ref']))}." if "$ref" in value else ""

    def _parameter(self, parameter: Object, shown: set[int]) -> Iterator[str]:
        if "$ref" in parameter:
            yield f"- {self._elsewhere(parameter)}"
            return
        forms = map(as_object, as_object(parameter.get("content")).values())
        # In version 2 a parameter is its own schema.
        schema = next(forms, parameter).get("schema", parameter)
        marks = [f"in {as_text(parameter.get('in'))}"]
        marks += (key for key in ("required", "deprecated") if parameter.get(key) is True)
        marks.append(_list_form(parameter, self._schemas.whole(schema)))
        if as_text(example := parameter.get("example")):
            marks.append(f"such as {as_code(example)}")
        name, about = as_code(parameter.get("name")), parameter.get("description")
        yield self._schemas.line(name, schema, *marks, description=about)
        yield from (f"  {line}" for line in self._schemas.fields(schema, self._lines, shown))

    def _reply(self, status: str, reply: Object, details: Object, shown: set[int]) -> Iterator[str]:
        about = self._remark(reply.get("description")) or self._elsewhere(reply)
        yield f"- {as_text(status)}" + (about and f": {about}")
        if headers := as_object(reply.get("headers")):
            yield f"  - Headers: {', '.join(map(as_code, headers))}"
        types = details.get("produces") or self._root.get("produces")
        yield from (f"  {line}" for line in self._content(reply, types, shown))

    def _content(self, holder: Object, types: object, shown: set[int]) -> Iterator[str]:
        """Yields the lines for a body's schema, once for all the media types that share it."""
        forms = {
            name: as_object(form).get("schema")
            for name, form in as_object(holder.get("content")).items()
        }
        if "schema" in holder:
            forms = dict.fromkeys(map(as_text, as_list(types) or ["content"]), holder["schema"])
        alike: dict[object, list[str]] = {}
        for name, schema in forms.items():
            alike.setdefault(as_text(as_object(schema).get("$ref")) or id(schema), []).append(name)
        for names in alike.values():
            yield self._schemas.line(as_text(", ".join(names)), schema := forms[names[0]])
            yield from (f"  {line}" for line in self._schemas.fields(schema, self._lines, shown))

    def _add_schemas(self) -> None:
        place = ("definitions",) if "definitions" in self._root else ("components", "schemas")
        named = as_object(self._root.get(place[0]))
        named = as_object(named.get("schemas")) if len(place) > 1 else named
        if named:
            is_grouped = any(heading.level == 1 for heading in self._outline)
            level = 1 if is_grouped else 2
            self._add_section("Schemas", level, (), ())
        for name, schema in named.items():
            pointer = pointer_of((*place, name))
            self._add_section(as_text(name), level + 1, [pointer], self._schema(schema))

    def _schema(self, schema: object) -> Iterator[str]:
        yield "; ".join((self._schemas.type_of(schema), *self._schemas.particulars(schema)))
        yield self._prose(self._schemas.whole(schema).get("description"))
        yield "\n".join(self._schemas.fields(schema, 0, set()))


def _demoted(found: re.Match[str]) -> str:
    """Makes a heading a minor one, and closes a listing that was left open."""
    if not found[1]:
        return "####"
    return found[0] if found["open"] is None else f"{found[0]}\n{found[1]}"


def _form_types(types: object) -> str:
    """Words the media types in which a form is sent. A file's default may name others too."""
    forms = [name for name in map(as_text, as_list(types)) if "form" in name.partition("/")[2]]
    return f"The form is sent as {' or '.join(map(as_code, forms))}." if forms else ""


def _list_form(parameter: Object, schema: Object) -> str:
    """Words how a parameter's several values are written, unless that is version 3's default."""
    if parameter.get("type") == "array":
        return _LIST_FORMS.get(as_text(parameter.get("collectionFormat", "csv")), "")
    style, explode = as_text(parameter.get("style")), parameter.get("explode")
    if style == "deepObject":
        return _LIST_FORMS[style]
    is_joined = explode is False or (explode is None and style.endswith("Delimited"))
    return _LIST_FORMS.get(style or "form", "") if is_joined and "items" in schema else ""


def _titled(title: str, lines: list[str]) -> str:
    return "\n".join([title, *lines]) if lines else ""


def _security(requirements: object, lead: str) -> str:
    """Words the ways to authenticate, of which any one will do."""
    if not isinstance(requirements, list):
        return ""
    ways = []
    for way in map(as_object, requirements):
        scoped = ((name, ", ".join(map(as_text, as_list(scopes)))) for name, scopes in way.items())
        ways.append(" and ".join(as_code(name) + (s and f" ({s})") for name, s in scoped))
    return f"{lead} {' or '.join(way or 'no authentication' for way in ways or [''])}."
