"""Words the facts that a page declares about its subject and that its text lacks.

A product has its price, a business its hours, an event its date, a recipe its times and a job its
pay. Each is a typed value or a short name. One that contradicts the text is thereby one that the
text lacks, so the reader gets both.
"""

import re
from collections.abc import Iterable, Iterator
from datetime import date
from decimal import Decimal
from functools import cached_property
from itertools import groupby

from local_websearch_plugins.html.metadata import Metadata, kind_of
from local_websearch_plugins.html.schema import Thing, last_word, read_amount, short_name
from local_websearch_plugins.shared.dates import written_date

LABEL = "Declared by the page: "

_OPENING = 6_000
"""Characters. A value further down may be another product's, or beyond the first reply."""
_ADDRESS = re.compile(r"\]\([^()\s]*+\)")
_NUMBER = r"\d(?:[\d.,]|['\u202f\xa0 ](?=\d{3}\b))*+"
_SIGN = r"(?:[$€£¥₹₺₩₽₪฿₫円元]|\b(?:[A-Z]{3}|kr|zł|Kč|Ft|lei|TL|Rs|руб)\b\.?)"
_MONEY = re.compile(rf"(~~[^~]*+~~)|{_SIGN}[ *]*+({_NUMBER})|({_NUMBER})[ *]*+{_SIGN}")
_PLAIN_SIGNS = {"USD": "$", "EUR": "€", "GBP": "£", "INR": "₹", "TRY": "₺", "KRW": "₩"}
"""The currencies that a sign stands for if nothing else is said."""
_CURRENCY = re.compile(r"[A-Za-z]{3}|[$€£¥₹₺]")
_FORMER_PRICES = ("strikethroughprice", "listprice", "msrp", "srp", "regularprice")
_AVAILABILITY = {
    **dict.fromkeys(("instock", "onlineonly", "availablefororder"), "in stock"),
    **dict.fromkeys(("outofstock", "oos"), "out of stock"),
    **dict.fromkeys(("preorder", "presale"), "pre-order"),
    "backorder": "on back order",
    "discontinued": "discontinued",
    "instoreonly": "in stores only",
    "limitedavailability": "limited availability",
    "madetoorder": "made to order",
    "soldout": "sold out",
}
_STOCK_WORDS = re.compile(r"(?:not )?in stock|out of stock|sold out|unavailable|discontinued")
_CONDITIONS = {f"{word}condition": word for word in ("used", "refurbished", "damaged")}
_EVENT_STATES = {f"event{word}": word for word in ("cancelled", "postponed", "rescheduled")}
_DAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
_DAY_NAME = r"(?:Mo|Tu|We|Th|Fr|Sa|Su)(?:n|e|d|u|i|t)?(?:day|sday|nesday|rsday|urday)?"
_HOURS = re.compile(
    rf"(?:{_DAY_NAME}|\d\d?(?:[:.]\d\d){{0,2}}|[ap]m|closed|[-–,;: ])++", re.IGNORECASE
)
_CLOCK = re.compile(r"(?:^|[T ])(\d\d?:\d\d)(?::[\d.]+)?( ?[AaPp][Mm])?(Z|[-+]\d\d:?\d\d)?$")
_DURATION = re.compile(r"P(?:0Y)?(?:0M)?(?:(\d{1,3})D)?(?:T(?:(\d{1,4})H)?(?:(\d{1,5})M)?[\d.S]*)?")
_PHONE = re.compile(r"\+?[\d ().-]{6,24}")
_QUANTITY = re.compile(r"[\d¼-¾⅐-⅞]")
_PERIODS = ("hour", "day", "week", "month", "year")
_EMPLOYMENT = {"fulltime": "full-time", "parttime": "part-time", "contractor": "contract"} | {
    word: word for word in ("temporary", "intern", "volunteer")
}
_MOST_ITEMS = 40
"""Of ingredients or of opening times: more than a long recipe has."""
_INGREDIENT_WORDS = 12
"""With its quantity, as in "2 large onions, peeled and cut into thin half rings"."""


def declared_facts(metadata: Metadata, content: str) -> str:
    """Returns one line of the facts that `content` lacks, or nothing if it lacks none."""
    if (subject := metadata.subject) is None:
        return ""
    text = _Text(content)
    reader = _READERS[kind_of(subject)]
    facts = [*filter(None, reader(subject, text)), *filter(None, [_rating(subject, text)])]
    return LABEL + " · ".join(facts) if facts else ""


class _Text:
    """What the reader is given anyway."""

    def __init__(self, content: str) -> None:
        self._content = content
        self.opening = _ADDRESS.sub("]", content[:_OPENING])

    @cached_property
    def _words(self) -> str:
        return _folded(_ADDRESS.sub("]", self._content))

    @cached_property
    def prices(self) -> list[Decimal | None]:
        """The sums of money near the start that are not struck out."""
        found = (match[2] or match[3] for match in _MONEY.finditer(self.opening) if not match[1])
        return [read_amount(each.rstrip(".,")) for each in found]

    def has_price(self, amount: Decimal) -> bool:
        return amount in self.prices

    def has_number(self, amount: Decimal) -> bool:
        return amount in (read_amount(n.rstrip(".,")) for n in re.findall(_NUMBER, self.opening))

    def has(self, words: str) -> bool:
        return _folded(words) in self._words

    def lacking(self, label: str, value: str) -> str:
        """Returns the labelled value, unless it is empty or the text has it."""
        return f"{label} {value}".strip() if value and not self.has(value) else ""


def _folded(text: str) -> str:
    words = " ".join(re.findall(r"[^\W_]+", text.casefold()))
    return f" {words} "


def _product(product: Thing, text: _Text) -> Iterator[str]:
    offers = _offers(product)
    yield from _prices(offers, text)
    if not any(name.endswith("Application") for name in product.types):  # It is never sold out.
        yield _availability(offers, text)
    if len(conditions := {offer.term("itemcondition") for offer in offers}) == 1:
        yield text.lacking("condition", _CONDITIONS.get(conditions.pop(), ""))


def _offers(product: Thing) -> list[Thing]:
    """Lists a product's offers, or else those of its variants."""
    variants = product.things("hasvariant", "model")
    offers = product.things("offers") or [o for each in variants for o in each.things("offers")]
    return [each for offer in offers for each in offer.things("offers") or [offer]] or [product]


def _prices(offers: list[Thing], text: _Text) -> Iterator[str]:
    current: dict[str, set[Decimal]] = {}
    former: dict[str, set[Decimal]] = {}
    for offer in offers:
        own = [offer.amount(key) for key in ("price", "lowprice", "highprice")]
        for each in offer.things("pricespecification"):
            currency = _currency(each) or _currency(offer)
            given = [each.amount(key) for key in ("price", "minprice", "maxprice")]
            if each.term("pricetype") in _FORMER_PRICES:
                former.setdefault(currency, set()).update(filter(None, given))
            # Beside the offer's own price, others are for a unit, for members or for delivery.
            elif not any(own) and not each.has("validformembertier", "referencequantity"):
                current.setdefault(currency, set()).update(filter(None, given))
        # Shops write 0 for a price that they do not tell.
        current.setdefault(_currency(offer), set()).update(filter(None, own))
    currency, amounts = next(((c, a) for c, a in current.items() if a), ("", set()))
    if not amounts:
        return
    low, high = min(amounts), max(amounts)
    # If other sums come first, the reader cannot tell which is the product's.
    is_shown = text.has_price(high) and low in text.prices[:2]
    if not is_shown:
        yield f"price {_range(low, high)} {currency}".strip() + _first(offers, low, high)
    elif currency.isalpha() and _PLAIN_SIGNS.get(currency, currency) not in text.opening:
        yield "" if "$" not in text.opening else text.lacking("currency", currency)
    was = former.get(currency)
    if was and min(was) > low and not text.has_number(min(was)):
        yield f"was {_range(min(was), max(was))} {currency}".strip()


def _first(offers: list[Thing], low: Decimal, high: Decimal) -> str:
    """Words the price of the first offer, which a page opens with, if the range does not say it."""
    price = offers[0].amount("price")
    return f" ({_sum(price)} for the first offer)" if price and low < price < high else ""


def _currency(priced: Thing) -> str:
    given = priced.text("pricecurrency", "currency", "salarycurrency")
    sign = re.search("[$€£¥₹₺]", priced.text("price"))
    return given.upper() if _CURRENCY.fullmatch(given) else sign[0] if sign else ""


def _range(low: Decimal, high: Decimal) -> str:
    return _sum(low) if low == high else f"{_sum(low)}–{_sum(high)}"


def _sum(amount: Decimal) -> str:
    """Writes `34.5` as `34.50`. Dinars, and parts by the thousand, keep more."""
    plain = f"{amount.normalize():f}"
    decimals = len(plain.partition(".")[2])
    is_whole = "." not in f"{amount:f}"
    is_exact = decimals == 3 or amount < 1 < decimals  # Longer ones are what is left of a division.
    return plain if is_exact or is_whole else f"{amount:.2f}"


def _availability(offers: list[Thing], text: _Text) -> str:
    states = [state for offer in offers if (state := _AVAILABILITY.get(offer.term("availability")))]
    if not states:
        return ""
    state = "in stock" if "in stock" in states else states[0]
    if len(set(states)) > 1:
        return f"{state} ({states.count(state)} of {len(states)} offers)"
    return "" if set(_STOCK_WORDS.findall(text.opening.lower())) == {state} else state


def _rating(subject: Thing, text: _Text) -> str:
    for rating in subject.things("aggregaterating")[:1]:
        if not (value := rating.amount("ratingvalue")):
            continue
        figure = f"{round(value, 2).normalize():f}"
        best = rating.amount("bestrating") or Decimal(5)
        shown = rf"(?<![\d.]){re.escape(figure)}(?:\.?0)? ?(?:/|out of|of|stars?\b|★)"
        if value <= best and not re.search(shown, text.opening):
            count = rating.amount("ratingcount", "reviewcount")
            return f"rated {figure}/{best.normalize():f}" + (f" by {count:,.0f}" if count else "")
    return ""


def _business(business: Thing, text: _Text) -> Iterator[str]:
    hours = _opening_hours(business)
    times = {time.lstrip("0") for time in re.findall(r"\d\d?:\d\d", hours)}
    if hours and not (times and all(text.has(time) or text.has(f"0{time}") for time in times)):
        yield f"open {hours}"
    yield _place("address", business, text, named=False)
    phone = business.text("telephone")
    yield text.lacking("phone", phone if _PHONE.fullmatch(phone) else "")


def _opening_hours(business: Thing) -> str:
    spans = [each for each in business.texts("openinghours") if _HOURS.fullmatch(each[:200])]
    by_day: dict[int, list[str]] = {}
    for each in business.things("openinghoursspecification", "openinghours")[:_MOST_ITEMS]:
        opens, closes = _clock(each.text("opens")), _clock(each.text("closes"))
        names = each.texts("dayofweek") + [day.text("@id") for day in each.things("dayofweek")]
        days = {last_word(name)[:3].title() for name in names}
        # Hours with dates of their own are a season's or a holiday's.
        if opens and closes and not each.has("validfrom", "validthrough"):
            for day in days.intersection(_DAYS):
                span = "closed" if opens == closes == "00:00" else f"{opens}–{closes}"
                by_day.setdefault(_DAYS.index(day), []).append(span)
    if not by_day:
        return ", ".join(span[:200] for span in spans[: len(_DAYS) * 2] if re.search(r"\d", span))
    spans = []
    for times, alike in groupby(range(len(_DAYS)), by_day.get):
        first, *later = (_DAYS[day] for day in alike)
        if times:
            spans.append(f"{'–'.join([first, *later[-1:]])} {' and '.join(times)}")
    return ", ".join(spans)


def _clock(text: str) -> str:
    found = _CLOCK.search(text)
    return found[1] + (found[2] or "") if found else ""


def _place(label: str, place: Thing, text: _Text, *, named: bool = True) -> str:
    """Words a place's name and address, if the text lacks its name, street or town."""
    keys = ("streetaddress", "addresslocality", "addressregion", "postalcode", "addresscountry")
    parts = [place.name("name")] if named else []
    for address in place.things("address")[:1] or [place]:
        parts += map(address.name, keys)
    written = place.text("address")
    parts.append(short_name(written, _INGREDIENT_WORDS if _QUANTITY.search(written) else 6))
    parts = list(dict.fromkeys(filter(None, parts)))
    return "" if all(map(text.has, parts[: 2 + named])) else f"{label} {', '.join(parts)}"


def _event(event: Thing, text: _Text) -> Iterator[str]:
    yield text.lacking("", _EVENT_STATES.get(event.term("eventstatus"), ""))
    yield _moment("starts", event.text("startdate"), text)
    yield _moment("ends", event.text("enddate"), text)
    for place in event.things("location")[:2]:
        is_online = "VirtualLocation" in place.types
        yield text.lacking("", "online") if is_online else _place("at", place, text)
    yield text.lacking("at", "".join(map(short_name, event.texts("location")[:1])))
    offers = _offers(event)
    yield from _prices(offers, text)
    if all(offer.term("availability") in ("soldout", "outofstock") for offer in offers):
        yield text.lacking("", "sold out")


def _moment(label: str, written: str, text: _Text) -> str:
    if (day := written_date(written)) is None:
        return ""
    time = _CLOCK.search(written)
    clock = _clock(written).removeprefix("00:00")
    if any(map(text.has, _spellings(day))) and (not clock or text.has(clock)):
        return ""
    zone = (time[3] or "").replace("Z", "+00:00") if time and clock else ""
    return f"{label} {day} {clock}{zone}".strip()


def _spellings(day: date) -> Iterable[str]:
    for month in (f"{day:%B}", f"{day:%b}"):
        yield from (f"{day.day} {month} {day.year}", f"{month} {day.day} {day.year}")
    yield from (day.isoformat(), f"{day:%d %m %Y}")


def _recipe(recipe: Thing, text: _Text) -> Iterator[str]:
    for label in ("prep", "cook", "total"):
        if duration := _duration(recipe.text(f"{label}time")):
            figures = r"\D{1,12}".join(re.findall(r"\d+", duration))
            if not re.search(rf"(?i){label}\D{{0,20}}{figures}\b", text.opening):
                yield f"{label} {duration}"
    portions = [each for each in recipe.names("recipeyield") if _QUANTITY.search(each)]
    if portions and not any(text.has(each) for each in portions if not each.isdecimal()):
        said = rf"(?i)(?:serv|yield|makes|portion)\D{{0,12}}{re.escape(portions[0])}\b"
        yield "" if re.search(said, text.opening) else f"makes {max(portions, key=len)}"
    listed = recipe.texts("recipeingredient", "ingredients")
    lacking = [each for each in listed if not text.has(each)]
    typed = [
        short_name(each, _INGREDIENT_WORDS if _QUANTITY.search(each) else 6) for each in listed
    ]
    # A few differ from the text only in how they are spelt.
    if 4 * len(lacking) > len(listed) and (shown := list(filter(None, typed))[:_MOST_ITEMS]):
        more = f"; and {len(listed) - len(shown)} more" if len(shown) < len(listed) else ""
        yield f"ingredients: {'; '.join(shown)}{more}"


def _duration(written: str) -> str:
    """Words `PT1H30M` as `1 h 30 min`."""
    if not (found := _DURATION.fullmatch(written.upper())):
        return short_name(written, 4) if written[:1].isdecimal() else ""
    days, hours, minutes = (int(part or 0) for part in found.groups())
    hours, minutes = divmod((days * 24 + hours) * 60 + minutes, 60)
    return " ".join(f"{count} {unit}" for count, unit in ((hours, "h"), (minutes, "min")) if count)


def _job(job: Thing, text: _Text) -> Iterator[str]:
    for salary in job.things("basesalary")[:1] or [job]:
        pay = next(iter(salary.things("value")), salary)
        amounts = [a for key in ("minvalue", "maxvalue") if (a := pay.amount(key))]
        amounts = amounts or list(filter(None, [pay.amount("value", "basesalary")]))
        if not all(map(text.has_price, amounts)):
            period = pay.term("unittext") or salary.term("unittext")
            figure = f"{_range(min(amounts), max(amounts))} {_currency(salary) or _currency(job)}"
            yield f"pay {figure.strip()}" + (f" per {period}" if period in _PERIODS else "")
    yield text.lacking("", _EMPLOYMENT.get(job.term("employmenttype"), ""))
    yield text.lacking("employer", job.name("hiringorganization"))
    yield text.lacking("", "remote" if job.term("joblocationtype") == "telecommute" else "")
    yield from (_place("in", place, text, named=False) for place in job.things("joblocation")[:3])
    yield _moment("closes", job.text("validthrough")[:10], text)


_READERS = {
    "product": _product,
    "business": _business,
    "event": _event,
    "recipe": _recipe,
    "job": _job,
}
