"""Lists a document's tables, and runs one SELECT on them in a database that holds nothing else."""

import math
import re
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import apsw

from local_websearch import TableReply, TableRequest
from local_websearch_plugins.shared.markdown import pipe_table
from local_websearch_plugins.tables import values
from local_websearch_plugins.tables.finding import Table, cell_text, cells_of, tables_of
from local_websearch_plugins.tables.values import Column, Value

_NO_TABLES = "the page has no table; query and find search its text"
_FIRST_ROWS = 3
_SHOWN_CELL = 60
"""Characters of a cell among a table's first rows."""
_MARK_ROWS = 200
"""By which a table's decimal mark is told."""
_QUERY_SECONDS = 3
"""Sorting a million rows takes about one."""
_STEPS = 10_000
"""Of SQLite's machine between two looks at the clock: under a millisecond."""
_LONGEST_VALUE = 1_000_000
"""Bytes that a query may make of one value, beyond all that its tables hold."""
_ALLOWED = frozenset(
    {apsw.SQLITE_SELECT, apsw.SQLITE_READ, apsw.SQLITE_FUNCTION, apsw.SQLITE_RECURSIVE}
)
_TABLE_NAME = re.compile(r"\bt\d+\b", re.IGNORECASE)
_TOTAL = re.compile(r"(?:grand |sub-?)?totals?\b|sum$", re.IGNORECASE)
_AFFINITIES = {"text": "TEXT", "date": "TEXT", "number": "NUMERIC"}


class _QueryError(Exception):
    """The query is not run, for a reason of ours."""


def answer(request: TableRequest, content: str) -> TableReply:
    if not (tables := tables_of(content)):
        if request.sql is None:
            return TableReply(data={"tables": []}, notes=(f"{_NO_TABLES.capitalize()}.",))
        return TableReply(error=_NO_TABLES)
    if request.sql is None:
        return _listing(tables, request)
    names = {name.lower() for name in _TABLE_NAME.findall(request.sql)}
    named = [table for table in tables if table.name in names]
    try:
        return _select(named, request.sql, request.characters)
    except (apsw.Error, _QueryError, ValueError) as error:
        message = _explained(error)
    if not message.startswith("no such"):
        return TableReply(error=message)
    listed = named if named and "no such table" not in message else tables
    lines = (f"{table.name}: {', '.join(map(_quoted, table.columns))}" for table in listed)
    return TableReply(
        error=f"{message}. The tables and their columns follow",
        text="\n".join(lines),
        data={"tables": [{"name": each.name, "columns": each.columns} for each in listed[:100]]},
    )


def _explained(error: Exception) -> str:
    if isinstance(error, apsw.InterruptError):
        return f"the query was stopped after {_QUERY_SECONDS} s; narrow it, or give it a LIMIT"
    if isinstance(error, apsw.AuthError) or "not authorized" in str(error):
        return "only a SELECT is allowed"
    message = re.sub(r"^\w+Error: ", "", str(error)).rstrip(".?")[:200]
    # A function that fails quotes its argument, which may be a cell: the page's text, not ours.
    return re.sub(r"(?s):? '.*", "", message)


def _columns(table: Table, wanted: Sequence[int]) -> list[Column]:
    opening = (cell_text(cell) for line in table.lines[:_MARK_ROWS] for cell in cells_of(line))
    mark = values.decimal_mark(opening)
    return [
        values.typed(table.columns[index], cells, mark)
        for index, cells in zip(wanted, table.cells(wanted), strict=True)
    ]


def _remarks(table: Table, wanted: Sequence[int], columns: Sequence[Column]) -> Iterator[str]:
    """Yields notes on a table. A column goes by its number, since its name is the page's text."""
    if not table.has_header:
        yield f"{table.name} seems to have no header, so its first line is a row."
    if table.is_too_wide:
        yield f"{table.name} has only its first {len(table.columns):,} columns."
    numbers: dict[str, list[str]] = {}
    for index, column in zip(wanted, columns, strict=True):
        if remark := column.remark or (column.unit == "%" and "is in per cent: 40% is 40"):
            numbers.setdefault(remark, []).append(str(index + 1))
    for remark, own in numbers.items():
        which = f"Column {own[0]}" if len(own) == 1 else f"Each of columns {', '.join(own[:20])}"
        yield f"{which} of {table.name} {remark}."
    if table.lines and _TOTAL.match(cell_text(cells_of(table.lines[-1])[0])):
        yield f"The last row of {table.name}, rowid {len(table.lines)}, is a total."


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _shown(value: Value) -> str:
    return "" if value is None else str(value)


# The list of tables.


def _listing(tables: list[Table], request: TableRequest) -> TableReply:
    texts, listed, notes = list[str](), list[dict[str, Any]](), list[str]()
    room, following = request.characters, None
    for table in (each for each in tables if each.end > request.start_index):
        every = range(len(table.columns))
        columns = _columns(table, every)
        rows = [
            list(row)
            for row in islice(zip(*(each.values for each in columns), strict=True), _FIRST_ROWS)
        ]
        text = _described(table, columns, rows)
        if texts and len(text) > room:
            following = table.start
            notes.append(f"The page has {len(tables)} tables.")
            break
        room -= len(text) + len("\n\n")
        texts.append(text)
        notes += _remarks(table, every, columns)
        listed.append(
            {
                "name": table.name,
                "heading": table.heading,
                "start_index": table.start,
                "columns": table.columns,
                "types": [each.kind for each in columns],
                "row_count": len(table.lines),
                "rows": [list(map(_as_json, row)) for row in rows],
            }
        )
    return TableReply(
        text="\n\n".join(texts),
        data={"tables": listed},
        next_start_index=following,
        notes=tuple(notes),
    )


def _described(table: Table, columns: list[Column], rows: list[list[Value]]) -> str:
    count = len(table.lines)
    facts = (
        table.name,
        table.heading[:100],
        f"{count:,} row{'s' * (count != 1)}",
        f"start_index={table.start}",
    )
    kinds = (f"{each.kind}, {each.unit}" if each.unit else each.kind for each in columns)
    header = [f"{_quoted(name)} ({kind})" for name, kind in zip(table.columns, kinds, strict=True)]
    cells = ([_cut(_shown(value), _SHOWN_CELL) for value in row] for row in rows)
    return f"[{' | '.join(filter(None, facts))}]\n{pipe_table([header, *cells])}"


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"


# A query.


@dataclass
class _Plan:
    """What compiling a query shows of it."""

    columns: list[str] = field(default_factory=list)
    read: set[tuple[str, str]] = field(default_factory=set)
    """The names of the tables and columns that it reads."""


def _select(tables: list[Table], sql: str, characters: int) -> TableReply:
    plan, notes = _plan(tables, sql), list[str]()
    with closing(_connection()) as database:
        for table in tables:
            # A wide table's other columns are never typed or loaded.
            wanted = [
                at for at, name in enumerate(table.columns) if (table.name, name) in plan.read
            ]
            columns = _columns(table, wanted)
            notes += _remarks(table, wanted, columns)
            _load(database, table, dict(zip(wanted, columns, strict=True)))
        sizes = (table.end - table.start for table in tables)
        database.limit(apsw.SQLITE_LIMIT_LENGTH, _LONGEST_VALUE + 4 * sum(sizes))
        end = time.process_time() + _QUERY_SECONDS
        database.set_progress_handler(lambda: time.process_time() > end, _STEPS)
        database.authorizer = lambda action, *_: (
            apsw.SQLITE_OK if action in _ALLOWED else apsw.SQLITE_DENY
        )
        rows, count, is_counted = _fitting(database.execute(sql), plan.columns, characters)
    if len(rows) < count or not is_counted:
        every = f"{count:,}" if is_counted else f"over {count:,}"
        notes.append(
            f"{len(rows):,} of {every} rows fit. Narrow the query, or use LIMIT and OFFSET."
        )
    elif not rows:
        notes.append("No row matches.")
    return TableReply(
        text=pipe_table([plan.columns, *([_shown(value) for value in row] for row in rows)]),
        data={"columns": plan.columns, "rows": rows, "row_count": count if is_counted else None},
        notes=tuple(notes),
    )


def _connection() -> apsw.Connection:
    database = apsw.Connection(":memory:", statementcachesize=0)
    database.pragma("temp_store", "memory")
    # Otherwise a wrong name in double quotes is taken for a text, and the answer looks right.
    database.config(apsw.SQLITE_DBCONFIG_DQS_DML, 0)
    database.limit(apsw.SQLITE_LIMIT_ATTACHED, 0)
    database.create_scalar_function("number", values.number, deterministic=True)
    return database


def _plan(tables: list[Table], sql: str) -> _Plan:
    """Compiles the query against empty tables, and refuses any but one SELECT."""
    plan = _Plan()

    def authorize(action: int, table: str | None, column: str | None, *_: object) -> int:
        if action == apsw.SQLITE_READ:
            plan.read.add((table or "", column or ""))
        return apsw.SQLITE_OK if action in _ALLOWED else apsw.SQLITE_DENY

    def stop(cursor: apsw.Cursor, statement: str, _: object) -> bool:
        if not cursor.has_vdbe:  # A comment.
            return True
        rest = sql.partition(statement)[2]
        if re.sub(r"--.*|/\*(?s:.*?)\*/|[\s;]", "", rest):
            raise _QueryError("give one statement")
        if cursor.is_explain or not cursor.is_readonly:
            raise _QueryError("only a SELECT is allowed")
        plan.columns = [name for name, _ in cursor.get_description()]
        return False

    with closing(_connection()) as database:
        for table in tables:
            _create(database, table, {})
        database.authorizer, database.exec_trace = authorize, stop
        try:
            database.execute(sql)
        except apsw.ExecTraceAbort:
            return plan
    raise _QueryError("give a SELECT")


def _create(database: apsw.Connection, table: Table, columns: dict[int, Column]) -> None:
    declared = (
        f"{_quoted(name)} {_AFFINITIES[columns[at].kind] if at in columns else ''}"
        for at, name in enumerate(table.columns)
    )
    database.execute(f"create table {table.name} ({', '.join(declared)})")


def _load(database: apsw.Connection, table: Table, columns: dict[int, Column]) -> None:
    _create(database, table, columns)
    columns = columns or {0: Column("text", [None] * len(table.lines))}
    names = ", ".join(_quoted(table.columns[at]) for at in columns)
    with database:
        database.executemany(
            f"insert into {table.name} ({names}) values ({', '.join('?' * len(columns))})",
            zip(*(each.values for each in columns.values()), strict=True),
        )


def _fitting(
    results: Iterable[Sequence[Any]], header: list[str], characters: int
) -> tuple[list[list[Value]], int, bool]:
    """Returns the rows that fit, how many there are, and whether there was time to count all."""
    rows: list[list[Value]] = []
    count, room = 0, characters - len(pipe_table([header]))
    try:
        for result in results:
            count += 1
            if room <= 0 and rows:
                continue
            row = list(map(_as_json, result))
            if not rows:  # One row is always given, if need be with its texts cut.
                share = max(room // len(row) - len(" | ") - 1, _SHOWN_CELL)
                is_long = sum(len(_shown(value)) + len(" | ") for value in row) > room
                row = [
                    _cut(each, share) if is_long and isinstance(each, str) else each for each in row
                ]
            room -= pipe_table([list(map(_shown, row))]).index("\n") + 1
            if room >= 0 or not rows:
                rows.append(row)
    except apsw.InterruptError:
        if room > 0:
            raise
        return rows, count, False
    return rows, count, True


def _as_json(value: Any) -> Value:
    """Makes a value fit for JSON, and rounds off the noise of binary fractions in a sum."""
    if isinstance(value, float):
        return float(f"{value:.15g}") if math.isfinite(value) else str(value)
    return value.hex() if isinstance(value, bytes) else value
