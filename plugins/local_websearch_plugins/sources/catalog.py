"""What documentation sets and archives share: finding a catalogue's entry, and downloading it."""

from local_websearch import Catalog, CatalogEntry, LibraryJob, WebSearchError, describe_size


def catalog_named_by(given: str, job: LibraryJob) -> Catalog | None:
    """Return the catalogue whose name stands before the colon."""
    prefix, colon, _ = given.partition(":")
    return next((c for c in job.catalogs if colon and c.name == prefix.strip().lower()), None)


def catalog_of(location: str, job: LibraryJob) -> Catalog:
    if catalog := catalog_named_by(location, job):
        return catalog
    raise WebSearchError("the plugin for its catalogue is not installed, or is disabled")


async def find_entry(catalog: Catalog, given: str, job: LibraryJob) -> CatalogEntry:
    if not (name := given.partition(":")[2].strip()):
        raise WebSearchError("a name must follow the colon; the catalogue lists them")
    with job.watch(catalog):
        return await catalog.find(name)


def announcement(entry: CatalogEntry) -> str:
    size = f", {describe_size(entry.size)}" if entry.size else ""
    return f"Downloading {entry.title}{size}. {entry.attribution}".strip()
