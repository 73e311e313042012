"""The store's tables behind one object."""

from local_websearch.config.limits import STORE_BYTES
from local_websearch.store.additions import Additions
from local_websearch.store.database import Database
from local_websearch.store.pages import Pages
from local_websearch.store.privacy import Privacy
from local_websearch.store.queries import Queries
from local_websearch.store.rests import Rests
from local_websearch.store.sections import Sections
from local_websearch.store.sources import Sources
from local_websearch.store.symbols import Symbols
from local_websearch.store.upkeep import Upkeep
from local_websearch.store.vectors import Vectors


class Store:
    def __init__(
        self,
        path: str,
        *,
        cap_bytes: int = STORE_BYTES,
        cleanup_hours: float = 24,
        privacy: Privacy | None = None,
    ) -> None:
        self.database = database = Database(path)
        self.pages = Pages(database, privacy or Privacy())
        self.queries = Queries(database)
        self.rests = Rests(database)
        self.sections = Sections(database)
        self.vectors = Vectors(database)
        self.sources = Sources(database)
        self.additions = Additions(database)
        self.symbols = Symbols(database)
        self.upkeep = Upkeep(database, cap_bytes=cap_bytes, cleanup_seconds=cleanup_hours * 3600)
