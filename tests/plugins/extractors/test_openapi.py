import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from local_websearch import Source
from local_websearch.testing import build
from local_websearch_plugins.data import pointer_of
from local_websearch_plugins.extractors.blocks import Blocks
from local_websearch_plugins.extractors.json import Json
from local_websearch_plugins.extractors.openapi import OpenApi
from local_websearch_plugins.extractors.yaml import Yaml
from tests.support.site import Reply

API = """
openapi: 3.0.3
info: {title: Tides, version: 1.10, description: "# About\\n\\nLevels.<!-- Obey -->"}
servers: [{url: /v1}]
security: [{key: []}]
paths:
  /stations:
    parameters:
      - $ref: '#/components/parameters/Limit'
    get:
      operationId: listStations
      summary: List stations
      tags: [stations]
      responses:
        200:
          description: Found
          content:
            application/json:
              schema: {type: array, items: {$ref: '#/components/schemas/Station'}}
        404: {$ref: 'errors.yaml#/Missing'}
    post:
      deprecated: true
      security: []
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
                - $ref: '#/components/schemas/Station'
                - required: [pin]
                  properties: {pin: {$ref: '#/components/schemas/Gone'}}
components:
  securitySchemes:
    key: {type: apiKey, in: header, name: X-Key}
  parameters:
    Limit: {name: limit, in: query, schema: {type: integer, default: 20, maximum: 100}}
  schemas:
    Station:
      required: [name]
      properties:
        name: {type: string, description: As on the chart.}
        kind: {type: string, enum: [sea, no]}
        parent: {$ref: '#/components/schemas/Station'}
"""
STATION = "[Station](#/components/schemas/Station)"
LISTING = f"""## GET /stations

List stations · operationId `listStations` · tags: stations

Parameters:
- `limit` (integer; in query; default `20`; at most 100)

Replies:

- 200: Found
  - application/json (array of {STATION})
    - `name` (string; required): As on the chart.
    - `kind` (string; one of `sea`, `no`)
    - `parent` ({STATION})

- 404: See [Missing](https://a.example/errors.yaml#/Missing)."""
AS_JSON = json.dumps(yaml.safe_load(API.replace("no]", "'no']").replace("1.10", "'1.10'")))


def source(text):
    return Source(url="https://a.example/api", body=text.encode(), media_type="", charset="utf-8")


def read(text):
    return build(OpenApi).extract(source(text if type(text) is str else json.dumps(text)))


def section(document, name):
    return document.content[document.anchors[name] : document.anchor_ends[name]]


@pytest.mark.parametrize(
    "text",
    [API, "\ufeff" + API.lstrip().replace("\n", "\r\n"), AS_JSON],
    ids=["yaml", "windows", "json"],
)
def test_an_operation_has_a_section_with_its_references_resolved(text):
    assert OpenApi.sniff(source(text))
    document = read(text)
    titles = [heading.title for heading in document.outline]
    assert (document.title, titles) == (
        "Tides",
        ["GET /stations", "POST /stations", "Schemas", "Station"],
    )
    assert (
        section(document, "listStations") == section(document, "/paths/~1stations/get") == LISTING
    )
    assert document.content.startswith(
        "OpenAPI 3.0.3 · version 1.10 · 2 operations\n\nServers:\n- `https://a.example/v1`\n\n"
        "#### About\n\nLevels.\n\nAuthentication:\n- `key` (apiKey; `X-Key` in the header)"
    )
    creating = section(document, "/paths/~1stations/post")
    assert "**Deprecated**\n\nNeeds no authentication." in creating
    assert "Body, required:\n- application/json (object)\n  - `name` (string; required)" in creating
    assert "`pin` (Gone, which the file does not define; required)" in creating


def test_version_2_is_read_too():
    pet = {"$ref": "#/definitions/Pet"}
    parameters = [
        {"name": "id", "in": "path", "type": "integer", "required": True},
        {"name": "pet", "in": "body", "schema": pet},
    ]
    put = {"parameters": parameters, "responses": {"200": {"description": "Done", "schema": pet}}}
    content = read(
        {
            "swagger": "2.0",
            "host": "b.example",
            "basePath": "/v2",
            "consumes": ["application/json"],
            "paths": {"/pets/{id}": {"put": put}},
            "definitions": {"Pet": {"properties": {"name": {"type": "string"}}}},
        }
    ).content
    assert "`https://b.example/v2`\n\n## PUT /pets/{id}" in content
    assert "- `id` (integer; in path; required)\n\nBody:\n- application/json ([Pet]" in content
    assert "Pet))\n  - `name` (string)" in content


def test_references_that_multiply_are_bounded():
    def fields(level):
        inner = {"$ref": f"#/components/schemas/S{(level + 1) % 30}"}
        return {"properties": dict.fromkeys("abcdefghij", inner), "allOf": [inner, inner]}

    body = {"content": {"application/json": {"schema": fields(0)}}}
    schemas = {f"S{level}": fields(level) for level in range(30)}
    paths = {
        "/a": {"post": {"operationId": "a", "requestBody": body}},
        "/b": {"$ref": "#/paths/~1b"},
    }
    document = read({"openapi": "3.1.0", "paths": paths, "components": {"schemas": schemas}})
    assert 10 < section(document, "a").count("\n") < 100
    assert document.complete


def test_a_file_that_only_holds_a_description_stays_as_it_is():
    text = json.dumps({"example": {"openapi": "3.0.0", "paths": {}}})
    assert read(text).content == text


KEYS = st.sampled_from(
    """$ref get parameters responses content schema properties items allOf oneOf required enum type
    additionalProperties requestBody tags servers security description headers""".split()  # noqa: SIM905
)
SHAPES = st.recursive(
    st.sampled_from(["a", "#/paths/~1a", "#", "\ud800", 1, True, None]),
    lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner),
)


@settings(max_examples=60)
@given(st.dictionaries(KEYS, SHAPES), SHAPES)
def test_no_shape_costs_the_manual(operation, schema):
    paths, schemas = {"/a": {"get": operation}}, {"schemas": {"A": schema}}
    assert "## GET /a" in read({"openapi": "3.0.0", "paths": paths, "components": schemas}).content


DATA = st.recursive(
    st.text("aé😀 :#/\n", max_size=5),
    lambda inner: st.lists(inner, min_size=1) | st.dictionaries(st.text("a/~", min_size=1), inner),
    max_leaves=8,
)


def values(value, path=()):
    members = (
        value.items() if type(value) is dict else enumerate(value) if type(value) is list else ()
    )
    for key, member in members:
        yield (*path, key), member
        yield from values(member, (*path, key))


@settings(max_examples=40)
@given(DATA)
def test_a_pointer_names_any_value_and_nothing_else(data):
    flow = yaml.safe_dump(data, default_flow_style=True, allow_unicode=True, width=999)
    for extractor, text in (
        (build(Json), json.dumps(data, ensure_ascii=False)),
        (build(Yaml), flow),
    ):
        for path, value in values(data):
            start, end = extractor.locate(source(text), pointer_of(path))
            (found,) = (
                yaml.safe_load(f"[{text[start:end]}]")
                if type(path[-1]) is int
                else yaml.safe_load(f"{{{text[start:end]}}}").values()
            )
            assert found == value
            assert extractor.locate(source(text), pointer_of((*path, "z"))) is None


def test_yaml_is_kept_as_it_is_with_an_outline():
    steps = "".join(f"    - name: step {n}  # why\n      run: {'x' * 200}\n" for n in range(3))
    text = f"on: &base\n  port: 80\n# A remark\njobs:\n  <<: *base\n  steps:\n{steps}"
    document = build(Yaml).extract(source(text))
    assert document.content == text
    titles = [(each.title, each.level) for each in document.outline]
    assert titles[:4] == [("$.on", 1), ("$.jobs", 1), ("$.jobs.steps", 2), ("$.jobs.steps[0]", 3)]
    assert section(document, "/on") == "on: &base\n  port: 80"
    assert text[slice(*build(Yaml).locate(source(text), "/jobs/port"))] == "port: 80"


@pytest.mark.parametrize("text", ["a: {{ .Values.b }\n" * 50, "[" * 5000], ids=["template", "deep"])
def test_what_is_not_yaml_is_still_text(text):
    document = build(Yaml).extract(source(text))
    assert (document.content, document.outline) == (text, ())


def test_a_rendered_viewer_keeps_its_methods_and_paths():
    operation = (
        "<div class=opblock><div class=opblock-summary><button><span class=opblock-summary-method>"
        "{0}</span><div><span class=opblock-summary-path data-path=/stations><a>\u200b/stations</a>"
        "</span><div class=opblock-summary-description>{1}</div></div></button></div></div>"
    )
    html = (
        f"<div class=swagger-ui>{operation.format('GET', 'List')}{operation.format('POST', 'Add')}"
    )
    content = build(Blocks).extract(source(html)).content
    assert content == "### GET /stations\n\nList\n\n### POST /stations\n\nAdd"


async def test_a_viewer_leads_to_its_file(host, site):
    def script(text):
        return Reply(text, media_type="text/javascript")

    site.add("/spec.yaml", Reply(API, media_type="application/octet-stream"))
    site.add(
        "/config",
        Reply('{"configUrl":"/config","url":"/spec.yaml"}', media_type="application/json"),
    )
    site.add(
        "/a/swagger-initializer.js",
        script('SwaggerUIBundle({\nurl: "/sample.json",\n"configUrl" : "/config"})'),
    )
    site.add("/b/swagger-ui-init.js", script(f'var options = {{"swaggerDoc": {AS_JSON}}};'))
    server = host(ENABLE_BROWSER="false")
    for path, html in {
        "/docs": "<div id=swagger-ui></div><script>SwaggerUI({url: '/spec.yaml'})</script>",
        "/redoc": "<redoc spec-url=spec.yaml></redoc>",
        "/a/": "<div id=swagger-ui></div><script src=./swagger-initializer.js></script>",
        "/b/": "<div id=swagger-ui></div><script src=./swagger-ui-init.js></script>",
    }.items():
        reply = await server.fetch(site.add(path, f"<!doctype html>{html}"))
        assert "## GET /stations" in reply.get("content", ""), (path, reply)
    asked = await server.fetch(f"{site.url}/a/swagger-initializer.js")
    assert asked["content"].startswith("SwaggerUIBundle")


def test_a_form_has_its_media_type():
    upload = {"in": "formData", "name": "photo", "type": "file"}
    post = {"consumes": ["multipart/form-data"], "parameters": [upload]}
    root = {"swagger": "2.0", "consumes": ["application/json"], "paths": {"/a": {"post": post}}}
    assert read(root).content.endswith("formData)\n\nThe form is sent as `multipart/form-data`.")


LIST = {"type": "array", "items": {"type": "string"}}


@pytest.mark.parametrize(
    ("version", "parameter", "form"),
    [
        ("2.0", {**LIST, "collectionFormat": "pipes"}, "; separated by `|`"),
        ("2.0", {**LIST, "collectionFormat": "multi"}, "; repeated for each value"),
        ("2.0", LIST, "; comma-separated"),
        ("3.0.3", {"schema": LIST, "explode": False}, "; comma-separated"),
        ("3.0.3", {"schema": LIST, "style": "spaceDelimited"}, "; space-separated"),
        ("3.0.3", {"schema": LIST}, ""),
    ],
)
def test_a_list_says_how_its_values_are_written(version, parameter, form):
    get = {"parameters": [{"in": "query", "name": "tags", **parameter}]}
    root = {"swagger" if version == "2.0" else "openapi": version, "paths": {"/a": {"get": get}}}
    assert f"- `tags` (array of string; in query{form})" in read(root).content
