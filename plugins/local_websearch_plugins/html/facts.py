"""Words the facts that a page declares about its subject and that its text lacks.

A product has its price, a business its hours, an event its date, a recipe its times and a job its
pay. Each is a typed value or a short name. One that contradicts the text is thereby one that the
text lacks, so the reader gets both. A state such as "cancelled" or "remote" is always given: the
word may be in the text for another reason, as in "refunded if cancelled".
"""

import re
from collections.abc import Iterable, Iterator
from datetime import date
from decimal import Decimal

from local_websearch_plugins.html.hours import CLOCK, clock_time, opening_hours
from local_websearch_plugins.html.metadata import Metadata
from local_websearch_plugins.html.prices import offers_of, pay, prices
from local_websearch_plugins.html.schema import Thing, short_name
from local_websearch_plugins.html.shown import Text
from local_websearch_plugins.html.subject import kind_of
from local_websearch_plugins.shared.dates import written_date

LABEL = "Declared by the page: "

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
_STOCK_WORDS = re.compile(
    r"(?:\b(?:not|if|when|once|back|longer)\b[\w ']{0,12} )?in stock"
    r"|out of stock|sold out|unavailable|discontinued"
)
_CONDITIONS = {f"{word}condition": word for word in ("used", "refurbished", "damaged")}
_EVENT_STATES = {f"event{word}": word for word in ("cancelled", "postponed", "rescheduled")}
_FIGURE = r"(\d{1,7}(?:\.\d{1,9})?)"
_DURATION = re.compile(
    rf"P(?:0Y)?(?:0M)?(?:{_FIGURE}D)?(?:T(?:{_FIGURE}H)?(?:{_FIGURE}M)?(?:{_FIGURE}S)?)?"
)
_PHONE = re.compile(r"\+?[\d ().-]{6,24}")
_QUANTITY = re.compile(r"[\d¼-¾⅐-⅞]")
_EMPLOYMENT = {"fulltime": "full-time", "parttime": "part-time", "contractor": "contract"} | {
    word: word for word in ("temporary", "intern", "volunteer")
}
_MOST_ITEMS = 40
"""Of ingredients: more than a long recipe has."""
_MOST_NAMESAKES = 4
_INGREDIENT_WORDS = 12
"""With its quantity, as in "2 large onions, peeled and cut into thin half rings"."""


def declared_facts(metadata: Metadata, content: str) -> str:
    """Returns one line of the facts that `content` lacks, or nothing if it lacks none."""
    subjects = metadata.subjects
    if not subjects:
        return ""
    text = Text(content)
    if len(subjects) == 1:
        facts = _facts(subjects[0], text)
        return facts and LABEL + facts
    listed = subjects[:_MOST_NAMESAKES]
    if not any(_facts(each, text) for each in listed):
        return ""
    # Each is given whole, or the reader could not tell which one a fact belongs to.
    whole = [_facts(each, Text("")) for each in listed]
    names = [each.name("name") for each in listed]
    is_one_name = len({name.casefold() for name in names}) == 1
    if not is_one_name:  # A front page may declare "Rosa York" and "Rosa Leeds".
        whole = [" · ".join(filter(None, pair)) for pair in zip(names, whole, strict=True)]
    numbered = "; ".join(f"({n}) {facts}" for n, facts in enumerate(filter(None, whole), 1))
    more = "; and others" if len(listed) < len(subjects) else ""
    return f"{LABEL}several{' of this name' if is_one_name else ''}: {numbered}{more}"


def _facts(subject: Thing, text: Text) -> str:
    facts = (*_READERS[kind_of(subject)](subject, text), _rating(subject, text))
    return " · ".join(filter(None, facts))


def _product(product: Thing, text: Text) -> Iterator[str]:
    offers = offers_of(product)
    is_software = any(name.endswith("Application") for name in product.types)
    yield from prices(offers, text, may_be_free=is_software)
    if not is_software:  # It is never sold out.
        yield _availability(offers, text)
    if len(conditions := {offer.term("itemcondition") for offer in offers}) == 1:
        condition = _CONDITIONS.get(conditions.pop(), "")
        yield condition and f"condition {condition}"


def _availability(offers: list[Thing], text: Text) -> str:
    states = [state for offer in offers if (state := _AVAILABILITY.get(offer.term("availability")))]
    if not states:
        return ""
    state = "in stock" if "in stock" in states else states[0]
    if len(set(states)) > 1:
        return f"{state} ({states.count(state)} of {len(states)} offers)"
    is_shown = set(_STOCK_WORDS.findall(text.opening.lower())) == {"in stock"} == {state}
    return "" if is_shown else state


def _rating(subject: Thing, text: Text) -> str:
    for rating in subject.things("aggregaterating")[:1]:
        if not (value := rating.amount("ratingvalue")):
            continue
        figure = f"{round(value, 2).normalize():f}"
        best = rating.amount("bestrating") or Decimal(5)
        shown = rf"(?<![\d.]){re.escape(figure)}(?:\.?0)? ?(?:/|out of|of|stars?\b|★)"
        if value <= best and not re.search(shown, text.opening):
            count = rating.count("ratingcount", "reviewcount")
            return f"rated {figure}/{best.normalize():f}" + (f" by {count:,}" if count else "")
    return ""


def _business(business: Thing, text: Text) -> Iterator[str]:
    yield opening_hours(business, text)
    yield _place("address", business, text, named=False)
    phone = business.text("telephone")
    yield text.lacking("phone", phone if _PHONE.fullmatch(phone) else "")


def _place(label: str, place: Thing, text: Text, *, named: bool = True) -> str:
    """Words a place's name and address, if the text lacks its name, street or town."""
    keys = ("streetaddress", "addresslocality", "addressregion", "postalcode", "addresscountry")
    parts = [place.name("name")] if named else []
    for address in place.things("address")[:1] or [place]:
        parts += map(address.name, keys)
    written = place.text("address")
    parts.append(short_name(written, _INGREDIENT_WORDS if _QUANTITY.search(written) else 6))
    parts = list(dict.fromkeys(filter(None, parts)))
    return "" if all(map(text.has, parts[: 2 + named])) else f"{label} {', '.join(parts)}"


def _event(event: Thing, text: Text) -> Iterator[str]:
    yield _EVENT_STATES.get(event.term("eventstatus"), "")
    yield _moment("starts", event.text("startdate"), text)
    yield _moment("ends", event.text("enddate"), text)
    for place in event.things("location")[:2]:
        is_online = "VirtualLocation" in place.types
        yield "online" if is_online else _place("at", place, text)
    yield text.lacking("at", "".join(map(short_name, event.texts("location")[:1])))
    offers = offers_of(event)
    yield from prices(offers, text, may_be_free=True)
    if all(offer.term("availability") in ("soldout", "outofstock") for offer in offers):
        yield "sold out"


def _moment(label: str, written: str, text: Text) -> str:
    if (day := written_date(written)) is None:
        return ""
    time = CLOCK.search(written)
    clock = clock_time(written).removeprefix("00:00")
    if any(map(text.has, _spellings(day))) and (not clock or text.has(clock)):
        return ""
    zone = (time[3] or "").replace("Z", "+00:00") if time and clock else ""
    return f"{label} {day} {clock}{zone}".strip()


def _spellings(day: date) -> Iterable[str]:
    for month in (f"{day:%B}", f"{day:%b}"):
        yield from (f"{day.day} {month} {day.year}", f"{month} {day.day} {day.year}")
    yield from (day.isoformat(), f"{day:%d %m %Y}")


def _recipe(recipe: Thing, text: Text) -> Iterator[str]:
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
    if not (found := _DURATION.fullmatch(written.upper().replace(",", "."))):
        return short_name(written, 4) if written[:1].isdecimal() else ""
    days, hours, minutes, seconds = (Decimal(part or 0) for part in found.groups())
    total = round(((days * 24 + hours) * 60 + minutes) * 60 + seconds)
    parts = zip((total // 3600, total // 60 % 60, total % 60), ("h", "min", "s"), strict=True)
    return " ".join(f"{count} {unit}" for count, unit in parts if count)


def _job(job: Thing, text: Text) -> Iterator[str]:
    yield pay(job, text)
    kinds = (re.sub(r"[\W_]", "", each).lower() for each in job.texts("employmenttype"))
    yield " or ".join(dict.fromkeys(filter(None, map(_EMPLOYMENT.get, kinds))))
    yield text.lacking("employer", job.name("hiringorganization"))
    yield "remote" if job.term("joblocationtype") == "telecommute" else ""
    yield from (_place("in", place, text, named=False) for place in job.things("joblocation")[:3])
    yield _moment("closes", job.text("validthrough")[:10], text)


_READERS = {
    "product": _product,
    "business": _business,
    "event": _event,
    "recipe": _recipe,
    "job": _job,
}
