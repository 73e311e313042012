"""Finds the thing that a page is about, among all that it declares."""

import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import islice

from selectolax.lexbor import LexborNode

from local_websearch_plugins.html.nodes import Elements, ancestors, class_of, enclosing
from local_websearch_plugins.html.schema import Thing, last_word, microdata, property_value
from local_websearch_plugins.shared.dates import written_date
from local_websearch_plugins.shared.urls import split

_KINDS = re.compile(
    r"(?P<recipe>Recipe)|(?P<job>JobPosting)|(?P<event>\w*Event|Festival|Hackathon)"
    r"|(?P<product>\w*Product(?:Group|Model)?|Book|Car|Vehicle|Course|VideoGame|\w+Application)"
    r"|(?P<business>\w*(?:Business|Store|Shop|Restaurant|Clinic|Salon|Agency|Station|Dealer|Center)"
    r"|Bakery|BarOrPub|Brewery|Winery|FoodEstablishment|Hotel|Hostel|Motel|Resort|Campground|Museum"
    r"|Library|Dentist|Physician|Pharmacy|Hospital|Attorney|AutoRepair|Plumber|Electrician|Place"
    r"|(?:Legal|Professional|Financial)Service|TouristAttraction|ExerciseGym|HealthClub|Zoo)"
)
"""The types that have facts to give, by kind. Of several things, the kind named first wins."""
_OFFER_TAGS = {
    "price": ("sale_price:amount", "price:amount"),
    "priceCurrency": ("sale_price:currency", "price:currency"),
    "availability": ("availability",),
    "was": ("original_price:amount", "price:standard_amount", "price:amount"),
}
"""Open Graph's names for the parts of an offer, after `product:` or `og:`."""
_ABOUT_OWNER = re.compile(r"^/?(?:index\.\w+)?$|/(?:contact|kontakt|about|hours|visit)[^/]*/?$")
_WORD = re.compile(r"[^\W_]+")
_OF_OTHERS = re.compile(
    r"(?i)(?<![a-z])(?:related|recommend|up-?sell|cross-?sell|similar|also-|recently|accessories)"
)
_TITLE_PARTS = re.compile(r" (?:[-|–—·•»]|::|on|at) |｜")
_DETAILS = re.compile(r" [-|–—] |[,(:|]| (?:for|with|by|in|für|mit|pour|avec|para|con) ")
"""What follows these describes a thing further, as in "Oak shelf, white"."""
_MEASURE = re.compile(r"\b\d[\d.,x]*+ ?(?:[cm]?m|[km]?g|m?l|[gt]b|oz|lbs?|inch|ft|w|pack|pcs)\b")
_CLOCK = re.compile(r"[T ](\d\d:\d\d)")
_LONGEST_NAME = 300
_MOST_COPIES = 100
"""Of things with one name, which are compared in pairs."""
_REACH = 12
"""How many elements may lie between an item and the box that says what it is there for."""
_SAME, _FULLER, _SHORTER = 3, 2, 1
"""How a name matches the page's, best first."""


def kind_of(thing: Thing) -> str:
    """Says whether a thing is a `product`, `business`, `event`, `recipe` or `job`, if any."""
    if found := next(filter(None, map(_KINDS.fullmatch, thing.types)), None):
        return found.lastgroup or ""
    # There are hundreds of types of business.
    return "business" if thing.has("openinghours", "openinghoursspecification") else ""


def find_subjects(
    elements: Elements, meta: dict[str, str], things: list[Thing], title: str, url: str
) -> list[Thing]:
    """Finds the thing that the page is about, and not one of the products beside it.

    There are several if they share its name, as the dates of a tour or a shop's branches do.
    """
    offered = (item for thing in things for item in _offered(thing))
    items = (
        _with_link(item, scope)
        for scope, item in microdata(elements, _KINDS)
        if not _is_beside(scope, elements)
    )
    declared = [thing for thing in (*things, *offered, *items) if kind_of(thing)]
    tagged = _tagged_product(elements, meta)
    if not declared:
        return [tagged] if tagged else []
    page = _Page(elements, meta, title, url)
    for kind in _KINDS.groupindex:
        alike = [thing for thing in declared if kind_of(thing) == kind]
        if kind == "business":  # A site declares its owner on every page.
            own = [] if _is_article(things) else _own_businesses(alike, page)
        else:
            own = _own(alike, page, kind, tagged)
        if own and len({_name(thing) for thing in alike} - {""}) <= 1:
            own += (thing for thing in alike if not _name(thing))
        if kind == "product" and tagged:
            own.append(tagged)
        if own:
            return [_merged(copies) for copies in _told_apart(own)]
    return []


class _Page:
    """The names and addresses by which a page's subject is known."""

    def __init__(self, elements: Elements, meta: dict[str, str], title: str, url: str) -> None:
        heading = "".join(h1.text(separator=" ") for h1 in elements.tagged("h1")[:1])
        parts = _TITLE_PARTS.split(title)
        self._names = [
            " ".join(name.casefold().split())[:_LONGEST_NAME] for name in (heading, title, parts[0])
        ]
        # As in "Save 20% on Oak shelf | Acme". The last part is the site's name.
        self._inner_parts = list(filter(None, map(_words, parts[1:-1])))
        self._url = url
        self._address = split(url)
        paths = (self._address.path, split(meta.get("og:url", url), url).path)
        self._steps = {last_word(step) for path in paths for step in path.split("/")}
        self.says_product = _says_product(meta)
        self.is_about_owner = bool(_ABOUT_OWNER.search(self._address.path))

    def overlap(self, thing: Thing) -> float:
        """Scores from 0 to 1 how much of a thing's name heads the page."""
        name = _words(_name(thing))
        titles = map(_words, self._names[:2])
        return max(2 * len(name & words) / (len(name) + len(words) or 1) for words in titles)

    def match(self, thing: Thing) -> int:
        """Ranks a thing's name as the page's own, or gives 0 if it is another's."""
        name = _name(thing)
        least = _SHORTER if _words(name) in self._inner_parts else 0
        return max(least, *(_match(name, each) for each in self._names))

    def is_address_of(self, thing: Thing) -> bool:
        path, query = self._address.path.rstrip("/"), self._address.query
        links = (split(link, self._url) for link in _links(thing))
        return any((link.path.rstrip("/"), link.query or query) == (path, query) for link in links)

    def is_left_for(self, thing: Thing) -> bool:
        """Whether a thing has a page of its own elsewhere. A shop has many paths to one page."""
        ends = {last_word(split(link, self._url).path) for link in _links(thing)} - {""}
        return bool(ends) and ends.isdisjoint(self._steps)


def _name(thing: Thing) -> str:
    return thing.text("name", "title").casefold()[:_LONGEST_NAME]


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))


def _links(thing: Thing) -> list[str]:
    return [link for link in thing.texts("url") if not link.startswith("#")]


def _match(name: str, heading: str) -> int:
    """Ranks a name against a heading. Either may add a maker, a size or details to the other.

    A word at the end makes another thing of it, as in "Oak shelf bracket" or "Phone 15 Pro".
    """
    words, headed = _words(name), _words(heading)
    if words and words == headed:
        return _SAME
    if not (last := _last_of_name(name)) or last != _last_of_name(heading):
        return 0
    return _FULLER if words > headed else _SHORTER if words < headed else 0


def _last_of_name(name: str) -> list[str]:
    return _WORD.findall(_DETAILS.split(_MEASURE.sub("", name))[0])[-1:]


def _own(alike: list[Thing], page: _Page, kind: str, tagged: Thing | None) -> list[Thing]:
    """Picks the declarations of the page's own product, event, recipe or job."""
    near = [t for t in alike if page.match(t) == _SAME or not page.is_left_for(t)]
    ranks = [(page.is_address_of(thing), page.match(thing)) for thing in near]
    is_here, match = top = max(ranks, default=(False, 0))
    best = [thing for thing, rank in zip(near, ranks, strict=True) if rank == top]
    if is_here or match:
        # Of two that fit equally well, either may be the page's.
        return best if match == _SAME or len(set(map(_name, best))) == 1 else []
    if len({_name(thing) for thing in alike} - {""}) > 1:
        return []
    if kind == "product":
        # Under another name, only the price in the page's own tags shows that it is the same.
        is_same = tagged and not _prices(tagged).isdisjoint(p for t in near for p in _prices(t))
        return near if is_same or (page.says_product and not any(map(_name, alike))) else []
    return [t for t in near if page.overlap(t)] or ([] if any(map(_name, alike)) else near)


def _own_businesses(alike: list[Thing], page: _Page) -> list[Thing]:
    scores = [page.overlap(t) + (page.is_about_owner or page.is_address_of(t)) for t in alike]
    top = max(scores, default=0)
    return [thing for thing, score in zip(alike, scores, strict=True) if score == top > 0.5]


def _is_beside(item: LexborNode, elements: Elements) -> bool:
    """Whether an element is in a box of related things, which does not hold the page's heading."""
    for box in (item, *islice(ancestors(item), _REACH)):
        if box.tag not in ("body", "html") and _OF_OTHERS.search(f"{class_of(box)} {box.id}"):
            around = (up for h1 in elements.tagged("h1")[:1] for up in ancestors(h1))
            return all(up.mem_id != box.mem_id for up in around)
    return False


def _with_link(item: Thing, scope: LexborNode) -> Thing:
    """Gives an item the address that its name links to, if it declares none."""
    name = None if item.has("url") else scope.css_first("[itemprop~=name]")
    # The first name may be that of its brand, or of a step of the breadcrumbs.
    if name is None or property_value(name).split() != item.text("name").split():
        return item
    link = name.css_first("a[href]") or enclosing(name, ("a",))
    return Thing({**item.data, "url": link.attrs.get("href")}, {}) if link else item


def _told_apart(things: list[Thing]) -> list[list[Thing]]:
    """Groups the declarations that are of one thing. One that fits several groups is left out."""
    marked = [(_marks(thing), thing) for thing in things[:_MOST_COPIES]]
    groups: list[list[int]] = []
    for at in sorted(range(len(marked)), key=lambda at: -sum(map(bool, marked[at][0]))):
        fitting = [g for g in groups if all(_agree(marked[at][0], marked[n][0]) for n in g)]
        if not fitting:
            groups.append([at])
        elif len(fitting) == 1:
            fitting[0].append(at)
    return [[marked[at][1] for at in group] for group in sorted(map(sorted, groups))]


def _marks(thing: Thing) -> list[set[str]]:
    """Lists what tells a thing from its namesakes: its name, time, place, address and phone."""
    if kind_of(thing) in ("product", "recipe"):
        return []
    start = thing.text("startdate")
    place = next(iter(thing.things("location", "joblocation")), None)
    holder = place or thing
    address = next(iter(holder.things("address")), holder)
    written = [holder.text("address"), *address.texts("streetaddress", "addresslocality")]
    marks = (
        _name(thing),
        str(written_date(start) or "").replace("-", ""),
        "".join(_CLOCK.findall(start)).replace(":", ""),
        place.text("name") if place else thing.text("location"),
        " ".join(written),
        re.sub(r"\D", "", thing.text("telephone"))[-7:],  # Less the prefixes, which vary.
    )
    return [_words(mark[:_LONGEST_NAME]) for mark in marks]


def _agree(marks: list[set[str]], others: list[set[str]]) -> bool:
    return all(one <= two or two <= one for one, two in zip(marks, others, strict=True))


def _offered(thing: Thing) -> Iterator[Thing]:
    """Yields the product of an offer that stands at the top level, with that offer as its own."""
    for item in thing.things("itemoffered")[:1]:
        yield Thing({"offers": thing.data, **item.data}, item.by_id)


def _is_article(things: list[Thing]) -> bool:
    return any(name.endswith(("Article", "Posting")) for thing in things for name in thing.types)


def _says_product(meta: dict[str, str]) -> bool:
    return meta.get("og:type", "").lower() in ("product", "og:product", "product.item")


def _merged(copies: list[Thing]) -> Thing:
    """Joins what a theme, its plugins and its meta tags each declare of one thing."""
    data: dict[str, object] = {}
    for thing in reversed(copies):
        data |= {key: thing.values(key) for key in thing.properties() if thing.has(key)}
    priced = (thing.values("offers") for thing in copies if any(map(_has_price, _sold(thing))))
    if offers := next(priced, None):
        data["offers"] = offers
    elif any(map(_has_price, _sold(Thing(data, copies[0].by_id)))):
        data.pop("offers", None)
    return Thing(data, copies[0].by_id)


def _sold(thing: Thing) -> list[Thing]:
    variants = thing.things("hasvariant", "model")
    return [offer for each in (thing, *variants) for offer in each.things("offers")]


def _prices(thing: Thing) -> set[Decimal]:
    return set(filter(None, (offer.amount("price", "lowprice") for offer in _sold(thing))))


def _has_price(offer: Thing) -> bool:
    return bool(offer.amount("price", "lowprice")) or offer.has("pricespecification", "offers")


def _tagged_product(elements: Elements, meta: dict[str, str]) -> Thing | None:
    """Makes a product of Open Graph's tags, or of the page's one `itemprop` price."""
    offer: dict[str, object] = {}
    for key, names in _OFFER_TAGS.items():
        given = (meta.get(f"{prefix}:{name}") for name in names for prefix in ("product", "og"))
        offer[key] = next(filter(None, given), None)
    if not offer["price"]:
        marked = elements.by_value("itemprop")
        if len({property_value(node) for node in marked.get("price", ())}) != 1:
            return None
        if any(map(_is_of_other_item, marked["price"])):
            return None
        if all(_is_beside(price, elements) for price in marked["price"][:_MOST_COPIES]):
            return None
        offer = {key: property_value(marked[key][0]) for key in _OFFER_TAGS if key in marked}
    former = {"priceType": "StrikethroughPrice", "price": offer.pop("was", None)}
    return Thing({"@type": "Product", "offers": {**offer, "priceSpecification": former}}, {})


def _is_of_other_item(price: LexborNode) -> bool:
    """Whether a price is inside an item, which is judged by its name."""
    types = (up.attrs.get("itemtype") or "" for up in ancestors(price))
    return any(_KINDS.fullmatch(last_word(name)) for name in types)
