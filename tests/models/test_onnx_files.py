"""Our own reading and writing of ONNX files, against the format's reference library."""

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from local_websearch.models.first_layer import first_layer
from local_websearch_plugins.converters.onnx_file import OnnxWriter

TABLE = np.arange(300 * 5).reshape(300, 5)


@pytest.mark.parametrize(
    ("number", "external"), [("float32", False), ("uint8", False), ("int8", True), ("f2", True)]
)
def test_the_word_table_is_read_from_a_published_file(tmp_path, number, external):
    arrays = {"positions": np.ones((40, 9)), "scales": np.ones((300, 1)), "words": TABLE}
    constants = [numpy_helper.from_array(v.astype(number), name) for name, v in arrays.items()]
    model = helper.make_model(helper.make_graph([], "graph", [], [], constants))
    onnx.save(model, path := tmp_path / "a.onnx", save_as_external_data=external, size_threshold=0)
    assert np.array_equal(first_layer(path, 300), TABLE.astype(number))
    assert first_layer(path, 301) is None


def test_what_is_written_is_read_back_by_the_reference_library(tmp_path):
    with (tmp_path / "weights").open("wb") as weights:
        writer = OnnxWriter(weights)
        arrays = [TABLE.astype(np.int8).T, np.int64(-1), TABLE.astype(np.float32)]
        *_, table = map(writer.constant, arrays)
        rows = writer.add("Gather", table, "ids", axis=-2)
        output = writer.add("LeakyRelu", rows, alpha=0.25)
        (tmp_path / "a.onnx").write_bytes(writer.model(["ids"], output, {"": 17}))
    graph = onnx.shape_inference.infer_shapes(
        onnx.load(tmp_path / "a.onnx"), strict_mode=True
    ).graph
    assert all(map(np.array_equal, map(numpy_helper.to_array, graph.initializer), arrays))
    assert [helper.get_attribute_value(node.attribute[0]) for node in graph.node] == [-2, 0.25]
    axes = graph.output[0].type.tensor_type.shape.dim
    assert [axis.dim_param or axis.dim_value for axis in axes] == ["batch", "tokens", 5]
