import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from local_websearch_plugins.commands.connect import jsonc
from local_websearch_plugins.commands.connect.files import LeftAloneError, SettingsFile

PLACE, ENTRY = ("servers", "websearch"), {"command": "C:\\Çağrı\\a.exe", "args": []}
COMMENTED = """// Mine.
{
\t"servers": { /* all of them */
\t\t"other": {"url": "https://a.example/*", "args": ["a",],}, // Çağrı's
\t},
}
"""
TOML = """# Mine.
[servers.other] # Çağrı's
command = "a"

# The next.
[profile]
model = "b"
"""


@pytest.mark.parametrize("text", [COMMENTED, TOML])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1254"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_file_as_it_was_saved_takes_the_entry_and_keeps_every_line(
    tmp_path, text, encoding, ending
):
    path = tmp_path / ("a.toml" if text is TOML else "a.json")
    path.write_bytes(text.replace("\n", ending).encode(encoding))
    entry = ENTRY if text is COMMENTED else {"command": "C:\\a.exe", "args": []}
    SettingsFile.read(path).with_value(PLACE, entry).save()
    added = SettingsFile.read(path)
    assert added.get(*PLACE) == entry
    assert set(text.split("\n")) <= set(path.read_bytes().decode(encoding).split(ending))
    added.with_value(PLACE, None).save()
    lines = path.read_bytes().decode(encoding).split(ending)
    assert [line for line in lines if line] == [line for line in text.split("\n") if line]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", '{\n  "a": {\n    "b": 1\n  }\n}\n'),
        ("{// \xa0\n}", '{// \xa0\n  "a": {\n    "b": 1\n  }\n}'),
        ("// c", '// c\n{\n  "a": {\n    "b": 1\n  }\n}\n'),
        ('{"c": 2}', '{"c": 2, "a": {"b": 1}}'),
        ('{"a": null}', '{"a": {"b": 1}}'),
        ('{"a": {"c": 2 // d\n}}', '{"a": {"c": 2, // d\n"b": 1\n}}'),
        ('{\n    "a": {}\n}', '{\n    "a": {\n        "b": 1\n    }\n}'),
        ('{"a": {"b": 0}, "a": {"b": 2}}', '{"a": {"b": 0}, "a": {"b": 1}}'),
    ],
)
def test_a_member_is_laid_out_as_its_neighbours_are(before, after):
    assert jsonc.with_member(before, ("a", "b"), 1) == after


@pytest.mark.parametrize("space", "\x85\xa0\f")
def test_a_space_that_json_does_not_allow_is_no_empty_file(space):
    with pytest.raises(ValueError, match="line 1"):
        jsonc.loads(f"{space}// c")


@pytest.mark.parametrize(
    "text",
    ['servers = { other = { command = "a" } }', '[servers]\nother.command = "a"', "# No newline"],
)
def test_tomls_other_forms(text):
    added = SettingsFile(Path("a.toml"), text).with_value(PLACE, ENTRY)
    assert (added.get(*PLACE), added.with_value(PLACE, None).get(*PLACE)) == (ENTRY, None)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ('{\n/* a\n*/ "a" 1}', "line 3"),
        ('{"a": 1 /* b', "cannot be parsed"),
        ("{,}", "cannot be parsed"),
        ("[" * 100_000, "cannot be parsed"),
        ("[]", "does not hold an object"),
        ('{"servers": []}', "servers in .* is not an object"),
    ],
    ids=range(6),
)
def test_what_cannot_be_understood_is_refused(tmp_path, text, reason):
    (path := tmp_path / "a.json").write_text(text)
    with pytest.raises(LeftAloneError, match=reason):
        SettingsFile.read(path).get(*PLACE)


GAPS = st.sampled_from(["", " ", "\n", "\n\t", ' // "},\n', "/* , */", "\r\n"])
VALUES = st.sampled_from(["1", '"/*"', '"\\\\"', "[1,]", '{"a": {}}', "null"])


@given(st.lists(st.tuples(GAPS, VALUES, GAPS), max_size=4), st.booleans(), GAPS, st.integers(0, 3))
def test_any_member_comes_and_goes_alone(members, trailing, gap, chosen):
    written = [f'{lead}"{n}": {value}{tail}' for n, (lead, value, tail) in enumerate(members)]
    text = f"{{{','.join(written)}{',' * (trailing and bool(members))}{gap}}}"
    data, name = jsonc.loads(text), str(chosen)
    added = jsonc.with_member(text, [name], ENTRY)
    assert jsonc.loads(added) == data | {name: ENTRY}
    removed = jsonc.without_member(added, [name])
    assert jsonc.loads(removed) == {key: value for key, value in data.items() if key != name}
    assert list(jsonc.comments(removed)) == list(jsonc.comments(text))
    if not (trailing or "/" in text or "[" in text):  # Strict JSON stays strict.
        assert json.loads(added) | json.loads(removed) == data | {name: ENTRY}
