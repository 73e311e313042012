"""Finds what a file holds that did not reach its Markdown, and words the notes about it.

The preparers count what they know they leave out. The rest is found by comparing: whatever text
the file still holds after they have taken out what is hidden must be in the Markdown.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import groupby
from typing import Any

from lxml import etree

from local_websearch_plugins.office.prepared import MARK, Gap, Prepared
from local_websearch_plugins.office.zipped import Archive, local_name

_WORD = re.compile(r"[^\W_]+")
_MOST_SEARCHES = 2000
"""Each reads all the Markdown's words. A file that needs more has shown by then if it lost any."""
_SETTINGS = re.compile(
    r"(?:^|/)(?:_rels|docProps|docMetadata|customXml|customUI|theme|glossary|META-INF|Thumbnails"
    r"|Configurations2|printerSettings|tags|ctrlProps|activeX|pivot\w+|externalLinks|tables"
    r"|queryTables|slicer\w*|timeline\w*|persons|richData|revisions|web[eE]xtensions|xmlsignatures"
    r"|_xmlsignatures|slideLayouts|\w+Masters|changesInfos|model|media)/"
    r"|(?:^|/)(?:\[Content_Types\]|meta|metadata|(?:web)?[sS]ettings|styles?\w*|tableStyles"
    r"|fontTable|numbering|people|\w*[aA]uthors|\w+Props|calcChain|connections|customizations"
    r"|workbook|presentation|(?:colors|layout|quickStyle)\d*|intelligence\d*|vbaData)\.xml$"
)
"""Parts that say how a file looks or works, or repeat what other parts show."""
_EMBEDDED = re.compile(r"(?:^|/)embeddings/[^/]+$|^Object ?\d+$")
_NOT_SHOWN = frozenset(
    {"instrText", "delInstrText", "delText", "del", "moveFrom", "Fallback", "rPh", "oMath", "math"}
    | {"f", "formula", "formula1", "formula2", "sqref", "tableStyleId", "headerFooter", "timing"}
    | {"desc", "title", "binary-data", "note-citation", "forms", "content-validations", "scripts"}
    | {"automatic-styles", "index-title-template", "docPartPr", "sheetData", "extLst"}
)
"""Elements whose text is code, a deletion, a second form of other text, or read in its own way."""
_PARAGRAPHS = frozenset({"p", "h", "si"})


def survey(
    archive: Archive, parts: Mapping[str, Any], done: Collection[str], prepared: Prepared
) -> None:
    """Notes the text of a zipped file's parts, and counts its embedded files.

    `parts` are the trees that were changed. `done` names the parts that are hidden, or were read
    or counted in another way.
    """
    for name in archive.names:
        if name in done or _SETTINGS.search(name):
            continue
        if _EMBEDDED.search(name):
            prepared.gaps[Gap.EMBEDDED_FILE] += 1
        elif name.endswith(".xml"):
            tree = parts.get(name)
            is_parsed = tree is not None and not isinstance(tree, bytes)
            prepared.shown += texts_of(tree if is_parsed else archive.tree(name, recover=True))


def texts_of(root: Any) -> Iterator[str]:
    """Yields the text of an XML tree, a paragraph's at a time."""
    for _, pieces in groupby(_pieces(root), key=lambda piece: piece[0]):
        yield "".join(text for _, text in pieces)


def _pieces(root: Any) -> Iterator[tuple[Any, str]]:
    """Yields each piece of text with its paragraph, or else with its own element."""
    walk = etree.iterwalk(root, events=("start", "end"), tag=etree.Element)
    paragraphs: list[Any] = []
    for event, element in walk:
        name = local_name(element)
        if event == "end":
            if name in _PARAGRAPHS:
                paragraphs.pop()
            if paragraphs and element.tail:
                yield paragraphs[-1], element.tail
            continue
        if name in _PARAGRAPHS:
            paragraphs.append(element)
        if name in _NOT_SHOWN:
            walk.skip_subtree()
        elif text := element.text:
            # Other elements hold settings too, which are numbers and single words.
            if name == "t" or ":text:" in element.tag or " " in text.strip():
                yield (paragraphs[-1] if paragraphs else element), text
        elif paragraphs and name in ("tab", "br", "cr", "s", "line-break"):
            yield paragraphs[-1], " "


def lost_texts(shown: Iterable[str], markdown: str) -> int:
    """Counts the texts with a word that the Markdown lacks."""
    words = dict.fromkeys(_WORD.findall(markdown))
    # Emphasis, or a footnote's mark, may part a word in the Markdown or join two.
    joined = "".join(_WORD.findall(markdown))
    is_there: dict[str, bool] = {}
    lost = 0
    for text in shown:
        for word in _WORD.findall(MARK.sub(" ", text)):
            if word in words:
                continue
            if word not in is_there:
                if len(is_there) == _MOST_SEARCHES:
                    return lost
                is_there[word] = word in joined or _is_parted(word, words)
            if not is_there[word]:
                lost += 1
                break
    return lost


def _is_parted(word: str, words: Collection[str]) -> bool:
    """Tells whether it stands as two words, with a link's address or a note's mark between."""
    if len(word) > 20 and not word.isascii():  # A clause, in a script without spaces.
        return any(word[:length] in words for length in range(1, min(len(word), 200)))
    return any(word[:at] in words and word[at:] in words for at in range(1, min(len(word), 40)))


def gap_note(gaps: Mapping[Gap, int]) -> str:
    """Words the note that lists what was not read, or returns "" if all was."""
    listed = [f"{gaps[gap]:,} {gap.value[gaps[gap] > 1]}" for gap in Gap if gaps.get(gap)]
    return f"Not read: {'; '.join(listed)}." if listed else ""
