"""Which of the stored pages a search looks at."""

from __future__ import annotations

import json
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from apsw import Connection

    from local_websearch.store.segments import SectionArrays


@dataclass(frozen=True, kw_only=True)
class Scope:
    domain: str | None = None
    """A host, with its subdomains."""
    library_only: bool = False
    """Not the pages that are merely cached."""
    source: int | None = None
    """The id of one library source."""
    unmet_needs: tuple[str, ...] = ()
    """Cached pages with these are another server's."""

    def sections(self, db: Connection) -> SectionArrays | None:
        """None, at next to no cost, if no page is within the scope."""
        return _sections(self, db, (db.pragma("data_version"), db.total_changes()))


# One search asks once for words and once for each embedder.
@lru_cache(maxsize=1)
def _sections(scope: Scope, db: Connection, _changes: tuple[int, int]) -> SectionArrays | None:
    """`_changes` differs after a write by any connection."""
    selects = []
    if scope.source:
        selects.append("select group_concat(page) from source_pages where source = :source")
    if scope.domain:
        selects.append(
            f"select group_concat(id) from pages where in_library >= {scope.library_only:d}"
            " and (host = :domain or substr(host, -length(:domain) - 1) = '.' || :domain)"
        )
    if scope.library_only and not selects:
        selects.append("select group_concat(id) from pages where in_library = 1")
    if scope.unmet_needs:
        selects.append(
            "select group_concat(id) from (select id from pages except select id from pages"
            " where needs in (select value from json_each(:unmet_needs)))"
        )
    values = vars(scope) | {"unmet_needs": json.dumps(scope.unmet_needs)}
    lists = [db.execute(select, values).get for select in selects]
    if not all(lists):
        return None
    from local_websearch.store.segments import SectionArrays, integers

    return SectionArrays(db, map(integers, lists))
