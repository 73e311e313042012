"""What the built-in pack knows of human languages: English and Turkish best, others in part."""

from datetime import date
from types import MappingProxyType

from local_websearch import LanguagePack, hookimpl
from local_websearch_plugins.languages import dates, detection, rewording


class Common(LanguagePack):
    name = "common"
    page_words = MappingProxyType(
        {"haber": "news", "haberler": "news", "gundem": "news", "fiyat": "price", "urun": "product"}
    )

    def locale(self, name: str) -> tuple[str, str | None] | None:
        return detection.parse_language(name)

    def detect(self, query: str) -> str | None:
        return detection.detect_language(query)

    def find_date(self, text: str, today: date) -> date | None:
        return dates.find_date(text, today)

    def same_question(self, query: str, other: str) -> bool:
        return rewording.same_question(query, other)

    def gist(self, query: str) -> str | None:
        return rewording.cache_text(query)


@hookimpl
def register_languages() -> list[type[LanguagePack]]:
    return [Common]
