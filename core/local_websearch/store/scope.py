"""Which of the stored pages a search looks at."""

from __future__ import annotations

from dataclasses import dataclass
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

    def sections(self, db: Connection) -> SectionArrays | None:
        """None, at next to no cost, if no page is within the scope."""
        selects = []
        if self.source:
            selects.append("select page as id from source_pages where source = :source")
        if self.domain:
            selects.append(
                "select id from pages"
                " where host = :domain or substr(host, -length(:domain) - 1) = '.' || :domain"
            )
        if self.library_only and not self.source:
            selects.append("select id from pages where in_library = 1")
        lists = [
            db.execute(f"select group_concat(id) from ({select})", vars(self)).get
            for select in selects
        ]
        if not all(lists):
            return None
        from local_websearch.store.segments import SectionArrays, integers

        return SectionArrays(db, [integers(listed) for listed in lists])
