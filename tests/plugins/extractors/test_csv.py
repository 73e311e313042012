import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from local_websearch.testing import extract, reply
from local_websearch_plugins.extractors.csv import Csv


def read(body):
    return extract(Csv, reply(body, media_type="text/csv")).content


@pytest.mark.parametrize(
    "body",
    [
        'port,height\nİzmir,"0,4"\n',
        'port, height\r\n\r\nİzmir, "0,4"\r\n,\r\n',
        'port,height\rİzmir,"0,4"',
        "port;height\r\nİzmir;0,4\r\n".encode("utf-8-sig"),
        "sep=;\r\nport;height\r\nİzmir;0,4",
        "port\theight\r\nİzmir\t0,4\r\n".encode("utf-16"),
        '```csv\r\nport,height\r\nİzmir,"0,4"\r\n```\r\n',
        "port|height\nİzmir|0,4",
        ";;;\n;port;;height;\n;;;\n;İzmir;;0,4;\n",
    ],
)
def test_every_way_of_saving_gives_one_table(body):
    assert read(body) == "| port | height |\n| --- | --- |\n| İzmir | 0,4 |"


@pytest.mark.parametrize(
    ("above", "lines"),
    [
        ("Tides\n", "Tides"),
        ("Tides,,,\n,,,\n", "Tides"),
        ("Tides\nMade,2024\n\n", "Tides\n\nMade 2024"),
    ],
)
def test_titles_stand_above_the_table(above, lines):
    table = "port,day,high,low\nDover,1,6,1\n\nBrest,1,5,2\n"
    assert read(above + table) == f"{lines}\n\n{read(table)}"
    assert read(table).count("---") == 4


def test_tables_under_each_other_and_notes_stay_apart():
    blocks = read("port,high\nDover,6\n\nFees\nboat,fee\nHeron,12\n\nSource: us\n").split("\n\n")
    assert [block.split("\n")[0] for block in blocks] == [
        "| port | high |",
        "Fees",
        "| boat | fee |",
        "Source: us",
    ]


def test_a_cell_cannot_break_its_row():
    assert read('a,b\n"x|y","say ""hi""\r\nagain"').endswith('| x\\|y | say "hi"<br>again |')


@pytest.mark.parametrize(
    "text",
    [
        "Dear all,\nthe tide is late\nagain today\nsorry\n",
        "a,b\n1,2,3\n",
        "a\n1\n",
        'a,b\n1,"open\n',
        "a,b\n1," + "x" * 2**18,
    ],
    ids=["prose", "ragged", "one column", "open quote", "huge cell"],
)
def test_an_irregular_file_is_verbatim(text):
    assert read(text) == text


@given(st.lists(st.lists(st.text('ab,;|"\t\n\\ '), min_size=1, max_size=3), max_size=4))
def test_no_letter_is_lost(rows):
    saved = io.StringIO()
    csv.writer(saved).writerows(rows)
    assert read(saved.getvalue()).count("a") == saved.getvalue().count("a")
