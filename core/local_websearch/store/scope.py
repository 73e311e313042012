"""Which of the stored pages a search looks at."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Scope:
    domain: str | None = None
    """A host, with its subdomains."""
    library_only: bool = False
    """Not the pages that are merely cached."""
    source: int | None = None
    """The id of one library source."""

    def condition(self, section: str) -> str:
        """SQL, to be bound to `vars(self)`: the section with this id is within the scope."""
        tests = {
            "(host = :domain or substr(host, -length(:domain) - 1) = '.' || :domain)": self.domain,
            "in_library": self.library_only,
            "pages.id in (select page from source_pages where source = :source)": self.source,
        }
        if not (wanted := " and ".join(test for test, applies in tests.items() if applies)):
            return "true"
        return (
            f"{section} in (select sections.id from pages cross join sections"
            f" on page = pages.id where {wanted})"
        )
