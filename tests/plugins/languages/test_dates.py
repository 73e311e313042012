from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from local_websearch_plugins.languages.dates import find_date

TODAY = date(2026, 5, 31)


@pytest.mark.parametrize(
    "spelling",
    [
        "2021-03-04",
        "2021-03-04T10:00:00.0000000",
        "2021/3/4",
        "Mar 4, 2021",
        "March 4th, 2021",
        "Mar.\xa04, 2021",
        "4 Mar 2021",
        "4 March 2021",
        "4 MART 2021",
        "4. März 2021",
        "04.03.2021",
        "4.3.2021",
        "3/4/2021",
        "4 mars 2021",
        "4 de marzo de 2021",
        "4 мар. 2021 г.",
        "2021年3月4日",
        "2021년 3월 4일",
        "2021. 3. 4.",
        "4 thg 3, 2021",
    ],
)
def test_a_date_is_read_in_any_engines_spelling(spelling):
    assert find_date(f"{spelling} · Tides explained", TODAY) == date(2021, 3, 4)


@pytest.mark.parametrize(
    ("spelling", "expected"),
    [
        ("3 years ago", date(2023, 5, 31)),
        ("a year ago", date(2025, 5, 31)),
        ("3 months ago", date(2026, 2, 28)),
        ("2 weeks ago", date(2026, 5, 17)),
        ("5 hours ago", TODAY),
        ("3 yıl önce", date(2023, 5, 31)),
        ("vor 2 Tagen", date(2026, 5, 29)),
        ("il y a 4 ans", date(2022, 5, 31)),
        ("hace 1 mes", date(2026, 4, 30)),
        ("3 天之前", date(2026, 5, 28)),
        ("2 ngày trước", date(2026, 5, 29)),
        ("5 дней назад", date(2026, 5, 26)),
        ("17 Ağu 2020", date(2020, 8, 17)),
        ("9 Şubat 2020", date(2020, 2, 9)),
        ("25/12/2020", date(2020, 12, 25)),
    ],
)
def test_ages_and_local_names_are_read(spelling, expected):
    assert find_date(f"{spelling} — Tides explained", TODAY) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Python 3.12.2021 notes",
        "version 10.11.2019",
        "build 1.10.11.2019",
        "v2020-01-02",
        "CVE-2021-10-11",
        "https://example.com/2019/03/04/post",
        "Opens on Jun 1, 2026",
        "February 30, 2021",
        "Born June 24, 1987, in Rosario",
        "It was founded 12 years ago by two sisters",
        "Closed from 3/4/2021 for repairs",
        "Top 10 films 2021",
        "999 years ago",
    ],
)
def test_other_numbers_are_not_the_pages_date(text):
    assert find_date(text, TODAY) is None


def test_the_engines_label_beats_a_date_that_the_page_tells_of():
    assert find_date("The storm of May 3, 1999\n2 days ago · We look back", TODAY) == date(
        2026, 5, 29
    )


def test_a_future_date_does_not_hide_a_past_one():
    assert find_date("Due 2030-01-01, posted 2020-01-01", TODAY) == date(2020, 1, 1)


@given(st.dates(date(1990, 1, 1), TODAY), st.sampled_from(["%Y-%m-%d", "%b %d, %Y", "%d %B %Y"]))
def test_a_written_date_is_read_back(day, layout):
    assert find_date(f"Title {day.strftime(layout)} - text", TODAY) == day


@given(st.lists(st.sampled_from([*"0123 ./-,年月日", "2026", "99", "Dec", " years ago"])))
def test_no_text_gives_a_future_date(pieces):
    assert (find_date("".join(pieces), TODAY) or TODAY) <= TODAY
