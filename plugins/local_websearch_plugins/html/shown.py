"""Says whether a page's text already shows a value that the page declares."""

import re
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

from local_websearch_plugins.html.schema import read_amount

_OPENING = 6_000
"""Characters. A value further down may be another product's, or beyond the first reply."""
_ADDRESS = re.compile(r"\]\([^()\s]*+\)")
_NUMBER = r"\d(?:[\d.,]|['\u202f\xa0 ](?=\d{3}\b))*+"
_SIGN = r"(?:\b[A-Z]{1,2}\$|[$€£¥₹₺₩₽₪฿₫円元]|\b(?:[A-Z]{3}|kr|zł|Kč|Ft|lei|TL|Rs|руб)\b\.?)"
_STRUCK = re.compile(r"~~[^~]*+~~")
_CURRENCIES = {
    "$": "USD CAD AUD NZD SGD HKD TWD MXN ARS CLP COP",
    "US$": "USD", "C$": "CAD", "CA$": "CAD", "A$": "AUD", "AU$": "AUD", "NZ$": "NZD", "S$": "SGD",
    "HK$": "HKD", "NT$": "TWD", "MX$": "MXN", "R$": "BRL", "€": "EUR", "£": "GBP", "¥": "JPY CNY",
    "円": "JPY", "元": "CNY TWD", "₹": "INR", "Rs": "INR PKR LKR NPR", "₺": "TRY", "TL": "TRY",
    "₩": "KRW", "₽": "RUB", "руб": "RUB", "₪": "ILS", "฿": "THB", "₫": "VND", "zł": "PLN",
    "kr": "SEK NOK DKK ISK", "Kč": "CZK", "Ft": "HUF", "lei": "RON",
}  # fmt: skip
"""Those that each sign may stand for."""
_CODE = "|".join(_CURRENCIES["$"].split() + _CURRENCIES["¥"].split())
"""After a sum, one of these says which currency its sign stands for."""
_MONEY = re.compile(rf"({_SIGN})[ *]*+({_NUMBER})(?: ?({_CODE})\b)?|({_NUMBER})[ *]*+({_SIGN})")
_BEFORE_OTHER_SUM = re.compile(
    r"(?i)\b(?:over|above|under|sav(?:e|ings?)|spend|worth|was|rrp|msrp|deposit|minimum|ab|dès"
    r"|orders?|delivery|shipping|postage)(?: (?:of|from|is|up to|costs?))?[ :*]*+$"
)
_AFTER_OTHER_SUM = re.compile(
    r"(?i)[ *]*+(?:\+|(?:off|or more|and (?:over|up)|deposit|voucher|credit|delivery|shipping)\b)"
)
_CONTEXT = 24
"""Characters on either side of a sum, which say what it is for."""


class Sum(NamedTuple):
    """A sum of money in the text."""

    amount: Decimal | None
    sign: str
    before: str
    after: str

    def is_price(self, amount: Decimal, currency: str) -> bool:
        """Whether it is this much, and is no threshold, saving or charge for delivery."""
        return (
            self.amount == amount
            and currency in ("", self.sign, *_CURRENCIES.get(self.sign, "").split())
            and not _BEFORE_OTHER_SUM.search(self.before)
            and not _AFTER_OTHER_SUM.match(self.after)
        )


class Text:
    """What the reader is given anyway."""

    def __init__(self, content: str) -> None:
        self.content = content
        self.opening = _ADDRESS.sub("]", content[:_OPENING])

    @cached_property
    def _words(self) -> str:
        return _folded(_ADDRESS.sub("]", self.content))

    @cached_property
    def sums(self) -> list[Sum]:
        """The sums of money near the start that are not struck out."""
        return _sums(_STRUCK.sub("~", self.opening))

    def has_price(self, amount: Decimal, currency: str) -> bool:
        return any(each.is_price(amount, currency) for each in self.sums)

    def has_sum(self, amount: Decimal) -> bool:
        """Whether it has this much money near the start, struck out or not."""
        return any(each.amount == amount for each in _sums(self.opening))

    def has(self, words: str) -> bool:
        return _folded(words) in self._words

    def lacking(self, label: str, value: str) -> str:
        """Returns the labelled value, unless it is empty or the text has it."""
        return f"{label} {value}".strip() if value and not self.has(value) else ""


def _folded(text: str) -> str:
    words = " ".join(re.findall(r"[^\W_]+", text.casefold()))
    return f" {words} "


def _sums(text: str) -> list[Sum]:
    return [
        Sum(
            read_amount((found[2] or found[4]).rstrip(".,")),
            (found[3] or found[1] or found[5]).rstrip("."),
            text[max(0, found.start() - _CONTEXT) : found.start()],
            text[found.end() : found.end() + _CONTEXT],
        )
        for found in _MONEY.finditer(text)
    ]
