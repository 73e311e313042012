import json
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from local_websearch import Document, Heading
from local_websearch.markdown import blocks, headings, readable_text
from local_websearch_plugins.quoting.units import units

MORE = "It does a good deal more besides. " * 16


def unit_with(words, content, **fields):
    (found,) = [each for each in units(Document(content=content, **fields)) if words in each.text]
    return found


def test_a_fence_may_open_in_a_definition():
    content = "Undo\n: ```\n  # not a heading\n  ```\n\n## Options\n\nProse."
    assert [block.kind for block in blocks(content)] == ["text", "code", "heading", "text"]
    assert [heading.title for heading in headings(content)] == ["Options"]
    assert unit_with("not a heading", content).text == content.partition("\n\n")[0]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("entry", "terms"),
    [
        ("close()\n: {}\n\n  Wanted.{}", ("close()",)),
        ("-q\n\n--quiet\n: {}\n\n  Wanted.{}", ("-q --quiet",)),
        ("Tide\n: {}\n\n  rise()\n  : Wanted.{}", ("Tide", "rise()")),
        ("**Largest page**\n\n{}\n\nWanted.{}", ("Largest page",)),
        ("1. **Largest page**\n\n   {}\n\n   Wanted.{}", ("Largest page",)),
        ("`--plan`\n\n{}\n\nWanted.{}", ("`--plan`",)),
        ("Run this:\n\n`tide --plan`\n\n{}\n\nWanted.{}", ()),
        ("**Never do this.**\n\n{}\n\nWanted.{}", ()),
        ("**Table 1**\n\n| a | b |\n| --- | --- |\n| c | d |\n\n{}\n\nWanted.{}", ()),
    ],
)
def test_an_entry_has_its_own_term_and_not_its_neighbours(entry, terms, line_end):
    content = f"# API\n\nopen()\n: Opens.\n\n{entry.format(MORE, MORE)}".replace("\n", line_end)
    assert unit_with("Wanted", content).terms == terms


def test_a_row_has_its_header_and_a_list_item_its_introduction():
    rows = "".join(f"| port {n} | {n} metres at the top of a spring tide |\n" for n in range(30))
    items = "".join(f"- ferry {n} leaves on the hour from the north quay\n" for n in range(30))
    content = f"| Port | Depth |\n| --- | --- |\n{rows}\nBook early. These sail daily:\n\n{items}"
    assert unit_with("port 25", content).lead == "| Port | Depth |"
    assert unit_with("port 0", content).text.startswith("| Port | Depth |")
    assert unit_with("ferry 25", content).lead == "These sail daily:"


def test_a_very_long_table_or_listing_is_still_one_at_its_end():
    rows = "".join(f"| port {n} | {MORE} |\n" for n in range(250))
    assert unit_with("port 249", f"| Port | Depth |\n|---|---|\n{rows}").lead == "| Port | Depth |"
    assert unit_with("port 249", f"```\n{rows}```").fence == "```"


def test_code_is_whole_and_has_its_lead_in():
    code = "```python\n" + "level = gauge.read(station)\n\n" * 30 + "```"
    assert unit_with("gauge", f"{MORE}\n\nExample:\n\n{code}").text == f"Example:\n\n{code}"


def test_a_named_example_keeps_the_remarks_on_its_lines():
    remarks = "".join(f"  {n}. This line moves the gauge. {MORE[:170]}\n" for n in (1, 2, 3))
    content = f"Undo a reading\n: ```\n  tide reset --soft  <1>\n  ```\n\n{remarks}"
    assert unit_with("3. This line", content).start == 0


@pytest.mark.parametrize("fenced", [True, False])
def test_long_code_is_cut_between_functions(fenced):
    functions = [f"def step_{n}():\n" + "    rise()\n\n" * 25 + "    return" for n in range(12)]
    code = "\n\n".join(functions)
    found = list(units(Document(content=f"```\n{code}\n```" if fenced else code, outline=())))
    assert len(found) > 1
    assert all(any(function in unit.text for unit in found) for function in functions)
    assert {unit.fence for unit in found} == {"```" if fenced else ""}


def test_a_value_is_whole_under_its_path():
    record = json.dumps({"name": "Whitby", "note": "See [it](x). ```"}, indent=2)
    content = f'{{"ports": [{record}], "other": 1}}'
    start = content.index(record)
    unit = unit_with(
        "Whitby",
        content,
        outline=(Heading(title="$.ports[0]", level=1, start_index=start),),
        anchors={"/ports/0": start},
        anchor_ends={"/ports/0": start + len(record)},
    )
    assert (unit.headings, unit.text) == (("$.ports[0]",), record)


def test_a_bookmark_heads_the_text_at_its_offset():
    content = "The first page.\n\nThe second page."
    outline = (Heading(title="Second", level=1, start_index=content.index("The second")),)
    unit = unit_with("second", content, outline=outline)
    assert (unit.headings, unit.text) == (("Second",), "The second page.")


@pytest.mark.parametrize(
    ("markdown", "quoted"),
    [
        ("See [the `tide` table](http://a.example/t_(1)).", "See the `tide` table."),
        ("[![top](up.gif)](#top)Done![icon](i.png)", "Done"),
        ("`rows[0](x)` and `\\.` but 2 \\* 3", "`rows[0](x)` and `\\.` but 2 * 3"),
        ("```\nrows[0](x) \\*\n```\n[a](b)", "```\nrows[0](x) \\*\n```\na"),
        ("| a \\| b |", "| a \\| b |"),
    ],
)
def test_a_quotation_loses_link_targets_and_images_but_no_code(markdown, quoted):
    assert readable_text(markdown) == quoted


@pytest.mark.parametrize("piece", ["x", "[", "[a](", "`", "a\n", " ", "> ", "- ", "| a |\n", "**"])
def test_a_huge_block_of_anything_is_cut(piece):
    found = list(units(Document(content=f"a\n{piece * (20_000 // len(piece))}\n\nz")))
    assert max(len(unit.text) for unit in found) <= 3_000
    assert found[-1].text.endswith("z")


fragments = ["# Title\n", "\n", "\n\n", "```\n", "- ", "> ", "  ", ": ", "Word ", "End. ", "\r\n"]
fragments += ["| a | b |\n", "| --- | --- |\n", "**Bold**", "`code`", "Like so:", MORE, "{", "\r"]


@given(st.lists(st.sampled_from(fragments), max_size=60).map("".join))
def test_units_are_ordered_and_lose_no_words_but_headings(content):
    found = list(units(Document(content=content)))
    assert all(0 <= each.start < each.end <= len(content) for each in found)
    assert all(a.end <= b.start for a, b in pairwise(found))
    edges = [0, *(edge for each in found for edge in (each.start, each.end)), len(content)]
    left_out = "\n".join(content[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True))
    lost = [line for line in left_out.split("\n") if any(map(str.isalpha, line))]
    assert all("#" in line or "```" in line for line in lost)


def texts(content, **fields):
    return [unit.text for unit in units(Document(content=content, **fields))]


@pytest.mark.parametrize(
    "filler",
    [
        "## Buy Tides\n\n### 8 Reviews\n\n## Gauges",
        "[Page 12]",
        "## Index\n\n- VACUUM, [Routine vacuuming](a.html), [VACUUM](b.html)",
        "## Index\n\nvacuum, 12, 340\nvalve, 7",
        "Vacuum pumps . . . . . . . . 12\nValves . . . . . . . . . . 14",
        '## References\n\n1. Smith, J. (2010). "The vacuum". Tide Press.',
        '## Notes\n\n1. ^ "The vacuum". Tide Press. Retrieved October 12, 2011.',
    ],
)
def test_what_only_names_a_subject_is_no_unit(filler):
    assert texts(f"{filler}\n\n## Pumps\n\nThey hum.") == ["They hum."]


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ("## Growth plan\n\n### $19 a month\n\n## Pro plan", "$19 a month"),
        ("## Index\n\nAn index speeds up a search.", "An index speeds up a search."),
        ("## References\n\nA reference is an alias.", "A reference is an alias."),
        ("The tide turns\n\n[Page 2]\n\nat noon.", "The tide turns\n\nat noon."),
    ],
)
def test_what_only_looks_so_is_kept(content, text):
    assert texts(content) == [text]


@pytest.mark.parametrize(
    ("first_rows", "header_rows"),
    [
        ("|  | Limit | Limit |\n| --- | --- | --- |\n|  | to air | to water |", 2),
        ("| Sales |  | Change |\n| --- | --- | --- |\n| (millions) | 2022 | reported |", 2),
        ("| Gas | Air | Water |\n| --- | --- | --- |\n| Ozone | none | none |", 1),
        ("|  | Air | Air |\n| --- | --- | --- |\n| Ozone | 5 | 7 |", 1),
    ],
)
def test_a_row_has_all_of_its_header_rows(first_rows, header_rows):
    rows = "".join(f"| compound {n} | {n} | {n}.5 |\n" for n in range(40))
    header = [line for line in first_rows.split("\n") if "---" not in line][:header_rows]
    lead = unit_with("compound 39", f"{first_rows}\n{rows}").lead
    assert lead.split("\n") == [" ".join(line.split()) for line in header]


@pytest.mark.parametrize(
    "term", ["`run(*args, **options)`", "**run**(\\*args, \\*\\*options)", "run(*args, **options)"]
)
def test_a_signature_keeps_its_stars(term):
    (found,) = unit_with("Wanted", f"{term}\n: {MORE}\n\n  Wanted.{MORE}").terms
    assert found.strip("`") == "run(*args, **options)"
