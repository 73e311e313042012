"""Writes out the values that a shop sets by style: split prices, rows of stars and state badges.

A site's own style sheets are not fetched, so these go by the markup that such values are given.
"""

import re
from itertools import islice, pairwise, takewhile

from selectolax.lexbor import LexborNode

from local_websearch_plugins.html.nodes import (
    WRAPPERS,
    Elements,
    ancestors,
    children,
    class_of,
    clear,
    short_text,
)
from local_websearch_plugins.html.widgets import label_of

_SIGN = r"(?:[$€£¥₹₺₽]|[A-Z]{3}|kr|zł|Kč|Ft|lei|TL)"
_WHOLE = re.compile(r"(?:^|[^\d.,])(\d{1,3}(?:[.,\s']\d{3})++|\d++)([.,]?)\s*+$")
_CENTS = re.compile(rf"\s*+(\d\d)\s*+({_SIGN})?\s*+")
_CENTS_NAME = re.compile(
    r"(?<!re)cents?\b|decimal|frac|minor|pence|penn|\bsup|small", re.IGNORECASE
)
_PRICE_NAMES = ("price", "amount", "money", "cost", "preis", "prix", "precio", "fiyat")
_LONGEST_PRICE = 40
"""Characters, with a word such as "from" and a unit."""

_RATING_NAME = re.compile(r"rating|(?<![a-z])[Ss]tars?(?![a-z])|[a-z]Stars?(?![a-z])|Rating")
_STARS = re.compile(r"[★☆⭐✩✭✮✰\ufe0f\s]*+")
_DIGIT = re.compile(r"\d")
_SCORE = r"\d\d?(?:[.,]\d\d?)?"
_RATING_LABEL = re.compile(
    rf"(?:[^\W\d]++:? ){{0,3}}{_SCORE}(?: ?/ ?\d+|(?: [^\W\d]++){{1,3}} \d+| (?=star))"
    r"(?: ?[^\W\d]++)?\.?",
    re.IGNORECASE,
)
_SCORE_ATTRIBUTES = ("data-rating", "data-score", "data-stars", "data-rate", "data-value")
_SCORE_IN_STYLE = re.compile(rf"--(?:rating|stars?|score|value): ?({_SCORE})(?![\d%])")
_WIDTH = re.compile(r"(?<![-\w])width: ?(\d{1,3}(?:\.\d+)?)%")
_UNLIT = re.compile(
    r"(?<![a-z])(?:off|empty|inactive|gr[ae]y|muted|outlined?|unfilled|far|o|dim)\b"
)
_LIT = re.compile(
    r"(?<![a-z])(?:on|full|fill(?:ed)?|active|checked|selected|lit|gold|yellow|fas)\b"
)
_GREY = re.compile(r"(?i)(?<!-)color: ?(?:#([6-9a-f]|[6-9a-f]\w)\1\1\b|(?:light)?gr[ae]y|silver)")
_SCALE = 5

_STATES = (("soldout", "outofstock"), ("sale",))
"""How a box is named while its "Sold out" is shown, and while its "Sale" is."""


def write_values(elements: Elements, *, has_stars: bool) -> None:
    """Rewrites the page's values. `has_stars`: its markup has a `★`, which is worth a search."""
    _join_prices(elements)
    _write_ratings(elements, has_stars=has_stars)
    _remove_idle_badges(elements)


def _join_prices(elements: Elements) -> None:
    """Puts the point into a price whose cents are only set smaller: `£17` `50` is not £1750."""
    named = dict.fromkeys(elements.class_containing(*_PRICE_NAMES))
    names = filter(_CENTS_NAME.search, elements.class_names_containing("cent", "decimal", "frac"))
    small = (*elements.tagged("sup", "small"), *elements.of_class(names))
    around = (node.parent for node in small if _CENTS.fullmatch(short_text(node) or ""))
    for holder in dict.fromkeys((*named, *filter(None, around))):
        first = holder.first_child
        text = short_text(holder) if first is not None and first.next is not None else None
        if not text or not _DIGIT.search(text) or (holder in named and len(text) > _LONGEST_PRICE):
            continue
        nodes = holder.traverse(include_text=True)
        texts = [node for node in nodes if (node.text_content or "").strip()]
        for whole, cents in pairwise(texts):
            if _is_split_price(whole, cents, text, is_named=holder in named):
                _join(whole, cents)
                break


def _is_small(node: LexborNode) -> bool:
    return node.tag in ("sup", "small") or bool(_CENTS_NAME.search(class_of(node)))


def _is_split_price(whole: LexborNode, cents: LexborNode, text: str, *, is_named: bool) -> bool:
    digits = _CENTS.fullmatch(cents.text_content or "")
    units = digits and _WHOLE.search(whole.text_content or "")
    if not (digits and units and cents.parent) or cents.parent.tag == "a":
        return False
    price = rf"{re.escape(units[1])}[.,]?\s*{digits[1]}"
    has_sign = re.search(rf"{_SIGN}\s*{price}|{price}\s*{_SIGN}", text)
    if any(map(_is_small, islice(ancestors(cents), 2))):
        return bool(has_sign) or is_named
    return is_named and bool(has_sign) and units[0].strip() + digits[1] in text


def _join(whole: LexborNode, cents: LexborNode) -> None:
    units = (whole.text_content or "").rstrip()
    point = "" if units[-1] in ".," else "," if re.search(r"\d\.\d{3}$", units) else "."
    whole.replace_with(f"{units}{point}{(cents.text_content or '').lstrip()}")
    cents.decompose()


def _write_ratings(elements: Elements, *, has_stars: bool) -> None:
    """Replaces a row of stars, of which only colour tells the lit ones, by its score."""
    names = filter(_RATING_NAME.search, elements.class_names_containing("rating", "star"))
    named = elements.of_class(names)
    labelled = (node for node in elements.having("role", "img") if _DIGIT.search(label_of(node)))
    drawn = elements.body.css(':lexbor-contains("★")') if has_stars else []
    rows = (*labelled, *named, *drawn)
    done: set[LexborNode] = set()
    tried: set[LexborNode] = set()
    for node in dict.fromkeys(rows):
        if node in done:
            continue
        starry = list(takewhile(_has_only_stars, (node, *islice(ancestors(node), 2))))
        for row in reversed(starry):
            if row in tried:
                continue
            tried.add(row)
            if row.tag not in ("img", "input", "td") and (score := _score(row)):
                done.update(row.css("*"))
                if row.tag == "svg":
                    row.insert_before(f" {score} ")
                else:
                    clear(row)
                    row.insert_child(f" {score} ")
                break


def _has_only_stars(row: LexborNode) -> bool:
    text = short_text(row)
    return text is not None and bool(_STARS.fullmatch(text))


def _score(row: LexborNode) -> str:
    """Finds the score in a row's label, its attributes, the width of its fill or its lit stars."""
    has_stars = "★" in row.text()
    if not (has_stars or row.attrs.get("role") == "img" or _RATING_NAME.search(class_of(row))):
        return ""
    if row.css_first("input, button") or row.tag in ("button", "label"):  # It asks for a rating.
        return ""
    is_rating = has_stars or bool(_RATING_NAME.search(class_of(row)))
    label = label_of(row)
    if _RATING_LABEL.fullmatch(label) and (is_rating or re.search("(?i)star|rat", label)):
        return label.rstrip(".")
    if not is_rating:
        return ""
    styled = _SCORE_IN_STYLE.search(row.attrs.get("style") or "")
    for given in (*map(row.attrs.get, _SCORE_ATTRIBUTES), styled and styled[1]):
        is_row = has_stars or len(children(row)) >= _SCALE
        if given and is_row and re.fullmatch(r"[0-4](?:\.\d\d?)?|5(?:\.0+)?", given):
            return f"{given} out of {_SCALE}"
    fills = [w for each in children(row) if (w := _WIDTH.search(each.attrs.get("style") or ""))]
    if len(fills) == 1 and has_stars and float(fills[0][1]) <= 100:
        return f"{round(float(fills[0][1]) * _SCALE / 100, 1):g} out of {_SCALE}"
    return _count_lit(row)


def _count_lit(row: LexborNode) -> str:
    """Counts the stars that are named as lit, or else those that are not named as unlit."""
    lit = unlit = plain = halves = 0
    for star in row.iter(include_text=True):
        names = re.sub(r"_|(?<=[a-z])(?=[A-Z])", "-", class_of(star)).lower()
        text = star.text()
        count = text.count("★") or (star.is_element_node and not text.strip())
        if "half" in names:
            halves += count
        elif _UNLIT.search(names) or (
            star.is_element_node and _GREY.search(star.attrs.get("style") or "")
        ):
            unlit += count
        elif _LIT.search(names):
            lit += count
        else:
            plain += count
    total = lit + unlit + plain + halves
    if total not in (_SCALE, 2 * _SCALE) or plain == total or (lit and unlit and plain):
        return ""
    return f"{(lit or plain) + halves / 2:g} out of {total}"


def _remove_idle_badges(elements: Elements) -> None:
    """Removes the badges of a template that has one for each state, and shows the one in force.

    "Sale" and "Sold out" then stand side by side, and a box around them is named for the state.
    """
    for badge in elements.class_containing("sold-out", "soldout", "sold_out", "out-of-stock"):
        if (short_text(badge) or "") == "" or (holder := badge.parent) is None:
            continue
        others = [each for each in children(holder) if each != badge and short_text(each)]
        sales = [each for each in others if re.search(r"badge.*sale|sale.*badge", class_of(each))]
        if len(sales) != 1 or children(badge):
            continue
        around = " ".join(map(class_of, islice(ancestors(badge), WRAPPERS))).lower()
        for node, names in zip((badge, sales[0]), _STATES, strict=True):
            if not any(name in re.sub("[-_]", "", around) for name in names):
                clear(node)
