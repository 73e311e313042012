"""Writes a BERT or RoBERTa checkpoint as an int8 ONNX model, without torch.

The model takes no padding: the host runs each text alone, and attention is a third faster unmasked.
"""

import json
import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

ONNX_FILE = "converted.onnx"
WEIGHTS_FILE = "converted.weights"

_NUMBER_TYPES = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}
_RUNTIME_DOMAIN = "com.microsoft"
# Not the newest that `onnx` knows, which the runtime may not.
_IR_VERSION, _OPERATOR_SETS = 9, {"": 17, _RUNTIME_DOMAIN: 1}
# The runtime reads shapes and indexes from the model itself, so small constants stay in it.
_LARGEST_INLINE = 1024
# A mapped tensor starts on a boundary that suits any processor's vector instructions.
_ALIGNMENT = 64
_ROWS_AT_ONCE = 8192  # Of a vocabulary table: about 12 MB, against 400 MB for all of it.
# Processors without VNNI overflow when they multiply by weights of all eight bits.
_LARGEST_WEIGHT = 63
_DEVIATIONS = 3  # Nearly all normalised values lie within this many.
_GELU_LIFT = 0.2  # Gelu is never under -0.17, so a peak plus this is safe to divide by.


def convert(checkpoint: Path, config: dict[str, Any], folder: Path) -> None:
    """Write the model. An embedder gives its tokens' states, and a cross-encoder its logits."""
    tensors = _Checkpoint(checkpoint)
    with (folder / WEIGHTS_FILE).open("wb") as weights:
        graph = _Graph(tensors, config, _Writer(weights))
        states = graph.embeddings()
        layers = config["num_hidden_layers"]
        for number in range(layers):
            # Where only the first token is read, the last layer need not work out the others.
            first_only = number == layers - 1 and (graph.classifies or _pools_first_token(folder))
            states = graph.layer(states, f"encoder.layer.{number}", first_only=first_only)
        model = graph.model(graph.logits(states) if graph.classifies else states)
    (folder / ONNX_FILE).write_bytes(model)


def _pools_first_token(folder: Path) -> bool:
    path = folder / "1_Pooling" / "config.json"
    return path.is_file() and bool(json.loads(path.read_bytes()).get("pooling_mode_cls_token"))


class _Checkpoint:
    """A safetensors file, read a piece at a time so that a conversion needs little memory."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with path.open("rb") as file:
            length = int.from_bytes(file.read(8), "little")
            if length > path.stat().st_size:
                raise ValueError(f"{path.name} is not a safetensors file")
            header = json.loads(file.read(length))
        self._data_start = 8 + length
        self.tensors = {
            name.removeprefix("bert.").removeprefix("roberta."): entry
            for name, entry in header.items()
        }

    def read(self, name: str, first: int = 0, rows: int | None = None) -> NDArray[np.float32]:
        entry = self.tensors.get(name)
        if entry is None or entry["dtype"] not in _NUMBER_TYPES:
            raise ValueError(f"{self._path.name} has no 16-bit or 32-bit float tensor {name}")
        number = np.dtype(_NUMBER_TYPES[entry["dtype"]])
        height, *rest = entry["shape"]
        rows, width = min(rows or height, height - first), math.prod(rest)
        offset = self._data_start + entry["data_offsets"][0] + first * width * number.itemsize
        values = np.fromfile(self._path, number, rows * width, offset=offset)
        if entry["dtype"] == "BF16":  # The upper half of a float32.
            values = (values.astype("<u4") << 16).view("<f4")
        return values.reshape(rows, *rest).astype(np.float32)


def _quantise(rows: NDArray[np.float32], largest: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """Round rows to whole numbers, and return those with a scale for each row."""
    scales = np.maximum(np.abs(rows).max(axis=1, keepdims=True) / largest, np.float32(1e-12))
    return np.rint(rows / scales).astype(np.int8), scales


class _Writer:
    """Collects an ONNX graph. Large constants go straight to `weights`, a file beside the model's.

    The runtime maps that file, so unused rows of a vocabulary cost no memory.
    """

    def __init__(self, weights: BinaryIO) -> None:
        self._weights = weights
        self._graph = helper.make_graph([], "encoder", [], [])

    def add(self, operator: str, *inputs: str, **attributes: Any) -> str:
        """Add a node, and return the name of its result."""
        output = f"{operator}_{len(self._graph.node)}"
        self._graph.node.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def constant(self, value: NDArray[Any] | np.int64) -> str:
        """Add a constant, and return its name."""
        name = f"constant_{len(self._graph.initializer)}"
        if value.nbytes <= _LARGEST_INLINE:
            self._graph.initializer.append(numpy_helper.from_array(np.asarray(value), name))
            return name
        tensor = self._graph.initializer.add(
            name=name,
            dims=value.shape,
            data_type=helper.np_dtype_to_tensor_dtype(value.dtype),
            data_location=TensorProto.EXTERNAL,
        )
        self._weights.write(bytes(-self._weights.tell() % _ALIGNMENT))
        tensor.external_data.add(key="location", value=WEIGHTS_FILE)
        tensor.external_data.add(key="offset", value=str(self._weights.tell()))
        tensor.external_data.add(key="length", value=str(self._weights.write(value.tobytes())))
        return name

    def model(self, inputs: Iterable[str], output: str) -> bytes:
        """Return the model file. It takes whole numbers for each token, and gives floats."""
        describe = helper.make_tensor_value_info
        self._graph.input.extend(
            describe(name, TensorProto.INT64, ("batch", "tokens")) for name in inputs
        )
        self._graph.output.append(describe(output, TensorProto.FLOAT, None))
        sets = [helper.make_opsetid(*each) for each in _OPERATOR_SETS.items()]
        model = helper.make_model(self._graph, ir_version=_IR_VERSION, opset_imports=sets)
        return bytes(model.SerializeToString())


class _Graph:
    """Builds the encoder. Each method adds nodes and returns the name of their result.

    The runtime rounds a layer's input on one scale, so a few loud channels or tokens cost the rest
    their precision. A classifier's are evened out first, which takes a third to a half off the
    error of a MiniLM's logits. An embedder's are not, so that it goes on matching stored vectors.
    """

    def __init__(self, checkpoint: _Checkpoint, config: dict[str, Any], writer: _Writer) -> None:
        self._checkpoint = checkpoint
        self._config = config
        self._is_bert = config["model_type"] == "bert"
        self._writer = writer
        self.add = writer.add
        self._constant = writer.constant
        self._head = (
            ("pooler.dense", "classifier")
            if self._is_bert
            else ("classifier.dense", "classifier.out_proj")
        )
        self.classifies = f"{self._head[1]}.weight" in checkpoint.tensors
        self._evened: dict[str, tuple[str, NDArray[np.float32]]] = {}
        """For normalised states: the same with even channels, and what each was divided by."""

    def embeddings(self) -> str:
        # BERT counts positions from 0, and RoBERTa from just after its padding id.
        shift = -1 if self._is_bert else self._config["pad_token_id"]
        one = self._constant(np.int64(1))
        counted = self.add("CumSum", self.add("Expand", one, self.add("Shape", "input_ids")), one)
        positions = self.add("Add", counted, self._constant(np.int64(shift)))
        types = "token_type_ids" if self._is_bert else self._constant(np.int64(0))
        total = self._words()
        for table, indexes in (("position", positions), ("token_type", types)):
            rows = self.add(
                "Gather", self._tensor(f"embeddings.{table}_embeddings.weight"), indexes
            )
            total = self.add("Add", total, rows)
        return self._normalise(total, "embeddings.LayerNorm")

    def layer(self, states: str, name: str, *, first_only: bool) -> str:
        keys, values = (self._dense(states, f"{name}.attention.self.{n}") for n in ("key", "value"))
        if first_only:
            states = self._first_token(states)
        attended = self.add(
            "MultiHeadAttention",
            self._dense(states, f"{name}.attention.self.query"),
            keys,
            values,
            domain=_RUNTIME_DOMAIN,
            num_heads=self._config["num_attention_heads"],
        )
        update = self._dense(attended, f"{name}.attention.output.dense")
        states = self._residual(states, update, f"{name}.attention.output")
        widened = self._dense(states, f"{name}.intermediate.dense")
        activated = self.add("Gelu", widened, domain=_RUNTIME_DOMAIN)
        narrow = self._dense_by_token if self.classifies else self._dense
        return self._residual(states, narrow(activated, f"{name}.output.dense"), f"{name}.output")

    def logits(self, states: str) -> str:
        first = self.add("Gather", states, self._constant(np.int64(0)), axis=1)
        pooled = self.add("Tanh", self._exact_dense(first, self._head[0]))
        return self._exact_dense(pooled, self._head[1])

    def model(self, output: str) -> bytes:
        names = ["input_ids", *(["token_type_ids"] if self._is_bert else [])]
        return self._writer.model(names, output)

    def _words(self) -> str:
        name = "embeddings.word_embeddings.weight"
        pieces = [
            _quantise(self._checkpoint.read(name, first, _ROWS_AT_ONCE), 127)
            for first in range(0, self._config["vocab_size"], _ROWS_AT_ONCE)
        ]
        whole, scales = (
            self.add("Gather", self._constant(np.concatenate(part)), "input_ids")
            for part in zip(*pieces, strict=True)
        )
        return self.add("Mul", self.add("Cast", whole, to=TensorProto.FLOAT), scales)

    def _first_token(self, states: str) -> str:
        place = self._constant(np.zeros(1, np.int64))
        first = self.add("Gather", states, place, axis=1)
        if states in self._evened:
            even, divisors = self._evened[states]
            self._evened[first] = self.add("Gather", even, place, axis=1), divisors
        return first

    def _residual(self, states: str, update: str, name: str) -> str:
        # The runtime would fuse an Add with the normalisation, into something four times as slow.
        return self._normalise(self.add("Sum", update, states), f"{name}.LayerNorm")

    def _dense(self, states: str, name: str) -> str:
        return self._multiply(states, name, "", self._tensor(f"{name}.bias"))

    def _dense_by_token(self, activated: str, name: str) -> str:
        lift = self._constant(np.array(_GELU_LIFT, np.float32))
        peaks = self.add("Add", self.add("GlobalMaxPool", activated), lift)
        product = self._multiply(self.add("Div", activated, peaks), name)
        return self.add("Add", self.add("Mul", product, peaks), self._tensor(f"{name}.bias"))

    def _multiply(self, states: str, name: str, *others: str) -> str:
        states, divisors = self._evened.get(states, (states, np.ones(1, np.float32)))
        rows = self._checkpoint.read(f"{name}.weight") * divisors
        whole, scales = _quantise(rows, _LARGEST_WEIGHT)
        weights = (self._constant(whole.T), self._constant(scales.ravel()))
        return self.add("DynamicQuantizeMatMul", states, *weights, *others, domain=_RUNTIME_DOMAIN)

    def _exact_dense(self, states: str, name: str) -> str:
        return self.add("Gemm", states, *self._weight_and_bias(name), transB=1)

    def _normalise(self, states: str, name: str) -> str:
        epsilon = float(self._config["layer_norm_eps"])
        terms = self._weight_and_bias(name)
        states = self.add("LayerNormalization", states, *terms, epsilon=epsilon)
        if self.classifies:
            gain, bias = (np.abs(self._checkpoint.read(f"{name}.{n}")) for n in ("weight", "bias"))
            reach = _DEVIATIONS * gain + bias
            divisors = np.maximum(reach / np.median(reach), 1).astype(np.float32)
            self._evened[states] = self.add("Mul", states, self._constant(1 / divisors)), divisors
        return states

    def _weight_and_bias(self, name: str) -> tuple[str, str]:
        return self._tensor(f"{name}.weight"), self._tensor(f"{name}.bias")

    def _tensor(self, name: str) -> str:
        return self._constant(self._checkpoint.read(name))
