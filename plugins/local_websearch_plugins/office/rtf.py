"""Prepares an RTF file: hidden text out, and what anydoc drops spelt out as text."""

import re
import struct
from dataclasses import dataclass, field, replace

import anydoc

from local_websearch import UnreadableError
from local_websearch_plugins.office import fields
from local_websearch_plugins.office.markdown import plain_lines
from local_websearch_plugins.office.prepared import (
    SUPERSCRIPT,
    TINY_POINTS,
    Gap,
    Prepared,
    margin_lines,
    tick,
)
from local_websearch_plugins.shared import symbol_fonts
from local_websearch_plugins.shared.markdown import escape_blocks

_TOKEN = re.compile(rb"\\([a-zA-Z]+)(-?\d{1,10})? ?|\\'..|\\.|[{}]|[^\\{}]+", re.DOTALL)
_CHARACTERS = frozenset(
    b"u tab line bullet emdash endash lquote rquote ldblquote rdblquote".split()
)
"""Control words that stand for text."""
_HIDING = frozenset({b"v", b"deleted", b"fs", b"footnote"})
"""Hidden; deleted with changes tracked; tiny; and within a footnote whose mark is one of those."""
_NOT_TEXT = frozenset(
    b"fonttbl stylesheet info pict fldinst listtable objdata sp datafield formfield".split()
)
"""Groups that hold names, code or data, in which a font or a superscript means nothing."""
_GAPS = {b"annotation": Gap.COMMENT, b"objemb": Gap.EMBEDDED_FILE, b"objocx": Gap.CONTROL}
_FONT = re.compile(rb"\\f(\d{1,9})(?!\d)(?:\\[a-z]+-?\d*+ ?|\{[^{}]*\}|\s)*+([^\\{};]*)")
_ENDINGS = frozenset(b"fonttbl shprslt sp field header headerr footer footerr".split())
"""Groups that are dealt with once they have ended. The headers are those of odd pages."""
_UP, _DOWN = (b"{%s}" % mark.encode() for mark in SUPERSCRIPT)
_MOST_CHOICES = 25
"""As many as Word allows a list."""
_DEEPEST = 200
"""Groups within groups. Word's files have about ten."""


@dataclass(frozen=True, slots=True)
class _Group:
    start: int = 0
    """The index of its opening brace among the pieces."""
    kind: bytes = b""
    """Its control word, if it is one that is dealt with once the group has ended."""
    effects: frozenset[bytes] = frozenset()
    font: str = ""
    """If it is one of symbols."""
    fallbacks: int = 1
    """How many characters follow a Unicode one, for readers that lack it."""
    is_text: bool = True


@dataclass
class _Rewriter:
    prepared: Prepared = field(default_factory=Prepared)
    pieces: list[bytes] = field(default_factory=list)
    groups: list[_Group] = field(default_factory=lambda: [_Group()])
    fonts: dict[int, str] = field(default_factory=dict)
    opening: bytes = b"{\\rtf1"
    """The file up to the end of its table of fonts, which says how its text is encoded."""
    skipped: int = 0
    """Fallback characters that are yet to be passed over."""

    def rewrite(self, body: bytes) -> Prepared:
        position = 0
        while token := _TOKEN.match(body, position):
            text, word, position = token[0], token[1], token.end()
            if text == b"{" and len(self.groups) < _DEEPEST:
                self.groups.append(replace(self.groups[-1], start=len(self.pieces), kind=b""))
                self.pieces.append(text)
            elif text == b"{":
                break
            elif text == b"}":
                self._close()
                if len(self.groups) < 2:
                    self.prepared.body = b"".join(self.pieces)
                    return self.prepared
            elif word == b"bin":
                position += max(int(token[2] or 0), 0)
            elif word and word not in _CHARACTERS:
                self.pieces.append(text if text.endswith(b" ") else text + b" ")
                self._control(word, None if token[2] is None else int(token[2]))
            elif text == b"\\*" or not text.strip(b"\r\n"):
                self.pieces.append(text)
            else:
                self._text(text, int(token[2] or 0) % 0x10000 if word == b"u" else None)
        raise UnreadableError("the RTF file is damaged or incomplete")

    def _control(self, word: bytes, number: int | None) -> None:
        group = self.groups[-1]
        if word in _GAPS:
            self.prepared.gaps[_GAPS[word]] += 1
        if word in _NOT_TEXT:
            group = replace(group, is_text=False)
        if word in _ENDINGS:
            group = replace(group, kind=word)
        elif word in (b"f", b"plain"):
            group = replace(group, font=self.fonts.get(number or 0, "") if word == b"f" else "")
        elif word == b"uc":
            group = replace(group, fallbacks=number or 0)
        effects = _changed(group.effects, word, number)
        self.groups[-1] = group if effects is group.effects else replace(group, effects=effects)

    def _text(self, text: bytes, code: int | None) -> None:
        """Adds a piece of text: plain bytes, an escape, or the Unicode character of this code."""
        group = self.groups[-1]
        if not _HIDING.isdisjoint(group.effects) and (group.is_text or b"v" in group.effects):
            return
        if code is not None:
            self.skipped = group.fallbacks
            shown = symbol_fonts.decoded_private(chr(code), group.font)
            text = _escaped(shown)
        else:
            if self.skipped:
                length = len(text) if text.startswith(b"\\") else self.skipped
                self.skipped -= 1 if text.startswith(b"\\") else min(len(text), length)
                text = text[length:]
            if group.font and group.is_text and re.match(rb"[^\\]|\\'[\da-fA-F]{2}", text):
                raw = bytes.fromhex(text[2:].decode()) if text.startswith(b"\\") else text
                text = _escaped(symbol_fonts.decoded(raw.decode("latin-1"), group.font))
        if text and b"super" in group.effects and group.is_text:
            if self.pieces[-1] is _DOWN:  # The two bytes of one character stay together.
                self.pieces.insert(-1, text)
            else:
                self.pieces += [_UP, text, _DOWN]
        elif text:
            self.pieces.append(text)

    def _close(self) -> None:
        self.pieces.append(b"}")
        self.skipped = 0
        group = self.groups.pop()
        if not group.kind:
            return
        whole = b"".join(self.pieces[group.start :])
        if group.kind == b"fonttbl":
            self.opening = b"".join(self.pieces)
            names = ((int(each[1]), each[2].decode("latin-1")) for each in _FONT.finditer(whole))
            self.fonts = {key: name for key, name in names if symbol_fonts.is_symbol_font(name)}
        elif group.kind == b"shprslt":  # A shape's text again, for readers that lack shapes.
            if any(
                b"shptxt" in piece for piece in self.pieces[self.groups[-1].start : group.start]
            ):
                del self.pieces[group.start :]
        elif group.kind == b"sp":  # A shape's property. WordArt's text is one.
            if b"gtextUNICODE" in whole and _HIDING.isdisjoint(group.effects):
                text = self._plain(b"{{" + whole.partition(b"\\sv")[2])
                self.prepared.appended.append(escape_blocks(text.strip()))
        elif group.kind == b"field":
            if _HIDING.isdisjoint(group.effects) and (shown := self._drawn_result(whole)):
                self.pieces[group.start :] = [_escaped(shown)]
        else:
            lines = self.prepared.headers if group.kind.startswith(b"h") else self.prepared.footers
            lines += self._plain(whole.replace(b"\\" + group.kind, b"", 1)).splitlines()
            del self.pieces[group.start :]

    def _drawn_result(self, whole: bytes) -> str | None:
        """Returns what a field shows, if the file stores no result for it."""
        instruction, _, result = whole.partition(b"\\fldrslt")
        if not re.search(rb"FORM[CD]|SYMBOL|EQ|BUTTON", instruction):
            return None
        if result and self._plain(b"{{" + result).strip():
            return None
        if b"FORMCHECKBOX" in instruction or b"FORMDROPDOWN" in instruction:
            states = dict(re.findall(rb"\\ff(res|defres)(\d{1,2})", instruction))
            if not states:
                self.prepared.gaps[Gap.CONTROL] += 1
                return None
            chosen = int(states.get(b"res", 25))  # 25 means: as by default.
            chosen = int(states.get(b"defres", 0)) if chosen == 25 else chosen
            if b"FORMCHECKBOX" in instruction:
                return tick(is_on=bool(chosen))
            return self._plain(b"".join(_choices(instruction)[chosen : chosen + 1]))
        start = instruction.find(b"\\fldinst") + len(b"\\fldinst")
        return fields.drawn_result(self._plain(b"{{" + instruction[start:]))

    def _plain(self, source: bytes) -> str:
        """Returns the plain text of a piece of the file."""
        try:
            document = anydoc.to_document(self.opening + source + b"}", "rtf")
        except anydoc.ConvertError:
            return ""
        return "\n".join(plain_lines(document.blocks))


def prepare(body: bytes) -> Prepared:
    prepared = _Rewriter().rewrite(body)
    prepared.headers, prepared.footers = map(margin_lines, (prepared.headers, prepared.footers))
    return prepared


def _choices(source: bytes) -> list[bytes]:
    """Returns the entries of a list field, each as a group."""
    found = []
    for entry in re.finditer(rb"\\ffl ", source):
        depth = 1
        for brace in re.compile(rb"\\.|[{}]", re.DOTALL).finditer(source, entry.end()):
            depth += {b"{": 1, b"}": -1}.get(brace[0], 0)
            if not depth:
                found.append(b"{" + source[entry.end() : brace.end()])
                break
        if len(found) == _MOST_CHOICES:
            break
    return found


def _escaped(text: str) -> bytes:
    """Writes text as Unicode characters, with no fallback after them."""
    units = struct.iter_unpack("<h", text.encode("utf-16-le", "surrogatepass"))
    return b"".join(b"\\uc0\\u%d " % unit for (unit,) in units)


def _changed(effects: frozenset[bytes], word: bytes, number: int | None) -> frozenset[bytes]:
    """Returns the effects that are on after a control word."""
    if word == b"plain":
        return effects & {b"footnote"}
    if word == b"footnote" and effects & _HIDING:
        return frozenset({word})
    if word in (b"footnote", b"sub", b"nosupersub"):
        return effects - {b"super"}
    if word == b"fs":
        is_on = 0 < (number or 0) <= 2 * TINY_POINTS
    elif word in (b"v", b"deleted", b"super"):
        is_on = number != 0
    else:
        return effects
    return effects | {word} if is_on else effects - {word}
