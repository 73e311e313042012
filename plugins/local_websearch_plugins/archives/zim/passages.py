"""The passage of a page that has most of a question's words. Quick, since twenty are read."""

import html
import re
from collections.abc import Iterator, Mapping

from selectolax.lexbor import LexborHTMLParser

from local_websearch import Source, fold
from local_websearch_plugins.html import MEDIA_TYPES
from local_websearch_plugins.html.css import StyleSheet
from local_websearch_plugins.html.hidden import remove_hidden
from local_websearch_plugins.html.nodes import Elements

_PASSAGE_CHARACTERS = 500  # Within the 600 that the host keeps.
_READ_BYTES = 400_000  # In a longer article, what follows is mostly its references.
_NOT_PROSE = "script, style, nav, footer, sup.reference, sup.mw-ref, .navbox, .references"
_ATTRIBUTES = r"""(?:[^>"]++|"[^"]*+")*+>"""
_BLOCK = re.compile(rf"</?(?:p|div|li|d[dt]|tr|h[1-6]|pre|section|blockquote)\b{_ATTRIBUTES}")
_MENU_ITEM = re.compile(rf"<li\b{_ATTRIBUTES}\s*+<a\b{_ATTRIBUTES}[^<]*+</a>\s*+(?=</li>|<ul)")
_GAP = re.compile(rf"<(?:t[dh]|br)\b{_ATTRIBUTES}")
_TAG = re.compile(rf"<!--.*?-->|<{_ATTRIBUTES}", re.DOTALL)
_SENTENCE = re.compile(
    rf".{{1,{_PASSAGE_CHARACTERS}}}?(?:[.!?](?= )|[。！？]|$)|.{{1,{_PASSAGE_CHARACTERS}}}"
)


def best_passage(source: Source, title: str, rarity: Mapping[str, float]) -> tuple[str, float]:
    """Also the share of the words' weight that it and the title have. The earliest wins a tie."""
    # Endings vary, and the index has matched them by rules of the archive's language.
    stems = {fold(word)[: max(4, len(word) - 3)]: weight for word, weight in rarity.items()}
    patterns = {
        stem: re.compile((r"\b" if stem.isascii() else "") + re.escape(stem)) for stem in stems
    }

    def found_in(text: str) -> set[str]:
        folded = fold(text)
        return {stem for stem in stems if stem in folded and patterns[stem].search(folded)}

    in_title, best, most = found_in(title), "", -1.0
    for passage in _passages(_text(source), title):
        if (weight := sum(stems[stem] for stem in in_title | found_in(passage))) > most:
            best, most = passage, weight
    return best, max(most, 0) / (sum(stems.values()) or 1)


def _text(source: Source) -> str:
    """A line for each block, without what a reader would not see."""
    if source.media_type not in MEDIA_TYPES:
        return source.text[:_READ_BYTES] if source.media_type.startswith("text/") else ""
    tree = LexborHTMLParser(source.body[:_READ_BYTES].decode(errors="ignore"), scripting=True)
    elements = Elements(tree)
    remove_hidden(elements, StyleSheet(elements), "", may_reveal=True)
    for node in reversed(elements.body.css(_NOT_PROSE)):
        node.decompose()
    markup = _MENU_ITEM.sub("", (elements.body.html or "").replace("\n", " "))
    return html.unescape(_TAG.sub("", _GAP.sub(" ", _BLOCK.sub("\n", markup))))


def _passages(text: str, title: str) -> Iterator[str]:
    """Whole sentences. A paragraph begins a new passage, unless the one before is only a line."""
    passage = ""
    for line in text.splitlines():
        if not (line := " ".join(line.split())) or line == title:
            continue
        for number, sentence in enumerate(_SENTENCE.findall(line)):
            full = len(passage) + len(sentence) > _PASSAGE_CHARACTERS
            if passage and (full or (number == 0 and len(passage) > _PASSAGE_CHARACTERS / 3)):
                yield passage.strip()
                passage = ""
            passage += sentence if number else f" {sentence}"
    if passage:
        yield passage.strip()
