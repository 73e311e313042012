"""Writes an ONNX model. The few messages that takes spare every user the `onnx` package.

The field numbers are those of onnx.proto, which never change.
"""

import struct
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

FLOAT, INT8, INT64 = 1, 3, 7

_TYPES = {"float32": FLOAT, "int8": INT8, "int64": INT64}
_IR_VERSION = 9
# The runtime reads shapes and indexes from the model itself, so small constants stay in it.
_LARGEST_INLINE = 1024
# A mapped tensor starts on a boundary that suits any processor's vector instructions.
_ALIGNMENT = 64


class OnnxWriter:
    """Large constants go straight to `weights`, a file beside the model's.

    The runtime maps that file, so unused rows of a vocabulary cost no memory.
    """

    def __init__(self, weights: BinaryIO) -> None:
        self._weights = weights
        self._nodes: list[bytes] = []
        self._constants: list[bytes] = []

    def add(self, operator: str, *inputs: str, domain: str = "", **attributes: float) -> str:
        """Add a node, and return the name of its result."""
        output = f"{operator}_{len(self._nodes)}"
        described = [_attribute(name, value) for name, value in attributes.items()]
        self._nodes.append(_message({1: inputs, 2: output, 4: operator, 5: described, 7: domain}))
        return output

    def constant(self, value: NDArray[Any] | np.int64) -> str:
        name = f"constant_{len(self._constants)}"
        fields: dict[int, Any] = {1: value.shape, 2: _TYPES[value.dtype.name], 8: name}
        if value.nbytes <= _LARGEST_INLINE:
            fields[9] = value.tobytes()
        else:
            self._weights.write(bytes(-self._weights.tell() % _ALIGNMENT))
            place = {
                "location": Path(self._weights.name).name,
                "offset": self._weights.tell(),
                "length": self._weights.write(value.tobytes()),
            }
            fields |= {13: [_message({1: key, 2: str(each)}) for key, each in place.items()], 14: 1}
        self._constants.append(_message(fields))
        return name

    def model(self, inputs: Iterable[str], output: str, operator_sets: Mapping[str, int]) -> bytes:
        """The inputs are whole numbers for each token of each text, and the output is floats."""
        graph = {
            1: self._nodes,
            2: "encoder",
            5: self._constants,
            11: [_value(name, INT64, ("batch", "tokens")) for name in inputs],
            12: _value(output, FLOAT),
        }
        sets = [_message({1: domain, 2: version}) for domain, version in operator_sets.items()]
        return _message({1: _IR_VERSION, 7: _message(graph), 8: sets})


def _attribute(name: str, value: float) -> bytes:
    typed = {3: value, 20: 2} if isinstance(value, int) else {2: value, 20: 1}
    return _message({1: name, **typed})


def _value(name: str, number_type: int, axes: Sequence[str] = ()) -> bytes:
    shape = [_message({1: [_message({2: axis}) for axis in axes]})] if axes else []
    return _message({1: name, 2: _message({1: _message({1: number_type, 2: shape})})})


def _message(fields: Mapping[int, Any]) -> bytes:
    """Protobuf's encoding. A list or tuple is a repeated field."""
    return b"".join(
        _field(number, each)
        for number, value in fields.items()
        for each in (value if isinstance(value, list | tuple) else [value])
    )


def _field(number: int, value: float | str | bytes) -> bytes:
    if isinstance(value, int):
        return _varint(number << 3) + _varint(value % 2**64)
    if isinstance(value, float):
        return _varint(number << 3 | 5) + struct.pack("<f", value)
    data = value.encode() if isinstance(value, str) else value
    return _varint(number << 3 | 2) + _varint(len(data)) + data


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + _varint(value >> 7)
