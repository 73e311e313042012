"""The full-text index as arrays, so that every section with a word is scored in milliseconds.

New sections go into FTS5, which takes small writes well but needs a microsecond to score a row.
Once there are enough, they move into a segment: a run of section ids, with one row for each term.
A segment is not changed when a section goes. That is noted in `removed_sections` until a `sweep`.

A term's occurrence is a number: twice its section's place in the run, plus one in a heading.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from apsw import Connection

Integers = NDArray[np.integer[Any]]

_OCCURRENCE, _PAGE, _LENGTH = np.dtype("<u2"), np.dtype("<u4"), np.dtype("<u2")
_LONGEST_RUN = 1 << 15  # So that an occurrence fits two bytes.
_SHORTEST_OLD_STEM, _LONGEST_OLD_STEM = 4, 40
_LISTED = "group_concat((doc - :first) * 2 + (col = 'heading'))"


@dataclass(frozen=True)
class _Run:
    first: int
    pages: Integers
    """Of each section. 0 where there is none."""
    lengths: Integers
    packed: bool

    def keeping(self, kept: NDArray[np.bool_]) -> _Run:
        return _Run(self.first, self.pages * kept, self.lengths * kept, self.packed)


class SectionArrays:
    """The sections whose page is in each of the lists, known by their place in the arrays."""

    def __init__(self, db: Connection, page_lists: Iterable[Integers]) -> None:
        self._db = db
        runs = [*_packed_runs(db), *_unpacked_run(db)]
        for pages in page_lists:
            wanted = np.zeros(pages.max() + 2, bool)  # The last stands for all later pages.
            wanted[pages] = True
            runs = [run.keeping(wanted.take(run.pages, mode="clip")) for run in runs]
        self._runs = runs = [run for run in runs if run.pages.any()]
        self._firsts = np.array([run.first for run in runs], np.int64)
        self._starts = np.cumsum([0, *(len(run.pages) for run in runs)])
        self._shifts = dict(zip(self._firsts.tolist(), (2 * self._starts).tolist(), strict=False))
        self._segments = json.dumps([run.first for run in runs if run.packed])

    @cached_property
    def pages(self) -> Integers:
        """0 at a place whose section is gone, or is on another page than those asked for."""
        return np.concatenate([np.empty(0, _PAGE), *(run.pages for run in self._runs)])

    @cached_property
    def lengths(self) -> Integers:
        """In terms. 0 where the page is 0."""
        return np.concatenate([np.empty(0, _LENGTH), *(run.lengths for run in self._runs)])

    def ids(self, places: Integers) -> list[int]:
        ids: list[int] = self._ids(places).tolist()
        return ids

    def by_id(self) -> NDArray[np.bool_]:
        """True at the index of each section's id. It ends in False, which stands for later ids."""
        end = max((run.first + len(run.pages) for run in self._runs), default=0)
        present = np.zeros(end + 1, bool)
        for run in self._runs:
            present[run.first : run.first + len(run.pages)] = run.pages > 0
        return present

    def occurrences(self, term: str) -> Integers:
        """In the order of their sections, with places in these arrays. Some have page 0."""
        rows: Any = self._db.execute(
            "select segment, occurrences from segment_terms"
            " where term = ? and segment in (select value from json_each(?)) order by segment",
            (term.encode(), self._segments),
        )
        parts: list[Integers] = [
            np.add(np.frombuffer(packed, _OCCURRENCE), self._shifts[first], dtype=np.int32)
            for first, packed in rows
        ]
        for run in self._runs[-1:]:
            if not run.packed:
                sql = f"select {_LISTED} from new_occurrences where term = :term"
                listed = self._db.execute(sql, {"first": run.first, "term": term}).get
                parts.append(np.add(integers(listed), self._shifts[run.first], dtype=np.int32))
        return np.concatenate([np.empty(0, np.int32), *parts])

    def outdated_occurrences(self, term: str) -> Iterator[Integers]:
        """Where sections that wait to be renewed may have a term. Release 1.1 cut stems shorter."""
        if self._last_outdated and term.isascii() and term.isalpha():
            for length in range(_SHORTEST_OLD_STEM, min(len(term), _LONGEST_OLD_STEM)):
                found = self.occurrences(term[:length])
                yield found[self._ids(found >> 1) <= self._last_outdated]

    @cached_property
    def _last_outdated(self) -> int | None:
        last: int | None = self._db.execute("select last from outdated_sections").get
        return last

    def _ids(self, places: Integers) -> Integers:
        runs = self._starts.searchsorted(places, "right") - 1
        ids: Integers = places - self._starts[runs] + self._firsts[runs]
        return ids


def integers(listed: str | None) -> Integers:
    """From `group_concat`, which hands over many numbers several times faster than rows do."""
    return np.fromstring(listed or "", np.int64, sep=",")


def pack(db: Connection) -> None:
    """Move all that FTS5 holds into segments."""
    for run in _unpacked_run(db):
        for start in range(0, len(run.pages), _LONGEST_RUN):
            pages, lengths = (each[start:][:_LONGEST_RUN] for each in (run.pages, run.lengths))
            _save(db, _Run(run.first + start, pages, lengths, packed=True))
        db.executemany("insert into segment_terms values (?, ?, ?)", _term_rows(db, run.first))
    db.execute("insert into section_terms (section_terms) values ('delete-all')")


def sweep(db: Connection, segment: int) -> None:
    """Take the removed sections' terms out of a segment."""
    for run in _packed_runs(db, segment):
        present = run.pages > 0
        rows: Any = db.execute(
            "select rowid, occurrences from segment_terms where segment = ?", (segment,)
        )
        for row, packed in list(rows) if present.any() else ():
            before = np.frombuffer(packed, _OCCURRENCE)
            after = before[present.take(before >> 1)]
            if not len(after):
                db.execute("delete from segment_terms where rowid = ?", (row,))
            elif len(after) < len(before):
                sql = "update segment_terms set occurrences = ? where rowid = ?"
                db.execute(sql, (after.tobytes(), row))
        _save(db, run)
        db.execute(
            "delete from removed_sections where id between ? and ?",
            (segment, segment + len(run.pages) - 1),
        )


def _save(db: Connection, run: _Run) -> None:
    if sections := int(np.count_nonzero(run.pages)):
        db.execute(
            "insert into segments values (?1, ?2, ?3, ?4, ?5)"
            " on conflict do update set sections = ?3, pages = ?4, lengths = ?5",
            (
                *(run.first, run.first + len(run.pages) - 1, sections),
                *(run.pages.tobytes(), run.lengths.tobytes()),
            ),
        )
    else:
        db.execute(
            "delete from segment_terms where segment = :first;"
            "delete from segments where first = :first",
            {"first": run.first},
        )


def _term_rows(db: Connection, first: int) -> Iterator[tuple[int, bytes, bytes]]:
    # As a blob, since FTS5 cuts an endless word short, even in the middle of a character.
    rows: Any = db.execute(
        f"select cast(term as blob), {_LISTED} from new_occurrences group by term", {"first": first}
    )
    size = 2 * _LONGEST_RUN
    for term, listed in rows:
        occurrences = integers(listed)
        parts = [occurrences]
        if occurrences[0] // size != occurrences[-1] // size:
            parts = np.split(occurrences, np.flatnonzero(np.diff(occurrences // size)) + 1)
        for part in parts:
            # The narrowing leaves each number relative to its own run.
            yield (
                first + int(part[0]) // size * _LONGEST_RUN,
                term,
                part.astype(_OCCURRENCE).tobytes(),
            )


def _packed_runs(db: Connection, only: int | None = None) -> Iterator[_Run]:
    rows: Any = db.execute(
        "select first, pages, lengths,"
        " (select group_concat(id - first) from removed_sections where id between first and last)"
        " from segments where first = coalesce(?, first) order by first",
        (only,),
    )
    for first, pages, lengths, removed in list(rows):
        run = _Run(first, np.frombuffer(pages, _PAGE), np.frombuffer(lengths, _LENGTH), True)
        if removed:
            kept = np.ones(len(run.pages), bool)
            kept[integers(removed)] = False
            run = run.keeping(kept)
        yield run


def _unpacked_run(db: Connection) -> Iterator[_Run]:
    listed = db.execute(
        "select group_concat(id), group_concat(page), group_concat(length) from new_sections"
    ).get
    ids, pages, lengths = map(integers, listed)
    if len(ids):
        first, size = int(ids.min()), np.ptp(ids) + 1
        run = _Run(first, np.zeros(size, _PAGE), np.zeros(size, _LENGTH), packed=False)
        run.pages[ids - first], run.lengths[ids - first] = pages, lengths.clip(max=0xFFFF)
        yield run
