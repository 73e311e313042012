"""Reads text that is set in Symbol or Wingdings, where `m` shows as μ and `ü` as a tick.

Such a font puts its own signs at the codes of Latin letters. Files give those codes either as
they are, or moved up into Unicode's private area.
"""

import re
from functools import lru_cache

UNKNOWN = "\ufffd"
"""Stands for a sign that is not in these tables."""
PRIVATE = re.compile("[\uf020-\uf0ff]")


def _signs(rows: dict[int, str]) -> dict[int, str]:
    """Makes a table for `str.translate` of rows of signs, each under its first code."""
    known = {code: sign for first, row in rows.items() for code, sign in enumerate(row, first)}
    known[0x20] = " "
    table = {
        base + code: known.get(code, UNKNOWN) for code in range(0x20, 0x100) for base in (0, 0xF000)
    }
    # Typed on Windows, these codes become the characters that its Western code page has there.
    typed = ((bytes([code]).decode("cp1252", "ignore"), code) for code in range(0x80, 0xA0))
    return table | {ord(character): table[code] for character, code in typed if character}


_FONTS = {
    "symbol": _signs(
        {
            0x21: "!∀#∃%&∋()∗+,−./0123456789:;<=>?",
            0x40: "≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_",
            0x60: "‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼",
            0xA0: "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵",
            0xC0: "ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓",
            0xE0: "◊⟨®©™∑⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪",
            0xF1: "⟩∫⌠⎮⌡⎞⎟⎠⎤⎥⎦⎫⎬⎭",
        }
    ),
    "wingdings": _signs(
        {
            0x21: "✏✂✁",
            0x28: "☎✆✉✉",
            0x36: "⌛⌨",
            0x3F: "✍✍✌👌👍👎☜☞☝☟✋☺😐☹",
            0x4E: "☠⚐",
            0x51: "✈☼💧❄",
            0x6C: "●❍■□◻❑❒⬧⧫◆❖⬥⌧",
            0x80: "⓪①②③④⑤⑥⑦⑧⑨⑩⓿❶❷❸❹❺❻❼❽❾❿",
            0x9E: "·•▪○○○◉◎○▪☐",
            0xAA: "✦★✶✴✹✵",
            0xD8: "➢",
            0xDF: "←→↑↓↖↗↙↘←➔↑↓↖↗↙↘⇦⇨⇧⇩⬄⇳",
            0xFB: "✗✓☒☑",
        }
    ),
    "wingdings2": _signs({0x2A: "☐", 0x4F: "✗✓☒☑☒☒", 0x97: "•●", 0xA1: "▪■☐"}),
    "wingdings3": _signs({0x21: "←→↑↓", 0x70: "▲▼△▽◀▶◁▷", 0x7D: "▶"}),
    "webdings": _signs({0x33: "◀▶▲▼", 0x61: "✓", 0x63: "☐", 0x67: "■", 0x6E: "●", 0x72: "✗"}),
}
_NAME = re.compile(r"(symbol|wingdings[23]?|webdings)(?:mt)?(?:regular)?")


def is_symbol_font(font: str) -> bool:
    return _table(font) is not None


def decoded(text: str, font: str) -> str:
    """Returns what a text shows in this font. In any other font it is returned as it is."""
    table = _table(font)
    return text.translate(table) if table else text


def sign(code: int, font: str) -> str:
    """Returns the character that a file names by its code in a font, or `UNKNOWN`."""
    shown = decoded(chr(code), font)
    return shown if shown.isprintable() else UNKNOWN


def decoded_private(text: str, font: str) -> str:
    """Decodes only the characters in the private area, where the rest are already Unicode."""
    return PRIVATE.sub(lambda found: decoded(found[0], font), text)


@lru_cache(maxsize=256)
def _table(font: str) -> dict[int, str] | None:
    name = _NAME.fullmatch(re.sub(r"[\s'\"-]", "", font.lower()))
    return _FONTS[name[1]] if name else None
