"""Words the prices and the pay that a page declares and that its text lacks."""

import re
from collections.abc import Iterator
from decimal import Decimal

from local_websearch_plugins.html.schema import Thing, read_amounts, short_name, ungrouped
from local_websearch_plugins.html.shown import Text

_CURRENCY = re.compile(r"[A-Za-z]{3}|[$€£¥₹₺]")
_FORMER_PRICES = ("strikethroughprice", "listprice", "msrp", "srp", "regularprice")
_PERIODS = {
    **dict.fromkeys(("hour", "hourly", "hr", "h", "hur"), "hour"),
    **dict.fromkeys(("day", "daily"), "day"),
    **dict.fromkeys(("week", "weekly", "wk", "wee"), "week"),
    **dict.fromkeys(("month", "monthly", "mo", "mon"), "month"),
    **dict.fromkeys(("year", "yearly", "yr", "annum", "annual", "annually", "ann"), "year"),
}
_UNITS = _PERIODS | {"kgm": "kg", "grm": "g", "ltr": "l", "mlt": "ml", "mtr": "m", "mtk": "m²"}
"""By their names and their UN/CEFACT codes."""
_PIECES = ("", "c62", "h87", "ea", "each", "item", "piece", "unit")
_PER = re.compile(r"(?: ?/ ?| per | an? )([A-Za-z]{1,8})$")
_BILLING = re.compile(r"P\d{1,3}[DWMY]")
_MOST_UNITS = 3


def offers_of(product: Thing) -> list[Thing]:
    """Lists a product's offers, or else those of its variants."""
    variants = product.things("hasvariant", "model")
    offers = product.things("offers") or [o for each in variants for o in each.things("offers")]
    return [each for offer in offers for each in offer.things("offers") or [offer]] or [product]


def prices(offers: list[Thing], text: Text, *, may_be_free: bool = False) -> Iterator[str]:
    """Words the current and the former price, in the first currency that has one.

    Shops write 0 for a price that they do not tell. It counts beside others if `may_be_free`.
    """
    current: dict[tuple[str, str], set[Decimal]] = {}
    for offer in offers:
        for currency, unit, amounts in _current(offer):
            kept = amounts if may_be_free else filter(None, amounts)
            current.setdefault((currency, unit), set()).update(kept)
    if not (priced := [key for key, amounts in current.items() if any(amounts)]):
        return
    currency = priced[0][0]
    by_unit = {unit: current[each, unit] for each, unit in priced if each == currency}
    if not all(_is_shown(amounts, currency, unit, text) for unit, amounts in by_unit.items()):
        worded = [_worded(amounts, currency) + unit for unit, amounts in by_unit.items()]
        first = _first(offers, by_unit[""]) if list(by_unit) == [""] else ""
        yield f"price {', '.join(worded[:_MOST_UNITS])}{first}"
    elif currency.isalpha() and currency != "USD" and text.sums[0].sign == "$":
        yield text.lacking("currency", currency)
    was = {amount for offer in offers for amount in _former(offer, currency)}
    if was and min(was) > min(current[priced[0]]) and not text.has_sum(min(was)):
        yield f"was {_worded(was, currency)}"


def pay(job: Thing, text: Text) -> str:
    """Words a job's pay, with its period."""
    salary = next(iter(job.things("basesalary")), job)
    value = next(iter(salary.things("value")), salary)
    least, most = value.amount("minvalue"), value.amount("maxvalue")
    written = value.text("value", "basesalary")
    stated, per = _quoted(written)
    bounds = list(filter(None, (least, most)))
    amounts = set(bounds if len(bounds) == 2 else filter(None, stated)) or set(bounds)
    period = _PERIODS.get(value.term("unittext") or salary.term("unittext"))
    unit = f" per {period}" if period else per
    if unit == " per year":
        amounts = set(map(ungrouped, amounts))
    currency = _currency(salary) or _currency(job) or _sign(written)
    if all(text.has_price(amount, currency) for amount in amounts):
        return ""
    bound = "" if len(bounds) != 1 or any(stated) else "from " if least else "up to "
    return f"pay {bound}{_worded(amounts, currency)}{unit}"


def _current(offer: Thing) -> Iterator[tuple[str, str, list[Decimal]]]:
    """Yields an offer's prices, each after its currency and what it is for."""
    own, per = _amounts(offer, "price", "lowprice", "highprice")
    for each in offer.things("pricespecification"):
        if each.term("pricetype") in _FORMER_PRICES or each.has("validformembertier"):
            continue
        given, written_per = _amounts(each, "price", "minprice", "maxprice")
        if (unit := _unit(each)) is None:
            continue
        if not any(own):
            yield _currency(each) or _currency(offer), unit or written_per, given
        elif given == own:  # Others are for a part of it, or for delivery.
            per = per or unit
    yield _currency(offer), per, own


def _former(offer: Thing, currency: str) -> Iterator[Decimal]:
    for each in offer.things("pricespecification"):
        is_former = each.term("pricetype") in _FORMER_PRICES
        if is_former and (_currency(each) or _currency(offer)) == currency:
            yield from filter(None, _amounts(each, "price", "minprice", "maxprice")[0])


def _amounts(priced: Thing, *keys: str) -> tuple[list[Decimal], str]:
    quoted = [_quoted(priced.text(key)) for key in keys]
    return [amount for amounts, _ in quoted for amount in amounts], max(per for _, per in quoted)


def _quoted(written: str) -> tuple[list[Decimal], str]:
    """Reads an amount or a range, and the unit after it, as in `£9/mo`."""
    if not (per := _PER.search(written)):
        return read_amounts(written), ""
    unit = _UNITS.get(per[1].lower(), per[1].lower())
    return read_amounts(written[: per.start()]), "" if unit in _PIECES else f" per {unit}"


def _unit(price: Thing) -> str | None:
    """Words what a price is for, such as ` per month`. Returns None if that cannot be read."""
    quantity = next(iter(price.things("referencequantity")), price)
    name, code = quantity.text("unittext").lower(), quantity.term("unitcode")
    name = re.sub(r"^(?:per |/ ?)", "", name)
    count = quantity.amount("value") or Decimal(1)
    if name in _PIECES and code in _PIECES:
        if count != 1:
            return f" per {_sum(count)}"
        # Sites give here either how often a price is due, or for how long. For a month both agree.
        billing = price.text("billingduration")
        if billing == "P1M":
            return " per month"
        return f" (billing duration {billing})" if _BILLING.fullmatch(billing) else ""
    if not (unit := _UNITS.get(code) or _UNITS.get(name) or short_name(name, 2)):
        return None
    return f" per {unit}" if count == 1 else f" per {_sum(count)} {unit}"


def _is_shown(amounts: set[Decimal], currency: str, unit: str, text: Text) -> bool:
    # If other sums come first, the reader cannot tell which is the product's.
    first = (each for each in text.sums[:2] if each.is_price(min(amounts), currency))
    has_low = any(unit.removeprefix(" per ") in each.after.lower() for each in first)
    return has_low and text.has_price(max(amounts), currency)


def _first(offers: list[Thing], amounts: set[Decimal]) -> str:
    """Words the price of the first offer, which a page opens with, if the range does not say it."""
    price = offers[0].amount("price")
    is_within = price and min(amounts) < price < max(amounts)
    return f" ({_sum(price)} for the first offer)" if price and is_within else ""


def _currency(priced: Thing) -> str:
    given = priced.text("pricecurrency", "currency", "salarycurrency")
    return given.upper() if _CURRENCY.fullmatch(given) else _sign(priced.text("price"))


def _sign(written: str) -> str:
    found = re.search("[$€£¥₹₺]", written)
    return found[0] if found else ""


def _worded(amounts: set[Decimal], currency: str) -> str:
    low, high = min(amounts), max(amounts)
    figures = _sum(low) if low == high else f"{_sum(low)}–{_sum(high)}"
    return f"{figures} {currency}".strip()


def _sum(amount: Decimal) -> str:
    """Writes `34.5` as `34.50`. Dinars, and parts by the thousand, keep more."""
    if ungrouped(amount) != amount:  # `1.500` may be one and a half, or 1,500: it stays as written.
        return str(amount)
    plain = f"{amount.normalize():f}"
    decimals = len(plain.partition(".")[2])
    is_whole = "." not in f"{amount:f}"
    is_exact = decimals == 3 or amount < 1 < decimals  # Longer ones are what is left of a division.
    return plain if is_exact or is_whole else f"{amount:.2f}"
