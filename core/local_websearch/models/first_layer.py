"""Reads the table of word pieces from an ONNX file, which spares every user the `onnx` package."""

import math
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

# The numbers of onnx.proto's fields and types, which never change.
_GRAPH, _CONSTANTS = 7, 5
_SHAPE, _TYPE, _FLOATS, _BYTES, _ELSEWHERE = 1, 2, 4, 9, 13
_KEY, _VALUE = 1, 2
_NUMBER_TYPES = {1: "<f4", 2: "u1", 3: "i1", 10: "<f2"}

_Fields = defaultdict[int, list[Any]]


def first_layer(model: Path, pieces: int) -> NDArray[Any] | None:
    """The widest constant with a row for each piece, if there is one that can be read."""
    (graph,) = _fields(memoryview(model.read_bytes()))[_GRAPH]
    tables = [
        constant
        for constant in map(_fields, _fields(graph)[_CONSTANTS])
        if len(constant[_SHAPE]) == 2 and constant[_SHAPE][0] >= pieces
    ]
    table = max(tables, key=lambda each: each[_SHAPE][1], default=None)
    if table is None or table[_TYPE][0] not in _NUMBER_TYPES:
        return None
    number, shape = _NUMBER_TYPES[table[_TYPE][0]], table[_SHAPE]
    if entries := [_fields(entry) for entry in table[_ELSEWHERE]]:
        place = {str(each[_KEY][0], "utf-8"): str(each[_VALUE][0], "utf-8") for each in entries}
        file, offset = model.parent / place["location"], int(place.get("offset", 0))
        return np.fromfile(file, number, math.prod(shape), offset=offset).reshape(shape)
    data = table[_BYTES] or table[_FLOATS]
    return np.frombuffer(data[0], number).reshape(shape) if data else None


def _fields(message: memoryview) -> _Fields:
    """The values of each field of a protobuf message: whole numbers, or else bytes."""
    fields: _Fields = defaultdict(list)
    while message:
        tag, message = _varint(message)
        field, encoding = divmod(tag, 8)
        if encoding == 0:
            number, message = _varint(message)
            fields[field].append(number)
        else:
            size, message = _varint(message) if encoding == 2 else ({1: 8, 5: 4}[encoding], message)
            fields[field].append(message[:size])
            message = message[size:]
    return fields


def _varint(data: memoryview) -> tuple[int, memoryview]:
    """The number that the data starts with, and the rest."""
    last = next(place for place, byte in enumerate(data) if byte < 0x80)
    return sum((data[place] & 0x7F) << 7 * place for place in range(last + 1)), data[last + 1 :]
