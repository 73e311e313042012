"""Recognises what names a subject and says nothing of it: page marks, indexes and references.

Such text has a question's rarest words, so it would otherwise be quoted before the answer.
"""

import re

from local_websearch import fold
from local_websearch_plugins.quoting.pieces import Unit

PAGE_MARK = re.compile(r"^\[Page [^\]\n]{1,40}\]$\n*+", re.MULTILINE)

_INDEX_HEADING = re.compile(
    r"(?:(?:general|subject|alphabetical|keyword) )?ind(?:ex|ice)(?: ?[–—-] ?\w{1,8})?"
    r"|(?:table of )?contents|inhalt(?:sverzeichnis)?|stichwortverzeichnis|sommaire"
    r"|table des matieres|icindekiler|dizin|содержание|目次|索引"
)
_REFERENCES_HEADING = re.compile(
    r"(?:\d++\.? )?(?:references?|referencias|bibliogra\w++|citations|works cited|further reading"
    r"|external links|einzelnachweise|literatur|weblinks|notes et references|kaynakca"
    r"|литература|примечания|参考文献|脚注)"
)
_CITATION = re.compile(
    r"\b(?:Retrieved (?:on )?\w++ \w++,? \d{4}|Archived from the original|ISBN [\d-]{10}"
    r"|doi: ?10\.|pp\. ?\d)"
)
_NUMBERED = re.compile(r"\s*+(?:\d{1,4}\.|[-*]|\[\d{1,4}\]) ")
_YEAR = re.compile(r"\b(?:1[6-9]|20)\d\d\b")
_PAGE_NUMBER = re.compile(r"(?:\. ?\. ?\. ?|[,|] |\w )\d{1,4}(?: \|)?$")
_LEADER = re.compile(r"(?:\. ?){5}\s*+\d{1,4}(?: \|)?$")
# With this share of links, a list under "Index" or "References" only points elsewhere.
_LINKED = 0.4


def is_filler(unit: Unit, title: str) -> bool:
    """Say whether a unit is a lone number or sign, or part of an index or a list of references."""
    if unit.kind == "code":
        return False
    lines = [line for line in unit.text.split("\n") if line.strip()]
    if not unit.path and not any(map(str.isalpha, unit.lead + unit.text)):
        return not any(map(str.isdigit, unit.text)) or len(unit.text) <= len("(100)")
    if _most(_LEADER, lines):
        return True
    labels = [fold(each).strip() for each in (*unit.headings, title)]
    if any(map(_INDEX_HEADING.fullmatch, labels)):
        return unit.links >= _LINKED or _most(_PAGE_NUMBER, lines)
    is_listed = bool(_NUMBERED.match(unit.text))
    if any(map(_REFERENCES_HEADING.fullmatch, labels[:-1])):
        is_dated = _YEAR.search(unit.text) or _CITATION.search(unit.text)
        return bool(is_dated) or (is_listed and unit.links >= _LINKED)
    return is_listed and _most(_CITATION, lines)


def _most(pattern: re.Pattern[str], lines: list[str]) -> bool:
    return 2 * sum(bool(pattern.search(line)) for line in lines) > len(lines)
