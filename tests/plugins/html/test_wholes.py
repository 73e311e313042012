"""The choice of blocks cuts into nothing, whatever the model makes of each."""

import random

import numpy as np
import pytest

from local_websearch import Source
from local_websearch.testing import build
from local_websearch_plugins.extractors.blocks import Blocks
from local_websearch_plugins.html.main.pipeline import extract
from tests.support.pages import PROSE

BLOCKS = build(Blocks)
MENU = "".join(f'<div class="m{n}"><a href="/{n}">Section {n}</a></div>' for n in range(30))
LOCKS = [("Alby Top", 22, 5), ("Birch End", 29, 6), ("Cole Mill", 36, 7), ("Dale Stop", 43, 10)]
TEXT = f"<p>{PROSE * 2}</p>" * 8


def source(body):
    html = f"<div class=top>{MENU}</div><div class=post><h1>Locks</h1>{body}</div>"
    return Source(url="https://canal.example/locks", body=html.encode(), charset="utf-8")


class Whim:
    """A model that likes long blocks, and a seeded share of the others."""

    def __init__(self, seed):
        self.chance = np.random.default_rng(seed)

    def predict(self, features):
        liked = self.chance.random(len(features["length"])) < self.chance.random()
        return np.where(liked | (features["length"] > 150), 0.95, 0.01)


def table(chance):
    depth = chance.randint(1, 3)

    def cell(value):
        text = f"<a href=/{id(value)}>{value}</a>" if chance.random() < 0.2 else value
        return f"<td>{'<div class=c>' * depth}{text}{'</div>' * depth}" + "<div>m</div>" * (
            depth // 3
        )

    rows = "".join(f"<tr>{''.join(map(cell, row))}" for row in LOCKS)
    return f"{'<div>' * depth}<table>{rows}</table>{'</div>' * depth}"


@pytest.mark.parametrize("seed", range(12))
def test_a_table_in_the_text_is_kept_whole(seed):
    page = source(TEXT + table(random.Random(seed)) + TEXT * (seed % 2))
    for model in (BLOCKS.model, Whim(seed)):
        rows = [line for line in extract(page, model).content.split("\n") if line[:1] == "|"]
        del rows[1]
        assert all(str(v) in row for lock, row in zip(LOCKS, rows, strict=True) for v in lock)


@pytest.mark.parametrize("seed", range(8))
def test_terms_and_lines_of_code_are_kept_or_left_whole(seed):
    terms = "".join(f"<dt>term{n}<dd>meaning{n}" for n in range(6))
    code = "".join(f"<div class=line><code>step{n}()</code></div>" for n in range(6))
    body = f"{TEXT}<div class=a>{MENU}<dl>{terms}</dl>{MENU}<div class=b>{code}</div>{MENU}</div>"
    content = extract(source(body), Whim(seed)).content
    assert content.count("term") == content.count("meaning") in (0, 6)
    assert content.count("step") in (0, 6)


class Lengths:
    def __init__(self, least):
        self.least = least

    def predict(self, features):
        return np.where(features["length"] >= self.least, 0.95, 0.01)


def test_prose_between_kept_blocks_stays():
    body = f"{TEXT}<p class=x>Never moor here.</p><p class=ad>Buy our rope.</p>{TEXT}"
    content = extract(source(body), Lengths(150)).content
    assert ("Never moor here." in content, "rope" in content) == (True, False)


def test_a_short_page_is_not_cut_to_a_sliver():
    steps = "".join(f"<div class=s{n}>Turn the handle {n} times</div>" for n in range(12))
    content = extract(source(f"<p>{PROSE}</p>{steps}"), Lengths(100)).content
    assert (content.count("Turn the handle"), "Section" in content) == (12, False)


def test_an_item_gives_its_address_once():
    card = (
        "<div class=card><a href=/p{0}><img alt=Photo src=/{0}.jpg></a>"
        "<h3><a href=/p{0}>Kettle {0}</a></h3>"
        "<a href=/p{0}><div>£{0}9</div><div>In stock</div></a><a href=/help>Help</a></div>"
    )
    content = extract(source("".join(map(card.format, "12"))), Lengths(0)).content
    assert "### [Kettle 2](https://canal.example/p2)\n\n£29\n\nIn stock" in content
    assert [content.count(f"example/{path})") for path in ("p1", "p2", "help")] == [1, 1, 2]


def test_a_card_that_is_kept_has_its_name_and_its_price():
    class Wordy:
        def predict(self, features):
            return np.where(features["length"] > 50, 0.95, 0.001)

    cards = "".join(
        f"<div class=card><h3><a href=/{n}>{name}</a></h3><div>${price}</div>"
        f"<div><a href=/add/{n}>Add</a></div><p>{name}: {PROSE * 2}</div>"
        for n, (name, price, _) in enumerate(LOCKS)
    )
    content = extract(source(f"<div class=grid>{cards}</div>"), Wordy()).content
    assert all(f"### [{name}]" in content and f"${price}" in content for name, price, _ in LOCKS)
    assert "Add" not in content


@pytest.mark.parametrize("tag", ["li", "div"])
def test_a_badge_above_a_cards_name_is_written_under_it(tag):
    class Greedy:
        def predict(self, features):
            return np.where(features["blocks_after_title"] >= 0, 0.95, 0.001)

    cards = "".join(
        f"<{tag} class=card id=c{n}><div>{'Sold out' if n == 2 else 'New'}</div>"
        f"<h3><a href=/{n}>{name}</a></h3><div>${price}</div></{tag}>"
        for n, (name, price, _) in enumerate(LOCKS)
    )
    document = extract(source(f"<ul>{cards}</ul>"), Greedy())
    (section,) = [each for each in document.content.split("### ") if "Sold out" in each]
    assert (section.startswith("[Cole Mill]"), "$36" in section) == (True, True)
    own = document.content[document.anchors["c2"] : document.anchor_ends["c2"]]
    assert own.strip() == f"### {section}".strip()


@pytest.mark.parametrize(
    "opening",
    [
        "<div><a href=/{0}>{1} lock, oak gates</a></div>",
        "<div><img alt='{1} lock' src=/{0}.jpg></div><div><a href=/{0}>Weekend special</a></div>",
    ],
)
def test_a_price_is_not_kept_without_what_it_is_for(opening):
    class Pricey:
        def predict(self, features):
            return np.where(np.isin(features["length"], (3, len("Locks"))), 0.95, 0.001)

    cards = "".join(
        f"<li class=card>{opening.format(n, name)}<div>${price}</div>"
        "<div><a href=/add>Add now</a></div>"
        for n, (name, price, _) in enumerate(LOCKS)
    )
    page = source(f"<ul>{cards}</ul><div class=terms>{TEXT}</div>")
    items = extract(page, Pricey()).content.split("\n- ")[1:]
    for item, (name, price, _) in zip(items, LOCKS, strict=True):
        assert (name in item, f"${price}" in item, "Add" in item) == (True, True, False)


@pytest.mark.parametrize(("text", "listed"), [(f"<p>{PROSE * 2}", 12), (TEXT, 0)])
def test_cards_are_kept_where_the_page_has_little_else(text, listed):
    cards = "".join(
        f"<div class=card><h3><a href=/{n}>A walk along the towpath to lock {n}</a></h3>"
        f"<div><a href=/{n}>{n} reviews</a></div></div>"
        for n in range(12)
    )
    content = extract(source(f"{text}<div class=grid>{cards}</div>"), Lengths(150)).content
    assert content.count("towpath to lock") == listed
