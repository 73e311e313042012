"""How sure the built-in quoter is, by words alone and by another reranker's own bar."""

import pytest

from local_websearch import Document, Reranker
from local_websearch.testing import quote
from local_websearch_plugins.quoting import Weighted
from local_websearch_plugins.quoting.question import language, proper_names
from tests.support.models import Bm25
from tests.support.pages import PROSE

TIDEDESK = Document(
    title="Tidedesk: support software",
    metadata={"type": "SoftwareApplication"},
    content=f"Tidedesk sorts your tickets. It was founded in 2011.\n\n## Uses\n\n{PROSE}",
)
SHOREHUB = Document(
    title="Shorehub pricing",
    metadata={"type": "Product"},
    content=f"## Price\n\nThe price is $15 a month for each agent.\n\n## About\n\n{PROSE}",
)


def ask(question, *pages, reranker=Bm25):
    return quote(Weighted, question, *pages or (SHOREHUB, TIDEDESK), rerankers=[reranker])


def quotations(question, *pages):
    return "\n".join({each.text for each in ask(question, *pages).passages if each.quoted})


@pytest.mark.parametrize(
    ("question", "answer"),
    [("when was Tidedesk founded", "2011"), ("Shorehub price a month for each agent", "$15")],
)
def test_a_passage_with_all_that_is_asked_is_sure(question, answer):
    found = ask(question)
    assert (found.confidence, answer in found.passages[0].text) == ("high", True)


@pytest.mark.parametrize(
    "question",
    [
        "Tidedesk price a month for each agent",
        "tidedesk price a month for each agent",
        "what is Reefline's price a month for each agent",
        "Shorehub price a month for each agent in 2019",
    ],
)
def test_a_passage_on_another_subject_is_never_sure_and_what_it_lacks_is_named(question):
    found = ask(question)
    assert found.confidence != "high"
    assert {"tidedesk", "reefline", "2019", "a price"} & {each.lower() for each in found.missing}


def test_another_products_price_is_quoted_only_in_a_comparison():
    assert "$15" not in quotations("the Tidedesk price a month for each agent")
    assert "$15" in quotations("the price a month for each agent, Tidedesk vs Shorehub")


@pytest.mark.parametrize(
    ("score", "question", "confidence"),
    [
        (41, "violin varnish", "high"),
        (39, "violin varnish", "none"),
        (39, "when was Tidedesk founded", "low"),
    ],
)
def test_another_reranker_is_judged_by_its_own_bar(score, question, confidence):
    class Steady(Reranker):
        name, answers_above = "steady", 40

        async def score(self, query, texts):
            return [score] * len(texts)

    assert ask(question, reranker=Steady).confidence == confidence


def test_what_extraction_left_out_is_searched_but_ranked_lower():
    page = Document(
        content=f"The quay closes at 6 pm.\n\n## Tides\n\n{PROSE}",
        left_out="The quay closes at 9 pm.\n\n## Office\n\nThe office closes at 4 pm.",
    )
    assert "6 pm" in ask("what time does the quay close", page).passages[0].text
    best = ask("what time does the office close", page).passages[0]
    assert page.whole_text[best.start : best.end] == "The office closes at 4 pm."
    assert best.above[0] == "Outside the main text"


@pytest.mark.parametrize(
    ("question", "names"),
    [
        ("What does the Nikon D780 cost in USD? Be brief", {"nikon", "d780"}),
        ("iPhone 15 weight", {"iphone", "15"}),
        ("Wie hoch ist der Rabatt auf die SM7dB?", {"sm7db"}),
        ("WHO WON THE CUP", set()),
    ],
)
def test_proper_names(question, names):
    assert proper_names(question) == names


def test_a_language_is_told_by_its_words_or_its_script():
    assert language("ferry times") == language("The ferry leaves at noon.") == "en"
    assert language("когда уходит паром Stena") == language("Паром уходит в полдень.") != "en"
    assert language("Wann fährt die Fähre?") == "de"


def test_a_row_whose_label_is_asked_for_beats_prose_with_the_same_words():
    talk = "We review total assets each quarter, and our total assets grew over the last quarter."
    rows = "".join(f"| Stock of kind {n} | {n} |\n" for n in range(200))
    content = f"## Review\n\n{talk}\n\n## Figures\n\n| Item | Sum |\n| - | - |\n{rows}"
    page = Document(content=f"{content}| Total assets | 9,268 |\n\n## Tides\n\n{PROSE}")
    assert "9,268" in ask("what were the total assets", page).passages[0].text


@pytest.mark.parametrize(("count", "is_whole"), [(30, True), (100, False)])
def test_a_short_table_is_quoted_whole_so_that_its_rows_can_be_compared(count, is_whole):
    rows = "".join(f"| Harbour {n} | {n * 7} |\n" for n in range(count))
    table = f"| Place | Boats |\n| - | - |\n| Whitby | 5 |\n{rows}| Hull | 900 |"
    page = Document(content=f"## Survey\n\n{table}\n\n## Tides\n\n{PROSE}")
    assert ("| Hull | 900 |" in quotations("is Whitby the smallest", page)) == is_whole


def test_the_word_that_asks_for_a_value_is_not_missed_once_the_value_is_found():
    page = Document(title="Sundara", content=f"## Details\n\nSundara: 372 g\n\n## Tides\n\n{PROSE}")
    found = ask("how heavy is the Sundara", page)
    assert (found.confidence != "none", found.missing) == (True, ())


@pytest.mark.parametrize(
    ("question", "sentence", "is_rivals"),
    [
        ("the Tidedesk Enterprise plan cost", "Reefline Enterprise plan costs $13.", True),
        ("what does Tidedesk cost a month", "ShoreHub costs $13 a month.", True),
        ("the Tidedesk Enterprise plan cost", "The Enterprise plan costs $13.", False),
        ("what do Tidedesk plans cost a month", "Annual plans cost $13 a month.", False),
    ],
)
def test_a_rivals_price_on_the_subjects_own_page_is_not_sure(question, sentence, is_rivals):
    page = Document(title="Tidedesk", content=f"## Plans\n\n{sentence}\n\n## Tides\n\n{PROSE}")
    found = ask(question, page)
    assert ("Tidedesk" in found.missing) == is_rivals
