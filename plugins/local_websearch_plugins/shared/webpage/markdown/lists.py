"""The markers of ordered lists, as a browser shows them."""

import re

from selectolax.lexbor import LexborNode

_INTEGER = re.compile(r"\s*+([-+]?[0-9]{1,8})")
_NUMERALS = (
    *((1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"), (50, "l")),
    *((40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i")),
)
_LAST_ROMAN = 3999
"""CSS goes back to digits after it."""


def item_markers(ordered_list: LexborNode) -> dict[int, str]:
    """The marker of each item, such as `3. ` or `c. `, by `mem_id`."""
    items, pending = [], list(ordered_list.iter())[::-1]
    while pending:
        if (node := pending.pop()).tag == "li":
            items.append(node)
        elif node.tag not in ("ol", "ul", "menu"):
            pending += list(node.iter())[::-1]
    get = ordered_list.attributes.get
    step = -1 if "reversed" in ordered_list.attrs else 1
    number = _integer(get("start"), 1 if step > 0 else len(items))
    markers = {}
    for item in items:
        own = item.attributes.get
        number = _integer(own("value"), number)
        markers[item.mem_id] = f"{_spelt(number, own('type') or get('type') or '1')}. "
        number += step
    return markers


def _spelt(number: int, kind: str) -> str:
    text = ""
    if kind in ("a", "A"):
        while number > 0:
            number, letter = divmod(number - 1, 26)
            text = chr(ord("a") + letter) + text
    elif kind in ("i", "I") and 0 < number <= _LAST_ROMAN:
        for value, numeral in _NUMERALS:
            count, number = divmod(number, value)
            text += numeral * count
    return (text.upper() if kind.isupper() else text) or str(number)


def _integer(value: str | None, default: int) -> int:
    found = _INTEGER.match(value) if value else None
    return int(found[1]) if found else default
