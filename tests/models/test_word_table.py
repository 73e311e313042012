"""The table of word pieces is found in any publisher's ONNX file."""

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from local_websearch.models.word_vectors import first_layer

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
