"""The tables of a document: how they are found and typed, and what a query may do."""

from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from local_websearch import TableRequest
from local_websearch_plugins.shared.markdown import pipe_table
from local_websearch_plugins.tables import queries
from local_websearch_plugins.tables.finding import tables_of
from local_websearch_plugins.tables.values import typed

FEES = pipe_table([["Port", "Fee"], ["Dover", "$1,200"], ["Leith", "$950"], ["Oban", "n/a"]])
ENDLESS = "with recursive n(x) as (select 1 union all select x + 1 from n)"


def ask(sql, content=FEES, **options):
    return queries.answer(TableRequest(sql=sql, **options), content)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ("1,200|950", [1200, 950]),
        ("$950|$1,200.50|-$3|$(4)", [950, 1200.5, -3, -4]),
        ("12,5|1.200,25|7", [12.5, 1200.25, 7]),
        ("(3)|−2|+1|4-", [-3, -2, 1, -4]),
        ("40%|5.5 %|–|", [40, 5.5, None, None]),
        ("1 200 000|1'200|12,34,567", [1200000, 1200, 1234567]),
        ("１２００．５|#DIV/0!", [1200.5, None]),
        ("1.2E+3|.5|0.125", [1200, 0.5, 0.125]),
        ("12 kg|7.5 kg|0", [12, 7.5, 0]),
        ("~~40~~ 55|120 [Comment: net]|7[^1]|8*", [55, 120, 7, 8]),
        ("9 Mar 2024|March 10, 2024|2024/3/1", ["2024-03-09", "2024-03-10", "2024-03-01"]),
        ("13/02/2024|01/03/2024", ["2024-02-13", "2024-03-01"]),
        ("2/13/24 1:05 PM|3/1/24", ["2024-02-13 13:05:00", "2024-03-01"]),
        ("09.03.2024|2024年3月10日", ["2024-03-09", "2024-03-10"]),
    ],
)
def test_values_as_people_write_them(cells, values):
    column = typed("a", cells.split("|"))
    assert (column.values, column.remark) == (values, "")


@pytest.mark.parametrize(
    ("cells", "remark"),
    [
        ("007|120", ""),
        ("3.9|3.10|3.11", ""),
        ("+442079460000|+442079460001", ""),
        ("Dover|Leith|3", ""),
        ("01/02/2024|03/04/2024", "day or the month"),
        ("1.200|950", "decimal mark"),
        ("1.5|2,5", "decimal mark"),
        ("$5|€4", "several units"),
        ("12|14|12a", "not all"),
        ("1|2|trace", "not all"),
    ],
)
def test_what_stays_text(cells, remark):
    column = typed("a", cells.split("|"))
    assert (column.kind, column.values) == ("text", cells.split("|"))
    assert remark in column.remark if remark else not column.remark


def test_a_tables_other_columns_show_its_decimal_mark():
    table = pipe_table([["a", "b"], ["1.200", "0,5"], ["950", "1,5"]])
    assert ask("select sum(a) from t1", table).data["rows"] == [[2150]]


@settings(max_examples=30, derandomize=True)
@given(
    st.lists(st.integers(-(10**9), 10**9), min_size=1, max_size=4),
    st.lists(st.dates(date(1000, 1, 1)), min_size=1, max_size=3),
    st.booleans(),
)
def test_what_is_written_is_read_back(cents, days, is_english):
    swap = {} if is_english else str.maketrans(".,", ",.")
    assert typed("a", [f"{each / 100:,.2f}".translate(swap) for each in cents]).values == [
        each / 100 for each in cents
    ]
    assert typed("a", [f"{each:%d %b %Y}" for each in days]).values == list(map(str, days))


@settings(max_examples=30, derandomize=True)
@given(
    st.lists(st.text('a|\\"; -', min_size=1, max_size=5).map("a{}a".format), min_size=2, max_size=2)
)
def test_any_text_stays_text(row):
    found = ask("select * from t1", pipe_table([[row[0], "b"], row])).data
    assert (found["columns"], found["rows"]) == ([" ".join(row[0].split()), "b"], [row])


def test_blank_repeated_and_shared_titles():
    repeated = pipe_table([["", "Fee", "fee", "**Fee**"], ["a", "b", "c", "d"]])
    shared = pipe_table(
        [["", "2023", "", "2024", "2024"], ["Port", "In", "Out", "In", "Out"], ["Oban", *"1234"]]
    )
    years = pipe_table([["Port", "2023", "2024"], ["Oban", "5", "7"]])
    bare = pipe_table([["2024-03-09", "1.5"], ["2024-03-10", "2.5"]])
    assert [each.columns for each in tables_of("\n\n".join((repeated, shared, years, bare)))] == [
        ["column_1", "Fee", "fee_2", "Fee_3"],
        ["Port", "2023 In", "2023 Out", "2024 In", "2024 Out"],
        ["Port", "2023", "2024"],
        ["column_1", "column_2"],
    ]
    assert ask("select sum(column_2) from t1", bare).data["rows"] == [[4]]


def test_a_row_of_units_joins_the_header():
    found = ask(
        "select * from t1", pipe_table([["Port", "Range"], ["", "m"], ["Oban", "4.0"]])
    ).data
    assert (found["columns"], found["rows"]) == (["Port", "Range m"], [["Oban", 4]])


def test_a_table_goes_on_over_pages_and_code_holds_none():
    rest = pipe_table([["Rye", "$5"], ["Troon", "$6"]])
    content = f"```\n{FEES}\n```\n\n{FEES}\n\n[Page 2]\n\n{FEES}\n\n[Page 3]\n\n{rest}"
    content += f"\n\n## Other\n\n{FEES}"
    assert [(each.heading, len(each.lines)) for each in tables_of(content)] == [
        ("", 8),
        ("Other", 3),
    ]


def test_tables_as_people_write_them_in_markdown():
    content = "Fees:\r\nPort | Fee\r\n:--|--:\r\n[Dover](https://a.example) | `5`\r\n\r\n"
    content += "> | a |\r\n> |---|\r\n> | 2 |\r\n"
    assert ask("select Port, Fee * a from t1, t2", content).data["rows"] == [["Dover", 10]]


@pytest.mark.parametrize(
    "sql",
    [
        "delete from t1",
        "drop table t1",
        "pragma database_list",
        "select * from pragma_database_list",
        "attach 'a.db' as a",
        "vacuum into 'a.db'",
        "select 1; delete from t1",
        "with a as (select 1) insert into t1 select 1, 2",
        "select load_extension('a')",
        "select zeroblob(1e9)",
        "-- nothing",
        "select '\0'",
    ],
)
def test_only_one_select_runs(sql, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    reply = ask(sql)
    assert (bool(reply.error), reply.data, list(tmp_path.iterdir())) == (True, {}, [])


@pytest.mark.parametrize(
    "sql", ['select "Cost" from t1', "select Cost from t1", "select * from t2"]
)
def test_a_wrong_name_lists_the_right_ones(sql):
    reply = ask(sql)
    assert (reply.error.startswith("no such"), reply.text) == (True, 't1: "Port", "Fee"')


def test_comments_case_and_counting():
    reply = ask("-- all\nSELECT count(*), count(fee), avg(FEE), 0.1 + 0.2 FROM T1; -- done")
    assert reply.data["rows"] == [[3, 2, 1075, 0.3]]


def test_a_long_result_is_cut_with_a_count():
    reply = ask(f"{ENDLESS} select x from n limit 5000", characters=100)
    assert (len(reply.text) <= 100, reply.data["rows"][-1]) == (True, [len(reply.data["rows"])])
    assert " of 5,000 rows fit" in reply.notes[0]


def test_an_endless_query_ends(monkeypatch):
    monkeypatch.setattr(queries, "_QUERY_SECONDS", 0.05)
    assert "was stopped" in ask(f"{ENDLESS} select max(x) from n").error
    assert " of over " in ask(f"{ENDLESS} select x from n", characters=50).notes[0]


def test_the_list_goes_on_where_it_stopped():
    content = f"{FEES}\n\n{FEES}"
    first = ask(None, content, characters=200)
    second = ask(None, content, start_index=first.next_start_index)
    assert [[each["name"] for each in reply.data["tables"]] for reply in (first, second)] == [
        ["t1"],
        ["t2"],
    ]
