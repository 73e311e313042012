"""Damages a sample in ways that suit its format, so that most of it still parses."""

import ast
import io
import json
import re
import zipfile
from contextlib import suppress
from functools import cache

from evals.material import ROOT
from tests.support.documents import archive

NUMBERS = (
    *("0", "-1", "1", "00", "13", "32", "1000", "65536", "99999999999", "9" * 5000),
    *("1e999", "nan", "inf", "0.0001", ".", "-", "²", "٣", "½"),
)
ODD_TEXT = (
    *("", " ", "\n", "\r", "\t", "\0", "\x0c", "\x1c", "\x85", "\xa0", "\u2028", "\u200b"),
    *("İ", "ſ", "ß", "ﬃ", "\u0301", "שלום", "漢字", "😀", "&#0;", "&#xd800;", "\\ud800"),
    *("http://[", "//[::1", "http://a:b/", "http://a℀b/", "%", "%00", "%ff", "#", "../"),
    *"<>[](){}|*_`~\\\"'&;:,=/",
    *("```", "\n\n", "\n# ", "\n- ", "\n> ", "    ", "0000-00-00", "9999-12-31T23:59:59-23:59"),
)
ODD_VALUES = (None, True, 0, -1, 1.5, 10**30, float("inf"), "", "\ud800", [], {}, [None], [[]])
_TOKEN = re.compile(r"[^\W\d]+|\d+|\s+|.", re.DOTALL)
_TAG = re.compile(r"(<[^<>]*>)")


@cache
def vocabulary(*folders):
    """The words in a parser's own strings. They are what it looks for, so they reach its rules."""
    found = set()
    for folder in folders:
        for path in ROOT.glob(folder):
            tree = ast.parse(path.read_text(encoding="utf-8"))
            prose = {id(each.value) for each in ast.walk(tree) if isinstance(each, ast.Expr)}
            for node in ast.walk(tree):
                text = node.value if isinstance(node, ast.Constant) else None
                if isinstance(text, str) and id(node) not in prose:
                    found.update(re.findall(r"[\w:-]+", text), [text[:40]])
    return sorted(each for each in found if each.isprintable())


def mutate(body, chance, words):
    if body.startswith(b"PK"):
        return _zipped(body, chance, words)
    if chance.random() < 0.9:
        with suppress(ValueError):
            return json.dumps(_value(json.loads(body), chance, words)).encode()
    if b"\0" in body[:1000] or chance.random() < 0.03:
        return bytes(_repeat(list(body), chance, lambda: chance.choice([0, 255, *body[:50]])))
    text = body.decode(errors="surrogateescape")
    change = _markup if "<" in text[:200] and chance.random() < 0.8 else _text
    return change(text, chance, words).encode(errors="surrogateescape")


def _piece(chance, words):
    return chance.choice(chance.choice([words, words, NUMBERS, ODD_TEXT]))


def _repeat(items, chance, new):
    """One to sixteen edits. A long run finds what is quadratic, or recurses."""
    for _ in range(2 ** chance.randrange(5)):
        at, draw = chance.randrange(len(items) + 1), chance.random()
        span = slice(at, at + 2 ** chance.randrange(5))
        if draw < 0.35:
            items[at : at + 1] = [new()]
        elif draw < 0.65:
            items.insert(at, new())
        elif draw < 0.8:
            del items[span]
        elif draw < 0.99:
            other = chance.randrange(len(items) + 1)
            items[other:other] = items[span]
        else:
            run = items[at : at + chance.randint(1, 3)] if chance.random() < 0.5 else [new()]
            items[at:at] = run * min(3000, 100_000 // (len(str(run)) + 1))
    return items


def _text(text, chance, words):
    return "".join(_repeat(_TOKEN.findall(text), chance, lambda: _piece(chance, words)))


def _markup(text, chance, words):
    pieces = _TAG.split(text)
    tags = pieces[1::2] or ["<p>"]

    def new():
        tag, draw = chance.choice(tags), chance.random()
        if draw < 0.15:
            return _piece(chance, words)
        if draw < 0.3:
            return f"<{chance.choice(words)}>"
        name = chance.choice([chance.choice(words), "class", "style", "href", "id"])
        value = _piece(chance, words)
        if name == "style":
            value = f"{chance.choice(words)}:{value}{chance.choice(['', 'px', '%', 'em'])}"
        return re.sub(r"(?=/?>$)", lambda _: f' {name}="{value}"', tag, count=1)

    for _ in range(chance.randrange(8)):  # Other values, in a structure that stays sound.
        at = chance.randrange(len(pieces))
        if at % 2 == 0 and pieces[at].strip():
            pieces[at] = _text(pieces[at], chance, words)
        elif values := list(re.finditer(r'(?<==")[^"]*', pieces[at])):
            start, end = chance.choice(values).span()
            pieces[at] = pieces[at][:start] + _piece(chance, words) + pieces[at][end:]
    if chance.random() < 0.3:
        return "".join(_repeat(pieces, chance, new))
    for _ in range(chance.randrange(5)):
        _move_element(pieces, chance)
    return "".join(pieces)


def _move_element(pieces, chance):
    """Deletes, empties, copies or nests a whole element, which leaves XML well formed."""
    opened, spans = [], []
    for at, piece in enumerate(pieces):
        if piece.startswith("</") and opened:
            spans.append((opened.pop(), at + 1))
        elif piece.endswith("/>"):
            spans.append((at, at + 1))
        elif re.match(r"<\w", piece):
            opened.append(at)
    if spans and len(pieces) < 50_000:
        (start, end), (other, _) = chance.choices(spans, k=2)
        element, draw = pieces[start:end], chance.random()
        if draw < 0.25:
            del pieces[start:end]
        elif draw < 0.45:
            del pieces[start + 1 : end - 1]
        elif draw < 0.5 and len(element) > 1:
            depth = chance.choice([1, 30, 400])
            pieces[start:end] = element[:1] * depth + element + element[-1:] * depth
        else:
            pieces[other + 1 : other + 1] = element


def _value(root, chance, words):
    places, holder = [], [root]
    waiting = [holder]
    while waiting:
        parent = waiting.pop()
        for key in list(parent) if isinstance(parent, dict) else range(len(parent)):
            places.append((parent, key))
            if isinstance(parent[key], dict | list):
                waiting.append(parent[key])
    for parent, key in chance.choices(places, k=2 ** chance.randrange(4)):
        old, draw = parent.get(key) if isinstance(parent, dict) else parent[key], chance.random()
        if isinstance(old, str) and draw < 0.5:
            parent[key] = _text(old, chance, words)
        elif isinstance(parent, dict) and draw > 0.8:
            parent.pop(key, None)
            parent[chance.choice(words)] = old
        else:
            parent[key] = chance.choice([*ODD_VALUES, _piece(chance, words), [old]])
    return holder[0]


def _zipped(body, chance, words):
    with zipfile.ZipFile(io.BytesIO(body)) as zipped:
        files = {name: zipped.read(name) for name in zipped.namelist()}
    texts = [name for name, content in files.items() if b"<" in content[:10]] or list(files)
    for name in {*chance.choices(texts, k=2), max(texts, key=lambda name: len(files[name]))}:
        if chance.random() < 0.03:
            del files[name]
        elif chance.random() < 0.6:
            files[name] = mutate(files[name], chance, words)
    packed = archive(files)
    return packed if chance.random() < 0.95 else mutate(b"\0" + packed, chance, words)[1:]
