"""What a page declares about itself. Nothing here is guessed from its prose."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from itertools import chain, islice

from selectolax.lexbor import LexborNode

from local_websearch_plugins.html.nodes import Elements, ancestors, class_of
from local_websearch_plugins.html.schema import (
    Thing,
    last_word,
    linked_data,
    microdata,
    property_value,
    short_name,
)
from local_websearch_plugins.shared.dates import written_date
from local_websearch_plugins.shared.urls import split

_PUBLISHED = (
    "article:published_time",
    "og:article:published_time",
    "datepublished",
    "citation_publication_date",
    "citation_date",
    "dcterms.issued",
    "dc.date.issued",
    "dcterms.created",
    "dc.date",
    "parsely-pub-date",
    "sailthru.date",
    "pubdate",
    "publishdate",
    "publish-date",
    "publish_date",
    "date",
)
_MODIFIED = ("article:modified_time", "og:updated_time", "datemodified", "dcterms.modified")
_AUTHOR = ("author", "article:author", "citation_author", "dc.creator", "parsely-author")
_SEPARATOR = re.compile(r" (?:[-|–—·•»/]|::) |｜")
_NOT_THE_PAGE = frozenset({"Comment", "Review", "Answer", "ImageObject", "WebSite", "Organization"})
_KINDS = re.compile(
    r"(?P<recipe>Recipe)|(?P<job>JobPosting)|(?P<event>\w*Event|Festival|Hackathon)"
    r"|(?P<product>\w*Product(?:Group|Model)?|Book|Car|Vehicle|Course|VideoGame|\w+Application)"
    r"|(?P<business>\w*(?:Business|Store|Shop|Restaurant|Clinic|Salon|Agency|Station|Dealer|Center)"
    r"|Bakery|BarOrPub|Brewery|Winery|FoodEstablishment|Hotel|Hostel|Motel|Resort|Campground|Museum"
    r"|Library|Dentist|Physician|Pharmacy|Hospital|Attorney|AutoRepair|Plumber|Electrician|Place"
    r"|(?:Legal|Professional|Financial)Service|TouristAttraction|ExerciseGym|HealthClub|Zoo)"
)
"""The types that have facts to give, by kind. Of several things, the kind named first wins."""
_PAGE_TYPES = (
    "LiveBlogPosting", "Product", "ProductGroup", "Event", "JobPosting", "Recipe", "QAPage",
    "DiscussionForumPosting", "NewsArticle", "TechArticle", "BlogPosting", "Article",
    "CollectionPage",
)  # fmt: skip
"""The schema.org types that say what a page is. Of several, the first here wins."""
_OFFER_TAGS = {
    "price": ("sale_price:amount", "price:amount"),
    "priceCurrency": ("sale_price:currency", "price:currency"),
    "availability": ("availability",),
    "was": ("original_price:amount", "price:standard_amount", "price:amount"),
}
"""Open Graph's names for the parts of an offer, after `product:` or `og:`."""
_THREAD_ITEMS = frozenset(
    f"{scheme}://schema.org/{name}"
    for scheme in ("http", "https")
    for name in ("QAPage", "DiscussionForumPosting")
)
_ABOUT_OWNER = re.compile(r"^/?(?:index\.\w+)?$|/(?:contact|kontakt|about|hours|visit)[^/]*/?$")
_WORD = re.compile(r"[^\W_]+")
_MOST_AUTHORS = 5
_LONGEST_TITLE = 300
"""More than the host shows, so that a site's name at the end can still be recognised."""


@dataclass(frozen=True, slots=True)
class Metadata:
    title: str
    published: date | None
    kinds: str
    """Its Open Graph and schema.org types, in lower case."""
    subject: Thing | None
    """The product, business, event, recipe or job that the page is about."""
    things: list[Thing]
    """All that its JSON-LD describes."""
    fields: dict[str, str]
    """Those of `Document.metadata` that it declares."""


def read_metadata(elements: Elements, url: str) -> Metadata:
    meta: dict[str, str] = {}
    for node in elements.tagged("meta"):
        attributes = node.attributes
        name = attributes.get("property") or attributes.get("name") or attributes.get("itemprop")
        if name and (content := attributes.get("content")):
            meta.setdefault(name.lower(), content)
    things = linked_data(elements)
    dates = map(written_date, _declared_dates(elements, meta, things))
    title = _title(elements, meta)
    subject = _subject(elements, meta, things, title, url)
    return Metadata(
        title=title,
        published=next(filter(None, dates), None),
        kinds=" ".join([meta.get("og:type", ""), *(n for t in things for n in t.types)]).lower(),
        subject=subject,
        things=things,
        fields=_fields(meta, things, _page_type(elements, meta, things, subject)),
    )


def kind_of(thing: Thing) -> str:
    """Says whether a thing is a `product`, `business`, `event`, `recipe` or `job`, if any."""
    if found := next(filter(None, map(_KINDS.fullmatch, thing.types)), None):
        return found.lastgroup or ""
    # There are hundreds of types of business.
    return "business" if thing.has("openinghours", "openinghoursspecification") else ""


def _subject(
    elements: Elements, meta: dict[str, str], things: list[Thing], title: str, url: str
) -> Thing | None:
    """Finds the thing that the page is about, and not one of the products beside it."""
    offered = (item for thing in things for item in _offered(thing))
    declared = [t for t in (*things, *offered, *microdata(elements, _KINDS)) if kind_of(t)]
    tagged = _tagged_product(elements, meta)
    if not declared:
        return tagged
    heading = _tidy("".join(h1.text() for h1 in elements.tagged("h1")[:1]))
    for kind in _KINDS.groupindex:
        alike = [thing for thing in declared if kind_of(thing) == kind]
        scores = [_likeness(thing, title, heading, url) for thing in alike]
        is_alone = len({thing.text("name", "title") for thing in alike} - {""}) <= 1
        if kind == "business":  # A site declares its owner on every page.
            is_found = max(scores, default=0) > 0.5 and not _is_article(things)
        elif is_alone and alike and (kind != "product" or _says_product(meta)):
            is_found = max(scores) > 0 or not alike[0].has("name", "title") or kind == "product"
        else:
            is_found = max(scores, default=0) > (0.3 if is_alone else 0.6)
        if is_found:
            best = [t for t, score in zip(alike, scores, strict=True) if score == max(scores)]
            nameless = [t for t in alike if is_alone and not t.has("name", "title")]
            return _merged([*best, *nameless, *([tagged] if tagged and kind == "product" else [])])
        if kind == "product" and tagged:
            return tagged
    return None


def _offered(thing: Thing) -> Iterator[Thing]:
    """Yields the product of an offer that stands at the top level, with that offer as its own."""
    for item in thing.things("itemoffered")[:1]:
        yield Thing({"offers": thing.data, **item.data}, item.by_id)


def _is_article(things: list[Thing]) -> bool:
    return any(name.endswith(("Article", "Posting")) for thing in things for name in thing.types)


def _says_product(meta: dict[str, str]) -> bool:
    return meta.get("og:type", "").lower() in ("product", "og:product", "product.item")


def _likeness(thing: Thing, title: str, heading: str, url: str) -> float:
    """Scores a thing from 0 to 2: by how much of its name heads the page, and by its address."""
    name = set(_WORD.findall(thing.text("name", "title").casefold()))
    titles = [set(_WORD.findall(text.casefold())) for text in (title, heading)]
    shared = max(2 * len(name & words) / (len(name) + len(words) or 1) for words in titles)
    own = split(url)
    links = (split(link, url) for link in thing.texts("url") if not link.startswith("#"))
    is_here = any(
        (link.path.rstrip("/"), link.query or own.query) == (own.path.rstrip("/"), own.query)
        for link in links
    )
    is_about_owner = kind_of(thing) == "business" and bool(_ABOUT_OWNER.search(own.path))
    return shared + (is_here or is_about_owner)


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
        offer = {key: property_value(marked[key][0]) for key in _OFFER_TAGS if key in marked}
    former = {"priceType": "StrikethroughPrice", "price": offer.pop("was", None)}
    return Thing({"@type": "Product", "offers": {**offer, "priceSpecification": former}}, {})


def _is_of_other_item(price: LexborNode) -> bool:
    """Whether a price is inside an item, which `_subject` judges by its name."""
    types = (up.attrs.get("itemtype") or "" for up in ancestors(price))
    return any(_KINDS.fullmatch(last_word(name)) for name in types)


def _page_type(
    elements: Elements, meta: dict[str, str], things: list[Thing], subject: Thing | None
) -> str:
    declared = {name for thing in (*things, *filter(None, [subject])) for name in thing.types}
    declared.update(map(last_word, elements.by_value("itemtype").keys() & _THREAD_ITEMS))
    if subject and kind_of(subject) == "event":
        declared.add("Event")
    if "product" in meta.get("og:type", "").lower():
        declared.add("Product")
    elif not declared.intersection(_PAGE_TYPES) and any(elements.having("itemprop", "price")):
        return "Product"
    own = subject.types[:1] if subject else ["Article"] if meta.get("og:type") == "article" else []
    return next((name for name in _PAGE_TYPES if name in declared), "".join(own)[:40])


def _fields(meta: dict[str, str], things: list[Thing], page_type: str) -> dict[str, str]:
    own = [thing for thing in things if _NOT_THE_PAGE.isdisjoint(thing.types)]
    sites = (thing.name("name") for thing in things if "WebSite" in thing.types)
    authors = (", ".join(thing.names("author")[:_MOST_AUTHORS]) for thing in own)
    modified = (*map(meta.get, _MODIFIED), *(thing.text("datemodified") for thing in own))
    found = {
        "type": page_type,
        "author": next(filter(None, authors), "") or _first_name(meta, _AUTHOR),
        "site": _first_name(meta, ("og:site_name",)) or next(filter(None, sites), ""),
        "description": _tidy(meta.get("description") or meta.get("og:description", "")),
        "modified": str(next(filter(None, map(written_date, modified)), "")),
    }
    return {key: value for key, value in found.items() if value}


def _first_name(meta: dict[str, str], tags: tuple[str, ...]) -> str:
    return next(filter(None, (short_name(_tidy(meta.get(tag, ""))) for tag in tags)), "")


def _tidy(text: str) -> str:
    return " ".join(text[: 10 * _LONGEST_TITLE].split())[:_LONGEST_TITLE]


def _title(elements: Elements, meta: dict[str, str]) -> str:
    """The declared title, less the site's name where the page shows which part that is."""
    titles = elements.tagged("title")
    tag = next((t for t in titles if t.parent and t.parent.tag in ("head", "body")), None)
    tab = _tidy(tag.text() if tag else "")
    social = _tidy(meta.get("og:title") or meta.get("twitter:title", ""))
    site = _tidy(meta.get("og:site_name", "")).casefold()
    title = social if social and (social.casefold() != site or not tab) else tab
    if not _SEPARATOR.search(title):
        return title
    heading = _tidy("".join(h1.text() for h1 in elements.tagged("h1")[:1])).rstrip("¶# ").casefold()
    for separator in reversed(list(_SEPARATOR.finditer(title))):
        before, after = title[: separator.start()], title[separator.end() :]
        if after.casefold() == site or (before.casefold() == heading and heading != site):
            return before
        if before.casefold() == site:
            return after
    return title


def _declared_dates(
    elements: Elements, meta: dict[str, str], things: list[Thing]
) -> Iterator[object]:
    yield meta.get(_PUBLISHED[0])
    yield from (t.text("datepublished") for t in things if _NOT_THE_PAGE.isdisjoint(t.types))
    yield from (meta.get(name) for name in _PUBLISHED[1:])
    times = (time for time in elements.tagged("time") if _is_publication(time))
    for marked in islice(chain(elements.having("itemprop", "datepublished"), times), 1):
        yield marked.attrs.get("datetime") or marked.attrs.get("content") or marked.text()


def _is_publication(time: LexborNode) -> bool:
    classes = class_of(time).split()
    return "pubdate" in time.attrs or "published" in classes or "dt-published" in classes
