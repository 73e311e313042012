"""Sets apart the notes that stand within a line, so that they do not run into its words."""

from selectolax.lexbor import LexborNode

from local_websearch_plugins.shared.webpage.elements import Elements
from local_websearch_plugins.shared.webpage.footnotes import MARK, follows_mark
from local_websearch_plugins.shared.webpage.nodes import children, clear, prepend, short_text

_NAMES = tuple(
    f"{place}{joint}note" for place in ("side", "margin", "foot") for joint in ("", "-", "_")
)
_INLINE = ("span", "small", "cite", "a", "button", "sup")
_TEXT_ATTRIBUTES = ("data-footnote", "data-note", "data-content", "data-bs-content", "title")
_LONGEST_ATTRIBUTE = 500
"""A paragraph: as much as a pop-up shows."""


def set_notes_apart(elements: Elements) -> None:
    named = elements.class_containing(*_NAMES, "fn-text", "fn-content", "tooltiptext")
    notes = {n for n in (*named, *elements.having("role", "note", "tooltip")) if n.tag in _INLINE}
    notes.update(filter(_runs_on, elements.of_class(("annotation", "aside", "note"))))
    closed = (*elements.having("hidden"), *elements.having("popover"))
    notes.update(node for node in closed if follows_mark(node, ()))
    worded = {note for note in notes if _has_words(note)}
    for note in notes - worded:
        _write_attribute(note)
    for note in worded:
        if note.tag not in ("a", "button") and worded.isdisjoint(children(note)):
            _bracket(note)


def _runs_on(note: LexborNode) -> bool:
    """Nothing but its style parts it from the word before."""
    before = (note.prev and note.prev.text_content) or " "
    return note.tag in _INLINE and not before[-1].isspace()


def _has_words(note: LexborNode) -> bool:
    text = short_text(note)
    return text is None or (any(map(str.isalpha, text)) and not MARK.fullmatch(text))


def _bracket(note: LexborNode) -> None:
    first = next(note.iter(include_text=True, skip_empty=True), None)
    is_numbered = first is not None and first.tag in ("sup", "span", "a", "label")
    if first and is_numbered and MARK.fullmatch(short_text(first) or ""):
        clear(first)
    texts = [n for n in note.traverse(include_text=True) if (n.text_content or "").strip()]
    if not texts or (texts[0].text_content or "").lstrip().startswith(("(", "[")):
        prepend(note, " ")
        return
    if len(texts) == 1:
        texts[0].replace_with((texts[0].text_content or "").strip())
    else:
        texts[0].replace_with((texts[0].text_content or "").lstrip())
        texts[-1].replace_with((texts[-1].text_content or "").rstrip())
    note.insert_before(" (")
    note.insert_after(")")


def _write_attribute(mark: LexborNode) -> None:
    """A visible mark may carry its note, for a script to show."""
    if not MARK.fullmatch(short_text(mark) or "") or len(mark.attrs.get("href") or "") > 1:
        return
    texts = (" ".join((mark.attrs.get(name) or "").split()) for name in _TEXT_ATTRIBUTES)
    if text := next((text for text in texts if text.count(" ") > 1), ""):
        clear(mark)
        mark.insert_after(f" ({text[:_LONGEST_ATTRIBUTE]})")
