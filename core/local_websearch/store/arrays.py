"""The packed indexes, as numpy arrays, so that a million sections are searched in milliseconds.

Words. New sections go into FTS5, which takes small writes well but needs a microsecond to score a
row. Once there are enough, they move into a segment: a run of section ids, with one row for each
term. A segment is not changed when a section goes. That is noted in `removed_sections` until a
`sweep`.

A term's occurrence is a number: twice its section's place in the run, plus one in a heading.

Vectors. Each is kept as one bit a dimension too. A block holds the vectors of a range of section
ids. Triggers note in `changed_blocks` where the packed copy is out of date; until `repack`, such a
block is put together from the vectors' own rows. sqlite-vec's `vec0` tables are slower at this:
`evals.vector_tables` compares them.
"""

from __future__ import annotations

import json
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from local_websearch.api.lexical import K1, LOOSE_WEIGHT, B, QueryWord

if TYPE_CHECKING:
    from apsw import Connection

Integers = NDArray[np.integer[Any]]

_OCCURRENCE, _PAGE, _LENGTH = np.dtype("<u2"), np.dtype("<u4"), np.dtype("<u2")
_LONGEST_RUN = 1 << 15  # So that an occurrence fits two bytes.
_SHORTEST_OLD_STEM, _LONGEST_OLD_STEM = 4, 40
_LISTED = "group_concat((doc - ?1) * 2 + (col = 'heading'))"


_Numbers = NDArray[np.floating[Any]]

_EXACT = round(1 / LOOSE_WEIGHT)  # Sums of whole numbers stay exact.
_HEADING_WEIGHT = 2
_PAGE_SHARE = 0.6
"""On SciFact's 809 training claims, 0 gives an nDCG@10 of 0.684, and 0.5 to 0.9 about 0.697."""
_EVERY_WORD = 1.5
"""For a section with all the words. BM25 alone lets one word, repeated, count for 2.2."""
_SECTIONS_A_PAGE = 3
"""So that one long page does not crowd out the rest."""


_BLOCK = 2048  # As in the schema's triggers.
_SECTION = np.dtype("<i8")
_REMEMBERED_BLOCKS = 640
"""Up to 70 MB at 384 dimensions. Reading a million signs takes longer than comparing them."""


@dataclass(frozen=True)
class _Run:
    first: int
    pages: Integers
    """Each section's page, or 0 where there is no section."""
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
        """Each place's page: 0 if its section is gone, or is outside the scope."""
        return np.concatenate([np.empty(0, _PAGE), *(run.pages for run in self._runs)])

    @cached_property
    def lengths(self) -> Integers:
        """Each section's length in words: 0 where the page is 0."""
        return np.concatenate([np.empty(0, _LENGTH), *(run.lengths for run in self._runs)])

    def ids(self, places: Integers) -> list[int]:
        ids: list[int] = self._ids(places).tolist()
        return ids

    def by_id(self) -> NDArray[np.bool_]:
        """A mask that is true at each section's id. Its last False stands for all later ids."""
        end = max((run.first + len(run.pages) for run in self._runs), default=0)
        present = np.zeros(end + 1, bool)
        for run in self._runs:
            present[run.first : run.first + len(run.pages)] = run.pages > 0
        return present

    def occurrences(self, *terms: str) -> Integers:
        """Some terms' occurrences, by places in these arrays. Some have page 0.

        Those of a single term are in order.
        """
        marks = ", ".join("?" * len(terms))
        rows: Any = self._db.execute(
            f"select segment, occurrences from segment_terms where term in ({marks})"
            " and segment in (select value from json_each(?)) order by segment",
            (*map(str.encode, terms), self._segments),
        )
        parts: list[Integers] = [
            np.add(np.frombuffer(packed, _OCCURRENCE), self._shifts[first], dtype=np.int32)
            for first, packed in rows
        ]
        for run in self._runs[-1:]:
            if not run.packed:
                sql = f"select {_LISTED} from new_occurrences where term in ({marks})"
                listed = self._db.execute(sql, (run.first, *terms)).get
                parts.append(np.add(integers(listed), self._shifts[run.first], dtype=np.int32))
        return np.concatenate([np.empty(0, np.int32), *parts])

    def outdated_occurrences(self, term: str) -> Integers:
        """Where sections that wait to be renewed may have a term. Release 1.1 cut stems shorter."""
        if not (self._last_outdated and term.isascii() and term.isalpha()):
            return np.empty(0, np.int32)
        lengths = range(_SHORTEST_OLD_STEM, min(len(term), _LONGEST_OLD_STEM))
        found = self.occurrences(*(term[:length] for length in lengths))
        return found[self._ids(found >> 1) <= self._last_outdated]

    @cached_property
    def _last_outdated(self) -> int | None:
        last: int | None = self._db.execute("select last from outdated_sections").get
        return last

    def _ids(self, places: Integers) -> Integers:
        runs = self._starts.searchsorted(places, "right") - 1
        ids: Integers = places - self._starts[runs] + self._firsts[runs]
        return ids


def integers(listed: str | None) -> Integers:
    """Parse a `group_concat`, which hands over numbers several times faster than rows do."""
    return np.fromstring(listed or "", np.int64, sep=",")


def pack(db: Connection) -> None:
    """Move all that FTS5 holds into segments."""
    for run in _unpacked_run(db):
        for start in range(0, len(run.pages), _LONGEST_RUN):
            pages, lengths = (each[start:][:_LONGEST_RUN] for each in (run.pages, run.lengths))
            _save_segment(db, _Run(run.first + start, pages, lengths, packed=True))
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
        _save_segment(db, run)
        db.execute(
            "delete from removed_sections where id between ? and ?",
            (segment, segment + len(run.pages) - 1),
        )


def _save_segment(db: Connection, run: _Run) -> None:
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
        f"select cast(term as blob), {_LISTED} from new_occurrences group by term", (first,)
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


class _Bm25:
    """Scores that grow term by term. A text of length 0 is outside the corpus."""

    def __init__(self, lengths: Integers) -> None:
        self._lengths = lengths
        self._texts = int(np.count_nonzero(lengths))
        self._mean_length = int(lengths.sum()) / self._texts
        self.scores = np.zeros(len(lengths), np.float32)

    def add(self, holders: Integers, counts: _Numbers) -> None:
        lengths = self._lengths.take(holders)
        # Unlike FTS5's, this weight stays above zero for a word that most texts have.
        rarity = math.log((self._texts + 1) / (np.count_nonzero(lengths) + 0.5))
        gain = np.multiply(lengths, K1 * B / self._mean_length, dtype=np.float32)
        gain += counts
        gain += K1 * (1 - B)
        np.divide(counts, gain, out=gain)
        gain *= rarity * (K1 + 1)
        np.add.at(self.scores, holders, gain)


def best_sections(
    sections: SectionArrays, words: Iterable[QueryWord], limit: int
) -> dict[int, float]:
    """Rank sections by BM25, their own and their whole page's. Gives ids and scores, best first."""
    if not sections.lengths.any():
        return {}
    # A page's sections are neighbours.
    edges = _edges_of_runs(sections.pages)
    page_at = np.arange(len(edges) - 1, dtype=np.int32).repeat(np.diff(edges))
    page_lengths = np.add.reduceat(sections.lengths, edges[:-1], dtype=np.int32)
    own, pages = _Bm25(sections.lengths), _Bm25(page_lengths)
    with_every_word = None
    for word in words:
        found, weights = _occurrences(sections, word)
        weight_before = np.zeros(len(found) + 1, np.int32)
        np.cumsum(weights, out=weight_before[1:])
        cuts = _edges_of_runs(found)
        places, weight_before = found.take(cuts[:-1]), weight_before.take(cuts)
        own.add(places, _counts(weight_before))
        holders = page_at.take(places)
        cuts = _edges_of_runs(holders)
        pages.add(holders.take(cuts[:-1]), _counts(weight_before.take(cuts)))
        if not word.optional:
            before = places if with_every_word is None else with_every_word
            with_every_word = places if before is places else _shared(before, places)

    # Only the best pages' sections need the sum of both scores.
    scores, bonus = own.scores, pages.scores * (_PAGE_SHARE / (1 - _PAGE_SHARE))
    if with_every_word is not None:
        whole = scores[with_every_word] + bonus[page_at[with_every_word]]
        scores[with_every_word] += whole * (_EVERY_WORD - 1)
    peaks = (np.maximum.reduceat(scores, edges[:-1]) + bonus) * (page_lengths > 0)
    offered = np.array(
        [
            edges[page] + place
            for page in _highest(peaks, limit)
            for place in _highest(scores[edges[page] : edges[page + 1]], _SECTIONS_A_PAGE)
        ],
        np.intp,
    )
    sums = (scores[offered] + bonus[page_at[offered]]) * (1 - _PAGE_SHARE)
    best = _highest(sums, limit)
    return dict(zip(sections.ids(offered[best]), sums[best].tolist(), strict=True))


def _occurrences(sections: SectionArrays, word: QueryWord) -> tuple[Integers, Integers]:
    """The sorted places of a word's occurrences, and what each counts for, in loose terms."""
    found = sections.occurrences(word.term)
    weights: Integers | int = _EXACT
    loose = [sections.occurrences(*word.loose), sections.outdated_occurrences(word.term)]
    if any(map(len, loose)):
        marked = np.sort(np.concatenate([found * 2 + 1, *(each * 2 for each in loose)]))
        found, weights = marked >> 1, 1 + (marked & 1) * (_EXACT - 1)
    return found >> 1, weights + (found & 1) * (weights * (_HEADING_WEIGHT - 1))


def _counts(weight_before: Integers) -> _Numbers:
    counts: _Numbers = np.multiply(np.diff(weight_before), LOOSE_WEIGHT, dtype=np.float32)
    return counts


def _edges_of_runs(values: Integers) -> Integers:
    """Where each run of equal values starts, and where the last ends."""
    changes = np.ones(len(values) + 1, bool)
    np.not_equal(values[1:], values[:-1], out=changes[1:-1])
    return np.flatnonzero(changes)


def _shared(some: Integers, others: Integers) -> Integers:
    """The values that two sorted arrays share."""
    few, many = sorted((some, others), key=len)
    return few.compress(many.take(many.searchsorted(few), mode="clip") == few)


def _highest(scores: _Numbers, limit: int) -> Integers:
    """Where the highest scores above zero are. Of equal ones, the earlier comes first."""
    least = np.partition(scores, -limit)[-limit] if len(scores) > limit else 0
    places = np.flatnonzero((scores >= least) & (scores > 0))
    return places[np.argsort(-scores[places], kind="stable")[:limit]]


def signs_of(vector: bytes) -> bytes:
    return np.packbits(np.frombuffer(vector, np.float32) > 0).tobytes()


def closest(
    db: Connection, embedder: int, vector: bytes, wanted: NDArray[np.bool_], limit: int
) -> list[int]:
    """Of the wanted sections, those whose signs differ least from the vector's."""
    asked = _as_columns([signs_of(vector)])
    found: Integers = np.empty(0, _SECTION)
    distances, furthest = np.empty(0, np.uint16), asked.size * 64 + 1
    for ids, signs in _blocks(db, embedder, wanted):
        words = np.frombuffer(signs, np.uint64).reshape(len(asked), len(ids))
        apart = np.bitwise_count(words ^ asked).sum(axis=0, dtype=np.uint16)
        near = (apart < furthest).nonzero()[0]
        near = near[wanted.take(ids[near], mode="clip")]
        found = np.concatenate((found, ids[near]))
        distances = np.concatenate((distances, apart[near]))
        if len(found) > 2 * limit:
            kept = distances.argsort(kind="stable")[:limit]
            found, distances, furthest = found[kept], distances[kept], int(distances[kept[-1]])
    return list(map(int, found[distances.argsort(kind="stable")[:limit]]))


def lacking(db: Connection, embedder: int | None, wanted: NDArray[np.bool_]) -> list[int]:
    """The wanted sections that have no vector."""
    left = wanted.copy()
    for ids, _ in _blocks(db, embedder, wanted):
        left.put(ids, False, mode="clip")
    return np.flatnonzero(left).tolist()


def repack(db: Connection) -> None:
    changed: Any = db.execute("delete from changed_blocks returning embedder, block").fetchall()
    for key in changed:
        db.execute("delete from sign_blocks where embedder = ? and block = ?", key)
        sections, signs = _gather_block(db, *key)
        if sections:
            db.execute(
                "insert into sign_blocks (embedder, block, sections, signs) values (?, ?, ?, ?)",
                (*key, sections, signs),
            )


def _blocks(
    db: Connection, embedder: int | None, wanted: NDArray[np.bool_]
) -> Iterator[tuple[Integers, bytes]]:
    """The sections and signs of each block that has a wanted section."""
    rows: Any = db.execute(
        "select block, rowid from sign_blocks where embedder = ?1"
        " union all select block, null from changed_blocks where embedder = ?1",
        (embedder,),
    )
    stored = dict(rows)
    for block in np.flatnonzero(np.logical_or.reduceat(wanted, range(0, len(wanted), _BLOCK))):
        if embedder and block in stored:
            row = stored[block]
            sections, signs = (
                _read_block(db, row) if row else _gather_block(db, embedder, int(block))
            )
            if sections:
                yield np.frombuffer(sections, _SECTION), signs


@lru_cache(maxsize=_REMEMBERED_BLOCKS)
def _read_block(db: Connection, row: int) -> Any:
    """Read a packed block. One that is packed anew gets a new id, so the cache stays true."""
    return db.execute("select sections, signs from sign_blocks where rowid = ?", (row,)).get


def _gather_block(db: Connection, embedder: int, block: int) -> tuple[bytes, bytes]:
    rows: Any = db.execute(
        "select section, signs from vectors indexed by vectors_by_signs"
        " where embedder = ? and section >= ? and section < ?",
        (embedder, block * _BLOCK, (block + 1) * _BLOCK),
    ).fetchall()
    if not rows:
        return b"", b""
    sections, signs = zip(*rows, strict=True)
    return np.array(sections, _SECTION).tobytes(), _as_columns(signs).tobytes()


def _as_columns(signs: Sequence[bytes]) -> NDArray[np.uint64]:
    """Arrange signs with a column for each vector, which numpy sums faster than a row."""
    padding = bytes(-len(signs[0]) % 8)
    return np.frombuffer(padding.join(signs) + padding, np.uint64).reshape(len(signs), -1).T
