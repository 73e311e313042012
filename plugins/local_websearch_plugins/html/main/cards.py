"""Completes what a shop or an index lists: each card has its name, and each product its price."""

import numpy as np

from local_websearch_plugins.html.main.measures import CURRENCY, Column, Measures

_PRICE_REACH = 25
"""Blocks after the title: room for a gallery, a rating and a choice of colours."""
_LONGEST_PRICE, _BARE_PRICE = 60, 16
_CARD_BLOCKS = 12
"""An item with more blocks is a section of the page."""
_LONGEST_BUTTON, _LONGEST_BADGE = 11, 20
"""Characters, less spaces: room for "Add to basket", and for "Bank holiday clearance"."""
_FEWEST_CARDS = 8
"""More than the usual row or two of related posts under an article."""
_INTRODUCTION = 1_000
"""Characters. A page with more of its own is not there only for its cards."""


def with_price(page: Measures, kept: Column, title: int) -> Column:
    """Keeps the price that a product's page shows under its title."""
    near = (page.position > title) & (page.position <= title + _PRICE_REACH)
    priced = near & _is_price(page, _LONGEST_PRICE)
    priced &= ~page.in_furniture & (page.linked == 0)
    priced &= page.within(page.box_has_role("named_price")) | (page.length < _BARE_PRICE)
    if not priced.any():
        return kept
    first = int(priced.argmax())
    # The former price stands beside it.
    return np.asarray(kept | (priced & (page.position <= first + 1)))


def with_whole_items(page: Measures, kept: Column) -> Column:
    """Completes the items of lists: each gets its name, its price and what most others keep."""
    listed = (page.item > 0) & (page.length > 0) & ~page.in_furniture
    if not listed.any():
        return kept
    path, item, length = page.path, page.item, page.length
    is_price = _is_price(page, _BARE_PRICE)
    telling = page.is_heading | page.box_has_role("named_title")[page.box] | is_price
    is_usual = (2 * np.bincount(path, length * kept) > np.bincount(path, length))[path]
    kept = kept | (listed & is_usual)
    in_card = listed & _in_card(page)
    return np.asarray(kept | (in_card & telling & (np.bincount(item, length * kept) > 0)[item]))


def with_named_prices(page: Measures, kept: Column) -> Column:
    """Names each card whose price is kept and whose name is not.

    The name is its longest link. A short one may be a badge, so the picture's words stay too.
    """
    item, length, in_card = page.item, page.length, _in_card(page)
    is_price = in_card & _is_price(page, _LONGEST_PRICE)
    if not (is_price & kept).any():
        return kept
    is_name = kept & ~is_price & (page.is_heading | (page.linked > 0) | (length > _LONGEST_PRICE))
    is_nameless = (np.bincount(item, is_price & kept) > 0) & (np.bincount(item, is_name) == 0)
    nameless = in_card & is_nameless[item]
    links = nameless & ~is_price & (page.linked == length) & (length > _LONGEST_BUTTON)
    longest = np.zeros(len(is_nameless))
    np.maximum.at(longest, item[links], length[links])
    pictures = nameless & (length == 0) & (longest[item] <= _LONGEST_BADGE)
    return np.asarray(kept | (links & (length == longest[item])) | pictures)


def with_index(page: Measures, kept: Column, title: int) -> Column:
    """Keeps the cards of a page that has little else, though it may declare itself an article."""
    in_card = _in_card(page) & (page.position > title)
    names = in_card & page.is_heading & (page.linked > 0)
    if names.sum() < _FEWEST_CARDS:
        return kept
    cards = in_card & (np.bincount(page.item, names) == 1)[page.item]
    names &= cards
    own = page.length[kept & ~cards].sum()
    is_index = names.sum() >= _FEWEST_CARDS and own < min(_INTRODUCTION, page.length[cards].sum())
    is_missed = 2 * (names & kept).sum() < names.sum()
    return np.asarray(kept | (cards & (page.linked > 0))) if is_index and is_missed else kept


def _is_price(page: Measures, longest: int) -> Column:
    return np.asarray((page.characters[CURRENCY] > 0) & (page.length < longest))


def _in_card(page: Measures) -> Column:
    is_small = (page.box_end - page.box_start)[page.item] <= _CARD_BLOCKS
    return np.asarray((page.item > 0) & is_small & ~page.in_furniture)


def with_names_first(page: Measures, kept: Column) -> Column:
    """Orders the kept blocks so that each card opens with its heading.

    A picture or a "Sold out" above that would otherwise stand under the heading of the card before.
    """
    in_page = np.flatnonzero(kept)
    order = in_page.copy()
    names = np.flatnonzero(kept & page.is_heading & (page.linked > 0) & (page.item > 0))
    in_table = page.within(page.box_is("table")) if len(names) else kept
    for name in names.tolist():
        first, own = np.searchsorted(in_page, (page.box_start[page.item[name]], name)).tolist()
        above = in_page[first:own]
        is_plain = not (page.prose[above].any() or page.is_heading[above].any())
        if 0 < len(above) <= _CARD_BLOCKS and is_plain and not in_table[[*above, name]].any():
            order[first : own + 1] = [name, *above.tolist()]
    return order
