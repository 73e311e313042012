import pytest

from evals.extraction.scoring import Rendered, shingle_f1, word_f1


def test_signs_and_link_targets_are_not_words():
    markdown = "# High\n\n1. [water](http://a/b) ![gauge](c.png)\n\n```text\nat noon\n```"
    assert Rendered(markdown).text.split() == ["High", "water", "at", "noon"]


def test_word_f1_is_a_mean_over_pages_and_an_empty_page_wants_no_text():
    assert word_f1([("High high tide", "high water"), ("", ""), ("menu", "")]) == pytest.approx(
        (0.4 + 1 + 0) / 3
    )


def test_with_shingles_no_output_counts_only_against_recall():
    precision, recall = 1 / 2, (1 + 0) / 2
    found = shingle_f1([("a b c d e", "a b c d"), ("", "a b")])
    assert found == pytest.approx(2 * precision * recall / (precision + recall))


def test_structure_is_kept_only_as_structure():
    page = {
        "code": ["if a:\n    b()", "plain()"],
        "headings": ["Tides", "Bold"],
        "links": ["http://a/ç", "http://b/"],
        "tables": [[["In", "Out"], ["a", "b"]], [["c", "d"]]],
    }
    markdown = (
        "## Tides\n\n**Bold** plain() [a](http://a/ç) http://b/\n\n```\nif a:\n    b()\n```\n\n"
        "| In | Out |\n|---|---|\n| a | b |\n\nc d"
    )
    assert Rendered(markdown).kept(page) == {kind: [True, False] for kind in page}
