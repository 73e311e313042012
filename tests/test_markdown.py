from itertools import accumulate, pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from local_websearch import Document, Heading
from local_websearch.markdown import nested_blocks, sections


def pieces(content, size=600, **fields):
    found = sections(Document(content=content, **fields), size=size)
    return [(each.heading, content[each.start : each.end]) for each in found]


def test_small_blocks_are_joined_but_never_across_a_heading():
    content = (
        "Intro.\n\n# Guide\n\n## Tides\n\nOne.\n\nTwo.\n\n## Closed today\n\n## Winds\n\nThree."
    )
    assert pieces(content) == [
        ("", "Intro."),
        ("Tides", "One.\n\nTwo."),
        ("Closed today", "## Closed today"),
        ("Winds", "Three."),
    ]


@pytest.mark.parametrize(
    "sentence",
    ["Dr. J. Smith of the U.S. Navy read 3.5 m, e.g. at noon. ", "潮位は正午に測られた。"],
)
def test_long_prose_is_cut_between_sentences(sentence):
    found = [text for _, text in pieces(sentence * 30, size=200)]
    assert len(found) > 1
    assert all(text.replace(sentence.strip(), "").strip() == "" for text in found)


def test_code_is_cut_between_lines_and_its_comments_are_no_headings():
    lines = [f"# step {number}. Then call(a, b)" for number in range(60)]
    found = pieces("\n".join(["```sh", *lines, "```"]))
    assert {heading for heading, _ in found} == {""}
    assert [line for _, text in found for line in text.split("\n")] == ["```sh", *lines, "```"]


def test_a_definition_keeps_its_term():
    more = "It does a good deal more besides. " * 16
    opening, closing = f"open(path)\n:   Opens. {more}", f"close()\n:   Closes. {more}"
    content = "\n\n".join(["# API", opening, f"    {more}", closing, more])
    found = sections(Document(content=content))
    assert [content[each.start :].split()[0] for each in found] == [
        "open(path)",
        "It",
        "close()",
        "It",
    ]


def test_the_documents_own_outline_decides():
    content = "# a comment\nprint(1)\nPage 2\nmore"
    assert pieces(content, outline=()) == [("", content)]
    outline = (Heading(title="Second", level=1, start_index=content.index("Page")),)
    assert pieces(content, outline=outline)[1] == ("Second", "Page 2\nmore")


@pytest.mark.parametrize("unit", ["x", "[", " .", "`", "a\n", " "])
def test_a_huge_block_of_anything_is_cut(unit):
    content = f"a{unit * 200_000}z"
    assert "".join("".join(text for _, text in pieces(content)).split()) == "".join(content.split())


fragments = [
    "# Title\n",
    "\n",
    "\n\n",
    "```\n",
    "- item",
    "Word ",
    "End. ",
    "。",
    "\r\n",
    ":   ",
    " ",
]


@given(st.lists(st.sampled_from(fragments) | st.text(), max_size=80), st.integers(1, 80))
def test_sections_are_short_ordered_and_lose_nothing_but_headings(parts, size):
    content = "".join(parts)
    found = sections(Document(content=content), size=size)
    assert all(0 < each.end - each.start <= size for each in found)
    assert all(a.end <= b.start for a, b in pairwise(found))
    edges = [0, *(edge for each in found for edge in (each.start, each.end)), len(content)]
    left_out = "\n".join(content[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True))
    assert all(line.strip()[:1] in ("", "#") for line in left_out.split("\n"))


def leaves(tree, depth=0):
    for block in tree:
        if block.kind in ("quote", "list", "definition", "item"):
            yield from leaves(block.children, depth + 1)
        else:
            yield block.kind, block.start, depth


@pytest.mark.parametrize(
    "content",
    [
        "One\ntwo.\n\n- a\n  - b\n\n    more\n- c\nlazy\n\nAfter.",
        "1. a\n\n   ```\n   - code\n   ```\n2. b\n   > quoted\n   >\n   > - deep",
        "> # Title\n> text\n\n> another\n\n    indented\n\n    code\n\nText",
        "Built in\n1987. It stands.\n\nTitle\n---\n\n* * *\n\n-\ttabbed\n\n\tmore",
    ],
)
def test_blocks_nest_as_in_commonmark(content):
    kinds = {"paragraph_open": "text", "heading_open": "heading", "hr": "rule"}
    kinds |= {"fence": "code", "code_block": "code"}
    starts = [0, *accumulate(map(len, content.splitlines(keepends=True)))]
    tokens = [each for each in MarkdownIt().parse(content) if each.type in kinds]
    expected = [(kinds[each.type], starts[each.map[0]], each.level) for each in tokens]
    assert list(leaves(nested_blocks(content))) == expected


@given(st.lists(st.sampled_from([*fragments, "> ", "1. ", "---", "\t"]), max_size=60).map("".join))
def test_nested_blocks_are_ordered_and_within_their_parents(content):
    def check(tree, start, end):
        edges = [start, *(edge for each in tree for edge in (each.start, each.end)), end]
        assert edges == sorted(edges)
        for each in tree:
            check(each.children, each.start, each.end)

    check(nested_blocks(content), 0, len(content))
