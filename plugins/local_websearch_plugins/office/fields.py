"""Reads the fields of Word's formats that store no result, but draw one from their instruction."""

import re

from local_websearch_plugins.shared import symbol_fonts

_SYMBOL = re.compile(r"\s*SYMBOL\s+(0x[\da-f]{1,4}|\d{1,5})\b", re.IGNORECASE)
_FONT = re.compile(r'\\f\s*(?:"([^"]*)"|(\S+))')
_RUBY = re.compile(
    r"\s*EQ\b.*?\\o\s*(?:\\a\w\s*)?\(\\s\s*\\up\s*\d+\((.*?)\)[,;](.*)\)\s*", re.DOTALL
)
_FRACTION = re.compile(r"\s*EQ\s*\\f\s*\(([^(),;]*)[,;]([^(),;]*)\)\s*", re.IGNORECASE)
_EQUATION = re.compile(r"\s*EQ\s(.*)", re.IGNORECASE | re.DOTALL)
_BUTTON = re.compile(r"\s*(?:MACRO|GOTO)BUTTON\s+\S+\s(.*)", re.IGNORECASE | re.DOTALL)
_LONGEST = 1000
"""Word allows an instruction's text 255 characters."""


def drawn_result(instruction: str) -> str | None:
    """Returns what a field shows, or None for one that stores its result or shows nothing."""
    instruction = instruction[:_LONGEST]
    if symbol := _SYMBOL.match(instruction):
        code = int(symbol[1], 16 if symbol[1][:2].lower() == "0x" else 10)
        font = _FONT.search(instruction)
        return symbol_fonts.sign(code, (font[1] or font[2] or "") if font else "")
    if ruby := _RUBY.fullmatch(instruction):
        return with_reading(ruby[2], ruby[1])
    if fraction := _FRACTION.fullmatch(instruction):
        return f"({fraction[1].strip()})/({fraction[2].strip()})"
    other = _EQUATION.match(instruction) or _BUTTON.match(instruction)
    return other[1].strip() if other else None


def with_reading(text: str, reading: str) -> str:
    """Writes ruby: a text with its pronunciation above it."""
    return f"{text}({reading})" if reading else text
